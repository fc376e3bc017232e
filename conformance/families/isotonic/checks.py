"""Pools the rows, and holds each row with weight to the mean of its pool.

Only means are compared, so a light row is placed as well as a heavy one. Two that rounding may
swap are far closer than the allowance, and the fit is the same whether they are pooled or not.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mlcanon.conformance.conditions import comparisons, values
from mlcanon.conformance.conditions.evidence import Check, Evidence, Outcome, broken
from mlcanon.conformance.conditions.regions import Region, around
from mlcanon.conformance.families import Checks
from mlcanon.spec.catalogue.statement import Statement
from mlcanon.spec.isotonic.problems import fitted, spread
from mlcanon.spec.language.draw import Numbers
from mlcanon.spec.language.statements import ForAll, Scaled
from mlcanon.spec.language.symbols import array, i, n
from mlcanon.spec.language.values import Array

_highest = array("highest_so_far")


def _one_by_one(starts: Numbers, weights: Array, totals: Array) -> Numbers:
    pools: list[tuple[int, float, float]] = []
    for start, weight, total in zip(
        *(one.tolist() for one in (starts, weights, totals)), strict=True
    ):
        pools.append((start, weight, total))
        while len(pools) > 1 and pools[-2][2] / pools[-2][1] >= pools[-1][2] / pools[-1][1]:
            (_, more, added), below = pools.pop(), pools.pop()
            pools.append((below[0], below[1] + more, below[2] + added))
    return np.array([pool[0] for pool in pools])


def _starts(x: Array, y: Array, weights: Array) -> Numbers:
    """Each pool's first among the sorted rows. While falls are many, all are pooled at once."""
    starts, sums = np.arange(len(x)), np.array([weights, weights * y])
    is_first = np.append(True, x[1:] > x[:-1])
    while True:
        starts, sums = starts[is_first], np.add.reduceat(sums, np.flatnonzero(is_first), axis=1)
        is_first = np.append(True, np.diff(sums[1] / sums[0]) > 0)
        if is_first.mean() > 15 / 16:
            return starts if is_first.all() else _one_by_one(starts, *sums)


def _minimiser(evidence: Evidence) -> Array:
    """For each row with weight, the mean of its pool's targets, and that of their sizes."""
    rows = np.flatnonzero(evidence.inputs["sample_weight"])
    order = evidence.inputs["x"][rows].argsort()
    x, y, weights = (evidence.inputs[name][rows[order]] for name in ("x", "y", "sample_weight"))
    weights = np.ldexp(weights, -np.frexp(weights.max())[1])
    starts, found = _starts(x, y, weights), np.empty((2, len(x)))
    sums = np.add.reduceat([weights, weights * y, weights * np.abs(y)], starts, axis=1)
    found[:, order] = np.repeat(sums[1:] / sums[0], np.diff(starts, append=len(x)), axis=1)
    return found


def _with_highest(evidence: Evidence) -> Evidence:
    """For each row, the highest value that is fitted at its x or before."""
    got, x = evidence.answer["fitted"], evidence.inputs["x"]
    order, highest = x.argsort(), np.empty(len(x))
    ends = x[order].searchsorted(x[order], side="right") - 1
    highest[order] = np.maximum.accumulate(got[order])[ends]
    return evidence.given(highest_so_far=highest)


def _fit(statement: Statement) -> Iterator[Check]:
    condition = statement["fitted"]

    def region(evidence: Evidence) -> Region:
        (value, sizes), precision = evidence.once(_minimiser), evidence.precision
        y, kept = evidence.inputs["y"], evidence.inputs["sample_weight"] > 0
        size = np.abs(y[kept] - evidence.offsets.get("y", 0)).max()
        rounding = precision.reach * (np.abs(value) + sizes) + evidence.floor(condition)
        return around(value, rounding + precision.tolerance * size).on_rows(kept)

    def test(evidence: Evidence) -> Outcome:
        got, right = evidence.answer["fitted"], region(evidence)
        weights, y = evidence.inputs["sample_weight"], evidence.inputs["y"]
        if (outcome := means.test(evidence)).state != "broken":
            return outcome
        best = np.where(weights > 0, right.expected, got)
        reached, least = (weights @ (one - y) ** 2 for one in (got, best))
        note = f"Its sum of squares is {reached - least:.3g} above the least, {least:.6g}."
        return broken(got, best, note if reached > least else "").measured_by([outcome])

    means = values.inside(condition, "fitted", region)
    claim = ForAll(i < n, Scaled(_highest[i] - fitted[i] <= 0, spread))
    yield comparisons.holds(replace(statement["order"], claim=claim), ("fitted",)).on(_with_highest)
    yield replace(means, test=test)


CHECKS: Checks = {"isotonic.fit": _fit}
