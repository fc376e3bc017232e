"""Tests of the KKT conditions on a returned α, and of a returned plane's margins.

Margins have no unit, so the tolerance applies to them as it is. A multiplier is at a bound when it
is within the tolerance times the largest multiplier.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from mlcanon.spec.catalogue.conditions import HELD, OPEN, Evidence, Outcome, broken
from mlcanon.spec.language.values import Array
from mlcanon.spec.svm.formulas import f
from mlcanon.spec.svm.optimality import caps, expansion, neighbourhoods

Mask = np.ndarray[tuple[int, ...], np.dtype[np.bool_]]
TELLING = 0.25
"""Where rounding moves a margin by more than this, meeting a condition is no evidence."""


@dataclass(frozen=True)
class Intercepts:
    """The b that meet the rows' conditions within the tolerance, if low ≤ high."""

    low: float
    high: float
    rounding: float


def in_the_box(evidence: Evidence) -> Outcome:
    alpha, upper, precision = evidence.answer["alpha"], caps(evidence.inputs), evidence.precision
    nearest = np.clip(alpha, 0, upper)
    # A bound is a product, which the target may have rounded.
    slack = precision.tolerance * np.abs(alpha).max() + precision.reach * nearest
    sides = np.abs(alpha - nearest), slack
    beyond = np.subtract(*sides)
    if (beyond <= 0).all():
        return HELD.measured(lambda: sides)
    row = int(beyond.argmax())
    bounds = "at least 0" if np.isinf(upper[row]) else f"from 0 to {upper[row]:.10g}"
    note = (
        f"Row {row} has α = {alpha[row]:.10g}, which must be {bounds}. "
        "The expected values are the nearest ones in the box."
    )
    return broken(alpha, nearest, note).measured(lambda: sides)


def _cases(evidence: Evidence) -> tuple[Mask, Mask]:
    """The rows whose signed margin must be at most 1, and those where it must be at least 1."""
    alpha, precision = evidence.answer["alpha"], evidence.precision
    near = (precision.tolerance + precision.reach) * np.abs(alpha).max()
    upper = caps(evidence.inputs)
    return (alpha > near) & (upper > 0), (alpha < upper - near) & (upper > 0)


def intercepts(evidence: Evidence, cases: tuple[Mask, Mask] | None = None) -> Iterator[Intercepts]:
    """Ever wider intervals, as more of the rounding allowance is worked out."""
    at_most, at_least = cases or _cases(evidence)
    y = evidence.inputs["y"]
    scores = evidence.expect(expansion(evidence.inputs).training)
    floors, ceilings = np.where(y > 0, at_least, at_most), np.where(y > 0, at_most, at_least)
    for rounding in scores.allowances():
        slack = rounding + evidence.precision.tolerance + evidence.precision.reach
        low = (y - scores.value - slack)[floors].max(initial=-np.inf)
        high = (y - scores.value + slack)[ceilings].min(initial=np.inf)
        yield Intercepts(float(low), float(high), float(rounding.max()))


def _intercept(evidence: Evidence, cases: tuple[Mask, Mask] | None = None) -> float:
    """The returned b, or else the one that suits the returned α best."""
    if "b" in evidence.answer:
        return float(evidence.answer["b"])
    interval = next(intercepts(evidence, cases))
    ends = [end for end in (interval.low, interval.high) if np.isfinite(end)]
    return float(np.mean(ends)) if ends else 0.0


