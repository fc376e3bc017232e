"""What judging gives: a result for each implementation, with its findings."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from mlcanon.conformance.cases.classes import FINDING_CLASSES

Verdict: TypeAlias = Literal[
    "pass", "imprecise", "convention", "unstable", "wrong", "error", "unchecked"
]
Json: TypeAlias = "bool | int | float | str | Sequence[Json] | Mapping[str, Json] | None"

SEVERITY: Mapping[Verdict, int] = {
    "pass": 0,
    "imprecise": 1,
    "convention": 2,
    "unstable": 3,
    "wrong": 4,
    "error": 5,
    "unchecked": 6,
}


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One check that fails on one input class, with the smallest input found that shows it."""

    check: str
    input_class: str
    verdict: Verdict
    known: bool = False
    """Whether the baseline lists it, and it has not become worse."""
    reason: str = ""
    """The baseline's reason."""
    input: Mapping[str, Json]
    got: Json
    expected: Json
    diagnosis: str
    failures: int
    """How many of the class's cases failed the check."""
    error: float | None = None
    """The largest error among them, relative to the output's size, where that can be measured."""
    outputs: tuple[str, ...] = ()
    """Those that the check read."""
    skipped: int = 0
    """How many of the class's cases were declined or refused, or lacked one of those outputs."""
    offsets: Mapping[str, float] = field(default_factory=dict)
    """The offset that each input holds, where it has one."""


@dataclass(frozen=True)
class Tested:
    """What it takes to tell a finding that has gone from one that was not put to the test."""

    held: frozenset[tuple[str, str]] = frozenset()
    """Each check and input class that held on some case, and failed on none."""
    lacking: Mapping[str, Sequence[frozenset[str] | None]] = field(default_factory=dict)
    """By input class, the outputs that each case lacked. None is a declined or refused case."""

    def skipped(self, input_class: str, outputs: Iterable[str]) -> int:
        cases, names = self.lacking.get(input_class, ()), set(outputs)
        return sum(absent is None or not absent.isdisjoint(names) for absent in cases)


@dataclass(frozen=True, kw_only=True)
class Result:
    """The verdict on one implementation: the worst of its findings."""

    id: str
    label: str
    verdict: Verdict
    findings: tuple[Finding, ...]
    cases: int
    """How many were asked. Those not judged, declined or refused could tell nothing."""
    judged: int
    declined: int
    refused: int
    not_run: int
    """Cases that were left out after repeated crashes or hangs."""
    declined_because: Mapping[str, int]
    """The target's reasons, with their counts of cases, the commonest first."""
    unjudged_classes: tuple[str, ...]
    unjudged_outputs: tuple[str, ...]
    """Returned, but never judged."""
    unreturned_outputs: tuple[str, ...]
    unsent_inputs: tuple[str, ...]
    """Optional inputs that no case held, or that the target does not take."""
    conventions: tuple[str, ...]
    dtype: Literal["float64", "float32"]
    tolerance: float | None
    _tested: Tested = field(default_factory=Tested, repr=False)

    def fails(self, *, strict: bool = False) -> bool:
        """Whether it fails a run: it is `unchecked`, or has a new finding that is grave enough."""
        new = (finding for finding in self.findings if not finding.known)
        return self.verdict == "unchecked" or any(strict or f.verdict != "imprecise" for f in new)


def grouped(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Findings that probably have one cause, the one to show in full first.

    A check that fails on plain inputs fails for the same reason on the others. Otherwise the cause
    lies in the first input class that trips it, along with whatever else that class trips.
    Exceptions of two types have two causes.
    """
    order = list(FINDING_CLASSES)
    groups: dict[tuple[bool, str, str], list[Finding]] = {}
    by_check: dict[tuple[bool, str], list[Finding]] = {}
    for finding in sorted(findings, key=lambda one: order.index(one.input_class)):
        raised = finding.check == "exception"
        # Numbers in a message without a type, such as an index, vary with the case.
        kind = re.sub(r"\d+", "", finding.diagnosis.partition(":")[0]) if raised else ""
        check = f"{finding.check} {kind}"
        group = by_check.get((finding.known, check))
        if group is None or SEVERITY[finding.verdict] > SEVERITY[group[0].verdict]:
            cause = check if raised or finding.input_class == "plain" else finding.verdict
            group = groups.setdefault((finding.known, finding.input_class, cause), [])
        if not FINDING_CLASSES[finding.input_class].hard:
            by_check[finding.known, check] = group
        group.append(finding)
    return sorted(groups.values(), key=lambda group: (group[0].known, -SEVERITY[group[0].verdict]))
