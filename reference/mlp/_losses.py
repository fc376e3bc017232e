"""The losses, each from the last layer's weighted inputs, so that no output is clipped."""

import math
from typing import Literal, TypeAlias, get_args

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.lean import inlined_kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._numerics.choices import largest

Loss: TypeAlias = Literal["squared_error", "log_loss", "softmax", "poisson"]
# X, Y and the rows' weights, all read-only.
Data: TypeAlias = tuple[Floats, Floats, Floats]

_LOSSES = get_args(Loss)
_SQUARED_ERROR, _LOG_LOSS, _SOFTMAX, _POISSON = range(4)


def number_of(loss: Loss) -> int:
    """Validate it, and give the number by which kernels know it."""
    return _LOSSES.index(validate.word("loss", loss, _LOSSES))


def admitted(name: str, targets: Floats, loss: Loss) -> Floats:
    """These targets, if they lie in the domain of the loss."""
    number = number_of(loss)
    if number == _LOG_LOSS:
        inside = (targets >= 0) & (targets <= 1)
        validate.require(name, targets, inside, "lie in [0, 1] under the log-loss")
    elif number == _SOFTMAX:
        validate.simplex(name, targets, targets.shape)
    elif number == _POISSON:
        validate.require(name, targets, targets >= 0, "not be negative under the Poisson loss")
    return targets


@kernel
def _one_output(z: float, y: float, loss: int) -> tuple[float, float]:
    """The loss, and its derivative by z."""
    if loss == _LOG_LOSS:
        # With the sign of z taken out, neither the loss nor σ(z) − y cancels in the tails.
        sign, against = (1.0, 1.0 - y) if z >= 0 else (-1.0, y)
        small = math.exp(-abs(z))
        return against * abs(z) + math.log1p(small), sign * (against - small / (1.0 + small))
    if loss == _POISSON:
        error = np.exp(z) - y
        return error + (y * (math.log(y) - z) if y > 0 else 0.0), error
    return 0.5 * (z - y) * (z - y), z - y


@inlined_kernel
def loss_and_delta(z: Floats, y: Floats, loss: int) -> float:
    """The loss of one row. z becomes its derivative by z."""
    cost = 0.0
    if loss != _SOFTMAX:
        for k in range(len(z)):
            term, z[k] = _one_output(z[k], y[k], loss)
            cost += term
    else:
        # The largest term is 1, and is kept apart so that it does not round the others away.
        best, rest = largest(z), 0.0
        top = z[best]
        for k in range(len(z)):
            cost += y[k] * (top - z[k])
            z[k] = math.exp(z[k] - top) if k != best else 0.0
            rest += z[k]
        for k in range(len(z)):
            z[k] = z[k] / (1.0 + rest) - y[k]
        z[best] = (1.0 - y[best]) - rest / (1.0 + rest)
        cost += math.log1p(rest)
    return cost


@inlined_kernel
def cost_and_deltas(z: Floats, data: Data, rows: Ints, total: float, loss: int) -> float:
    """These rows' part of Σw·loss/total. z has a row for each, and becomes the derivative by z."""
    (_, Y, weights), cost = data, 0.0
    for i, row in enumerate(rows):
        share = weights[row] / total
        cost += share * loss_and_delta(z[i], Y[row], loss)
        for k in range(z.shape[1]):
            z[i, k] *= share
    return cost
