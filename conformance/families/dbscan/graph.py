"""The pairs of rows that lie within the radius, as lists, and the cores that they make.

A row is crowded if its sure neighbours weigh twice what a core needs. Where the pairs of two such
rows are many, a link from each row to one of its component stands for them, and no check can tell.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from mlcanon.conformance.conditions.evidence import Evidence
from mlcanon.conformance.families.knn.distances import (
    CELLS,
    Distances,
    between,
    directions,
    in_range,
)
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.evaluation.array_oracle import growth
from mlcanon.spec.language.draw import Numbers
from mlcanon.spec.language.values import Array, Mask

# Even float32 adds and squares numbers of so many bits without rounding.
_SHORT = 10
# Past so many differences to take, or pairs to find, a case is left open.
_MOST_WORK, _MOST_PAIRS = 2**35, 2**25
_BLOCK, _HELD_FOR_A_ROW = 128, 8


@dataclass(frozen=True)
class Graph:
    near: Numbers
    """A column for each pair within the radius, both ways round, and for each row with itself."""
    core: Mask
    borders: bool

    def with_cores(self, core: Mask) -> "Graph":
        return self if (core == self.core).all() else replace(self, core=core)

    def marked(self, rows: Numbers) -> Mask:
        return np.bincount(rows, minlength=len(self.core)) > 0

    @cached_property
    def to_cores(self) -> Numbers:
        return self.near.compress(self.core[self.near[1]], axis=1)

    @cached_property
    def member(self) -> Mask:
        """The rows that are no noise."""
        return self.marked(self.to_cores[0]) if self.borders else self.core

    @cached_property
    def components(self) -> Numbers:
        """For each core, the first that a chain of links joins it to."""
        links = self.to_cores.compress(self.core[self.to_cores[0]], axis=1)
        return _joined(np.arange(len(self.core)), links)


def _joined(first: Numbers, links: Numbers) -> Numbers:
    """The first row of each row's component, once it has these links too."""
    while True:
        links = first[links]
        if not (links := links.compress(links[0] != links[1], axis=1)).size:
            return first
        np.minimum.at(first, np.maximum(*links), np.minimum(*links))
        while ((above := first[first]) != first).any():
            first = above


def _is_short(numbers: Array, largest: Array) -> Mask:
    return np.asarray(np.ldexp(numbers, _SHORT - np.frexp(largest)[1]) % 1 == 0)


def _screened(
    X: Array, radius: float, doubt: float, distance: str
) -> Iterator[tuple[Numbers, Numbers]]:
    """By block, the pairs within the radius by more than the doubt, and those within the doubt.

    Sorted along the widest column, a block of rows meets only those that are close in it.
    """
    ends = np.array([max(radius - doubt, 0), radius + doubt])
    if distance == "cosine":
        X, ends = directions(X), np.sqrt(2 * ends)
    (X, ends), _ = in_range(X, ends)
    column = X[:, np.ptp(X, axis=0).argmax()]
    order, keys = column.argsort(), np.sort(column)
    X, stops = X[order], keys.searchsorted(keys + ends[1], side="right")
    if (stops - np.arange(len(X))).sum() * X.shape[1] > _MOST_WORK:
        raise Undecided("the rows are too many to compare")
    count = 0
    for start in range(0, len(X), _BLOCK):
        some = X[start : start + _BLOCK]
        table = scipy.spatial.distance.cdist(
            some,
            X[start : stops[start + len(some) - 1]],
            "cityblock" if distance == "manhattan" else "euclidean",
        )
        pairs = np.array(np.divmod(np.flatnonzero(table <= ends[1]), table.shape[1]))
        pairs = pairs.compress(pairs[0] < pairs[1], axis=1)
        is_sure = table[*pairs] < ends[0]
        if (count := count + len(is_sure)) > _MOST_PAIRS:
            raise Undecided("too many pairs of rows lie within the radius")
        pairs = order[start + pairs].astype(np.int32)
        yield pairs.compress(is_sure, axis=1), pairs.compress(~is_sure, axis=1)


