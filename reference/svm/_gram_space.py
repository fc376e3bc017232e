"""The basis in terms of the kernel alone: a Cholesky factor that is updated, never recomputed."""

import math
import sys

import numpy as np
import scipy

from mlcanon.reference._core import memory
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._numerics.rounding import EPS
from mlcanon.reference._numerics.triangles import solve_lower, solve_transposed
from mlcanon.reference.svm._active_set import Direction, balanced
from mlcanon.reference.svm._dual import RESOLUTION
from mlcanon.reference.svm._parts import Part

# A free row whose distance from the span of the others is relatively smaller, squared, than this
# stays out of the first basis. If it is needed it enters later, with a closer look at its noise.
INDEPENDENT = 2.0**-40


@kernel
def _subtract_rows(gram: Floats, rows: Ints, amounts: Floats, residual: Floats) -> None:
    for p in range(rows.size):
        values, amount = gram[rows[p]], amounts[p]
        for t in range(residual.size):
            residual[t] -= amount * values[t]


@kernel
def _delete_row(L: Floats, size: int, gone: int) -> None:
    """Close the gap, and rotate the entries that then stand above the diagonal away."""
    cosines, sines = np.empty(size), np.empty(size)
    for i in range(gone, size - 1):
        for k in range(i + 2):
            L[i, k] = L[i + 1, k]
        for k in range(gone, i):
            a, b = L[i, k], L[i, k + 1]
            L[i, k], L[i, k + 1] = cosines[k] * a + sines[k] * b, cosines[k] * b - sines[k] * a
        length = math.hypot(L[i, i], L[i, i + 1])
        cosines[i], sines[i] = L[i, i] / length, L[i, i + 1] / length
        L[i, i] = length


class GramSpace:
    """Row p of the factor holds φ(member p + 1) − φ(reference) in orthonormal coordinates."""

    def __init__(self, part: Part, gram: Floats, noise: Floats) -> None:
        """`noise` is what the multipliers outside the part have put into its residuals."""
        self._dual, self._residual, self._gram, self._noise = part.dual, part.residual, gram, noise
        self._factor: Floats = np.zeros((0, 0))
        self.basis: Ints = np.zeros(0, np.int64)

    def _require_memory(self, rows: int, floats: int) -> None:
        memory.require(
            self._dual.name,
            f"the factor of {rows:,} rows on the margin",
            floats,
            "raise the tolerance, lower cache_megabytes, or use a sample of the rows",
        )

    def restart(self, rows: Ints) -> None:
        dual = self._dual
        # The shortest row makes the reference, as its rounding error enters every difference.
        rows = rows[np.argsort(dual.diagonal[rows], kind="stable")]
        if rows.size == 1:
            self.basis = rows
            return
        self._require_memory(rows.size, 2 * rows.size**2)
        products, with_reference = self._gram[np.ix_(rows[1:], rows[1:])], self._gram[rows[0], rows]
        scale = np.sqrt(np.maximum(dual.diagonal[rows[1:]], sys.float_info.min))
        products -= with_reference[1:]
        products -= (with_reference[1:] - with_reference[0])[:, None]
        products /= scale
        products /= scale[:, None]
        distinct = products.diagonal().max() > INDEPENDENT  # LAPACK takes any positive first pivot
        factor, order, rank, _ = scipy.linalg.lapack.dpstrf(
            products.T, tol=INDEPENDENT, overwrite_a=1
        )
        chosen = order[: rank * distinct] - 1
        factor = factor[: chosen.size, : chosen.size].T
        self._factor = np.multiply(factor, scale[chosen, None], order="C")
        self.basis = np.append(rows[0], rows[1:][chosen])

    def excess(self, beta: Floats) -> tuple[Floats, Floats]:
        noise, reference = np.hypot(self._noise, self._dual.noise(beta)), self.basis[0]
        return self._residual - self._residual[reference], noise + (noise[reference] + RESOLUTION)

    def newton(self, excess: Floats) -> Direction:
        change = excess[self.basis[1:]]
        solve_lower(self._factor, change)
        solve_transposed(self._factor, change)
        return Direction(self.basis, balanced(change), 1.0, np.zeros(0))

    def approach(self, j: int, sign: float, tolls: Floats) -> Direction:
        rows, reference = np.append(self.basis, j), self.basis[0]
        products = self._gram[j, rows] - self._gram[reference, rows]
        coordinates = products[1:] - products[0]
        known = coordinates[:-1]
        solve_lower(self._factor, known)
        curvature = coordinates[-1] - np.sum(known * known)
        shares = -known
        solve_transposed(self._factor, shares)
        change = sign * balanced(np.append(shares, 1.0))
        floor = 4 * EPS * np.sum(change * change * self._dual.diagonal[rows])
        coordinates[-1] = math.sqrt(max(curvature, floor))
        excess = self._residual[j] - self._residual[reference]
        slope = max(0.0, sign * (excess - (tolls[j] - tolls[reference])))
        # A curvature lost in rounding may be as large as the floor, and a longer step overshoot.
        # With no bound to stop it, such a step would ruin beta, so it is not taken at all.
        flat = floor == 0 or (self._dual.hard and curvature <= floor * INDEPENDENT / EPS)
        best = math.inf if flat else float(slope / max(curvature, floor))
        return Direction(rows, change, best, coordinates)

    def follow(self, direction: Direction, step: float) -> None:
        _subtract_rows(self._gram, direction.rows, step * direction.change, self._residual)

    def add(self, direction: Direction) -> None:
        size = direction.effect.size
        if size > len(self._factor):
            more = 16 + size // 8
            self._require_memory(size, (len(self._factor) + more) ** 2)
            self._factor = np.pad(self._factor, (0, more))
        self._factor[size - 1, :size] = direction.effect
        self.basis = direction.rows

    def drop(self, position: int) -> None:
        size = self.basis.size - 1
        if position == 0:
            # The next member becomes the reference, and it has only a first coordinate.
            self._factor[1:size, 0] -= self._factor[0, 0]
        _delete_row(self._factor, size, max(position - 1, 0))
        self.basis = np.delete(self.basis, position)
