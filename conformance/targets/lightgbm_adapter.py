"""LightGBM as a target. Each value of a feature gets a bin of its own."""

from functools import partial
from typing import Any

import lightgbm
import numpy as np

from mlcanon.conformance import adapter
from mlcanon.conformance.adapter import _FORMS, Unsupported, describe

Array = np.ndarray[Any, Any]
Outputs = dict[str, Any]

describe("lightgbm", lightgbm.__version__)
implements = partial(adapter.implements, forms=_FORMS)

OBJECTIVES = {
    "squared_error": "regression",
    "absolute_error": "regression_l1",
    "log_loss": "binary",
    "softmax": "multiclass",
}
SETTINGS = {
    "min_data_in_bin": 1,
    "feature_pre_filter": False,
    "force_col_wise": True,  # or else it times two ways to build histograms
    "num_threads": 1,
    "verbosity": -1,
}
CONVENTIONS = [
    "softmax Hessian times K/(K - 1)",
    "rows estimated from H",
    "no step without a split",
]


def _train(
    data: lightgbm.Dataset, loss: str, rounds: int, max_depth: int, **settings: Any
) -> lightgbm.Booster:
    if max_depth == 0:
        raise Unsupported("a max_depth of 0 means no limit")
    shape = {"max_depth": max_depth, "num_leaves": 2**max_depth}
    table: Any = data.data
    rows = max(255, table.shape[0])
    bins = {"max_bin": 2 * rows, "bin_construct_sample_cnt": rows}
    return lightgbm.train(
        {**SETTINGS, "objective": OBJECTIVES[loss], **shape, **bins, **settings}, data, rounds
    )


def _scores(model: lightgbm.Booster, query: Array, rounds: int, start: Any = 0) -> Outputs:
    """The library leaves it to its caller to add an `init_score` to what it predicts."""
    scores = partial(model.predict, query, raw_score=True, num_threads=1)
    stages = [start + scores(num_iteration=end) for end in range(1, rounds + 1)]
    return {"stages": stages, "predictions": start + scores()}


@implements("gboost.fit_newton", conventions=CONVENTIONS, dtype="float32")
def fit_newton(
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
    min_leaf_rows: int = 1,
    missing: int = 0,
) -> Outputs:
    starts = np.full((len(y), *np.shape(initial)), initial)
    model = _train(
        lightgbm.Dataset(X, y, weight=sample_weight, init_score=starts),
        loss,
        rounds,
        max_depth,
        num_class=np.size(initial),
        learning_rate=rate,
        lambda_l2=l2,
        min_sum_hessian_in_leaf=min_child_weight,
        min_data_in_leaf=min_leaf_rows,
    )
    outputs = _scores(model, query, rounds, initial)
    if loss != "squared_error" and not np.any(initial):
        p = np.asarray(model.predict(query, num_threads=1))
        outputs["probabilities"] = p if loss == "softmax" else np.column_stack([1 - p, p])
    return outputs


# It takes no weights, under which the library's count of a leaf's rows is only an estimate.
@implements("gboost.fit", conventions="exact step for each leaf", dtype="float32")
def fit(
    X: Array, y: Array, loss: str, rounds: int, max_depth: int, rate: float, query: Array
) -> Outputs:
    if loss == "log_loss":
        raise Unsupported("it then splits by G²/H, which is gboost.fit_newton")
    data = lightgbm.Dataset(X, y)
    model = _train(data, loss, rounds, max_depth, learning_rate=rate, min_data_in_leaf=1)
    return _scores(model, query, rounds)


@implements("gboost.initial", dtype="float32")
def initial(y: Array, loss: str, sample_weight: Array | None = None) -> Outputs:
    """No constant feature splits, so the model is its start."""
    X = np.zeros((len(y), 1))
    model = _train(lightgbm.Dataset(X, y, weight=sample_weight), loss, 1, 1)
    return {"initial": _scores(model, X[:1], 1)["predictions"][0]}


def _metric(name: str, y: Array, given: Array, weights: Array | None) -> float:
    """A model without trees or an objective is evaluated on the `init_score`."""
    settings = {**SETTINGS, "objective": "none", "metric": name, "num_class": given[0].size}
    data = lightgbm.Dataset(np.zeros((len(y), 1)), y, weight=weights, init_score=given)
    return float(lightgbm.Booster(settings, data).eval_train()[0][2])


@implements("metric.mean_squared_error", dtype="float32")
def mean_squared_error(y: Array, predicted: Array, sample_weight: Array | None = None) -> float:
    return _metric("l2", y, predicted, sample_weight)


@implements("metric.mean_absolute_error", dtype="float32")
def mean_absolute_error(y: Array, predicted: Array, sample_weight: Array | None = None) -> float:
    return _metric("l1", y, predicted, sample_weight)


@implements("metric.roc_auc", dtype="float32")
def roc_auc(y: Array, score: Array, sample_weight: Array | None = None) -> float:
    return _metric("auc", y, score, sample_weight)


@implements("metric.average_precision", dtype="float32")
def average_precision(y: Array, score: Array, sample_weight: Array | None = None) -> float:
    return _metric("average_precision", y, score, sample_weight)


@implements("metric.log_loss", conventions="clipped at 1e-15", dtype="float32")
def log_loss(y: Array, probabilities: Array, sample_weight: Array | None = None) -> float:
    return _metric("multi_logloss", y, probabilities, sample_weight)
