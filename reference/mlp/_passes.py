"""A block of rows through a whole network, forward and backward, with no return to Python.

Parameters and their derivatives are flat: each layer's weights, and then its biases. `a[l]` holds
what enters layer l, and `z[l]` its weighted input, row after row.
"""

import math

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._numerics.products import A_B, A_BT, AT_B, add_product
from mlcanon.reference.mlp._layers import add_bias, add_rows, apply, apply_slope


@kernel
def _matrix(flat: Floats, rows: int, columns: int) -> Floats:
    return flat[: rows * columns].reshape(rows, columns)


@kernel
def forward(X: Floats, sizes: Ints, parameters: Floats, kind: int, a: Floats, z: Floats) -> bool:
    """Fill `a` and `z`, and say whether every weighted input is finite."""
    m, d = X.shape
    for i in range(m):
        for j in range(d):
            a[0, i * d + j] = X[i, j]
    rest, finite = parameters, True
    for layer in range(len(z)):
        inputs, outputs = sizes[layer], sizes[layer + 1]
        if layer > 0:
            apply(z[layer - 1, : m * inputs], kind, a[layer])
        W, rest = _matrix(rest, outputs, inputs), rest[outputs * inputs :]
        z[layer, : m * outputs] = 0.0
        weighted = _matrix(z[layer], m, outputs)
        add_product(_matrix(a[layer], m, inputs), W, weighted, A_BT)
        finite &= add_bias(weighted, rest)
        rest = rest[outputs:]
    return finite


@kernel
def cost_and_delta(z: Floats, y: Floats, logistic: bool, rows: int) -> float:
    """These outputs' part of a mean cost over so many rows. z becomes its derivative by z."""
    cost = 0.0
    for i in range(len(y)):
        if logistic:
            # With the sign of z taken out, neither the loss nor σ(z) − y cancels in the tails.
            sign, against = (1.0, 1.0 - y[i]) if z[i] >= 0 else (-1.0, y[i])
            small = math.exp(-abs(z[i]))
            cost += against * abs(z[i]) + math.log1p(small)
            z[i] = sign * (against - small / (1.0 + small)) / rows
        else:
            error = z[i] - y[i]
            cost += 0.5 * error * error
            z[i] = error / rows
    return cost / rows


@kernel
def backward(
    m: int, sizes: Ints, parameters: Floats, kind: int, a: Floats, z: Floats, gradient: Floats
) -> None:
    """Add to the gradient, from the last layer's δ in `z`. The earlier ones overwrite `a`."""
    deltas, start = z[-1], len(parameters)
    for layer in range(len(z) - 1, -1, -1):
        inputs, outputs = sizes[layer], sizes[layer + 1]
        delta, entering = _matrix(deltas, m, outputs), _matrix(a[layer], m, inputs)
        start -= outputs
        add_rows(gradient[start:], delta)
        start -= outputs * inputs
        add_product(delta, entering, _matrix(gradient[start:], outputs, inputs), AT_B)
        if layer > 0:
            deltas = a[layer, : m * inputs]
            deltas[:] = 0.0
            add_product(delta, _matrix(parameters[start:], outputs, inputs), entering, A_B)
            apply_slope(z[layer - 1, : m * inputs], kind, deltas)
