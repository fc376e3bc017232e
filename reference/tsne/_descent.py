"""Gradient descent on an embedding, with momentum and a gain for each coordinate.

The embedding is held transposed, so that the loops over points run in SIMD lanes.
"""

import math
import operator
from functools import partial

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel, reordering_kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.lanes import LANES, across, along, load, reciprocal, spread, store
from mlcanon.reference._numerics.rows import padded_zeros

_MOMENTUM = 0.8
# A gain rises while its coordinate keeps going downhill, and falls when it overshoots.
_GAIN_RISE, _GAIN_FALL, _LEAST_GAIN = 0.2, 0.8, 0.01
# Each share of the pairs has its own sums for all points, and those are added up at every step.
_MOST_SHARES = 16


@reordering_kernel
def _forces(P: Floats, Y: Floats, first: int, step: int, room: Floats, sums: Floats) -> float:
    """Σⱼpᵢⱼwᵢⱼ(yᵢ − yⱼ) above Σⱼwᵢⱼ²(yᵢ − yⱼ), and Σw, over the pairs j < i of every step-th i.

    With w = 1/(1 + ‖yᵢ − yⱼ‖²) the gradient is 4(pull − push/Σw), so one pass serves and no
    n×n matrix is written. A pair acts on both its points. Coordinates are taken two at a time, so
    Y has an even number of them.
    """
    d, n, total = len(Y), len(P), spread(0.0)
    # A stretch of the second row is 1 before i and ∞ from there on, where w is to be 0.
    for j in range(room.shape[1]):
        room[1, j] = 1.0 if j < n else math.inf
    sums.fill(0.0)
    for i in range(first, n, step):
        for k in range(0, d, 2):
            u, v = spread(Y[k, i]), spread(Y[k + 1, i])
            pull_u = pull_v = push_u = push_v = spread(0.0)
            for j in range(0, i, LANES):
                du, dv = u - load(Y, k, j), v - load(Y, k + 1, j)
                if k == 0:
                    inverse = load(room, 1, n - i + j) + du * du + dv * dv
                    for other in range(2, d):
                        gap = spread(Y[other, i]) - load(Y, other, j)
                        inverse = inverse + gap * gap
                    w = reciprocal(inverse)
                    total = total + w
                    store(room, 0, j, w)
                else:
                    w = load(room, 0, j)
                pull, push = along(P, i, j) * w, w * w
                pull_u, pull_v = pull_u + pull * du, pull_v + pull * dv
                push_u, push_v = push_u + push * du, push_v + push * dv
                store(sums, k, j, load(sums, k, j) - pull * du)
                store(sums, k + 1, j, load(sums, k + 1, j) - pull * dv)
                store(sums, d + k, j, load(sums, d + k, j) - push * du)
                store(sums, d + k + 1, j, load(sums, d + k + 1, j) - push * dv)
            # No pair has acted on i yet.
            sums[k, i], sums[k + 1, i] = across(pull_u), across(pull_v)
            sums[d + k, i], sums[d + k + 1, i] = across(push_u), across(push_v)
    return 2 * across(total)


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
    dimensions, n = gains.shape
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


def room_for(n: int, dimensions: int) -> int:
    """The most numbers that a descent holds beside P."""
    return _MOST_SHARES * (2 * dimensions + 4) * n


class Descent:
    """One phase of the descent, from rest. `Y` has a column for each point."""

    def __init__(self, P: Floats, start: Floats) -> None:
        dimensions, n = start.shape
        d = dimensions + dimensions % 2
        count = len(threads.shares(n, 4 * n * start.size, _MOST_SHARES))
        padded, self._sums = padded_zeros(d, n), padded_zeros(count, 2 * d, n)
        self.Y = padded[:dimensions, :n]
        self.Y[:] = start
        self._forces = [
            partial(_forces, readonly(P), padded, first, count, padded_zeros(2, n + LANES), sums)
            for first, sums in enumerate(self._sums)
        ]
        state = np.zeros(start.shape), np.ones(start.shape), self._sums[0, :d], self._sums[0, d:]
        self._move = partial(_move, padded, *state)

    def _sum_forces(self) -> float:
        total = sum(threads.run(operator.call, self._forces))
        for sums in self._sums[1:]:
            self._sums[0] += sums
        return total

    def gradient(self) -> Floats:
        """The cost's, with a row for each point."""
        total, (dimensions, n) = self._sum_forces(), self.Y.shape
        pull, push = (half[:dimensions, :n] for half in np.split(self._sums[0], 2))
        return np.ascontiguousarray(4 * (pull - push / total).T)

    def step(self, exaggeration: float, rate: float) -> None:
        self._move(self._sum_forces(), exaggeration, rate)
