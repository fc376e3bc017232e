"""Rows of a kernel matrix: the one implementation under every family that has one.

Points are laid out in tiles of shape (features, points). A tile's points then share the SIMD
lanes although every sum keeps its order, so K(x, z) is the same number as K(z, x),
wherever the two stand.
"""

import numpy as np

from mlcanon.reference._core import threads, validate
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.cache_lines import aligned_zeros
from mlcanon.reference._shared.kernel.lanes import DISTANCE, LANES, accumulate, compare
from mlcanon.reference._shared.kernel.lanes import DOT as DOT
from mlcanon.reference._shared.kernel.lanes import POLYNOMIAL as POLYNOMIAL
from mlcanon.reference._shared.kernel.lanes import RBF as RBF
from mlcanon.reference._shared.kernel.lanes import Form as Form

LINEAR_FORM: Form = (DOT, 1.0, 0.0, 1)
DISTANCE_FORM: Form = (DISTANCE, 1.0, 0.0, 1)

# An expansion takes so many queries and terms at once, which stay in the second-level cache.
QUERIES, DEPTH = 128, 128
# Rows of a symmetric matrix that a thread computes at a time.
BAND = 8 * LANES


def polynomial_form(gamma: object, coef0: object, degree: object) -> Form:
    """The checked parameters of (gamma·x·z + coef0)^degree."""
    return (
        POLYNOMIAL,
        validate.positive("gamma", gamma),
        validate.real("coef0", coef0, at_least=0),
        validate.whole("degree", degree, at_least=1),
    )


def rbf_form(gamma: object) -> Form:
    """The checked parameter of exp(−gamma·‖x − z‖²)."""
    return (RBF, validate.positive("gamma", gamma), 0.0, 1)


def tiled(X: Floats) -> Floats:
    """The rows of X as tiles, of shape (tiles, features, points); zeros fill the last."""
    n, d = X.shape
    whole, rest = divmod(n, LANES)
    tiles = aligned_zeros((whole + (rest > 0)) * d * LANES, np.float64).reshape(-1, d, LANES)
    tiles[:whole] = X[: n - rest].reshape(whole, LANES, d).transpose(0, 2, 1)
    tiles[whole:, :, :rest] = X[n - rest :].T
    return tiles


@kernel
def _fill(form: Form, tiles: Floats, Z: Floats, out: Floats) -> None:
    """Row i of `out` becomes K(zᵢ, the points of the tiles)."""
    for t in range(len(tiles)):
        compare(form, tiles[t], Z, out[:, t * LANES : (t + 1) * LANES])


def matrix(form: Form, X: Floats, Z: Floats) -> Floats:
    """K(xᵢ, zⱼ) for all pairs."""
    X, tiles = readonly(X), tiled(Z)
    out = np.empty((len(X), len(Z)))
    threads.over_blocks(lambda a, b: _fill(form, tiles, X[a:b], out[a:b]), len(X), Z.size)
    return out


@kernel
def _fill_band(form: Form, tiles: Floats, X: Floats, out: Floats, start: int, stop: int) -> None:
    """These rows from the diagonal on, and each tile's mirror image while it is in the cache."""
    for t in range(start // LANES, len(tiles)):
        first, last = t * LANES, min(len(X), (t + 1) * LANES)
        block = out[start:stop, first:last]
        compare(form, tiles[t], X[start:stop], block)
        for j in range(last - first if first >= stop else 0):
            mirror = out[first + j, start:stop]
            for i in range(len(mirror)):
                mirror[i] = block[i, j]


def gram(form: Form, X: Floats, out: Floats) -> None:
    """Write ``matrix(form, X, X)`` into `out`, with each pair computed once."""
    X, tiles = readonly(X), tiled(X)
    bands = threads.chunks(0, len(X), BAND)
    count = len(threads.shares(len(bands), len(X) * (X.size + 32 * len(X)) // 8))

    def share(first: int) -> None:
        for rows in bands[first::count]:
            _fill_band(form, tiles, X, out, rows.start, rows.stop)

    threads.run(share, range(count))


@kernel
def _with_themselves(form: Form, X: Floats, tile: Floats, out: Floats) -> None:
    for i in range(X.shape[0]):
        for k in range(X.shape[1]):
            tile[k, 0] = X[i, k]
        compare(form, tile, X[i : i + 1], out[i : i + 1])


def diagonal(form: Form, X: Floats) -> Floats:
    """K(xᵢ, xᵢ) for a kernel, equal in every bit to the diagonal of the matrix."""
    out = np.ones(len(X))
    if form[0] != RBF:
        _with_themselves(form, readonly(X), np.zeros((X.shape[1], LANES)), out[:, None])
    return out


@kernel
def _expand(form: Form, X: Floats, coefficients: Floats, tiles: Floats, sums: Floats) -> None:
    for first in range(0, len(X), DEPTH):
        rows, weights = X[first : first + DEPTH], coefficients[first : first + DEPTH]
        for t in range(len(tiles)):
            accumulate(form, tiles[t], rows, weights, sums[t])


def expansion(form: Form, X: Floats, coefficients: Floats, Z: Floats) -> Floats:
    """Σᵢ coefficientᵢ·K(xᵢ, zⱼ) for each j, in blocks, without forming the matrix."""
    X, coefficients, out = readonly(X), readonly(coefficients), np.empty(len(Z))

    def block(rows: slice) -> None:
        tiles = tiled(Z[rows])
        sums = aligned_zeros(len(tiles) * 2 * LANES, np.float64).reshape(-1, 2, LANES)
        _expand(form, X, coefficients, tiles, sums)
        out[rows] = sums[:, 0].ravel()[: rows.stop - rows.start]

    # Laying out a query costs about as much as 64 of its terms.
    step = QUERIES * (1 + 8 * threads.BLOCK_WORK // (QUERIES * (len(X) + 64) * Z.shape[1]))
    threads.run(block, threads.chunks(0, len(Z), step))
    return out
