"""From scores to a choice: the first best, the softmax, and the sign."""

import math

import numpy as np

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints


@kernel
def largest(values: Floats) -> int:
    """The first index of the largest value."""
    best = 0
    for k in range(1, len(values)):
        if values[k] > values[best]:
            best = k
    return best


@kernel
def softmax(scores: Floats, out: Floats) -> None:
    """Shares in proportion to exp(score). `out` may be the scores."""
    top, total = scores[largest(scores)], 0.0
    for k in range(len(scores)):
        out[k] = math.exp(scores[k] - top)
        total += out[k]
    for k in range(len(scores)):
        out[k] /= total


def sign(values: Floats) -> Ints:
    """+1 above zero, else −1."""
    return np.where(values > 0, np.int64(1), np.int64(-1))
