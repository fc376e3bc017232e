"""The three losses, their residuals, and the other formulas of a round."""

from __future__ import annotations

import math
from typing import Literal, TypeAlias, get_args

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Real, Vector
from mlcanon.reference._numerics.sigmoid import sigmoid, softplus
from mlcanon.reference._numerics.sums import two_sum

Loss: TypeAlias = Literal["squared_error", "absolute_error", "log_loss"]
LOSSES: tuple[str, ...] = get_args(Loss)
SQUARED, ABSOLUTE, LOG = range(3)


def targets(y: Vector, loss: Loss, n: int | None = None) -> tuple[Floats, int]:
    """y, checked against the loss, and the loss's number."""
    kind = LOSSES.index(validate.word("loss", loss, LOSSES))
    values = validate.vector("y", y, n)
    if kind == LOG:
        validate.require("y", values, (values == 0) | (values == 1), "be 0 or 1 for log_loss")
    return values, kind


@kernel
def _total(y: Floats, F: Floats, kind: int) -> float:
    total = lost = 0.0
    for i in range(len(y)):
        gap = y[i] - F[i]
        if kind == LOG:
            # ln(1 + exp F) − F is ln(1 + exp(−F)), in which nothing cancels.
            term = softplus(F[i] if y[i] == 0 else -F[i])
        else:
            term = 0.5 * gap * gap if kind == SQUARED else abs(gap)
        total, error = two_sum(total, term)
        lost += error
    return total + lost if total < math.inf else total


@kernel
def fill_residuals(y: Floats, F: Floats, kind: int, out: Floats) -> None:
    for i in range(len(y)):
        if kind == SQUARED:
            out[i] = y[i] - F[i]
        elif kind == ABSOLUTE:
            out[i] = int(y[i] > F[i]) - int(y[i] < F[i])
        else:
            # 1 − σ(F) is σ(−F), which keeps its digits when it is small.
            sign = 2 * y[i] - 1
            out[i] = sign * sigmoid(-sign * F[i])


@kernel
def _moved(F: Floats, h: Floats, step: float, out: Floats) -> None:
    for i in range(len(F)):
        out[i] = F[i] + step * h[i]


def loss(y: Vector, F: Vector, loss: Loss = "squared_error") -> float:
    """The sum over rows of ½(y − F)², |y − F| or ln(1 + exp F) − yF.

    For log_loss, y is 0 or 1 and F holds log-odds. Raises ValueError for invalid input.
    """
    values, kind = targets(y, loss)
    return _total(values, validate.vector("F", F, len(values)), kind)


def residuals(y: Vector, F: Vector, loss: Loss = "squared_error") -> Floats:
    """Minus the loss's derivative by each Fᵢ: y − F, sign(y − F) or y − σ(F).

    At the kink of absolute_error it is 0. Raises ValueError for invalid input.
    """
    values, kind = targets(y, loss)
    out = np.empty(len(values))
    fill_residuals(values, validate.vector("F", F, len(values)), kind, out)
    return out


def learner_objective(residuals: Vector, h: Vector) -> float:
    """Σ(rᵢ − hᵢ)², which a round's learner minimises. Raises ValueError for invalid input."""
    wanted = validate.vector("residuals", residuals)
    return 2 * _total(wanted, validate.vector("h", h, len(wanted)), SQUARED)


def update(F: Vector, h: Vector, step: Real) -> Floats:
    """F + step·h. Raises ValueError for invalid input."""
    scores = validate.vector("F", F)
    out = np.empty(len(scores))
    _moved(scores, validate.vector("h", h, len(scores)), validate.real("step", step), out)
    return out
