"""Newton's method in several hundred bits, with the derivatives of the statement's own loss."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_mat
from sympy import Expr, factor

from mlcanon.conformance.conditions.minimum.minimisers import Design, Minimisers, independent
from mlcanon.conformance.conditions.minimum.rational import remembered, rounded, selection
from mlcanon.spec.catalogue.penalised import z
from mlcanon.spec.evaluation.arithmetic import Exact, Undecided, working_at
from mlcanon.spec.evaluation.codegen import Compiled, compiled
from mlcanon.spec.language.nodes import Each
from mlcanon.spec.language.symbols import i, n
from mlcanon.spec.language.values import Array

_BITS, _MOST_STEPS, _MOST_HALVINGS = 320, 400, 80
# Newton's method ends with a step that moves no score by more than this, and leaves its square.
_LAST_CHANGE = 2.0**-50


@dataclass(frozen=True)
class Minimum:
    minimisers: Minimisers
    inverse: fmpq_mat
    """The Hessian's inverse on independent columns, and 0 on the others."""
    slopes: Array
    curvatures: Array
    """The loss's first and second derivatives on each row."""


def _rational(matrix: arb_mat) -> fmpq_mat:
    parts = (value.mid().man_exp() for value in matrix.entries())
    entries = [fmpq(mantissa) * fmpq(2) ** int(exponent) for mantissa, exponent in parts]
    return fmpq_mat(matrix.nrows(), matrix.ncols(), entries)


@cache
def _derivatives(slope: Expr) -> tuple[Compiled, Compiled]:
    return compiled(Each(slope, i < n)), compiled(Each(factor(slope.diff(z[i])), i < n))


def _newton(
    design: arb_mat,
    weights: list[arb],
    penalty: arb_mat,
    derivative: Callable[[int, arb_mat], list[arb]],
) -> tuple[arb_mat, arb_mat]:
    """The minimiser and the Hessian."""
    rows, transposed = design.tolist(), design.transpose()

    def gradient_at(theta: arb_mat) -> arb_mat:
        pulls = [w * slope for w, slope in zip(weights, derivative(0, theta), strict=True)]
        return (penalty * theta + transposed * arb_mat(len(rows), 1, pulls)).mid()

    theta = arb_mat(design.ncols(), 1)
    gradient = gradient_at(theta)
    for _ in range(_MOST_STEPS):
        curvatures = [w * bend for w, bend in zip(weights, derivative(1, theta), strict=True)]
        bent = arb_mat([[h * a for a in row] for h, row in zip(curvatures, rows, strict=True)])
        hessian = (transposed * bent + penalty).mid()
        step = hessian.solve(-gradient, algorithm="approx", nonstop=True).mid()
        change = max(abs(float(value)) for value in (design * step).entries())
        if change <= _LAST_CHANGE:
            return (theta + step).mid(), hessian
        # Where every row is in a tail, the parabola's minimum is absurdly far off.
        trust = 16 + max(abs(float(value)) for value in (design * theta).entries())
        if change > trust:
            step, change = step * (trust / change), trust
        # A step descends if the slope at its end does, or if it changes no curvature by much.
        for halvings in range(_MOST_HALVINGS):
            gradient = gradient_at((theta + step).mid())
            if change <= 2**halvings / 2 or (gradient.transpose() * step)[0, 0] <= 0:
                break
            step = step / 2
        theta = (theta + step).mid()
    raise Undecided("Newton's method has not converged")


@remembered
def solve(slope: Expr, rows: Array, y: Array, weights: Array, penalties: Array) -> Minimum:
    """For a `Design` whose objective has a minimum."""
    basis, null = independent(Design(rows, y, weights, penalties).with_penalty_rows()[0])
    design, values = arb_mat(rows[:, basis].tolist()), {"n": len(y), "y": y.tolist()}

    def derivative(order: int, theta: arb_mat) -> list[arb]:
        scores = (design * theta).mid().entries()
        return list(_derivatives(slope)[order](Exact(), values | {"z": scores}))

    with working_at(_BITS):
        penalty = arb_mat(np.diag(penalties[basis]).tolist())
        theta, hessian = _newton(design, [*map(arb, weights.tolist())], penalty, derivative)
        identity = arb_mat(np.eye(len(basis)).tolist())
        inverse = hessian.solve(identity, algorithm="approx", nonstop=True)
        if not all(value.is_finite() for value in (*theta.entries(), *inverse.entries())):
            raise Undecided("the Hessian is singular at this precision")
        pick = selection(basis, rows.shape[1])
        point, whole = pick * _rational(theta), pick * _rational(inverse) * pick.transpose()
        slopes, curvatures = (np.array(derivative(order, theta), dtype=float) for order in (0, 1))
    minimisers = Minimisers(point, null, np.abs(rounded(point))[:, 0])
    return Minimum(minimisers, whole, slopes, curvatures)
