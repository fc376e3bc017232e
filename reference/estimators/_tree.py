"""Decision trees, and what forests share with them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from mlcanon.reference import tree
from mlcanon.reference._core import validate
from mlcanon.reference._core.types import Floats, Ints, Matrix, Vector
from mlcanon.reference.estimators import _parameters
from mlcanon.reference.estimators._base import Estimator, Regressor
from mlcanon.reference.estimators._classifier import Probabilistic
from mlcanon.reference.estimators._growth import Growth
from mlcanon.reference.estimators._labels import ClassWeight, Target
from mlcanon.reference.estimators._parameters import RandomState

# Both choose the same splits.
SQUARED_ERRORS = ["squared_error", "friedman_mse"]


class OfTrees(Estimator):
    """X may hold NaN, at prediction also where it had none at the fit."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @property
    def n_outputs_(self) -> int:
        check_is_fitted(self)
        return 1

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of the weighted falls in impurity."""
        check_is_fitted(self)
        return np.asarray(self.model_.importances)

    def apply(self, X: Matrix) -> Ints:
        """The number of each row's leaf, for a forest with a column for each tree."""
        with self._querying(X) as rows:
            return np.asarray(self.model_.leaves(rows).T)


class OfClasses(Probabilistic):
    @property
    def n_classes_(self) -> int:
        return len(self.classes_)


@dataclass(eq=False, repr=False, kw_only=True)
class _Parameters(Growth):
    splitter: Literal["best"] = "best"
    random_state: RandomState = None


class _Tree(_Parameters, OfTrees):
    model_: tree.Model

    def _grow(
        self,
        rows: Floats,
        y: Vector,
        criterion: Literal["gini", "entropy", "misclassification", "gain_ratio", "squared_error"],
        weights: Floats | None,
    ) -> None:
        validate.word("splitter", self.splitter, ["best"])
        growth = self._growth(*rows.shape)
        self.max_features_ = growth["features"]
        seed = _parameters.seed(self.random_state, self.max_features_ < rows.shape[1])
        self.model_ = tree.fit(
            rows, y, criterion, sample_weight=weights, missing=True, seed=seed, **growth
        )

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


@dataclass(eq=False, repr=False, kw_only=True)
class _ClassifierParameters(_Parameters):
    criterion: Literal["gini", "entropy", "log_loss", "misclassification", "gain_ratio"] = "gini"
    class_weight: ClassWeight = None


class DecisionTreeClassifier(_ClassifierParameters, OfClasses, _Tree):
    """`tree.fit`. Fitted: `classes_`, `feature_importances_`; the nodes are in `model_`."""

    def fit(self, X: Matrix, y: Target, sample_weight: Vector | None = None) -> Self:
        with self._fitting(X, y) as (rows, targets):
            criteria = ["gini", "entropy", "log_loss", "misclassification", "gain_ratio"]
            given = validate.word("criterion", self.criterion, criteria)
            labels = self._encode(targets, sample_weight, self.class_weight)
            criterion = "entropy" if given == "log_loss" else given
            self._grow(rows, labels.codes, criterion, labels.weights)
        return self


@dataclass(eq=False, repr=False, kw_only=True)
class _RegressorParameters(_Parameters):
    criterion: Literal["squared_error", "friedman_mse"] = "squared_error"


class DecisionTreeRegressor(_RegressorParameters, Regressor, _Tree):
    """`tree.fit`. Fitted: `feature_importances_`; the nodes are in `model_`."""

    def fit(self, X: Matrix, y: Vector, sample_weight: Vector | None = None) -> Self:
        with self._fitting(X, y, y_numeric=True) as (rows, targets):
            validate.word("criterion", self.criterion, SQUARED_ERRORS)
            weights = _parameters.weights(sample_weight, len(rows))
            self._grow(rows, targets, "squared_error", weights)
        return self
