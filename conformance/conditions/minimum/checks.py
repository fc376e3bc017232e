"""The checks of a minimum's claims, whatever its loss and its penalty."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions.choice import among_the_right
from mlcanon.conformance.conditions.evidence import HELD, OPEN, Check, Evidence, Outcome, broken
from mlcanon.conformance.conditions.minimum.direct import LeastSquares
from mlcanon.conformance.conditions.minimum.iterative import Smooth
from mlcanon.conformance.conditions.minimum.minimisers import (
    Design,
    Minimisers,
    returned_parameters,
)
from mlcanon.conformance.conditions.minimum.rational import remembered, with_ones
from mlcanon.conformance.conditions.regions import Region, around
from mlcanon.conformance.conditions.values import compare
from mlcanon.spec.catalogue.penalised import Penalised, query_scores, squared_error
from mlcanon.spec.catalogue.statement import Condition
from mlcanon.spec.evaluation.choices import choices, is_choice
from mlcanon.spec.evaluation.oracle import evaluate
from mlcanon.spec.evaluation.tolerance import IMPRECISE
from mlcanon.spec.language.rewrite import with_known
from mlcanon.spec.language.statements import AtMinimum, Equals
from mlcanon.spec.language.symbols import m, q
from mlcanon.spec.language.values import Array, Mask
from mlcanon.spec.language.variables import Vector

PARAMETERS = ("coef", "intercept")
_least_squares, _smooth = remembered(LeastSquares), remembered(Smooth)
# For an output that is a function of the score, this stands for an infinite one.
_FAR = 1e4


def _solved(evidence: Evidence, model: Penalised) -> Minimisers:
    design = Design.of(model, evidence.inputs)
    return _least_squares(design) if model.loss == squared_error else _smooth(design, model.slope)


def _rows(evidence: Evidence, output: str) -> Array:
    """Those that take θ to a parameter, or for any other output to the queries' scores."""
    if output not in PARAMETERS:
        return with_ones(evidence.inputs["query"])
    identity = np.eye(evidence.inputs["d"] + 1)
    return identity[:1] if output == "intercept" else identity[1:]


def _linear(model: Penalised, condition: Condition, output: str) -> Check:
    """A parameter, or the queries' scores."""

    def excuse(evidence: Evidence) -> float:
        """Huge coefficients, as from a solver that misses a deficient rank, excuse no score."""
        return np.inf if output in PARAMETERS else IMPRECISE[evidence.precision.dtype]

    def test(evidence: Evidence) -> Outcome:
        rows, got = _rows(evidence, output), evidence.answer[output]
        return evidence.once(_solved, model).extend(evidence, rows, got, excuse(evidence))

    def region(evidence: Evidence) -> Region | None:
        minimisers = evidence.once(_solved, model)
        if output in PARAMETERS and not minimisers.unique:
            return None  # an answer may lie far out in the null space, which widens its allowance
        return minimisers.shared(evidence, _rows(evidence, output), excuse(evidence))

    # A solver's tolerance bounds the gradient, which is then all that a whole answer owes.
    by_gradient = output in PARAMETERS and model.loss != squared_error
    other = tuple(name for name in PARAMETERS if name != output and by_gradient)
    return Check(condition, (output,), test, unless=other, sharp=True, region=region)


def _at_scores(evidence: Evidence, model: Penalised, value: Expr) -> Iterator[Array]:
    """The value where the queries' scores are least, where greatest, and at the optimum."""
    scores = evidence.once(_solved, model).shared(evidence, _rows(evidence, "query"), np.inf)
    middle, allowance = scores.expected, scores.allowance
    ends = [
        np.where(np.isinf(allowance), side * _FAR, middle + side * allowance) for side in (-1, 1)
    ]
    return (evaluate(value, {**evidence.inputs, "s": s}) for s in (*ends, middle))


