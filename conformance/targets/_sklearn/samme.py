"""AdaBoost, which the library runs as SAMME."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import Array, Outputs, available, classified, offers


def _boosted(sklearn: Any, X: Array, y: Array, rounds: int, query: Array, signed: bool) -> Outputs:
    model = sklearn.ensemble.AdaBoostClassifier(n_estimators=rounds, random_state=0)
    if vars(model).get("algorithm") == "SAMME.R":  # the default before 1.6
        model.set_params(algorithm="SAMME")
    try:
        model.fit(X, y)
    except ValueError as error:
        if "worse than random" not in str(error):
            raise
        return {"votes": []}  # the library's way to say that it found no first learner
    return available(
        votes=lambda: np.array([learner.predict(query) for learner in model.estimators_]),
        errors=lambda: model.estimator_errors_[: len(model.estimators_)],
        alphas=lambda: model.estimator_weights_[: len(model.estimators_)],
        **({"decision": lambda: model.decision_function(query)} if signed else {}),
        **classified(model, query),
    )


@offers("adaboost.fit", "AdaBoostClassifier", conventions=["doubled alpha", "scaled decision"])
def adaboost_fit(sklearn: Any, X: Array, y: Array, rounds: int, query: Array) -> Outputs:
    return _boosted(sklearn, X, y, rounds, query, signed=True)


@offers("adaboost.fit_multiclass", "AdaBoostClassifier", conventions=["flatter probabilities"])
def adaboost_fit_multiclass(sklearn: Any, X: Array, y: Array, rounds: int, query: Array) -> Outputs:
    return _boosted(sklearn, X, y, rounds, query, signed=False)
