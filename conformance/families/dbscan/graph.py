"""The pairs of rows that lie within the radius, as lists, and the cores that they make."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from mlcanon.conformance.conditions.evidence import Evidence
from mlcanon.conformance.families.knn.distances import CELLS, Distances, between, in_range
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.evaluation.array_oracle import growth
from mlcanon.spec.language.draw import Numbers
from mlcanon.spec.language.values import Array, Mask

# Even float32 adds and squares numbers of so many bits without rounding.
_SHORT = 10
# Past so many differences to take, or pairs to hold, a case is left open.
_MOST_WORK, _MOST_PAIRS = 2**35, 2**25
_BLOCK = 128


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
        first = np.arange(len(self.core))
        while links.size:
            np.minimum.at(first, *links)
            while ((above := first[first]) != first).any():
                first = above
            links = first[links]
            links = links.compress(links[0] != links[1], axis=1)
        return first


def _is_short(numbers: Array, largest: Array) -> Mask:
    return np.asarray(np.ldexp(numbers, _SHORT - np.frexp(largest)[1]) % 1 == 0)


def _screened(X: Array, radius: float, doubt: float) -> tuple[Numbers, Numbers]:
    """The pairs that lie within the radius by more than the doubt, and those within the doubt.

    Sorted along the widest column, a block of rows meets only those that are close in it.
    """
    (X, ends), _ = in_range(X, np.array([max(radius - doubt, 0), radius + doubt]))
    column = X[:, np.ptp(X, axis=0).argmax()]
    order, keys = column.argsort(), np.sort(column)
    X, stops = X[order], keys.searchsorted(keys + ends[1], side="right")
    if (stops - np.arange(len(X))).sum() * X.shape[1] > _MOST_WORK:
        raise Undecided("the rows are too many to compare")
    found: tuple[list[Numbers], list[Numbers]] = [], []
    count = 0
    for start in range(0, len(X), _BLOCK):
        some = X[start : start + _BLOCK]
        table = scipy.spatial.distance.cdist(some, X[start : stops[start + len(some) - 1]])
        pairs = np.array(np.divmod(np.flatnonzero(table <= ends[1]), table.shape[1]))
        pairs = pairs.compress(pairs[0] < pairs[1], axis=1)
        is_sure = table[*pairs] < ends[0]
        for kept, mask in zip(found, (is_sure, ~is_sure), strict=True):
            kept.append(order[start + pairs.compress(mask, axis=1)].astype(np.int32))
        if (count := count + len(is_sure)) > _MOST_PAIRS:
            raise Undecided("too many pairs of rows lie within the radius")
    return np.hstack(found[0]), np.hstack(found[1])


def _pairs(evidence: Evidence, tolerance: float) -> tuple[Numbers, Numbers, Distances, Mask, float]:
    """Those that are surely near; the doubtful ones, their distances, and which nothing rounds."""
    X, radius, precision = evidence.inputs["X"], evidence.inputs["radius"], evidence.precision
    slack, sizes = tolerance * np.hypot.reduce(np.ptp(X, axis=0), initial=0), np.abs(X).max(axis=1)
    largest = 2 * np.sqrt(X.shape[1]) * sizes.max()
    doubt = 2 * precision.reach * (largest + growth(X.shape[1]) * radius) + slack
    sure, doubtful = _screened(X, radius, doubt)
    distances = between(X, X, doubtful[0], doubtful[1], precision)
    is_exact, step = distances.value == 0, 1 + CELLS // X.shape[1]
    for start in range(0, len(is_exact), step):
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


def are_cores(evidence: Evidence, near: Numbers, side: int, counts_itself: bool) -> Mask:
    n = evidence.inputs["n"]
    rows, others = near if counts_itself else near[:, :-n]
    weights, largest = evidence.inputs["sample_weight"][others], np.zeros(n)
    total, rounding = np.bincount(rows, weights, n), np.zeros(n)
    reach = evidence.precision.reach * growth(np.bincount(rows, minlength=n))
    is_close = (np.abs(total - evidence.inputs["min_points"]) <= 2 * reach * total)[rows]
    rows, weights = rows[is_close], weights[is_close]
    np.maximum.at(largest, rows, weights)
    rounding[rows[~_is_short(weights, largest[rows])]] = side
    return np.asarray(total * (1 + rounding * reach) >= evidence.inputs["min_points"])
