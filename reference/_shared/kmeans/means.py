"""Weighted means of clusters, from all the rows or from those that changed cluster."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._numerics.means import BLOCK_ROWS_PER_CLASS
from mlcanon.reference._numerics.sums import two_sum
from mlcanon.reference._shared.kmeans.nearest import ask_for


@dataclass(frozen=True, eq=False)
class Means:
    """A cluster's mean is ``centers + remainders``, and its weight is in `masses`."""

    centers: Floats
    remainders: Floats
    masses: Floats


@kernel
def _accumulate(X: Floats, labels: Ints, weights: Floats, anchors: Floats, sums: Floats) -> None:
    """Add w·(x − anchor) to each cluster's sum, and keep the sum's rounding error."""
    for i in range(len(X)):
        c, weight = labels[i], weights[i]
        if weight != 0:
            for j in range(X.shape[1]):
                sums[0, c, j], lost = two_sum(sums[0, c, j], weight * (X[i, j] - anchors[c, j]))
                sums[1, c, j] += lost


@kernel
def _transfer(
    X: Floats, weights: Floats, labels: Ints, moved: Ints, old: Ints, anchors: Floats, pulls: Floats
) -> None:
    """Take w·(x − anchor) from the sums of the old clusters, and add it to those of the new."""
    for t in range(len(moved)):
        ask_for(X, moved, t)
        i, source = moved[t], old[t]
        target, weight = labels[i], weights[i]
        for j in range(X.shape[1]):
            pulls[target, j] += weight * (X[i, j] - anchors[target, j])
        for j in range(X.shape[1]):
            pulls[source, j] -= weight * (X[i, j] - anchors[source, j])


def _summed(add: Callable[[slice, Floats], None], n: int, work: int, anchors: Floats) -> Floats:
    """Two sums for each entry of the anchors, to which `add` has added every part of n rows."""
    groups = max(1, n // (BLOCK_ROWS_PER_CLASS * len(anchors)))

    def block(first: int, last: int) -> Floats:
        sums = np.zeros((2, *anchors.shape))
        add(slice(n * first // groups, n * last // groups), sums)
        return sums

    return reduce(np.add, threads.over_blocks(block, groups, work * n * anchors.shape[1] // groups))


def _masses(labels: Ints, weights: Floats, k: int) -> Floats:
    return np.asarray(np.bincount(labels, weights, k), dtype=np.float64)


@kernel
def _advance(anchors: Floats, sums: Floats, masses: Floats) -> bool:
    """Turn the pulls in `sums` into centres and remainders, and say whether they are finite."""
    finite = True
    for c in range(len(anchors)):
        for j in range(anchors.shape[1]):
            step = (sums[0, c, j] + sums[1, c, j]) / masses[c] if masses[c] > 0 else 0.0
            center = anchors[c, j] + step
            sums[0, c, j], sums[1, c, j] = center, step - (center - anchors[c, j])
            finite &= math.isfinite(center)
    return finite


def _advanced(anchors: Floats, sums: Floats, masses: Floats) -> Means:
    if not _advance(anchors, sums, masses):
        raise ValueError("X is too large: a sum over a cluster overflows float64")
    return Means(sums[0], sums[1], masses)


@np.errstate(over="ignore", invalid="ignore")
def from_scratch(
    X: Floats, labels: Ints, weights: Floats, previous: Floats, *, close: bool = False
) -> Means:
    """The means of all the rows. A cluster without weight keeps its previous centre.

    A first pass finds the means roughly, unless the previous centres are already `close` to them.
    The second sums small deviations, so its error is small beside the cluster's spread.
    """
    X, labels, weights = readonly(X), readonly(labels), readonly(weights)
    masses = _masses(labels, weights, len(previous))

    def about(anchors: Floats) -> Means:
        def add(part: slice, sums: Floats) -> None:
            _accumulate(X[part], labels[part], weights[part], readonly(anchors), sums)

        return _advanced(readonly(anchors), _summed(add, len(X), 4, anchors), masses)

    return about(previous if close else about(np.where(masses[:, None] > 0, 0.0, previous)).centers)


@np.errstate(over="ignore", invalid="ignore")
def after_moves(
    means: Means, X: Floats, weights: Floats, moved: Ints, old: Ints, labels: Ints, least: Floats
) -> Means | None:
    """The means once these rows have moved; None if a mass falls below `least`, and so cancels."""
    k, loads, anchors = len(means.masses), weights[moved], readonly(means.centers)
    masses = (means.masses - _masses(old, loads, k)) + _masses(labels[moved], loads, k)
    if (masses < least).any():
        return None

    def add(part: slice, sums: Floats) -> None:
        _transfer(readonly(X), readonly(weights), labels, moved[part], old[part], anchors, sums[0])

    sums = _summed(add, len(moved), 32, anchors)  # a row from anywhere in X costs more
    sums[1] = means.masses[:, None] * means.remainders
    return _advanced(anchors, sums, masses)
