"""The logistic function, with its relative accuracy far into both tails."""

import math

import numpy as np

from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats


@kernel
def _sigmoid(z: Floats, result: Floats) -> None:
    for i in range(len(z)):
        small = math.exp(-abs(z[i]))
        result[i] = (1.0 if z[i] >= 0 else small) / (1.0 + small)


def squash(z: Floats) -> Floats:
    """σ of a contiguous vector that needs no checks."""
    result = np.empty(len(z))
    _sigmoid(readonly(z), result)
    return result
