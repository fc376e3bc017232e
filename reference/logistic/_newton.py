"""Newton's method: the objective, its Hessian's factor, a search along a line, and the iterates."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.sigmoid import squash
from mlcanon.reference._numerics.triangles import upper
from mlcanon.reference._shared.linear import cholesky, qr
from mlcanon.reference._shared.linear.compensated import add, paired
from mlcanon.reference._shared.linear.design import Design, Targets
from mlcanon.reference._shared.penalised.derivatives import LEAST_CURVATURE
from mlcanon.reference._shared.penalised.line import search
from mlcanon.reference.logistic._formulas import residuals

# A step that changes no score by more than this is sure to descend: curvatures change by e^Δ at
# most, so the objective is close to Newton's parabola.
_SAFE_CHANGE = 0.25
# A step needs no search if the objective falls at its end by at most this share of its first slope.
_FLAT = 0.05
# The operations for a Hessian from which fewer are taken, and from which a sample stands in.
_LARGE, _COSTLY = 1 << 19, 1 << 24
# A costly Hessian serves while the steps shrink fast, and any while they are also tiny, until some
# score has moved this far.
_STALE = 1.0


@dataclass(frozen=True, eq=False)
class Point:
    theta: Floats
    """In pairs."""
    scores: Floats
    gradient: Floats


Iterate: TypeAlias = tuple[Point, float, qr.Factor]
"""A point, the relative change that the step to it asked for, and the Hessian of that step."""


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

    @property
    def large(self) -> bool:
        return len(self.signs) * len(self.penalty) ** 2 >= _LARGE

    def at(self, theta: Floats) -> Point:
        scores, gradient = self.design.gradient(
            theta, self.weights, Targets(self.signs, signs=True)
        )
        return Point(theta, scores, add(gradient, self.penalty * theta)[0])

    def thinned(self, stride: int) -> "Objective":
        """An estimate of this objective from every so-manyth row."""
        design = replace(self.design, X=np.ascontiguousarray(self.design.X[::stride]))
        signs, weights = self.signs[::stride].copy(), stride * self.weights[::stride]
        return Objective(design, signs, weights, self.penalty)

    def curvatures(self, scores: Floats) -> Floats:
        margins = self.signs * scores
        curvatures = squash(-margins) * np.maximum(squash(margins), LEAST_CURVATURE)
        return np.asarray(self.weights * curvatures)

    def _offsets(self) -> Floats:
        """A penalty settles what the data leave open, so their rounding is no reason to drop it."""
        return np.zeros(len(self.penalty) - 1) if self.penalty.any() else self.design.offsets

    def by_cholesky(self, scores: Floats) -> qr.Factor | None:
        """The factor of the Hessian at these scores, if it is well enough conditioned."""
        if len(scores) < len(self.penalty) and not self.penalty.any():
            return None
        gram = cholesky.gram(self.design, self.curvatures(scores)) + np.diag(self.penalty)
        return cholesky.factorise(gram, len(scores), self._offsets(), self.design.most_blur())

    def hessian(self, scores: Floats) -> qr.Factor:
        """Likewise, at any conditioning and rank."""
        if factor := self.by_cholesky(scores):
            return factor
        weights = self.curvatures(scores)
        R = qr.triangle(self.design, weights)
        if self.penalty.any():
            R = upper(np.vstack([R, np.diag(np.sqrt(self.penalty))[1:]]))
        return qr.factorise(R, len(scores), self._offsets(), self.design.blur(weights))

    def advance(self, point: Point, step: Floats) -> tuple[Point, Floats]:
        """Move along a step, and give the changes of the scores that the whole step makes."""
        ahead = self.at(add(point.theta, paired(step)))
        changes, first = ahead.scores - point.scores, float(point.gradient @ step)
        if (
            np.abs(changes).max() <= _SAFE_CHANGE
            or not first < 0
            or _FLAT * first <= ahead.gradient @ step <= 0
        ):
            return ahead, changes
        return self.searched(point, step, changes), changes

    def searched(self, point: Point, step: Floats, changes: Floats) -> Point:
        """About the lowest point along a step, by slopes alone. Values would cancel far sooner."""
        first, bend = float(point.gradient @ step), self.penalty * step @ step
        before = residuals(point.scores, self.signs)

        def slope(length: float) -> float:
            # As a rise from the first slope, so that rows that stay put add no rounding to it.
            rises = residuals(point.scores + length * changes, self.signs) - before
            return float(first + (self.weights * rises * changes).sum() + length * bend)

        return self.at(add(point.theta, paired(search(slope, first) * step)))


@kernel
def _largest_share(changes: Floats, scores: Floats) -> float:
    largest = 0.0
    for i in range(len(scores)):
        share = abs(changes[i]) / (1 + abs(scores[i]))
        if not share <= largest:  # seldom, so that no row waits for the one before
            largest = share if share < math.inf else math.inf
    return largest


def relative_change(point: Point, step: Floats, changes: Floats) -> float:
    """The size of a step beside the point: in the scores or in θ, whichever is larger."""
    in_theta = np.abs(step).max() / (1 + np.abs(point.theta[0]).max())
    return float(max(_largest_share(changes, point.scores), in_theta))


def newton(objective: Objective, point: Point) -> Iterator[Iterate]:
    drift, change = math.inf, math.inf
    while True:
        if drift > _STALE:
            factor, anchor = objective.hessian(point.scores), point.scores
        step = -factor.solve(point.gradient)
        point, changes = objective.advance(point, step)
        before, change = change, relative_change(point, step, changes)
        serves = (objective.costly or change < 1e-4) and change < before / 8
        drift = float(np.abs(point.scores - anchor).max()) if serves else math.inf
        yield point, change, factor
