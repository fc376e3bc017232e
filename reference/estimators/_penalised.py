"""Least squares with a penalty: ridge, the lasso and the elastic net."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Literal, TypeAlias, get_args

import numpy as np

from mlcanon.reference import linear
from mlcanon.reference._core import validate
from mlcanon.reference._core.types import Counts, Floats, Ints, Real, Vector, Whole
from mlcanon.reference.estimators import _parameters, _planes
from mlcanon.reference.estimators._parameters import RandomState

Solver: TypeAlias = Literal["auto", "svd", "cholesky", "lsqr", "sparse_cg", "sag", "saga", "lbfgs"]
Selection: TypeAlias = Literal["cyclic", "random"]

# Those of `linear.fit_elastic_net`.
_TOLERANCE, _MOST_STEPS = 1e-11, 500


@dataclass(eq=False, repr=False)
class _RidgeParameters:
    alpha: Real | Vector = 1.0
    _: KW_ONLY
    fit_intercept: bool = True
    copy_X: bool = True
    max_iter: Whole | None = None
    tol: Real = _TOLERANCE
    solver: Solver = "auto"
    positive: bool = False
    random_state: RandomState = None


class Ridge(_RidgeParameters, _planes.LeastSquares):
    """`linear.fit_ridge` with l2 = `alpha`, or `linear.fit` where that is 0. X may be sparse.

    `alpha` is one number, or one for each column of y. With `positive` it is
    `linear.fit_elastic_net`, and only then do `tol` and `max_iter` matter. `solver`, `copy_X` and
    `random_state` cannot change the optimum.

    Fitted: `coef_`, `intercept_` and `n_iter_`, which is 1 for a direct solve. For several columns
    of y, `model_` is a tuple with a model for each. It keeps no copy of the data.
    """

    _settings: ClassVar = {"l2": "alpha"}

    def _solve(self, X: Counts, columns: Floats, weights: Floats | None) -> list[_planes.Fitted]:
        validate.word("solver", self.solver, get_args(Solver))
        stop = _parameters.stopping(
            self.tol, _MOST_STEPS if self.max_iter is None else self.max_iter
        )
        given = np.ravel(np.asarray(self.alpha))
        alphas = validate.vector("alpha", given, 1 if len(given) == 1 else len(columns))
        validate.non_negative("alpha", alphas)
        free = self.fit_intercept

        def fit(y: Floats, l2: float) -> _planes.Fitted:
            if self.positive:
                return linear.fit_elastic_net(X, y, 0, l2, weights, free, True, **stop)
            if not l2:
                return linear.fit(X, y, weights, free, shortest="raw")
            model = linear.fit_ridge(X, y, l2, weights, free)
            return linear.Model(model.coef, model.intercept, -1, model._plane)

        models = list(map(fit, columns, np.broadcast_to(alphas, len(columns))))
        self.n_iter_: Ints = np.array([getattr(model, "iterations", 1) for model in models])
        return models


class _Sparsifying(_planes.LeastSquares):
    alpha: Real
    l1_ratio: Real
    tol: Real
    max_iter: Whole
    positive: bool
    selection: Selection

    _flags = (*_planes.LeastSquares._flags, "precompute", "warm_start")

    def _solve(self, X: Counts, columns: Floats, weights: Floats | None) -> list[_planes.Fitted]:
        validate.word("selection", self.selection, get_args(Selection))
        stop = _parameters.stopping(self.tol, self.max_iter)
        total = _planes.total_weight(weights, columns.shape[1])
        strength = total * validate.real("alpha", self.alpha, at_least=0)
        ratio = validate.real("l1_ratio", self.l1_ratio, at_least=0, at_most=1)
        l1, l2, free = strength * ratio, strength * (1 - ratio), self.fit_intercept
        models = [
            linear.fit_elastic_net(X, y, l1, l2, weights, free, self.positive, **stop)
            for y in columns
        ]
        steps = [model.iterations for model in models]
        self.n_iter_: int | list[int] = steps[0] if len(steps) == 1 else steps
        return list(models)


@dataclass(eq=False, repr=False)
class _LassoParameters:
    alpha: Real = 1.0
    _: KW_ONLY
    fit_intercept: bool = True
    precompute: bool = False
    copy_X: bool = True
    max_iter: Whole = _MOST_STEPS
    tol: Real = _TOLERANCE
    warm_start: bool = False
    positive: bool = False
    random_state: RandomState = None
    selection: Selection = "cyclic"


class Lasso(_LassoParameters, _Sparsifying):
    """`ElasticNet` with an `l1_ratio` of 1. Of equal columns it uses one.

    Fitted: `coef_`, `intercept_` and `n_iter_`.
    """

    l1_ratio = 1.0


@dataclass(eq=False, repr=False, kw_only=True)
class _ElasticNetParameters(_LassoParameters):
    l1_ratio: Real = 0.5


class ElasticNet(_ElasticNetParameters, _Sparsifying):
    """`linear.fit_elastic_net`, with the penalty `alpha` on the mean loss. X may be sparse.

    So l1 is `alpha`·`l1_ratio` times the total weight, and l2 is the rest. `tol` bounds the
    relative change of the last step, and a step solves exactly for the features in use.
    `precompute`, `copy_X`, `warm_start`, `random_state` and `selection` cannot change the optimum.

    Fitted: `coef_`, `intercept_` and `n_iter_`. For several columns of y, `model_` is a tuple with
    a model for each.
    """
