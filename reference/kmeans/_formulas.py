"""The objective of k-means and its two steps."""

from __future__ import annotations

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.types import Floats, Ints, Matrix, Vector
from mlcanon.reference._shared.kmeans.means import from_scratch
from mlcanon.reference._shared.kmeans.nearest import Tracker, own_squares


def objective(X: Matrix, centers: Matrix, assignment: Vector) -> float:
    """Σᵢ‖xᵢ − μ‖², where μ is the centre that `assignment` gives row i, nearest or not.

    Raises ValueError unless the assignment holds a centre's index for each row.
    """
    rows = validate.matrix("X", X)
    points = validate.matrix("centers", centers, columns=rows.shape[1])
    labels = validate.indices("assignment", assignment, (len(rows),), below=len(points))
    with np.errstate(over="ignore"):
        return float(own_squares(rows, points, labels).sum())


def assign(X: Matrix, centers: Matrix) -> Ints:
    """The index of the nearest centre for each row; of tied ones the smallest.

    Raises ValueError unless X and the centres are finite matrices of one width.
    """
    rows = validate.matrix("X", X)
    return Tracker("X", rows, validate.matrix("centers", centers, columns=rows.shape[1])).labels


def update(X: Matrix, assignment: Vector) -> Floats:
    """The mean of each cluster, k×d.

    Raises ValueError unless the assignment labels each row with 0 … k−1 and no cluster is empty.
    """
    rows = validate.matrix("X", X)
    labels, k = validate.class_labels("assignment", assignment, len(rows))
    return from_scratch(rows, labels, np.ones(len(rows)), np.zeros((k, rows.shape[1]))).centers
