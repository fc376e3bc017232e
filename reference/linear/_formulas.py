"""The formulas of least squares. Those in β add no intercept column."""

from __future__ import annotations

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.types import Floats, Matrix, Real, Vector
from mlcanon.reference._numerics import rounding
from mlcanon.reference._numerics.scales import in_range, unit_for
from mlcanon.reference._shared.linear.compensated import add, paired
from mlcanon.reference._shared.linear.descent import arguments, mean_gradient, stepped
from mlcanon.reference._shared.linear.design import Targets, as_given, through_origin
from mlcanon.reference.linear._drowned import least_squares


def predict(X: Matrix, coef: Vector, intercept: Real) -> Floats:
    """intercept + X·coef, for each row."""
    rows = validate.matrix("X", X)
    slopes = validate.vector("coef", coef, rows.shape[1])
    theta = paired(np.append(validate.real("intercept", intercept), slopes))
    return in_range("a prediction", as_given(rows).values(theta))


def cost(X: Matrix, y: Vector, beta: Vector) -> float:
    """‖Xβ − y‖²/(2n), which is half the mean squared error."""
    rows, targets, slopes = arguments(X, y, beta)
    residuals = add(as_given(rows).times(through_origin(slopes)), paired(-targets))[0]
    unit = unit_for(np.abs(in_range("X·beta", residuals)).max())
    with np.errstate(over="ignore"):
        return float(in_range("the cost", np.square(residuals * unit).mean() / 2 / unit / unit))


def gradient(X: Matrix, y: Vector, beta: Vector) -> Floats:
    """Xᵀ(Xβ − y)/n."""
    rows, targets, slopes = arguments(X, y, beta)
    return mean_gradient(rows, slopes, Targets(targets))


def descent_step(X: Matrix, y: Vector, beta: Vector, rate: Real) -> Floats:
    """β − rate·gradient, for a positive rate."""
    return stepped(beta, rate, gradient(X, y, beta))


def normal_equation(X: Matrix, y: Vector) -> Floats:
    """(XᵀX)⁻¹Xᵀy, as `fit` finds it: by a factorisation with iterative refinement.

    Raises ValueError unless X has full column rank, by more than rounding.
    """
    rows = validate.matrix("X", X, scan=False)
    n, d = rows.shape
    targets, eps = validate.vector("y", y, n), rounding.epsilons(X, d)
    plane, rank = least_squares(rows, targets, np.ones(n), eps, intercept=False)
    if rank < d:
        raise ValueError(
            f"X must have full column rank, but to within rounding its {d} columns have rank "
            f"{rank}: linear.fit takes any rank"
        )
    return plane.coef.copy()
