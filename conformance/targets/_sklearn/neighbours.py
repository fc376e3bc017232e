"""Nearest neighbours and DBSCAN under each kind of search, and isotonic regression."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from mlcanon.conformance.adapter import Unsupported

from . import Array, Outputs, available, classified, offers


def _method(algorithm: str, X: Array) -> dict[str, Any]:
    """At the default size of a leaf, no small case would have enough rows for a second one."""
    if algorithm != "brute" and X.shape[1] >= 200 and X.shape[0] > 100:
        raise Unsupported("its trees are slow on hundreds of features")
    return {"algorithm": algorithm, **({"leaf_size": 2} if X.shape[0] < 100 else {})}


def knn_search(
    algorithm: str, sklearn: Any, X: Array, query: Array, k: int, distance: str
) -> Outputs:
    if distance == "cosine" and algorithm != "brute":
        raise Unsupported("its trees have no cosine distance")
    method = _method(algorithm, X)
    model = sklearn.neighbors.NearestNeighbors(n_neighbors=k, metric=distance, **method).fit(X)
    distances, indices = model.kneighbors(query)
    return {"indices": indices, "distances": distances}


def knn_fit(
    algorithm: str,
    sklearn: Any,
    X: Array,
    y: Array,
    task: str,
    k: int,
    weighting: str,
    query: Array,
) -> Outputs:
    if algorithm != "brute" and X.shape[0] + query.shape[0] > 10_000:
        raise Unsupported("knn.search has its trees on so many rows")
    settings = {"n_neighbors": k, "weights": weighting, **_method(algorithm, X)}
    if task == "regression":
        model = sklearn.neighbors.KNeighborsRegressor(**settings).fit(X, y)
        return available(predictions=lambda: model.predict(query))
    model = sklearn.neighbors.KNeighborsClassifier(**settings).fit(X, y)
    return available(**classified(model, query))


def dbscan_fit(
    algorithm: str,
    sklearn: Any,
    X: Array,
    radius: float,
    min_points: int,
    sample_weight: Array | None = None,
) -> Outputs:
    model = sklearn.cluster.DBSCAN(eps=radius, min_samples=min_points, **_method(algorithm, X))
    model.fit(X, sample_weight=sample_weight)
    return available(
        core=lambda: np.isin(np.arange(X.shape[0]), model.core_sample_indices_),
        assignment=lambda: model.labels_,
    )


for _algorithm in ("brute", "kd_tree", "ball_tree"):
    _is_tree = _algorithm != "brute"
    _label: dict[str, Any] = {"label": _algorithm, "exact": ("algorithm",)} if _is_tree else {}
    offers("knn.search", "NearestNeighbors", **_label)(partial(knn_search, _algorithm))
    offers("knn.fit", "KNeighborsClassifier", "KNeighborsRegressor", **_label)(
        partial(knn_fit, _algorithm)
    )
    offers("dbscan.fit", "DBSCAN", **_label)(partial(dbscan_fit, _algorithm))


@offers("isotonic.fit", "IsotonicRegression")
def isotonic_fit(sklearn: Any, x: Array, y: Array, sample_weight: Array | None = None) -> Outputs:
    """Beyond the rows with weight, the default is to give NaN."""
    model = sklearn.isotonic.IsotonicRegression(out_of_bounds="clip")
    model.fit(x, y, sample_weight=sample_weight)
    return available(fitted=lambda: model.predict(x))
