"""A step: how much it changes, whether it gains more than rounding, and how far to follow it."""

from collections.abc import Callable

import numpy as np

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.rounding import EPS
from mlcanon.reference._shared.penalised.losses import SquaredError, SquaredHinge
from mlcanon.reference._shared.penalised.objective import Objective, Point

# If no score moves by more, no smooth loss's curvature changes by a third: Newton's step descends.
_SAFE = 1 / 8
# A search ends where the objective still falls, by at most this share of its first slope.
_FLAT = 0.05
# The trials can halve a step from one end of float64 to the other.
_LONGEST, _MOST_TRIALS = 16.0, 2200


@kernel
def _over_rows(scores: Floats, found: Floats, changes: Floats) -> tuple[float, ...]:
    """The largest change, and relative change. Then the sums of their sizes times three factors."""
    most = relative = pulled = bent = blurred = 0.0
    for k in range(len(changes)):
        for i in range(changes.shape[1]):
            change, size = abs(changes[k, i]), 1 + abs(scores[k, i])
            most, relative = np.maximum(most, change), np.maximum(relative, change / size)
            pulled += change * abs(found[0, k, i])
            bent += change * found[1, k, i]
            blurred += change * found[1, k, i] * size
    return most, relative, pulled, bent, blurred


@kernel
def _over_parameters(
    pairs: Floats, gradient: Floats, l1: Floats, l2: Floats, step: Floats
) -> tuple[float, ...]:
    """The relative change, the rise to first order, the sum of its terms' sizes, and 1 + Σ|θ|."""
    most = largest = rise = terms = total = 0.0
    for k in range(len(step)):
        for j in range(len(l1)):
            theta, move = pairs[k, 0, j], step[k, j]
            most, largest = np.maximum(most, abs(move)), max(largest, abs(theta))
            # |θ + move| − |θ|, in a form that keeps the digits of a small move.
            sign = np.sign(theta + move)
            rise += gradient[k, j] * move + l1[j] * (sign * move + (sign - np.sign(theta)) * theta)
            terms += (abs(gradient[k, j]) + l1[j] + l2[j] * abs(theta)) * abs(move)
            total += abs(theta)
    return most / (1 + largest), rise, terms, 1 + total


class Line:
    """`change` is beside the point: in the scores or in θ, whichever is larger.

    `fall` is what the step gains to first order, or 0 if that may all be rounding. To that order,
    no entry of the gradient changes by more than `drift`.
    """

    def __init__(self, objective: Objective, point: Point, step: Floats, changes: Floats) -> None:
        self._objective, self._point, self._step, self._changes = objective, point, step, changes
        rows = _over_rows(point.scores[0], point.derivatives, changes)
        self._most, in_scores, pulled, bent, blurred = rows
        given = point.pairs, point.gradient, objective.l1, objective.l2, step
        in_theta, rise, terms, total = _over_parameters(*given)
        if objective.loss.piecewise_quadratic:  # only the pairs' own rounding blurs a slope
            blurred = 4 * EPS * total * bent
        self.change, self.drift = float(np.maximum(in_scores, in_theta)), 2 * bent
        self.fall = -rise if -rise > 4 * EPS * (pulled + blurred + terms) else 0.0

    def length(self) -> float:
        objective, point, step, changes = self._objective, self._point, self._step, self._changes
        loss, (high, low), theta = objective.loss, point.scores, point.theta
        is_safe = self._most <= _SAFE and not isinstance(loss, SquaredHinge)
        if is_safe or isinstance(loss, SquaredError):
            return 1.0
        first, bend = (point.gradient * step).sum(), (objective.l2 * step * step).sum()
        is_kinked = objective.kinked.any()

        def slope(length: float) -> float:
            # As a rise from the first slope, so that rows that stay put add no rounding to it.
            rises = loss.derivatives(objective.weights, high, low + length * changes)[0]
            total = first + ((rises - point.slopes) * changes).sum() + length * bend
            if is_kinked:
                place = theta + length * step
                total += (objective.l1 * np.sign(np.where(place == 0, theta, place)) * step).sum()
            return float(total)

        return search(slope, -self.fall, 1.0 if is_kinked else _LONGEST)


def search(slope: Callable[[float], float], first: float, longest: float = _LONGEST) -> float:
    """A length near the lowest point of a convex function, from its slopes alone."""
    last = slope(1.0)
    # The rise over each half of the step is at most that at the half's last slope.
    if last > 0 and last + slope(0.5) < 0:
        return 1.0
    low, high, length = 0.0, np.inf, 1.0
    for _ in range(_MOST_TRIALS):
        low, high = (length, high) if last <= 0 else (low, length)
        if _FLAT * first <= last <= 0 or low >= longest:
            break
        if high - low <= EPS * low:  # a corner, beyond which the next step must start
            return high
        length = 2 * low if high == np.inf else (low + high) / 2
        last = slope(length)
    return low
