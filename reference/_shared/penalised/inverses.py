"""The inverse of AᵀCA + diag(l2) on some columns, for one score's curvatures C.

With few columns it is a triangular factor, which also knows the rank. With few rows it comes from
an n×n matrix. With many of both, a sparse A gets a diagonal, as does each of very many classes, and
conjugate gradients do the rest.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
import scipy

from mlcanon.reference._core.sparse import Rows
from mlcanon.reference._core.types import Bools, Floats
from mlcanon.reference._numerics.rounding import EPS
from mlcanon.reference._numerics.scales import lengths_of
from mlcanon.reference._numerics.triangles import upper
from mlcanon.reference._shared.linear import cholesky, qr
from mlcanon.reference._shared.linear.design import Design
from mlcanon.reference._shared.linear.sparse import dense, triangle, weighted
from mlcanon.reference._shared.penalised.objective import Objective

# So many columns are factorised whatever the number of rows, since that is the most exact.
_FEW = 128
# The largest square for a sparse A: at first, and once conjugate gradients have failed.
SIDES = 256, 4096
# The numbers that the squares of several classes may hold together, unless X has more.
_HELD = 1 << 26
# A QR may take as long as that of so many such squares.
_SQUARES = 4
# Beyond so many times the stiffness of the n-th column, a column's penalty hardly counts.
_STIFFEST = 1e6

_Value = TypeVar("_Value")


@dataclass(frozen=True, eq=False)
class Inverse:
    solve: Callable[[Floats], Floats]
    rank: int | None = None
    """Known where `solve` is exact."""
    root: Floats | None = None
    """The triangle of a matrix with deficient rank."""
    is_clear: bool = False
    """Whether the columns are so far from dependent that Cholesky's factor has served."""

    def null_space(self) -> tuple[Floats, Floats]:
        """Rows that span it, for columns of length 1, and the columns' lengths."""
        assert self.root is not None
        lengths = lengths_of(self.root)
        lengths[lengths == 0] = 1.0
        R, order = scipy.linalg.qr(self.root / lengths, mode="r", pivoting=True)
        lead, rest = np.hsplit(R[: self.rank], [self.rank or 0])
        null = np.hstack([-np.linalg.solve(lead, rest).T, np.eye(rest.shape[1])])
        return null[:, np.argsort(order)], lengths


def _squares(B: Rows) -> Floats:
    return np.asarray((B * B).sum(axis=0))


def _square(B: Rows) -> Floats:
    """BᵀB. BLAS is far the faster where a sixth is stored, and then needs little more memory."""
    B = dense(B) if 6 * B.size >= B.shape[0] * B.shape[1] else B
    return dense(B.T @ B)


def _stiffness(squares: Floats, l2: Floats, n: int) -> float:
    """The n-th largest ratio of a column's curvature to its penalty: n rows hold n columns."""
    return float(np.sort(squares / l2)[-n]) if n < len(l2) and l2[1:].all() else 0.0


def _by_rows(B: Rows, l2: Floats) -> Inverse:
    """Woodbury's identity, in the form that Joseph gave it for the Kalman filter.

    With penalties of 1, M = (I + BBᵀ)⁻¹ and W = I − BᵀMB, the inverse is W = W² + BᵀM²B. The sum
    stays positive, and the second W takes out what cancellation has left of the first.
    """
    n, squares = B.shape[0], _squares(B)
    roots = np.maximum(l2, squares / (_STIFFEST * (1 + _stiffness(squares, l2, n)))) ** -0.5
    roots[np.isinf(roots)] = 0.0
    T = weighted(B.T, roots)
    gram = _square(T)
    gram[np.diag_indices(n)] += 1 + 4 * n * EPS * gram.diagonal()
    factor = qr.Factor(scipy.linalg.lapack.dpotrf(gram, overwrite_a=True)[0], None)

    def solve(gradient: Floats) -> Floats:
        pulls = factor.solve(T.T @ (roots * gradient))
        rest = roots * gradient - T @ pulls
        return np.asarray(roots * (rest + T @ factor.solve(pulls - T.T @ rest)))

    return Inverse(solve)


def _in_raw_units(spreads: Floats, scales: Floats) -> None:
    """Change a diagonal so that it leads to the shortest minimiser in X's own units."""
    if (varies := spreads > 0).any():
        spreads[varies] /= qr.stretches(np.sqrt(spreads[varies]) / scales[varies]) ** 2


def _by_diagonal(B: Rows, l2: Floats, ones: bool, scales: Floats | None) -> Inverse:
    """About the columns' means, so that the steps lead to the same minimiser as a factor's do."""
    squares, means = _squares(B), np.zeros(len(l2))
    if ones and squares[0] > 0:
        means[1:] = (B.T @ dense(B[:, [0]])[:, 0])[1:] / squares[0]
    spreads = np.maximum(squares - squares[0] * means**2, EPS * squares)
    if scales is not None and B.shape[0] <= len(l2):  # a tall B is better preconditioned
        _in_raw_units(spreads[int(ones) :], scales)
    diagonal = l2 + np.maximum(spreads, l2 * _stiffness(squares, l2, B.shape[0]))
    diagonal[diagonal == 0] = np.inf

    def solve(gradient: Floats) -> Floats:
        step: Floats = (gradient - means * gradient[0]) / diagonal
        step[0] -= means @ step
        return step

    return Inverse(solve)


