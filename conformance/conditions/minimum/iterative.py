"""The minimum for a loss with no closed form, and how far a solver's tolerance can move it.

A whole answer has a gradient within the tolerance times the size of the gradient's terms. A part
of one lies no farther from the optimum than such a gradient can put it, by the Hessian's inverse.
"""

from functools import cache

import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_mat
from sympy import Expr, factor

from mlcanon.conformance.conditions.evidence import HELD, Evidence, Outcome, broken
from mlcanon.conformance.conditions.minimum.minimisers import (
    Design,
    Minimisers,
    independent,
    returned_parameters,
)
from mlcanon.conformance.conditions.minimum.rational import exact, rounded, selection
from mlcanon.spec.catalogue.penalised import Penalised, intercept, z
from mlcanon.spec.evaluation.arithmetic import Exact, Undecided, working_at
from mlcanon.spec.evaluation.codegen import Compiled, compiled
from mlcanon.spec.language.nodes import Each, Indicator, Is
from mlcanon.spec.language.symbols import array, d, i, j, k, n
from mlcanon.spec.language.values import Array

_BITS, _MOST_STEPS, _MOST_HALVINGS = 320, 400, 80
# Newton's method ends with a step that moves no score by more than this, and leaves its square.
_LAST_CHANGE = 2.0**-50
# Each slope counts as at least this. Solvers stop on an absolute gradient, and without a floor no
# such rule would do on classes that are far apart.
_LEAST_SLOPE = 2.0**-5
# Scores that may be off by more than this change the curvatures too much for the Hessian to bound.
_LINEAR = 0.5


def _rational(matrix: arb_mat) -> fmpq_mat:
    if not all(value.is_finite() for value in matrix.entries()):
        raise Undecided("the Hessian is singular at this precision")
    parts = (value.mid().man_exp() for value in matrix.entries())
    entries = [fmpq(mantissa) * fmpq(2) ** int(exponent) for mantissa, exponent in parts]
    return fmpq_mat(matrix.nrows(), matrix.ncols(), entries)


@cache
def _derivatives(slope: Expr) -> tuple[Compiled, Compiled]:
    return compiled(Each(slope, i < n)), compiled(Each(factor(slope.diff(z[i])), i < n))


@working_at(_BITS)
def _newton(slope: Expr, design: Design, basis: list[int]) -> tuple[fmpq_mat, fmpq_mat, Array]:
    """Newton's method on these independent columns, with the statement's own derivatives.

    It gives the minimiser, the Hessian's inverse, and the loss's two derivatives on each row.
    """
    A, weights = arb_mat(design.rows[:, basis].tolist()), [*map(arb, design.weights.tolist())]
    rows, transposed = A.tolist(), A.transpose()
    penalty = arb_mat(np.diag(design.penalties[basis]).tolist())
    values = {"n": len(rows), "y": design.y.tolist()}

    def derivative(order: int, theta: arb_mat) -> list[arb]:
        return list(
            _derivatives(slope)[order](Exact(), values | {"z": (A * theta).mid().entries()})
        )

    def gradient_at(theta: arb_mat) -> arb_mat:
        pulls = [w * pull for w, pull in zip(weights, derivative(0, theta), strict=True)]
        return (penalty * theta + transposed * arb_mat(len(rows), 1, pulls)).mid()

    theta = arb_mat(len(basis), 1)
    gradient = gradient_at(theta)
    for _ in range(_MOST_STEPS):
        curvatures = [w * bend for w, bend in zip(weights, derivative(1, theta), strict=True)]
        bent = arb_mat([[h * a for a in row] for h, row in zip(curvatures, rows, strict=True)])
        hessian = (transposed * bent + penalty).mid()
        step = hessian.solve(-gradient, algorithm="approx", nonstop=True).mid()
        change = max(abs(float(value)) for value in (A * step).entries())
        if change <= _LAST_CHANGE:
            theta, identity = (theta + step).mid(), arb_mat(np.eye(len(basis)).tolist())
            inverse = hessian.solve(identity, algorithm="approx", nonstop=True)
            derivatives = np.array([derivative(0, theta), derivative(1, theta)], dtype=float)
            return _rational(theta), _rational(inverse), derivatives
        # Where every row is in a tail, the parabola's minimum is absurdly far off.
        trust = 16 + max(abs(float(value)) for value in (A * theta).entries())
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


