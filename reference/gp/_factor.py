"""The Cholesky factor of the noisy covariance, and what is solved with it.

A factor is U with A = UᵀU, in C order. LAPACK reads the same memory as the lower factor L = Uᵀ, so
no n×n array is copied.
"""

import math

import numpy as np
import scipy

from mlcanon.reference._core import threads
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.rounding import EPS
from mlcanon.reference._numerics.sums import sum_of_squares

# Rounding leaves a repeated row a squared pivot of about √n·eps of its diagonal entry, and not 0.
LEAST_PIVOT = 8 * EPS

FEWER_ROWS = "use a sample of the rows, as an exact Gaussian process holds an n×n matrix"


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
    diagonal = covariance.diagonal().copy()
    lower, failed = scipy.linalg.lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
    row = failed - 1
    if not failed:
        sound = lower.diagonal() > np.sqrt(diagonal) * math.sqrt(LEAST_PIVOT * len(diagonal) ** 0.5)
        if sound.all():
            return covariance if np.shares_memory(lower, covariance) else lower.T.copy()
        row = int(sound.argmin())
    raise ValueError(
        f"the noisy covariance is not positive definite in float64, from row {row} of {name} on: "
        f"{remedy}"
    )


def whiten(factor: Floats, rows: Floats, scale: float = 1.0) -> Floats:
    """scale·L⁻¹v for each row v of a matrix, which is overwritten."""
    solved: Floats = scipy.linalg.blas.dtrsm(scale, factor.T, rows.T, lower=True, overwrite_b=True)
    return solved.T


def solve(factor: Floats, whitened: Floats, scale: float = 1.0) -> Floats:
    """scale·A⁻¹v for each row L⁻¹v."""
    solved: Floats = scipy.linalg.blas.dtrsm(scale, factor.T, whitened.T, lower=True, trans_a=True)
    return solved.T


@kernel
def _row_squares(rows: Floats, out: Floats) -> None:
    for i in range(len(rows)):
        out[i] = sum_of_squares(rows[i])


def squares(whitened: Floats) -> Floats:
    """vᵀA⁻¹v for each row L⁻¹v."""
    out = np.empty(len(whitened))
    _row_squares(whitened, out)
    return out


def log_density(factor: Floats, whitened: Floats) -> float:
    """ln N(y; 0, A) from the one row L⁻¹y. The determinant itself would soon leave float64."""
    distance = float(squares(finite(whitened))[0])
    logs = float(np.log(factor.diagonal()).sum())
    return -0.5 * distance - logs - 0.5 * len(factor) * math.log(2 * math.pi)


def finite(solved: Floats) -> Floats:
    """Something that was solved from y, unless it overflowed."""
    if not np.isfinite(solved).all():
        raise ValueError("y is too large for this covariance: the solution overflows float64")
    return solved