def _gram(design: Design, curvatures: Floats) -> Floats:
    """BLAS is the faster on many columns, and a copy of few rows is little beside the result."""
    n, d = design.X.shape
    if n > 4 * d:
        return cholesky.gram(design, curvatures)
    design.write(curvatures, None, slice(None), 0, B := np.empty((n, d + 1)))
    return B.T @ B


@dataclass(frozen=True, eq=False)
class _Kept(Generic[_Value]):
    """What was found for some columns and curvatures."""

    free: Bools
    curvatures: Floats
    value: _Value


class Inverses:
    """Those of one score, through a fit. The last Gram matrix serves while it can.

    `free` is a mask of the columns. They try `harder` once conjugate gradients have failed.
    """

    def __init__(self, objective: Objective, classes: int, harder: bool = False) -> None:
        self._objective, self.harder = objective, harder
        self._side = np.inf if isinstance(objective.design, Design) else SIDES[harder]
        if classes > 1:
            self._side = min(self._side, math.sqrt(max(_HELD, objective.design.X.size) / classes))
        self._last: _Kept[Inverse] | None = None
        self._gram: _Kept[Floats] | None = None

    def _root(self, free: Bools, curvatures: Floats) -> Rows:
        A = self._objective.matrix
        return weighted(A if free.all() else A[:, free], np.sqrt(curvatures))

    def _scales(self, free: Bools) -> Floats | None:
        return self._objective.design.scale[free[1:]] if self._objective.raw else None

    def products(self, free: Bools, curvatures: Floats) -> Floats:
        """AᵀCA + diag(l2)."""
        kept, design = self._gram, self._objective.design
        if not (kept and (free <= kept.free).all() and np.array_equal(curvatures, kept.curvatures)):
            if isinstance(design, Design) and self._objective.streams and free.mean() > 1 / 3:
                kept = _Kept(np.ones_like(free), curvatures, _gram(design, curvatures))
            else:
                kept = _Kept(free, curvatures, _square(self._root(free, curvatures)))
            self._gram = kept
        places, gram = free[kept.free], kept.value
        matrix = gram.copy() if places.all() else gram[places].compress(places, axis=1)
        matrix.flat[:: len(matrix) + 1] += self._objective.l2[free]
        return matrix

    def _by_columns(self, free: Bools, curvatures: Floats, by_qr: bool) -> Inverse | None:
        design, l2 = self._objective.design, self._objective.l2[free]
        n, ones = len(curvatures), free[0]
        offsets, blur = np.zeros((2, len(l2) - ones))
        if not l2.any():  # a penalty settles what the data leave open, whatever their rounding
            offsets = design.offsets[free[1:]]
            blur = (design.blur(curvatures) * np.ones(len(design.scale)))[free[1:]]
        if l2.any() or n >= len(l2):
            # The first column is taken for the intercept's, which has no noise.
            rest = slice(int(not ones), None)
            gram = self.products(free, curvatures)
            if factor := cholesky.factorise(gram, n, offsets[rest], blur[rest]):
                return Inverse(factor.solve, factor.rank, is_clear=True)
        if not by_qr:
            return None
        R = triangle(self._root(free, curvatures))
        R = upper(np.vstack([R, np.diag(np.sqrt(l2))])) if l2.any() else R
        if ones and curvatures.any():
            factor = qr.factorise(R, n, offsets, blur, self._scales(free))
        else:
            noise = 0.0 if ones else blur * np.sqrt(curvatures.mean())
            factor = qr.factorise(R, n, None, noise, self._scales(free))
        return Inverse(factor.solve, factor.rank, None if factor.basis is None else R)

    def _new(self, free: Bools, curvatures: Floats) -> Inverse:
        l2, n, side = self._objective.l2[free], len(curvatures), self._side
        if len(l2) > max(n, _FEW) and l2.any() and n <= side:
            return _by_rows(self._root(free, curvatures), l2)
        by_qr = n * len(l2) ** 2 <= _SQUARES * side**3
        found = self._by_columns(free, curvatures, by_qr) if len(l2) <= side else None
        return found or _by_diagonal(
            self._root(free, curvatures), l2, bool(free[0]), self._scales(free)
        )

    def of(self, free: Bools, curvatures: Floats) -> Inverse:
        """For these curvatures, or for some within a tenth of them."""
        if not free.any():
            return Inverse(np.copy, 0)
        last = self._last
        if not (last and (free == last.free).all() and _are_near(curvatures, last.curvatures)):
            last = self._last = _Kept(free, curvatures, self._new(free, curvatures))
        return last.value


def _are_near(curvatures: Floats, earlier: Floats) -> bool:
    return bool((np.abs(curvatures - earlier) <= earlier / 10).all())
