"""Gradient boosting on histograms, which takes Newton steps."""

from __future__ import annotations

from typing import Any

import numpy as np

from mlcanon.conformance.adapter import Unsupported

from . import Array, Outputs, available, classified, offers

_MOST_BINS = 255
_LEAST_HESSIAN = 1e-3
"""The library's min_child_weight, for which it has no parameter."""


def _require_no_limit(hessians: Array, min_child_weight: float) -> None:
    """Another limit than the library's gives the same trees where every row alone meets both."""
    limits = min_child_weight, _LEAST_HESSIAN
    if not np.isclose(*limits) and hessians.min() < max(limits):
        raise Unsupported("its min_child_weight is always 1e-3")


# It keeps the gradients and the Hessians in float32.
@offers(
    "gboost.fit_newton",
    "HistGradientBoostingClassifier",
    "HistGradientBoostingRegressor",
    exact=("max_iter",),
    dtype="float32",
    conventions=[
        "starts at the best constant",
        "the root splits or takes no step",
        "rows without weight count",
    ],
)
def boosting_fit_newton(
    sklearn: Any,
    X: Array,
    y: Array,
    loss: str,
    rounds: int,
    max_depth: int,
    rate: float,
    l2: float,
    min_child_weight: float,
    query: Array,
    sample_weight: Array | None = None,
    min_leaf_rows: int = 1,
    missing: int = 0,
) -> Outputs:
    if loss == "softmax" and y.max() == 1:
        raise Unsupported("two classes always share one score")
    if any(len(np.unique(column[~np.isnan(column)])) > _MOST_BINS for column in X.T):
        raise Unsupported("it bins a feature that has over 255 values")
    weights = np.ones(len(y)) if sample_weight is None else sample_weight
    _require_no_limit(
        weights[weights > 0] / (1 if loss == "squared_error" else 4), min_child_weight
    )
    boosters = sklearn.ensemble
    kind = (
        boosters.HistGradientBoostingRegressor
        if loss == "squared_error"
        else boosters.HistGradientBoostingClassifier
    )
    model = kind(
        max_iter=rounds,
        max_depth=max_depth,
        max_leaf_nodes=None,
        learning_rate=rate,
        l2_regularization=l2,
        min_samples_leaf=min_leaf_rows,
        early_stopping=False,
    ).fit(X, y, sample_weight=sample_weight)
    if loss == "squared_error":
        return available(
            stages=lambda: list(model.staged_predict(query)),
            predictions=lambda: model.predict(query),
        )
    for p in [np.bincount(y, weights) / weights.sum(), *model.staged_predict_proba(X)][:rounds]:
        _require_no_limit((weights[:, None] * p * (1 - p))[weights > 0], min_child_weight)
    return available(
        stages=lambda: [each.squeeze() for each in model.staged_decision_function(query)],
        predictions=lambda: model.decision_function(query),
        **classified(model, query),
    )
