"""The fits and their model."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import get_args

import numpy as np

from mlcanon.reference._core import convergence, validate
from mlcanon.reference._core.frozen import Frozen
from mlcanon.reference._core.progress import Progress
from mlcanon.reference._core.types import Floats, Ints, Matrix, Real, Vector, Whole
from mlcanon.reference._numerics.scales import scale_of
from mlcanon.reference._shared.kmeans.lloyd import Run, iterate
from mlcanon.reference._shared.kmeans.means import from_scratch
from mlcanon.reference._shared.kmeans.nearest import Tracker, own_squares
from mlcanon.reference._shared.kmeans.starts import Start, distance_scale, draw


@dataclass(frozen=True, eq=False)
class Model(Frozen):
    """The `centers` (k×d), each row's nearest one in `assignment`, and the weighted `objective`.

    `converged` says that each centre is also the mean of its rows, or that a `tolerance` was met.
    `unsettled_rows` changed cluster in the last of the `iterations`. `empty_clusters` lists those
    that end without weight, and `relocations` counts the times that an empty one was moved.
    """

    centers: Floats
    assignment: Ints = field(repr=False)
    objective: float
    converged: bool
    iterations: int
    unsettled_rows: int
    empty_clusters: Ints
    relocations: int

    def labels(self, query: Matrix) -> Ints:
        """The nearest centre of each row; of tied ones the smallest."""
        rows = validate.matrix("query", query, columns=self.centers.shape[1], scan=False)
        return Tracker("query", rows, self.centers).labels


def _cost(X: Floats, weights: Floats, run: Run, scale: float = 1.0) -> float:
    squares = np.where(weights > 0, own_squares(X, run.centers, run.labels, scale), 0.0)
    with np.errstate(over="ignore"):
        return float((weights * squares).sum())


def _stillness(X: Floats, shares: Floats, tolerance: float) -> Callable[[Floats, Floats], bool]:
    """Whether the squared moves of the centres sum to that share of the mean variance at most."""
    scale, one = distance_scale(X, shares), np.zeros(len(X), np.int64)
    whole = Run(from_scratch(X, one, shares, X[:1]).centers, one, 0, 0, 0, True)
    most = tolerance * _cost(X, shares, whole, scale) / (shares.sum() * X.shape[1])
    return lambda old, new: own_squares(old, new, np.arange(len(new)), scale).sum() <= most


def _model(name: str, X: Floats, weights: Floats, run: Run, relocates: bool) -> Model:
    if not run.converged:
        convergence.warn(
            f"{name} stopped before it confirmed a fixed point ({run.unsettled} rows changed "
            f"cluster last): max_iterations={run.iterations} was reached, so raise it"
        )
    sizes = np.bincount(run.labels, weights, len(run.centers))
    if relocates and run.converged and not (run.unsettled or sizes.all()):
        convergence.warn(
            f"{name} filled {np.count_nonzero(sizes)} of k={len(sizes)} clusters, as X has no more "
            "distinct rows with weight: lower k"
        )
    return Model(
        centers=run.centers,
        assignment=run.labels,
        objective=_cost(X, weights, run),
        converged=run.converged,
        iterations=run.iterations,
        unsettled_rows=run.unsettled,
        empty_clusters=np.flatnonzero(sizes == 0),
        relocations=run.relocations,
    )


def fit(
    X: Matrix,
    centers: Matrix,
    sample_weight: Vector | None = None,
    *,
    relocate: bool = False,
    tolerance: Real = 0.0,
    max_iterations: Whole = 10_000,
    progress: bool = False,
) -> Model:
    """Lloyd's algorithm from the given centres: assign and update until no row changes cluster.

    A cluster without weight keeps its centre, or with `relocate` moves as in `train`. A `tolerance`
    above 0 also ends the run once the centres' squared moves sum to no more than that share of the
    columns' mean variance. An iteration takes O(nkd) time at most, and much less once few rows
    move. The fit warns with ConvergenceWarning at `max_iterations`.

    Raises ValueError for a bad argument, or if a sum of rows overflows.
    """
    rows = validate.matrix("X", X)
    start = validate.matrix("centers", centers, columns=rows.shape[1])
    weights = validate.sample_weight(sample_weight, len(rows))
    limit = validate.whole("max_iterations", max_iterations, at_least=1)
    shares, slack = weights * scale_of(weights), validate.real("tolerance", tolerance, at_least=0)
    scale = distance_scale(rows, shares) if relocate else None
    is_still = _stillness(rows, shares, slack) if slack else None
    with Progress("kmeans.fit", enabled=progress) as report:

        def show(iteration: int, moved: int) -> None:
            report.update(iteration, f"{moved} rows moved")

        run = iterate(
            rows, shares, start, limit, relocation_scale=scale, is_still=is_still, report=show
        )
    return _model("kmeans.fit", rows, weights, run, relocate)


def train(
    X: Matrix,
    k: Whole,
    seed: Whole = 0,
    *,
    sample_weight: Vector | None = None,
    start: Start = "k-means++",
    restarts: Whole = 10,
    tolerance: Real = 0.0,
    max_iterations: Whole = 10_000,
    progress: bool = False,
) -> Model:
    """Find k clusters: the least objective of `restarts` runs of Lloyd's algorithm.

    Each run starts from k distinct rows, drawn by greedy "k-means++" or at "random". With one seed
    more restarts never give a worse result. A cluster that empties takes over the row that is
    farthest from its centre. So a cluster ends empty only if X has fewer than k distinct rows with
    weight; that warns with ConvergenceWarning, as does reaching `max_iterations`. `tolerance` is
    that of `fit`.

    Raises ValueError for a bad argument, such as a k above the number of rows.
    """
    rows = validate.matrix("X", X)
    count = validate.whole("k", k, at_least=1, at_most=len(rows))
    random = np.random.default_rng(validate.whole("seed", seed))
    weights = validate.sample_weight(sample_weight, len(rows))
    start = validate.word("start", start, get_args(Start))
    runs = validate.whole("restarts", restarts, at_least=1)
    limit = validate.whole("max_iterations", max_iterations, at_least=1)
    shares, slack = weights * scale_of(weights), validate.real("tolerance", tolerance, at_least=0)
    scale = distance_scale(rows, shares)
    is_still = _stillness(rows, shares, slack) if slack else None
    with Progress("kmeans.train", enabled=progress, total=runs) as report:

        def attempt(index: int) -> Run:
            def show(iteration: int, moved: int) -> None:
                report.update(index + 1, f"iteration {iteration}, {moved} rows moved")

            centers = draw(rows, shares, count, start, scale, random)
            return iterate(
                rows, shares, centers, limit, relocation_scale=scale, is_still=is_still, report=show
            )

        best = min(map(attempt, range(runs)), key=lambda run: _cost(rows, shares, run, scale))
    return _model("kmeans.train", rows, weights, best, True)
