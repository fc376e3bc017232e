"""Formulas of a mixture with given parameters, and of the parameters for given responsibilities."""

from __future__ import annotations

from typing import get_args

import numpy as np

from mlcanon.reference._core import memory, validate
from mlcanon.reference._core.types import Array3, Floats, Matrix, Real, Vector
from mlcanon.reference._numerics.scales import in_range
from mlcanon.reference.gmm import _mixture
from mlcanon.reference.gmm._expectation import Posterior, expect
from mlcanon.reference.gmm._maximisation import Structure, mixing_weights, moments, restricted


def _posterior(X: Matrix, weights: Vector, means: Matrix, covariances: Array3) -> Posterior:
    rows = validate.matrix("X", X)
    return expect(rows, _mixture.given(weights, means, covariances, rows.shape[1]))


def gaussian_density(X: Matrix, mean: Vector, covariance: Matrix) -> Floats:
    """N(x; μ, Σ) = exp(−½(x − μ)ᵀΣ⁻¹(x − μ))/√det(2πΣ) for each row.

    Raises ValueError unless Σ is positive definite.
    """
    rows = validate.matrix("X", X)
    d = rows.shape[1]
    centre = validate.vector("mean", mean, d)[None]
    spread = validate.symmetric("covariance", covariance, d)[None]
    mixture = _mixture.factorise(np.ones(1), centre, np.zeros((1, d)), spread, "{cause}")
    return expect(rows, mixture).densities()


def density(X: Matrix, weights: Vector, means: Matrix, covariances: Array3) -> Floats:
    """ΣⱼπⱼN(x; μⱼ, Σⱼ) for each row. The means are k×d and the covariances k×d×d.

    Raises ValueError unless the weights sum to 1 and each Σⱼ is positive definite.
    """
    return _posterior(X, weights, means, covariances).densities()


def log_likelihood(X: Matrix, weights: Vector, means: Matrix, covariances: Array3) -> float:
    """The sum over rows of ln `density`, also where the density itself underflows.

    Raises ValueError unless the weights sum to 1 and each Σⱼ is positive definite.
    """
    return _posterior(X, weights, means, covariances).log_likelihood()


def responsibilities(X: Matrix, weights: Vector, means: Matrix, covariances: Array3) -> Floats:
    """γᵢⱼ = πⱼN(xᵢ; μⱼ, Σⱼ)/`density`, n×k, also where the density underflows.

    Raises ValueError unless the weights sum to 1 and each Σⱼ is positive definite.
    """
    return _posterior(X, weights, means, covariances).defined("X").shares.T.copy()


def update_weights(responsibilities: Matrix) -> Floats:
    """πⱼ = Nⱼ/n, with Nⱼ = Σᵢγᵢⱼ.

    Raises ValueError unless each row of the responsibilities sums to 1.
    """
    shares = validate.simplex("responsibilities", responsibilities, (None, None))
    return mixing_weights(shares.T.copy())


def _transposed(X: Matrix, responsibilities: Matrix) -> tuple[Floats, Floats]:
    rows = validate.matrix("X", X)
    shares = validate.simplex("responsibilities", responsibilities, (len(rows), None))
    used = shares.any(axis=0)
    if not used.all():
        raise ValueError(
            f"responsibilities must give each component some weight, but column {used.argmin()} "
            "is all zero"
        )
    return rows.T.copy(), shares.T.copy()


def update_means(X: Matrix, responsibilities: Matrix) -> Floats:
    """μⱼ = Σᵢγᵢⱼxᵢ/Nⱼ, k×d.

    Raises ValueError unless each row of the responsibilities sums to 1 and no Nⱼ is 0.
    """
    return moments(*_transposed(X, responsibilities), "means")[0]


def update_covariances(X: Matrix, responsibilities: Matrix) -> Floats:
    """Σⱼ = Σᵢγᵢⱼ(xᵢ − μⱼ)(xᵢ − μⱼ)ᵀ/Nⱼ about the new means, k×d×d. One may be singular.

    Raises ValueError unless each row of the responsibilities sums to 1 and no Nⱼ is 0.
    """
    columns, shares = _transposed(X, responsibilities)
    d, k = len(columns), len(shares)
    subject = f"{k:,} covariances of {d:,} columns"
    memory.require("gmm.update_covariances", subject, 3 * k * d * d, "use fewer columns")
    return moments(columns, shares, "full")[2]


def restrict_covariances(
    weights: Vector, covariances: Array3, covariance_type: Structure, added_variance: Real
) -> Floats:
    """The M step's covariances, k×d×d, in this form, with `added_variance` on each diagonal.

    "tied" gives each component ΣⱼπⱼΣⱼ, and "spherical" the mean of its variances on every axis.
    Raises ValueError unless the weights sum to 1 and each covariance is symmetric.
    """
    shares = validate.simplex("weights", weights)
    spreads = validate.array("covariances", covariances, (len(shares), None, None))
    for j, spread in enumerate(spreads):
        validate.symmetric(f"covariances[{j}]", spread)
    kind = validate.word("covariance_type", covariance_type, get_args(Structure))
    added = validate.real("added_variance", added_variance, at_least=0)
    held = spreads if kind in ("full", "tied") else spreads.diagonal(0, 1, 2)
    with np.errstate(over="ignore"):
        result = in_range("a covariance", restricted(shares, held, kind, added))
    return _mixture.as_matrices(result)
