"""Weighted means of clusters, from all the rows or from those that changed cluster."""

from dataclasses import dataclass

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.means import BLOCK_ROWS_PER_CLASS
from mlcanon.reference._core.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Means:
    """A cluster's mean is ``centers + remainders``, and its weight is in `masses`."""

    centers: Floats
    remainders: Floats
    masses: Floats


@kernel
def _accumulate(X: Floats, labels: Ints, weights: Floats, anchors: Floats, sums: Floats) -> None:
    """Add w·(x − anchor) to each cluster's sum, and keep the sum's rounding error (Knuth)."""
    for i in range(len(X)):
        c, weight = labels[i], weights[i]
        if weight != 0:
            for j in range(X.shape[1]):
                term, before = weight * (X[i, j] - anchors[c, j]), sums[0, c, j]
                after = before + term
                taken = after - before
                sums[0, c, j] = after
                sums[1, c, j] += (before - (after - taken)) + (term - taken)


def _pulls(X: Floats, labels: Ints, weights: Floats, anchors: Floats) -> Floats:
    """Σ w·(x − anchor) over each cluster."""
    X, anchors = readonly(X), readonly(anchors)
    labels, weights = readonly(labels), readonly(weights)
    n = len(X)
    groups = max(1, n // (BLOCK_ROWS_PER_CLASS * len(anchors)))

    def block(first: int, last: int) -> Floats:
        part, sums = slice(n * first // groups, n * last // groups), np.zeros((2, *anchors.shape))
        _accumulate(X[part], labels[part], weights[part], anchors, sums)
        return sums

    total: Floats = np.sum(threads.over_blocks(block, groups, X.size // groups), axis=(0, 1))
    return total


def _masses(labels: Ints, weights: Floats, k: int) -> Floats:
    return np.asarray(np.bincount(labels, weights, k), dtype=np.float64)


def _advanced(anchors: Floats, pulls: Floats, masses: Floats) -> Means:
    steps = pulls / np.where(masses > 0, masses, 1.0)[:, None]
    centers = anchors + steps
    if not np.isfinite(centers).all():
        raise ValueError("X is too large: a sum over a cluster overflows float64")
    return Means(centers, steps - (centers - anchors), masses)


@np.errstate(over="ignore", invalid="ignore")
def from_scratch(X: Floats, labels: Ints, weights: Floats, previous: Floats) -> Means:
    """The means of all the rows. A cluster without weight keeps its previous centre."""
    masses = _masses(labels, weights, len(previous))
    centers = np.where(masses[:, None] > 0, 0.0, previous)
    # The second pass sums small deviations, so its error is small beside the cluster's spread.
    for _ in range(2):
        means = _advanced(centers, _pulls(X, labels, weights, centers), masses)
        centers = means.centers
    return means


@np.errstate(over="ignore", invalid="ignore")
def after_moves(
    means: Means, rows: Floats, weights: Floats, old: Ints, new: Ints, least: Floats
) -> Means | None:
    """The means once these rows have moved; None if a mass falls below `least`, and so cancels."""
    k = len(means.masses)
    masses = (means.masses - _masses(old, weights, k)) + _masses(new, weights, k)
    if (masses < least).any():
        return None
    pulls = _pulls(rows, new, weights, means.centers) - _pulls(rows, old, weights, means.centers)
    return _advanced(means.centers, pulls + means.masses[:, None] * means.remainders, masses)
