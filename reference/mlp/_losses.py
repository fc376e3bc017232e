"""The losses, each from the last layer's weighted inputs, so that no output is clipped."""

import math
from typing import Literal, TypeAlias, get_args

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.choices import largest

Loss: TypeAlias = Literal["squared_error", "log_loss", "softmax", "poisson"]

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
def _softmax_loss(z: Floats, y: Floats) -> float:
    # The largest term is 1, and is kept apart so that it does not round the others away.
    best = largest(z)
    top, cost, rest = z[best], 0.0, 0.0
    for k in range(len(z)):
        cost += y[k] * (top - z[k])
        z[k] = math.exp(z[k] - top) if k != best else 0.0
        rest += z[k]
    for k in range(len(z)):
        z[k] = z[k] / (1.0 + rest) - y[k]
    z[best] = (1.0 - y[best]) - rest / (1.0 + rest)
    return cost + math.log1p(rest)


@kernel
def loss_and_delta(z: Floats, y: Floats, loss: int) -> float:
    """The loss of one row. z becomes its derivative by z."""
    if loss == _SOFTMAX:
        return _softmax_loss(z, y)
    cost = 0.0
    for k in range(len(z)):
        if loss == _LOG_LOSS:
            # With the sign of z taken out, neither the loss nor σ(z) − y cancels in the tails.
            sign, against = (1.0, 1.0 - y[k]) if z[k] >= 0 else (-1.0, y[k])
            small = math.exp(-abs(z[k]))
            cost += against * abs(z[k]) + math.log1p(small)
            z[k] = sign * (against - small / (1.0 + small))
        elif loss == _POISSON:
            error = np.exp(z[k]) - y[k]
            cost += error + (y[k] * (math.log(y[k]) - z[k]) if y[k] > 0 else 0.0)
            z[k] = error
        else:
            z[k] -= y[k]
            cost += 0.5 * z[k] * z[k]
    return cost