@cache
def _gradient(model: Penalised) -> Expr:
    by_intercept, by_coef = model.gradient(array("centre")[j])
    by_intercept += (1 - model.has_intercept) * intercept  # where there is none, it must be 0
    return Each(Is(k, 0) * by_intercept + Indicator(k > 0) * Each(by_coef, j < d)[k - 1], k < d + 1)


class Smooth(Minimisers):
    """Gradients are taken about the rows' centre, where no offset cancels."""

    def __init__(self, design: Design, slope: Expr) -> None:
        rows, weights = design.rows, design.weights
        basis, self.null = independent(design.with_penalty_rows()[0])
        point, inverse, (slopes, self._curvatures) = _newton(slope, design, basis)
        pick = selection(basis, rows.shape[1])
        self.design, self.point, self._slopes = design, pick * point, np.abs(slopes)
        self.sizes = np.abs(rounded(self.point))[:, 0]

        self._centre = rows[0, 0] * (rows[0] + np.average(rows - rows[0], axis=0, weights=weights))
        self._centre[0] = 0
        uncentre = np.eye(rows.shape[1])
        uncentre[1:, 0] = self._centre[1:]
        # From a centred gradient to the change of θ.
        self._inverse = pick * inverse * pick.transpose() * exact(uncentre)
        # The size of that gradient's terms. A constant column has none but the penalty's.
        mass = weights @ np.maximum(self._slopes, _LEAST_SLOPE)
        radii = np.abs(rows - self._centre).max(axis=0)
        self._scale = np.hypot(mass * radii, np.sqrt(mass * design.penalties))

    def allowance(self, evidence: Evidence, forms: fmpq_mat, sizes: Array, excuse: float) -> Array:
        precision, rows, weights = evidence.precision, self.design.rows, self.design.weights
        # Rounding moves each score, each mean and each feature.
        moved = weights * (1 + self._curvatures * (np.abs(rows) @ sizes))
        rounding = moved @ np.abs(rows - self._centre) + weights * self._slopes @ np.abs(rows)
        slack = precision.tolerance * self._scale + precision.reach * rounding
        drift = (np.abs(rounded(exact(rows) * self._inverse)) @ slack).max()
        # The outer tolerance only tells imprecise from wrong, for which the linear bound will do.
        if not drift <= _LINEAR and precision.tolerance < precision.outer_tolerance:
            return np.full(forms.nrows(), np.inf)
        linear = np.abs(rounded(forms * self._inverse)) @ slack
        return np.asarray(linear * (1 + 2 * min(drift, _LINEAR)))

    def is_stationary(self, evidence: Evidence, model: Penalised) -> Outcome:
        found = evidence.expect(_gradient(model), centre=self._centre[1:])
        got, error = returned_parameters(evidence.answer), np.abs(found.value)
        slack, varies = evidence.precision.tolerance * self._scale, self._scale > 0

        def sides() -> tuple[Array, Array]:
            return error, slack + found.allowance

        for rounding in found.allowances():
            if (error <= slack + rounding).all():
                # An absurdly large answer has no gradient to speak of, but it has a distance.
                if not (rounding <= self._scale / 8)[varies].all():
                    return self.extend(evidence, np.eye(len(got)), got)
                return HELD.measured(sides)
        *_, right = self.pin(exact(np.eye(len(got))), got)
        note = (
            "The values are the intercept and then the coefficients. The gradient is "
            f"{(error[varies] / self._scale[varies]).max():.2g} of the size of its terms."
        )
        return broken(got, right, note).measured(sides)
