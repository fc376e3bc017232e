"""Decision trees. They draw nothing at random: of equal splits, the first is taken."""

from __future__ import annotations

from typing import Literal, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from mlcanon.reference import tree
from mlcanon.reference._core import validate
from mlcanon.reference._core.types import Matrix, Vector, Whole
from mlcanon.reference.estimators import _parameters
from mlcanon.reference.estimators._base import Estimator, Regressor
from mlcanon.reference.estimators._classifier import Probabilistic
from mlcanon.reference.estimators._labels import Target


class _Tree(Estimator):
    model_: tree.Model

    def get_depth(self) -> int:
        """The most splits between the root and a leaf."""
        check_is_fitted(self)
        left, right = self.model_.left, self.model_.right
        depth, level = 0, np.zeros(1, dtype=np.int64)
        while len(inner := level[left[level] >= 0]):
            depth, level = depth + 1, np.concatenate([left[inner], right[inner]])
        return depth

    def get_n_leaves(self) -> int:
        check_is_fitted(self)
        return int(np.count_nonzero(self.model_.left < 0))


class DecisionTreeClassifier(Probabilistic, _Tree):
    """`tree.fit`. Fitted: `classes_`; the nodes are in `model_`."""

    def __init__(
        self,
        *,
        criterion: Literal["gini", "entropy", "misclassification", "gain_ratio"] = "gini",
        max_depth: Whole | None = None,
    ) -> None:
        self.criterion = criterion
        self.max_depth = max_depth

    def fit(self, X: Matrix, y: Target, sample_weight: Vector | None = None) -> Self:
        criteria = ["gini", "entropy", "misclassification", "gain_ratio"]
        criterion = validate.word("criterion", self.criterion, criteria)
        with self._fitting(X, y) as (rows, targets):
            labels = self._encode(targets, sample_weight)
            self.model_ = tree.fit(rows, labels.codes, criterion, self.max_depth, labels.weights)
        return self


class DecisionTreeRegressor(Regressor, _Tree):
    """`tree.fit` with the squared error. The nodes are in `model_`."""

    def __init__(self, *, max_depth: Whole | None = None) -> None:
        self.max_depth = max_depth

    def fit(self, X: Matrix, y: Vector, sample_weight: Vector | None = None) -> Self:
        with self._fitting(X, y, y_numeric=True) as (rows, targets):
            weights = _parameters.weights(sample_weight, len(rows))
            self.model_ = tree.fit(rows, targets, "squared_error", self.max_depth, weights)
        return self