def _margins_meet(evidence: Evidence, at_most: Mask, at_least: Mask) -> Outcome:
    b, precision = evidence.answer.get("b"), evidence.precision
    scores = evidence.expect(expansion(evidence.inputs).training)

    def found_and_nearest() -> tuple[Array, Array]:
        margins = evidence.inputs["y"] * (scores.value + _intercept(evidence, (at_most, at_least)))
        low, high = np.where(at_least, 1, -np.inf), np.where(at_most, 1, np.inf)
        return margins, np.clip(margins, low, high)

    def sides() -> tuple[Array, Array]:
        error = np.abs(np.subtract(*found_and_nearest()))
        return error, scores.allowance + precision.tolerance + precision.reach

    for found in intercepts(evidence, (at_most, at_least)):
        if found.low <= found.high if b is None else found.low <= b <= found.high:
            return HELD.measured(sides) if found.rounding < TELLING else OPEN
    margins, nearest = found_and_nearest()
    row = int(np.abs(margins - nearest).argmax())
    alpha = evidence.answer["alpha"]
    note = (
        f"The values are signed margins{', at the best b' if b is None else ''}. Row {row} has "
        f"α = {alpha[row]:.6g} and a margin of {margins[row]:.10g}."
    )
    return broken(margins, nearest, note).measured(sides)


def separated(evidence: Evidence) -> Outcome:
    every = np.ones(evidence.inputs["n"], dtype=bool)
    return _margins_meet(evidence, ~every, every)


def complementary_slackness(evidence: Evidence) -> Outcome:
    at_most, at_least = _cases(evidence)
    if "C" not in evidence.inputs and separated(evidence).state == "broken":
        at_least = at_most  # the other rows break the hard margin, which is told by its own name
    return _margins_meet(evidence, at_most, at_least)


def _gap(evidence: Evidence, alpha: Array, margins: Array, rounding: Array | float) -> Outcome:
    """Primal − dual, as the sum of non-negative terms that `svm.duality` shows it to be."""
    upper = caps(evidence.inputs)
    upper = np.where(np.isinf(upper), np.abs(alpha), upper)
    gap = float((alpha * (margins - 1) + upper * np.maximum(0, 1 - margins)).sum())
    # An error of ε in one margin costs up to its bound times ε, however small the objective is.
    weights = np.abs(alpha) + upper
    scale = weights.sum() + np.abs(alpha).max() * np.abs(margins - 1).sum()
    precision = evidence.precision
    allowance = (precision.tolerance + precision.reach) * scale + (weights * rounding).sum()
    outcome = HELD if np.max(rounding) < TELLING else OPEN
    if not gap <= allowance:
        outcome = broken(gap, 0.0, "The value is the primal objective less the dual.")
    return outcome.measured(lambda: (gap, allowance))


def _first_unbroken(outcomes: Iterator[Outcome]) -> Outcome:
    """Among outcomes under ever wider allowances. It is measured by the widest."""
    for outcome in outcomes:
        if outcome.state != "broken":
            break

    @cache
    def ratio() -> float:
        return min(one.ratio() for one in (outcome, *outcomes) if one.ratio)

    return replace(outcome, ratio=ratio)


def no_gap(evidence: Evidence) -> Outcome:
    scores = evidence.expect(expansion(evidence.inputs).training)
    margins = evidence.inputs["y"] * (scores.value + _intercept(evidence))
    alpha, roundings = evidence.answer["alpha"], scores.allowances()
    return _first_unbroken(_gap(evidence, alpha, margins, 2 * one.max()) for one in roundings)


def _plane_margins(evidence: Evidence) -> Iterator[tuple[Array, Array, Array]]:
    """The optimal α, the returned plane's signed margins, and what rounding does to them."""
    plane = evidence.expect(f)
    for near in neighbourhoods(evidence):
        rounding = plane.allowance + near.rounding if near.rounding else next(plane.allowances())
        yield near.best.alpha, evidence.inputs["y"] * plane.value, rounding


def plane_has_no_gap(evidence: Evidence) -> Outcome:
    return _first_unbroken(_gap(evidence, *found) for found in _plane_margins(evidence))


def plane_separates(evidence: Evidence) -> Outcome:
    for _, margins, rounding in _plane_margins(evidence):
        if (margins >= 1 - rounding - evidence.precision.tolerance).all():
            return HELD if rounding.max() < TELLING else OPEN
    return broken(margins, np.maximum(margins, 1), "The values are signed margins.")
