"""A report's results, arranged for the page: by implementation, then by check.

The findings of one check share its formula and its plot.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from sympy import Expr

from mlcanon.conformance import families
from mlcanon.conformance.judging.results import (
    SEVERITY,
    Finding,
    Result,
    is_relation,
    offered_as,
)
from mlcanon.conformance.reporting.causes import Cause
from mlcanon.conformance.reporting.html.plot import Plot, plot
from mlcanon.conformance.reporting.report import Report
from mlcanon.spec import Formula, Law, Relation, entries
from mlcanon.spec.catalogue.judged import Judged
from mlcanon.spec.catalogue.typeset import shown_claim

_ANSWERING = {
    "exception": "an input gets an answer, or a refusal if it is hard",
    "answer": "the answer is numbers, in the right shape",
    "crash": "the target survives every case",
    "hang": "the target answers within the timeout",
}


@dataclass(frozen=True)
class Demand:
    """What a check asks, in words and in symbols."""

    statements: Sequence[str]
    form: Expr | None = None
    """A formula's value."""
    claim: Expr | None = None
    """What a problem's condition says."""


@dataclass(frozen=True)
class Check:
    name: str
    demand: Demand
    variants: Mapping[str, Expr]
    """A formula's mistakes and conventions that the diagnoses name."""
    findings: Sequence[Finding]
    plot: Plot
    leads: bool
    """It holds a new finding that leads a cause in this implementation."""

    @property
    def worst(self) -> Finding:
        """Among the new findings, if there are any."""
        return min(self.findings, key=lambda one: (one.known, -SEVERITY[one.verdict]))

    def diagnosis(self, finding: Finding) -> str:
        """Without the statement, where that stands above it already."""
        if list(self.demand.statements) != [finding._wording.statement]:
            return finding.diagnosis
        return replace(finding._wording, statement="").text()


@dataclass(frozen=True)
class Section:
    anchor: str
    result: Result
    entry: Judged | Relation
    checks: Sequence[Check]

    @property
    def news(self) -> int:
        return sum(not finding.known for finding in self.result.findings)

    @property
    def states(self) -> set[str]:
        return {"known" if one.known else "new" for one in self.result.findings}

    @property
    def verdicts(self) -> set[str]:
        return {self.result.verdict, *(one.verdict for one in self.result.findings)}

    @property
    def names(self) -> set[str]:
        """What a filter finds it by."""
        own = (one.cause for one in self.result.findings)
        return {self.result.id, self.result.label, *self.result.names, *own} - {"default"}

    @property
    def part(self) -> str:
        if self.result.findings:
            return "new" if self.news else "known"
        return self.result.verdict


@dataclass(frozen=True)
class Group:
    """A family's results, or those of one estimator or metric."""

    name: str
    members: Sequence[Section]
    folds: bool
    """Its results without findings are counted, since a package has thousands."""

    @property
    def listed(self) -> list[Section]:
        return [one for one in self.members if one.result.findings or not self.folds]

    def folded(self, part: str) -> list[Section]:
        quiet = (one for one in self.members if not one.result.findings)
        return [one for one in quiet if self.folds and one.part == part]

    def label(self, result: Result) -> str:
        """What tells a result from the others of its id here."""
        if result.label.startswith(f"{self.name}("):
            return result.label.removeprefix(f"{self.name}(").removesuffix(")")
        return "" if result.label in ("default", self.name) else result.label


def _demand(
    entry: Judged | Relation, result: Result, name: str, findings: Sequence[Finding]
) -> Demand:
    words = [_ANSWERING[name]] if name in _ANSWERING else []
    if isinstance(entry, Relation):
        return Demand(words or [entry.checks[name]])
    if isinstance(entry, Formula):
        declared = [entry.variant(one).settings["value"] for one in result.conventions]
        return Demand(words, [entry.value, *declared][-1])
    own = [one for one in families.checks(entry, result.conventions) if one.name == name]
    # Conditions for different sets of outputs may share a name.
    broken = {finding._wording.statement for finding in findings}
    own = [one for one in own if one.statement in broken] or own
    if not own:
        return Demand(words or [f"every number of {name} is finite"])
    statements = list(dict.fromkeys(one.statement for one in own))
    return Demand(statements, claim=shown_claim(own[0].condition.claim))


def _checks(entry: Judged | Relation, result: Result, causes: Sequence[Cause]) -> Iterator[Check]:
    groups = [[one.finding for one in cause._members if one.result is result] for cause in causes]
    leaders = [group[0] for group in groups if group]
    ordered = [finding for group in groups for finding in group]
    ordered.sort(key=lambda one: (one.known, one not in leaders, -SEVERITY[one.verdict]))
    for name in dict.fromkeys(finding.check for finding in ordered):
        findings = [finding for finding in ordered if finding.check == name]
        named = {one for finding in findings for one in finding.variants}
        variants = {}
        if isinstance(entry, Formula):
            own = (*entry.mistakes, *entry.conventions)
            variants = {one: entry.form(one) for one in own if one in named}
        demand, drawn = _demand(entry, result, name, findings), plot(result._ratios.get(name, ()))
        yield Check(
            name,
            demand,
            variants,
            findings,
            drawn,
            leads=findings[0] in leaders and not findings[0].known,
        )


def sections(report: Report) -> Iterator[Section]:
    seen = Counter[str]()
    for result in report.results:
        entry = entries[result.id]
        assert not isinstance(entry, Law)
        seen[result.id] += 1
        # A label is the user's text, and so is kept out of addresses.
        anchor = result.id + f"-{seen[result.id]}" * (seen[result.id] > 1)
        yield Section(anchor, result, entry, list(_checks(entry, result, report.causes)))


def groups(every: Sequence[Section]) -> list[Group]:
    members = defaultdict(list)
    for one in every:
        id, subject = offered_as(one.result.id, one.result.label)
        members[is_relation(id), subject if is_relation(id) else id.partition(".")[0]].append(one)
    is_many = sum(is_subject for is_subject, _ in members) > 1
    return [Group(name, own, is_many and is_subject) for (is_subject, name), own in members.items()]
