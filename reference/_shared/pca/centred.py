"""X less its mean, a chunk of rows at a time."""

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Matrix
from mlcanon.reference._numerics.products import times
from mlcanon.reference._shared.lda.means import Classes, summarize


def sample(X: Matrix) -> Classes:
    """Validate X, and find its mean as that of a single class."""
    rows = validate.matrix("X", X, scan=False)
    if len(rows) < 2:
        raise ValueError("X must have at least 2 rows for a variance, but has 1")
    return summarize(rows, np.zeros(len(rows), dtype=np.int64))


@kernel
def _centre(X: Floats, mean: Floats, remainder: Floats, scale: float, out: Floats) -> None:
    for i in range(len(X)):
        for j in range(X.shape[1]):
            out[i, j] = ((X[i, j] - mean[j]) - remainder[j]) * scale


def centred(data: Classes, part: slice, scale: float, at_least: int = 0) -> Floats:
    """These rows less the mean, times `scale`, followed by zeros up to `at_least` rows."""
    rows = data.X[part]
    out = np.zeros((max(len(rows), at_least), rows.shape[1]))
    _centre(rows, data.means[0], data.remainders[0], scale, out)
    return out


def projected(name: str, rows: Floats, mean: Floats, remainder: Floats, axes: Floats) -> Floats:
    """(rows − mean − remainder)·axesᵀ. Centring first keeps an offset out of the sums.

    An entry of the rows that is not finite shows in the result, so they need no scan.
    """
    centre = readonly(mean), readonly(remainder)
    with np.errstate(over="ignore", invalid="ignore"):
        out = times(
            lambda part, _, room: _centre(rows[part], *centre, 1.0, room), len(rows), axes.T
        )
    if not np.isfinite(out).all():
        validate.finite(name, rows)
        row = np.isfinite(out).all(axis=1).argmin()
        raise ValueError(f"{name} is too large: the projection of row {row} overflows float64")
    return out
