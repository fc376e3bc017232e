"""Random forests."""

from __future__ import annotations

import numbers
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Literal, Self

import numpy as np
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils.validation import check_is_fitted

from mlcanon.reference import forest
from mlcanon.reference._core import convergence, validate
from mlcanon.reference._core.types import Floats, Ints, Matrix, Real, Vector, Whole
from mlcanon.reference.estimators import _parameters
from mlcanon.reference.estimators._base import Regressor
from mlcanon.reference.estimators._growth import Growth, MaxFeatures
from mlcanon.reference.estimators._labels import ClassWeight, Target
from mlcanon.reference.estimators._parameters import RandomState
from mlcanon.reference.estimators._tree import SQUARED_ERRORS, OfClasses, OfTrees


@dataclass(eq=False, repr=False)
class _Parameters(Growth):
    n_estimators: Whole = 100
    _: KW_ONLY
    max_features: MaxFeatures = "sqrt"
    bootstrap: bool = True
    oob_score: bool | Callable[..., float] = False
    n_jobs: Whole | None = None
    random_state: RandomState = None
    verbose: int = 0
    max_samples: Real | None = None


class _Forest(_Parameters, OfTrees):
    model_: forest.Model

    @property
    def estimators_samples_(self) -> list[Ints]:
        """The rows that each tree drew."""
        check_is_fitted(self)
        return list(self.model_.samples)

    def _draws(self, weight: float) -> int | None:
        """A whole `max_samples` is a count, and a float a share of the rows' weight."""
        if self.max_samples is None:
            return None
        if isinstance(self.max_samples, numbers.Integral):
            return _parameters.count("max_samples", self.max_samples)
        share = validate.positive("max_samples", self.max_samples)
        draws = max(1, int(validate.real("max_samples times the weight", share * weight)))
        if draws < 10:
            message = f"max_samples={share} of a weight of {weight:g} gives each tree {draws} rows"
            convergence.emit(f"{message}: give a whole number of rows instead", UserWarning)
        return draws

    def _grow(
        self,
        rows: Floats,
        targets: Vector,
        weights: Floats | None,
        criterion: Literal["gini", "entropy"] | None = None,
        balanced: bool = False,
    ) -> None:
        """No criterion means regression."""
        for name in "oob_score_", "oob_decision_function_", "oob_prediction_":
            if hasattr(self, name):
                delattr(self, name)
        bootstrap = _parameters.flag("bootstrap", self.bootstrap)
        scores = callable(self.oob_score) or _parameters.flag("oob_score", self.oob_score)
        if not bootstrap and (scores or self.max_samples is not None):
            raise ValueError(f"{'oob_score' if scores else 'max_samples'} needs bootstrap=True")
        self.model_ = forest.fit(
            rows,
            targets,
            "classification" if criterion else "regression",
            _parameters.count("n_estimators", self.n_estimators),
            _parameters.seed(self.random_state),
            weights,
            criterion=criterion,
            missing=True,
            bootstrap=bootstrap,
            draws=self._draws(len(rows) if weights is None else weights.sum()),
            balanced=balanced,
            progress=bool(self.verbose),
            **self._growth(*rows.shape),
        )

    def _score_out_of_bag(
        self, y: Floats | Ints, answers: Floats, usual: Callable[..., float]
    ) -> None:
        """The answers are the predictions, or the shares of the classes that y numbers."""
        known = ~np.isnan(answers.reshape(len(y), -1)).any(axis=1)
        if not known.all():
            convergence.emit(
                f"Some inputs do not have OOB scores: every tree drew {np.count_nonzero(~known)} "
                "of the rows, so they get NaN and oob_score_ leaves them out. Raise n_estimators.",
                UserWarning,
            )
        score = self.oob_score if callable(self.oob_score) else usual
        predictions = answers[known] if answers.ndim == 1 else answers[known].argmax(axis=1)
        self.oob_score_ = score(y[known], predictions) if known.any() else np.nan


@dataclass(eq=False, repr=False, kw_only=True)
class _ClassifierParameters(_Parameters):
    criterion: Literal["gini", "entropy", "log_loss"] = "gini"
    class_weight: ClassWeight | Literal["balanced_subsample"] = None


class RandomForestClassifier(_ClassifierParameters, OfClasses, _Forest):
    """`forest.fit`. Fitted: `classes_`, `feature_importances_`, `estimators_samples_`, and under
    `oob_score` also `oob_score_` and `oob_decision_function_`.

    A probability is the mean over trees of the class's share in the row's leaf, and `predict` gives
    the most probable class. `model_.labels` is the trees' vote, which may differ.
    """

    def fit(self, X: Matrix, y: Target, sample_weight: Vector | None = None) -> Self:
        with self._fitting(X, y) as (rows, targets):
            given = validate.word("criterion", self.criterion, ["gini", "entropy", "log_loss"])
            by_class = None if self.class_weight == "balanced_subsample" else self.class_weight
            labels = self._encode(targets, sample_weight, by_class)
            criterion = "entropy" if given == "log_loss" else given
            balanced = by_class is not self.class_weight
            self._grow(rows, labels.codes, labels.weights, criterion, balanced)
            if self.oob_score:
                shares = self._by_class(self.model_.out_of_bag(rows), 0.0, axis=1)
                self.oob_decision_function_ = shares
                places = np.searchsorted(self.classes_, targets)
                self._score_out_of_bag(places, shares, accuracy_score)
        return self

    def _probabilities(self, rows: Floats) -> Floats:
        return self.model_.leaf_shares(rows)

    def _codes(self, rows: Floats) -> Ints:
        return np.asarray(self._probabilities(rows).argmax(axis=1))


@dataclass(eq=False, repr=False, kw_only=True)
class _RegressorParameters(_Parameters):
    criterion: Literal["squared_error", "friedman_mse"] = "squared_error"
    max_features: MaxFeatures = 1.0


class RandomForestRegressor(_RegressorParameters, Regressor, _Forest):
    """`forest.fit`. Fitted: `feature_importances_`, `estimators_samples_`, and under `oob_score`
    also `oob_score_` and `oob_prediction_`.

    As in scikit-learn, a split looks at every feature by default.
    """

    def fit(self, X: Matrix, y: Vector, sample_weight: Vector | None = None) -> Self:
        with self._fitting(X, y, y_numeric=True) as (rows, targets):
            validate.word("criterion", self.criterion, SQUARED_ERRORS)
            self._grow(rows, targets, _parameters.weights(sample_weight, len(rows)))
            if self.oob_score:
                self.oob_prediction_ = self.model_.out_of_bag(rows)
                self._score_out_of_bag(targets, self.oob_prediction_, r2_score)
        return self
