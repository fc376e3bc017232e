"""The Hessian of all the scores, and Newton's step by conjugate gradients.

The preconditioner is a factor of it all if that is cheap, and else each score's own inverse. So
with one score and a factor, one step is enough.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from mlcanon.reference._core.types import Bools, Floats
from mlcanon.reference._numerics.rounding import EPS
from mlcanon.reference._shared.linear import cholesky
from mlcanon.reference._shared.linear.compensated import paired
from mlcanon.reference._shared.linear.qr import Factor
from mlcanon.reference._shared.linear.sparse import dense, weighted
from mlcanon.reference._shared.penalised.inverses import Inverse, Inverses
from mlcanon.reference._shared.penalised.objective import Objective

Solve: TypeAlias = Callable[[Floats], Floats]

_LEAST_STEPS, _MOST_STEPS = 32, 1000
# The operations for one factor of all the classes: at first, and once those steps have failed.
_COUPLED_WORK = 1 << 24, 1 << 29


class Hessian:
    """Vectors are shaped like θ. A face is a mask of that shape: the parameters that may move."""

    def __init__(self, objective: Objective, found: Floats, inverses: Sequence[Inverses]) -> None:
        """From what `Loss.derivatives` has found."""
        self.objective, self._inverses, self._slopes = objective, inverses, found[0]
        self.curvatures, self._shares = found[1], found[2] if len(found) > 2 else None
        self._top, self._harder = None, inverses[0].harder
        if self._shares is not None:
            self._top = self._shares.argmax(axis=0), np.arange(len(objective.weights))
        # One score takes too few products to pay for a copy of a large X.
        self._streams = self._shares is None and objective.streams

    def changes(self, step: Floats) -> Floats:
        """Of the scores."""
        if self._streams:
            return self.objective.design.times(paired(step[0]))[:1]
        return np.ascontiguousarray((self.objective.matrix @ step.T).T)

    def times(self, step: Floats) -> Floats:
        objective, changes = self.objective, self.changes(step)
        if self._shares is None:
            changes *= self.curvatures
        else:  # about the likeliest class, whose share may round to 1
            changes -= changes[self._top]
            changes -= np.einsum("ki,ki->i", self._shares, changes)
            changes *= self._shares
            changes *= objective.weights
        if self._streams:
            return np.asarray(objective.design.correlate(changes[0]) + objective.l2 * step)
        return np.asarray((objective.transposed @ changes.T).T + objective.l2 * step)

    def whole(self, face: Bools) -> Floats:
        """The matrix itself, on a face."""
        parts = zip(self._inverses, face, self.curvatures, strict=True)
        blocks = [one.products(free, curvatures) for one, free, curvatures in parts]
        if self._shares is None:
            return blocks[0]
        A, roots = self.objective.matrix, np.sqrt(self.objective.weights) * self._shares
        B = np.hstack([dense(weighted(A[:, free], p)) for free, p in zip(face, roots, strict=True)])
        H, start = -(B.T @ B), 0
        for block in blocks:
            own = slice(start, start := start + len(block))
            H[own, own] = block
        return np.asarray(H)

    def inverses(self, face: Bools) -> list[Inverse]:
        parts = zip(self._inverses, face, self.curvatures, strict=True)
        return [one.of(free, curvatures) for one, free, curvatures in parts]

    def rank(self, face: Bools) -> int | None:
        ranks = [one.rank for one in self.inverses(face)]
        return None if None in ranks else sum(filter(None, ranks))

    def _coupled(self, face: Bools, shift: Floats) -> Factor | None:
        """One factor for all the classes, with curvature added along the shifts."""
        size, n = np.count_nonzero(face), len(self.objective.weights)
        if not size or (size + 64) ** 2 * (n + size) > _COUPLED_WORK[self._harder]:
            return None
        H, columns = self.whole(face), np.nonzero(face)[1]
        along = shift[face] * np.sqrt(np.bincount(columns, H.diagonal()))[columns]
        H += np.outer(along, along) * (columns[:, None] == columns)
        return cholesky.factorise(H, n, None, 0.0)

    def preconditioner(self, face: Bools) -> Solve:
        """It takes any common shift out of its result, and out of its argument."""
        shift = coupled = None
        if self._shares is not None:
            shift = face.all(axis=0) / len(face) * np.ones((len(face), 1))
            if shift[0, 0]:  # by the classes' weight, so that a rare one gets no others' rounding
                shift[:, 0] = self.curvatures.sum(axis=1) / self.curvatures.sum()
            coupled = self._coupled(face, shift)
        parts = [] if coupled else list(zip(face, self.inverses(face), strict=True))

        def precondition(residual: Floats) -> Floats:
            result = np.zeros(face.shape)
            if shift is not None:
                residual -= shift * residual.sum(axis=0)
            if coupled:
                result[face] = coupled.solve(residual[face])
            for k, (free, inverse) in enumerate(parts):
                result[k][free] = inverse.solve(residual[k][free])
            return result if shift is None else result - (shift * result).sum(axis=0)

        return precondition

    def _noise(self) -> float:
        """Columns may be dependent but for rounding. Below this, the steps would fit that."""
        blur = np.max(self.objective.design.blur(self.objective.weights))
        energies = np.where(self.curvatures > 0, self._slopes**2 / self.curvatures, 0.0)
        return float((4 * EPS + blur) ** 2 * energies.sum())

    def solve(self, right: Floats, face: Bools, accuracy: float) -> tuple[Floats, float]:
        """H⁻¹·right on a face, less any common shift, and the share of the residual left."""
        precondition, most = self.preconditioner(face), _MOST_STEPS
        if not self._harder:  # about as long as a factor would take
            side = min(int(np.count_nonzero(face)), len(self.objective.weights))
            most = min(most, _LEAST_STEPS + side // 4)
        # A right side near the ends of float64 has no square.
        unit = np.abs(right * face).max() or 1.0
        step, residual = np.zeros(face.shape), right * face / unit
        direction = precondition(residual)
        size = first = np.vdot(residual, direction)
        is_open = not self.objective.l2.any() and self.rank(face) is None
        noise = self._noise() / unit / unit if is_open else 0.0
        for _ in range(most):
            if size <= max(accuracy**2 * first, noise):
                break
            product = self.times(direction) * face
            length = size / np.vdot(direction, product)
            if not 0 < length < np.inf:
                break
            step += length * direction
            residual -= length * product
            steepest, before = precondition(residual), size
            size = np.vdot(residual, steepest)
            direction = steepest + size / before * direction
        return step * unit, 0.0 if size <= noise else float(np.sqrt(size / first))
