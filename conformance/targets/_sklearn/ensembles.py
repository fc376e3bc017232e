"""Random forests, AdaBoost and gradient boosting."""

from typing import Any

import numpy as np
from sklearn._loss import AbsoluteError, HalfBinomialLoss, HalfSquaredError
from sklearn.ensemble import (
    AdaBoostClassifier,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.tree import DecisionTreeClassifier

from mlcanon.conformance.adapter import implements

from . import Array, Outputs, classified


@implements("forest.fit", conventions=["soft voting"])
def forest_fit(X: Array, y: Array, task: str, trees: int, seed: int, query: Array) -> Outputs:
    kind = RandomForestRegressor if task == "regression" else RandomForestClassifier
    model = kind(trees, random_state=seed).fit(X, y)
    checked = query.astype(np.float32)  # as the forest itself does, once for all its trees
    outputs = {
        "samples": model.estimators_samples_,
        "votes": [tree.predict(checked, check_input=False) for tree in model.estimators_],
    }
    if task == "regression":
        return {**outputs, "predictions": model.predict(query)}
    return {**outputs, **classified(model, query)}


def _features_at_a_split(d: int, **settings: object) -> Any:
    """The trees of a forest work this out."""
    return DecisionTreeClassifier(**settings).fit(np.zeros((1, d)), [0]).max_features_


@implements("forest.features_classification")
def features_classification(d: int) -> Any:
    return _features_at_a_split(d, max_features=RandomForestClassifier().max_features)


# A regression forest looks at every feature unless it is given a share.
@implements("forest.features_regression")
def features_regression(d: int) -> Any:
    return _features_at_a_split(d, max_features=1 / 3)


@implements("adaboost.fit", conventions=["doubled alpha", "scaled decision"])
def adaboost_fit(X: Array, y: Array, rounds: int, query: Array) -> Outputs:
    try:
        model = AdaBoostClassifier(n_estimators=rounds, random_state=0).fit(X, y)
    except ValueError as error:
        if "worse than random" not in str(error):
            raise
        return {"votes": []}  # the library's way to say that it found no first learner
    kept = len(model.estimators_)
    return {
        "votes": [learner.predict(query) for learner in model.estimators_],
        "errors": model.estimator_errors_[:kept],
        "alphas": model.estimator_weights_[:kept],
        "decision": model.decision_function(query),
        **classified(model, query),
    }


# The library's estimators take their losses from this private module.
_BOOSTING_LOSSES = {
    "squared_error": HalfSquaredError(),
    "absolute_error": AbsoluteError(),
    "log_loss": HalfBinomialLoss(),
}


@implements("gboost.loss")
def boosting_loss(y: Array, F: Array, loss: str) -> Any:
    return _BOOSTING_LOSSES[loss].loss(y.astype(float), F).sum()


@implements("gboost.residuals")
def boosting_residuals(y: Array, F: Array, loss: str) -> Any:
    return -_BOOSTING_LOSSES[loss].gradient(y.astype(float), F)


@implements("gboost.initial")
def boosting_initial(y: Array, loss: str, sample_weight: Array | None = None) -> Outputs:
    return {"initial": _BOOSTING_LOSSES[loss].fit_intercept_only(y.astype(float), sample_weight)}


@implements("gboost.fit", conventions=["Newton step for each leaf"])
def boosting_fit(
    X: Array,
    y: Array,
    loss: str,
    rounds: int,
    max_depth: int,
    rate: float,
    query: Array,
    sample_weight: Array | None = None,
) -> Outputs:
    kind = GradientBoostingClassifier if loss == "log_loss" else GradientBoostingRegressor
    model = kind(
        loss=loss, n_estimators=rounds, max_depth=max_depth, learning_rate=rate, random_state=0
    ).fit(X, y, sample_weight=sample_weight)
    initial = model._raw_predict_init(X[:1]).item()
    if loss != "log_loss":
        stages = list(model.staged_predict(query))
        return {"initial": initial, "stages": stages, "predictions": model.predict(query)}
    return {
        "initial": initial,
        "stages": [stage[:, 0] for stage in model.staged_decision_function(query)],
        "predictions": model.decision_function(query),
        **classified(model, query),
    }
