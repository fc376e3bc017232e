"""An adapter for mlcanon. Replace the bodies with calls to your library, and add other ids.

`mlcanon list` names the ids, and `mlcanon show ID` gives the inputs, outputs and conventions of
one. `implements` also takes label, conventions, dtype, tolerance and forms. To decline a case,
raise Unsupported("why"), from the same module.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from mlcanon.conformance.adapter import describe, implements

Array = Any  # a numpy array

describe("mylib", "0.1")


def squared_distances(X: Array, Z: Array) -> Array:
    return np.column_stack([((X - z) ** 2).sum(axis=1) for z in Z])


def nearest(X: Array, centers: Array) -> Array:
    return squared_distances(X, centers).argmin(axis=1)


# A formula returns its value. A function gets the inputs that it names, and in the forms named.
@implements("kernel.rbf", forms=["column_major", "strided"])
def rbf(X: Array, Z: Array, gamma: float) -> Array:
    return np.exp(-gamma * squared_distances(X, Z))


# A problem returns any of its outputs, by name. Naming an optional input has it tested.
@implements("kmeans.fit")
def kmeans(X: Array, centers: Array, query: Array, sample_weight: Array = None) -> dict[str, Array]:
    weights = np.ones(len(X)) if sample_weight is None else sample_weight
    assignment = np.full(len(X), -1)
    for _ in range(1000):
        previous, assignment = assignment, nearest(X, centers)
        if (assignment == previous).all():
            break
        for k in range(len(centers)):
            rows = assignment == k
            if weights[rows].any():
                centers[k] = np.average(X[rows], axis=0, weights=weights[rows])
    return {"centers": centers, "assignment": assignment, "labels": nearest(query, centers)}
