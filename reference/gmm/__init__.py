"""Gaussian mixtures: densities, the two steps of expectation-maximisation, and their iteration."""

from mlcanon.reference.gmm._fit import Model, fit
from mlcanon.reference.gmm._formulas import (
    density,
    gaussian_density,
    log_likelihood,
    responsibilities,
    restrict_covariances,
    update_covariances,
    update_means,
    update_weights,
)
from mlcanon.reference.gmm._train import train

__all__ = [
    "Model",
    "density",
    "fit",
    "gaussian_density",
    "log_likelihood",
    "responsibilities",
    "restrict_covariances",
    "train",
    "update_covariances",
    "update_means",
    "update_weights",
]
