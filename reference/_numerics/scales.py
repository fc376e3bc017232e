"""Exact changes of unit that keep squares and sums within float64's range."""

import math

import numpy as np

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats


@kernel
def unit_scale(magnitude: float) -> float:
    """A power of two that brings the magnitude near 1. Multiplying by it is exact."""
    return math.ldexp(1.0, -min(max(math.frexp(magnitude)[1], -1000), 1000))


def unit_scales(magnitudes: Floats) -> Floats:
    """`unit_scale` of each."""
    scales: Floats = np.ldexp(1.0, -np.clip(np.frexp(magnitudes)[1], -1000, 1000))
    return scales


def in_range(name: str, values: Floats) -> Floats:
    """A result, unless it has overflowed."""
    if not np.isfinite(values).all():
        raise ValueError(f"{name} overflows float64: use smaller units")
    return values
