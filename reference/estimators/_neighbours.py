"""Searches for neighbours, and the predictions from them.

As in scikit-learn, `n_neighbors`, `radius` and `weights` are read at each query, and a query of
None stands for the rows of the fit, of which none is then its own neighbour.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, replace
from itertools import pairwise
from typing import ClassVar, Literal, Self, TypeAlias, cast, overload

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from mlcanon.reference import knn
from mlcanon.reference._core import validate
from mlcanon.reference._core.types import Floats, Ints, Matrix, Real, Sparse, Vector, Whole
from mlcanon.reference.estimators import _parameters
from mlcanon.reference.estimators._base import Estimator
from mlcanon.reference.estimators._classifier import Classifier
from mlcanon.reference.estimators._labels import Labels, Target
from mlcanon.reference.estimators._metric import Algorithm, Metric, distance_of

Mode: TypeAlias = Literal["connectivity", "distance"]
Weights: TypeAlias = Literal["uniform", "distance"] | Callable[[Floats], Matrix]
Ragged: TypeAlias = np.ndarray[tuple[int, ...], np.dtype[np.object_]]


class _Searching(Estimator):
    n_neighbors: Whole

    def _note(self, rows: Floats) -> int:
        """Set what all have in common, and give as many of the neighbours as there are rows for."""
        self.effective_metric_ = distance_of(vars(self))
        self.effective_metric_params_: dict[str, object] = {}
        self.n_samples_fit_ = len(rows)
        return min(_parameters.count("n_neighbors", self.n_neighbors), len(rows))

    def _neighbours(self) -> knn.Neighbours:
        return cast("knn.Neighbours", self.model_)

    @contextmanager
    def _asked(self, X: Matrix | None) -> Iterator[Floats | None]:
        check_is_fitted(self)
        with self._explained(np.zeros((1, 1))) if X is None else self._querying(X) as rows:
            yield rows

    def _search(self, rows: Floats | None, n_neighbors: Whole | None = None) -> knn.Neighbours:
        k = _parameters.count(
            "n_neighbors", self.n_neighbors if n_neighbors is None else n_neighbors
        )
        if k > self.n_samples_fit_ - (rows is None):
            raise ValueError(
                f"n_neighbors must be {'below' if rows is None else 'at most'} the fit's "
                f"n_samples={self.n_samples_fit_}, but is {k}"
            )
        return replace(self._neighbours(), k=k)

    def _graph(self, mode: Mode, indices: Ints, distances: Floats, starts: Ints) -> Sparse:
        validate.word("mode", mode, ["connectivity", "distance"])
        values = distances if mode == "distance" else np.ones(distances.shape)
        as_array = get_config().get("sparse_interface") == "sparray"
        kind = sparse.csr_array if as_array else sparse.csr_matrix
        shape = len(starts) - 1, self.n_samples_fit_
        return cast("Sparse", kind((values.ravel(), indices.ravel(), starts), shape))

    @overload
    def kneighbors(
        self,
        X: Matrix | None = ...,
        n_neighbors: Whole | None = ...,
        return_distance: Literal[True] = ...,
    ) -> tuple[Floats, Ints]: ...
    @overload
    def kneighbors(
        self,
        X: Matrix | None = ...,
        n_neighbors: Whole | None = ...,
        *,
        return_distance: Literal[False],
    ) -> Ints: ...
    def kneighbors(
        self,
        X: Matrix | None = None,
        n_neighbors: Whole | None = None,
        return_distance: bool = True,
    ) -> tuple[Floats, Ints] | Ints:
        """Each row's distances and neighbours, the nearest first; of tied ones the earliest."""
        with self._asked(X) as rows:
            indices, distances = self._search(rows, n_neighbors).nearest(rows)
        return (distances, indices) if return_distance else indices

    def kneighbors_graph(
        self, X: Matrix | None = None, n_neighbors: Whole | None = None, mode: Mode = "connectivity"
    ) -> Sparse:
        """`kneighbors` as a CSR matrix with a column for each row of the fit."""
        distances, indices = self.kneighbors(X, n_neighbors)
        starts = np.arange(len(indices) + 1) * indices.shape[1]
        return self._graph(mode, indices, distances, starts)


@dataclass(eq=False, repr=False, kw_only=True)
class _SearchParameters:
    n_neighbors: Whole = 5
    radius: Real = 1.0
    algorithm: Algorithm = "auto"
    leaf_size: Whole = 30
    metric: Metric = "minkowski"
    p: Real | None = 2
    metric_params: Mapping[str, object] | None = None
    n_jobs: int | None = None


def _ragged(values: Floats | Ints, starts: Ints) -> Ragged:
    return np.fromiter((values[a:b] for a, b in pairwise(starts)), object, len(starts) - 1)


