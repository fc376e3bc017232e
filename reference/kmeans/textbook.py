"""k-means by Lloyd's algorithm: assign each row to its nearest centre, and move the centres."""

import numpy as np

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats

MOST_STEPS = 10_000


@kernel
def squared_distances(X: Floats, Z: Floats) -> Floats:
    """From the differences. ‖x‖² − 2x·z + ‖z‖² is faster, but cancels under an offset."""
    squares = np.zeros((len(X), len(Z)))
    for i in range(len(X)):
        for k in range(len(Z)):
            for j in range(X.shape[1]):
                squares[i, k] += (X[i, j] - Z[k, j]) ** 2
    return squares


def fit(X: Floats, centers: Floats, query: Floats, sample_weight: Floats) -> dict[str, object]:
    centers = centers.copy()
    assignment = squared_distances(X, centers).argmin(axis=1)
    for _ in range(MOST_STEPS):
        for k in range(len(centers)):
            weights = sample_weight * (assignment == k)
            if weights.any():  # an empty cluster keeps its centre
                centers[k] = weights @ X / weights.sum()
        squares = squared_distances(X, centers)
        before, assignment = assignment, squares.argmin(axis=1)
        if (assignment == before).all():
            break
    return {
        "centers": centers,
        "assignment": assignment,
        "objective": sample_weight @ squares.min(axis=1),
        "labels": squared_distances(query, centers).argmin(axis=1),
    }
