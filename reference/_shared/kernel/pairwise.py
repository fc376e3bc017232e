"""Rows of a kernel matrix: the one implementation under every family that has one.

Points are laid out in tiles of shape (features, points). A tile's points then share the SIMD
lanes although every sum keeps its order, so K(x, z) is the same number as K(z, x),
wherever the two stand.
"""

from typing import TypeAlias

import numpy as np

from mlcanon.reference._core import threads, validate
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.cache_lines import aligned_zeros
from mlcanon.reference._numerics.exp import exp_in_place
from mlcanon.reference._numerics.sums import kahan
from mlcanon.reference._shared.kernel.lanes import LANES, compare

DOT, POLYNOMIAL, DISTANCE, RBF = range(4)

# Kind, gamma, coef0 and degree. numba dispatches on a plain tuple faster than on a named one.
Form: TypeAlias = tuple[int, float, float, int]

LINEAR_FORM: Form = (DOT, 1.0, 0.0, 1)
DISTANCE_FORM: Form = (DISTANCE, 1.0, 0.0, 1)

# An expansion holds the values of so many queries and terms at once, in the first-level cache.
QUERIES, DEPTH = 128, 16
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
    whole, rest = divmod(n, LANES)
    tiles = aligned_zeros((whole + (rest > 0)) * d * LANES, np.float64).reshape(-1, d, LANES)
    tiles[:whole] = X[: n - rest].reshape(whole, LANES, d).transpose(0, 2, 1)
    tiles[whole:, :, :rest] = X[n - rest :].T
    return tiles


@kernel
def _sums(tiles: Floats, Z: Floats, distance: bool, out: Floats) -> None:
    n = out.size // Z.shape[0]
    for t in range(tiles.shape[0]):
        for i in range(Z.shape[0]):
            part = out[i * n + t * LANES : i * n + min(n, (t + 1) * LANES)]
            compare(tiles[t], Z[i], distance, part)


@kernel
def _powers(products: Floats, gamma: float, coef0: float, degree: int) -> None:
    for j in range(products.size):
        base, exponent = gamma * products[j] + coef0, degree
        power = base if exponent & 1 else 1.0
        while exponent > 1:
            base, exponent = base * base, exponent >> 1
            power = power * base if exponent & 1 else power
        products[j] = power


def _evaluate(form: Form, tiles: Floats, Z: Floats, out: Floats) -> None:
    """The row K(points of the tiles, z) for each z of Z, one after another in the vector `out`."""
    kind, gamma, coef0, degree = form
    _sums(tiles, Z, kind >= DISTANCE, out)
    if kind == RBF:
        exp_in_place(out, -gamma)
    elif kind == POLYNOMIAL:
        _powers(out, gamma, coef0, degree)


# For kernels. Python calls `_evaluate`, so that a first formula compiles only the parts it needs.
fill = kernel(_evaluate)


def matrix(form: Form, X: Floats, Z: Floats) -> Floats:
    """K(xᵢ, zⱼ) for all pairs."""
    X, tiles = readonly(X), tiled(Z)
    out = np.empty((len(X), len(Z)))
    threads.over_blocks(
        lambda a, b: _evaluate(form, tiles, X[a:b], out[a:b].ravel()), len(X), Z.size
    )
    return out


@kernel
def _squared_lengths(X: Floats, tile: Floats, out: Floats) -> None:
    for i in range(X.shape[0]):
        for k in range(X.shape[1]):
            tile[k, 0] = X[i, k]
        compare(tile, X[i], False, out[i : i + 1])


def diagonal(form: Form, X: Floats) -> Floats:
    """K(xᵢ, xᵢ) for a kernel, equal in every bit to the diagonal of the matrix."""
    kind, gamma, coef0, degree = form
    out = np.ones(len(X))
    if kind != RBF:
        _squared_lengths(readonly(X), np.zeros((X.shape[1], LANES)), out)
    if kind == POLYNOMIAL:
        _powers(out, gamma, coef0, degree)
    return out


@kernel
def _expand(form: Form, X: Floats, coefficients: Floats, tiles: Floats, out: Floats) -> None:
    n = out.size
    room, lost = np.empty(DEPTH * n), np.zeros(n)
    for first in range(0, X.shape[0], DEPTH):
        rows = X[first : first + DEPTH]
        fill(form, tiles, rows, room[: len(rows) * n])
        for i in range(len(rows)):
            coefficient, values = coefficients[first + i], room[i * n :]
            # Kahan's sum: the terms are many, and far larger than their total.
            for j in range(n):
                out[j], lost[j] = kahan(out[j], lost[j], coefficient * values[j])


def expansion(form: Form, X: Floats, coefficients: Floats, Z: Floats) -> Floats:
    """Σᵢ coefficientᵢ·K(xᵢ, zⱼ) for each j, in blocks, without forming the matrix."""
    X, coefficients = readonly(X), readonly(coefficients)
    out = np.zeros(len(Z))
    step = QUERIES * (1 + threads.BLOCK_WORK // (QUERIES * (X.size + 1)))

    def block(rows: slice) -> None:
        for part in threads.chunks(rows.start, rows.stop, QUERIES):
            _expand(form, X, coefficients, tiled(Z[part]), out[part])

    threads.run(block, threads.chunks(0, len(Z), step))
    return out
