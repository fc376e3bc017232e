"""Σβ·K(x, z) over the support vectors x of a large table, with no kernel matrix.

The allowance is the tolerance rule's in closed form: the reach times the sum of the terms' sizes,
and times what the rounding of a kernel's argument adds. Plain summation errs as the root of its
length, and so the allowance grows once a sum is long. This code is itself sound float64 code, which
stays far within it.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np

from mlcanon.spec.evaluation.array_oracle import growth
from mlcanon.spec.language.values import Array, Values
from mlcanon.spec.svm.expansion import is_linear

# A tile of the kernel matrix has so many rows and columns, and stays in the processor's cache.
_TILE = 384
# Beyond this γ‖z − centre‖², a square that is multiplied out would cancel too much.
_FAR = 2.0**12
# A kernel value below its exponential counts for nothing, and subnormal numbers are slow.
_LEAST_EXPONENT = -300


def _tiles(rows: Array) -> Iterator[slice]:
    return (slice(start, start + _TILE) for start in range(0, len(rows), _TILE))


def _squares(rows: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


def _linear(X: Array, beta: Array, Z: Array) -> tuple[Array, Array]:
    sizes = sum(np.abs(beta[some]) @ np.abs(X[some]) for some in _tiles(X))
    return Z @ (beta @ X), np.concatenate([np.abs(Z[some]) @ sizes for some in _tiles(Z)])


def _polynomial(
    X: Array, beta: Array, Z: Array, gamma: float, coef0: float, degree: int
) -> tuple[Array, Array, Array]:
    """The terms of γx·z + coef0 have sizes of γ‖x‖‖z‖ + coef0 at most."""
    sums, sizes = np.zeros(len(Z)), np.zeros((len(Z), 2))
    shares = np.abs(beta)[:, None] * np.c_[gamma * np.sqrt(_squares(X)), np.full(len(X), coef0)]
    for rows, columns in product(_tiles(Z), _tiles(X)):
        base = gamma * Z[rows] @ X[columns].T + coef0
        slope = np.ones_like(base)
        for digit in f"{degree - 1:b}":  # `power` is ten times slower
            slope *= slope * base if digit == "1" else slope
        sums[rows] += slope * base @ beta[columns]
        sizes[rows] += np.abs(slope) @ shares[columns]
    size = sizes[:, 0] * np.sqrt(_squares(Z)) + sizes[:, 1]
    return sums, size, (degree - 1) * size


def _rbf(X: Array, beta: Array, Z: Array, gamma: float) -> tuple[Array, Array, Array]:
    """A term counts where √γ‖x − z‖ is about 1, and rounding z moves that by √γ‖z‖ units."""
    centre = np.median(X, axis=0)
    x, z = (np.sqrt(gamma) * (rows - centre) for rows in (X, Z))
    squares = _squares(z)
    left, right = np.c_[2 * z, -squares, -np.ones(len(z))], np.c_[x, np.ones(len(x)), _squares(x)]
    found, shares = np.zeros((len(Z), 2)), np.c_[beta, np.abs(beta)]
    for rows, columns in product(_tiles(Z), _tiles(X)):
        if squares[rows].max() > _FAR:
            pairs = zip(Z[rows].T, X[columns].T, strict=True)
            tile = np.asarray(-gamma * sum(np.subtract.outer(*pair) ** 2 for pair in pairs))
        else:
            tile = left[rows] @ right[columns].T
        found[rows] += (
            np.exp(np.maximum(tile, _LEAST_EXPONENT, out=tile), out=tile) @ shares[columns]
        )
    sums, size = found.T
    # In units of float64's reach, which is 2,048 roundings.
    own = (X.shape[1] + 4) * 4 * np.minimum(squares, _FAR) / 2048
    return sums, size, size * (np.sqrt(gamma * _squares(Z)) + own)


@lru_cache(maxsize=4)
def _remembered(settings: tuple[Any, ...], columns: int, *arrays: bytes) -> tuple[Array, ...]:
    X, beta, Z = map(np.frombuffer, arrays)
    kernel = _rbf if len(settings) == 1 else _polynomial
    return kernel(X.reshape(-1, columns), beta, Z.reshape(-1, columns), *settings)


def kernel_sums(values: Values, beta: Array, Z: Array) -> tuple[Array, Array]:
    """For each row of Z the sum, and its allowance in units of the reach."""
    support = np.flatnonzero(beta)
    grown = float(growth(len(support)))
    if is_linear(values) or not len(support):
        sums, size = _linear(values["X"], beta, Z)
        return sums, grown * size
    # A diagnosis asks again with β halved or negated, and the queries are often the training rows.
    scale = beta[np.abs(beta).argmax()]
    names = ["gamma", "coef0", "degree"][: 1 if values["kernel"] == "rbf" else 3]
    arrays = values["X"][support], beta[support] / scale, Z
    sums, size, more = _remembered(
        tuple(np.asarray(values[name]).item() for name in names),
        Z.shape[1],
        *(np.asarray(one, np.float64).tobytes() for one in arrays),
    )
    return scale * sums, abs(scale) * (grown * size + more)
