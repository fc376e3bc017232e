"""Weighted means of clusters, from all the rows or from those that changed cluster."""

import math
from dataclasses import dataclass

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._numerics.means import BLOCK_ROWS_PER_CLASS
from mlcanon.reference._numerics.sums import two_sum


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


def _add_pulls(X: Floats, labels: Ints, weights: Floats, anchors: Floats, sums: Floats) -> None:
    """Add Σ w·(x − anchor) over each cluster to `sums`. All else is read-only."""
    n = len(X)
    groups = max(1, n // (BLOCK_ROWS_PER_CLASS * len(anchors)))

    def block(first: int, last: int) -> Floats:
        part, own = slice(n * first // groups, n * last // groups), np.zeros(sums.shape)
        _accumulate(X[part], labels[part], weights[part], anchors, own)
        return own

    for own in threads.over_blocks(block, groups, 4 * X.size // groups):
        sums += own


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
    masses = _masses(labels, weights, len(previous))
    centers = previous if close else np.where(masses[:, None] > 0, 0.0, previous)
    data = readonly(X), readonly(labels), readonly(weights)
    for _ in range(1 if close else 2):
        anchors, sums = readonly(centers), np.zeros((2, *centers.shape))
        _add_pulls(*data, anchors, sums)
        means = _advanced(anchors, sums, masses)
        centers = means.centers
    return means


@np.errstate(over="ignore", invalid="ignore")
def after_moves(
    means: Means, X: Floats, weights: Floats, moved: Ints, old: Ints, labels: Ints, least: Floats
) -> Means | None:
    """The means once these rows have moved; None if a mass falls below `least`, and so cancels."""
    k, rows, weights, new = len(means.masses), X.take(moved, axis=0), weights[moved], labels[moved]
    masses = (means.masses - _masses(old, weights, k)) + _masses(new, weights, k)
    if (masses < least).any():
        return None
    rows, anchors = readonly(rows), readonly(means.centers)
    sums = np.zeros((2, *anchors.shape))
    sums[1] = means.masses[:, None] * means.remainders
    _add_pulls(rows, readonly(new), readonly(weights), anchors, sums)
    _add_pulls(rows, readonly(old), readonly(-weights), anchors, sums)
    return _advanced(anchors, sums, masses)
