"""Gaussian mixtures: densities, the two steps of expectation-maximisation, and their iteration."""

from mlcanon.reference.gmm._fit import Model, fit, train
from mlcanon.reference.gmm._formulas import (
    density,
    gaussian_density,
    log_likelihood,
    responsibilities,
    update_covariances,
    update_means,
    update_weights,
)

__all__ = [
    "Model",
    "density",
    "fit",
    "gaussian_density",
    "log_likelihood",
    "responsibilities",
    "train",
    "update_covariances",
    "update_means",
    "update_weights",
]
