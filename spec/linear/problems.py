"""Fitting a linear model by least squares, with a ridge penalty or with none."""

import numpy as np
from sympy import Expr, Min, S

from mlcanon.spec.catalogue import fitting
from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import predictions, query, sample_weight, weights_ignored
from mlcanon.spec.catalogue.judged import Cost, Variant
from mlcanon.spec.catalogue.penalised import (
    Penalised,
    coef,
    intercept,
    minimising,
    query_scores,
    squared_error,
)
from mlcanon.spec.catalogue.statement import Condition, Statement, at_minimum, equals
from mlcanon.spec.language.domains import flag, positive
from mlcanon.spec.language.nodes import Abs, Each, Indicator, Inverse, Is, MaxOver, Named, Sum
from mlcanon.spec.language.statements import Equals
from mlcanon.spec.language.symbols import d, i, j, m, n, q, u
from mlcanon.spec.language.variables import Scalar, Vector
from mlcanon.spec.linear.formulas import y

X = fitting.X.with_traits("redundant_column")
l2 = Scalar("l2", domain=positive.measured(2))
fit_intercept = Scalar("fit_intercept", domain=flag).optional(lambda v: 1)

predicted = Each(query_scores[q], q < m)
parameters = [
    at_minimum("coef", "the coefficients are a minimiser's", coef.whole),
    at_minimum("intercept", "the intercept is a minimiser's", intercept.symbol),
]
at_queries = [
    at_minimum("predictions", "the predictions are a minimiser's", predicted),
    Condition("agreement", "the outputs come from one minimiser", Equals("predictions", predicted)),
]
weights_misread = {
    "weights ignored": weights_ignored,
    "weights squared": Variant(inputs=lambda v: {"sample_weight": v["sample_weight"] ** 2}),
    "roots of the weights": Variant(
        inputs=lambda v: {"sample_weight": np.sqrt(v["sample_weight"])}
    ),
}


def _least_squares(has_intercept: Expr = S.One) -> Statement:
    model = Penalised(squared_error, has_intercept=has_intercept)
    projection = "on the rows with weight, intercept + X·coef is the projection of y"
    fitted_values = Condition("fitted_values", projection, model.stationary)
    return minimising(model, [*parameters, fitted_values, *at_queries])


fit = Problem(
    "linear.fit",
    "Least squares with an intercept",
    inputs=[X, y, query, sample_weight],
    outputs=[coef, intercept, predictions],
    statement=_least_squares,
    mistakes={"no intercept": Variant({"has_intercept": S.Zero}), **weights_misread},
    assumptions=[
        "The mean of y is linear in the features.",
        "For the least variance, the errors are uncorrelated, with variances ∝ 1/weight.",
    ],
    cost=Cost(time=n * d**2, space=n * d, prediction=d, parameters=d + 1),
    note="With deficient rank every minimiser is right. A step of gradient descent costs O(nd).",
)


def _left_out(model: Penalised) -> tuple[Expr, Expr]:
    """Leaving a row out divides its residual by 1 − h, for its leverage h. With its floor."""
    weight, ones = sample_weight, model.has_intercept
    total = Named("W", Sum(weight[i], i < n) + model.intercept_l2)
    x_mean = Named("mu", Each(ones * Sum(weight[i] * X[i, j], i < n) / total, j < d))
    y_mean = Named("nu", ones * Sum(weight[i] * y[i], i < n) / total)
    R = Named("R", Each(X[i, j] - x_mean[j], i < n, j < d))
    # A penalty on the intercept is one more row, with x = 0 and y = 0.
    products = (
        Sum(weight[i] * R[i, j] * R[i, u], i < n) + model.intercept_l2 * x_mean[j] * x_mean[u]
    )
    G = Named("G", Each(products + Is(j, u) * model.l2, j < d, u < d))
    moments = Named("c", Each(Sum(weight[i] * X[i, j] * (y[i] - y_mean), i < n), j < d))
    A = Named("A", Each(Sum(Inverse(G)[j, u] * R[i, u], u < d), i < n, j < d))
    residual = Named("e", Each(y[i] - y_mean - Sum(A[i, j] * moments[j], j < d), i < n))
    h = Named("h", Each(weight[i] * (ones / total + Sum(A[i, j] * R[i, j], j < d)), i < n))
    # A solver may find e by a projection of y, which rounds each by the size of all. Where the
    # other rows barely settle the fit, 1 − h is below rounding, and a trial would only blur it.
    largest = Named("M", MaxOver(Abs(y[i]) * Indicator(weight[i] > 0), i < n))
    return Each(y[i] - residual[i] / (1 - h[i]), i < n), Each(largest / (1 - h[i]), i < n)


def _ridge(intercept_l2: Expr = S.Zero) -> Statement:
    model = Penalised(squared_error, l2.symbol, intercept_l2, fit_intercept.symbol)
    stationarity = Condition("stationarity", "the objective's gradient vanishes", model.stationary)
    each_row = "each row's prediction by the fit in which that row weighs 0"
    left_out, floor = _left_out(model)
    leave_one_out = equals("leave_one_out", each_row, left_out, floor=floor)
    return minimising(model, [*parameters, stationarity, *at_queries, leave_one_out])


fit_ridge = Problem(
    "linear.fit_ridge",
    "Least squares with a ridge penalty",
    inputs=[X, y, l2, query, sample_weight, fit_intercept],
    outputs=[coef, intercept, predictions, Vector("leave_one_out", n)],
    statement=_ridge,
    conventions={"intercept penalised": Variant({"intercept_l2": l2.symbol})},
    mistakes={
        "mean loss": Variant(inputs=lambda v: {"l2": v["l2"] * v["sample_weight"].sum()}),
        "no half in the penalty": Variant(inputs=lambda v: {"l2": 2 * v["l2"]}),
        "no intercept": Variant(inputs=lambda v: {"fit_intercept": 0}),
        **weights_misread,
    },
    assumptions=[
        "The mean of y is linear in the features.",
        "The features are in comparable units, since one penalty serves them all.",
    ],
    cost=Cost(time=n * d * Min(n, d), space=n * d, prediction=d, parameters=d + 1),
    note="The minimiser is unique. With an intercept, leave_one_out needs two rows with weight.",
)
