"""k-means clustering."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, replace
from typing import Literal, Self

import numpy as np
from sklearn.base import ClusterMixin

from mlcanon.reference import kernel, kmeans
from mlcanon.reference._core import validate
from mlcanon.reference._core.types import Floats, Ints, Matrix, Real, Vector, Whole
from mlcanon.reference.estimators import _parameters
from mlcanon.reference.estimators._base import Transformer
from mlcanon.reference.estimators._parameters import RandomState


def _distinct(rows: Floats, weights: Floats | None) -> tuple[Ints, Floats, Ints]:
    """The distinct rows with weight, in an order of their own; their weights; each row's place.

    The place of a row without weight is −1. Sorting by one slanting projection is many times
    faster than by columns. Different rows that it cannot part are kept as they come.
    """
    direction = np.random.default_rng(0).uniform(1, 2, rows.shape[1])
    # BLAS may round equal rows differently, by their places in its blocks.
    keys = np.einsum("ij,j->i", rows, direction)
    order = np.argsort(keys)
    if weights is not None:
        order = order[weights[order] > 0]
    new, keys = np.ones(len(order), dtype=bool), keys[order]
    tied = np.flatnonzero(keys[1:] == keys[:-1])
    new[tied + 1] = (rows[order[tied]] != rows[order[tied + 1]]).any(axis=1)
    groups, places = np.cumsum(new) - 1, np.full(len(rows), -1)
    places[order] = groups
    totals = np.bincount(groups, None if weights is None else weights[order])
    return order[new], totals.astype(np.float64), places


@dataclass(eq=False, repr=False)
class _Parameters:
    n_clusters: Whole = 8
    _: KW_ONLY
    init: Literal["k-means++", "random"] | Matrix = "k-means++"
    n_init: Whole | Literal["auto"] = "auto"
    max_iter: Whole = 10_000
    tol: Real = 0.0
    verbose: int = 0
    random_state: RandomState = None
    copy_x: bool = True
    algorithm: Literal["lloyd", "elkan"] = "lloyd"


class KMeans(_Parameters, ClusterMixin, Transformer):  # type: ignore[misc]
    """`kmeans.train`, or from given centres `kmeans.fit`. At tol=0 a run ends at a fixed point.

    n_init="auto" is 1 for k-means++ and 10 for random starts. Starts are drawn from the distinct
    rows in an order of their own, so that for one `random_state` the order of X does not matter,
    and a weight is the same as that many copies. `algorithm` and `copy_x` change nothing.

    Fitted: `cluster_centers_`, `labels_`, `inertia_` and `n_iter_`.
    """

    model_: kmeans.Model

    def fit(self, X: Matrix, y: object = None, sample_weight: Vector | None = None) -> Self:
        with self._fitting(X) as rows:
            validate.word("algorithm", self.algorithm, ["lloyd", "elkan"])
            _parameters.flag("copy_x", self.copy_x)
            runs = None if self.n_init == "auto" else _parameters.count("n_init", self.n_init)
            k = _parameters.groups("n_clusters", self.n_clusters, rows)
            weights = _parameters.weights(sample_weight, len(rows))
            stop = _parameters.stopping(self.tol, self.max_iter, self.verbose)
            if isinstance(self.init, str):
                start = validate.word("init", self.init, ["k-means++", "random"])
                usual = 10 if start == "random" else 1
                self.model_ = self._train(rows, weights, k, start, runs or usual, stop)
            else:
                centers = validate.matrix("init", self.init, k, rows.shape[1])
                self.model_ = kmeans.fit(rows, centers, weights, relocate=True, **stop)
        self.cluster_centers_: Floats = self.model_.centers
        self.labels_: Ints = self.model_.assignment.copy()
        self.inertia_ = self.model_.objective
        self.n_iter_ = self.model_.iterations
        self._n_features_out = k
        return self

    def _train(
        self,
        rows: Floats,
        weights: Floats | None,
        k: int,
        start: Literal["k-means++", "random"],
        restarts: int,
        stop: _parameters.Stopping,
    ) -> kmeans.Model:
        chosen, totals, places = _distinct(rows, weights)
        # The reference needs k rows, and itself warns if fewer have weight.
        padding = (0, max(0, k - len(chosen)))
        model = kmeans.train(
            rows.take(np.pad(chosen, padding), axis=0),
            k,
            _parameters.seed(self.random_state),
            sample_weight=np.pad(totals, padding),
            start=start,
            restarts=restarts,
            **stop,
        )
        assignment = model.assignment[places]
        if (weightless := places < 0).any():
            assignment[weightless] = model.labels(rows[weightless])
        return replace(model, assignment=assignment)

    def predict(self, X: Matrix) -> Ints:
        """The nearest centre of each row."""
        with self._querying(X) as rows:
            return self.model_.labels(rows)

    def transform(self, X: Matrix) -> Floats:
        """The distance of each row from each centre."""
        with self._querying(X) as rows:
            squares = kernel.squared_distance(rows, self.model_.centers)
        return np.sqrt(squares, out=squares)

    def score(self, X: Matrix, y: object = None, sample_weight: Vector | None = None) -> float:
        """The negative of the k-means objective of these rows."""
        with self._querying(X) as rows:
            centers, weights = self.model_.centers, _parameters.weights(sample_weight, len(rows))
            if weights is None:
                return -kmeans.objective(rows, centers, self.model_.labels(rows))
            return -float(weights @ kernel.squared_distance(rows, centers).min(axis=1))
