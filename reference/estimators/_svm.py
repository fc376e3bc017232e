"""Support vector machines with a kernel."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations
from typing import Literal, Self

import numpy as np

from mlcanon.reference import svm
from mlcanon.reference._core import validate
from mlcanon.reference._core.types import Floats, Ints, Matrix, Real, Sparse, Vector, Whole
from mlcanon.reference.estimators import _parameters
from mlcanon.reference.estimators._base import Regressor
from mlcanon.reference.estimators._classifier import Classifier, each
from mlcanon.reference.estimators._kernel_machine import KernelMachine
from mlcanon.reference.estimators._labels import ClassWeight, Encoding, Target


@dataclass(eq=False, repr=False, kw_only=True)
class _RegressorParameters:
    kernel: Literal["linear", "poly", "rbf"] = "rbf"
    degree: Whole = 3
    gamma: Real | Literal["scale", "auto"] = "scale"
    coef0: Real = 0.0
    tol: Real = 1e-8
    C: Real = 1.0
    epsilon: Real = 0.1
    shrinking: bool = True
    cache_size: Real = 200
    verbose: int = False
    max_iter: Whole = -1


class SVR(_RegressorParameters, KernelMachine, Regressor):
    """`svm.fit_regression`, with gamma, `shrinking` and a sparse X as in `SVC`.

    `tol` bounds the KKT violation as a share of the targets' spread.

    Fitted: `support_`, `support_vectors_`, `n_support_`, `dual_coef_`, `intercept_`, `n_iter_`,
    `fit_status_`, `shape_fit_`, and `coef_` for the linear kernel.
    """

    model_: svm.RegressionModel

    def fit(self, X: Matrix | Sparse, y: Vector, sample_weight: Vector | None = None) -> Self:
        """A row's weight multiplies its C."""
        with self._fitting(X, y, y_numeric=True) as (rows, targets):
            weights = _parameters.weights(sample_weight, len(rows))
            self.model_ = model = self._solve(
                svm.fit_regression,
                rows,
                targets,
                epsilon=self.epsilon,
                gamma=self._width(rows, weights),
                sample_weight=weights,
            )
        self._describe(rows, model.alpha[None], np.zeros(len(rows), np.int64), 1)
        self.intercept_: Floats = np.array([model.b])
        self.n_iter_ = model.iterations
        return self

    @property
    def coef_(self) -> Floats:
        """The slopes, as one row. Raises AttributeError unless the kernel is linear."""
        return self._normals()


@dataclass(eq=False, repr=False, kw_only=True)
class _Parameters:
    C: Real = 1.0
    kernel: Literal["linear", "poly", "rbf"] = "rbf"
    degree: Whole = 3
    gamma: Real | Literal["scale", "auto"] = "scale"
    coef0: Real = 0.0
    shrinking: bool = True
    tol: Real = 1e-8
    cache_size: Real = 200
    class_weight: ClassWeight = None
    verbose: int = False
    max_iter: Whole = -1
    decision_function_shape: Literal["ovr", "ovo"] = "ovr"
    break_ties: bool = False
    random_state: _parameters.RandomState = None


