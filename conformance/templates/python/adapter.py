"""An adapter for mlcanon. Replace the bodies with calls to your library, and add other ids.

`mlcanon list` names the ids, and `mlcanon show ID` gives the inputs, outputs and conventions of
one. `implements` also takes label, conventions, dtype and tolerance. To decline a case, raise
Unsupported("why"), from the same module.
"""

from __future__ import annotations

import math
from typing import Any

from mlcanon.conformance.adapter import describe, implements

Array = Any  # a numpy array, or nested lists where numpy is missing

describe("mylib", "0.1")


def squared_distance(x: Array, z: Array) -> float:
    return math.fsum((x[j] - z[j]) ** 2 for j in range(len(x)))


def nearest(x: Array, centers: Array) -> int:
    return min(range(len(centers)), key=lambda k: squared_distance(x, centers[k]))


# A formula returns its value. A function gets the inputs that it names.
@implements("kernel.rbf")
def rbf(X: Array, Z: Array, gamma: float) -> Array:
    return [[math.exp(-gamma * squared_distance(x, z)) for z in Z] for x in X]


# A problem returns any of its outputs, by name. Naming an optional input has it tested.
@implements("kmeans.fit")
def kmeans(X: Array, centers: Array, query: Array, sample_weight: Array = None) -> dict[str, Array]:
    weights = [1.0] * len(X) if sample_weight is None else sample_weight
    assignment = None
    for _ in range(1000):
        previous, assignment = assignment, [nearest(x, centers) for x in X]
        if assignment == previous:
            break
        for k, center in enumerate(centers):
            rows = [i for i in range(len(X)) if assignment[i] == k]
            total = sum(weights[i] for i in rows)
            if total > 0:
                for j in range(len(center)):
                    center[j] = sum(weights[i] * X[i][j] for i in rows) / total
    labels = [nearest(x, centers) for x in query]
    return {"centers": centers, "assignment": assignment, "labels": labels}