def _thinned(evidence: Evidence, tolerance: float) -> tuple[Numbers, Numbers, Mask, float]:
    """The sure pairs, the doubtful ones, the crowded rows, and the tolerance's slack."""
    X, radius, weights = (evidence.inputs[name] for name in ("X", "radius", "sample_weight"))
    slack = tolerance * np.hypot.reduce(np.ptp(X, axis=0), initial=0)
    largest = 2 * np.sqrt(X.shape[1]) * np.abs(X).max()
    if (distance := evidence.inputs["distance"]) == "cosine":
        slack, largest = tolerance, 2 * growth(X.shape[1])
    doubt = 2 * evidence.precision.reach * (largest + growth(X.shape[1]) * radius) + slack
    total, plenty, rows = np.zeros(len(X)), 2 * evidence.inputs["min_points"], np.arange(len(X))
    first: Numbers = rows.copy()
    sure, doubtful, waiting, held = [], [], [], 0
    for pairs, unsure in _screened(X, radius, doubt, distance):
        np.add.at(total, pairs.ravel(), weights[pairs[::-1].ravel()])
        are_crowded = np.minimum(*total[pairs]) >= plenty
        doubtful.append(unsure)
        sure.append(pairs.compress(~are_crowded, axis=1))
        waiting.append(pairs.compress(are_crowded, axis=1))
        if (held := held + waiting[-1].shape[1]) > _HELD_FOR_A_ROW * max(len(X), _BLOCK * 4):
            first, waiting, held = _joined(first, np.hstack(waiting)), [], 0
    stars = np.array([rows, first], np.int32).compress(rows != first, axis=1)
    return np.hstack([*sure, *waiting, stars]), np.hstack(doubtful), total >= plenty, slack


def _pairs(evidence: Evidence, tolerance: float) -> tuple[Numbers, Numbers, Distances, Mask, float]:
    """Those that are surely near; the doubtful ones, their distances, and which nothing rounds."""
    X, radius, precision = evidence.inputs["X"], evidence.inputs["radius"], evidence.precision
    (sure, doubtful, _, slack), sizes = evidence.once(_thinned, tolerance), np.abs(X).max(axis=1)
    distance = evidence.inputs["distance"]
    distances = between(X, X, doubtful[0], doubtful[1], precision, distance)
    is_exact, step = distances.value == 0, 1 + CELLS // X.shape[1]
    for start in range(0, len(is_exact) * (distance != "cosine"), step):
        pairs = doubtful[:, start : start + step]
        top = np.maximum(sizes[pairs].max(axis=0), radius)
        are_short = _is_short(X[pairs], top[:, None]).all(axis=(0, 2)) & _is_short(radius, top)
        is_exact[start : start + step] |= are_short
    return sure, doubtful, distances, is_exact, slack


def links(evidence: Evidence, side: int, step: int, tolerance: float, strict: bool) -> Numbers:
    """With rounding for them (`side` 1), against them (−1), or not at all, at a step of it."""
    sure, doubtful, distances, is_exact, slack = evidence.once(_pairs, tolerance)
    low, high = [*distances.bounds(evidence.precision.reach, slack)][step]
    moved = np.where(is_exact | (side == 0), distances.value, low if side > 0 else high)
    is_near = (np.less if strict else np.less_equal)(moved, evidence.inputs["radius"])
    pairs = np.hstack([sure, doubtful.compress(is_near, axis=1)])
    own = np.tile(np.arange(evidence.inputs["n"], dtype=np.int32), (2, 1))
    return np.hstack([pairs, pairs[::-1], own])


def are_cores(
    evidence: Evidence, near: Numbers, side: int, tolerance: float, counts_itself: bool
) -> Mask:
    n, crowded = evidence.inputs["n"], evidence.once(_thinned, tolerance)[2]
    rows, others = near if counts_itself else near[:, :-n]
    weights, largest = evidence.inputs["sample_weight"][others], np.zeros(n)
    total, rounding = np.bincount(rows, weights, n), np.zeros(n)
    reach = evidence.precision.reach * growth(np.bincount(rows, minlength=n))
    is_close = (np.abs(total - evidence.inputs["min_points"]) <= 2 * reach * total)[rows]
    rows, weights = rows[is_close], weights[is_close]
    np.maximum.at(largest, rows, weights)
    rounding[rows[~_is_short(weights, largest[rows])]] = side
    return np.asarray(crowded | (total * (1 + rounding * reach) >= evidence.inputs["min_points"]))
