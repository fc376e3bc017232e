"""Random forests, AdaBoost and gradient boosting."""

from __future__ import annotations

from typing import Any

import numpy as np

from mlcanon.conformance.adapter import Unsupported

from . import Array, Outputs, available, classified, is_sparse, offers


def _samples(forest: Any) -> Any:
    try:
        return forest.estimators_samples_
    except AttributeError:
        raise Unsupported("a forest shows its samples from scikit-learn 1.4 on") from None


@offers(
    "forest.fit",
    "RandomForestClassifier",
    "RandomForestRegressor",
    conventions=["soft voting", "uniform draws times weights"],
)
def forest_fit(
    sklearn: Any,
    X: Array,
    y: Array,
    task: str,
    trees: int,
    seed: int,
    query: Any,
    sample_weight: Array | None = None,
    max_depth: int | None = None,
) -> Outputs:
    forests = sklearn.ensemble
    kind = forests.RandomForestRegressor if task == "regression" else forests.RandomForestClassifier
    limit = {} if max_depth is None else {"max_depth": max_depth}
    model = kind(n_estimators=trees, random_state=seed, **limit)
    model = model.fit(X, y, sample_weight=sample_weight)
    # As the forest itself does, once for all its trees.
    checked = (query.tocsr() if is_sparse(query) else query).astype(np.float32)
    inside = {
        "samples": lambda: _samples(model),
        "votes": lambda: np.array(
            [tree.predict(checked, check_input=False) for tree in model.estimators_]
        ),
    }
    if task == "regression":
        return available(**inside, predictions=lambda: model.predict(query))
    return available(**inside, **classified(model, query))


def _features_at_a_split(sklearn: Any, d: int, **settings: object) -> Any:
    """The trees of a forest work this out."""
    return sklearn.tree.DecisionTreeClassifier(**settings).fit(np.zeros((1, d)), [0]).max_features_


@offers("forest.features_classification")
def features_classification(sklearn: Any, d: int) -> Any:
    return _features_at_a_split(
        sklearn, d, max_features=sklearn.ensemble.RandomForestClassifier().max_features
    )


# A regression forest looks at every feature unless it is given a share.
@offers("forest.features_regression")
def features_regression(sklearn: Any, d: int) -> Any:
    return _features_at_a_split(sklearn, d, max_features=1 / 3)


def _boosting_loss(sklearn: Any, loss: str) -> Any:
    """The library's estimators take their losses from this private module."""
    return {
        "squared_error": sklearn._loss.HalfSquaredError,
        "absolute_error": sklearn._loss.AbsoluteError,
        "log_loss": sklearn._loss.HalfBinomialLoss,
    }[loss]()


@offers("gboost.loss")
def boosting_loss(sklearn: Any, y: Array, F: Array, loss: str) -> Any:
    return _boosting_loss(sklearn, loss).loss(y.astype(float), F).sum()


@offers("gboost.residuals")
def boosting_residuals(sklearn: Any, y: Array, F: Array, loss: str) -> Any:
    return -_boosting_loss(sklearn, loss).gradient(y.astype(float), F)


@offers("gboost.initial")
def boosting_initial(
    sklearn: Any, y: Array, loss: str, sample_weight: Array | None = None
) -> Outputs:
    return {
        "initial": _boosting_loss(sklearn, loss).fit_intercept_only(y.astype(float), sample_weight)
    }


@offers(
    "gboost.fit",
    "GradientBoostingClassifier",
    "GradientBoostingRegressor",
    conventions=["Newton step for each leaf"],
)
def boosting_fit(
    sklearn: Any,
    X: Array,
    y: Array,
    loss: str,
    rounds: int,
    max_depth: int,
    rate: float,
    query: Array,
    sample_weight: Array | None = None,
) -> Outputs:
    boosters = sklearn.ensemble
    kind = (
        boosters.GradientBoostingClassifier
        if loss == "log_loss"
        else boosters.GradientBoostingRegressor
    )
    model = kind(
        loss=loss, n_estimators=rounds, max_depth=max_depth, learning_rate=rate, random_state=0
    ).fit(X, y, sample_weight=sample_weight)
    initial = {"initial": lambda: model._raw_predict_init(np.zeros((1, X.shape[1]))).item()}
    if loss != "log_loss":
        return available(
            **initial,
            stages=lambda: list(model.staged_predict(query)),
            predictions=lambda: model.predict(query),
        )
    return available(
        **initial,
        stages=lambda: [np.ravel(stage) for stage in model.staged_decision_function(query)],
        predictions=lambda: model.decision_function(query),
        **classified(model, query),
    )
