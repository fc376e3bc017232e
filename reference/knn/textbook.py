"""Nearest neighbours by measuring every distance, and sorting."""

import numpy as np

from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference.kmeans.textbook import squared_distances


def all_distances(query: Floats, X: Floats, distance: str) -> Floats:
    if distance == "euclidean":
        return np.sqrt(squared_distances(query, X))
    if distance == "manhattan":
        return np.array([np.abs(row - X).sum(axis=1) for row in query])
    query, X = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (query, X))
    return squared_distances(query, X) / 2  # which is 1 − cos, and never below 0


def nearest(X: Floats, query: Floats, k: int, distance: str) -> tuple[Ints, Floats]:
    D = all_distances(query, X, distance)
    return D.argsort(axis=1)[:, :k], np.sort(D, axis=1)[:, :k]


def search(X: Floats, query: Floats, k: int, distance: str) -> dict[str, object]:
    indices, distances = nearest(X, query, k, distance)
    return {"indices": indices, "distances": distances}


def fit(
    X: Floats, y: Floats, task: str, k: int, weighting: str, query: Floats, distance: str
) -> dict[str, object]:
    indices, distances = nearest(X, query, k, distance)
    weights = np.ones(distances.shape)
    if weighting == "distance":
        for q, row in enumerate(distances):
            weights[q] = row == 0 if row[0] == 0 else 1 / row
    weights /= weights.sum(axis=1, keepdims=True)
    if task == "regression":
        return {"predictions": (weights * y[indices]).sum(axis=1)}
    shares = np.column_stack([(weights * (y[indices] == c)).sum(axis=1) for c in np.unique(y)])
    return {"probabilities": shares, "labels": shares.argmax(axis=1)}
