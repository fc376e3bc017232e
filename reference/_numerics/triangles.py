"""Triangular factors, by LAPACK or by hand.

Here and elsewhere `scipy.linalg` is reached through `scipy`, which imports it at its first use.
"""

import ctypes
from collections.abc import Callable
from functools import cache

import numpy as np
import scipy
from numba.extending import get_cython_function_address

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats


@cache
def dtpqrt() -> Callable[..., None]:
    """LAPACK's QR of a triangle above a rectangle. scipy's Python wrapper of it holds the GIL."""
    address = get_cython_function_address("scipy.linalg.cython_lapack", "dtpqrt")
    function: Callable[..., None] = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 12)(address)
    return function


def upper(matrix: Floats) -> Floats:
    """The R of a QR factorisation, with no more rows than columns."""
    packed = scipy.linalg.lapack.dgeqrf(matrix, lwork=32 * matrix.shape[1])[0]
    return np.asarray(np.triu(packed[: matrix.shape[1]]))


def orthonormal(matrix: Floats) -> Floats:
    """The Q of a QR factorisation, with no more columns than the matrix."""
    return np.asarray(scipy.linalg.qr(matrix, mode="economic", check_finite=False)[0], np.float64)


def inverted(triangle: Floats, *, lower: bool = False) -> Floats:
    return np.asarray(scipy.linalg.lapack.dtrtri(triangle, lower=lower)[0])


@kernel
def solve_lower(L: Floats, x: Floats) -> None:
    """x ← L⁻¹x, for the leading lower triangle of L."""
    for i in range(x.size):
        total = x[i]
        for k in range(i):
            total -= L[i, k] * x[k]
        x[i] = total / L[i, i]


@kernel
def solve_transposed(L: Floats, x: Floats) -> None:
    """x ← L⁻ᵀx, for the leading lower triangle of L."""
    for i in range(x.size - 1, -1, -1):
        value = x[i] = x[i] / L[i, i]
        for k in range(i):
            x[k] -= L[i, k] * value
