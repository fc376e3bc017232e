"""Formulas of Gaussian classes with given means, one covariance and priors."""

from __future__ import annotations

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints, Matrix, Vector
from mlcanon.reference._shared.lda.covariance import Covariance, given_covariance
from mlcanon.reference.lda import _rule


def _arguments(
    X: Matrix, means: Matrix, covariance: Matrix, priors: Vector
) -> tuple[Floats, Floats, Covariance, Floats]:
    rows = validate.matrix("X", X)
    centres = validate.matrix("means", means, columns=rows.shape[1])
    shares = validate.simplex("priors", priors, (len(centres),))
    return rows, centres, given_covariance(covariance, rows.shape[1]), shares


def _rule_of(means: Floats, covariance: Covariance, priors: Floats) -> _rule.Rule:
    return _rule.build_rule(means, readonly(np.zeros(means.shape)), covariance, priors)


@kernel
def _discriminants(X: Floats, means: Floats, slopes: Floats, logs: Floats, out: Floats) -> None:
    for i in range(len(X)):
        for k in range(len(means)):
            total = 0.0
            for j in range(X.shape[1]):
                total += slopes[k, j] * (X[i, j] - 0.5 * means[k, j])
            out[i, k] = total + logs[k]


def discriminant(X: Matrix, means: Matrix, covariance: Matrix, priors: Vector) -> Floats:
    """δₖ(x) = xᵀΣ⁻¹μₖ − ½μₖᵀΣ⁻¹μₖ + ln πₖ for each row and class; −∞ for a prior of 0.

    Far from the origin the δₖ agree in their leading digits, so use `posterior` or `classify` to
    compare them. Raises ValueError unless Σ is positive definite and the priors sum to 1.
    """
    rows, centres, sigma, shares = _arguments(X, means, covariance, priors)
    result = np.empty((len(rows), len(centres)))
    _discriminants(rows, centres, sigma.solve(centres), _rule.log_priors(shares), result)
    return result


def posterior(X: Matrix, means: Matrix, covariance: Matrix, priors: Vector) -> Floats:
    """The probability of each class for each row: the softmax of `discriminant` over classes.

    Raises ValueError unless Σ is positive definite and the priors sum to 1.
    """
    rows, centres, sigma, shares = _arguments(X, means, covariance, priors)
    return _rule_of(centres, sigma, shares).scores("X", rows, shares=True)


def classify(X: Matrix, means: Matrix, covariance: Matrix, priors: Vector) -> Ints:
    """The class with the largest `discriminant` for each row; of tied ones the smallest.

    Raises ValueError unless Σ is positive definite and the priors sum to 1.
    """
    rows, centres, sigma, shares = _arguments(X, means, covariance, priors)
    return _rule_of(centres, sigma, shares).labels("X", rows)


def boundary_normal(means: Matrix, covariance: Matrix) -> Floats:
    """w = Σ⁻¹(μ₁ − μ₀), the normal of the boundary between two classes.

    Raises ValueError unless there are two means and Σ is positive definite.
    """
    centres = validate.matrix("means", means, rows=2)
    return given_covariance(covariance, centres.shape[1]).solve(centres[1] - centres[0])


def boundary_offset(means: Matrix, covariance: Matrix, priors: Vector) -> float:
    """b = −½w·(μ₁ + μ₀) + ln(π₁/π₀), so that class 1 is the likelier where w·x + b > 0.

    It is infinite if a prior is 0. Raises ValueError unless there are two means, Σ is positive
    definite and the priors sum to 1.
    """
    centres = validate.matrix("means", means, rows=2)
    logs = _rule.log_priors(validate.simplex("priors", priors, (2,)))
    midpoint = 0.5 * centres[0] + 0.5 * centres[1]
    return float((logs[1] - logs[0]) - boundary_normal(centres, covariance) @ midpoint)
