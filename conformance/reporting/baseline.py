"""Baselines: the findings that a project knows of, so that its runs fail only on news."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from math import inf

from mlcanon.conformance.cases.classes import FINDING_CLASSES
from mlcanon.conformance.judging.results import (
    SEVERITY,
    Account,
    Finding,
    Recalled,
    Result,
    count_skipped,
    is_relation,
    offered_as,
)
from mlcanon.conformance.reporting.report import Known, Report, listed

Key = tuple[str, str, str, str]
# How many times an error may grow before it is news. docs/checking.md gives the measured noise.
_GROWTH, _ON_OTHER_CASES, _ON_HARD_INPUTS = 10, 100, 1000
# A class has about five cases, and rounding may tip one or two.
_MORE_FAILURES = 3
_LOSSES = {"crash", "hang"}


def _key(id: str, label: str, check: str, input_class: str) -> Key:
    """A relation's check has one finding, on whichever input class showed it first."""
    return id, label, check, "any input" if is_relation(id) else input_class


def key_of(known: Known) -> Key:
    return _key(known.id, known.label, known.check, known.input_class)


def _is_hard(known: Known) -> bool:
    return known.input_class in FINDING_CLASSES and FINDING_CLASSES[known.input_class].hard


def _clears(result: Result, old: Known, same_cases: bool) -> bool:
    """Among the same cases, those that failed may be any that are newly skipped."""
    tested, reach = result._tested, result.reached.get(old.input_class)
    if old.size and (not reach or reach.size < old.size):
        return False
    cases = tested.lacking.get(old.input_class, ())
    is_whole = count_skipped(cases, old.outputs) <= (old.skipped if same_cases else len(cases) - 1)
    return is_whole and (old.check, old.input_class) in tested.held


def _largest(*sizes: float | None) -> float | None:
    return max((size for size in sizes if size is not None), default=None)


