"""Principal components from the singular value decomposition, by one-sided Jacobi rotations."""

import numpy as np

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference.linear.textbook import dot

MOST_SWEEPS = 60
# Columns count as orthogonal once the cosine of their angle is as small as rounding leaves it.
TOLERANCE = 1e-15


@kernel
def rotate(a: Floats, b: Floats, angle: float) -> None:
    cos, sin = np.cos(angle), np.sin(angle)
    for i in range(len(a)):
        a[i], b[i] = cos * a[i] + sin * b[i], cos * b[i] - sin * a[i]


@kernel
def jacobi(columns: Floats, axes: Floats) -> None:
    """Rotate pairs of columns, and their axes with them, until all columns are orthogonal.

    Their lengths are then the singular values, and the axes the right singular vectors.
    """
    for _ in range(MOST_SWEEPS):
        rotated = False
        for j in range(len(columns)):
            for k in range(j):
                a, b = columns[j], columns[k]
                aa, ab, bb = dot(a, a), dot(a, b), dot(b, b)
                if abs(ab) > TOLERANCE * np.sqrt(aa) * np.sqrt(bb):
                    angle = np.arctan(2 * ab / (aa - bb)) / 2
                    rotate(a, b, angle)
                    rotate(axes[j], axes[k], angle)
                    rotated = True
        if not rotated:
            return


def fit(X: Floats, dimensions: int, query: Floats) -> dict[str, object]:
    """It decomposes the centred X. The covariance would square the small singular values away."""
    mean = X.mean(axis=0)
    columns, axes = (X - mean).T.copy(), np.eye(X.shape[1])
    jacobi(columns, axes)
    squares = (columns**2).sum(axis=1)
    largest = np.argsort(-squares)[:dimensions]
    return {
        "mean": mean,
        "components": axes[largest],
        "variances": squares[largest] / (len(X) - 1),
        "singular_values": np.sqrt(squares[largest]),
        "projections": (query - mean) @ axes[largest].T,
    }
