"""The within-class scatter, from centred chunks of rows and with no copy of X."""

import numpy as np

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._numerics.lanes import LANES, along, load, store
from mlcanon.reference._numerics.panel import DEPTH
from mlcanon.reference._numerics.products import in_bands
from mlcanon.reference._numerics.rows import padded_zeros
from mlcanon.reference._numerics.scales import unit_scales
from mlcanon.reference._numerics.strips import WIDTH, add_tile, new_tile, strips_for
from mlcanon.reference._shared.lda.means import Classes


@kernel
def _centre(X: Floats, y: Ints, frame: Floats, band: tuple[int, int], out: Floats) -> None:
    """Lay out the scaled deviations of a band of columns in strips.

    `frame` has the scales, and then each class's mean above its remainder.
    """
    for i in range(len(X)):
        k, place = 2 * y[i], i
        for j in range(band[0], band[1], LANES):
            deviation = (along(X, i, j) - load(frame, k + 1, j)) - load(frame, k + 2, j)
            store(out, place, 0, deviation * load(frame, 0, j))
            place += DEPTH


@kernel
def _add_products(
    X: Floats,
    y: Ints,
    frame: Floats,
    bands: tuple[tuple[int, int], tuple[int, int]],
    room: tuple[Floats, Floats, Floats],
    total: Floats,
) -> None:
    """While a chunk is multiplied the next is loaded, so that the memory does not stand idle."""
    (left, right), (A, B, tile), d = bands, room, X.shape[1]
    height, width, same = left[1] - left[0], right[1] - right[0], left == right
    pace = min(8, 2 * LANES * WIDTH // d + 1) if height == d else 0
    for start in range(0, len(X), DEPTH):
        rows, labels = X[start : start + DEPTH], y[start : start + DEPTH]
        _centre(rows, labels, frame, left, A)
        if not same:
            _centre(rows, labels, frame, right, B)
        factors = A, B, len(rows), 1.0
        ahead = (start + DEPTH) * d
        for i in range(0, height, LANES):
            for j in range(0, i + 1 if same else width, WIDTH):
                add_tile(factors, i, j, total, (0, 0), tile, X, (ahead, pace))
                ahead += DEPTH * pace


def scaled_scatter(data: Classes) -> tuple[Floats, Floats]:
    """S_W of the columns times `scales`, whose squares neither overflow nor vanish, and those."""
    scales = unit_scales(data.ranges)
    d = len(scales)
    frame = padded_zeros(1 + 2 * len(data.means), d + LANES)
    frame[0, :d], frame[1::2, :d], frame[2::2, :d] = scales, data.means, data.remainders

    def product(rows: slice, left: slice, right: slice) -> Floats:
        bands = (left.start, left.stop), (right.start, right.stop)
        height, width = (stop - start for start, stop in bands)
        A = strips_for(height)
        room = A, A if left == right else strips_for(width), new_tile()
        total = padded_zeros(height + -height % LANES, width + -width % WIDTH)
        _add_products(data.X[rows], data.y[rows], frame, bands, room, total)
        return total[:height, :width]

    return in_bands(product, *data.X.shape), scales


def unscaled(scatter: Floats, scales: Floats) -> Floats:
    """A scaled scatter in the units of X. An entry beyond float64's range is infinite or zero."""
    exponents = 1 - np.frexp(scales)[1]
    with np.errstate(over="ignore"):
        matrix: Floats = np.ldexp(scatter, exponents[:, None] + exponents)
    return matrix
