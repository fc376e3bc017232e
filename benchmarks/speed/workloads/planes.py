"""Least squares and logistic regression."""

from functools import cache, partial

import numpy as np
from scipy.special import expit

from benchmarks.speed import data
from benchmarks.speed.contest import (
    INTEL,
    OURS,
    SKLEARN,
    WEIGHTS,
    Contest,
    Runner,
    Workload,
    estimators,
)
from benchmarks.speed.data import Floats
from mlcanon.reference import linear, logistic

_GRADIENT = 1e-8


def least_squares(
    n: int, d: int = 100, weighted: bool = False, collinear: bool = False, l2: float = 0.0
) -> Contest:
    (X, y), w = data.wavy(n, d), data.weights(n, weighted)
    if collinear:
        X[:, -1] = X[:, 3] + 1e-5 * X[:, -1]
    root = np.sqrt(data.or_ones(w, n))

    @cache
    def triangle() -> Floats:
        rows = np.r_[root[:, None] * np.c_[np.ones(n), X], np.sqrt(l2) * np.eye(d + 1)[1:]]
        return np.asarray(np.linalg.qr(rows, mode="r"))

    def error(coef: Floats, intercept: float) -> float:
        """The Newton step that remains, by a gradient in extended precision, over the answer."""
        beta, gradient = np.r_[intercept, coef], l2 * np.r_[0, coef].astype(np.longdouble)
        for rows in np.array_split(np.arange(n), 1 + n // 10_000):
            A = np.c_[np.ones(len(rows)), X[rows]].astype(np.longdouble)
            gradient += (data.or_ones(w, n)[rows] * (A @ beta - y[rows])) @ A
        step = np.linalg.solve(triangle(), np.linalg.solve(triangle().T, gradient.astype(float)))
        return float(np.linalg.norm(step) / np.linalg.norm(beta))

    ours = Runner(
        OURS,
        lambda: linear.fit_ridge(X, y, l2, w) if l2 else linear.fit(X, y, w),
        lambda model: error(model.coef, model.intercept),
        lambda model: model.predictions(X),
    )
    peers = estimators(
        (SKLEARN,) if weighted else (SKLEARN, INTEL),
        "linear_model.Ridge" if l2 else "linear_model.LinearRegression",
        {"alpha": l2} if l2 else {},
        lambda model: model.fit(X, y, w),
        lambda model: error(model.coef_, model.intercept_),
        lambda model: model.predict(X),
    )
    return Contest("coefficients' error", ours, peers, lambda _: {"n": n, "d": d}, floor=1e-14)


def logistic_fit(n: int, d: int = 100, weighted: bool = False) -> Contest:
    (X, t), w = data.wavy(n, d), data.weights(n, weighted)
    y, shares = data.quantile_classes(t, 2), data.or_ones(w, n)

    def gradient(coef: Floats, intercept: float) -> float:
        pulls = shares * (expit(X @ coef + intercept) - y)
        return float(np.abs(np.r_[pulls.sum(), pulls @ X + coef]).max() / shares.sum())

    ours = Runner(
        OURS,
        lambda: logistic.fit(X, y, 1.0, w),
        lambda model: gradient(model.coef, model.intercept),
        lambda model: model.probabilities(X),
    )
    solvers = [(SKLEARN, "lbfgs"), (SKLEARN, "newton-cholesky"), (SKLEARN, "newton-cg")]
    peers = [
        runner
        for library, solver in solvers + [(INTEL, "lbfgs")] * (not weighted)
        for runner in estimators(
            (library,),
            "linear_model.LogisticRegression",
            {"solver": solver, "tol": _GRADIENT, "max_iter": 1000},
            lambda model: model.fit(X, y, w),
            lambda model: gradient(model.coef_[0], model.intercept_[0]),
            lambda model: model.predict_proba(X),
        )
    ]

    def sizes(model: logistic.Model) -> dict[str, float]:
        return {"n": n, "d": d, "t": model.iterations}

    return Contest("mean gradient", ours, peers, sizes, floor=_GRADIENT)


WORKLOADS = (
    Workload(
        "least-squares",
        "linear.fit",
        least_squares,
        200_000,
        4,
        100_000,
        {
            **WEIGHTS,
            "nearly collinear": {"collinear": True},
            "10000 × 1000": {"n": 10_000, "d": 1000},
        },
        standing=True,
    ),
    Workload(
        "logistic", "logistic.fit", logistic_fit, 200_000, 1.2, 100_000, WEIGHTS, standing=True
    ),
    Workload(
        "ridge",
        "linear.fit_ridge",
        partial(least_squares, l2=1.0),
        200_000,
        2,
        100_000,
        over_fastest=1,
    ),
    Workload(
        "least-squares-tall",
        "linear.fit",
        partial(least_squares, d=5),
        2_000_000,
        0,
        0,
        over_fastest=1,
    ),
    Workload(
        "logistic-wide", "logistic.fit", partial(logistic_fit, d=1000), 20_000, 0, 0, over_fastest=1
    ),
    Workload("logistic-small", "logistic.fit", logistic_fit, 500, 2, 0),
)
