"""The basis in terms of explicit features, with w as a variable of its own.

A kernel matrix squares the condition of the data: it loses a feature 2²⁶ times smaller than
another, and a margin 2²⁶ times thinner than the data are wide. And Σβx cancels when C is large.
Here the rows themselves are factorised, and w is updated rather than summed.
"""

import math

import numpy as np

from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel, reordering_kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._numerics.rounding import EPS
from mlcanon.reference._numerics.triangles import solve_lower, solve_transposed
from mlcanon.reference.svm._active_set import Direction, balanced
from mlcanon.reference.svm._dual import OVERFLOW, RESOLUTION, Dual, size_key
from mlcanon.reference.svm._formulas import combination
from mlcanon.reference.svm._rules import Monomials, Plane, heights

# A member this many times nearer to an entering row than the reference takes the reference's place.
NEARER = 1024
# Reflections between two returns to Python, where an interrupt is noticed.
SLICE = 16


@reordering_kernel
def _reflect(A: Floats, sizes: Floats, norm: float, t: int, x: Floats, x_sizes: Floats) -> int:
    """Apply reflection t to x, and give the `size_key` of its largest entry after entry t.

    An entry that is no more than its rounding error is cleared, and for that `x_sizes` follows
    the largest number that each was computed from. Left in place, the residue of a large feature
    would pass for a direction, and hide a real one in a small feature.
    """
    v, v_sizes, tail, tail_sizes = A[t][t + 1 :], sizes[t][t + 1 :], x[t + 1 :], x_sizes[t + 1 :]
    share, term = (1 + norm) * x[t], size_key((1 + norm) * x_sizes[t])
    for k in range(v.size):
        share += v[k] * tail[k]
        term = max(term, size_key(v[k] * tail_sizes[k]))
    x[t] -= share / norm
    share /= norm * (1 + norm)
    ratio = abs(share * norm / A[t, t])
    share_size = max(np.int64(term).view(np.float64) / (norm * (1 + norm)), ratio * sizes[t, t])
    rounding, largest = 2 * EPS * math.sqrt(t + 1), 0
    for k in range(v.size):
        size = max(tail_sizes[k], max(abs(v[k]) * share_size, ratio * v_sizes[k]))
        value = tail[k] - share * v[k]
        value = value if abs(value) > rounding * size else 0.0
        tail[k], tail_sizes[k], largest = value, size, max(largest, size_key(value))
    return largest


@kernel
def _factorise(
    A: Floats, sizes: Floats, norms: Floats, rows: Ints, columns: Ints, start: int, stop: int
) -> int:
    """Steps start … stop − 1 of A = LQ by Householder reflections; gives the rank so far.

    L replaces the lower triangle and the reflections the rest. Pivoting over rows and columns
    alike, which LAPACK does not offer, keeps each feature's error in proportion to that feature.
    """
    m, d = A.shape
    largest, p = 0, start
    for i in range(start, m):
        for k in range(start, d):
            if size_key(A[i, k]) > largest:
                largest, p = size_key(A[i, k]), i
    for t in range(start, stop):
        if largest == 0:
            return t
        q = t
        for k in range(t, d):
            if abs(A[p, k]) > abs(A[p, q]):
                q = k
        rows[t], rows[p] = rows[p], rows[t]
        columns[t], columns[q] = columns[q], columns[t]
        for B in (A, sizes):
            for k in range(d):
                B[t, k], B[p, k] = B[p, k], B[t, k]
            for i in range(m):
                B[i, t], B[i, q] = B[i, q], B[i, t]
        squares = 1.0
        for k in range(t + 1, d):
            A[t, k] /= A[t, t]
            squares += A[t, k] * A[t, k]
        norms[t] = math.sqrt(squares)
        A[t, t] *= -norms[t]
        largest = 0
        for i in range(t + 1, m):
            candidate = _reflect(A, sizes, norms[t], t, A[i], sizes[i])
            if candidate > largest:
                largest, p = candidate, i
    return stop


@kernel
def _to_coordinates(A: Floats, sizes: Floats, norms: Floats, x: Floats, x_sizes: Floats) -> None:
    for t in range(norms.size):
        _reflect(A, sizes, norms[t], t, x, x_sizes)


@kernel
def _to_features(A: Floats, norms: Floats, columns: Ints, x: Floats) -> Floats:
    for t in range(norms.size - 1, -1, -1):
        share = (1 + norms[t]) * x[t]
        for k in range(t + 1, x.size):
            share += A[t, k] * x[k]
        share /= norms[t] * (1 + norms[t])
        x[t] -= share * (1 + norms[t])
        for k in range(t + 1, x.size):
            x[k] -= share * A[t, k]
    out = np.empty(x.size)
    for k in range(x.size):
        out[columns[k]] = x[k]
    return out


