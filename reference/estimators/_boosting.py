"""AdaBoost and gradient boosting. Neither draws anything at random."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import numpy as np

from mlcanon.reference import adaboost, gboost
from mlcanon.reference._core import validate
from mlcanon.reference._core.types import Bools, Floats, Matrix, Real, Vector, Whole
from mlcanon.reference.estimators import _parameters
from mlcanon.reference.estimators._base import Estimator, Regressor
from mlcanon.reference.estimators._classifier import OneAgainstRest, each, one_against_rest
from mlcanon.reference.estimators._labels import Target


@dataclass(eq=False, repr=False, kw_only=True)
class _AdaBoostParameters:
    n_estimators: Whole = 50
    max_depth: Whole = 1
    criterion: Literal["gini", "entropy", "misclassification"] = "gini"
    verbose: int = 0


class AdaBoostClassifier(_AdaBoostParameters, OneAgainstRest):
    """`adaboost.fit`, on trees of this `max_depth` and `criterion`. Fitted: `classes_`.

    The decision is Σαh, which is half the log-odds. Several classes are each fitted against the
    rest, and `model_` is then a tuple.
    """

    model_: adaboost.Model | tuple[adaboost.Model, ...]

    _log_odds_per_score = 2.0

    def fit(self, X: Matrix, y: Target) -> Self:
        with self._fitting(X, y) as (rows, targets):

            def fit(chosen: Bools) -> adaboost.Model:
                return adaboost.fit(
                    rows,
                    np.where(chosen, 1.0, -1.0),
                    _parameters.count("n_estimators", self.n_estimators),
                    max_depth=self.max_depth,
                    criterion=self.criterion,
                    progress=bool(self.verbose),
                )

            self.model_ = one_against_rest(self._encode(targets), fit)
        return self


@dataclass(eq=False, repr=False, kw_only=True)
class _GradientParameters:
    learning_rate: Real = 0.1
    n_estimators: Whole = 100
    max_depth: Whole | None = 3
    verbose: int = 0


class _GradientBoosting(_GradientParameters, Estimator):
    _settings: ClassVar = {"rate": "learning_rate"}

    def _boost(
        self,
        rows: Floats,
        targets: Vector,
        loss: Literal["squared_error", "absolute_error", "log_loss"],
        weights: Floats | None,
    ) -> gboost.Model:
        rounds = _parameters.count("n_estimators", self.n_estimators)
        rate = validate.positive("learning_rate", self.learning_rate)
        return gboost.fit(
            rows, targets, loss, rounds, self.max_depth, rate, weights, progress=bool(self.verbose)
        )


class GradientBoostingClassifier(OneAgainstRest, _GradientBoosting):
    """`gboost.fit` with the log-loss: one exact step for each tree. Fitted: `classes_`.

    Several classes are each fitted against the rest, and `model_` is then a tuple. It warns if a
    tree separates a class, since no finite step is then best.
    """

    model_: gboost.Model | tuple[gboost.Model, ...]

    def fit(self, X: Matrix, y: Target, sample_weight: Vector | None = None) -> Self:
        with self._fitting(X, y) as (rows, targets):
            labels = self._encode(targets, sample_weight)
            self.model_ = one_against_rest(
                labels, lambda chosen: self._boost(rows, chosen, "log_loss", labels.weights)
            )
        return self

    def _scores(self, rows: Floats) -> Floats:
        return np.column_stack([model.predictions(rows) for model in each(self.model_)])


@dataclass(eq=False, repr=False, kw_only=True)
class _RegressorParameters(_GradientParameters):
    loss: Literal["squared_error", "absolute_error"] = "squared_error"


class GradientBoostingRegressor(_RegressorParameters, Regressor, _GradientBoosting):
    """`gboost.fit`: one exact step for each tree."""

    model_: gboost.Model

    def fit(self, X: Matrix, y: Vector, sample_weight: Vector | None = None) -> Self:
        loss = validate.word("loss", self.loss, ["squared_error", "absolute_error"])
        with self._fitting(X, y, y_numeric=True) as (rows, targets):
            weights = _parameters.weights(sample_weight, len(rows))
            self.model_ = self._boost(rows, targets, loss, weights)
        return self
