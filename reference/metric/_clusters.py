"""Metrics of clusters."""

from __future__ import annotations

import numpy as np

from mlcanon.reference._core import threads, validate
from mlcanon.reference._core.types import Floats, Ints, Matrix, Vector
from mlcanon.reference._numerics.scales import in_own_unit
from mlcanon.reference._shared.kernel import pairwise
from mlcanon.reference._shared.lda.means import count_labels
from mlcanon.reference.metric._labels import compact, labelled

# Rows whose distances to all the others are held at a time.
_BLOCK = 64


def _pairs(labels: Ints) -> int:
    """How many pairs of rows share a label. A Python integer, since products of these overflow."""
    sizes = np.zeros(labels.max() + 1, dtype=np.int64)
    count_labels(labels, sizes)
    return int(sizes @ (sizes - 1)) // 2


def adjusted_rand(y: Vector, predicted: Vector) -> float:
    """The adjusted Rand index of two partitions, correctly rounded. A label is only a name."""
    truth, guess = map(compact, labelled(y, predicted))
    n, a, b = len(truth), _pairs(truth), _pairs(guess)
    joint, every = _pairs(compact(truth * (guess.max() + 1) + guess)), n * (n - 1) // 2
    if not (room := (a + b) * every - 2 * a * b):
        raise ValueError(
            "y and predicted both put all rows together, or both put all apart, so the index is 0/0"
        )
    return 2 * (joint * every - a * b) / room


def _widths(totals: Floats, own: Ints, sizes: Ints) -> Floats:
    """Of some rows, from their summed distances to each cluster. NaN stands for 0/0."""
    home, means = (np.arange(len(own)), own), totals / sizes
    means[home] = np.inf
    with np.errstate(invalid="ignore"):
        a, b = totals[home] / (sizes[own] - 1), means.min(axis=1)
        return np.where(sizes[own] > 1, (b - a) / np.maximum(a, b), 0.0)


def silhouette(X: Matrix, assignment: Vector) -> float:
    """The mean over rows of (b − a)/max(a, b), and of 0 for a row that is alone in its cluster.

    a is the row's mean Euclidean distance to the others of its cluster, and b that to the nearest
    other cluster. There must be from 2 to n − 1 clusters. It takes O(n²d) time and O(nd) memory.
    """
    rows = validate.matrix("X", X)
    labels, count = validate.class_labels("assignment", assignment, len(rows))
    if not 1 < count < len(rows):
        raise ValueError(f"assignment must have from 2 to n − 1 clusters, but has {count}")
    order, sizes = np.argsort(labels), np.bincount(labels)
    # A constant column adds nothing to a distance, and so must not set the unit.
    rows = in_own_unit(np.ascontiguousarray(rows[order] * (rows != rows[0]).any(axis=0)))[0]
    labels, starts = labels[order], np.cumsum(sizes) - sizes

    def block(part: slice) -> Floats:
        distances = pairwise.matrix(pairwise.DISTANCE_FORM, rows[part], rows)
        totals = np.add.reduceat(np.sqrt(distances, out=distances), starts, axis=1)
        return _widths(totals, labels[part], sizes)

    widths = np.concatenate([block(part) for part in threads.chunks(0, len(rows), _BLOCK)])
    if np.isnan(widths).any():
        raise ValueError("X has two clusters that lie wholly on one point, so a width is 0/0")
    return float(widths.mean())
