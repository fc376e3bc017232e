"""The distances that a search offers, as the Euclidean or Manhattan distance of points.

1 − cos is half the squared distance of two directions, and in that form does not cancel.
"""

import math
from typing import Literal, TypeAlias

import numpy as np

from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.scales import unit_for

Distance: TypeAlias = Literal["euclidean", "manhattan", "cosine"]


def points_of(name: str, rows: Floats, distance: Distance) -> Floats:
    if distance != "cosine":
        return rows
    sizes = np.abs(rows).max(axis=1, keepdims=True)
    if not sizes.all():
        raise ValueError(f"{name}[{sizes.argmin()}] is all zero, and so has no cosine distance")
    scaled = rows * unit_for(sizes)
    return np.asarray(scaled / np.linalg.norm(scaled, axis=1, keepdims=True))


def reach_of(radius: float, distance: Distance) -> float:
    """How far apart the points of two rows at this distance lie."""
    return math.sqrt(2 * radius) if distance == "cosine" else radius
