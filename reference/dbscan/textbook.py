"""DBSCAN: each cluster grows from a core, and goes on from every core that it reaches."""

import numpy as np

from mlcanon.reference._core.types import Floats
from mlcanon.reference.knn.textbook import all_distances


def fit(
    X: Floats, radius: float, min_points: int, sample_weight: Floats, distance: str
) -> dict[str, object]:
    near = all_distances(X, X, distance) <= radius
    core = near @ sample_weight >= min_points
    assignment = np.full(len(X), -1)
    for start in np.flatnonzero(core):
        cluster = assignment.max() + 1
        waiting = [start] if assignment[start] == -1 else []
        while waiting:
            reached = near[waiting.pop()] & (assignment == -1)
            assignment[reached] = cluster
            waiting.extend(np.flatnonzero(reached & core))
    return {"core": core, "assignment": assignment}
