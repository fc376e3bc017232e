"""Products of a matrix and a vector, in twice the working precision.

A number is a pair of floats, high + low, and a vector of them is an array of two rows. The matrix
is [1, (X − centre)·scale], which is never formed. Each scale is a power of two, and the
subtraction keeps its rounding error, so the matrix holds the caller's data exactly. A `frame` is
the centres above the scales, of which the first pair makes the ones out of zeros. The targets are
(y − units[0])·units[1]. y and the weights are a matrix's one row, and one weight may stand for all.

The kernels are handed their arrays: allocating them would add a third to the time of compiling.
"""

import numpy as np

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._numerics.lanes import (
    LANES,
    Lanes,
    Pair,
    along,
    ask_for,
    down,
    fused,
    put,
    spread,
)
from mlcanon.reference._numerics.sigmoid import sigmoid
from mlcanon.reference._numerics.sums import two_sum

# Rows that stay in the cache between the two products of a gradient.
TILE = 32


@kernel
def _times(a: Pair, b: Pair) -> Pair:
    product = a[0] * b[0]
    return product, fused(a[0], b[1], fused(a[1], b[0], fused(a[0], b[0], -product)))


@kernel
def with_term(total: Pair, x: Lanes, centre: Lanes, scale: Lanes, factor: Pair) -> Pair:
    """total + (x − centre)·scale·factor."""
    gap, gap_low = two_sum(x, -centre)
    term, term_low = _times((gap * scale, gap_low * scale), factor)
    high, lost = two_sum(total[0], term)
    return high, total[1] + (lost + term_low)


@kernel
def _scores(X: Floats, frame: Floats, theta: Floats, i: int) -> Pair:
    """Those of the rows from i on."""
    d, total = X.shape[1], (spread(theta[0, 0]), spread(theta[1, 0]))
    for j in range(1, d + 1):
        ask_for(X, (i + TILE) * d + j * LANES)
        centre, scale = spread(frame[0, j]), spread(frame[1, j])
        factor = spread(theta[0, j]), spread(theta[1, j])
        total = with_term(total, down(X, i, j - 1), centre, scale, factor)
    return two_sum(total[0], total[1])


@kernel
def _put(table: Floats, j: int, values: Pair) -> None:
    put(table, 0, j, values[0])
    put(table, 1, j, values[1])


@kernel
def _multiply(X: Floats, frame: Floats, theta: Floats, result: Floats) -> None:
    for i in range(0, len(X), LANES):
        _put(result, i, _scores(X, frame, theta, i))


def multiply(X: Floats, frame: Floats, theta: Floats) -> Floats:
    """The matrix times θ."""
    result = np.empty((2, len(X)))
    _multiply(X, frame, theta, result)
    return result


@kernel
def _add_rows(X: Floats, frame: Floats, start: int, tile: Floats, sums: Floats) -> None:
    """Add the rows from `start` on, each times its pair of the tile."""
    for j in range(0, sums.shape[1], LANES):
        centre, scale = along(frame, 0, j), along(frame, 1, j)
        total = along(sums, 0, j), along(sums, 1, j)
        for t in range(min(TILE, len(X) - start)):
            factor = spread(tile[0, t]), spread(tile[1, t])
            total = with_term(total, along(X, start + t, j - 1), centre, scale, factor)
        _put(sums, j, two_sum(total[0], total[1]))


@kernel
def _correlate(
    X: Floats, frame: Floats, weights: Floats, r: Floats, tile: Floats, sums: Floats
) -> None:
    for start in range(0, len(X), TILE):
        for i in range(start, min(start + TILE, len(X))):
            tile[0, i - start], tile[1, i - start] = _times((weights[i], 0.0), (r[0, i], r[1, i]))
        _add_rows(X, frame, start, tile, sums)


def correlate(X: Floats, frame: Floats, weights: Floats, r: Floats) -> Floats:
    """The transposed matrix times weights·r."""
    sums = np.zeros(frame.shape)
    _correlate(X, frame, weights, r, np.empty((2, TILE)), sums)
    return sums


@kernel
def gradient(
    X: Floats,
    frame: Floats,
    weights: Floats,
    y: Floats,
    units: tuple[float, float],
    theta: Floats,
    scores: Floats,
    tile: Floats,
    sums: Floats,
) -> None:
    """Add the gradient in θ of the weighted losses, from one reading of X.

    The loss is half the squared distance from the targets. Where there are `scores` to fill in, it
    is the log-loss, and y holds signs.
    """
    for start in range(0, len(X), TILE):
        stop = min(start + TILE, len(X))
        for i in range(start, stop, LANES):
            r = _scores(X, frame, theta, i)
            if not len(scores):
                gap, gap_low = two_sum(spread(units[0]), -along(y, 0, i))
                high, lost = two_sum(r[0], gap * spread(units[1]))
                r = two_sum(high, lost + (r[1] + gap_low * spread(units[1])))
                weight = along(weights, 0, i) if weights.size > 1 else spread(weights[0, 0])
                r = _times((weight, spread(0.0)), r)
            _put(tile, i - start, r)
        for i in range(start, min(stop, len(scores))):
            t, share = i - start, weights[0, min(i, weights.size - 1)]
            scores[i], slope = tile[0, t], -y[0, i] * sigmoid(-y[0, i] * tile[0, t])
            tile[0, t], tile[1, t] = _times((share, 0.0), (slope, 0.0))
        _add_rows(X, frame, start, tile, sums)


@kernel
def multiply_stored(stored: tuple[Ints, Ints, Floats], theta: Floats, result: Floats) -> None:
    """[1, X]·θ for compressed rows."""
    starts, columns, values = stored
    for i in range(len(starts) - 1):
        total = theta[0, 0], theta[1, 0]
        for at in range(starts[i], starts[i + 1]):
            j = columns[at]
            factor = theta[0, j + 1], theta[1, j + 1]
            total = with_term(total, values[at], 0.0, 1.0, factor)
        result[0, i], result[1, i] = two_sum(total[0], total[1])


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
