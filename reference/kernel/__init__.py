"""Kernel matrices. X is n×d and Z is m×d, and entry (i, j) of a result compares xᵢ with zⱼ.

With Z = X a result is exactly symmetric. Every function raises ValueError for an argument of the
wrong shape, one that is not finite, or a parameter outside its domain. It raises MemoryError if
the result cannot fit in memory.
"""

from __future__ import annotations

from mlcanon.reference._core import jit, memory, validate
from mlcanon.reference._core.types import Floats, Matrix, Real, Whole
from mlcanon.reference._shared.kernel import pairwise

__all__ = ["linear", "polynomial", "rbf", "rbf_gamma", "squared_distance"]


def _matrix(call: str, form: pairwise.Form, X: Matrix, Z: Matrix) -> Floats:
    rows = validate.matrix("X", X)
    others = validate.matrix("Z", Z, columns=rows.shape[1])
    n, m = len(rows), len(others)
    memory.require(call, f"{n:,} × {m:,} rows", n * m, "pass a block of the rows of X at a time")
    return pairwise.matrix(form, rows, others)


def squared_distance(X: Matrix, Z: Matrix) -> Floats:
    """‖xᵢ − zⱼ‖², summed from the differences, so that a common offset costs no accuracy."""
    return _matrix("kernel.squared_distance", pairwise.DISTANCE_FORM, X, Z)


def linear(X: Matrix, Z: Matrix) -> Floats:
    """xᵢ·zⱼ."""
    return _matrix("kernel.linear", pairwise.LINEAR_FORM, X, Z)


def polynomial(X: Matrix, Z: Matrix, gamma: Real, coef0: Real, degree: Whole) -> Floats:
    """(gamma·xᵢ·zⱼ + coef0)^degree, for gamma > 0, coef0 ≥ 0 and a whole degree from 1."""
    return _matrix("kernel.polynomial", pairwise.polynomial_form(gamma, coef0, degree), X, Z)


def rbf(X: Matrix, Z: Matrix, gamma: Real) -> Floats:
    """exp(−gamma·‖xᵢ − zⱼ‖²), for gamma > 0."""
    return _matrix("kernel.rbf", pairwise.rbf_form(gamma), X, Z)


@jit.kernel
def _gamma(sigma: float) -> float:
    # sigma² overflows for some widths whose gamma is representable.
    return 0.5 / sigma / sigma


def rbf_gamma(sigma: Real) -> float:
    """1/(2·sigma²): the gamma of an RBF kernel of width sigma > 0."""
    return _gamma(validate.positive("sigma", sigma))
