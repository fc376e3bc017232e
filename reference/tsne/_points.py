"""Points at a scale where their squared distances neither overflow nor underflow."""

import math

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.types import Floats, Matrix

# Points that span 2⁴⁰⁰ leave room above for sums of squares, and much more below for close pairs.
SPAN_EXPONENT = 400

FEWER_ROWS = "use a sample of the rows, as exact t-SNE holds n×n matrices"


def checked(name: str, value: Matrix, rows: int | None = None) -> Floats:
    """A matrix of two rows or more."""
    points = validate.matrix(name, value, rows)
    if len(points) < 2:
        raise ValueError(f"{name} must have at least 2 rows, but has 1")
    return points


def rescaled(points: Floats, *, enlarge: bool) -> tuple[Floats, int]:
    """The points times 2^shift, which is exact, and the shift. Constant columns become zero."""
    with np.errstate(over="ignore"):
        spans = np.minimum(np.ptp(points, axis=0), np.finfo(np.float64).max)
    shift = SPAN_EXPONENT - math.frexp(spans.max())[1]
    shift = shift if enlarge else min(shift, 0)
    return readonly(np.ldexp(np.where(spans > 0, points, 0.0), shift)), shift
