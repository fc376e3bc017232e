"""Linear and logistic regression."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Literal, Self, TypeAlias, get_args

import numpy as np
from sklearn.utils import Tags

from mlcanon.reference import linear, logistic
from mlcanon.reference._core import sparse, validate
from mlcanon.reference._core.types import Counts, Floats, Ints, Real, Vector, Whole
from mlcanon.reference._numerics.rounding import EPS
from mlcanon.reference.estimators import _parameters, _planes
from mlcanon.reference.estimators._classifier import Scored, each
from mlcanon.reference.estimators._labels import ClassWeight, Target
from mlcanon.reference.estimators._parameters import RandomState

Penalty: TypeAlias = Literal["l2", "l1", "elasticnet", "deprecated"]
Solver: TypeAlias = Literal["lbfgs", "liblinear", "newton-cg", "newton-cholesky", "sag", "saga"]


@dataclass(eq=False, repr=False, kw_only=True)
class _LinearParameters:
    fit_intercept: bool = True
    copy_X: bool = True
    n_jobs: Whole | None = None
    positive: bool = False


class LinearRegression(_LinearParameters, _planes.LeastSquares):
    """`linear.fit`. Of equally good coefficients, it gives the shortest.

    With `positive` it is `linear.fit_elastic_net` without a penalty. X may be sparse, and is never
    changed, whatever `copy_X` is.

    Fitted: `coef_`, `intercept_` and `rank_`. For a 2-dimensional y, `model_` is a tuple with a
    model for each column.
    """

    _ravels = False

    def _solve(self, X: Counts, columns: Floats, weights: Floats | None) -> list[_planes.Fitted]:
        free = self.fit_intercept
        if self.positive:
            return [linear.fit_elastic_net(X, y, 0, 0, weights, free, True) for y in columns]
        return [linear.fit(X, y, weights, free, shortest="raw") for y in columns]

    @property
    def rank_(self) -> int:
        """That of the centred features."""
        model = each(self.model_)[0]
        if not isinstance(model, linear.Model) or model.rank < 0:
            raise AttributeError("rank_ is not known with positive=True, or for a large sparse X")
        return model.rank


def _least_penalty(rows: Floats, weights: Floats | None, l1: float) -> float:
    """An l2 that settles what the data leave open, and moves nothing else.

    It is the rounding of the narrowest column's sum of squares, and a little above that of l1.
    """
    kept = sparse.matrix("X", rows if weights is None else rows[weights > 0])
    spans = kept.max(axis=0) - kept.min(axis=0)
    ranges = np.asarray(spans.data)
    narrowest = min(ranges[ranges > 0].tolist(), default=1.0)
    total = _planes.total_weight(weights, rows.shape[0])
    return min(max(narrowest * (EPS / 16 * total * narrowest + 1e-10 * l1), 1e-300), 1e300)


@dataclass(eq=False, repr=False)
class _LogisticParameters:
    penalty: Penalty | None = "deprecated"
    _: KW_ONLY
    C: Real = 1.0
    l1_ratio: Real | None = 0.0
    dual: bool = False
    tol: Real = 1e-9
    fit_intercept: bool = True
    intercept_scaling: Real = 1
    class_weight: ClassWeight = None
    random_state: RandomState = None
    solver: Solver = "lbfgs"
    max_iter: Whole = 500
    verbose: int = 0
    warm_start: bool = False
    n_jobs: Whole | None = None


class LogisticRegression(_LogisticParameters, _planes.Planar, Scored):
    """`logistic.fit`, or `logistic.fit_multinomial` for several classes. X may be sparse.

    l1 is `l1_ratio`/C, and l2 is the rest of 1/C, so C=inf is maximum likelihood. A `penalty` of
    "l1", "l2" or None overrides them. The softmax needs some l2, and where there is none it gets
    one as small as the data's rounding.

    Every `solver` is Newton's method, and `tol` bounds the relative change of its last step. But
    "liblinear" names another model, for two classes: its intercept is penalised, as the coefficient
    of a column of `intercept_scaling`, which `model_` then takes last. `dual`, `warm_start` and
    `random_state` cannot change the optimum.

    Fitted: `classes_`, `coef_`, `intercept_` and `n_iter_`.
    """

    model_: logistic.Model | logistic.MultinomialModel

    _settings: ClassVar = {"l2": "1/C"}
    _flags = ("fit_intercept", "dual", "warm_start")
    _constant = 0.0

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self.solver != "liblinear"
        return tags

    def _penalties(self) -> tuple[float, float]:
        strength = 0.0 if math.inf == self.C else 1 / validate.positive("C", self.C)
        given = 0 if self.l1_ratio is None and self.penalty != "elasticnet" else self.l1_ratio
        ratio = validate.real("l1_ratio", given, at_least=0, at_most=1)
        if self.penalty is None:
            return 0.0, 0.0
        penalty = validate.word("penalty", self.penalty, get_args(Penalty))
        ratio = {"l1": 1.0, "l2": 0.0}.get(penalty, ratio)
        return strength * ratio, strength * (1 - ratio)

    def _features(self, rows: Floats) -> Floats:
        return _planes.with_constant(rows, self._constant)

    def fit(self, X: Counts, y: Target, sample_weight: Vector | None = None) -> Self:
        with self._fitting(X, y) as (rows, targets):
            self._check_flags()
            l1, l2 = self._penalties()
            stop = _parameters.stopping(self.tol, self.max_iter, self.verbose)
            scaling = validate.positive("intercept_scaling", self.intercept_scaling)
            liblinear = validate.word("solver", self.solver, get_args(Solver)) == "liblinear"
            labels = self._encode(targets, sample_weight, self.class_weight)
            self._constant = scaling if liblinear and self.fit_intercept else 0.0
            given = self._features(rows) if self._constant else _planes.as_given(rows, X)
            codes, weights, free = labels.codes, labels.weights, self.fit_intercept
            if len(labels.weighted) == 2:
                free = free and not liblinear
                self.model_ = logistic.fit(given, codes, l2, weights, l1, free, **stop)
            elif liblinear:
                raise ValueError(
                    "solver='liblinear' has no multiclass model. Only binary classification is "
                    "supported by it: use any other solver for the softmax"
                )
            else:
                l2 = l2 or _least_penalty(rows, weights, l1)
                self.model_ = logistic.fit_multinomial(
                    given, codes, l2, l1, weights, fit_intercept=free, **stop
                )
        slopes, heights = np.atleast_2d(self.model_.coef), np.ravel(self.model_.intercept)
        if self._constant:
            slopes, heights = slopes[:, :-1], self._constant * slopes[:, -1]
        if len(slopes) == 1 and len(self.classes_) > 2:  # only two of them have weight
            slopes, heights = np.vstack([-slopes, slopes]) / 2, np.append(-heights, heights) / 2
        self.coef_: Floats = self._by_class(slopes.copy(), 0.0)
        self.intercept_: Floats = self._by_class(heights.copy(), -np.inf)
        self.n_iter_: Ints = np.array([self.model_.iterations])
        return self
