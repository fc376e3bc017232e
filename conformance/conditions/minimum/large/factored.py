"""Least squares on a large case, under the rule of `direct`.

Let A have columns of length 1, and the singular values s with the vectors u and v. If θ is exact
for columns that have each moved by `reach`, its residuals r have

    |u·r| ≤ reach·(‖y‖ + Σ|θⱼ| + ‖r‖·‖v‖₁/s).

That holds along every u, whatever the rank and whichever directions a solver takes for null.
"""

from functools import cached_property

import numpy as np

from mlcanon.conformance.conditions.evidence import HELD, OPEN, Evidence, Outcome, broken
from mlcanon.conformance.conditions.minimum.design import Design
from mlcanon.conformance.conditions.minimum.large.vicinity import (
    Placed,
    Vicinity,
    excess_of,
    following,
    lengths_of,
)
from mlcanon.spec.catalogue.penalised import Penalised
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.language.values import Array

# The judge's own rounding may lift a singular value of 0 this far.
_NULL = 2.0**-43


def _triangle(design: Design) -> Array:
    """The R of √weights·[1, X, y]. Merging pairs of blocks keeps every sum short."""
    roots, parts = np.sqrt(design.weights), []
    for rows in design.blocks():
        block = np.empty((len(roots[rows]), design.X.shape[1] + 2), order="F")
        block[:, 0], block[:, 1:-1], block[:, -1] = design.ones, design.X[rows], design.y[rows]
        block *= roots[rows, None]
        parts.append(np.linalg.qr(block, mode="r"))
    while len(parts) > 1:
        parts = [*parts[2:], np.linalg.qr(np.vstack(parts[:2]), mode="r")]
    return np.asarray(parts[0])


class _Factors:
    def __init__(self, design: Design) -> None:
        R, size = _triangle(design), len(design.owners)
        self.target_length = float(np.hypot.reduce(R[:, -1]))
        self.spread = float(np.hypot.reduce(R[int(design.ones) :, -1], initial=0))
        """The length of the targets about their mean."""
        # An intercept that is left out is held at 0 as a column of ones would hold it.
        held = np.where(design.movable, design.penalties, design.weights.sum())
        R = np.vstack([R, (np.eye(size, size + 1) * np.sqrt(held)[:, None])[held > 0]])
        if not np.isfinite(R).all():
            raise Undecided("a column's length overflows float64")
        lengths = np.hypot.reduce(R[:, :-1], axis=0)
        self.lengths = np.where(lengths > 0, lengths, 1)
        self.A, self.y = R[:, :-1] / self.lengths, R[:, -1]
        self.U, self.s, self.V = np.linalg.svd(self.A, full_matrices=False)
        rank = np.count_nonzero(self.s > _NULL)
        self.inverse = self.V[:rank].T / self.s[:rank]
        """The pseudo-inverse of A, up to a rotation."""
        self.theta = self.inverse @ (self.y @ self.U[:, :rank])
        """Like the next, in the units of A."""
        self.residual_length = float(np.hypot.reduce(self.A @ self.theta - self.y))

    @cached_property
    def null(self) -> Array:
        rank = self.inverse.shape[1]
        return np.asarray(np.linalg.qr(self.V[:rank].T, mode="complete")[0][:, rank:])


class Factored(Vicinity):
    def __init__(self, design: Design) -> None:
        self.design = design

    @cached_property
    def _factors(self) -> _Factors:
        return _Factors(self.design)

    def _tolerated(self, evidence: Evidence) -> float:
        """How far a tolerance lets the fitted values move: each parameter by its share of y."""
        design, factors = self.design, self._factors
        if not evidence.precision.tolerance:
            return 0.0
        ranges = np.ptp(design.extremes, axis=0) if design.ones else abs(design.extremes).max(0)
        terms = ranges * np.abs(factors.theta / factors.lengths)[1:]
        level = max(np.abs(design.y - evidence.offsets.get("y", 0)).max(), terms.max())
        length = np.sqrt(design.weights.sum() * min(len(design.y), len(design.owners)))
        return float(evidence.precision.tolerance * level * length)

    def placed(self, evidence: Evidence, forms: Array) -> Placed:
        factors, reach, (low, high) = self._factors, self.reach(evidence), self.design.extremes
        gains = lengths_of(factors.inverse)
        is_drowned = (low < high) & (high - low < 2**8 * _NULL * np.abs(high))
        if reach * gains.sum() > 0.5 or is_drowned.any():
            raise Undecided("rounding can change the rank")
        forms, sizes = forms / factors.lengths, np.abs(factors.theta)
        moves = forms @ factors.inverse
        fitted = reach * (factors.target_length + sizes.sum()) + self._tolerated(evidence)
        turns = np.abs(moves @ factors.inverse.T).sum(axis=1) * factors.residual_length
        terms = reach * sizes + evidence.precision.reach * gains * factors.target_length
        allowance = lengths_of(moves) * fitted + reach * turns + np.abs(forms) @ terms
        allowance /= 1 - reach * gains.sum()
        free = following(forms, factors.null)
        return Placed(forms @ factors.theta, allowance, free, reach * lengths_of(moves))

    def _shortfall(self, residual_length: float, excess: float) -> str:
        factors = self._factors
        lengths = np.array([residual_length, factors.residual_length])
        note = excess_of(lengths[0] ** 2 / 2, lengths[1] ** 2 / 2, excess)
        if self.design.penalties.any() or not (self.design.ones and factors.spread):
            return note
        got, right = 1 - (lengths / factors.spread) ** 2
        return note + f" R² is {got:.4f}, and could be {right:.4f}." * bool(right - got > 1e-4)

    def is_stationary(self, evidence: Evidence, model: Penalised) -> Outcome:
        factors, reach = self._factors, self.reach(evidence)
        got = self.design.returned(evidence.answer, model)
        theta = got * factors.lengths
        residuals = factors.A @ theta - factors.y
        errors, length = residuals @ factors.U, float(np.hypot.reduce(residuals))
        turns = np.abs(factors.V).sum(axis=1) / np.maximum(factors.s, np.finfo(float).tiny)
        allowance = reach * (factors.target_length + np.abs(theta).sum() + length * turns)
        # A solver may form the pseudo-inverse, of the directions that it can tell.
        rank = np.count_nonzero(factors.s > reach)
        condition = lengths_of(factors.inverse[:, :rank]).sum()
        allowance += evidence.precision.reach * condition * factors.target_length
        sides = np.abs(errors), allowance + self._tolerated(evidence)
        if np.less_equal(*sides).all() and np.isfinite(length):
            tells = allowance.min() <= (factors.spread or factors.target_length) / 8
            return HELD.measured(lambda: sides) if tells else OPEN
        errors = errors[: factors.inverse.shape[1]]
        note = f"{self.design.layout} {self._shortfall(length, float(errors @ errors) / 2)}"
        return broken(got, factors.theta / factors.lengths, note).measured(lambda: sides)
