"""The mildest offset or scale at which a failure still shows, in powers of ten."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from math import copysign, log2, log10
from typing import Any

import numpy as np

from mlcanon.conformance.cases import edits
from mlcanon.conformance.cases.generate import Case, finish
from mlcanon.conformance.judging.ask import Asker
from mlcanon.conformance.judging.checks import check_reply
from mlcanon.conformance.judging.declared import entry_for
from mlcanon.conformance.judging.results import SEVERITY, Finding
from mlcanon.conformance.transport.protocol import Offer
from mlcanon.spec.language.symbols import d
from mlcanon.spec.language.variables import Variable, applicable

Inputs = Mapping[str, Any]
_Measured = list[tuple[Variable, int]]
"""A group's inputs, each with the power of the unit that it is measured in."""


def _sizes(measured: _Measured, inputs: Inputs) -> Any:
    """The largest value of each column of the data."""
    data = next((inputs[one.name] for one, power in measured if power == 1), 0.0)
    return np.nanmax(np.abs(np.atleast_2d(data)), axis=0, initial=0)


def _offset(measured: _Measured, case: Case) -> float:
    values = np.concatenate([case.inputs[name] for name in case.offsets], axis=None)
    return max(map(abs, case.offsets.values())) / float(np.nanmax(values) - np.nanmin(values) or 1)


def _with_offset(measured: _Measured, case: Case, steps: int) -> Case:
    offsets = {name: shift / 2.0**steps for name, shift in case.offsets.items()}
    moved = {name: case.inputs[name] - case.offsets[name] + offsets[name] for name in offsets}
    return replace(case, inputs={**case.inputs, **moved}, offsets=offsets)


def _huge(measured: _Measured, case: Case) -> float:
    return float(_sizes(measured, case.inputs).max())


def _tiny(measured: _Measured, case: Case) -> float:
    return 1 / (_huge(measured, case) or 1)


def _shrunk(measured: _Measured, case: Case, steps: int) -> Case:
    moved = {one.name: case.inputs[one.name] / 2.0 ** (steps * power) for one, power in measured}
    return replace(case, inputs={**case.inputs, **moved})


def _grown(measured: _Measured, case: Case, steps: int) -> Case:
    return _shrunk(measured, case, -steps)


def _mixed(measured: _Measured, case: Case) -> float:
    sizes = _sizes(measured, case.inputs)
    return float(sizes.max() / sizes[sizes > 0].min()) if sizes.any() else 1


def _levelled(measured: _Measured, case: Case, steps: int) -> Case:
    """The columns that are nearer the most extreme one than to 1 move towards 1.

    Then the smallest is made ordinary, or a fault of tiny values would pass for one of ratios.
    """
    sizes, inputs = _sizes(measured, case.inputs), dict(case.inputs)
    exponents = np.log2(np.where(sizes > 0, sizes, 1))
    farthest = exponents[np.abs(exponents).argmax()]
    change = (np.abs(exponents - farthest) < np.abs(exponents)) * -int(copysign(steps, farthest))
    for one, power in measured:
        edits.scale_columns(one, inputs, change * power)
    least = _sizes(measured, inputs)[sizes > 0].min()
    return _shrunk(measured, replace(case, inputs=inputs), round(log2(least)))


@dataclass(frozen=True)
class Slope:
    """How an input class moves its data away from the ordinary."""

    level: Callable[[_Measured, Case], float]
    milder: Callable[[_Measured, Case, int], Case]
    """The case with its level halved so many times."""
    text: str
    """Completes "from …"."""
    everyday: float
    """The highest level that real data often have."""
    group: str = "features"


# A Unix time is 2·10⁹, and a day's span 10⁵. A wavelength in metres is 10⁻⁶.
_OFFSET = Slope(_offset, _with_offset, "an offset of {} times the spread", 1e6)
_TINY = Slope(_tiny, _grown, "values as small as {small}", 1e6)
_HUGE = Slope(_huge, _shrunk, "values as large as {}", 1e10)
_MIXED = Slope(_mixed, _levelled, "one column {} times the size of another", 1e10)
_OF_FEATURES = {"offset": _OFFSET, "tiny_scale": _TINY, "huge_scale": _HUGE}
SLOPES = {
    **_OF_FEATURES,
    **{
        f"target_{name}": replace(one, text=f"{one.text}, in the targets", group="targets")
        for name, one in _OF_FEATURES.items()
    },
    "large_batch": replace(_OFFSET, text=f"{_OFFSET.text}, with dozens of rows"),
    "mixed_scales": _MIXED,
}
"""By input class."""


def onset(offer: Offer, ask: Asker, case: Case, finding: Finding) -> float | None:
    """The least level at which the finding's own data fail as badly. A known one is tried first."""
    entry, slope = entry_for(offer), SLOPES[finding.input_class]
    given = [one for one in applicable(entry.inputs, case.values) if one.name in case.inputs]
    measured = [
        (one, one.domain.measure.power)
        for one in edits.in_group(given, slope.group)
        if one.domain.measure
    ]
    is_tabled = any(power == 1 and one.shape[-1:] == (d,) for one, power in measured)
    if any(one.member for one, _ in measured) or (slope is _MIXED and not is_tabled):
        return None
    if (slope.level is _offset and not case.offsets) or not (
        level := slope.level(measured, case)
    ) > 10:
        return None

    def fails(power: int) -> bool:
        moved = slope.milder(measured, case, round(log2(level / 10**power)))
        other = finish(entry, case.input_class, moved.inputs, moved.offsets, offer.dtype)
        if other is None or ask.has_given_up:
            return False
        failure = check_reply(offer, other, ask(other), only=finding.check).failures.get(
            finding.check
        )
        return failure is not None and SEVERITY[failure.verdict] >= SEVERITY[finding.verdict]

    known = finding._recalled.onset and round(log10(finding._recalled.onset))
    top = round(log10(level))
    passing, failing = 0, top + (slope is _MIXED)  # whose top is not the finding's own input
    while failing - passing > 1:
        guesses = [one for one in ((known, known - 1) if known else ()) if passing < one < failing]
        power = int([*guesses, (passing + failing) // 2][0])
        passing, failing = (passing, power) if fails(power) else (power, failing)
    return 10.0**failing if failing <= top else None
