"""The minimum for a loss with no closed form, and how far a solver's tolerance can move it.

A whole answer has a gradient within the tolerance times the size of the gradient's terms. A part
of one lies no farther from the optimum than such a gradient can put it, by the Hessian's inverse.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from flint import fmpq_mat
from sympy import Expr

from mlcanon.conformance.conditions.evidence import HELD, Evidence, Outcome, broken
from mlcanon.conformance.conditions.minimum.minimisers import (
    Design,
    Minimisers,
    extends,
    pin,
    returned_parameters,
)
from mlcanon.conformance.conditions.minimum.newton import solve
from mlcanon.conformance.conditions.minimum.rational import exact, rounded
from mlcanon.spec.catalogue.penalised import Penalised, intercept
from mlcanon.spec.language.nodes import Each, Indicator, Is
from mlcanon.spec.language.symbols import array, d, j, k
from mlcanon.spec.language.values import Array

# Each slope counts as at least this. Solvers stop on an absolute gradient, and without a floor no
# such rule would do on classes that are far apart.
_LEAST_SLOPE = 2.0**-5
# Scores that may be off by more than this change the curvatures too much for the Hessian to bound.
_LINEAR = 0.5


@cache
def _gradient(model: Penalised) -> Expr:
    by_intercept, by_coef = model.gradient(array("centre")[j])
    by_intercept += (1 - model.has_intercept) * intercept  # where there is none, it must be 0
    return Each(Is(k, 0) * by_intercept + Indicator(k > 0) * Each(by_coef, j < d)[k - 1], k < d + 1)


@dataclass(frozen=True)
class Smooth:
    """Gradients are taken about `centre`, where no offset cancels."""

    model: Penalised
    design: Design
    minimisers: Minimisers
    slopes: Array
    """The size of the loss's slope on each row."""
    curvatures: Array
    centre: Array
    inverse: fmpq_mat
    """From a centred gradient to the change of θ."""
    scale: Array
    """The size of the centred gradient's terms."""

    def allowance(self, evidence: Evidence, forms: fmpq_mat, sizes: Array, excuse: float) -> Array:
        precision, rows, weights = evidence.precision, self.design.rows, self.design.weights
        # Rounding moves each score, each mean and each feature.
        moved = weights * (1 + self.curvatures * (np.abs(rows) @ sizes))
        rounding = moved @ np.abs(rows - self.centre) + weights * self.slopes @ np.abs(rows)
        slack = precision.tolerance * self.scale + precision.reach * rounding
        drift = (np.abs(rounded(exact(rows) * self.inverse)) @ slack).max()
        # The outer tolerance only tells imprecise from wrong, for which the linear bound will do.
        if not drift <= _LINEAR and precision.tolerance < precision.outer_tolerance:
            return np.full(forms.nrows(), np.inf)
        linear = np.abs(rounded(forms * self.inverse)) @ slack
        return np.asarray(linear * (1 + 2 * min(drift, _LINEAR)))

    def is_stationary(self, evidence: Evidence) -> Outcome:
        found = evidence.expect(_gradient(self.model), centre=self.centre[1:])
        got, error = returned_parameters(evidence.answer), np.abs(found.value)
        slack, varies = evidence.precision.tolerance * self.scale, self.scale > 0

        def sides() -> tuple[Array, Array]:
            return error, slack + found.allowance

        for rounding in found.allowances():
            if (error <= slack + rounding).all():
                # An absurdly large answer has no gradient to speak of, but it has a distance.
                if not (rounding <= self.scale / 8)[varies].all():
                    return extends(evidence, self, np.eye(len(got)), got)
                return HELD.measured(sides)
        right = rounded(self.minimisers.point)[:, 0]
        if not self.minimisers.unique:
            right = pin(self.minimisers, np.eye(len(got)), got).expected
        note = (
            "The values are the intercept and then the coefficients. The gradient is "
            f"{(error[varies] / self.scale[varies]).max():.2g} of the size of its terms."
        )
        return broken(got, right, note).measured(sides)


def optimum(evidence: Evidence, model: Penalised) -> Smooth:
    design = Design.of(model, evidence.inputs)
    rows, weights = design.rows, design.weights
    found = solve(model.slope, rows, design.y, weights, design.penalties)
    centre = rows[0, 0] * (rows[0] + np.average(rows - rows[0], axis=0, weights=weights))
    centre[0] = 0
    uncentre = np.eye(len(centre))
    uncentre[1:, 0] = centre[1:]
    slopes = np.abs(found.slopes)
    mass = weights @ np.maximum(slopes, _LEAST_SLOPE)
    # The penalty is in it for a constant column, whose other terms are all 0.
    scale = np.hypot(mass * np.abs(rows - centre).max(axis=0), np.sqrt(mass * design.penalties))
    inverse = found.inverse * exact(uncentre)
    return Smooth(model, design, found.minimisers, slopes, found.curvatures, centre, inverse, scale)
