"""Naive Bayes: classes within which the features are independent."""

from mlcanon.reference.bayes._discrete import DiscreteModel, fit_bernoulli, fit_multinomial
from mlcanon.reference.bayes._formulas import (
    bernoulli,
    gaussian,
    multinomial,
    multinomial_likelihood,
    posterior,
)
from mlcanon.reference.bayes._gaussian import GaussianModel, fit_gaussian

__all__ = [
    "DiscreteModel",
    "GaussianModel",
    "bernoulli",
    "fit_bernoulli",
    "fit_gaussian",
    "fit_multinomial",
    "gaussian",
    "multinomial",
    "multinomial_likelihood",
    "posterior",
]
