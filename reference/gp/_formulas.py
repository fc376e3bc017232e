"""The formulas of a Gaussian process, from kernel matrices that are given."""

from __future__ import annotations

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.jit import reordering_kernel
from mlcanon.reference._core.types import Floats, Matrix, Real, Vector
from mlcanon.reference.gp import _factor


def _covariance(
    call: str, gram: Matrix, noise_variance: Real, queries: int | None = None
) -> Floats:
    matrix = validate.matrix("gram", gram, scan=False)
    _factor.require_memory(call, len(matrix), queries)
    matrix = validate.symmetric("gram", matrix)
    noise = validate.real("noise_variance", noise_variance, at_least=0)
    return _factor.add_noise(matrix.copy(), noise)


def noisy_covariance(gram: Matrix, noise_variance: Real) -> Floats:
    """A = gram + noise_variance·I, the covariance of the observed targets.

    Raises ValueError unless gram is symmetric and noise_variance ≥ 0.
    """
    return _covariance("gp.noisy_covariance", gram, noise_variance)


def _factor_of(call: str, gram: Matrix, noise_variance: Real, queries: int = 0) -> Floats:
    remedy = "raise noise_variance, or check that gram comes from a kernel"
    return _factor.factorize(_covariance(call, gram, noise_variance, queries), "gram", remedy)


def _whitened_targets(factor: Floats, y: Vector) -> Floats:
    return _factor.whiten(factor, validate.vector("y", y, len(factor)))


def log_marginal_likelihood(gram: Matrix, y: Vector, noise_variance: Real) -> float:
    """ln N(y; 0, A) = −½yᵀA⁻¹y − ½ ln det A − (n/2) ln 2π.

    Raises ValueError unless A is positive definite.
    """
    factor = _factor_of("gp.log_marginal_likelihood", gram, noise_variance)
    return _factor.log_density(factor, _whitened_targets(factor, y))


def likelihood_gradient(gram: Matrix, y: Vector, noise_variance: Real) -> Floats:
    """½(aaᵀ − A⁻¹) with a = A⁻¹y: the derivative of ln N(y; 0, A) by each entry of A.

    Raises ValueError unless A is positive definite.
    """
    factor = _factor_of("gp.likelihood_gradient", gram, noise_variance)
    return _factor.gradient(factor, _factor.solve(factor, _whitened_targets(factor, y)))


@reordering_kernel
def _combine(cross: Floats, weights: Floats, out: Floats) -> None:
    for i in range(len(cross)):
        for j in range(len(out)):
            out[j] += weights[i] * cross[i, j]


def mean(gram: Matrix, cross: Matrix, y: Vector, noise_variance: Real) -> Floats:
    """k*ᵀA⁻¹y for each column k* of `cross`, which is n×m.

    Raises ValueError unless A is positive definite.
    """
    factor = _factor_of("gp.mean", gram, noise_variance)
    columns = validate.matrix("cross", cross, rows=len(factor))
    result = np.zeros(columns.shape[1])
    _combine(columns, _factor.solve(factor, _whitened_targets(factor, y)), result)
    return _factor.finite(result)


def variance(gram: Matrix, cross: Matrix, prior_variance: Vector, noise_variance: Real) -> Floats:
    """k** − k*ᵀA⁻¹k* for each column k* of `cross`: the variance of the latent f, without noise.

    A value that only rounding puts below 0 is returned as 0. Raises ValueError for one that lies
    lower, since no kernel gives it, and unless A is positive definite.
    """
    matrix = validate.matrix("gram", gram, scan=False)
    columns = validate.matrix("cross", cross, rows=len(matrix))
    factor = _factor_of("gp.variance", matrix, noise_variance, columns.shape[1])
    prior = validate.vector("prior_variance", prior_variance, columns.shape[1])
    validate.non_negative("prior_variance", prior)
    result = prior - _factor.explained(factor, lambda part: columns[:, part].copy(), len(prior))
    if len(doubtful := np.flatnonzero(~(result >= 0))):
        # To first order, a relative change in every entry moves the variance by this times it.
        deviations = np.linalg.norm(factor, axis=0)
        with np.errstate(over="ignore", invalid="ignore"):
            solved = [_factor.solve(factor, _factor.whiten(factor, v)) for v in columns.T[doubtful]]
            spread = (np.abs(solved) * deviations).sum(axis=1)
            reach = (np.sqrt(prior[doubtful]) + spread) ** 2
            explained = -result[doubtful] / reach <= validate.ROUNDING_SLACK
        if not explained.all():
            j = doubtful[explained.argmin()]
            raise ValueError(
                "gram, cross and prior_variance must come from one kernel, but they give "
                f"column {j} of cross the variance {result[j]}"
            )
    return np.maximum(result, 0)
