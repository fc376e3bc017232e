"""Products of a matrix and a vector, in twice the working precision.

A number is a pair of floats, high + low, and a vector of them is an array of two rows. The matrix
is [1, (X − centre)·scale], which is never formed. Each scale is a power of two, and the
subtraction keeps its rounding error, so the matrix holds the caller's data exactly. A `frame` is
the centre above the scale. One weight may stand for all the rows.

The kernels are handed their arrays: allocating them would add a third to the time of compiling.
"""

from typing import TypeAlias

import numpy as np

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._numerics.sigmoid import sigmoid
from mlcanon.reference._numerics.sums import two_sum
from mlcanon.reference._shared.linear.lanes import (
    LANES,
    Lanes,
    along,
    ask_for,
    down,
    fused,
    put,
    spread,
)

Pair: TypeAlias = tuple[Lanes, Lanes]

# Rows that stay in the cache between the two products of a gradient.
_TILE = 32


@kernel
def _times(a: Pair, b: Pair) -> Pair:
    product = a[0] * b[0]
    return product, fused(a[0], b[1], fused(a[1], b[0], fused(a[0], b[0], -product)))


@kernel
def _with_term(total: Pair, x: Lanes, centre: Lanes, scale: Lanes, factor: Pair) -> Pair:
    """total + (x − centre)·scale·factor."""
    gap, gap_low = two_sum(x, -centre)
    term, term_low = _times((gap * scale, gap_low * scale), factor)
    high, lost = two_sum(total[0], term)
    return high, total[1] + (lost + term_low)


@kernel
def _multiply(X: Floats, frame: Floats, theta: Floats, start: int, stop: int, out: Floats) -> None:
    d = X.shape[1]
    for i in range(start, stop, LANES):
        total = spread(theta[0, 0]), spread(theta[1, 0])
        for j in range(d):
            ask_for(X, (i + _TILE) * d + j * LANES)
            factor = spread(theta[0, j + 1]), spread(theta[1, j + 1])
            centre, scale = spread(frame[0, j]), spread(frame[1, j])
            total = _with_term(total, down(X, i, j), centre, scale, factor)
        high, low = two_sum(total[0], total[1])
        put(out, 0, i, high)
        put(out, 1, i, low)


def multiply(X: Floats, frame: Floats, theta: Floats) -> Floats:
    """The matrix times θ."""
    result = np.empty((2, len(X)))
    _multiply(X, frame, theta, 0, len(X), result)
    return result


@kernel
def _correlate(
    X: Floats, frame: Floats, weights: Floats, r: Floats, start: int, stop: int, sums: Floats
) -> None:
    """Add some rows' terms. Their r is overwritten."""
    for i in range(start, stop, LANES):
        high, low = _times((down(weights, i, 0), spread(0.0)), (along(r, 0, i), along(r, 1, i)))
        put(r, 0, i, high)
        put(r, 1, i, low)
    first, first_low = sums[0, 0], sums[1, 0]
    for i in range(start, stop):
        first, lost = two_sum(first, r[0, i])
        first_low += lost + r[1, i]
    sums[0, 0], sums[1, 0] = first, first_low
    for j in range(0, X.shape[1], LANES):
        centre, scale = along(frame, 0, j), along(frame, 1, j)
        total = along(sums, 0, j + 1), along(sums, 1, j + 1)
        for i in range(start, stop):
            factor = spread(r[0, i]), spread(r[1, i])
            total = _with_term(total, along(X, i, j), centre, scale, factor)
        put(sums, 0, j + 1, total[0])
        put(sums, 1, j + 1, total[1])


@kernel
def _correlate_tiles(X: Floats, frame: Floats, weights: Floats, r: Floats, sums: Floats) -> None:
    for start in range(0, len(X), _TILE):
        _correlate(X, frame, weights, r, start, min(start + _TILE, len(X)), sums)


def correlate(X: Floats, frame: Floats, weights: Floats, r: Floats) -> Floats:
    """The transposed matrix times weights·r."""
    sums = np.zeros((2, X.shape[1] + 1))
    _correlate_tiles(X, frame, weights[:, None], r.copy(), sums)
    return add(sums, np.zeros_like(sums))


@kernel
def gradient(
    X: Floats,
    frame: Floats,
    theta: Floats,
    weights: Floats,
    y: Floats,
    units: tuple[float, float],
    scores: Floats,
    work: Floats,
    sums: Floats,
) -> None:
    """Add the gradient in θ of the weighted losses, from one reading of X. y is a matrix's one row.

    The loss is half the squared distance from (y − units[0])·units[1]. Where there are `scores` to
    fill in, it is the log-loss, and y holds signs.
    """
    level, unit = spread(units[0]), spread(units[1])
    for start in range(0, len(X), _TILE):
        stop = min(start + _TILE, len(X))
        _multiply(X, frame, theta, start, stop, work)
        if len(scores):
            for i in range(start, stop):
                scores[i] = work[0, i]
                work[0, i], work[1, i] = -y[0, i] * sigmoid(-y[0, i] * scores[i]), 0.0
        else:
            for i in range(start, stop, LANES):
                gap, gap_low = two_sum(level, -along(y, 0, i))
                high, lost = two_sum(along(work, 0, i), gap * unit)
                high, low = two_sum(high, lost + (along(work, 1, i) + gap_low * unit))
                put(work, 0, i, high)
                put(work, 1, i, low)
        _correlate(X, frame, weights, work, start, stop, sums)


@kernel
def multiply_stored(
    stored: tuple[Ints, Ints, Floats], centre: Floats, scale: Floats, theta: Floats, result: Floats
) -> None:
    """`multiply` for compressed rows. An entry that is not stored is 0, whatever the centre."""
    starts, columns, values = stored
    for i in range(len(starts) - 1):
        total = theta[0, 0], theta[1, 0]
        for at in range(starts[i], starts[i + 1]):
            j = columns[at]
            factor = theta[0, j + 1], theta[1, j + 1]
            total = _with_term(total, values[at], centre[j], scale[j], factor)
        result[0, i], result[1, i] = two_sum(total[0], total[1])


@kernel
def correlate_stored(
    stored: tuple[Ints, Ints, Floats], centre: Floats, scale: Floats, r: Floats, sums: Floats
) -> None:
    """Add the transpose of that matrix times plain floats."""
    starts, columns, values = stored
    for i in range(len(r)):
        sums[0, 0], lost = two_sum(sums[0, 0], r[i])
        sums[1, 0] += lost
        for at in range(starts[i], starts[i + 1]):
            j = columns[at]
            total = sums[0, j + 1], sums[1, j + 1]
            total = _with_term(total, values[at], centre[j], scale[j], (r[i], 0.0))
            sums[0, j + 1], sums[1, j + 1] = total


@kernel
def _add(a: Floats, b: Floats, result: Floats) -> None:
    for j in range(a.shape[1]):
        total, lost = two_sum(a[0, j], b[0, j])
        result[0, j], result[1, j] = two_sum(total, lost + (a[1, j] + b[1, j]))


def add(a: Floats, b: Floats) -> Floats:
    result = np.empty(a.shape)
    _add(a, b, result)
    return result


def paired(values: Floats) -> Floats:
    """Plain floats as pairs."""
    result = np.zeros((2, len(values)))
    result[0] = values
    return result
