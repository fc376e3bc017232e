"""The order of the distances, and what each right set of neighbours predicts."""

from collections.abc import Iterator
from functools import partial
from itertools import starmap

import numpy as np

from mlcanon.conformance.conditions import choice, values
from mlcanon.conformance.conditions.evidence import HELD, OPEN, Check, Evidence, Outcome, broken
from mlcanon.conformance.conditions.regions import Option, Region, among, around, one_of
from mlcanon.conformance.families import Checks
from mlcanon.conformance.families.knn.distances import Distances, between, nearest, slack
from mlcanon.conformance.families.knn.means import Means, means
from mlcanon.spec.catalogue.statement import Statement
from mlcanon.spec.language.values import Mask


def _in_order(evidence: Evidence) -> Outcome:
    """The nearest row that is not listed before a place is one of the k nearest of all."""
    inputs, precision, got = evidence.inputs, evidence.precision, evidence.answer["indices"]
    (m, k), n = got.shape, inputs["n"]
    (rows, least), queries = evidence.once(nearest, k + 1), np.arange(m)[:, None]
    listed = np.clip(got, 0, n - 1).astype(np.intp)
    is_list = (listed == got).all(axis=1) & np.diff(np.sort(listed)).all(axis=1)
    own = Distances(least.value[:, :k].copy(), least.margin[:, :k].copy())
    differs = np.nonzero(listed != rows[:, :k])
    own.value[differs], own.margin[differs] = between(
        inputs["query"], inputs["X"], differs[0], listed[differs], precision, inputs["distance"]
    )
    taken = (np.sort(listed) + n * queries).ravel()
    is_taken = taken.take(taken.searchsorted(rows + n * queries), mode="clip") == rows + n * queries
    rounding = precision.reach, slack(evidence, least.value, precision.tolerance)
    for (low, high), (lows, highs) in zip(
        own.bounds(*rounding), least.bounds(*rounding), strict=True
    ):
        later = np.minimum.accumulate(high[:, ::-1], axis=1)[:, ::-1]
        left = highs.min(axis=1, where=~is_taken, initial=np.inf, keepdims=True)
        if (holds := is_list & (low <= np.minimum(later, left)).all(axis=1)).all():
            are_tied = rows.shape[1] == n and (lows.max(axis=1) <= highs.min(axis=1)).all()
            return OPEN if are_tied or (lows < 0).all() & least.value.any() else HELD
    return choice.mislabelled(got, np.where(holds[:, None], got, rows[:, :k]).astype(np.int64))


def _places(evidence: Evidence) -> Region | None:
    """Only where every row is measured."""
    k, precision = evidence.inputs["k"], evidence.precision
    rows, least = evidence.once(nearest, k + 1)
    if rows.shape[1] < evidence.inputs["n"]:
        return None
    *_, ends = least.bounds(precision.reach, slack(evidence, least.value, precision.tolerance))
    low, high = (np.take_along_axis(end, rows.argsort(), 1)[:, None] for end in ends)
    first, last = (np.sort(end)[:, :k, None] for end in ends)
    return among((low <= last) & (high >= first))


def _search(statement: Statement, squared: bool = False) -> Iterator[Check]:
    def least(evidence: Evidence) -> Region:
        k, power = evidence.inputs["k"], 1
        value, margin = (part[:, :k] for part in evidence.once(nearest, k + 1)[1])
        if squared and evidence.inputs["distance"] == "euclidean":
            value, margin, power = value**2, margin * (2 * value + margin), 2
        return around(value, margin + slack(evidence, value, evidence.precision.tolerance, power))

    yield Check(statement["indices"], ("indices",), _in_order, discrete=True, region=_places)
    yield values.inside(statement["distances"], "distances", least)


def _fit(statement: Statement, power: int = 1, all_tied: bool = False) -> Iterator[Check]:
    def steps(evidence: Evidence) -> Iterator[Means]:
        y = evidence.inputs["y"] - evidence.offsets.get("y", 0)
        size = np.abs(y).max() if evidence.inputs["task"] == "regression" else 1
        for step in 0, 1:
            found = evidence.once(means, step, power, all_tied)
            yield found._replace(allowance=found.allowance + evidence.precision.tolerance * size)

    def modes(evidence: Evidence) -> Iterator[Mask]:
        for _, starts, value, allowance in steps(evidence):
            right = choice.possible(value - allowance, value + allowance)
            yield np.logical_or.reduceat(right, starts)

    def test(output: str, evidence: Evidence) -> Outcome:
        got = evidence.answer[output]
        for queries, starts, value, allowance in steps(evidence):
            excess = np.abs(got[queries].reshape(value.shape) - value) - allowance
            worst = excess.max(axis=1)
            is_closest = ~(worst > np.minimum.reduceat(worst, starts)[queries])
            closest = (places := np.flatnonzero(is_closest))[places.searchsorted(starts)]
            if holds := (excess[closest] <= 0).all():
                break
        right, allowance = value[closest].reshape(got.shape), allowance[closest].reshape(got.shape)
        widest = np.ptp(evidence.inputs["y"]) if output == "predictions" else 1
        is_vague = allowance.min() >= np.ptp(right) > 0 or 2 * allowance.min() >= widest > 0
        if holds and (got != right).any() and is_vague:
            return OPEN
        note = "Where rows are tied, the closest right value is shown." * (len(queries) > len(got))
        outcome = HELD if holds else broken(got, right, note)
        return outcome.measured(lambda: (np.abs(got - right), allowance))

    def region(evidence: Evidence) -> Region:
        *_, (_, starts, value, allowance) = steps(evidence)
        by_query = np.split(np.array([value, allowance]).T, starts[1:], axis=1)
        return one_of((starmap(Option, one) for own in by_query for one in own), (len(starts), -1))

    yield choice.among_the_right(statement["labels"], ("labels",), modes)
    for name in "probabilities", "predictions":
        yield Check(statement[name], (name,), partial(test, name), sharp=True, region=region)


CHECKS: Checks = {"knn.search": _search, "knn.fit": _fit}
