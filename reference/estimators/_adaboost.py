"""AdaBoost, by SAMME on decision trees."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import ClassVar, Literal, Self

import numpy as np
from sklearn import tree
from sklearn.metrics import accuracy_score

from mlcanon.reference import adaboost
from mlcanon.reference._core import validate
from mlcanon.reference._core.types import Floats, Matrix, Real, Vector, Whole
from mlcanon.reference.estimators import _parameters
from mlcanon.reference.estimators._growth import Growth
from mlcanon.reference.estimators._labels import Target
from mlcanon.reference.estimators._staged import Staged
from mlcanon.reference.estimators._tree import DecisionTreeClassifier

Criterion = Literal["gini", "entropy", "misclassification"]


def _settings_of(estimator: object) -> tuple[Growth, Criterion]:
    """A tree's own `random_state` gives way to the ensemble's."""
    kind = type(estimator)
    if kind not in (DecisionTreeClassifier, tree.DecisionTreeClassifier):
        raise ValueError(
            "estimator must be None or a DecisionTreeClassifier, mlcanon's or scikit-learn's, "
            f"but is a {kind.__name__}"
        )
    given = {name: getattr(estimator, name) for name in vars(kind())}
    limits = {one.name: given.pop(one.name) for one in fields(Growth) if one.name in given}
    criterion = given.pop("criterion")
    for name, value in given.items():
        if name != "random_state" and not np.array_equal(value, getattr(kind(), name)):
            raise ValueError(f"estimator must leave {name} at its default, but has {value!r}")
    return Growth(**limits), "entropy" if criterion == "log_loss" else criterion


def _decision(scores: Floats) -> Floats:
    """The mean of votes that count 1 for a class, and −1/(K − 1) against each of the others.

    Of two classes, it is the second one's less the first one's.
    """
    K, totals = scores.shape[1], scores.sum(axis=1, keepdims=True)
    leads = 2 * (scores[:, 1:] - scores[:, :1]) if K == 2 else scores - (totals - scores) / (K - 1)
    return np.asarray(leads / np.where(totals > 0, totals, 1))


@dataclass(eq=False, repr=False)
class _Parameters:
    estimator: object = None
    _: KW_ONLY
    n_estimators: Whole = 50
    learning_rate: Real = 1.0
    random_state: _parameters.RandomState = None
    max_depth: Whole = 1
    criterion: Criterion = "gini"
    verbose: int = 0


class AdaBoostClassifier(_Parameters, Staged):
    """`adaboost.fit_multiclass`, on trees like `estimator`, which is a `DecisionTreeClassifier`.

    Without one, `max_depth` and `criterion` describe the trees. A tree that makes no error ends the
    run, with the weight 1. Fitted: `classes_`, `n_classes_`, `feature_importances_`, and
    `estimator_weights_` and `estimator_errors_`, which are 0 and 1 for rounds that were not run.
    """

    model_: adaboost.MulticlassModel

    _settings: ClassVar = {"rate": "learning_rate"}

    def _learner(self) -> tuple[Growth, Criterion]:
        if self.estimator is None:
            return Growth(max_depth=self.max_depth), self.criterion
        if (self.max_depth, self.criterion) != (_Parameters.max_depth, _Parameters.criterion):
            raise ValueError("max_depth and criterion must be set on estimator, where it is given")
        return _settings_of(self.estimator)

    def fit(self, X: Matrix, y: Target, sample_weight: Vector | None = None) -> Self:
        with self._fitting(X, y) as (rows, targets):
            rounds = _parameters.count("n_estimators", self.n_estimators)
            (growth, criterion), labels = self._learner(), self._encode(targets, sample_weight)
            model = adaboost.fit_multiclass(
                rows,
                labels.codes,
                rounds,
                validate.positive("learning_rate", self.learning_rate),
                labels.weights,
                criterion=criterion,
                seed=_parameters.seed(self.random_state, growth.max_features is not None),
                progress=bool(self.verbose),
                **growth._growth(*rows.shape),
            )
            # Were it to decide alone, one deep tree would take the place of the whole ensemble.
            self.model_ = replace(model, alphas=np.where(model.errors > 0, model.alphas, 1.0))
            unused = 0, rounds - len(model.errors)
            self.estimator_weights_ = np.pad(self.model_.alphas, unused)
            self.estimator_errors_ = np.pad(model.errors, unused, constant_values=1)
            self.feature_importances_ = self.model_.importances
            self.n_classes_ = len(self.classes_)
        return self

    def _scores(self, rows: Floats) -> Floats:
        return _decision(self.model_.scores(rows))

    def _staged_scores(self, rows: Floats) -> Iterator[Floats]:
        return map(_decision, self.model_.staged(rows))

    def _logits(self, scores: Floats) -> Floats:
        return scores / (len(self._weighted) - 1)

    def staged_score(
        self, X: Matrix, y: Target, sample_weight: Vector | None = None
    ) -> Iterator[float]:
        """`score` after each round."""
        stages = self.staged_predict(X)
        return (accuracy_score(y, labels, sample_weight=sample_weight) for labels in stages)
