"""Outputs that are functions of the scores, each held to its range over their allowance."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions.choice import SIGNS, among_the_right
from mlcanon.conformance.conditions.evidence import HELD, OPEN, Check, Evidence, Outcome, broken
from mlcanon.conformance.conditions.minimum.design import MOST_PARAMETERS, Design, is_large
from mlcanon.conformance.conditions.minimum.direct import LeastSquares
from mlcanon.conformance.conditions.minimum.iterative import Optimum
from mlcanon.conformance.conditions.minimum.large.factored import Factored
from mlcanon.conformance.conditions.minimum.large.landscape import tamed
from mlcanon.conformance.conditions.minimum.large.sloped import Sloped
from mlcanon.conformance.conditions.minimum.large.vicinity import Vicinity
from mlcanon.conformance.conditions.minimum.minimisers import Minimisers
from mlcanon.conformance.conditions.minimum.rational import remembered, with_ones
from mlcanon.conformance.conditions.regions import Region, around
from mlcanon.conformance.conditions.values import accepted, compare
from mlcanon.spec.catalogue.penalised import Penalised, squared_error
from mlcanon.spec.catalogue.statement import Condition
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.evaluation.choices import choices
from mlcanon.spec.evaluation.oracle import evaluate
from mlcanon.spec.evaluation.tolerance import Expected, OutOfRange
from mlcanon.spec.language.nodes import Sign
from mlcanon.spec.language.rewrite import with_known
from mlcanon.spec.language.values import Array, Mask, Values
from mlcanon.spec.language.variables import Tensor

_least_squares, _optimum = remembered(LeastSquares), remembered(Optimum)
# For an output that is a function of the score, this stands for an infinite one.
_FAR = 1e4
# The queries' scores are evaluated twice for each class. This bounds the count of them all.
_MOST_SCORES = 2**23


def has_closed_form(model: Penalised) -> bool:
    return bool(model.loss == squared_error and model.l1 == 0 and model.positive == 0)


def optimum(model: Penalised, inputs: Values) -> Optimum:
    """Raises Undecided where there is none to be found."""
    return _optimum(Design.of(model, inputs), model.loss)


def _solution(evidence: Evidence, model: Penalised) -> LeastSquares | Optimum | Vicinity:
    design = Design.of(model, evidence.inputs)
    if not is_large(evidence.inputs):
        return _least_squares(design) if has_closed_form(model) else _optimum(design, model.loss)
    if has_closed_form(model) and len(design.owners) <= MOST_PARAMETERS:
        return Factored(design)
    is_whole = evidence.answer.keys() >= set(model.plane.names)
    return Sloped(design, model.loss, design.returned(evidence.answer, model) if is_whole else None)


def solved(evidence: Evidence, model: Penalised) -> Minimisers | Vicinity:
    found = evidence.once(_solution, model)
    return found.near(evidence.precision) if isinstance(found, Optimum) else found


@cache
def _given(value: Expr, scores: Expr) -> Expr:
    """With the scores as an input of their own name."""
    name = scores.args[0].name
    return with_known(value, **{name: Tensor(name, *scores.shape).whole})


def _queries(evidence: Evidence, model: Penalised, tolerance: float) -> list[Array]:
    """Their scores at the optimum, and with each class's least and greatest against the others."""
    minimisers = solved(evidence, model)
    design, rows = minimisers.design, with_ones(evidence.inputs["query"])
    if 2 * len(rows) * design.count**2 > _MOST_SCORES:
        raise Undecided("there are too many classes and queries")
    scores = minimisers.scores(evidence, rows, np.inf)
    middle, allowance = (one.reshape(len(rows), -1) for one in (scores.expected, scores.allowance))
    favouring = 2 * np.eye(design.count) - 1
    ends = (
        np.where(np.isinf(allowance), side * _FAR, middle + side * allowance)
        for side in (*-favouring, *favouring)
    )
    every = map(tamed, (middle, *ends)) if is_large(evidence.inputs) else (middle, *ends)
    return [one.reshape(-1, *design.per_row) for one in every]