class FeatureSpace:
    """The LQ factorisation of the members' differences from the reference, redone at a change."""

    def __init__(self, dual: Dual, features: Monomials | None, beta: Floats) -> None:
        self._dual, self._features = dual, features
        self._X = readonly(dual.X if features is None else features(dual.X))
        self._w = combination(dual.points if features is None else self._X, beta)
        self._largest = float(dual.diagonal.max())
        self.restart(np.zeros(1, np.int64))

    def rule(self) -> Plane:
        return Plane(self._X[self.basis[0]], self._w.copy(), self._features)

    def _differences(self, rows: Ints, reference: int) -> tuple[Floats, Floats]:
        """These rows less the reference, and the sizes to which their errors are proportional."""
        points, origin = self._X[rows], self._X[reference]
        differences = points - origin
        if self._features is None:
            return differences, np.abs(differences)
        # Data are exact, but a monomial has been rounded once for each of its factors.
        degree = self._features.columns.shape[1]
        return differences, degree * np.maximum(np.abs(points), np.abs(origin))

    def restart(self, rows: Ints) -> None:
        members, columns = rows[1:].copy(), np.arange(self._w.size, dtype=np.int64)
        A, sizes = self._differences(members, rows[0])
        norms = np.empty(min(A.shape))
        rank = stop = 0
        while rank == stop < norms.size:
            stop = min(norms.size, rank + SLICE)
            rank = _factorise(A, sizes, norms, members, columns, rank, stop)
        self._A, self._sizes, self._norms, self._columns = A, sizes, norms[:rank], columns
        self.basis: Ints = np.concatenate((rows[:1], members[:rank]))

    def _heights(self) -> tuple[Floats, Floats]:
        """w·(x − reference) for each row, and the rounding error of that."""
        values, sizes = np.empty(len(self._X)), np.empty(len(self._X))
        heights(self._X, self._X[self.basis[0]], readonly(self._w), values, sizes)
        return values, 2 * EPS * sizes

    def excess(self, beta: Floats) -> tuple[Floats, Floats]:
        y, (values, noise) = self._dual.y, self._heights()
        # The labels cancel exactly, so tiny decisions, from a tiny C, are resolved in proportion.
        reach = 1.0 if self._dual.regresses else min(1.0, self._largest * np.abs(beta).max())
        return (y - y[self.basis[0]]) - values, noise + RESOLUTION * reach

    def newton(self, excess: Floats) -> Direction:
        change = excess[self.basis[1:]]
        solve_lower(self._A, change)
        coordinates = np.zeros(self._w.size)
        coordinates[: change.size] = change
        solve_transposed(self._A, change)
        effect = _to_features(self._A, self._norms, self._columns, coordinates)
        return Direction(self.basis, balanced(change), 1.0, effect)

    def approach(self, j: int, sign: float, tolls: Floats) -> Direction:
        # A thin gap between row j and a member would round away in differences from a far row.
        distances = np.abs(self._X[self.basis] - self._X[j]).max(axis=1)
        nearest = int(distances.argmin())
        if NEARER * distances[nearest] < distances[0]:
            self.restart(np.roll(self.basis, -nearest))
        y, reference, rank = self._dual.y, self.basis[0], self._norms.size
        rows = np.append(self.basis, j)
        (difference,), (sizes,) = self._differences(rows[-1:], reference)
        excess = (y[j] - y[reference]) - (self._w * difference).sum()
        slope = max(0.0, sign * (excess - (tolls[j] - tolls[reference])))

        coordinates = difference[self._columns]
        _to_coordinates(self._A, self._sizes, self._norms, coordinates, sizes[self._columns])
        shares = -coordinates[:rank]
        solve_transposed(self._A, shares)
        coordinates[:rank] = 0
        length = math.hypot(*coordinates[rank:])
        best = float(slope) / length / length if length else math.inf
        if length and best == math.inf and self._dual.hard:
            raise ValueError(OVERFLOW)
        effect = sign * _to_features(self._A, self._norms, self._columns, coordinates)
        change = sign * balanced(np.append(shares, 1.0))
        return Direction(rows, change, best, effect)

    def follow(self, direction: Direction, step: float) -> None:
        self._w += step * direction.effect

    def add(self, direction: Direction) -> None:
        self.restart(direction.rows)

    def drop(self, position: int) -> None:
        self.restart(np.delete(self.basis, position))

    def blurred(self) -> bool:
        """Whether the rounding of w·x alone could put some row on the other side of the plane."""
        values, noise = self._heights()
        return bool((noise > 0.25 * np.maximum(1, np.abs(values))).any())
