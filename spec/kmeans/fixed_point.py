"""Whether an answer is a fixed point of k-means, whichever way its ties were broken.

An answer stands on its centres. Without them it stands on the means of its assignment, and a
cluster without weight, whose centre may be anywhere, is left out.
"""

import math
from dataclasses import replace
from itertools import product

import numpy as np
from sympy import Expr

from mlcanon.spec.catalogue.conditions import (
    HELD,
    OPEN,
    Evidence,
    Outcome,
    Test,
    broken,
    choices,
    compare,
    equals,
    whole_numbers,
)
from mlcanon.spec.catalogue.fitting import X, query, sample_weight
from mlcanon.spec.evaluation.tolerance import Expected
from mlcanon.spec.kmeans.formulas import assign, assignment, clusters, to_centre
from mlcanon.spec.language.draw import Numbers
from mlcanon.spec.language.nodes import Each, Is, MinOver, Sum
from mlcanon.spec.language.symbols import d, i, j, k, n
from mlcanon.spec.language.values import Array

_MOST_TIE_BREAKS = 4096

least_square = MinOver(to_centre, k < clusters)
_cost = Sum(sample_weight[i] * least_square, i < n)
_weight = Is(assignment[i], k) * sample_weight[i]
_means = Each(Sum(_weight * X[i, j], i < n) / Sum(_weight, i < n), k < clusters, j < d)
_NEAREST = {"assignment": assign.value, "labels": assign.of(X=query)}


def _is_label(evidence: Evidence, labels: Array) -> bool:
    return bool(np.isin(labels, np.arange(evidence.inputs["clusters"])).all())


def _filled(evidence: Evidence, labels: Numbers) -> tuple[Numbers, Expected]:
    """The clusters that have weight, and their means."""
    filled = np.unique(labels[evidence.inputs["sample_weight"] > 0]).astype(np.int64)
    ranks = np.searchsorted(filled, labels)
    return filled, evidence.expect(_means, assignment=ranks, clusters=len(filled))


def _standing(evidence: Evidence) -> tuple[Numbers, Array] | None:
    """The clusters whose centres the answer fixes, and those centres."""
    answer = evidence.answer
    if "centers" in answer:
        return np.arange(len(answer["centers"])), answer["centers"]
    if not _is_label(evidence, answer["assignment"]):
        return None
    filled, means = _filled(evidence, answer["assignment"])
    return filled, means.value


def _at(evidence: Evidence, centres: Array) -> Evidence:
    """The evidence with the answer's centres in place of the start."""
    inputs = {**evidence.inputs, "centers": centres, "clusters": len(centres)}
    return replace(evidence, inputs=inputs, _memo=evidence.once(_own_memo))


def _own_memo(evidence: Evidence) -> dict[object, object]:
    return {}


def nearest(output: str) -> Test:
    """Each of the output's labels is that of a nearest centre."""
    choose = equals(output, "", _NEAREST[output]).test

    def test(evidence: Evidence) -> Outcome:
        got, count = evidence.answer[output], evidence.inputs["clusters"]
        if not _is_label(evidence, got):
            return broken(whole_numbers(got), None, f"A cluster is a whole number below {count}.")
        if (standing := evidence.once(_standing)) is None:
            return OPEN
        known, centres = standing
        at = _at(evidence, centres)
        best = choices(_NEAREST[output], at.expect)[0].value.argmin(axis=1)
        free = ~np.isin(got, known)
        ranks = np.where(free, best, np.searchsorted(known, got)).astype(np.float64)
        outcome = choose(replace(at, answer={output: ranks}))
        if outcome.state == "broken":
            return broken(whole_numbers(got), known[best], "These are the answer's own centres.")
        return OPEN if free.any() else outcome

    return test


def _column_sizes(evidence: Evidence) -> Array:
    return np.asarray(np.abs(evidence.inputs["X"]).max(axis=0))


def _are_means(evidence: Evidence, labels: Numbers) -> Outcome:
    got, precision = evidence.answer["centers"], evidence.precision
    filled, means = _filled(evidence, labels)
    # Centring all the rows first is sound, and rounds each mean by the size of its whole column.
    floor = precision.reach * _column_sizes(evidence)
    outcome = compare(got[filled], means, precision.tolerance, floor)
    if outcome.state != "broken":
        return outcome
    expected = got.copy()
    expected[filled] = means.value
    note = "The expected values are the means of the answer's own clusters."
    return broken(got, expected, note).measured_by([outcome])


def _closest(evidence: Evidence, assignments: Numbers) -> Numbers:
    """The assignment whose means lie closest to the returned centres."""
    X, centres = evidence.inputs["X"], evidence.answer["centers"]
    members = assignments[:, None] == np.arange(len(centres))[:, None]
    weights = members * evidence.inputs["sample_weight"]
    pulls = np.einsum("aki,kij->akj", weights, X - centres[:, None])
    scales = weights.sum(axis=2, keepdims=True) * _column_sizes(evidence)
    errors = np.abs(pulls) / np.where(scales > 0, scales, 1)
    return np.asarray(assignments[errors.max(axis=(1, 2)).argmin()])


def centres_are_means(evidence: Evidence) -> Outcome:
    """Under the returned assignment, or else under some way of breaking the ties."""
    if (labels := evidence.answer.get("assignment")) is not None:
        return _are_means(evidence, labels) if _is_label(evidence, labels) else OPEN
    shortfall, _ = choices(assign.value, _at(evidence, evidence.answer["centers"]).expect)
    first = shortfall.value.argmin(axis=1)
    if (outcome := _are_means(evidence, first)).state != "broken":
        return outcome
    tolerance = evidence.precision.tie_tolerance
    tied = shortfall.value <= shortfall.allowance + (tolerance and tolerance * shortfall.size)
    options = [
        np.flatnonzero(row) if weight else [label]
        for row, weight, label in zip(tied, evidence.inputs["sample_weight"], first, strict=True)
    ]
    if math.prod(map(len, options)) > _MOST_TIE_BREAKS:
        return OPEN
    return _are_means(evidence, _closest(evidence, np.array([*product(*options)])))


def no_worse_than_the_start(evidence: Evidence) -> Outcome:
    if (standing := evidence.once(_standing)) is None:
        return OPEN
    start, end = evidence.expect(_cost), _at(evidence, standing[1]).expect(_cost)
    tolerance = evidence.precision.tolerance
    rise = end.value - start.value - (tolerance and tolerance * start.magnitude)
    if any(rise <= a + b for a, b in zip(start.allowances(), end.allowances(), strict=True)):
        return HELD
    return broken(end.value, start.value, "These are the objectives at the end and at the start.")


def objective_is(value: Expr) -> Test:
    """The objective is this expression of the answer's own centres."""

    def test(evidence: Evidence) -> Outcome:
        if (standing := evidence.once(_standing)) is None:
            return OPEN
        expected = _at(evidence, standing[1]).expect(value)
        return compare(evidence.answer["objective"], expected, evidence.precision.tolerance)

    return test
