"""The within-class scatter, from centred chunks of rows and with no copy of X."""

import numpy as np

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._numerics.means import Classes
from mlcanon.reference._numerics.products import gram
from mlcanon.reference._numerics.scales import unit_scales


@kernel
def _centre(
    X: Floats, y: Ints, centres: tuple[Floats, Floats], scales: Floats, first: int, out: Floats
) -> None:
    """Fill `out` with the scaled deviations, from column `first` on."""
    units = scales[first:]
    for i in range(len(X)):
        x, mean, remainder = X[i, first:], centres[0][y[i], first:], centres[1][y[i], first:]
        for j in range(out.shape[1]):
            out[i, j] = ((x[j] - mean[j]) - remainder[j]) * units[j]


def scaled_scatter(data: Classes) -> tuple[Floats, Floats]:
    """S_W of the columns times `scales`, whose squares neither overflow nor vanish, and those."""
    scales = unit_scales(data.ranges)

    def fill(rows: slice, first: int, out: Floats) -> None:
        _centre(data.X[rows], data.y[rows], (data.means, data.remainders), scales, first, out)

    return gram(fill, *data.X.shape), scales


def unscaled(scatter: Floats, scales: Floats) -> Floats:
    """A scaled scatter in the units of X. An entry beyond float64's range is infinite or zero."""
    exponents = 1 - np.frexp(scales)[1]
    with np.errstate(over="ignore"):
        matrix: Floats = np.ldexp(scatter, exponents[:, None] + exponents)
    return matrix
