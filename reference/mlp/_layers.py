"""One layer, forward and backward, on contiguous arrays that need no checks."""

import math
from typing import Literal, TypeAlias, get_args

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.exp import exp_in_place

Activation: TypeAlias = Literal["relu", "sigmoid", "tanh", "identity"]

_ACTIVATIONS = get_args(Activation)
_RELU, _SIGMOID, _TANH, _IDENTITY = range(4)
OVERFLOWS = "a layer's weighted input W·a + b overflows float64: use smaller units"


class Overflow(ValueError):
    """A number in a network has left the range of float64."""


@kernel
def all_finite(z: Floats) -> bool:
    finite = True
    for i in range(len(z)):
        finite &= abs(z[i]) < math.inf
    return finite


@kernel
def _decay(z: Floats, kind: int, out: Floats) -> float:
    """Write exp(−s·|z|), and return s. It is 2 for tanh z, which is 2σ(2z) − 1, and else 1."""
    stretch = 2.0 if kind == _TANH else 1.0
    for i in range(len(z)):
        out[i] = abs(z[i])
    exp_in_place(out, -stretch)
    return stretch


@kernel
def apply(z: Floats, kind: int, a: Floats) -> None:
    if kind == _TANH:
        _decay(z, kind, a)
        for i in range(len(z)):
            # Near 0, where 1 − exp cancels, Lambert's continued fraction has every digit by 15.
            x, near = z[i] * z[i], abs(z[i]) < 0.625
            odd = z[i] * (((36.0 * x + 6930.0) * x + 270270.0) * x + 2027025.0)
            even = (((x + 630.0) * x + 51975.0) * x + 945945.0) * x + 2027025.0
            a[i] = (odd if near else math.copysign(1.0 - a[i], z[i])) / (even if near else 1 + a[i])
    elif kind == _SIGMOID:
        _decay(z, kind, a)
        for i in range(len(z)):
            a[i] = (1.0 if z[i] >= 0 else a[i]) / (1.0 + a[i])
    else:
        floor = 0.0 if kind == _RELU else -math.inf
        for i in range(len(z)):
            a[i] = z[i] if z[i] > floor else floor


@kernel
def apply_slope(z: Floats, kind: int, values: Floats) -> None:
    """Multiply the values by σ′(z). It may overwrite z."""
    if kind == _RELU:
        for i in range(len(z)):
            values[i] = values[i] if z[i] > 0 else 0.0
    elif kind != _IDENTITY:
        # σ(1 − σ) and 1 − tanh² cancel to 0 in the tails; this form subtracts nothing.
        stretch = _decay(z, kind, z)
        for i in range(len(z)):
            values[i] *= stretch * stretch * z[i] / (1.0 + z[i] * (2.0 + z[i]))


@kernel
def add_rows(total: Floats, rows: Floats) -> None:
    for i in range(rows.shape[0]):
        for j in range(rows.shape[1]):
            total[j] += rows[i, j]


def kind_of(activation: Activation) -> int:
    """Validate it, and give the number by which kernels know it."""
    return _ACTIVATIONS.index(validate.word("activation", activation, _ACTIVATIONS))


def activated(z: Floats, activation: Activation) -> Floats:
    """σ(z), in any shape."""
    a = np.empty(z.size)
    apply(z.flatten(), kind_of(activation), a)
    return a.reshape(z.shape)


def times_slope(values: Floats, z: Floats, activation: Activation) -> Floats:
    """Multiply the values by σ′(z) in place, and return them."""
    apply_slope(z.flatten(), kind_of(activation), values.reshape(-1))
    return values
