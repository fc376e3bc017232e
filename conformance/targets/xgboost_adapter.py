"""XGBoost as a target, under its exact search for splits and under its histograms."""

from functools import partial
from typing import Any

import numpy as np
import xgboost

from mlcanon.conformance import adapter
from mlcanon.conformance.adapter import _DENSE, Unsupported, describe

Array = np.ndarray[Any, Any]
Outputs = dict[str, Any]

describe("xgboost", xgboost.__version__)
xgboost.set_config(nthread=1)  # the suite runs in several processes
# To XGBoost, what a sparse table leaves out is missing and not 0, which is another problem.
implements = partial(adapter.implements, forms=_DENSE)

OBJECTIVES = {
    "squared_error": "reg:squarederror",
    "absolute_error": "reg:absoluteerror",
    "log_loss": "binary:logistic",
    "softmax": "multi:softprob",
}
CONVENTIONS = ["softmax Hessian times 2", "least gain of 1e-6", "no step below min_child_weight"]


def _train(data: xgboost.DMatrix, loss: str, rounds: int, **settings: Any) -> xgboost.Booster:
    if settings.get("max_depth") == 0:
        raise Unsupported("a max_depth of 0 means no limit")
    bins = max(256, 2 * data.num_row())  # one for each value
    return xgboost.train({"objective": OBJECTIVES[loss], "max_bin": bins, **settings}, data, rounds)


def _scores(model: xgboost.Booster, query: xgboost.DMatrix) -> Outputs:
    scores = partial(model.predict, query, output_margin=True)
    ends = range(1, model.num_boosted_rounds() + 1)
    return {"stages": [scores(iteration_range=(0, end)) for end in ends], "predictions": scores()}


def fit_newton(
    method: str,
    X: Array,
    y: Array,
    loss: str,
    rounds: int,
    max_depth: int,
    rate: float,
    l2: float,
    min_child_weight: float,
    initial: Any,
    query: Array,
    sample_weight: Array | None = None,
    missing: int = 0,
) -> Outputs:
    def table(rows: Array, **more: Any) -> xgboost.DMatrix:
        margins = np.full((len(rows), *np.shape(initial)), initial)
        return xgboost.DMatrix(rows, base_margin=margins, **more)

    model = _train(
        table(X, label=y, weight=sample_weight),
        loss,
        rounds,
        num_class=len(initial) if loss == "softmax" else 0,
        tree_method=method,
        max_depth=max_depth,
        learning_rate=rate,
        reg_lambda=l2,
        min_child_weight=min_child_weight,
    )
    asked = table(query)
    if loss == "squared_error":
        return _scores(model, asked)
    p = model.predict(asked)
    shares = p if loss == "softmax" else np.column_stack([1 - p, p])
    return {**_scores(model, asked), "probabilities": shares}


def fit(
    method: str,
    X: Array,
    y: Array,
    loss: str,
    rounds: int,
    max_depth: int,
    rate: float,
    query: Array,
    sample_weight: Array | None = None,
) -> Outputs:
    if loss == "log_loss":
        raise Unsupported("it then splits by G²/H, which is gboost.fit_newton")
    model = _train(
        xgboost.DMatrix(X, y, weight=sample_weight),
        loss,
        rounds,
        tree_method=method,
        max_depth=max_depth,
        learning_rate=rate,
        reg_lambda=0,
        min_child_weight=0,
    )
    return _scores(model, xgboost.DMatrix(query))


# Under absolute_error, only the histogram method moves each leaf to its median.
for _method, _step in {"exact": "no line search", "hist": "exact step for each leaf"}.items():
    _offer = partial(implements, label=_method, dtype="float32")
    _offer("gboost.fit_newton", conventions=CONVENTIONS)(partial(fit_newton, _method))
    _offer("gboost.fit", conventions=_step)(partial(fit, _method))


@implements("gboost.initial", dtype="float32")
def initial(y: Array, loss: str, sample_weight: Array | None = None) -> Outputs:
    data = xgboost.DMatrix(np.zeros((len(y), 1)), y, weight=sample_weight)
    model = _train(data, loss, 1, learning_rate=0)
    return {"initial": model.predict(data, output_margin=True)[0]}


def _metric(name: str, y: Array, given: Array, weights: Array | None) -> float:
    """A model without trees or a link predicts the `base_margin`, on which it is evaluated."""
    data = xgboost.DMatrix(np.zeros((len(y), 1)), y, weight=weights, base_margin=given)
    settings = {"objective": "reg:squarederror", "eval_metric": name, "num_class": given[0].size}
    return float(xgboost.Booster(settings, [data]).eval(data).rpartition(":")[2])


@implements("metric.mean_squared_error", dtype="float32")
def mean_squared_error(y: Array, predicted: Array, sample_weight: Array | None = None) -> float:
    return _metric("rmse", y, predicted, sample_weight) ** 2


@implements("metric.mean_absolute_error", dtype="float32")
def mean_absolute_error(y: Array, predicted: Array, sample_weight: Array | None = None) -> float:
    return _metric("mae", y, predicted, sample_weight)


@implements("metric.roc_auc", dtype="float32")
def roc_auc(y: Array, score: Array, sample_weight: Array | None = None) -> float:
    return _metric("auc", y, score, sample_weight)


@implements("metric.log_loss", conventions="clipped at 1e-16", dtype="float32")
def log_loss(y: Array, probabilities: Array, sample_weight: Array | None = None) -> float:
    return _metric("mlogloss", y, probabilities, sample_weight)
