"""Conditions: the named things that a right answer satisfies, and the common kinds of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal, TypeVar

import numpy as np
from sympy import Expr

from mlcanon.spec.catalogue.determined import Region, among, around, between
from mlcanon.spec.evaluation.oracle import Procedure
from mlcanon.spec.evaluation.tolerance import Expected, Precision
from mlcanon.spec.language.nodes import ArgMax, Between, Each, MaxOver, Sign
from mlcanon.spec.language.rewrite import at_end, parts
from mlcanon.spec.language.symbols import index
from mlcanon.spec.language.values import Array, Values

Result = TypeVar("Result")


@dataclass(frozen=True)
class Evidence:
    """One answer to one case. The answer's values are float arrays of the right shapes."""

    inputs: Values
    answer: Mapping[str, Array]
    precision: Precision
    offsets: Mapping[str, float] = field(default_factory=dict)
    _memo: dict[object, Any] = field(default_factory=dict)

    def expect(self, expression: Expr, **more: object) -> Expected:
        """An expression of the inputs, the outputs and `more`."""
        if not more and expression in self._memo:
            known: Expected = self._memo[expression]
            return known
        values = {**self.answer, **self.inputs, **more}
        expected = Expected(expression, values, self.precision, self.offsets)
        if not more:
            self._memo[expression] = expected
        return expected

    def once(self, work: Callable[..., Result], *args: object) -> Result:
        """`work(self, *args)`, shared among conditions. It must not read the tolerance."""
        if (work, args) not in self._memo:
            self._memo[work, args] = work(self, *args)
        result: Result = self._memo[work, args]
        return result

    def loosened(self) -> "Evidence":
        return replace(self, precision=self.precision.loosened())


@dataclass(frozen=True)
class Outcome:
    """`open` means that this case cannot tell a right answer from a wrong one."""

    state: Literal["held", "open", "broken"]
    got: object = None
    expected: object = None
    note: str = ""
    region: Callable[[], Region | None] | None = field(default=None, compare=False)
    """Where it is broken, works out what would have been accepted in the place of `got`."""
    ratio: Callable[[], float] | None = field(default=None, compare=False)
    """Works out the largest error over its whole allowance. No verdict depends on it."""

    def measured(self, sides: Callable[[], tuple[Any, Any]]) -> "Outcome":
        """With a ratio. `sides` gives the errors and their allowances, and is called late."""

        def ratio() -> float:
            error, allowance = sides()
            return float(np.where(error == 0, 0, np.divide(error, allowance)).max(initial=0))

        return Outcome(self.state, self.got, self.expected, self.note, self.region, ratio)

    def measured_by(self, parts: Sequence["Outcome"]) -> "Outcome":
        """With the largest ratio among the outcomes that this one sums up."""
        ratios = [part.ratio for part in parts if part.ratio]
        return replace(self, ratio=lambda: max(ratio() for ratio in ratios)) if ratios else self


Test = Callable[[Evidence], Outcome]
HELD, OPEN = Outcome("held"), Outcome("open")


def broken(
    got: object, expected: object, note: str = "", region: Callable[[], Region | None] | None = None
) -> Outcome:
    return Outcome("broken", got, expected, note, region)


@dataclass(frozen=True)
class Condition:
    """Tested on an answer that has every output in `needs` and none in `unless`."""

    name: str
    statement: str
    needs: tuple[str, ...]
    test: Test
    unless: tuple[str, ...] = ()
    discrete: bool = False
    """A discrete condition is right or wrong, never imprecise."""
    also: tuple[str, ...] = ()
    """Outputs that it does without, but judges where they are returned."""
    sharp: bool = False
    """It pins a real number down, so meeting it even once is no coincidence."""
    mostly: bool = False
    """It need hold only on most of the cases that it can judge, so a whole run is tallied."""
    form: Expr | None = None
    """For display: the output's right value, or the residual that should vanish."""

    def applies(self, answer: Mapping[str, object]) -> bool:
        return all(name in answer for name in self.needs) and answer.keys().isdisjoint(self.unless)


def compare(
    got: Array, expected: Expected, tolerance: float, floor: float | Array = 0.0
) -> Outcome:
    """The tolerance rule. `floor` is a further absolute allowance."""

    def whole() -> Array:
        return expected.allowance + floor + (tolerance and tolerance * expected.size)

    def sides() -> tuple[Array, Array]:
        return np.abs(got - expected.value), whole()

    with np.errstate(over="ignore"):
        error = np.abs(got - expected.value) - floor
    for allowance in expected.allowances():
        if (error <= allowance).all():
            exact = (error <= 0).all()
            return OPEN if expected.swallowed(allowance) and not exact else HELD.measured(sides)
        if tolerance and (error <= allowance + tolerance * expected.size).all():
            return OPEN if expected.swallowed(allowance) else HELD.measured(sides)
    outcome = broken(got, expected.value, region=lambda: around(expected.value, whole()))
    return outcome.measured(sides)


def equals(output: str, statement: str, expression: Expr, *, shares: bool = False) -> Condition:
    """The output is the expression's value.

    `shares` are probabilities, of which a fit may give one as 1 minus the others.
    """
    if is_choice(expression):
        return _chooses(output, statement, expression)
    if not isinstance(expression, Procedure) and parts(expression, Between):
        return _lies_between(output, statement, expression)

    def test(evidence: Evidence) -> Outcome:
        precision = evidence.precision
        floor = precision.reach if shares else 0.0
        expected = evidence.expect(expression)
        return compare(evidence.answer[output], expected, precision.tolerance, floor)

    form = None if isinstance(expression, Procedure) else expression
    return Condition(output, statement, (output,), test, sharp=True, form=form)


