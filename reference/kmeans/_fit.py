"""The fits and their model."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import get_args

import numpy as np

from mlcanon.reference._core import convergence, validate
from mlcanon.reference._core.frozen import Frozen
from mlcanon.reference._core.progress import Progress
from mlcanon.reference._core.types import Floats, Ints, Matrix, Vector, Whole
from mlcanon.reference._numerics.scales import scale_of
from mlcanon.reference._shared.kmeans.lloyd import Run, iterate
from mlcanon.reference._shared.kmeans.nearest import nearest, own_squares
from mlcanon.reference._shared.kmeans.starts import Start, distance_scale, draw


@dataclass(frozen=True, eq=False)
class Model(Frozen):
    """The `centers` (k×d), each row's nearest one in `assignment`, and the weighted `objective`.

    `converged` says that each centre is also the mean of its rows. Otherwise `unsettled_rows`
    changed cluster in the last of the `iterations`. `empty_clusters` lists those that end without
    weight, and `relocations` counts the times that `train` moved an empty cluster's centre.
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
        return nearest("query", rows, self.centers)


def _cost(X: Floats, weights: Floats, run: Run, scale: float = 1.0) -> float:
    squares = np.where(weights > 0, own_squares(X, run.centers, run.labels, scale), 0.0)
    with np.errstate(over="ignore"):
        return float((weights * squares).sum())


def _model(name: str, X: Floats, weights: Floats, run: Run) -> Model:
    if not run.converged:
        convergence.warn(
            f"{name} stopped before it confirmed a fixed point ({run.unsettled} rows changed "
            f"cluster last): max_iterations={run.iterations} was reached, so raise it"
        )
    sizes = np.bincount(run.labels[weights > 0], minlength=len(run.centers))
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
    max_iterations: Whole = 10_000,
    progress: bool = False,
) -> Model:
    """Lloyd's algorithm from the given centres: assign and update until no row changes cluster.

    A cluster without weight keeps its centre. An iteration takes O(nkd + k²d) time at most, and
    much less once few rows move. The fit warns with ConvergenceWarning at `max_iterations`.

    Raises ValueError for a bad argument, or if a sum of rows overflows.
    """
    rows = validate.matrix("X", X)
    start = validate.matrix("centers", centers, columns=rows.shape[1])
    weights = validate.sample_weight(sample_weight, len(rows))
    limit = validate.whole("max_iterations", max_iterations, at_least=1)
    with Progress("kmeans.fit", enabled=progress) as report:

        def show(iteration: int, moved: int) -> None:
            report.update(iteration, f"{moved} rows moved")

        run = iterate(rows, weights * scale_of(weights), start, limit, report=show)
    return _model("kmeans.fit", rows, weights, run)


def train(
    X: Matrix,
    k: Whole,
    seed: Whole = 0,
    *,
    sample_weight: Vector | None = None,
    start: Start = "k-means++",
    restarts: Whole = 10,
    max_iterations: Whole = 10_000,
    progress: bool = False,
) -> Model:
    """Find k clusters: the least objective of `restarts` runs of Lloyd's algorithm.

    Each run starts from k distinct rows, drawn by greedy "k-means++" or at "random". With one seed
    more restarts never give a worse result. The centre of a cluster that empties moves to the row
    that is farthest from its own. So a cluster ends empty only if X has fewer than k distinct rows
    with weight; that warns with ConvergenceWarning, as does reaching `max_iterations`.

    Raises ValueError for a bad argument, such as a k above the number of rows.
    """
    rows = validate.matrix("X", X)
    count = validate.whole("k", k, at_least=1, at_most=len(rows))
    random = np.random.default_rng(validate.whole("seed", seed))
    weights = validate.sample_weight(sample_weight, len(rows))
    start = validate.word("start", start, get_args(Start))
    runs = validate.whole("restarts", restarts, at_least=1)
    limit = validate.whole("max_iterations", max_iterations, at_least=1)
    shares = weights * scale_of(weights)
    scale = distance_scale(rows, shares)
    with Progress("kmeans.train", enabled=progress, total=runs) as report:

        def attempt(index: int) -> Run:
            def show(iteration: int, moved: int) -> None:
                report.update(index + 1, f"iteration {iteration}, {moved} rows moved")

            centers = draw(rows, shares, count, start, scale, random)
            return iterate(rows, shares, centers, limit, relocation_scale=scale, report=show)

        best = min(map(attempt, range(runs)), key=lambda run: _cost(rows, shares, run, scale))
    model = _model("kmeans.train", rows, weights, best)
    if model.converged and len(model.empty_clusters):
        convergence.warn(
            f"kmeans.train filled {count - len(model.empty_clusters)} of k={count} clusters, as X "
            "has no more distinct rows with weight: lower k"
        )
    return model
