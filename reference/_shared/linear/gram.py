"""The kernels that form rows of a weighted design, and the Gram matrix of a narrow one.

They take their arguments as those of `compensated` do.
"""

import math

import numpy as np

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.cache_lines import aligned_zeros
from mlcanon.reference._numerics.lanes import LANES, Pair, along, ask_for, fused, put, spread
from mlcanon.reference._numerics.panel import DEPTH

# The sums of so many rows and columns of the product stay in registers.
_ROWS, _COLUMNS = 6, 2 * LANES


@kernel
def fill(
    X: Floats,
    frame: Floats,
    weights: Floats,
    y: Floats,
    units: tuple[float, float],
    start: int,
    first: int,
    out: Floats,
) -> None:
    """Write √weights·[1, (X − centre)·scale, targets], from row `start` and column `first` on."""
    n, d = X.shape
    count, end = min(len(out), n - start), min(first + out.shape[1], d + 1)
    root = math.sqrt(weights[0, 0])
    for t in range(count):
        i = start + t
        root = math.sqrt(weights[0, i]) if weights.size > 1 else root
        for j in range(first, end, LANES):
            values = (along(X, i, j - 1) - along(frame, 0, j)) * along(frame, 1, j)
            put(out, t, j - first, spread(root) * values)
        if y.size and end - first < out.shape[1]:
            out[t, end - first] = root * ((y[0, i] - units[0]) * units[1])


@kernel
def _gained(sums: Pair, factor: float, row: Pair) -> Pair:
    return fused(spread(factor), row[0], sums[0]), fused(spread(factor), row[1], sums[1])


@kernel
def _add_tile(
    Z: Floats, count: int, i: int, j: int, total: Floats, X: Floats, ahead: tuple[int, int]
) -> None:
    a = b = c = d = e = f = spread(0.0), spread(0.0)
    for t in range(count):
        ask_for(X, ahead[0] + t * ahead[1])
        row = along(Z, t, j), along(Z, t, j + LANES)
        a, b = _gained(a, Z[t, i], row), _gained(b, Z[t, i + 1], row)
        c, d = _gained(c, Z[t, i + 2], row), _gained(d, Z[t, i + 3], row)
        e, f = _gained(e, Z[t, i + 4], row), _gained(f, Z[t, i + 5], row)
    for k, (left, right) in enumerate((a, b, c, d, e, f)):
        put(total, i + k, j, along(total, i + k, j) + left)
        put(total, i + k, j + LANES, along(total, i + k, j + LANES) + right)


@kernel
def _product(
    X: Floats,
    frame: Floats,
    weights: Floats,
    y: Floats,
    units: tuple[float, float],
    width: int,
    Z: Floats,
    total: Floats,
) -> None:
    """While a chunk is multiplied the next is loaded, so that the memory does not stand idle."""
    n, d = X.shape
    pace = min(LANES, 2 * _ROWS * _COLUMNS // d + 1)
    for start in range(0, n, len(Z)):
        fill(X, frame, weights, y, units, start, 0, Z)
        count, ahead = min(len(Z), n - start), (start + len(Z)) * d
        for j in range(0, width, _COLUMNS):
            for i in range(j, width, _ROWS):
                _add_tile(Z, count, i, j, total, X, (ahead, pace))
                ahead += count * pace
    for i in range(width):
        for j in range(i):
            total[j, i] = total[i, j]


def product(
    X: Floats, frame: Floats, weights: Floats, y: Floats, units: tuple[float, float]
) -> Floats:
    """The Gram matrix of what `fill` writes."""
    width = X.shape[1] + 1 + (y.size > 0)
    # Tiles may overhang. An odd number of cache lines spreads a column over all the cache's sets.
    padded = 8 * (math.ceil((width + max(_ROWS, _COLUMNS)) / 8) | 1)
    room = aligned_zeros((DEPTH + padded) * padded, np.float64).reshape(-1, padded)
    _product(X, frame, weights, y, units, width, room[:DEPTH], room[DEPTH:])
    return room[DEPTH : DEPTH + width, :width].copy()  # so that the next share reuses the room