@dataclass(frozen=True)
class Baseline:
    known: Mapping[Key, Known] = field(default_factory=dict)
    target_version: str | None = None
    seed: int = 0
    cases: int | None = None
    causes: Mapping[str, Account] = field(default_factory=dict)

    def has_cases(self, seed: int, cases: int | None) -> bool:
        return (seed, cases) == (self.seed, self.cases)

    def reason(self, known: Known) -> str:
        return known.reason or self.causes.get(known.cause, Account("")).reason

    def _bar(self, known: Known, repeats: bool) -> float:
        """The largest error that the known finding covers."""
        if _is_hard(known):
            return _ON_HARD_INPUTS * (known.error or inf) if repeats else inf
        if repeats:
            return _GROWTH * (known.error or inf)
        # Another seed's cases are as like those of any other ordinary class.
        alike = (one for key, one in self.known.items() if key[:3] == key_of(known)[:3])
        return _ON_OTHER_CASES * max(one.error or 0 for one in alike if not _is_hard(one))

    def _cleared(self, report: Report) -> set[Key]:
        """The known findings that the run would have shown, and did not."""
        tested = {(result.id, result.label): result for result in report.results}
        run = (key for key in self.known if key[:2] in tested)
        own_cases = self.has_cases(report.seed, report.cases)
        return {key for key in run if _clears(tested[key[:2]], self.known[key], own_cases)}

    def _worse(self, known: Known, finding: Finding, own_cases: bool) -> str:
        """How the baseline's finding is the milder one, or nothing if it is not."""
        if SEVERITY[finding.verdict] > SEVERITY[known.verdict]:
            return f"as {known.verdict}"
        repeats = own_cases and not known.intermittent
        if known.error and finding.error and finding.error > self._bar(known, repeats):
            if finding.error == inf:
                return "as finite"
            return f"with a relative error of {known.error:.2g}, and it is now {finding.error:.2g}"
        before = known.failures
        if repeats and before and finding.failures >= max(2 * before, before + _MORE_FAILURES):
            return f"on {before} of the class's cases, and now {finding.failures} fail"
        return ""

    def _wandering(self, id: str, label: str, finding: Finding) -> Known | None:
        """Spoilt memory crashes or hangs a relation under another setting in each run."""
        losses = (one for one in self.known.values() if {one.check, finding.check} <= _LOSSES)
        own = (one for one in losses if offered_as(one.id, one.label) == offered_as(id, label))
        return next((one for one in own if one.intermittent and is_relation(id)), None)

    def mark(self, id: str, label: str, own_cases: bool, finding: Finding) -> Finding:
        """`own_cases` says that the finding comes from the cases that the baseline's came from."""
        known = self.known.get(_key(id, label, finding.check, finding.input_class))
        known = known or self._wandering(id, label, finding)
        worse = self._worse(known, finding, own_cases) if known else ""
        reason = self.reason(known) if known else ""
        wording = replace(
            finding._wording,
            hint="" if reason else finding._wording.hint,
            worse=worse and f"The baseline knows this only {worse}.",
        )
        recalled = known and Recalled(self.causes.get(known.cause), known.size, known.onset)
        return replace(
            finding,
            known=bool(known and not worse),
            reason=reason,
            diagnosis=wording.text(),
            _wording=wording,
            _recalled=recalled or Recalled(),
        )

    def gone(self, report: Report) -> tuple[Known, ...]:
        """Only the baseline's own cases can show that a finding has gone."""
        if not self.has_cases(report.seed, report.cases):
            return ()
        cleared = self._cleared(report)
        ended = (one for key, one in self.known.items() if key in cleared and not one.intermittent)
        return tuple(replace(one, reason=self.reason(one)) for one in ended)

    def notes(self, report: Report) -> Iterator[str]:
        """On the known findings that the run did not meet, and that have not gone either."""
        met, cleared = _findings(report), self._cleared(report)
        own_cases = self.has_cases(report.seed, report.cases)
        for result in report.results:
            name = f"{result.id} ({result.label})"
            absent = [
                key
                for key, one in self.known.items()
                if key[:2] == (result.id, result.label) and key not in met and not one.intermittent
            ]
            if untested := [key[2:] for key in absent if key not in cleared]:
                yield f"Known, and not tested in this run: {name} {listed(untested)}."
            if (others := [key[2:] for key in absent if key in cleared]) and not own_cases:
                yield f"Known, and not met with this seed and case count: {name} {listed(others)}."
        if unsized := sum(self.known[key].failures is None for key in met if key in self.known):
            yield (
                f"The baseline does not say how bad {unsized} of its findings were, so they could "
                "grow unnoticed. --update-baseline records it."
            )

    def updated(self, report: Report) -> "Baseline":
        """This run's findings, and all known ones but those that have gone."""
        gone, met = set(map(key_of, self.gone(report))), _findings(report)
        known = {key: one for key, one in self.known.items() if key not in gone}
        if not self.has_cases(report.seed, report.cases):
            # Only the former cases show these, so under the new ones they would seem gone.
            known |= {key: replace(known[key], intermittent=True) for key in self._cleared(report)}
        for key, new in met.items():
            old = known.get(key, new)
            if old.intermittent:
                verdict = max(new.verdict, old.verdict, key=SEVERITY.__getitem__)
                new = replace(new, verdict=verdict, error=_largest(new.error, old.error))
            cause = old.cause if old.cause or old.reason else new.cause
            known[key] = replace(new, cause=cause, reason=old.reason, intermittent=old.intermittent)
        # A cause that has no findings left stays only for what its owner has written.
        used = {one.cause for one in known.values()}
        found = {one.cause: Account(one.cause, one.title) for one in report.causes}
        causes = {
            name: self.causes.get(name, account)
            for name, account in {**self.causes, **found}.items()
            if name in used or self.causes.get(name, account).reason
        }
        return Baseline(known, report.target_version, report.seed, report.cases, causes)


def _findings(report: Report) -> dict[Key, Known]:
    every = (
        Known(
            id=result.id,
            label=result.label,
            check=finding.check,
            input_class=finding.input_class,
            verdict=finding.verdict,
            failures=finding.failures,
            error=finding.error,
            outputs=finding.outputs,
            skipped=finding.skipped,
            size=finding.size,
            onset=finding.onset,
            cause=finding.cause,
        )
        for result in report.results
        for finding in result.findings
    )
    return {key_of(known): known for known in every}
