"""AdaBoost and gradient boosting."""

import numpy as np

from benchmarks.speed import data
from benchmarks.speed.contest import (
    LIGHTGBM,
    OURS,
    SKLEARN,
    WEIGHTS,
    Contest,
    Runner,
    Workload,
    estimators,
)
from benchmarks.speed.data import Floats
from mlcanon.reference import adaboost, gboost

_ROUNDING = 1e-12


def _loss(answers: Floats, y: Floats, w: Floats | None = None) -> float:
    return float(np.average((answers - y) ** 2, weights=w))


def adaboost_fit(n: int, d: int = 20, rounds: int = 50) -> Contest:
    """Both choose their stumps by Gini, so both compute the same run."""
    X, t = data.wavy(n, d)
    y = np.where(t > 0, 1, -1)

    def loss(errors: Floats) -> float:
        return float(np.prod(2 * np.sqrt(errors * (1 - errors))))

    ours = Runner(
        OURS,
        lambda: adaboost.fit(X, y, rounds, criterion="gini"),
        lambda model: loss(model.errors),
        lambda model: model.labels(X),
    )
    peers = estimators(
        (SKLEARN,),
        "ensemble.AdaBoostClassifier",
        {"n_estimators": rounds, "random_state": 0},
        lambda model: model.fit(X, y),
        lambda model: loss(model.estimator_errors_),
        lambda model: model.predict(X),
    )
    sizes = {"n": n, "d": d, "rounds": rounds}
    return Contest("exponential loss", ours, peers, lambda _: sizes, margin=_ROUNDING)


def gboost_fit(
    n: int, d: int = 20, rounds: int = 30, depth: int = 3, weighted: bool = False
) -> Contest:
    (X, y), w = data.wavy(n, d), data.weights(n, weighted)
    ours = Runner(
        OURS,
        lambda: gboost.fit(X, y, "squared_error", rounds, depth, 0.1, w),
        lambda model: _loss(model.predictions(X), y, w),
        lambda model: model.predictions(X),
    )
    shared = {"n_estimators": rounds, "max_depth": depth, "learning_rate": 0.1, "random_state": 0}
    # With a bin for each value and no least leaf, LightGBM searches the same splits.
    exact = {"max_bin": n, "min_data_in_bin": 1, "min_child_samples": 1, "num_leaves": 2**depth}
    peers = [
        runner
        for library, path, settings in (
            (SKLEARN, "ensemble.GradientBoostingRegressor", shared),
            (LIGHTGBM, "LGBMRegressor", {**shared, **exact, "verbose": -1}),
        )
        for runner in estimators(
            (library,),
            path,
            settings,
            lambda model: model.fit(X, y, w),
            lambda model: _loss(model.predict(X), y, w),
            lambda model: model.predict(X),
        )
    ]
    sizes = {"n": n, "d": d, "rounds": rounds, "max_depth": depth, "h": depth}
    return Contest("training loss", ours, peers, lambda _: sizes, margin=_ROUNDING)


WORKLOADS = (
    Workload(
        "adaboost",
        "adaboost.fit",
        adaboost_fit,
        10_000,
        30,
        10_000,
        {"1000 × 200": {"n": 1000, "d": 200}},
        standing=True,
    ),
    Workload(
        "gboost",
        "gboost.fit",
        gboost_fit,
        10_000,
        15,
        10_000,
        {**WEIGHTS, "depth 6": {"depth": 6}},
        standing=True,
    ),
)
