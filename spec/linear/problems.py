"""Fitting a linear model by least squares: plain, ridge, lasso and elastic net."""

from dataclasses import replace

import numpy as np
from sympy import Expr, Min, S, Symbol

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
from mlcanon.spec.catalogue.penalties import (
    fit_intercept,
    l2,
    objective_misread,
    penalties_times,
    strength,
)
from mlcanon.spec.catalogue.statement import Condition, Statement, at_minimum, equals
from mlcanon.spec.language.domains import flag, positive_or_zero
from mlcanon.spec.language.nodes import Abs, Each, Indicator, Inverse, Is, MaxOver, Named, Sum
from mlcanon.spec.language.statements import Equals
from mlcanon.spec.language.symbols import d, i, j, m, n, q, u
from mlcanon.spec.language.variables import Scalar, Vector
from mlcanon.spec.linear.formulas import y

X = fitting.X.with_traits("redundant_column", "weightless_outliers")
l1 = Scalar("l1", domain=positive_or_zero.measured(1))
positive = Scalar("positive", domain=flag).optional(lambda v: 0)
no_intercept = Variant(inputs=lambda v: {"fit_intercept": 0})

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


def _least_squares() -> Statement:
    model = Penalised(squared_error, has_intercept=fit_intercept.symbol)
    projection = "on the rows with weight, intercept + X·coef is the projection of y"
    fitted_values = Condition("fitted_values", projection, model.stationary)
    return minimising(model, [*parameters, fitted_values, *at_queries])


fit = Problem(
    "linear.fit",
    "Least squares with an intercept",
    inputs=[
        X.with_traits("missing_code", "filled_cells", "remote_rows"),
        y,
        query,
        sample_weight,
        fit_intercept.on_request(lambda v: 1),
    ],
    outputs=[coef, intercept, predictions],
    statement=_least_squares,
    mistakes={"no intercept": no_intercept, **weights_misread},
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


ridge = Penalised(squared_error, l2.symbol, has_intercept=fit_intercept.symbol)


def _ridge(intercept_l2: Expr = S.Zero) -> Statement:
    model = replace(ridge, intercept_l2=intercept_l2)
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
    mistakes={**objective_misread, "no intercept": no_intercept, **weights_misread},
    assumptions=[
        "The mean of y is linear in the features.",
        "The features are in comparable units, since one penalty serves them all.",
    ],
    cost=Cost(time=n * d * Min(n, d), space=n * d, prediction=d, parameters=d + 1),
    note="The minimiser is unique. With an intercept, leave_one_out needs two rows with weight.",
)


elastic_net = replace(ridge, l1=l1.symbol, positive=positive.symbol)


def _elastic_net() -> Statement:
    subgradient = (
        "the gradient g of the smooth part is −l1·sign(coef) where coef ≠ 0, within ±l1 where "
        "coef = 0 (or only above −l1, under positive), and 0 for the intercept"
    )
    stationarity = Condition("stationarity", subgradient, elastic_net.stationary)
    return minimising(elastic_net, [*parameters, stationarity, *at_queries])


fit_elastic_net = Problem(
    "linear.fit_elastic_net",
    "Least squares with a lasso and a ridge penalty",
    inputs=[
        fitting.X,
        y,
        l1,
        l2.within(strength(0, 1).measured(2)),
        query,
        sample_weight,
        fit_intercept,
        positive,
    ],
    outputs=[coef, intercept, predictions],
    statement=_elastic_net,
    iterative=True,
    mistakes={
        **objective_misread,
        "no half in the loss": penalties_times(lambda v: 0.5),
        "l1 and l2 swapped": Variant(inputs=lambda v: {"l1": v["l2"], "l2": v["l1"]}),
        "no intercept": no_intercept,
        "positive ignored": Variant(inputs=lambda v: {"positive": 0}),
        **weights_misread,
    },
    assumptions=[
        "The mean of y is linear in the features, and few of them matter.",
        "The features are in comparable units, since one penalty serves them all.",
    ],
    cost=Cost(
        time=Symbol("t", positive=True) * n * d,
        space=n * d,
        prediction=d,
        parameters=d + 1,
        where="t is the number of sweeps of coordinate descent",
    ),
    note="The lasso is l2 = 0. Its coefficients need not be unique, and every minimiser is right. "
    "A coefficient counts as 0 if it moves no score by more than the tolerance. Where the loss is "
    "a mean, as in glmnet and scikit-learn, the strength is (l1 + l2)/Σ weight, and the lasso's "
    "share of it l1/(l1 + l2).",
)
