"""The three naive Bayes classifiers."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy.special import log_softmax
from sklearn.utils import Tags, assert_all_finite

from mlcanon.reference import bayes
from mlcanon.reference._core import validate
from mlcanon.reference._core.types import Counts, Floats, Ints, Matrix, Real, Vector
from mlcanon.reference.estimators import _parameters
from mlcanon.reference.estimators._classifier import Probabilistic
from mlcanon.reference.estimators._labels import Encoding, Target


class _Bayes(Probabilistic):
    """The reference's priors are the classes' shares. Given ones reweight its posterior."""

    model_: bayes.GaussianModel | bayes.DiscreteModel

    def _set_priors(self, name: str, given: Vector | None, labels: Encoding) -> Floats:
        """The prior of every class."""
        totals = np.bincount(labels.codes, labels.weights).astype(np.float64)
        self.class_count_ = self._by_class(totals, 0.0)
        self._reweighting: Floats | None = None
        if given is None:
            return self._by_class(self.model_.priors, 0.0)
        priors = _parameters.shares(name, given, len(self.classes_))
        kept = _parameters.shares(name, priors[self._weighted], len(totals))
        self._reweighting = kept / self.model_.priors
        return self._by_class(kept, 0.0)

    def _codes(self, rows: Floats) -> Ints:
        if self._reweighting is None:
            return super()._codes(rows)
        return np.asarray(self._probabilities(rows).argmax(axis=1))

    def _probabilities(self, rows: Floats) -> Floats:
        if self._reweighting is None:
            return super()._probabilities(rows)
        return np.exp(self._log_probabilities(rows))

    def _log_probabilities(self, rows: Floats) -> Floats:
        scores = self.model_._scores(self._features(rows))
        factors = np.ones(scores.shape[1]) if self._reweighting is None else self._reweighting
        scores[:, factors == 0] = -np.inf
        self.model_._decide(scores, normalize=False)  # refuses a row that no class can score
        scores -= scores.max(axis=1, keepdims=True)
        return np.asarray(log_softmax(scores + np.log(factors + (factors == 0)), axis=1))


class GaussianNB(_Bayes):
    """`bayes.fit_gaussian`, with `var_smoothing` times the largest column variance added to all.

    `sample_weight` counts in that variance, and it is taken as 1 if no column varies.

    Fitted: `classes_`, `class_count_`, `class_prior_`, `theta_`, `var_` and `epsilon_`.
    """

    model_: bayes.GaussianModel

    _settings: ClassVar = {"added_variance": "set by var_smoothing"}

    def __init__(self, *, priors: Vector | None = None, var_smoothing: Real = 1e-9) -> None:
        self.priors = priors
        self.var_smoothing = var_smoothing

    def fit(self, X: Matrix, y: Target, sample_weight: Vector | None = None) -> Self:
        smoothing = validate.real("var_smoothing", self.var_smoothing, at_least=0)
        with self._fitting(X, y) as (rows, targets):
            labels = self._encode(targets, sample_weight)
            # The least variance that the reference takes lets a constant column through.
            least = sys.float_info.min if smoothing else 0.0
            model = bayes.fit_gaussian(rows, labels.codes, labels.weights, added_variance=least)
            self.epsilon_ = 0.0
            if smoothing:
                gaps = model.means - model.means[0]
                variances = model.variances - least + np.square(gaps - model.priors @ gaps)
                self.epsilon_ = smoothing * (float((model.priors @ variances).max()) or 1.0)
                model = model.widened(self.epsilon_)
            self.model_ = model
            self.class_prior_ = self._set_priors("priors", self.priors, labels)
            self.theta_ = self._by_class(model.means, np.nan)
            self.var_ = self._by_class(model.variances, np.nan)
        return self


@dataclass(eq=False, repr=False, kw_only=True)
class _Parameters:
    alpha: Real = 1.0
    force_alpha: bool = True
    fit_prior: bool = True
    class_prior: Vector | None = None


# The least `alpha` without `force_alpha`.
_LEAST_ALPHA = 1e-10


class _Discrete(_Parameters, _Bayes):
    model_: bayes.DiscreteModel

    # The reference converts X itself, and a copy as floats would be wasted on `binarize`.
    _layout: ClassVar = {"dtype": "numeric", "accept_sparse": "csr"}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        # The tag asks about continuous clusters, which are neither counts nor bits.
        tags.classifier_tags.poor_score = True
        return tags

    def _count(self, features: Floats, labels: Encoding, alpha: float) -> bayes.DiscreteModel:
        raise NotImplementedError

    def fit(self, X: Counts, y: Target, sample_weight: Vector | None = None) -> Self:
        priors, learnt = self.class_prior, _parameters.flag("fit_prior", self.fit_prior)
        with self._fitting(X, y) as (rows, targets):
            forced = _parameters.flag("force_alpha", self.force_alpha)
            alpha = max(
                validate.real("alpha", self.alpha, at_least=0), 0 if forced else _LEAST_ALPHA
            )
            labels = self._encode(targets, sample_weight)
            self.model_ = self._count(self._features(rows), labels, alpha)
            self.feature_count_ = self._by_class(np.array(self.model_._counts), 0.0)
            if priors is None and not learnt:
                priors = np.full(len(self.classes_), 1 / len(self.classes_))
            shares = self._set_priors("class_prior", priors, labels)
            with np.errstate(divide="ignore"):
                self.class_log_prior_: Floats = np.log(shares)
                logs = np.log(self.model_.feature_probabilities)
            self.feature_log_prob_ = self._by_class(logs, np.nan)
        return self


class MultinomialNB(_Discrete):
    """`bayes.fit_multinomial`. X may be sparse, and alpha=0 gives the limit.

    Fitted: `classes_`, `class_count_`, `class_log_prior_`, `feature_count_` and
    `feature_log_prob_`.
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags

    def _count(self, features: Floats, labels: Encoding, alpha: float) -> bayes.DiscreteModel:
        return bayes.fit_multinomial(features, labels.codes, alpha, labels.weights)


@dataclass(eq=False, repr=False, kw_only=True)
class _BernoulliParameters(_Parameters):
    binarize: Real | None = 0.0


class BernoulliNB(_BernoulliParameters, _Discrete):
    """`bayes.fit_bernoulli` on X > `binarize`, or with None on X. X may be sparse.

    Fitted: `classes_`, `class_count_`, `class_log_prior_`, `feature_count_` and
    `feature_log_prob_`.
    """

    def _features(self, rows: Floats) -> Floats:
        if self.binarize is None:
            return rows
        # A negative threshold would fill a sparse matrix.
        sparse = validate.is_sparse(rows)
        threshold = validate.real("binarize", self.binarize, at_least=0 if sparse else None)
        assert_all_finite(rows, input_name="X")  # a comparison would hide NaN from the reference
        # scipy sorts a matrix in place to compare it.
        unsorted = not getattr(rows, "has_canonical_format", True)
        return (rows.copy() if unsorted else rows) > threshold  # type: ignore[return-value]

    def _count(self, features: Floats, labels: Encoding, alpha: float) -> bayes.DiscreteModel:
        return bayes.fit_bernoulli(features, labels.codes, alpha, labels.weights)
