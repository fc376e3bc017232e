"""The logistic function, with its relative accuracy far into both tails."""

import math

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats


@kernel
def sigmoid(z: float) -> float:
    small = math.exp(-abs(z))
    return (1.0 if z >= 0 else small) / (1.0 + small)


@kernel
def softplus(z: float) -> float:
    """ln(1 + exp z), the log-loss of a margin −z."""
    return max(z, 0.0) + math.log1p(math.exp(-abs(z)))


@kernel
def _squash(z: Floats, result: Floats) -> None:
    for i in range(len(z)):
        result[i] = sigmoid(z[i])


def squash(z: Floats) -> Floats:
    """σ of a contiguous vector that needs no checks."""
    result = np.empty(len(z))
    _squash(readonly(z), result)
    return result


def both_classes(scores: Floats) -> Floats:
    """The columns σ(−score) and σ(score). Each keeps its digits, however small."""
    result = np.empty((len(scores), 2))

    def block(start: int, stop: int) -> None:
        result[start:stop, 0] = squash(-scores[start:stop])
        result[start:stop, 1] = squash(scores[start:stop])

    threads.over_blocks(block, len(scores), 32)
    return result
