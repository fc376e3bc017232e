"""Gradient descent on an embedding, with momentum and a gain for each coordinate.

The embedding is held transposed, so that the loops over points run in SIMD lanes.
"""

import math
from functools import partial

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel, reordering_kernel
from mlcanon.reference._core.types import Floats

_MOMENTUM = 0.8
# A gain rises while its coordinate keeps going downhill, and falls when it overshoots.
_GAIN_RISE, _GAIN_FALL, _LEAST_GAIN = 0.2, 0.8, 0.01


@reordering_kernel
def _forces(P: Floats, Y: Floats, pull: Floats, push: Floats, start: int, stop: int) -> float:
    """Σⱼpᵢⱼwᵢⱼ(yᵢ − yⱼ) and Σⱼwᵢⱼ²(yᵢ − yⱼ) for some rows, and those rows' sum of w.

    With w = 1/(1 + ‖yᵢ − yⱼ‖²) the gradient is 4(pull − push/Σw), so one pass serves and no
    n×n matrix is written.
    """
    dimensions, n = Y.shape
    w, total = np.empty(n), 0.0
    for i in range(start, stop):
        for j in range(n):
            w[j] = 1.0
        for k in range(dimensions):
            own = Y[k, i]
            for j in range(n):
                w[j] += (own - Y[k, j]) * (own - Y[k, j])
        w[i] = math.inf
        for j in range(n):
            w[j] = 1 / w[j]
            total += w[j]
        for k in range(dimensions):
            own, attraction, repulsion = Y[k, i], 0.0, 0.0
            for j in range(n):
                force = w[j] * (own - Y[k, j])
                attraction += P[i, j] * force
                repulsion += w[j] * force
            pull[k, i], push[k, i] = attraction, repulsion
    return total


@kernel
def _move(
    Y: Floats,
    velocity: Floats,
    gains: Floats,
    pull: Floats,
    push: Floats,
    total: float,
    exaggeration: float,
    rate: float,
) -> None:
    dimensions, n = Y.shape
    for k in range(dimensions):
        mean = 0.0
        for i in range(n):
            slope = 4 * (exaggeration * pull[k, i] - push[k, i] / total)
            if slope * velocity[k, i] < 0:
                gains[k, i] += _GAIN_RISE
            else:
                gains[k, i] = max(gains[k, i] * _GAIN_FALL, _LEAST_GAIN)
            velocity[k, i] = _MOMENTUM * velocity[k, i] - rate * gains[k, i] * slope
            Y[k, i] += velocity[k, i]
            mean += Y[k, i] / n
        # Exaggeration may shrink the embedding far below the rounding of a drifting centre.
        for i in range(n):
            Y[k, i] -= mean


class Descent:
    """One phase of the descent, from rest. `Y` has a column for each point."""

    def __init__(self, P: Floats, start: Floats) -> None:
        self.Y = start.copy()
        pull, push = np.empty_like(self.Y), np.empty_like(self.Y)
        velocity, gains = np.zeros_like(self.Y), np.ones_like(self.Y)
        self._forces = partial(_forces, readonly(P), self.Y, pull, push)
        self._move = partial(_move, self.Y, velocity, gains, pull, push)

    def step(self, exaggeration: float, rate: float) -> None:
        totals = threads.over_blocks(self._forces, self.Y.shape[1], 4 * self.Y.size)
        self._move(sum(totals), exaggeration, rate)
