"""The objective of a fit, with its Hessian's factor and a search along a line."""

from dataclasses import dataclass

import numpy as np

from mlcanon.reference._core.sigmoid import squash
from mlcanon.reference._core.types import Floats
from mlcanon.reference.linear import _qr
from mlcanon.reference.linear._compensated import add, paired
from mlcanon.reference.linear._design import Design
from mlcanon.reference.logistic._formulas import residuals

# A row far on the wrong side pulls with its whole weight and has no curvature. It gets this much,
# so that the Hessian still sees the direction of the pull.
_LEAST_CURVATURE = 1e-12
# A step that changes no score by more than this is sure to descend: curvatures change by e^Δ at
# most, so the objective is close to Newton's parabola.
_SAFE_CHANGE = 0.25
# The search ends where the objective still falls, by at most this share of its first slope.
_FLAT = 0.05
_LONGEST, _MOST_TRIALS = 16.0, 200
# A Hessian of so many operations is costly. It is then tried by Cholesky, which is 3 times as fast
# as QR, and kept if squaring this condition number has left half the digits.
_COSTLY, _CHOLESKY_CONDITION = 1 << 24, 1e4
_GRAM_ROWS = 1000


@dataclass(frozen=True, eq=False)
class Point:
    theta: Floats
    """In pairs."""
    scores: Floats
    gradient: Floats


@dataclass(frozen=True, eq=False)
class Objective:
    """Σ weightᵢ·ln(1 + exp(−signᵢ·(Aθ)ᵢ)) + ½Σ penaltyⱼ·θⱼ²."""

    design: Design
    signs: Floats
    weights: Floats
    penalty: Floats

    @property
    def costly(self) -> bool:
        return len(self.signs) * len(self.penalty) ** 2 >= _COSTLY

    def at(self, theta: Floats) -> Point:
        scores, gradient = self.design.gradient(
            theta, self.weights, lambda z, rows: paired(residuals(z[0], self.signs[rows]))
        )
        return Point(theta, scores, add(gradient, self.penalty * theta)[0])

    def thinned(self, stride: int) -> "Objective":
        """An estimate of this objective from every so-manyth row."""
        rows = slice(None, None, stride)
        weights = stride * self.weights[rows]
        return Objective(self.design.rows(rows), self.signs[rows], weights, self.penalty)

    def hessian(self, scores: Floats) -> _qr.Factor:
        """The factor of the Hessian at these scores."""
        margins = self.signs * scores
        curvatures = squash(-margins) * np.maximum(squash(margins), _LEAST_CURVATURE)
        weights = self.weights * curvatures
        if self.costly and (factor := self._by_cholesky(weights)) is not None:
            return factor
        R = _qr.triangle(self.design, weights, np.zeros(len(scores)))[:, :-1]
        if not self.penalty.any():
            return _qr.factorise(R, len(scores), self.design.centre * self.design.scale)
        # The penalty settles what the data leave open, so their rounding is no reason to drop it.
        R = _qr.upper(np.vstack([R, np.diag(np.sqrt(self.penalty))[1:]]))
        return _qr.factorise(R, len(scores), np.zeros(len(self.penalty) - 1))

    def _by_cholesky(self, weights: Floats) -> _qr.Factor | None:
        from scipy.linalg import lapack

        n, size = len(weights), len(self.penalty)
        gram, columns = np.diag(self.penalty), np.empty((size + 1, _GRAM_ROWS))
        roots, unused = np.sqrt(weights), np.zeros(n)
        for start in range(0, n, _GRAM_ROWS):
            _qr.write_columns(self.design, roots, unused, slice(start, start + _GRAM_ROWS), columns)
            gram += columns[:-1] @ columns[:-1].T
        R, failed = lapack.dpotrf(gram)
        if failed:
            return None
        inverse = lapack.dtrtri(R / np.sqrt(gram.diagonal()))[0]
        return _qr.Factor(R, None) if np.abs(inverse).max() <= _CHOLESKY_CONDITION else None

    def advance(self, point: Point, step: Floats) -> tuple[Point, Floats]:
        """Move along a step, and give the changes of the scores that the whole step makes.

        The search reads slopes alone. Values of the objective would cancel long before they do.
        """
        ahead = self.at(add(point.theta, paired(step)))
        changes, first = ahead.scores - point.scores, float(point.gradient @ step)
        if (
            np.abs(changes).max() <= _SAFE_CHANGE
            or not first < 0
            or _FLAT * first <= ahead.gradient @ step <= 0
        ):
            return ahead, changes

        low, high, length = 0.0, np.inf, 1.0
        before, bend = residuals(point.scores, self.signs), self.penalty * step @ step
        for _ in range(_MOST_TRIALS):
            # As a rise from the first slope, so that rows that stay put add no rounding to it.
            rises = residuals(point.scores + length * changes, self.signs) - before
            slope = first + (self.weights * rises * changes).sum() + length * bend
            low, high = (length, high) if slope <= 0 else (low, length)
            if _FLAT * first <= slope <= 0 or high - low <= 1e-3 * low or low >= _LONGEST:
                break
            length = 2 * low if high == np.inf else (low + high) / 2
        return self.at(add(point.theta, paired(low * step))), changes
