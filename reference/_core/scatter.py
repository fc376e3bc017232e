"""The within-class scatter, from centred chunks of rows and with no copy of X."""

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.jit import kernel, reordering_kernel
from mlcanon.reference._core.means import Classes
from mlcanon.reference._core.scales import unit_scales
from mlcanon.reference._core.types import Floats, Ints

# Rows centred at a time. They stay in cache, and are no power of two apart in it.
CHUNK_ROWS = 264
# Up to this width a kernel multiplies. BLAS's threads meet after every few hundred rows, which on
# a busy machine makes a tall, narrow product more than ten times slower.
MAX_KERNEL_COLUMNS = 192
BLAS_CHUNK_ROWS = 4 * CHUNK_ROWS


@kernel
def _centre(
    X: Floats, y: Ints, means: Floats, remainders: Floats, scales: Floats, out: Floats
) -> None:
    """Write the scaled deviations, transposed, to the top left of `out`."""
    for i in range(len(X)):
        k = y[i]
        for j in range(X.shape[1]):
            out[j, i] = ((X[i, j] - means[k, j]) - remainders[k, j]) * scales[j]


@reordering_kernel
def add_products(columns: Floats, count: int, lower: Floats) -> None:
    """Add the dot products of the columns' first `count` entries to the lower triangle.

    A tile of 4 by 2 products shares its loads, so the number of columns is a multiple of 4.
    """
    for a in range(0, len(columns), 4):
        for b in range(0, a + 4, 2):
            p0 = p1 = p2 = p3 = q0 = q1 = q2 = q3 = 0.0
            for i in range(count):
                x0, x1 = columns[a, i], columns[a + 1, i]
                x2, x3 = columns[a + 2, i], columns[a + 3, i]
                u, v = columns[b, i], columns[b + 1, i]
                p0, p1, p2, p3 = p0 + x0 * u, p1 + x1 * u, p2 + x2 * u, p3 + x3 * u
                q0, q1, q2, q3 = q0 + x0 * v, q1 + x1 * v, q2 + x2 * v, q3 + x3 * v
            for c, (p, q) in enumerate(((p0, q0), (p1, q1), (p2, q2), (p3, q3))):
                lower[a + c, b] += p
                lower[a + c, b + 1] += q


def _centre_rows(data: Classes, start: int, stop: int, scales: Floats, out: Floats) -> None:
    _centre(data.X[start:stop], data.y[start:stop], data.means, data.remainders, scales, out)


def _narrow_scatter(data: Classes, scales: Floats) -> Floats:
    n, d = data.X.shape
    padded = d + -d % 4

    def block(start: int, stop: int) -> Floats:
        columns, lower = np.zeros((padded, CHUNK_ROWS)), np.zeros((padded, padded))
        for first in range(start, stop, CHUNK_ROWS):
            last = min(first + CHUNK_ROWS, stop)
            _centre_rows(data, first, last, scales, columns)
            add_products(columns, last - first, lower)
        return lower[:d, :d]

    return sum(threads.over_blocks(block, n, d * d // 8 + d), start=np.zeros((d, d)))


def _wide_scatter(data: Classes, scales: Floats) -> Floats:
    from scipy.linalg.blas import dsyrk

    n, d = data.X.shape
    lower: Floats = np.zeros((d, d), order="F")
    for first in range(0, n, BLAS_CHUNK_ROWS):
        last = min(first + BLAS_CHUNK_ROWS, n)
        columns = np.empty((d, last - first))
        _centre_rows(data, first, last, scales, columns)
        lower = dsyrk(1.0, columns.T, beta=1.0, c=lower, trans=1, lower=1, overwrite_c=True)
    return lower


def scaled_scatter(data: Classes) -> tuple[Floats, Floats]:
    """S_W of the columns times `scales`, whose squares neither overflow nor vanish, and those."""
    scales = unit_scales(data.ranges)
    narrow = len(scales) <= MAX_KERNEL_COLUMNS
    lower = _narrow_scatter(data, scales) if narrow else _wide_scatter(data, scales)
    return np.ascontiguousarray(np.tril(lower) + np.tril(lower, -1).T), scales


def unscaled(scatter: Floats, scales: Floats) -> Floats:
    """A scaled scatter in the units of X. An entry beyond float64's range is infinite or zero."""
    exponents = 1 - np.frexp(scales)[1]
    with np.errstate(over="ignore"):
        matrix: Floats = np.ldexp(scatter, exponents[:, None] + exponents)
    return matrix