class NearestNeighbors(_SearchParameters, _Searching):
    """`knn.search`. Rows within a radius come in X's order, or with `sort_results` by distance.

    Fitted: `effective_metric_`, `effective_metric_params_` and `n_samples_fit_`.
    """

    model_: knn.Neighbours

    def fit(self, X: Matrix, y: object = None) -> Self:
        with self._fitting(X) as rows:
            if self.radius != np.inf:
                validate.real("radius", self.radius, at_least=0)
            self.model_ = knn.search(rows, self._note(rows), self.effective_metric_)
        return self

    def _within(
        self, X: Matrix | None, radius: Real | None, by_distance: bool
    ) -> tuple[Ints, Floats, Ints]:
        with self._asked(X) as rows:
            indices, distances, starts = self.model_.within(
                rows, self.radius if radius is None else radius
            )
        if by_distance:
            return indices, distances, starts
        graph = sparse.csr_array(
            (distances, indices, starts), (len(starts) - 1, self.n_samples_fit_)
        )
        graph.sort_indices()
        return np.asarray(graph.indices, np.int64), np.asarray(graph.data, np.float64), starts

    def radius_neighbors(
        self,
        X: Matrix | None = None,
        radius: Real | None = None,
        return_distance: bool = True,
        sort_results: bool = False,
    ) -> tuple[Ragged, Ragged] | Ragged:
        """For each row, an array of distances and one of neighbours, up to the very radius."""
        indices, distances, starts = self._within(X, radius, sort_results)
        found = _ragged(indices, starts)
        return (_ragged(distances, starts), found) if return_distance else found

    def radius_neighbors_graph(
        self,
        X: Matrix | None = None,
        radius: Real | None = None,
        mode: Mode = "connectivity",
        sort_results: bool = False,
    ) -> Sparse:
        """`radius_neighbors` as a CSR matrix with a column for each row of the fit."""
        return self._graph(mode, *self._within(X, radius, sort_results))


@dataclass(eq=False, repr=False)
class _Parameters:
    n_neighbors: Whole = 5
    _: KW_ONLY
    weights: Weights | None = "uniform"
    algorithm: Algorithm = "auto"
    leaf_size: Whole = 30
    p: Real | None = 2
    metric: Metric = "minkowski"
    metric_params: Mapping[str, object] | None = None
    n_jobs: int | None = None


class _Predicting(_Parameters, _Searching):
    model_: knn.Model

    _settings: ClassVar = {"weighting": "weights"}

    def _weighting(self) -> Weights:
        if self.weights is None or callable(self.weights):
            return self.weights or "uniform"
        return validate.word("weights", self.weights, ["uniform", "distance"])

    def _fit(
        self, rows: Floats, y: Ints | Floats, task: Literal["classification", "regression"]
    ) -> None:
        k = self._note(rows)
        self.model_ = knn.fit(rows, y, task, k, self._weighting(), self.effective_metric_)

    def _neighbours(self) -> knn.Neighbours:
        return self.model_.neighbours

    def _model(self, rows: Floats | None) -> knn.Model:
        return replace(self.model_, weighting=self._weighting(), neighbours=self._search(rows))


class KNeighborsClassifier(Classifier, _Predicting):
    """`knn.fit`, for one column of labels.

    Fitted: `classes_`, `effective_metric_`, `effective_metric_params_` and `n_samples_fit_`.
    """

    def fit(self, X: Matrix, y: Target) -> Self:
        with self._fitting(X, y) as (rows, labels):
            self._fit(rows, self._encode(labels).codes, "classification")
        return self

    def predict(self, X: Matrix | None) -> Labels:  # type: ignore[override]
        """The class with the most weight; of tied ones the first in `classes_`."""
        with self._asked(X) as rows:
            return self.classes_[self._model(rows).labels(rows)]

    def predict_proba(self, X: Matrix | None) -> Floats:
        """The share of the weight that each of `classes_` has, for each row."""
        with self._asked(X) as rows:
            return self._model(rows).probabilities(rows)


class KNeighborsRegressor(MultiOutputMixin, RegressorMixin, _Predicting):  # type: ignore[misc]
    """`knn.fit`, for one target or several columns of them.

    Fitted: `effective_metric_`, `effective_metric_params_` and `n_samples_fit_`.
    """

    def fit(self, X: Matrix, y: Vector | Matrix) -> Self:
        with self._fitting(X, y, multi_output=True, y_numeric=True) as (rows, targets):
            self._fit(rows, targets, "regression")
        return self

    def predict(self, X: Matrix | None) -> Floats:
        """The weighted mean of the neighbours' targets."""
        with self._asked(X) as rows:
            return self._model(rows).predictions(rows)
