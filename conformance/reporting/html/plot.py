"""One check's error against its allowance, with a row for each input class.

A case is a dot only if it has a finite ratio. The scale is the same in every plot. It is drawn as
a table, since a single picture would shrink its labels out of sight on a phone.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from mlcanon.conformance.cases.classes import FINDING_CLASSES
from mlcanon.conformance.judging.results import Ratio

_LOW, _HIGH = -5, 15
_TICKS = {-5: "≤10⁻⁵", 0: "1", 5: "10⁵", 10: "10¹⁰", 15: "≥10¹⁵"}
_FAILING = ("imprecise", "broken", "not finite")
_LEFT_OUT = {
    "undecided": "undecided or without its outputs",
    "declined": "declined",
    "refused": "refused",
    "unanswered": "with a crash, hang, exception or malformed answer",
}
_LANES = (50, 30, 70)  # so that equal ratios do not hide each other


def _place(power: float) -> float:
    """In percent of the scale."""
    return round(100 * (min(max(power, _LOW), _HIGH) - _LOW) / (_HIGH - _LOW), 1)


TICKS = {_place(power): text for power, text in _TICKS.items()}


@dataclass(frozen=True)
class Row:
    input_class: str
    hard: bool
    judged: int
    failed: int
    dots: Sequence[tuple[float, int, str]]
    """Each one's place, lane and state."""
    off_scale: int
    """Failures that have no finite ratio."""
    worst: float | None


@dataclass(frozen=True)
class Plot:
    rows: Sequence[Row]
    left_out: Sequence[str]
    """The cases that this check did not judge, as counts with their reasons."""
    unmeasured: int
    """Cases that held, and have no ratio."""

    @property
    def has_scale(self) -> bool:
        return any(row.dots for row in self.rows)

    @property
    def has_imprecise(self) -> bool:
        return any(state == "imprecise" for row in self.rows for *_, state in row.dots)


def _row(name: str, cases: Sequence[Ratio]) -> Row:
    failed = [one for one in cases if one.state in _FAILING]
    ratios = sorted((one.value, one.state) for one in cases if one.value is not None)
    dots = (
        (_place(math.log10(ratio) if ratio > 0 else -math.inf), _LANES[at % 3], state)
        for at, (ratio, state) in enumerate(ratios)
    )
    return Row(
        input_class=name,
        hard=FINDING_CLASSES[name].hard,
        judged=len(failed) + sum(one.state == "held" for one in cases),
        failed=len(failed),
        dots=list(dict.fromkeys(dots)),
        off_scale=sum(one.value is None for one in failed),
        worst=ratios[-1][0] if ratios else None,
    )


def plot(cases: Sequence[Ratio]) -> Plot:
    by_class = defaultdict(list)
    for one in cases:
        by_class[one.input_class].append(one)
    states = Counter[str](one.state for one in cases)
    return Plot(
        rows=[_row(name, by_class[name]) for name in FINDING_CLASSES if name in by_class],
        left_out=[f"{states[name]} {text}" for name, text in _LEFT_OUT.items() if states[name]],
        unmeasured=sum(one.state == "held" and one.value is None for one in cases),
    )