def _shares(model: Penalised, condition: Condition, value: Expr) -> Check:
    """Probabilities, each of which is monotone in its score."""

    def bounds(evidence: Evidence) -> tuple[Array, Array, Array]:
        *ends, right = _at_scores(evidence, model, value)
        slack = evidence.precision.reach + evidence.precision.tolerance
        return right, np.minimum(*ends) - slack, np.maximum(*ends) + slack

    def test(evidence: Evidence) -> Outcome:
        got, (right, low, high) = evidence.answer[condition.name], bounds(evidence)
        sides = np.abs(got - right), np.where(got > right, high - right, right - low)
        if ((got < low) | (got > high)).any():
            return broken(got, np.where(high - low >= 1, got, right)).measured(lambda: sides)
        slack = evidence.precision.reach + evidence.precision.tolerance
        if (np.abs(got.sum(axis=1) - 1) > got.shape[1] * slack).any():
            return broken(got, right, "Each row should sum to 1.")
        return HELD.measured(lambda: sides) if (high - low < 0.5).any() else OPEN

    def region(evidence: Evidence) -> Region:
        right, low, high = bounds(evidence)
        return around(
            right, np.where(high - low >= 1, np.inf, np.maximum(high - right, right - low))
        )

    return Check(condition, (condition.name,), test, sharp=True, region=region)


def _at_minimum(model: Penalised, condition: Condition, output: str) -> Check:
    if output in PARAMETERS or condition.value.function == query_scores[q]:
        return _linear(model, condition, output)
    value = with_known(condition.value, s=Vector("s", m).whole)
    if not is_choice(value):
        return _shares(model, condition, value)
    gaps, _ = choices(value, lambda shortfalls: shortfalls)

    def rights(evidence: Evidence) -> list[Mask]:
        """The labels that are best at either end of a score's allowance."""
        at_least, at_most = islice(_at_scores(evidence, model, gaps), 2)
        return [(at_least == 0) | (at_most == 0)]

    return among_the_right(condition, (output,), rights)


def _same_model(model: Penalised, claim: Expr, evidence: Evidence) -> Outcome:
    # A solver may predict about the data's centre, or as a projection of y.
    data = evidence.once(_solved, model).design
    terms = np.abs(data.rows).max(axis=0) @ np.abs(returned_parameters(evidence.answer))
    floor = evidence.precision.reach * (terms + np.abs(data.y).max())
    got, expected = evidence.answer[claim.subject], evidence.expect(claim.value)
    return compare(got, expected, evidence.precision.tolerance, floor)


def _same_minimiser(model: Penalised, outputs: tuple[str, ...], evidence: Evidence) -> Outcome:
    rows = np.vstack([_rows(evidence, name) for name in outputs])
    got = np.hstack([evidence.answer[name] for name in outputs])
    return evidence.once(_solved, model).extend(evidence, rows, got)


def _agreement(model: Penalised, condition: Condition, claim: Expr) -> Iterator[Check]:
    """Beside one parameter alone, the scores must come from the same minimiser."""
    yield Check(condition, (*PARAMETERS, claim.subject), partial(_same_model, model, claim))
    for name, other in PARAMETERS, PARAMETERS[::-1]:
        needs = name, claim.subject
        yield Check(condition, needs, partial(_same_minimiser, model, needs), unless=(other,))


def checks(model: Penalised, condition: Condition) -> list[Check]:
    """None for a claim that can be evaluated as it stands."""
    claim = condition.claim
    if isinstance(claim, AtMinimum):
        return [_at_minimum(model, condition, claim.subject)]
    if isinstance(claim, Equals) and getattr(claim.value, "function", None) == query_scores[q]:
        return list(_agreement(model, condition, claim))
    if claim != model.stationary:
        return []

    def test(evidence: Evidence) -> Outcome:
        return evidence.once(_solved, model).is_stationary(evidence, model)

    return [Check(condition, PARAMETERS, test, sharp=True)]
