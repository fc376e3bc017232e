"""Least squares, and the formulas of linear and logistic regression."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import Array, Outputs, available, offers


def flags(fit_intercept: int, positive: int = 0, class_weight: str = "none") -> dict[str, object]:
    """Only those that differ from the defaults, so that a namesake need not have them all."""
    settings: dict[str, object] = {} if fit_intercept else {"fit_intercept": False}
    settings.update({"positive": True} if positive else {})
    return settings if class_weight == "none" else {**settings, "class_weight": class_weight}


def regressed(model: Any, query: Array) -> Outputs:
    return available(
        coef=lambda: model.coef_,
        intercept=lambda: model.intercept_,
        predictions=lambda: model.predict(query),
    )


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


@offers("linear.fit", label="float32", dtype="float32", forms=())
@offers("linear.fit", "LinearRegression")
def linear_fit(
    sklearn: Any,
    X: Array,
    y: Array,
    query: Array,
    sample_weight: Array | None = None,
    fit_intercept: int = 1,
) -> Outputs:
    model = sklearn.linear_model.LinearRegression(**flags(fit_intercept))
    return regressed(model.fit(X, y, sample_weight=sample_weight), query)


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
