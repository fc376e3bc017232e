"""The tests of a logistic fit.

A whole answer has a gradient within the tolerance times the size of the gradient's terms. A part
of one lies no farther from the optimum than such a gradient can put it, by the Hessian's inverse.
"""

from dataclasses import dataclass

import numpy as np
from flint import fmpq_mat
from sympy import Expr

from mlcanon.spec.catalogue.conditions import HELD, OPEN, Evidence, Outcome, broken, whole_numbers
from mlcanon.spec.evaluation.tolerance import Expected
from mlcanon.spec.language.values import Array
from mlcanon.spec.linear.exact import exact, rounded, with_ones
from mlcanon.spec.linear.minimisers import extends, parameter_rows, pin, returned_parameters
from mlcanon.spec.logistic.solver import Optimum, solve

# Each misfit counts as at least this. Solvers stop on an absolute gradient, and without a floor no
# such rule would do on classes that are far apart.
_LEAST_MISFIT = 2.0**-5
# Scores that may be off by more than this change the curvatures too much for the Hessian to bound.
_LINEAR = 0.5


@dataclass(frozen=True)
class Fit:
    """The optimum for one case. Gradients are taken about `centre`, where no offset cancels."""

    optimum: Optimum
    rows: Array
    weights: Array
    centre: Array
    inverse: fmpq_mat
    """From a centred gradient to the change of θ."""
    scale: Array
    """The size of the centred gradient's terms."""


def exact_fit(evidence: Evidence, penalised: int) -> Fit:
    inputs = evidence.inputs
    kept = inputs["sample_weight"] > 0
    rows, weights = with_ones(inputs["X"][kept]), inputs["sample_weight"][kept]
    penalties = inputs["l2"] * np.append(penalised, np.ones(inputs["d"]))
    optimum = solve(rows, inputs["y"][kept], weights, penalties)

    centre = rows[0] + np.average(rows - rows[0], axis=0, weights=weights)
    centre[0] = 0
    uncentre = np.eye(len(centre))
    uncentre[1:, 0] = centre[1:]
    mass = weights @ np.maximum(optimum.misfits, _LEAST_MISFIT)
    # The penalty is in it for a constant column, whose other terms are all 0.
    scale = np.hypot(mass * np.abs(rows - centre).max(axis=0), np.sqrt(mass * penalties))
    return Fit(optimum, rows, weights, centre, optimum.inverse * exact(uncentre), scale)


def _gradient(evidence: Evidence, penalised: int, gradient: Expr) -> Expected:
    return evidence.expect(gradient, centre=evidence.once(exact_fit, penalised).centre[1:])


def stationary(penalised: int, gradient: Expr, evidence: Evidence) -> Outcome:
    fit, found = evidence.once(exact_fit, penalised), evidence.once(_gradient, penalised, gradient)
    minimisers, got = fit.optimum.minimisers, returned_parameters(evidence.answer)

    def sides() -> tuple[Array, Array]:
        return np.abs(found.value), evidence.precision.tolerance * fit.scale + found.allowance

    for rounding in found.allowances():
        if (np.abs(found.value) <= evidence.precision.tolerance * fit.scale + rounding).all():
            if (rounding <= fit.scale / 8)[fit.scale > 0].all():
                return HELD.measured(sides)
            # An absurdly large answer has no gradient to speak of, but it has a distance.
            return _near(evidence, fit, np.eye(len(got)), got)
    shares = np.abs(found.value)[fit.scale > 0] / fit.scale[fit.scale > 0]
    right = rounded(minimisers.point)[:, 0]
    if not minimisers.unique:
        right = pin(minimisers, np.eye(len(got)), got).expected
    note = (
        "The values are the intercept and then the coefficients. "
        f"The gradient is {shares.max():.2g} of the size of its terms."
    )
    return broken(got, right, note).measured(sides)


def allowed_error(evidence: Evidence, fit: Fit, forms: fmpq_mat, sizes: Array) -> Array:
    """How far each form in θ may be from its value at the optimum."""
    precision, misfits = evidence.precision, fit.optimum.misfits
    # Rounding moves each score, each probability and each feature.
    moved = fit.weights * (1 + misfits * (1 - misfits) * (np.abs(fit.rows) @ sizes))
    rounding = moved @ np.abs(fit.rows - fit.centre) + fit.weights * misfits @ np.abs(fit.rows)
    slack = precision.tolerance * fit.scale + precision.reach * rounding
    drift = (np.abs(rounded(exact(fit.rows) * fit.inverse)) @ slack).max()
    # The outer tolerance only tells imprecise from wrong, for which the linear bound will do.
    if drift > _LINEAR and precision.tolerance < precision.outer_tolerance:
        return np.full(forms.nrows(), np.inf)
    return np.asarray(np.abs(rounded(forms * fit.inverse)) @ slack * (1 + 2 * min(drift, _LINEAR)))


def _near(evidence: Evidence, fit: Fit, rows: Array, got: Array) -> Outcome:
    minimisers = fit.optimum.minimisers
    sizes = minimisers.sizes_in(evidence.answer)
    return extends(
        evidence,
        minimisers,
        rows,
        got,
        sizes,
        lambda forms: allowed_error(evidence, fit, forms, sizes),
    )


def parameter(name: str, penalised: int, evidence: Evidence) -> Outcome:
    rows = parameter_rows(name, evidence.inputs["d"])
    return _near(evidence, evidence.once(exact_fit, penalised), rows, evidence.answer[name])


def query_scores(evidence: Evidence, penalised: int) -> tuple[Array, Array]:
    """The optimum's score of each query, and its allowance: infinite where minimisers differ."""
    fit, rows = evidence.once(exact_fit, penalised), with_ones(evidence.inputs["query"])
    minimisers, forms = fit.optimum.minimisers, exact(rows)
    allowance = allowed_error(evidence, fit, forms, minimisers.sizes)
    allowance += evidence.precision.reach * (np.abs(rows) @ minimisers.sizes)
    allowance[rounded(forms * minimisers.null).any(axis=1)] = np.inf
    return rounded(forms * minimisers.point)[:, 0], allowance


def class_shares(scores: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(np.column_stack([scores, -scores]))))


def probabilities(penalised: int, evidence: Evidence) -> Outcome:
    (scores, allowance), got = query_scores(evidence, penalised), evidence.answer["probabilities"]
    ends = class_shares(scores - allowance), class_shares(scores + allowance)
    low, high = np.minimum(*ends), np.maximum(*ends)
    slack = evidence.precision.reach + evidence.precision.tolerance

    def sides() -> tuple[Array, Array]:
        right = class_shares(scores)
        return np.abs(got - right), np.where(got > right, high - right, right - low) + slack

    if ((got < low - slack) | (got > high + slack)).any():
        shown = np.where(np.isinf(allowance)[:, None], got, class_shares(scores))
        return broken(got, shown).measured(sides)
    if (np.abs(got.sum(axis=1) - 1) > 2 * slack).any():
        return broken(got, class_shares(scores), "Each row should sum to 1.")
    return HELD.measured(sides) if (high - low < 0.5).any() else OPEN


def labels(penalised: int, evidence: Evidence) -> Outcome:
    (scores, allowance), got = query_scores(evidence, penalised), evidence.answer["labels"]
    decided = np.abs(scores) > allowance
    right = np.where(decided | ~np.isin(got, (0, 1)), scores > 0, got)
    if (got != right).any():
        return broken(whole_numbers(got), whole_numbers(right))
    return HELD if decided.any() else OPEN
