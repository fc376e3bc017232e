"""Linear and logistic regression."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np

from . import Array, Outputs, available, classified, offers


@offers("linear.predict")
def linear_predict(sklearn: Any, X: Array, coef: Array, intercept: float) -> Any:
    model = sklearn.linear_model.LinearRegression()
    model.coef_, model.intercept_ = coef, intercept
    return model.predict(X)


@offers("linear.cost", conventions=["no half"])
def linear_cost(sklearn: Any, X: Array, y: Array, beta: Array) -> Any:
    return sklearn.metrics.mean_squared_error(y, linear_predict(sklearn, X, beta, 0.0))


@offers("linear.normal_equation")
def normal_equation(sklearn: Any, X: Array, y: Array) -> Any:
    return sklearn.linear_model.LinearRegression(fit_intercept=False).fit(X, y).coef_


@offers("linear.fit", "LinearRegression")
def linear_fit(
    sklearn: Any, X: Array, y: Array, query: Array, sample_weight: Array | None = None
) -> Outputs:
    model = sklearn.linear_model.LinearRegression().fit(X, y, sample_weight=sample_weight)
    return available(
        coef=lambda: model.coef_,
        intercept=lambda: model.intercept_,
        predictions=lambda: model.predict(query),
    )


@offers("logistic.probability")
def logistic_probability(sklearn: Any, X: Array, beta: Array) -> Any:
    model = sklearn.linear_model.LogisticRegression()
    model.coef_, model.intercept_, model.classes_ = beta[None], np.zeros(1), np.arange(2)
    return model.predict_proba(X)[:, 1]


@offers("logistic.cost")
def logistic_cost(sklearn: Any, X: Array, y: Array, beta: Array) -> Any:
    """What the fit minimises. The metric `log_loss` is defined on clipped probabilities."""
    return sklearn.linear_model._linear_loss.LinearModelLoss(
        sklearn._loss.HalfBinomialLoss(), fit_intercept=False
    ).loss(beta, X, y.astype(float))


def logistic_fit(
    solver: str,
    sklearn: Any,
    X: Array,
    y: Array,
    l2: float,
    query: Array,
    sample_weight: Array | None = None,
) -> Outputs:
    model = sklearn.linear_model.LogisticRegression(
        C=1 / l2 if l2 else math.inf, solver=solver, tol=1e-10, max_iter=200
    )
    model.fit(X, y, sample_weight=sample_weight)
    return available(
        coef=lambda: model.coef_, intercept=lambda: model.intercept_, **classified(model, query)
    )


offers("logistic.fit", "LogisticRegression")(partial(logistic_fit, "lbfgs"))
offers("logistic.fit", "LogisticRegression", label="newton-cholesky")(
    partial(logistic_fit, "newton-cholesky")
)
