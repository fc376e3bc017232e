"""Lloyd's iteration."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._shared.kmeans.means import Means, after_moves, from_scratch
from mlcanon.reference._shared.kmeans.nearest import Tracker, own_squares

# With fewer entries in X than this, averaging all the rows again costs next to nothing.
LEAST_INCREMENTAL_SIZE = 1 << 14


@dataclass(frozen=True, eq=False)
class Run:
    """Where the iteration stopped. `labels` are the nearest of the `centers`."""

    centers: Floats
    labels: Ints
    iterations: int
    unsettled: int
    relocations: int
    converged: bool


def _relocate(X: Floats, weights: Floats, labels: Ints, means: Means, scale: float) -> int:
    """Move each empty cluster's centre to the row farthest from a centre, and count the moves."""
    empty = np.flatnonzero(means.masses == 0)
    squares = np.where(weights > 0, own_squares(X, means.centers, labels, scale), 0.0)
    for moved, cluster in enumerate(empty):
        if not squares.any():
            return moved
        means.centers[cluster] = X[squares.argmax()]
        squares = np.minimum(
            squares, own_squares(X, means.centers, np.full(len(X), cluster), scale)
        )
    return len(empty)


def iterate(
    X: Floats,
    weights: Floats,
    start: Floats,
    limit: int,
    *,
    relocation_scale: float | None = None,
    report: Callable[[int, int], None] = lambda iteration, moved: None,
) -> Run:
    """Update and assign until no row moves, at most `limit` times. No weight is above 1.

    Given a `relocation_scale` for distances, empty clusters are moved; otherwise they stay.
    """
    tracker, centers = Tracker("X", X, start), start
    labels, all_weigh = tracker.labels, weights.all()
    quick: Means | None = None
    incremental, confirming, relocations = X.size >= LEAST_INCREMENTAL_SIZE, False, 0
    for iteration in range(1, limit + 1):
        means = quick or from_scratch(X, labels, weights, centers, close=confirming)
        if quick is None:
            peaks = means.masses
        if relocation_scale is not None and not means.masses.all():
            relocations += _relocate(X, weights, labels, means, relocation_scale)
        centers = means.centers
        moved, old = tracker.move(centers)
        if not all_weigh:
            moved, old = moved[weights[moved] > 0], old[weights[moved] > 0]
        report(iteration, len(moved))
        if confirming := len(moved) == 0:
            if quick is None:
                return Run(centers, labels, iteration, 0, relocations, True)
            # A fixed point is confirmed with means that carry no rounding from earlier steps.
            incremental = False
        quick = None
        if incremental and 4 * len(moved) < len(X):
            peaks, rows = np.maximum(peaks, means.masses), X.take(moved, axis=0)
            quick = after_moves(means, rows, weights[moved], old, labels[moved], peaks / 4)
    return Run(centers, labels, limit, len(moved), relocations, False)
