"""What the formulas in β have in common: their arguments, the gradient and a step against it."""

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.types import Floats, Matrix, Real, Vector
from mlcanon.reference._numerics.scales import in_range, unit_for
from mlcanon.reference._shared.linear.design import Targets, as_given, through_origin


def arguments(X: Matrix, y: Vector, beta: Vector) -> tuple[Floats, Floats, Floats]:
    rows = validate.matrix("X", X)
    n, d = rows.shape
    return rows, validate.vector("y", y, n), validate.vector("beta", beta, d)


def mean_gradient(X: Floats, beta: Floats, targets: Targets) -> Floats:
    """That of the mean loss at the scores Xβ."""
    # Most of 1/n goes in first, as a power of two, so that no sum overflows before the mean does.
    share = float(unit_for(len(X)))
    scores, total = as_given(X).gradient(through_origin(beta), np.full(len(X), share), targets)
    in_range("X·beta", scores)
    with np.errstate(over="ignore"):
        return in_range("the gradient", total[0, 1:] / (share * len(X)))


def stepped(beta: Vector, rate: Real, slope: Floats) -> Floats:
    """β − rate·slope."""
    with np.errstate(over="ignore"):
        result = validate.vector("beta", beta) - validate.positive("rate", rate) * slope
    return in_range("the step", result)
