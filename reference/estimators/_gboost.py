"""Gradient boosting, with a step for each leaf."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Literal, Self, get_args

import numpy as np
from sklearn.base import is_classifier
from sklearn.model_selection import train_test_split

from mlcanon.reference import gboost
from mlcanon.reference._core import validate
from mlcanon.reference._core.types import Floats, Ints, Matrix, Real, Vector, Whole
from mlcanon.reference.estimators import _parameters
from mlcanon.reference.estimators._base import Estimator, Regressor
from mlcanon.reference.estimators._growth import Growth
from mlcanon.reference.estimators._labels import Target
from mlcanon.reference.estimators._staged import Staged

_Criterion = Literal["deprecated", "friedman_mse", "squared_error"]
_OfClasses = Literal["log_loss", "exponential"]
_OfNumbers = Literal["squared_error", "absolute_error", "huber", "quantile"]


@dataclass(eq=False, repr=False, kw_only=True)
class _Parameters(Growth):
    learning_rate: Real = 0.1
    n_estimators: Whole = 100
    subsample: Real = 1.0
    criterion: _Criterion = "deprecated"
    max_depth: Whole | None = 3
    random_state: _parameters.RandomState = None
    verbose: int = 0
    validation_fraction: Real = 0.1
    n_iter_no_change: Whole | None = None
    tol: Real = 1e-4


class _GradientBoosting(_Parameters, Estimator):
    model_: gboost.TrainedModel

    _settings: ClassVar = {"rate": "learning_rate", "held_out": "chosen by validation_fraction"}

    def _boost(
        self,
        rows: Floats,
        targets: Floats | Ints,
        loss: _OfClasses | _OfNumbers | Literal["softmax"],
        weights: Floats | None,
        share: float = 0.5,
    ) -> None:
        validate.word("criterion", self.criterion, get_args(_Criterion))  # all choose alike
        fraction = validate.real("validation_fraction", self.validation_fraction, above=0, below=1)
        (n, d), held_out, patience = rows.shape, None, 1
        draws = (self.subsample, self.max_features, self.n_iter_no_change) != (1, None, None)
        seed = _parameters.seed(self.random_state, draws)
        if self.n_iter_no_change is not None:
            patience = _parameters.count("n_iter_no_change", self.n_iter_no_change)
            strata = None if loss in get_args(_OfNumbers) else targets
            fitted, held_out = train_test_split(
                np.arange(n), test_size=fraction, random_state=seed % 2**32, stratify=strata
            )
            n = len(fitted)
        # scikit-learn reports the mean squared error, and the binomial deviance.
        factor, growth = 2 if loss in ("squared_error", "log_loss") else 1, self._growth(n, d)
        self.model_ = model = gboost.train(
            rows,
            targets,
            loss,
            seed,
            rounds=_parameters.count("n_estimators", self.n_estimators),
            rate=validate.real("learning_rate", self.learning_rate, at_least=0),
            sample_weight=weights,
            share=share,
            subsample=self.subsample,
            held_out=held_out,
            patience=patience,
            tolerance=validate.real("tol", self.tol, at_least=0) / factor,
            progress=bool(self.verbose),
            **growth,
        )
        self.train_score_, self.n_estimators_ = factor * model.losses, len(model.losses)
        self.feature_importances_, self.max_features_ = model.importances, growth["features"]
        self.n_trees_per_iteration_ = int(np.size(model.initial))
        for name in "oob_scores_", "oob_score_", "oob_improvement_":
            self.__dict__.pop(name, None)
        if len(scores := factor * model.out_of_bag_losses):
            self.oob_scores_, self.oob_score_ = scores[1:], float(scores[-1])
            self.oob_improvement_ = -np.diff(scores)

    def apply(self, X: Matrix) -> Ints:
        """The number of each row's leaf in each round, and for a classifier in each tree."""
        with self._querying(X) as rows:
            if not hasattr(self.model_, "leaves"):
                raise ValueError("this model was pickled by a release without apply: fit it again")
            leaves = self.model_.leaves(rows).transpose(2, 0, 1)
        return leaves if is_classifier(self) else leaves[:, :, 0]


@dataclass(eq=False, repr=False, kw_only=True)
class _ClassifierParameters(_Parameters):
    loss: _OfClasses = "log_loss"


class GradientBoostingClassifier(_ClassifierParameters, Staged, _GradientBoosting):
    """`gboost.train`, with one tree in a round for two classes, and else one for each class.

    Fitted: `classes_`, `n_classes_`, and the attributes of `GradientBoostingRegressor`.
    """

    def fit(self, X: Matrix, y: Target, sample_weight: Vector | None = None) -> Self:
        with self._fitting(X, y) as (rows, targets):
            loss = validate.word("loss", self.loss, get_args(_OfClasses))
            labels = self._encode(targets, sample_weight)
            if (count := len(labels.weighted)) > 2 and loss == "exponential":
                raise ValueError(f"loss='exponential' needs two classes, but y has {count}")
            self._boost(rows, labels.codes, "softmax" if count > 2 else loss, labels.weights)
            self.n_classes_, self._halved = len(self.classes_), loss == "exponential"
        return self

    def _scores(self, rows: Floats) -> Floats:
        return self.model_.predictions(rows).reshape(len(rows), -1)

    def _staged_scores(self, rows: Floats) -> Iterator[Floats]:
        return (F.reshape(len(rows), -1) for F in self.model_.staged(rows))

    def _logits(self, scores: Floats) -> Floats:
        return 2 * scores if self._halved else scores

    def staged_decision_function(self, X: Matrix) -> Iterator[Floats]:
        """`decision_function` after each round, which for two classes is a column."""
        return (F.reshape(len(F), -1) for F in super().staged_decision_function(X))


@dataclass(eq=False, repr=False, kw_only=True)
class _RegressorParameters(_Parameters):
    loss: _OfNumbers = "squared_error"
    alpha: Real = 0.9


class GradientBoostingRegressor(_RegressorParameters, Regressor, _GradientBoosting):
    """`gboost.train`, whose `share` is `alpha`.

    Fitted: `train_score_`, `feature_importances_`, `n_estimators_`, `n_trees_per_iteration_`,
    `max_features_`, and with a subsample `oob_scores_`, `oob_score_` and `oob_improvement_`.
    """

    def fit(self, X: Matrix, y: Vector, sample_weight: Vector | None = None) -> Self:
        with self._fitting(X, y, y_numeric=True) as (rows, targets):
            loss = validate.word("loss", self.loss, get_args(_OfNumbers))
            share = validate.real("alpha", self.alpha, above=0, below=1)
            self._boost(rows, targets, loss, _parameters.weights(sample_weight, len(rows)), share)
        return self

    def staged_predict(self, X: Matrix) -> Iterator[Floats]:
        """`predict` after each round."""
        with self._querying(X) as rows:
            return self.model_.staged(rows)
