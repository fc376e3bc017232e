"""Linear and logistic regression."""

import math
from functools import partial
from typing import Any

import numpy as np
from sklearn._loss import HalfBinomialLoss
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.linear_model._linear_loss import LinearModelLoss
from sklearn.metrics import mean_squared_error

from mlcanon.conformance.adapter import implements

from . import Array, Outputs, classified


@implements("linear.predict")
def linear_predict(X: Array, coef: Array, intercept: float) -> Any:
    model = LinearRegression()
    model.coef_, model.intercept_ = coef, intercept
    return model.predict(X)


@implements("linear.cost", conventions=["no half"])
def linear_cost(X: Array, y: Array, beta: Array) -> Any:
    return mean_squared_error(y, linear_predict(X, beta, 0.0))


@implements("linear.normal_equation")
def normal_equation(X: Array, y: Array) -> Any:
    return LinearRegression(fit_intercept=False).fit(X, y).coef_


@implements("linear.fit")
def linear_fit(X: Array, y: Array, query: Array, sample_weight: Array | None = None) -> Outputs:
    model = LinearRegression().fit(X, y, sample_weight=sample_weight)
    return {"coef": model.coef_, "intercept": model.intercept_, "predictions": model.predict(query)}


@implements("logistic.probability")
def logistic_probability(X: Array, beta: Array) -> Any:
    model = LogisticRegression()
    model.coef_, model.intercept_, model.classes_ = beta[None], np.zeros(1), np.arange(2)
    return model.predict_proba(X)[:, 1]


@implements("logistic.cost")
def logistic_cost(X: Array, y: Array, beta: Array) -> Any:
    """What the fit minimises. The metric `log_loss` is defined on clipped probabilities."""
    return LinearModelLoss(HalfBinomialLoss(), fit_intercept=False).loss(beta, X, y.astype(float))


def logistic_fit(
    solver: str, X: Array, y: Array, l2: float, query: Array, sample_weight: Array | None = None
) -> Outputs:
    model = LogisticRegression(C=1 / l2 if l2 else math.inf, solver=solver, tol=1e-10, max_iter=200)
    model.fit(X, y, sample_weight=sample_weight)
    return {"coef": model.coef_[0], "intercept": model.intercept_[0], **classified(model, query)}


implements("logistic.fit")(partial(logistic_fit, "lbfgs"))
implements("logistic.fit", label="newton-cholesky")(partial(logistic_fit, "newton-cholesky"))
