"""The checks of a minimum's claims, whatever its loss and its penalty."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions.evidence import (
    HELD,
    OPEN,
    Check,
    Evidence,
    Outcome,
    broken,
    decided,
    whole_numbers,
)
from mlcanon.conformance.conditions.minimum import direct, iterative
from mlcanon.conformance.conditions.minimum.minimisers import (
    PARAMETERS,
    Optimum,
    extends,
    parameter_rows,
    returned_parameters,
    shared,
)
from mlcanon.conformance.conditions.minimum.rational import with_ones
from mlcanon.conformance.conditions.regions import Region, among, around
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

# For an output that is a function of the score, this stands for an infinite one.
_FAR = 1e4


def _optimum(evidence: Evidence, model: Penalised) -> Optimum:
    solve = direct.optimum if model.loss == squared_error else iterative.optimum
    return evidence.once(solve, model)


def _rows(evidence: Evidence, output: str) -> Array:
    """Those that take θ to a parameter, or for any other output to the queries' scores."""
    if output in PARAMETERS:
        return parameter_rows(output, evidence.inputs["d"])
    return with_ones(evidence.inputs["query"])


def _excuse(evidence: Evidence, output: str) -> float:
    """A solver that misses a deficient rank has huge coefficients. They excuse no wrong value."""
    return np.inf if output in PARAMETERS else IMPRECISE[evidence.precision.dtype]


def _linear(model: Penalised, output: str, evidence: Evidence) -> Outcome:
    rows, got = _rows(evidence, output), evidence.answer[output]
    return extends(evidence, _optimum(evidence, model), rows, got, _excuse(evidence, output))


def _linear_region(model: Penalised, output: str, evidence: Evidence) -> Region | None:
    optimum = _optimum(evidence, model)
    if output in PARAMETERS and not optimum.minimisers.unique:
        return None  # an answer may lie far out in the null space, which widens its allowance
    return shared(evidence, optimum, _rows(evidence, output), _excuse(evidence, output))


def _scores(evidence: Evidence, model: Penalised) -> tuple[Array, Array, Array]:
    """The queries' scores at the optimum, and the least and the greatest that they may be."""
    region = shared(evidence, _optimum(evidence, model), _rows(evidence, "query"), np.inf)
    middle, allowance = region.expected, region.allowance
    free = np.isinf(allowance)
    return (
        middle,
        np.where(free, -_FAR, middle - allowance),
        np.where(free, _FAR, middle + allowance),
    )


@cache
def _of_scores(value: Expr) -> Expr:
    return with_known(value, s=Vector("s", m).whole)


def _shares(model: Penalised, value: Expr, evidence: Evidence) -> tuple[Array, Array, Array]:
    """The right probabilities, the least and the greatest. Each is monotone in its score."""
    right, *ends = (
        evaluate(_of_scores(value), {**evidence.inputs, "s": scores})
        for scores in _scores(evidence, model)
    )
    slack = evidence.precision.reach + evidence.precision.tolerance
    return right, np.minimum(*ends) - slack, np.maximum(*ends) + slack


def _shares_fit(model: Penalised, claim: Expr, evidence: Evidence) -> Outcome:
    got, (right, low, high) = evidence.answer[claim.subject], _shares(model, claim.value, evidence)

    def sides() -> tuple[Array, Array]:
        return np.abs(got - right), np.where(got > right, high - right, right - low)

    if ((got < low) | (got > high)).any():
        return broken(got, np.where(high - low >= 1, got, right)).measured(sides)
    slack = evidence.precision.reach + evidence.precision.tolerance
    if (np.abs(got.sum(axis=1) - 1) > got.shape[1] * slack).any():
        return broken(got, right, "Each row should sum to 1.")
    return HELD.measured(sides) if (high - low < 0.5).any() else OPEN


def _shares_region(model: Penalised, value: Expr, evidence: Evidence) -> Region:
    right, low, high = _shares(model, value, evidence)
    return around(right, np.where(high - low >= 1, np.inf, np.maximum(high - right, right - low)))


def _labels(model: Penalised, choice: Expr, evidence: Evidence) -> Mask:
    """Those that are best at either end of a score's allowance."""
    gaps, _ = choices(_of_scores(choice), lambda shortfalls: shortfalls)
    ends = _scores(evidence, model)[1:]
    return np.asarray(np.any([evaluate(gaps, {**evidence.inputs, "s": s}) == 0 for s in ends], 0))


def _labels_fit(model: Penalised, claim: Expr, evidence: Evidence) -> Outcome:
    got, right = evidence.answer[claim.subject], _labels(model, claim.value, evidence)
    fits = (right & (got[:, None] == np.arange(right.shape[1]))).any(axis=1)
    if fits.all():
        return OPEN if right.all() else HELD
    return broken(whole_numbers(got), whole_numbers(np.where(fits, got, right.argmax(axis=1))))


def _at_minimum(model: Penalised, condition: Condition, claim: Expr) -> Check:
    output = claim.subject
    check = partial(decided, condition, (output,))
    if output in PARAMETERS or claim.value.function == query_scores[q]:
        # A solver's tolerance bounds the gradient, which is then all that a whole answer owes.
        by_gradient = output in PARAMETERS and model.loss != squared_error
        other = tuple(name for name in PARAMETERS if name != output and by_gradient)
        region = partial(_linear_region, model, output)
        return check(partial(_linear, model, output), unless=other, sharp=True, region=region)
    if is_choice(claim.value):
        return check(
            partial(_labels_fit, model, claim),
            discrete=True,
            region=lambda evidence: among(_labels(model, claim.value, evidence)),
        )
    region = partial(_shares_region, model, claim.value)
    return check(partial(_shares_fit, model, claim), sharp=True, region=region)


def _same_model(model: Penalised, claim: Expr, evidence: Evidence) -> Outcome:
    # A solver may predict about the data's centre, or as a projection of y.
    data = _optimum(evidence, model).design
    terms = np.abs(data.rows).max(axis=0) @ np.abs(returned_parameters(evidence.answer))
    floor = evidence.precision.reach * (terms + np.abs(data.y).max())
    got, expected = evidence.answer[claim.subject], evidence.expect(claim.value)
    return compare(got, expected, evidence.precision.tolerance, floor)


def _same_minimiser(model: Penalised, outputs: tuple[str, ...], evidence: Evidence) -> Outcome:
    rows = np.vstack([_rows(evidence, name) for name in outputs])
    got = np.hstack([evidence.answer[name] for name in outputs])
    return extends(evidence, _optimum(evidence, model), rows, got)


def _agreement(model: Penalised, condition: Condition, claim: Expr) -> Iterator[Check]:
    """Beside one parameter alone, the scores must come from the same minimiser."""
    yield decided(condition, (*PARAMETERS, claim.subject), partial(_same_model, model, claim))
    for name, other in PARAMETERS, PARAMETERS[::-1]:
        needs = name, claim.subject
        yield decided(condition, needs, partial(_same_minimiser, model, needs), unless=(other,))


def checks(model: Penalised, condition: Condition) -> list[Check]:
    """None for a claim that can be evaluated as it stands."""
    claim = condition.claim
    if isinstance(claim, AtMinimum):
        return [_at_minimum(model, condition, claim)]
    if isinstance(claim, Equals) and getattr(claim.value, "function", None) == query_scores[q]:
        return list(_agreement(model, condition, claim))
    if claim != model.stationary:
        return []

    def test(evidence: Evidence) -> Outcome:
        return _optimum(evidence, model).is_stationary(evidence)

    return [decided(condition, PARAMETERS, test, sharp=True)]
