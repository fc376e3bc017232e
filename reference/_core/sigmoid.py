"""The logistic function, with its relative accuracy far into both tails."""

import math

import numpy as np

from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats


@kernel
def _sigmoid(z: Floats) -> Floats:
    result = np.empty(len(z))
    for i in range(len(z)):
        small = math.exp(-abs(z[i]))
        result[i] = (1.0 if z[i] >= 0 else small) / (1.0 + small)
    return result


def squash(z: Floats) -> Floats:
    """σ of a contiguous vector that needs no checks."""
    return _sigmoid(readonly(z))
