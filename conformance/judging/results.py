"""What judging gives: a result for each implementation, with its findings."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

Verdict: TypeAlias = Literal[
    "pass", "imprecise", "convention", "unstable", "wrong", "error", "unchecked"
]
Json: TypeAlias = "bool | int | float | str | Sequence[Json] | Mapping[str, Json] | None"
State: TypeAlias = Literal[
    "held", "imprecise", "broken", "not finite", "undecided", "declined", "refused", "unanswered"
]
Ending: TypeAlias = Literal["", "failed", "time", "memory", "declined", "refused", "undecided"]
# The outputs that a case lacked. None is a declined or refused case.
Lacking: TypeAlias = frozenset[str] | None

SEVERITY: Mapping[Verdict, int] = {
    "pass": 0,
    "imprecise": 1,
    "convention": 2,
    "unstable": 3,
    "wrong": 4,
    "error": 5,
    "unchecked": 6,
}


def is_relation(id: str) -> bool:
    return id.startswith("relation.")


def offered_as(id: str, label: str) -> tuple[str, str]:
    """What tells a result's offer from others. A relation's covers all of a subject's settings."""
    return id, label.partition("(")[0] if is_relation(id) else label


def title_of(id: str, label: str) -> str:
    return id if label == "default" else f"{id} ({label})"


@dataclass(frozen=True)
class Wording:
    """The parts of a diagnosis."""

    statement: str = ""
    """That of a problem's broken condition."""
    remarks: str = ""
    hint: str = ""
    """What the input class suggests. A baseline's reason takes its place."""
    worse: str = ""
    """How the finding has outgrown its baseline."""

    def text(self) -> str:
        broken = self.statement and f"Broken: {self.statement}."
        said = " ".join(filter(None, [broken, self.remarks, self.hint]))
        return f"{said or 'No named mistake or convention matches.'} {self.worse}".rstrip()


@dataclass(frozen=True)
class Account:
    """What a baseline says of a cause."""

    cause: str
    title: str = ""
    affects: tuple[str, ...] = ()
    """In the library's own names."""
    reason: str = ""
    cure: str = ""
    """The setting that cures it."""


@dataclass(frozen=True)
class Recalled:
    """What a baseline holds of a finding, to group it by and to start searches from."""

    account: Account | None = None
    size: int | None = None
    onset: float | None = None


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One check that fails on one input class, with the smallest input found that shows it."""

    check: str
    input_class: str
    verdict: Verdict
    known: bool = False
    """Whether the baseline lists it, and it has not become worse."""
    reason: str = ""
    """The baseline's reason, also where the finding has become worse."""
    cause: str = ""
    """Its name among the report's causes."""
    input: Mapping[str, Json]
    """Of a large input, only the settings."""
    got: Json
    expected: Json
    compared: str = ""
    """The outputs that those two are values of, if they are, with any flat index."""
    diagnosis: str
    variants: tuple[str, ...] = ()
    """The undeclared conventions, or the mistake, that the diagnosis names."""
    failures: int
    """How many of the class's cases failed the check."""
    error: float | None = None
    """The largest error among them, relative to the output's size, where that can be measured."""
    outputs: tuple[str, ...] = ()
    """Those that the check read."""
    warned: bool | None = None
    """Whether the library warned on each of the worst cases. None if the target does not say."""
    onset: float | None = None
    """The mildest offset or scale that was found to fail, where one was searched for."""
    skipped: int = 0
    """How many of the class's cases were declined or refused, or lacked one of those outputs."""
    offsets: Mapping[str, float] = field(default_factory=dict)
    """The offset that each input holds, where it has one."""
    size: int | None = None
    """On a large case, the least size found to fail, in what the ladder counts."""
    recipe: Mapping[str, Json] | None = None
    """What makes a large input again, with its sizes."""
    script: str = ""
    """Python that shows it without mlcanon: for a relation, and for the one that leads a cause."""
    _wording: Wording = field(default=Wording(), repr=False, compare=False)
    _raised: tuple[str, str] = field(default=("", ""), repr=False, compare=False)
    """An exception's type and place."""
    _cases: frozenset[int] = field(default=frozenset(), repr=False, compare=False)
    """The positions of the failing ones among the implementation's."""
    _names: tuple[str, ...] = field(default=(), repr=False, compare=False)
    """The library's names for the outputs, where its script tells them."""
    _recalled: Recalled = field(default=Recalled(), repr=False, compare=False)


@dataclass(frozen=True)
class Reach:
    """How far a target got on one ladder of large cases."""

    size: int
    """The largest that was judged, or 0."""
    top: int
    counts: str
    """What the sizes count, such as "rows"."""
    ended: Ending = ""
    """What came of the last rung that was asked, unless it passed."""


@dataclass(frozen=True)
class Ratio:
    """One check on one case, for a plot."""

    input_class: str
    state: State
    value: float | None = None
    """The largest error over its allowance, where the check has one and it is finite."""


@dataclass(frozen=True)
class Tested:
    """What it takes to tell a finding that has gone from one that was not put to the test."""

    held: frozenset[tuple[str, str]] = frozenset()
    """Each check and input class that held on some case, and failed on none."""
    lacking: Mapping[str, Sequence[Lacking]] = field(default_factory=dict)
    """By input class, for each case."""


def count_skipped(cases: Iterable[Lacking], outputs: Sequence[str]) -> int:
    return sum(absent is None or not absent.isdisjoint(outputs) for absent in cases)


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
    names: tuple[str, ...] = ()
    """The library's own, as the adapter gives them."""
    forms: tuple[str, ...] = ()
    """Those in which some case was judged."""
    reached: Mapping[str, Reach] = field(default_factory=dict)
    """By the input class of a ladder."""
    settings: tuple[str, ...] = ()
    """For a relation, the labels of the other settings that were judged, and showed no more."""
    _is_claimed: bool = field(default=True, repr=False)
    """False for a problem that an estimator got for its name."""
    _tested: Tested = field(default_factory=Tested, repr=False)
    _ratios: Mapping[str, Sequence[Ratio]] = field(default_factory=dict, repr=False, compare=False)
    """By check. They are taken for the HTML report alone."""

    def fails(self, *, strict: bool = False) -> bool:
        """Whether it fails a run: it is `unchecked`, or has a new finding that is grave enough.

        Nobody has claimed that a relation or a namesake's problem can be judged, so an unchecked
        one fails only if strict.
        """
        is_owed = strict or (self._is_claimed and not is_relation(self.id))
        new = (finding for finding in self.findings if not finding.known)
        is_grave = any(strict or finding.verdict != "imprecise" for finding in new)
        return is_grave or (is_owed and self.verdict == "unchecked")
