"""The penalty, and the rules that turn a gradient into a step."""

import math

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.jit import kernel, reordering_kernel
from mlcanon.reference._core.types import Floats, Ints, Real
from mlcanon.reference.mlp._layers import Overflow

_OVERFLOWS = "a step overflows float64"


@kernel
def add_decay(W: Floats, l2: float, slopes: Floats) -> None:
    for i in range(len(W)):
        slopes[i] += l2 * W[i]


@reordering_kernel
def penalise(sizes: Ints, parameters: Floats, l2: float, gradient: Floats) -> float:
    """½·l2·Σ‖W‖², whose derivatives it adds to the gradient. The biases are free."""
    start, squares = 0, 0.0
    for layer in range(len(sizes) - 1):
        W = parameters[start : start + sizes[layer] * sizes[layer + 1]]
        add_decay(W, l2, gradient[start:])
        for i in range(len(W)):
            squares += W[i] * W[i]
        start += len(W) + sizes[layer + 1]
    return 0.5 * l2 * squares


@kernel
def _roll(
    parameters: Floats, gradient: Floats, velocity: Floats, rate: float, keep: float, ahead: bool
) -> bool:
    finite = True
    for i in range(len(parameters)):
        push = rate * gradient[i]
        velocity[i] = keep * velocity[i] - push
        parameters[i] += keep * velocity[i] - push if ahead else velocity[i]
        finite &= abs(parameters[i]) < math.inf
    return finite


@kernel
def _adapt(
    parameters: Floats, gradient: Floats, moments: Floats, settings: tuple[float, ...], rate: float
) -> bool:
    beta_1, beta_2, epsilon = settings
    first, second, finite = moments[0], moments[1], True
    for i in range(len(parameters)):
        first[i] = beta_1 * first[i] + (1.0 - beta_1) * gradient[i]
        second[i] = beta_2 * second[i] + (1.0 - beta_2) * gradient[i] * gradient[i]
        parameters[i] -= rate * first[i] / (math.sqrt(second[i]) + epsilon)
        finite &= abs(parameters[i]) + second[i] < math.inf
    return finite


def drop_negligible(values: Floats) -> None:
    """Set to 0 what is far below the rounding of the largest.

    The weights and moments of a dead unit fade geometrically, and on many processors arithmetic
    that underflows is a hundred times slower.
    """
    sizes = np.abs(values)
    values[sizes < 2.0**-300 * sizes.max()] = 0.0


class Momentum:
    """Plain descent, at a momentum of 0."""

    def __init__(self, size: int, momentum: Real = 0.0, nesterov: bool = False) -> None:
        self.momentum = validate.real("momentum", momentum, at_least=0, at_most=1)
        self.nesterov, self.drift = nesterov, np.zeros(size)

    def step(self, parameters: Floats, gradient: Floats, rate: float) -> None:
        if not _roll(parameters, gradient, self.drift, rate, self.momentum, self.nesterov):
            raise Overflow(_OVERFLOWS)


class Adam:
    def __init__(self, size: int, beta_1: Real, beta_2: Real, epsilon: Real) -> None:
        self.settings = (
            validate.real("beta_1", beta_1, at_least=0, below=1),
            validate.real("beta_2", beta_2, at_least=0, below=1),
            validate.positive("epsilon", epsilon),
        )
        self.moments, self.steps = np.zeros((2, size)), 0
        self.drift = self.moments[0]

    def step(self, parameters: Floats, gradient: Floats, rate: float) -> None:
        self.steps += 1
        beta_1, beta_2, _ = self.settings
        # The moments start at 0, so their weights sum to 1 − βᵗ.
        rate *= math.sqrt(1 - beta_2**self.steps) / (1 - beta_1**self.steps)
        if not _adapt(parameters, gradient, self.moments, self.settings, rate):
            raise Overflow(_OVERFLOWS)
