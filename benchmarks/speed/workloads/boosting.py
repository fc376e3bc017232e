"""AdaBoost and gradient boosting."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks.speed import data
from benchmarks.speed.contest import (
    LIGHTGBM,
    OURS,
    SKLEARN,
    WEIGHTS,
    XGBOOST,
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


def newton_fit(n: int, d: int = 20, rounds: int = 100, depth: int = 6) -> Contest:
    """The peers' gradients are float32, so the runs part at near ties: within 1% is as good."""
    X, t = data.wavy(2 * n, d)
    X, held, y, signs = X[:n], X[n:], data.quantile_classes(t[:n], 2), np.sign(t[n:])

    def loss(log_odds: Floats) -> float:
        return float(np.logaddexp(0, -signs * log_odds).mean())

    ours = Runner(
        OURS,
        lambda: gboost.fit_newton(X, y, "log_loss", rounds, depth, 0.1, l2=1, min_child_weight=1),
        lambda model: loss(model.predictions(held)),
    )
    shared = {"n_estimators": rounds, "max_depth": depth, "learning_rate": 0.1}
    shared |= {"reg_lambda": 1, "min_child_weight": 1}
    leafwise = {"num_leaves": 2**depth, "min_child_samples": 1, "verbose": -1}
    # LightGBM finds its bins in a sample of the rows.
    every_value = {"max_bin": n, "min_data_in_bin": 1, "subsample_for_bin": n}

    def both(
        library: str, path: str, raw: str, usual: Mapping[str, object], exact: Mapping[str, object]
    ) -> Iterator[Runner]:
        def flaw(model: Any) -> float:
            return loss(model.predict(held, **{raw: True}))

        def runners(settings: Mapping[str, object]) -> list[Runner]:
            given = {**shared, **usual, **settings}
            return estimators((library,), path, given, lambda model: model.fit(X, y), flaw)

        yield from runners(exact)
        for one in runners({}):
            yield replace(
                one, library=f"binned {library}", remark=lambda model: f"loss {flaw(model):.4f}"
            )

    peers = [
        *both(XGBOOST, "XGBClassifier", "output_margin", {}, {"tree_method": "exact"}),
        *both(LIGHTGBM, "LGBMClassifier", "raw_score", leafwise, every_value),
    ]
    sizes = {"n": n, "d": d, "K": 1, "rounds": rounds, "max_depth": depth}
    return Contest("held-out loss", ours, peers, lambda _: sizes, margin=0.01)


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
    Workload(
        "newton-boosting", "gboost.fit_newton", newton_fit, 100_000, 0, 10_000, over_fastest=3
    ),
)
