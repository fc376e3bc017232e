"""Random forests."""

from __future__ import annotations

import math
import numbers
from dataclasses import KW_ONLY, dataclass
from typing import Literal, Self, TypeAlias

import numpy as np

from mlcanon.reference import forest
from mlcanon.reference._core import validate
from mlcanon.reference._core.types import Floats, Ints, Matrix, Real, Vector, Whole
from mlcanon.reference.estimators import _parameters
from mlcanon.reference.estimators._base import Estimator, Regressor
from mlcanon.reference.estimators._classifier import Probabilistic
from mlcanon.reference.estimators._labels import Target
from mlcanon.reference.estimators._parameters import RandomState

MaxFeatures: TypeAlias = Literal["sqrt", "log2"] | Real | None


def _features(max_features: MaxFeatures, d: int) -> int:
    """A whole number is a count, and a float a share."""
    if max_features is None:
        return d
    if isinstance(max_features, str):
        root = validate.word("max_features", max_features, ["sqrt", "log2"]) == "sqrt"
        return forest.features_classification(d) if root else max(1, int(math.log2(d)))
    if isinstance(max_features, numbers.Integral):
        return validate.whole("max_features", max_features, at_least=1, at_most=d)
    return max(1, int(d * validate.real("max_features", max_features, above=0, at_most=1)))


@dataclass(eq=False, repr=False)
class _Parameters:
    n_estimators: Whole = 100
    _: KW_ONLY
    max_depth: Whole | None = None
    max_features: MaxFeatures = "sqrt"
    random_state: RandomState = None
    verbose: int = 0


class _Forest(_Parameters, Estimator):
    model_: forest.Model

    def _grow(
        self, rows: Floats, targets: Vector, task: Literal["classification", "regression"]
    ) -> None:
        self.model_ = forest.fit(
            rows,
            targets,
            task,
            _parameters.count("n_estimators", self.n_estimators),
            _parameters.seed(self.random_state),
            features=_features(self.max_features, rows.shape[1]),
            max_depth=self.max_depth,
            progress=bool(self.verbose),
        )


class RandomForestClassifier(Probabilistic, _Forest):
    """`forest.fit`. Fitted: `classes_`.

    A probability is the mean over trees of the class's share in the row's leaf, and `predict` gives
    the most probable class. `model_.labels` is the trees' vote, which may differ.
    """

    def fit(self, X: Matrix, y: Target) -> Self:
        with self._fitting(X, y) as (rows, targets):
            self._grow(rows, self._encode(targets).codes, "classification")
        return self

    def _probabilities(self, rows: Floats) -> Floats:
        return self.model_.leaf_shares(rows)

    def _codes(self, rows: Floats) -> Ints:
        return np.asarray(self._probabilities(rows).argmax(axis=1))


@dataclass(eq=False, repr=False, kw_only=True)
class _RegressorParameters(_Parameters):
    max_features: MaxFeatures = 1.0


class RandomForestRegressor(_RegressorParameters, Regressor, _Forest):
    """`forest.fit`. As in scikit-learn, a split looks at every feature by default."""

    def fit(self, X: Matrix, y: Vector) -> Self:
        with self._fitting(X, y, y_numeric=True) as (rows, targets):
            self._grow(rows, targets, "regression")
        return self
