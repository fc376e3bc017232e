"""Weighted means of clusters, from all the rows or from those that changed cluster."""

import math
from dataclasses import dataclass
from functools import reduce

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._numerics.sums import two_sum
from mlcanon.reference._shared.kmeans.nearest import ask_for
from mlcanon.reference._shared.lda.means import BLOCK_ROWS_PER_CLASS


@dataclass(frozen=True, eq=False)
class Means:
    """Each cluster's mean and weight."""

    centers: Floats
    masses: Floats


@kernel
def _accumulate(
    X: Floats, rows: Ints, labels: Ints, weights: Floats, anchors: Floats, sums: Floats
) -> None:
    """Add w·(x − anchor) to each cluster's sum, and keep the sum's rounding error."""
    for t in range(len(rows)):
        ask_for(X, rows, t)
        i, c, weight = rows[t], labels[t], weights[t]
        if weight != 0:
            for j in range(X.shape[1]):
                sums[0, c, j], lost = two_sum(sums[0, c, j], weight * (X[i, j] - anchors[c, j]))
                sums[1, c, j] += lost


@kernel
def _advance(centers: Floats, sums: Floats, masses: Floats) -> bool:
    """Move the centres that have weight, and say whether all are still finite."""
    finite = True
    for c in range(len(centers)):
        if masses[c]:
            for j in range(centers.shape[1]):
                centers[c, j] += (sums[0, c, j] + sums[1, c, j]) / masses[c]
                finite &= math.isfinite(centers[c, j])
    return finite


def _masses(labels: Ints, weights: Floats, k: int) -> Floats:
    return np.asarray(np.bincount(labels, weights, k), dtype=np.float64)


@np.errstate(over="ignore", invalid="ignore")
def _pulled(X: Floats, rows: Ints, labels: Ints, weights: Floats, anchors: Means) -> Means:
    """Each anchor, moved by Σ w·(x − anchor) over its mass. A row may be listed more than once."""
    centers, masses, n = readonly(anchors.centers), anchors.masses, len(rows)
    groups = max(1, n // (BLOCK_ROWS_PER_CLASS * len(centers)))
    X, labels, weights = readonly(X), readonly(labels), readonly(weights)

    def block(first: int, last: int) -> Floats:
        part, sums = slice(n * first // groups, n * last // groups), np.zeros((2, *centers.shape))
        _accumulate(X, rows[part], labels[part], weights[part], centers, sums)
        return sums

    sums = reduce(np.add, threads.over_blocks(block, groups, 16 * n * X.shape[1] // groups))
    if not _advance(means := centers.copy(), sums, masses):
        raise ValueError("X is too large: a sum over a cluster overflows float64")
    return Means(means, masses)


def from_scratch(
    X: Floats, labels: Ints, weights: Floats, previous: Floats, *, close: bool = False
) -> Means:
    """The means of all the rows. A cluster without weight keeps its previous centre.

    A first pass finds the means roughly, unless the previous centres are already `close` to them.
    The second sums small deviations, so its error is small beside the cluster's spread.
    """
    rows, masses = np.arange(len(X), dtype=np.int64), _masses(labels, weights, len(previous))
    rough = Means(previous, masses)
    if not close:
        origins = np.where(masses[:, None], 0.0, previous)
        rough = _pulled(X, rows, labels, weights, Means(origins, masses))
    return _pulled(X, rows, labels, weights, rough)


def after_moves(
    means: Means, X: Floats, weights: Floats, moved: Ints, old: Ints, labels: Ints, least: Floats
) -> Means | None:
    """The means once these rows have moved; None if a mass falls below `least`, and so cancels."""
    clusters = np.column_stack([labels[moved], old]).ravel()
    changes = np.column_stack([loads := weights[moved], -loads]).ravel()
    masses = means.masses + _masses(clusters, changes, len(least))
    if (masses < least).any():
        return None
    return _pulled(X, moved.repeat(2), clusters, changes, Means(means.centers, masses))
