"""Newton's iterates."""

import math
from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference._shared.linear.qr import Factor
from mlcanon.reference.logistic._objective import Objective, Point

Iterate: TypeAlias = tuple[Point, float, Factor]
"""A point, the relative change that the step to it asked for, and the Hessian of that step."""

# A costly Hessian serves while the steps shrink fast, and any while they are also tiny, until some
# score has moved this far.
_STALE = 1.0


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
