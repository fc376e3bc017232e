"""Gaussian process regression with a zero prior mean.

A = gram + noise_variance·I is factorised by Cholesky's method, and nothing else is ever added to
it. Where float64 cannot tell it from a singular matrix, a ValueError says so. A call whose
matrices cannot fit in memory raises MemoryError at once.
"""

from mlcanon.reference.gp._fit import Model, fit
from mlcanon.reference.gp._formulas import (
    likelihood_gradient,
    log_marginal_likelihood,
    mean,
    noisy_covariance,
    variance,
)

__all__ = [
    "Model",
    "fit",
    "likelihood_gradient",
    "log_marginal_likelihood",
    "mean",
    "noisy_covariance",
    "variance",
]