class SVC(_Parameters, KernelMachine, Classifier):
    """`svm.fit` for each pair of classes. The pairs vote.

    As in LIBSVM, a decision of exactly 0 is a vote for the second class, and tied votes go to the
    first. With `break_ties`, `predict` follows `decision_function` instead. `tol` bounds both the
    KKT violation and the relative duality gap. gamma="scale" is one over n_features times the
    variance of X's entries, in which `sample_weight` counts. `shrinking` and `random_state` change
    nothing. A sparse X is made dense. For probabilities, wrap it in `CalibratedClassifierCV`.

    Fitted: `classes_`, `class_weight_`, `support_`, `support_vectors_`, `n_support_`, `dual_coef_`,
    `intercept_`, `n_iter_`, `fit_status_`, `shape_fit_`, and `coef_` for the linear kernel. With
    more than two classes `model_` is a tuple, with a model for each pair, in which the first class
    is +1.
    """

    model_: svm.Model | tuple[svm.Model, ...]

    _needs_two_classes = True

    def fit(self, X: Matrix | Sparse, y: Target, sample_weight: Vector | None = None) -> Self:
        """A row's weight multiplies its C."""
        validate.word("decision_function_shape", self.decision_function_shape, ["ovr", "ovo"])
        _parameters.flag("break_ties", self.break_ties)
        with self._fitting(X, y) as (rows, targets):
            labels = self._encode(targets, sample_weight, self.class_weight)
            # Here, so that a refusal gives the row's place in X, and not in a pair's part of it.
            if len(labels.classes) > 2:
                validate.finite("X", rows)
            gamma = self._width(rows, _parameters.weights(sample_weight, len(rows)))
            self._fit_pairs(rows, labels, gamma)
        self.class_weight_: Floats = labels.factors
        return self

    def _fit_pairs(self, rows: Floats, labels: Encoding, gamma: Real) -> None:
        """The attributes have LIBSVM's layout and signs, as scikit-learn's do."""
        classes, places = len(labels.classes), labels.weighted[labels.codes]
        pairs = list(combinations(range(classes), 2))
        coefficients = np.zeros((classes - 1, len(rows)))
        self.intercept_: Floats = np.zeros(len(pairs))
        self.n_iter_: Ints = np.zeros(len(pairs), dtype=np.int64)
        models, self._solved = [], list[int]()
        for pair, (i, j) in enumerate(pairs):
            first, second = i in labels.weighted, j in labels.weighted
            if not (first and second):
                # Against a class without weight the optimum is w = 0, with a margin of 1.
                self.intercept_[pair] = first - second
                continue
            part = slice(None) if classes == 2 else (places == i) | (places == j)
            signs = np.where(places[part] == (j if classes == 2 else i), 1.0, -1.0)
            weights = None if labels.weights is None else labels.weights[part]
            model = self._solve(svm.fit, rows[part], signs, gamma=gamma, sample_weight=weights)
            opponents = np.where(places[part] == i, j - 1, i)
            coefficients[opponents, np.arange(len(rows))[part]] = model.alpha * signs
            self.intercept_[pair], self.n_iter_[pair] = model.b, model.iterations
            models.append(model)
            self._solved.append(pair)
        self.model_ = models[0] if classes == 2 else tuple(models)
        self._describe(rows, coefficients, places, classes)

    @property
    def coef_(self) -> Floats:
        """The normal of each pair's plane. Raises AttributeError unless the kernel is linear."""
        solved = self._normals()
        normals = np.zeros((len(self.intercept_), self.n_features_in_))
        normals[self._solved] = solved
        return normals

    def decision_function(self, X: Matrix | Sparse) -> Floats:
        """Of two classes, the decision for the second.

        Of more, "ovo" gives each pair's decision for its first class, and "ovr" each class's votes,
        plus less than a third for the sum of its decisions.
        """
        with self._querying(X) as rows:
            decisions = self._decisions(rows)
        if len(self.classes_) == 2:
            return decisions[:, 0]
        return decisions if self.decision_function_shape == "ovo" else self._scores(decisions)

    def _decisions(self, rows: Floats) -> Floats:
        decisions = np.tile(self.intercept_, (len(rows), 1))
        for pair, model in zip(self._solved, each(self.model_), strict=True):
            decisions[:, pair] = model.decision(rows)
        return decisions

    def _tally(self, first: Floats, second: Floats) -> Floats:
        """Each class's total, from what each pair gives its first class and its second."""
        totals = np.zeros((len(self.classes_), len(first)))
        for pair, (i, j) in enumerate(combinations(range(len(self.classes_)), 2)):
            totals[i] += first[:, pair]
            totals[j] += second[:, pair]
        return totals.T

    def _scores(self, decisions: Floats) -> Floats:
        sums, wins = self._tally(decisions, -decisions), np.heaviside(decisions, 1)
        scores: Floats = self._tally(wins, 1 - wins) + sums / (3 * (1 + np.abs(sums)))
        return scores

    def _codes(self, rows: Floats) -> Ints:
        decisions = self._decisions(rows)
        if len(self.classes_) == 2:
            return np.heaviside(decisions[:, 0], not self.break_ties).astype(np.int64)
        wins = np.heaviside(decisions, 0)
        scores = self._scores(decisions) if self.break_ties else self._tally(wins, 1 - wins)
        codes: Ints = scores[:, self._weighted].argmax(axis=1)
        return codes
