"""Trees and their ensembles. No classes means regression."""

import math
from collections.abc import Callable
from functools import partial
from itertools import chain
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks.speed import data
from benchmarks.speed.contest import (
    INTEL,
    LIGHTGBM,
    OURS,
    SKLEARN,
    WEIGHTS,
    Contest,
    Runner,
    Workload,
    estimators,
)
from benchmarks.speed.data import Floats, Ints
from mlcanon.reference import adaboost, forest, gboost, tree

_ROUNDING = 1e-12
_SEEDS = 5


def _loss(answers: Floats | Ints, y: Floats | Ints, classes: int, w: Floats | None = None) -> float:
    return float(np.average(answers != y if classes else (answers - y) ** 2, weights=w))


def _answers(model: Any, X: Floats, classes: int) -> Any:
    return model.labels(X) if classes else model.predictions(X)


def _depth(model: tree.Model) -> float:
    """The mean depth of a leaf."""
    nodes, depths = np.zeros(1, np.int64), []
    while len(nodes):
        inner = nodes[model.left[nodes] >= 0]
        depths.append(len(nodes) - len(inner))
        nodes = np.r_[model.left[inner], model.right[inner]]
    return float(np.average(np.arange(len(depths)), weights=depths))


def tree_fit(n: int, d: int = 20, classes: int = 2, weighted: bool = False) -> Contest:
    (X, t), w = data.wavy(n, d), data.weights(n, weighted)
    y = data.quantile_classes(t, classes) if classes else t
    ours = Runner(
        OURS,
        lambda: tree.fit(X, y, "gini" if classes else "squared_error", None, w),
        lambda model: _loss(_answers(model, X, classes), y, classes),
        lambda model: _answers(model, X, classes),
    )
    peers = estimators(
        (SKLEARN,),
        "tree.DecisionTreeClassifier" if classes else "tree.DecisionTreeRegressor",
        {"random_state": 0},
        lambda model: model.fit(X, y, w),
        lambda model: _loss(model.predict(X), y, classes),
        lambda model: model.predict(X),
    )
    return Contest("training loss", ours, peers, lambda model: {"n": n, "d": d, "h": _depth(model)})


def forest_fit(n: int, d: int = 20, classes: int = 2, trees: int = 50) -> Contest:
    """A forest is a random draw, so its loss is a mean over seeds, and within 5% is as good."""
    X, t = data.wavy(2 * n, d)
    targets = data.quantile_classes(t, classes) if classes else t
    X, held, y, truth = X[:n], X[n:], targets[:n], targets[n:]

    def grown(seed: int = 0) -> forest.Model:
        return forest.fit(X, y, "classification" if classes else "regression", trees, seed)

    def loss(first: Any, again: Callable[[int], Any], answers: Callable[[Any], Any]) -> float:
        models = chain([first], map(again, range(1, _SEEDS)))
        return fmean(_loss(answers(model), truth, classes) for model in models)

    def our_answers(model: forest.Model) -> Any:
        return _answers(model, held, classes)

    def their_answers(model: Any) -> Any:
        return model.predict(held)

    def their_loss(model: Any) -> float:
        def again(seed: int) -> Any:
            return type(model)(**{**settings, "random_state": seed}).fit(X, y)

        return loss(model, again, their_answers)

    ours = Runner(OURS, grown, lambda model: loss(model, grown, our_answers), our_answers)
    features = math.isqrt(d) if classes else d // 3
    settings = {"n_estimators": trees, "max_features": features, "n_jobs": -1, "random_state": 0}
    peers = estimators(
        (SKLEARN, INTEL),
        "ensemble.RandomForestClassifier" if classes else "ensemble.RandomForestRegressor",
        settings,
        lambda model: model.fit(X, y),
        their_loss,
        their_answers,
    )

    def sizes(_: object) -> dict[str, float]:
        return {"n": n, "d": d, "trees": trees, "h": _depth(tree.fit(X, y))}

    return Contest("held-out loss", ours, peers, sizes, margin=0.05)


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
        lambda model: _loss(model.predictions(X), y, 0, w),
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
            lambda model: _loss(model.predict(X), y, 0, w),
            lambda model: model.predict(X),
        )
    ]
    sizes = {"n": n, "d": d, "rounds": rounds, "max_depth": depth, "h": depth}
    return Contest("training loss", ours, peers, lambda _: sizes, margin=_ROUNDING)


WORKLOADS = (
    Workload(
        "tree",
        "tree.fit",
        tree_fit,
        50_000,
        8,
        50_000,
        {
            **WEIGHTS,
            "20 classes": {"classes": 20},
            "regression": {"classes": 0},
            "3000 × 300": {"n": 3000, "d": 300},
        },
        standing=True,
    ),
    Workload(
        "forest",
        "forest.fit",
        forest_fit,
        10_000,
        5,
        10_000,
        {"20 classes": {"classes": 20}, "regression": {"classes": 0}},
        standing=True,
    ),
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
    Workload("forest-wide", "forest.fit", partial(forest_fit, d=400), 2000, 0, 0, over_fastest=1),
)
