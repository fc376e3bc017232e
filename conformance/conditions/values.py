"""An output against its value, its interval or its direction, under the tolerance rule."""

from collections.abc import Callable
from functools import partial

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions.evidence import HELD, OPEN, Check, Evidence, Outcome, broken
from mlcanon.conformance.conditions.regions import Region, around, between
from mlcanon.spec.catalogue.statement import Condition
from mlcanon.spec.evaluation.tolerance import Expected, joint_allowances
from mlcanon.spec.language.rewrite import at_end
from mlcanon.spec.language.values import Array


def accepted(expected: Expected, tolerance: float, floor: float | Array = 0.0) -> Region:
    """What `compare` accepts."""
    slack = floor + (tolerance and tolerance * expected.size)
    return around(expected.value, expected.allowance + slack)


def compare(
    got: Array, expected: Expected, tolerance: float, floor: float | Array = 0.0
) -> Outcome:
    """The tolerance rule. `floor` is a further absolute allowance."""
    with np.errstate(over="ignore"):
        error = np.abs(got - expected.value)

    def sides() -> tuple[Array, Array]:
        return error, accepted(expected, tolerance, floor).allowance

    for allowance in expected.allowances(error):
        for needed in allowance, allowance + floor:
            if (error <= needed).all():
                return OPEN if error.any() and expected.swallowed(needed) else HELD.measured(sides)
        if tolerance and (error <= needed + tolerance * expected.size).all():
            return OPEN if expected.swallowed(needed) else HELD.measured(sides)
    slack = floor + (tolerance and tolerance * expected.size)
    return broken(got, expected.value).measured(lambda: (error, allowance + slack))


def equal(condition: Condition, needs: tuple[str, ...], value: Expr) -> Check:
    """The first of `needs` is the value."""

    def wanted(evidence: Evidence) -> tuple[Expected, float, Array | float]:
        expected, tolerance = evidence.expect(value), evidence.precision.tolerance
        if condition.own_size:
            return expected, 0.0, evidence.floor(condition) + tolerance * expected.magnitude
        return expected, tolerance, evidence.floor(condition)

    return Check(
        condition,
        needs,
        lambda evidence: compare(evidence.answer[needs[0]], *wanted(evidence)),
        sharp=True,
        region=lambda evidence: accepted(*wanted(evidence)),
    )


def inside(condition: Condition, output: str, region: Callable[[Evidence], Region]) -> Check:
    """The same, where a family works out the value and its allowance in closed form."""

    def test(evidence: Evidence) -> Outcome:
        got, right = evidence.answer[output], region(evidence)
        error = np.abs(got - right.expected)
        outcome = HELD if (error <= right.allowance).all() else broken(got, right.expected)
        if outcome is HELD and error.any() and right.expected.any() and right.holds(0 * got):
            return OPEN
        return outcome.measured(lambda: (error, right.allowance))

    return Check(condition, (output,), test, sharp=True, region=region)


def in_interval(condition: Condition, needs: tuple[str, ...], value: Expr) -> Check:
    """The tolerance rule, for each element's distance from its interval."""
    forms = at_end(value, 0), at_end(value, 1)

    def ends(evidence: Evidence) -> tuple[Array, Array, float]:
        first, second = map(evidence.expect, forms)
        tolerance = evidence.precision.tolerance
        slack = tolerance and tolerance * max(first.size, second.size)
        return np.minimum(first.value, second.value), np.maximum(first.value, second.value), slack

    def whole_allowance(evidence: Evidence) -> Array:
        return np.asarray(np.maximum(*(evidence.expect(form).allowance for form in forms)))

    def region(evidence: Evidence) -> Region:
        low, high, slack = ends(evidence)
        return between(low, high, whole_allowance(evidence) + slack)

    def test(evidence: Evidence) -> Outcome:
        got, (low, high, slack) = evidence.answer[needs[0]], ends(evidence)
        nearest = np.clip(got, low, high)
        error = np.abs(got - nearest)

        def sides() -> tuple[Array, Array]:
            return error, whole_allowance(evidence) + slack

        first, second = map(evidence.expect, forms)
        for allowance in joint_allowances(first, second, np.maximum, error):
            if (error <= allowance + slack).all():
                swallowed = first.swallowed(allowance) and second.swallowed(allowance)
                return OPEN if swallowed and error.any() else HELD.measured(sides)
        note = "Where an interval is right, its nearest value is shown." * bool((low < high).any())
        return broken(got, nearest, note).measured(lambda: (error, allowance + slack))

    return Check(condition, needs, test, sharp=True, region=region)


def _multiples(value: Array, allowance: Array) -> Region:
    # The best-known element fixes the multiple, and its error spreads to the others.
    pivot = int((np.abs(value) / allowance).argmax())
    spread = allowance + np.abs(value / value[pivot]) * allowance[pivot]
    return Region(value, spread, up_to="scale", pivots=[pivot] * len(value))


def _is_multiple(output: str, expression: Expr, evidence: Evidence) -> Outcome:
    got, expected = evidence.answer[output], evidence.expect(expression)
    value = expected.value
    if not value.any():
        return OPEN
    slack = evidence.precision.tolerance * expected.magnitude

    def sides(rounding: Array) -> tuple[Array, Array]:
        region = _multiples(value, rounding + slack)
        pivot = region.pivots[0]
        with np.errstate(all="ignore"):  # a pivot of 0 gives NaN, which no allowance holds
            return np.abs(got / got[pivot] * value[pivot] - value), region.allowance

    for rounding in expected.allowances():
        if expected.swallowed(rounding + slack):
            return OPEN
        if np.less_equal(*sides(rounding)).all():
            return HELD.measured(lambda: sides(expected.allowance))
    note = "Any non-zero multiple of the expected value is right."
    return broken(got, value, note).measured(lambda: sides(rounding))


def multiple(condition: Condition, needs: tuple[str, ...], value: Expr) -> Check:
    """The first of `needs` is a non-zero multiple of the value."""

    def region(evidence: Evidence) -> Region | None:
        expected = evidence.expect(value)
        allowance = expected.allowance + evidence.precision.tolerance * expected.magnitude
        tells = expected.value.any() and not expected.swallowed(allowance)
        return _multiples(expected.value, allowance) if tells else None

    test = partial(_is_multiple, needs[0], value)
    return Check(condition, needs, test, sharp=True, region=region)
