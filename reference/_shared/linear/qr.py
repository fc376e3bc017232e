"""The triangular factor of a weighted design, its rank, and solves with it."""

import ctypes
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import scipy

from mlcanon.reference._core import threads
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.rounding import EPS
from mlcanon.reference._numerics.scales import lengths_of
from mlcanon.reference._numerics.triangles import dtpqrt, inverted, orthonormal, upper
from mlcanon.reference._shared.linear.design import Design, Targets

# Rows that are folded into the triangle at a time, and columns in a panel. They stay in the
# cache, and their products are too small for BLAS to start threads of its own beside ours.
_ROWS, _PANEL = 256, 8
# Rows in a thread's share, for each column. Merging the shares' triangles then costs little.
_SHARE = 128
# What Householder's reflections may leave of a dependent column, in units of eps times its norm.
# Where values repeat, so do the roundings of a sum: they then reach a quarter for each of its rows.
_RESIDUE, _RESIDUE_PER_ROW = 16.0, 0.5
# A column's unit counts up to this factor from the median's. More would cost the fit its digits.
_STRETCH = 1e4


def triangle(design: Design, weights: Floats, targets: Targets | None = None) -> Floats:
    """The R of √weights·[A, targets]. A tall matrix is never held whole."""
    n, width = len(design.X), design.X.shape[1] + 1 + bool(targets)
    write = partial(design.write, weights, targets)
    if n <= 2 * width:
        whole = np.empty((n, width))
        write(slice(n), 0, whole)
        return upper(whole)
    fold = dtpqrt()
    panel = min(width, max(_PANEL, width // 32))

    def share(part: slice) -> Floats:
        transposed, columns = np.zeros((width, width)), np.empty((width, _ROWS))
        rows, (reflectors, work) = np.empty((_ROWS, width)), np.empty((2, width, panel))
        m, p, zero, nb, info = (ctypes.byref(ctypes.c_int(k)) for k in (_ROWS, width, 0, panel, 0))
        r, b, t, w = (array.ctypes.data for array in (transposed, columns, reflectors, work))
        for chunk in threads.chunks(part.start, part.stop, _ROWS):
            write(chunk, 0, rows)
            rows[chunk.stop - chunk.start :] = 0.0
            columns[:] = rows.T
            fold(m, p, zero, nb, r, p, b, m, t, nb, w, info)
        return transposed.T

    count = min(threads.MAX_BLOCKS, max(1, n // max(8 * _ROWS, _SHARE * width)))
    parts = threads.run(share, threads.even_parts(n, count))
    return parts[0] if count == 1 else upper(np.vstack(parts))


@dataclass(frozen=True, eq=False)
class Factor:
    """θ = basis·u, where the design times the basis has the triangular factor `R` of full rank."""

    R: Floats
    basis: Floats | None
    """None stands for the identity."""
    rounding: float = 0.0
    """What forming a Gram matrix has added to the relative error of RᵀR."""

    @property
    def rank(self) -> int:
        return len(self.R)

    def whiten(self, gradient: Floats) -> Floats:
        """R⁻ᵀg. Its length is the distance of the fitted values from the best ones."""
        return self._solve(gradient if self.basis is None else gradient @ self.basis, trans=1)

    def step(self, whitened: Floats) -> Floats:
        """The change of θ that moves the fitted values by `whitened`."""
        u = self._solve(whitened, trans=0)
        return u if self.basis is None else self.basis @ u

    def solve(self, gradient: Floats) -> Floats:
        """(RᵀR)⁻¹g."""
        return self.step(self.whiten(gradient))

    @cached_property
    def gains(self) -> Floats:
        """How far each coefficient can move when the fitted values move by 1."""
        inverse = inverted(self.R) if self.rank else self.R
        if self.rounding:  # the squares of a Gram matrix's factor are within range
            return np.asarray(np.sqrt(np.einsum("ij,ij->i", inverse, inverse)))
        return lengths_of((inverse if self.basis is None else self.basis @ inverse).T)

    def _solve(self, right: Floats, trans: int) -> Floats:
        if not self.rank:
            return right
        return np.asarray(scipy.linalg.lapack.dtrtrs(self.R, right, trans=trans)[0])


def noise_of(R: Floats, sizes: Floats, n: int, offsets: Floats | None) -> Floats:
    """How much of each feature may be rounding: of the factorisation, or half an ulp of a value."""
    summed = min(n, max(_ROWS, 2 * R.shape[1]))
    noise = max(_RESIDUE, _RESIDUE_PER_ROW * summed) * EPS * sizes
    return noise if offsets is None else noise + 0.5 * EPS * abs(R[0, 0]) * np.abs(offsets)


def _in_full(errors: Floats) -> Floats:
    """The sum of each column of errors, which the terms of a combination may have in common.

    Shares have the rounding of their total, and that grows as the root of their number.
    """
    with np.errstate(invalid="ignore"):
        growth = np.abs(errors.sum(axis=0)) / np.linalg.norm(errors, axis=0)
    return np.asarray(np.abs(errors).sum(axis=0) * np.fmax(1.0, growth / 3))


def _without_bystanders(R: Floats, inverse: Floats) -> Floats:
    """Rows like these, in units of noise, in whose dependence no column takes part by chance.

    Noise correlates a little with any column. The shortest minimiser would use that to trade the
    large coefficients of nearly parallel columns for large ones along the dependence.
    """
    rank = len(R)
    mixes = inverse @ R[:, rank:]
    allowed = 1 + np.abs(mixes).sum(axis=0)
    needed = (np.abs(mixes) > np.outer(np.linalg.norm(inverse, axis=1), allowed)).any(axis=1)
    if needed.all() or not mixes.size:
        return R
    Q, triangle = np.linalg.qr(R[:, :rank][:, needed])
    mixes[~needed], mixes[needed] = 0.0, np.linalg.solve(triangle, Q.T @ R[:, rank:])
    left = np.linalg.norm(R[:, :rank] @ mixes - R[:, rank:], axis=0)
    serves = left <= 1 + np.abs(mixes).sum(axis=0)
    return np.hstack([np.eye(rank), mixes]) if serves.all() else R


def _independent(block: Floats, noise: Floats, stored: Floats) -> Floats:
    """Rows that span what the block's rows do, less whatever each column's noise can explain.

    `stored` is the part of the noise that a narrow type has left.
    """
    block = block / noise
    while True:
        packed, order = scipy.linalg.lapack.dgeqp3(block)[:2]
        R = np.triu(packed[: min(block.shape)])
        rank = int(np.argmin(np.append(np.abs(R.diagonal()) > 1, False)))
        if not rank:
            return block[:0]
        # Column k of the inverse is the combination that leaves a unit of column k unexplained.
        # The noise of all the columns in it adds up.
        inverse = inverted(R[:rank, :rank])
        lengths = np.linalg.norm(inverse, axis=0)
        rank = int(np.argmin(np.append(lengths < 1, False)))
        explained = _in_full((stored / noise)[order[:rank] - 1, None] * inverse[:rank, :rank]) >= 1
        if not explained.any():
            rows = _without_bystanders(R[:rank], inverse[:rank, :rank])
            return np.asarray(rows[:, np.argsort(order)] * noise)
        # A later column may add less than this one, and still more than its own noise.
        first = explained.argmax()
        R[first, first] = 0.0
        block = R[:, np.argsort(order)]


def stretches(spreads: Floats) -> Floats:
    """Columns' spreads in X's own units, relative to the median one."""
    return np.asarray(np.clip(spreads / np.median(spreads), 1 / _STRETCH, _STRETCH))


def _in_units(span: Floats, spreads: Floats) -> Floats:
    """From the span of the shortest minimisers, that of those whose columns have these spreads."""
    stretch = stretches(spreads)[:, None]
    return orthonormal(stretch * orthonormal(stretch * span))


def factorise(
    R: Floats, n: int, offsets: Floats | None, blur: Floats | float, scales: Floats | None = None
) -> Factor:
    """Find the rank of n rows from their triangle, by no comparison of one column with another.

    `offsets` are the columns' centres times their scales, or None where the first column is not
    the intercept's. `blur` is that of the design, in that case times the root of the mean weight.
    A column is dependent if its noise explains what it adds. The steps then keep to the complement
    of the null space, so they reach the minimiser of least norm when each centred column has
    length 1, or if the design's `scales` are given, in the units that X came in.
    """
    free = int(offsets is not None)
    block, noise = R[free:, free:], noise_of(R, lengths_of(R[:, free:]), n, offsets)
    lengths = lengths_of(block)
    stored = np.broadcast_to(blur * (abs(R[0, 0]) if free else n**0.5), noise.shape)
    noise = noise + stored
    live = (lengths > noise) & (noise > 0)
    rows = _independent(block[:, live], noise[live], stored[live]) if live.any() else block[:0]
    if len(rows) == len(live):
        return Factor(np.asfortranarray(R[: R.shape[1]]), None)
    basis = np.zeros((len(live), len(rows)))
    if len(rows):
        span = orthonormal((rows / lengths[live]).T)
        span = span if scales is None else _in_units(span, lengths[live] / scales[live])
        basis[live] = span / lengths[live, None]
    basis = scipy.linalg.block_diag(np.eye(free), basis) if free else basis
    return Factor(upper(R @ basis) if basis.size else np.empty((0, 0)), basis)
