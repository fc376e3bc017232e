"""The lasso, softmax regression and Poisson regression."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax

from benchmarks.speed import data
from benchmarks.speed.contest import (
    CELER,
    GLUM,
    INTEL,
    OURS,
    SKGLM,
    SKLEARN,
    Contest,
    Runner,
    Workload,
    estimators,
)
from benchmarks.speed.data import Floats
from mlcanon.reference import glm, linear, logistic

_GRADIENT = 1e-8


def _sizes(n: int, d: int, **others: float) -> Callable[[Any], Mapping[str, float]]:
    return lambda model: {"n": n, "d": d, "t": model.iterations, **others}


def _lasso(X: Any, y: Floats, share: float) -> Contest:
    """l1 is this share of the least that leaves every coefficient 0."""
    n, d = X.shape
    l1 = share * float(np.abs((y - y.mean()) @ X).max())

    def violation(coef: Floats, intercept: float) -> float:
        """Of the conditions for the minimum of the mean loss."""
        residuals = X @ coef + intercept - y
        pulls = residuals @ X
        excess = np.where(coef == 0, np.abs(pulls) - l1, np.abs(pulls + l1 * np.sign(coef)))
        return float(max(excess.max(), abs(residuals.sum())) / n)

    def peers(library: str, path: str, **settings: object) -> list[Runner]:
        return estimators(
            (library,),
            path,
            {"alpha": l1 / n, **settings},
            lambda model: model.fit(X, y),
            lambda model: violation(model.coef_, model.intercept_),
            lambda model: model.predict(X),
        )

    ours = Runner(
        OURS,
        lambda: linear.fit_elastic_net(X, y, l1),
        lambda model: violation(model.coef, model.intercept),
        lambda model: model.predictions(X),
    )
    descent = partial(peers, path="linear_model.Lasso", tol=_GRADIENT, max_iter=100_000)
    others = descent(SKLEARN) + peers(SKGLM, "Lasso", tol=_GRADIENT)
    others += peers(CELER, "Lasso", tol=_GRADIENT)
    if n > d and not sparse.issparse(X):
        others += descent(SKLEARN, precompute=True)
        others += descent(INTEL, path="preview.linear_model.Lasso")
        others += peers(GLUM, "GeneralizedLinearRegressor", l1_ratio=1, gradient_tol=_GRADIENT)
    return Contest("KKT violation", ours, others, _sizes(n, d), floor=_GRADIENT)


def lasso(n: int, d: int, share: float) -> Contest:
    return _lasso(*data.wavy(n, d), share)


def sparse_lasso(n: int, d: int = 100_000) -> Contest:
    """Normal entries in 0.1% of the places, and a target that is a plane in 1% of the columns."""
    random = np.random.default_rng(0)
    X = sparse.random_array(
        (n, d), density=1e-3, format="csc", rng=random, data_sampler=random.standard_normal
    )
    coef = random.standard_normal(d) * (np.arange(d) % 100 == 0)
    return _lasso(sparse.csc_matrix(X), X @ coef + 0.3 * random.standard_normal(n), 0.05)


def softmax_fit(n: int, d: int = 50, classes: int = 10) -> Contest:
    X, y = data.blobs(n, d, classes, 0.3)

    def gradient(coef: Floats, intercept: Floats) -> float:
        pulls = softmax(X @ coef.T + intercept, axis=1) - np.eye(classes)[y]
        return float(np.abs(np.c_[pulls.sum(axis=0), pulls.T @ X + coef]).max() / n)

    ours = Runner(
        OURS,
        lambda: logistic.fit_multinomial(X, y, 1.0),
        lambda model: gradient(model.coef, model.intercept),
        lambda model: model.probabilities(X),
    )
    solvers = [(SKLEARN, "lbfgs"), (SKLEARN, "newton-cg"), (INTEL, "lbfgs")]
    peers = [
        runner
        for library, solver in solvers
        for runner in estimators(
            (library,),
            "linear_model.LogisticRegression",
            {"solver": solver, "tol": _GRADIENT, "max_iter": 1000},
            lambda model: model.fit(X, y),
            lambda model: gradient(model.coef_, model.intercept_),
            lambda model: model.predict_proba(X),
        )
    ]
    return Contest("mean gradient", ours, peers, _sizes(n, d, K=classes), floor=_GRADIENT)


def poisson(n: int, d: int = 30) -> Contest:
    X, t = data.wavy(n, d)
    y = np.random.default_rng(1).poisson(np.exp(t / 3)).astype(np.float64)

    def gradient(coef: Floats, intercept: float) -> float:
        pulls = np.exp(X @ coef + intercept) - y
        return float(np.abs(np.r_[pulls.sum(), pulls @ X + coef]).max() / n)

    def peers(library: str, path: str, **settings: object) -> list[Runner]:
        return estimators(
            (library,),
            path,
            {"alpha": 1 / n, **settings},
            lambda model: model.fit(X, y),
            lambda model: gradient(model.coef_, model.intercept_),
            lambda model: model.predict(X),
        )

    ours = Runner(
        OURS,
        lambda: glm.fit(X, y, 1.0, 1.0),
        lambda model: gradient(model.coef, model.intercept),
        lambda model: model.predictions(X),
    )
    others = peers(GLUM, "GeneralizedLinearRegressor", family="poisson", gradient_tol=_GRADIENT)
    for solver in "lbfgs", "newton-cholesky":
        others += peers(SKLEARN, "linear_model.PoissonRegressor", solver=solver, tol=_GRADIENT)
    return Contest("mean gradient", ours, others, _sizes(n, d), floor=_GRADIENT)


_workload = partial(Workload, target=3, over_fastest=1)
_LASSO = "linear.fit_elastic_net"
WORKLOADS = (
    _workload("lasso-tall", _LASSO, partial(lasso, d=200, share=0.01), 100_000, growth_rows=30_000),
    _workload("lasso-wide", _LASSO, partial(lasso, d=20_000, share=0.05), 1000, growth_rows=200),
    _workload("lasso-sparse", _LASSO, sparse_lasso, 20_000, growth_rows=5000),
    _workload("softmax", "logistic.fit_multinomial", softmax_fit, 100_000, growth_rows=50_000),
    _workload("poisson", "glm.fit", poisson, 500_000, growth_rows=100_000),
)
