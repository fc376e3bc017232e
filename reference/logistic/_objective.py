"""The objective of a fit, with its Hessian's factor and a search along a line."""

from dataclasses import dataclass

import numpy as np

from mlcanon.reference._core.types import Floats
from mlcanon.reference.linear import _qr
from mlcanon.reference.linear._compensated import add, paired
from mlcanon.reference.linear._design import Design
from mlcanon.reference.logistic._formulas import residuals, squash

# A row far on the wrong side pulls with its whole weight and has no curvature. It gets this much,
# so that the Hessian still sees the direction of the pull.
_LEAST_CURVATURE = 1e-12
# A step that changes no score by more than this is sure to descend: curvatures change by e^Δ at
# most, so the objective is close to Newton's parabola.
_SAFE_CHANGE = 0.25
# The search ends where the objective still falls, by at most this share of its first slope.
_FLAT = 0.05
_MOST_TRIALS = 200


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
        """By QR of the weighted rows, since their Gram matrix squares the condition number."""
        margins = self.signs * scores
        curvatures = squash(-margins) * np.maximum(squash(margins), _LEAST_CURVATURE)
        R = _qr.triangle(self.design, self.weights * curvatures, np.zeros(len(scores)))[:, :-1]
        if not self.penalty.any():
            return _qr.factorise(R, self.design.centre * self.design.scale)
        # The penalty settles what the data leave open, so their rounding is no reason to drop it.
        R = _qr.upper(np.vstack([R, np.diag(np.sqrt(self.penalty))[1:]]))
        return _qr.factorise(R, np.zeros(len(self.penalty) - 1))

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
        for _ in range(_MOST_TRIALS):
            pulls = self.weights * residuals(point.scores + length * changes, self.signs)
            slope = (pulls * changes).sum() + self.penalty * (point.theta[0] + length * step) @ step
            low, high = (length, high) if slope <= 0 else (low, length)
            if _FLAT * first <= slope <= 0 or high - low <= 1e-3 * low:
                break
            length = 2 * low if high == np.inf else (low + high) / 2
        return self.at(add(point.theta, paired(low * step))), changes
