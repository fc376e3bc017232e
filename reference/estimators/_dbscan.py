"""Clustering by density."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from sklearn.base import ClusterMixin

from mlcanon.reference import dbscan
from mlcanon.reference._core import validate
from mlcanon.reference._core.types import Floats, Ints, Matrix, Real, Vector, Whole
from mlcanon.reference.estimators import _parameters
from mlcanon.reference.estimators._base import Estimator
from mlcanon.reference.estimators._metric import Algorithm, Metric, distance_of


@dataclass(eq=False, repr=False)
class _Parameters:
    eps: Real = 0.5
    _: KW_ONLY
    min_samples: Whole = 5
    metric: Metric = "euclidean"
    metric_params: Mapping[str, object] | None = None
    algorithm: Algorithm = "auto"
    leaf_size: Whole = 30
    p: Real | None = None
    n_jobs: int | None = None


class DBSCAN(_Parameters, ClusterMixin, Estimator):  # type: ignore[misc]
    """`dbscan.fit`. A row without weight is no core, so the others are clustered as without it.

    Fitted: `labels_`, `core_sample_indices_` and `components_`.
    """

    model_: dbscan.Model

    def fit(self, X: Matrix, y: object = None, sample_weight: Vector | None = None) -> Self:
        with self._fitting(X) as rows:
            self.model_ = dbscan.fit(
                rows,
                validate.positive("eps", self.eps),
                _parameters.count("min_samples", self.min_samples),
                _parameters.weights(sample_weight, len(rows)),
                distance_of(vars(self)),
                weightless_cores=False,
            )
        self.labels_: Ints = self.model_.assignment.copy()
        self.core_sample_indices_: Ints = np.flatnonzero(self.model_.core)
        self.components_: Floats = rows[self.core_sample_indices_]
        return self

    def fit_predict(self, X: Matrix, y: object = None, sample_weight: Vector | None = None) -> Ints:
        """The cluster of each row, or −1 for noise."""
        return self.fit(X, sample_weight=sample_weight).labels_
