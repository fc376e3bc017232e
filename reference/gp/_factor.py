"""The Cholesky factor of the noisy covariance, and what is solved with it.

A factor is U with A = UᵀU, in C order. LAPACK reads the same memory as the lower factor L = Uᵀ, so
no n×n array is copied.
"""

import math
from collections.abc import Callable

import numpy as np
import scipy

from mlcanon.reference._core import memory, threads
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.panel import DEPTH
from mlcanon.reference._numerics.rounding import EPS
from mlcanon.reference._numerics.sums import kahan, sum_of_squares
from mlcanon.reference.gp import _cholesky

# Rounding leaves a repeated row a squared pivot of about √n·eps of its diagonal entry, and not 0.
LEAST_PIVOT = 8 * EPS
# Queries that are solved for at once: enough to reach full speed, in bounded memory.
QUERY_BLOCK = 1024
# Laying out the factor for a block takes as long as solving for so many, one at a time.
_FEW_QUERIES = 4


def require_memory(call: str, n: int, queries: int | None) -> None:
    """For the covariance; and unless `queries` is None, for its factor's strips and their block."""
    room = (
        0 if queries is None else DEPTH * (n + 2 * DEPTH) + min(queries, QUERY_BLOCK) * (n + DEPTH)
    )
    remedy = "use a sample of the rows, as an exact Gaussian process holds an n×n matrix"
    memory.require(call, f"{n:,} rows", n * n + room, remedy)


@kernel
def _scale_and_lift(rows: Floats, first: int, scale: float, noise: float) -> None:
    for i in range(len(rows)):
        row = rows[i]
        for j in range(len(row)):
            row[j] *= scale
        row[first + i] += noise


def add_noise(matrix: Floats, noise: float, scale: float = 1.0) -> Floats:
    """scale·matrix + noise·I, in place."""
    n = len(matrix)
    threads.over_blocks(lambda a, b: _scale_and_lift(matrix[a:b], a, scale, noise), n, n)
    if not np.isfinite(matrix.diagonal()).all():
        raise ValueError("noise_variance is too large: the covariance overflows float64")
    return matrix


def factorize(covariance: Floats, name: str, remedy: str) -> Floats:
    """The factor, in place. `name` is the argument whose rows the covariance's stand for."""
    least = np.sqrt(np.abs(covariance.diagonal()) * (LEAST_PIVOT * len(covariance) ** 0.5))
    _cholesky.factorise(covariance)
    if not (sound := covariance.diagonal() > least).all():
        raise ValueError(
            "the noisy covariance is not positive definite in float64, from row "
            f"{sound.argmin()} of {name} on: {remedy}"
        )
    return covariance


def whiten(factor: Floats, vector: Floats) -> Floats:
    """L⁻¹v. BLAS does this on the caller's thread, and so leaves its own asleep."""
    return np.asarray(scipy.linalg.blas.dtrsv(factor.T, vector, lower=True))


def solve(factor: Floats, whitened: Floats, scale: float = 1.0) -> Floats:
    """scale·A⁻¹v, from L⁻¹v."""
    with np.errstate(over="ignore", invalid="ignore"):
        scaled = scale * whitened
    return np.asarray(scipy.linalg.blas.dtrsv(factor.T, scaled, lower=True, trans=True))


@kernel
def _add_squares(whitened: Floats, scale: float, out: Floats, lost: Floats) -> None:
    for i in range(len(whitened)):
        for j in range(len(out)):
            out[j], lost[j] = kahan(out[j], lost[j], (scale * whitened[i, j]) ** 2)


def explained(
    factor: Floats, columns: Callable[[slice], Floats], count: int, scale: float = 1.0
) -> Floats:
    """vᵀA⁻¹v for `scale` times each of so many v. `columns` gives some of them, in a new array."""
    out, lost = np.zeros((2, count))
    for part in threads.chunks(0, count, QUERY_BLOCK):
        block = columns(part)
        if count < _FEW_QUERIES:
            block = np.column_stack([whiten(factor, v) for v in block.T])
        else:
            _cholesky.whiten(factor, block)
        _add_squares(block, scale, out[part], lost[part])
    return out


def log_density(factor: Floats, whitened: Floats) -> float:
    """ln N(y; 0, A) from L⁻¹y. The determinant itself would soon leave float64."""
    distance = float(sum_of_squares(finite(whitened)))
    logs = float(np.log(factor.diagonal()).sum())
    return -0.5 * distance - logs - 0.5 * len(factor) * math.log(2 * math.pi)


@kernel
def _from_inverse(matrix: Floats, weights: Floats) -> None:
    """In place, from the upper triangle of A⁻¹."""
    for i in range(len(matrix)):
        for r in range(i, len(matrix)):
            matrix[i, r] = matrix[r, i] = (weights[i] * weights[r] - matrix[i, r]) / 2


def gradient(factor: Floats, weights: Floats) -> Floats:
    """½(aaᵀ − A⁻¹) for the weights a = A⁻¹y. It overwrites the factor."""
    inverse = scipy.linalg.lapack.dpotri(factor.T, lower=True, overwrite_c=True)[0].T
    _from_inverse(inverse, weights)
    return finite(inverse)


def finite(solved: Floats) -> Floats:
    """Something that was solved from y, unless it overflowed."""
    if not np.isfinite(solved).all():
        raise ValueError("y is too large for this covariance: the solution overflows float64")
    return solved
