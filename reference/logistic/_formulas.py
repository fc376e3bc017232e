"""The formulas of logistic regression. Those in β add no intercept column.

All work on a row's margin, its score with the sign of its class. Nothing is then subtracted from
1, so a loss or a residual keeps its relative accuracy however small it is.
"""

from __future__ import annotations

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Matrix, Real, Vector
from mlcanon.reference._numerics.scales import in_range
from mlcanon.reference._numerics.sigmoid import softplus, squash
from mlcanon.reference._shared.linear.descent import arguments, mean_gradient, stepped
from mlcanon.reference._shared.linear.design import Targets, as_given, through_origin


@kernel
def _losses(margins: Floats) -> Floats:
    result = np.empty(len(margins))
    for i in range(len(margins)):
        result[i] = softplus(-margins[i])
    return result


def residuals(z: Floats, signs: Floats) -> Floats:
    """σ(z) − y."""
    return -signs * squash(-signs * z)


def signs_of(y: Floats) -> Floats:
    validate.require("y", y, (y == 0) | (y == 1), "hold only 0 and 1")
    return 2 * y - 1


def _scores(X: Floats, beta: Floats) -> Floats:
    return in_range("X·beta", as_given(X).values(through_origin(beta)))


def sigmoid(z: Vector) -> Floats:
    """1/(1 + exp(−zᵢ))."""
    return squash(validate.vector("z", z))


def probability(X: Matrix, beta: Vector) -> Floats:
    """σ(Xβ), each row's probability of class 1."""
    rows = validate.matrix("X", X)
    return squash(_scores(rows, validate.vector("beta", beta, rows.shape[1])))


def cost(X: Matrix, y: Vector, beta: Vector) -> float:
    """−mean[y·ln σ(Xβ) + (1 − y)·ln(1 − σ(Xβ))], with nothing clipped. y holds 0 and 1."""
    rows, labels, slopes = arguments(X, y, beta)
    return float((_losses(signs_of(labels) * _scores(rows, slopes)) / len(rows)).sum())


def gradient(X: Matrix, y: Vector, beta: Vector) -> Floats:
    """Xᵀ(σ(Xβ) − y)/n. y holds 0 and 1."""
    rows, labels, slopes = arguments(X, y, beta)
    return mean_gradient(rows, slopes, Targets(signs_of(labels), signs=True))


def descent_step(X: Matrix, y: Vector, beta: Vector, rate: Real) -> Floats:
    """β − rate·gradient, for a positive rate."""
    return stepped(beta, rate, gradient(X, y, beta))
