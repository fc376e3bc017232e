"""A first guess for a linear soft margin on many rows, by Mehrotra's interior-point method.

A linear kernel has low rank, and on it SMO takes several steps for each row, each at a cost of n.
This takes a few dozen steps, each at a cost of nd². It only has to tell which multipliers belong on
their bounds: the active-set method goes on from there, and would from any other feasible point.

With rows aᵢ = yᵢ(xᵢ, 1) and the plane v = (w, b), the optimum has Σαᵢaᵢ = (w, 0) and aᵢ·v − 1 =
surplusᵢ − slackᵢ, where αᵢ·surplusᵢ = (limitᵢ − αᵢ)·slackᵢ = 0. All four factors are kept above 0.
A regression has two such rows for each of its own, one of each sign, with sign·y − ε in place of 1.
"""

import math
from collections.abc import Iterator

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.jit import kernel, reordering_kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics import products
from mlcanon.reference._numerics.triangles import solve_lower, solve_transposed
from mlcanon.reference.svm._dual import Dual, signed_key

MAX_STEPS = 100
# The relative gap at which to stop.
AIM = 1e-8
# The share of itself that is added to a diagonal. Where columns depend on each other only the
# penalty keeps the matrix positive definite, and in raw units or at a large C that rounds away.
RIDGE = 2.0**-46
# The share of the way to the nearest bound that a step may go.
REACH = 0.995
# Rows of a factor between two returns to Python, where an interrupt is noticed.
SLICE = 32


@reordering_kernel
def _cholesky(L: Floats, start: int, stop: int) -> None:
    """These rows of the factor, in place. They hold NaN if the matrix is not positive definite.

    LAPACK's factor depends on the number of threads, as BLAS's products may.
    """
    for i in range(start, stop):
        for j in range(i + 1):
            rest = L[i, j]
            for k in range(j):
                rest -= L[i, k] * L[j, k]
            L[i, j] = rest / L[j, j] if j < i else np.sqrt(rest)


@kernel
def _scale(A: Floats, factors: Floats, first: int, out: Floats) -> None:
    for i in range(len(out)):
        row = A[i][first:]
        for k in range(out.shape[1]):
            out[i, k] = factors[i] * row[k]


@reordering_kernel
def _times(A: Floats, v: Floats) -> Floats:
    out = np.empty(len(A))
    for i in range(len(A)):
        total = 0.0
        for k in range(v.size):
            total += A[i, k] * v[k]
        out[i] = total
    return out


@reordering_kernel
def _combined(A: Floats, v: Floats) -> Floats:
    out = np.zeros(A.shape[1])
    for i in range(len(A)):
        for k in range(out.size):
            out[k] += v[i] * A[i, k]
    return out


@kernel
def _reach(gaps: Floats, prices: Floats, aims: Floats, rise: Floats, moves: Floats) -> float:
    """Write how the gaps and the prices move. Give the share of that which keeps them above 0."""
    steepest = 0
    for side in range(2):
        for i in range(rise.size):
            gap, price, move = gaps[side, i], prices[side, i], (1 - 2 * side) * rise[i]
            change = aims[side, i] - price * (1 + move / gap)
            moves[0, side, i], moves[1, side, i] = move, change
            for fall in -move / gap, -change / price:
                steepest = max(steepest, signed_key(fall))
    return REACH / max(REACH, float(np.int64(steepest).view(np.float64)))


class Interior:
    """`_gaps` holds α and limit − α, and `_prices` the surplus and the slack that go with them."""

    def __init__(self, dual: Dual) -> None:
        rising, falling = dual.upper > 0, dual.lower < 0
        sides = np.flatnonzero(np.column_stack((rising, falling)))
        self._rows, self._y = sides // 2, 1.0 - 2 * (sides % 2)
        self._limits = np.maximum(dual.upper, -dual.lower)[self._rows]
        self._heights = self._y * dual.y[self._rows] - dual.epsilon
        self._A = np.c_[dual.points[self._rows], np.ones(sides.size)] * self._y[:, None]
        self._penalty = np.append(np.ones(dual.X.shape[1]), 0.0)
        self._plane = np.zeros_like(self._penalty)
        self._gaps = np.stack((self._limits, self._limits)) / 2
        self._prices = np.maximum(1, np.stack((-self._heights, self._heights)))

    def steps(self) -> Iterator[None]:
        """Approach the optimum, and yield after each step."""
        for _ in range(MAX_STEPS):
            if np.sum(self._gaps * self._prices) < AIM * self._gaps[0].sum() or not self._step():
                return
            yield

    def _factor(self, weights: Floats) -> Floats:
        A, roots = self._A, np.sqrt(weights)
        matrix = products.gram(lambda rows, *at: _scale(A[rows], roots[rows], *at), *A.shape)
        matrix += np.diag(self._penalty + RIDGE * matrix.diagonal())
        for rows in threads.chunks(0, len(matrix), SLICE):
            _cholesky(matrix, rows.start, rows.stop)
        return matrix

    def _step(self) -> bool:
        """Take a step, unless rounding or overflow prevents it."""
        gaps, prices, moves = self._gaps, self._prices, np.empty((2, *self._gaps.shape))
        ratios = prices / gaps
        weights = 1 / (ratios[0] + ratios[1])
        factor, shortfall = self._factor(weights), self._heights - _times(self._A, self._plane)

        def newton(aims: Floats) -> tuple[Floats, float]:
            """The plane's part of the moves that bring each price to its aim, and how much fits."""
            pull = weights * (shortfall + aims[0] - aims[1])
            turn = _combined(self._A, gaps[0] + pull) - self._penalty * self._plane
            solve_lower(factor, turn)
            solve_transposed(factor, turn)
            return turn, _reach(gaps, prices, aims, pull - weights * _times(self._A, turn), moves)

        # A step that aims at the optimum itself shows how far the products can fall.
        _, share = newton(np.zeros_like(gaps))
        now, cross = np.sum(gaps * prices), moves[0] * moves[1]
        then = (1 - share) * now + share * share * cross.sum()
        # Each row's product is in proportion to its limit, as if a weight stood for copies.
        wanted = now * (then / now) ** 3 / (2 * self._limits.sum()) * self._limits
        turn, share = newton((wanted - cross) / gaps)
        if not (share > 0 and math.isfinite(moves.sum())):
            return False
        self._plane += share * turn
        gaps += share * moves[0]
        prices += share * moves[1]
        return True

    def guess(self) -> Floats:
        """A feasible β that is on the bounds which α nears. It is 0 if no step could be taken."""
        y, limits, alpha = self._y, self._limits, self._gaps[0]
        at_zero, at_limit = self._gaps <= self._prices * np.minimum(limits, alpha.max())
        alpha = np.where(at_zero, 0.0, np.where(at_limit, limits, np.clip(alpha, 0, limits)))
        # The heavier class gives up the excess, first from the rows that are nearest the margin.
        excess = np.sum(y * alpha)
        heavier = np.flatnonzero(y * np.sign(excess) > 0)
        heavier = heavier[np.argsort(self._prices.sum(axis=0)[heavier], kind="stable")]
        before = np.cumsum(alpha[heavier]) - alpha[heavier]
        alpha[heavier] -= np.clip(abs(excess) - before, 0, alpha[heavier])
        return np.bincount(self._rows, y * alpha).astype(np.float64)
