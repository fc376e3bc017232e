"""Rows of a kernel matrix: the one implementation under `kernel` and `svm`.

Points are laid out in tiles of shape (features, points). The loop over a tile's points then runs
in SIMD lanes although every sum keeps its order, so K(x, z) is the same number as K(z, x),
wherever the two stand.
"""

from typing import TypeAlias

import numpy as np

from mlcanon.reference._core import threads, validate
from mlcanon.reference._core.exp import exp_in_place
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats

DOT, POLYNOMIAL, DISTANCE, RBF = range(4)

# Kind, gamma, coef0 and degree. numba dispatches on a plain tuple faster than on a named one.
Form: TypeAlias = tuple[int, float, float, int]

LINEAR_FORM: Form = (DOT, 1.0, 0.0, 1)
DISTANCE_FORM: Form = (DISTANCE, 1.0, 0.0, 1)

# Points in a tile. With a few dozen features a tile stays in the first-level cache.
TILE = 128
# Arithmetic operations between two returns to Python, where an interrupt is noticed.
SLICE_WORK = 1 << 28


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
    width = min(TILE, n)
    whole, rest = divmod(n, width)
    tiles = np.zeros((whole + (rest > 0), d, width))
    tiles[:whole] = X[: n - rest].reshape(whole, width, d).transpose(0, 2, 1)
    tiles[whole:, :, :rest] = X[n - rest :].T
    return tiles


@kernel
def _sum_over_features(tile: Floats, z: Floats, differences: bool, out: Floats) -> None:
    d = z.size
    for j in range(out.size):
        out[j] = 0.0
    # Four features at a time, so that `out` is read and written a quarter as often.
    for k in range(0, d - 3, 4):
        x0, x1, x2, x3 = tile[k], tile[k + 1], tile[k + 2], tile[k + 3]
        z0, z1, z2, z3 = z[k], z[k + 1], z[k + 2], z[k + 3]
        if differences:
            for j in range(out.size):
                a, b, c, e = x0[j] - z0, x1[j] - z1, x2[j] - z2, x3[j] - z3
                out[j] += (a * a + b * b) + (c * c + e * e)
        else:
            for j in range(out.size):
                out[j] += (x0[j] * z0 + x1[j] * z1) + (x2[j] * z2 + x3[j] * z3)
    for k in range(d - d % 4, d):
        x0, z0 = tile[k], z[k]
        for j in range(out.size):
            out[j] += (x0[j] - z0) * (x0[j] - z0) if differences else x0[j] * z0


@kernel
def _power(base: float, exponent: int) -> float:
    result = base if exponent & 1 else 1.0
    while exponent > 1:
        exponent >>= 1
        base *= base
        if exponent & 1:
            result *= base
    return result


@kernel
def row(form: Form, tiles: Floats, z: Floats, out: Floats) -> None:
    """out[j] = K(point j of the tiles, z), for as many points as `out` has room for."""
    kind, gamma, coef0, degree = form
    width = tiles.shape[2]
    for t in range(tiles.shape[0]):
        # Distances come from differences: ‖x‖² + ‖z‖² − 2x·z cancels under an offset.
        _sum_over_features(tiles[t], z, kind >= DISTANCE, out[t * width : (t + 1) * width])
    if kind == RBF:
        exp_in_place(out, -gamma)
    elif kind == POLYNOMIAL:
        for j in range(out.size):
            out[j] = _power(gamma * out[j] + coef0, degree)


@kernel
def _fill(form: Form, X: Floats, tiles: Floats, out: Floats) -> None:
    width = tiles.shape[2]
    for t in range(tiles.shape[0]):
        for i in range(X.shape[0]):
            row(form, tiles[t : t + 1], X[i], out[i][t * width : (t + 1) * width])


def matrix(form: Form, X: Floats, Z: Floats) -> Floats:
    """K(xᵢ, zⱼ) for all pairs."""
    X, tiles = readonly(X), tiled(Z)
    out = np.empty((len(X), len(Z)))
    threads.over_blocks(lambda a, b: _fill(form, X[a:b], tiles, out[a:b]), len(X), Z.size)
    return out


@kernel
def _diagonal(form: Form, X: Floats, out: Floats) -> None:
    tile = np.empty((1, X.shape[1], 1))
    for i in range(X.shape[0]):
        for k in range(X.shape[1]):
            tile[0, k, 0] = X[i, k]
        row(form, tile, X[i], out[i : i + 1])


def diagonal(form: Form, X: Floats) -> Floats:
    """K(xᵢ, xᵢ), equal in every bit to the diagonal of the matrix."""
    out = np.empty(len(X))
    _diagonal(form, readonly(X), out)
    return out


@kernel
def _expand(form: Form, X: Floats, coefficients: Floats, tiles: Floats, out: Floats) -> None:
    width = tiles.shape[2]
    for t in range(tiles.shape[0]):
        tile, total = tiles[t : t + 1], out[t * width : (t + 1) * width]
        values, lost = np.empty(total.size), np.zeros(total.size)
        for i in range(X.shape[0]):
            row(form, tile, X[i], values)
            coefficient = coefficients[i]
            # Kahan's sum: the terms are many, and far larger than their total.
            for j in range(total.size):
                term = coefficient * values[j] - lost[j]
                advanced = total[j] + term
                lost[j] = (advanced - total[j]) - term
                total[j] = advanced


def expansion(form: Form, X: Floats, coefficients: Floats, Z: Floats) -> Floats:
    """Σᵢ coefficientᵢ·K(xᵢ, zⱼ) for each j, in blocks, without forming the matrix."""
    X, coefficients = readonly(X), readonly(coefficients)
    out = np.zeros(len(Z))
    # The cap of 16 tiles bounds the copy that a block makes, and gives every thread a share.
    step = TILE * max(1, min(16, SLICE_WORK // (TILE * (X.size + 1))))

    def block(a: int) -> None:
        _expand(form, X, coefficients, tiled(Z[a : a + step]), out[a : a + step])

    threads.run(block, range(0, len(Z), step))
    return out