def _at_queries(evidence: Evidence, model: Penalised, value: Expr) -> Iterator[Array]:
    scores = evidence.once(_queries, model, evidence.precision.tolerance)
    return (evaluate(value, {**evidence.inputs, "s": s}) for s in scores)


def monotone(model: Penalised, condition: Condition) -> Check:
    """Means or probabilities, each of which rises with its own score and falls with the others."""
    value = _given(condition.value, model.plane.query_scores)
    are_shares = len(value.shape) == 2

    def bounds(evidence: Evidence) -> tuple[Array, Array, Array, Array]:
        """The right values, the least, the greatest, and the greatest that they could be."""
        (right, *ends), precision = _at_queries(evidence, model, value), evidence.precision
        limits, size = np.finfo(precision.dtype), np.ones_like(right) if are_shares else right
        if right.max() > limits.max:
            raise OutOfRange(f"the value overflows {precision.dtype}")
        slack = (precision.reach + precision.tolerance) * size + precision.units * limits.tiny
        return right, np.min(ends, axis=0) - slack, np.max(ends, axis=0) + slack, size

    def test(evidence: Evidence) -> Outcome:
        got, (right, low, high, size) = evidence.answer[condition.name], bounds(evidence)
        sides = np.abs(got - right), np.where(got > right, high - right, right - low)
        if ((got < low) | (got > high)).any():
            shown = np.where((high - low >= size) & (low <= got) & (got <= high), got, right)
            return broken(got, shown).measured(lambda: sides)
        slack = evidence.precision.reach + evidence.precision.tolerance
        if are_shares and (np.abs(got.sum(axis=1) - 1) > got.shape[1] * slack).any():
            return broken(got, right, "Each row should sum to 1.")
        return HELD.measured(lambda: sides) if (high - low < size / 2).any() else OPEN

    def region(evidence: Evidence) -> Region:
        right, low, high, size = bounds(evidence)
        allowance = np.maximum(high - right, right - low)
        return around(right, np.where(high - low >= size, np.inf, allowance))

    return Check(condition, (condition.name,), test, sharp=True, region=region)


def choice(model: Penalised, condition: Condition) -> Check:
    """Labels, which may be any that is best somewhere within the scores' allowance."""
    value = _given(condition.value, model.plane.query_scores)
    gaps, _ = choices(value, lambda shortfalls: shortfalls)

    def rights(evidence: Evidence) -> Iterator[Mask]:
        right = np.array(False)
        for shortfalls in _at_queries(evidence, model, gaps):
            right = right | (shortfalls == 0)
        yield right

    labels = SIGNS if isinstance(value.function, Sign) else None
    return among_the_right(condition, (condition.name,), rights, labels)


def total_loss(model: Penalised, condition: Condition) -> Check:
    """A number such as the deviance. It is convex, so no move lowers it more than one raises it."""
    value = _given(condition.value, model.plane.scores)

    def wanted(evidence: Evidence) -> tuple[Expected, float, float]:
        minimisers, (at, worst) = solved(evidence, model), np.zeros((2, evidence.inputs["n"]))
        design, scores = minimisers.design, minimisers.scores(evidence, minimisers.design.rows, 0)
        if not np.isfinite(scores.allowance).all():
            return evidence.expect(value, z=at), 0.0, np.inf
        uphill = np.copysign(scores.allowance, minimisers.slopes[:, 0])
        at[design.kept], worst[design.kept] = scores.expected, scores.expected + uphill
        expected = evidence.expect(value, z=at)
        rise = float(evaluate(value, {**evidence.inputs, "z": worst}) - expected.value)
        return expected, 0.0, abs(rise) + evidence.precision.tolerance * expected.magnitude

    return Check(
        condition,
        (condition.name,),
        lambda evidence: compare(evidence.answer[condition.name], *wanted(evidence)),
        sharp=True,
        region=lambda evidence: accepted(*wanted(evidence)),
    )
