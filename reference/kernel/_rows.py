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
def fill(form: Form, tiles: Floats, Z: Floats, out: Floats) -> None:
    """The row K(points of the tiles, z) for each z of Z, one after another in the vector `out`."""
    kind, gamma, coef0, degree = form
    count, d, width = tiles.shape
    n = out.size // Z.shape[0]
    for t in range(count):
        for i in range(Z.shape[0]):
            sums = out[i * n + t * width : i * n + min(n, (t + 1) * width)]
            for j in range(sums.size):
                sums[j] = 0.0
            # Four features at a time, so that the sums are read and written a quarter as often.
            for k in range(0, d - 3, 4):
                z0, z1, z2, z3 = Z[i, k], Z[i, k + 1], Z[i, k + 2], Z[i, k + 3]
                for j in range(sums.size):
                    a, b = tiles[t, k, j], tiles[t, k + 1, j]
                    c, e = tiles[t, k + 2, j], tiles[t, k + 3, j]
                    if kind >= DISTANCE:  # ‖x‖² + ‖z‖² − 2x·z would cancel under an offset
                        a, b, c, e = a - z0, b - z1, c - z2, e - z3
                        sums[j] += (a * a + b * b) + (c * c + e * e)
                    else:
                        sums[j] += (a * z0 + b * z1) + (c * z2 + e * z3)
            for k in range(d - d % 4, d):
                z0 = Z[i, k]
                for j in range(sums.size):
                    a = tiles[t, k, j]
                    sums[j] += (a - z0) * (a - z0) if kind >= DISTANCE else a * z0
    if kind == RBF:
        exp_in_place(out, -gamma)
    elif kind == POLYNOMIAL:
        for j in range(out.size):
            base, exponent = gamma * out[j] + coef0, degree
            power = base if exponent & 1 else 1.0
            while exponent > 1:
                base, exponent = base * base, exponent >> 1
                power = power * base if exponent & 1 else power
            out[j] = power


def matrix(form: Form, X: Floats, Z: Floats) -> Floats:
    """K(xᵢ, zⱼ) for all pairs."""
    X, tiles = readonly(X), tiled(Z)
    out = np.empty((len(X), len(Z)))
    threads.over_blocks(lambda a, b: fill(form, tiles, X[a:b], out[a:b].ravel()), len(X), Z.size)
    return out


@kernel
def _diagonal(form: Form, X: Floats, out: Floats) -> None:
    tile = np.empty((1, X.shape[1], 1))
    for i in range(X.shape[0]):
        for k in range(X.shape[1]):
            tile[0, k, 0] = X[i, k]
        fill(form, tile, X[i : i + 1], out[i : i + 1])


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
            fill(form, tile, X[i : i + 1], values)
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
