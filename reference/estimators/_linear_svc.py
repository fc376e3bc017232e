"""The linear support vector classifier with a squared hinge."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import Literal, Self

import numpy as np

from mlcanon.reference import svm
from mlcanon.reference._core import validate
from mlcanon.reference._core.types import Counts, Floats, Ints, Real, Vector, Whole
from mlcanon.reference.estimators import _parameters, _planes
from mlcanon.reference.estimators._classifier import Classifier, best, each
from mlcanon.reference.estimators._labels import ClassWeight, Target, encode


@dataclass(eq=False, repr=False)
class _Parameters:
    penalty: Literal["l2"] = "l2"
    loss: Literal["squared_hinge"] = "squared_hinge"
    _: KW_ONLY
    dual: bool | Literal["auto"] = "auto"
    tol: Real = 1e-9
    C: Real = 1.0
    multi_class: Literal["ovr"] = "ovr"
    fit_intercept: bool = True
    intercept_scaling: Real = 1
    class_weight: ClassWeight = None
    verbose: int = 0
    random_state: _parameters.RandomState = None
    max_iter: Whole = 500


class LinearSVC(_Parameters, _planes.Planar, Classifier):
    """`svm.fit_squared_hinge` through the origin. X may be sparse.

    The intercept is penalised, as the coefficient of a column of `intercept_scaling`, which
    `model_` takes last. Several classes are each fitted against the rest, and `model_` is then a
    tuple; as in LIBLINEAR, a class's weight counts only in its own fit. `tol` bounds the relative
    change of the last Newton step. `dual` and `random_state` cannot change the optimum.

    Fitted: `classes_`, `coef_`, `intercept_` and `n_iter_`.
    """

    model_: svm.SquaredHingeModel | tuple[svm.SquaredHingeModel, ...]

    _needs_two_classes = True

    def fit(self, X: Counts, y: Target, sample_weight: Vector | None = None) -> Self:
        with self._fitting(X, y) as (rows, targets):
            self._check_flags()
            for name, only in ("penalty", "l2"), ("loss", "squared_hinge"), ("multi_class", "ovr"):
                validate.word(name, getattr(self, name), [only])
            if self.dual != "auto":
                _parameters.flag("dual", self.dual)
            stop = _parameters.stopping(self.tol, self.max_iter, self.verbose)
            scaling = validate.positive("intercept_scaling", self.intercept_scaling)
            self._constant = scaling if self.fit_intercept else 0.0
            features = self._features(rows)
            labels = self._encode(targets, sample_weight, self.class_weight)
            plain = encode(targets, sample_weight, None)
            own, rest = (
                validate.sample_weight(one.weights, len(targets)) for one in (labels, plain)
            )
            if len(plain.weighted) == 2:
                rest = own

            def fit(code: int) -> svm.SquaredHingeModel:
                chosen = (labels.codes == code) & (own > 0)
                signs, weights = np.where(chosen, 1.0, -1.0), np.where(chosen, own, rest)
                return svm.fit_squared_hinge(features, signs, self.C, weights, False, **stop)

            codes = range(len(labels.weighted))
            self.model_ = fit(1) if len(labels.classes) == 2 else tuple(map(fit, codes))
        models = each(self.model_)
        planes = np.array([model.w for model in models])
        self.coef_: Floats = self._by_class(planes[:, : self.n_features_in_], 0.0)
        self.intercept_: Floats | float = (
            self._by_class(self._constant * planes[:, -1], -np.inf) if self._constant else 0.0
        )
        self.n_iter_: int = max(model.iterations for model in models)
        return self

    def _features(self, rows: Floats) -> Floats:
        return _planes.with_constant(rows, self._constant)

    def _scores(self, rows: Floats) -> Floats:
        features = self._features(rows)
        return np.column_stack([model.decision(features) for model in each(self.model_)])

    def decision_function(self, X: Counts) -> Floats:
        """The score of the second of two classes, or else of each class against the rest."""
        with self._querying(X) as rows:
            scores = self._scores(rows)
        return scores[:, 0] if scores.shape[1] == 1 else self._by_class(scores, -np.inf, axis=1)

    def _codes(self, rows: Floats) -> Ints:
        return best(self._scores(rows))
