"""The equations of a layer and of backpropagation, for one sample."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Array3, Array4, Floats, Ints, Matrix, Vector
from mlcanon.reference._numerics.scales import in_range
from mlcanon.reference.mlp._layers import (
    OVERFLOWS,
    Activation,
    Overflow,
    activated,
    add_rows,
    times_slope,
)

Array: TypeAlias = Vector | Matrix | Array3 | Array4


@kernel
def _outer(delta: Floats, a: Floats) -> Floats:
    return delta[:, None] * a


@kernel
def _count(sizes: Ints) -> float:
    """In floats, which are exact below 2⁵³ and do not wrap around above it."""
    total = 0.0
    for i in range(1, len(sizes)):
        total += sizes[i] * (sizes[i - 1] + 1.0)
    return total


def _any_shape(name: str, value: Array) -> Floats:
    try:
        dimensions = max(1, np.asarray(value).ndim)
    except (TypeError, ValueError):
        dimensions = 1  # validation says what is wrong with it
    return validate.array(name, value, (None,) * dimensions)


def widths(name: str, value: Vector) -> Ints:
    """The sizes of some layers."""
    sizes = validate.indices(name, value)
    validate.require(name, sizes, sizes > 0, "hold sizes of at least 1")
    return sizes


def activate(z: Array, activation: Activation) -> Floats:
    """σ(z) for each entry of an array: max(0, z), 1/(1 + exp(−z)), tanh z or z."""
    return activated(_any_shape("z", z), activation)


def activation_derivative(z: Array, activation: Activation) -> Floats:
    """σ′(z) for each entry of an array, with all its digits in the tails. ReLU's is 0 at 0."""
    inputs = _any_shape("z", z)
    return times_slope(np.ones(inputs.shape), inputs, activation)


def layer(W: Matrix, a: Vector, b: Vector, activation: Activation) -> Floats:
    """σ(Wa + b), where W is out×in."""
    weights = validate.matrix("W", W)
    inputs = validate.vector("a", a, weights.shape[1])
    bias = validate.vector("b", b, len(weights))
    with np.errstate(all="ignore"):
        z = weights @ inputs + bias
        # An overflow is refused before the activation can hide it.
        if not np.isfinite(z).all():
            raise Overflow(OVERFLOWS)
        return activated(z, activation)


def output_delta(cost_gradient: Array, z: Array, activation: Activation) -> Floats:
    """∇ₐC ⊙ σ′(z), for two arrays of one shape: the derivative of the cost by z."""
    inputs = _any_shape("z", z)
    gradient = validate.array("cost_gradient", cost_gradient, inputs.shape)
    return times_slope(gradient.copy(), inputs, activation)


def hidden_delta(W: Matrix, delta: Vector, z: Vector, activation: Activation) -> Floats:
    """(Wᵀδ) ⊙ σ′(z), where W (out×in) and δ are the next layer's, and z is this one's."""
    weights = validate.matrix("W", W)
    after = validate.vector("delta", delta, len(weights))
    inputs = validate.vector("z", z, weights.shape[1])
    with np.errstate(all="ignore"):
        return in_range("Wᵀ·delta", times_slope(after @ weights, inputs, activation))


def weight_gradient(delta: Vector, a: Vector) -> Floats:
    """δaᵀ, the derivative of the cost by the weights of a layer whose input is a."""
    deltas, inputs = validate.vector("delta", delta), validate.vector("a", a)
    with np.errstate(all="ignore"):
        return in_range("delta·aᵀ", _outer(deltas, inputs))


def bias_gradient(delta: Vector) -> Floats:
    """δ, the derivative of the cost by a layer's bias."""
    batch = validate.vector("delta", delta)[None].copy()
    total = np.zeros(batch.shape[1])
    add_rows(total, batch)
    return total


def parameter_count(sizes: Vector) -> int:
    """Σ(nₗnₗ₋₁ + nₗ), the weights and biases of a network whose inputs number sizes[0]."""
    return validate.exact_count(_count(widths("sizes", sizes)))
