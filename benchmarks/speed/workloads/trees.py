"""Trees and forests. No classes means regression."""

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
    OURS,
    SKLEARN,
    WEIGHTS,
    Contest,
    Runner,
    Workload,
    estimators,
)
from benchmarks.speed.data import Floats, Ints
from mlcanon.reference import forest, tree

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
    Workload("forest-wide", "forest.fit", partial(forest_fit, d=400), 2000, 0, 0, over_fastest=1),
)