def _lies_between(output: str, statement: str, expression: Expr) -> Condition:
    """The tolerance rule, for each element's distance from its interval."""
    forms = at_end(expression, 0), at_end(expression, 1)

    def test(evidence: Evidence) -> Outcome:
        got, tolerance = evidence.answer[output], evidence.precision.tolerance
        first, second = map(evidence.expect, forms)
        low, high = np.minimum(first.value, second.value), np.maximum(first.value, second.value)
        nearest = np.clip(got, low, high)
        error = np.abs(got - nearest)
        slack = tolerance and tolerance * max(first.size, second.size)

        def sides() -> tuple[Array, Array]:
            return error, np.maximum(first.allowance, second.allowance) + slack

        for allowance in map(np.maximum, first.allowances(), second.allowances()):
            if (error <= allowance + slack).all():
                swallowed = first.swallowed(allowance) and second.swallowed(allowance)
                return OPEN if swallowed and error.any() else HELD.measured(sides)
        note = "Where an interval is right, its nearest value is shown." * bool((low < high).any())
        outcome = broken(got, nearest, note, lambda: between(low, high, allowance + slack))
        return outcome.measured(sides)

    return Condition(output, statement, (output,), test, sharp=True, form=expression)


def parallel(output: str, statement: str, expression: Expr) -> Condition:
    """The output is a non-zero multiple of the expression's value."""

    def test(evidence: Evidence) -> Outcome:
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
        outcome = broken(got, value, note, lambda: _multiples(value, rounding + slack))
        return outcome.measured(lambda: sides(rounding))

    return Condition(output, statement, (output,), test, sharp=True, form=expression)


def _multiples(value: Array, allowance: Array) -> Region:
    # The best-known element fixes the multiple, and its error spreads to the others.
    pivot = int((np.abs(value) / allowance).argmax())
    spread = allowance + np.abs(value / value[pivot]) * allowance[pivot]
    return Region(value, spread, up_to="scale", pivots=[pivot] * len(value))


def is_choice(expression: Expr) -> bool:
    return isinstance(expression, Each) and isinstance(expression.function, ArgMax | Sign)


@cache
def _shortfalls(choice: Expr) -> Expr:
    """How far each option's score is below the best one's, along a last axis."""
    element = choice.function
    if isinstance(element, Sign):
        side = index("side")
        score, limit = (2 * side - 1) * element.args[0], (side, 0, 1)
    else:
        score, (limit,) = element.function, element.limits
    return Each(MaxOver(score, limit) - score, *choice.limits, limit)


def choices(choice: Expr, expect: Callable[[Expr], Result]) -> tuple[Result, Callable[[Any], Any]]:
    """The options' shortfalls, and the map from an option's position to its label."""
    is_sign = isinstance(choice.function, Sign)
    return expect(_shortfalls(choice)), lambda position: 2 * position - 1 if is_sign else position


def _chooses(output: str, statement: str, choice: Expr) -> Condition:
    def test(evidence: Evidence) -> Outcome:
        got = evidence.answer[output]
        shortfall, label = choices(choice, evidence.expect)
        labels = label(np.arange(shortfall.value.shape[-1]))
        chosen = got[..., None] == labels
        tolerance = evidence.precision.tolerance
        for allowance in shortfall.allowances():
            right = shortfall.value <= allowance + (tolerance and tolerance * shortfall.size)
            if (chosen & right).any(axis=-1).all():
                return OPEN if right.all() else HELD
        best = label(shortfall.value.argmin(axis=-1))
        return broken(whole_numbers(got), best, region=lambda: among(right, labels))

    return Condition(output, statement, (output,), test, discrete=True, form=choice)


def whole_numbers(value: Array) -> object:
    """Labels as integers for a report, where they are whole."""
    whole = np.all(value == np.round(value)) and np.all(np.abs(value) < 2**53)
    return value.astype(np.int64) if whole else value


def vanishes(
    name: str, statement: str, needs: tuple[str, ...], residual: Expr, scale: Expr
) -> Condition:
    """Every element of the residual is 0, within the tolerance times the scale."""

    def test(evidence: Evidence) -> Outcome:
        found = evidence.expect(residual)
        slack = evidence.precision.tolerance * evidence.expect(scale).magnitude
        error, outcome = np.abs(found.value), HELD
        if not any((error <= slack + rounding).all() for rounding in found.allowances()):
            outcome = broken(found.value, np.zeros_like(error), "The values are its residual.")
        return outcome.measured(lambda: (error, slack + found.allowance))

    return Condition(name, statement, needs, test, sharp=True, form=residual)


def _most_probable(evidence: Evidence) -> Outcome:
    labels, shares = evidence.answer["labels"], evidence.answer["probabilities"]
    slack = evidence.precision.reach + evidence.precision.tolerance
    best = shares >= shares.max(axis=1, keepdims=True) - slack
    if (best & (labels[:, None] == np.arange(shares.shape[1]))).any(axis=1).all():
        return HELD
    note = "The expected labels are those of the returned probabilities."
    return broken(whole_numbers(labels), shares.argmax(axis=1), note)


labels_follow_probabilities = Condition(
    "agreement",
    "each label is a most probable class",
    ("labels", "probabilities"),
    _most_probable,
    discrete=True,
)
