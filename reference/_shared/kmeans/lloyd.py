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


def _refill(
    X: Floats, weights: Floats, labels: Ints, centers: Floats, scale: float
) -> tuple[Ints, int]:
    """Give each empty cluster the row farthest from its centre, with any copies; count those."""
    empty = np.flatnonzero(np.bincount(labels, weights, len(centers)) == 0)
    squares = np.where(weights > 0, own_squares(X, centers, labels, scale), 0.0)
    labels = labels.copy()
    for filled, cluster in enumerate(empty):
        if not squares.any():
            return labels, filled
        taken = (X[squares.argmax()] == X).all(axis=1)
        labels[taken], squares[taken] = cluster, 0.0
    return labels, len(empty)


def iterate(
    X: Floats,
    weights: Floats,
    start: Floats,
    limit: int,
    *,
    relocation_scale: float | None = None,
    is_still: Callable[[Floats, Floats], bool] | None = None,
    report: Callable[[int, int], None] = lambda iteration, moved: None,
) -> Run:
    """Update and assign until no row moves, at most `limit` times. No weight is above 1.

    Given a `relocation_scale` for distances, empty clusters are moved; otherwise they stay. The run
    also ends once `is_still` holds of the centres before and after a step.
    """
    tracker, centers = Tracker("X", X, start), start
    labels, all_weigh = tracker.labels, weights.all()
    quick: Means | None = None
    moved: Ints = np.arange(len(X), dtype=np.int64)
    incremental, relocations = X.size >= LEAST_INCREMENTAL_SIZE, 0
    for iteration in range(1, limit + 1):
        means = quick or from_scratch(X, labels, weights, centers, close=not len(moved))
        if quick is None:
            peaks = means.masses
        filled = 0
        if relocation_scale is not None and not means.masses.all():
            refilled, filled = _refill(X, weights, labels, centers, relocation_scale)
            means, relocations = from_scratch(X, refilled, weights, centers), relocations + filled
        previous, centers = centers, means.centers
        moved, old = tracker.move(centers)
        if not all_weigh:
            weighs = weights[moved] > 0
            moved, old = moved[weighs], old[weighs]
        report(iteration, len(moved))
        is_fixed = not (len(moved) or filled or quick)
        if is_fixed or (is_still and is_still(previous, centers)):
            return Run(centers, labels, iteration, len(moved), relocations, True)
        # A fixed point is confirmed with means that carry no rounding from earlier steps.
        quick, incremental = None, incremental and bool(len(moved))
        if incremental and 2 * len(moved) < len(X) and not filled:
            peaks = np.maximum(peaks, means.masses)
            quick = after_moves(means, X, weights, moved, old, labels, peaks / 4)
    return Run(centers, labels, limit, len(moved), relocations, False)
