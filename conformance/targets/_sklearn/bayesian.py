"""Naive Bayes and Gaussian processes."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB

from mlcanon.conformance.adapter import implements

from . import Array, Outputs, classified


@implements("bayes.multinomial")
def smoothed_counts(counts: Array, alpha: float) -> Any:
    """Each row is a class of its own."""
    return np.exp(MultinomialNB(alpha=alpha).fit(counts, np.arange(len(counts))).feature_log_prob_)


@implements("bayes.fit_gaussian")
def gaussian_bayes(X: Array, y: Array, query: Array, sample_weight: Array | None = None) -> Outputs:
    model = GaussianNB(var_smoothing=0).fit(X, y, sample_weight=sample_weight)
    return {
        "priors": model.class_prior_,
        "means": model.theta_,
        "variances": model.var_,
        **classified(model, query),
    }


def discrete_bayes(
    kind: type, X: Array, y: Array, alpha: float, query: Array, sample_weight: Array | None = None
) -> Outputs:
    model = kind(alpha=alpha).fit(X, y, sample_weight)
    return {
        "priors": np.exp(model.class_log_prior_),
        "feature_probabilities": np.exp(model.feature_log_prob_),
        **classified(model, query),
    }


implements("bayes.fit_multinomial")(partial(discrete_bayes, MultinomialNB))
implements("bayes.fit_bernoulli")(partial(discrete_bayes, BernoulliNB))


@implements("gp.fit")
def gaussian_process(
    X: Array, y: Array, gamma: float, signal_variance: float, noise_variance: float, query: Array
) -> Outputs:
    kernel = ConstantKernel(signal_variance, "fixed") * RBF((2 * gamma) ** -0.5, "fixed")
    model = GaussianProcessRegressor(kernel, alpha=noise_variance, optimizer=None).fit(X, y)
    mean, deviation = model.predict(query, return_std=True)
    return {
        "mean": mean,
        "variance": deviation**2,
        "log_marginal_likelihood": model.log_marginal_likelihood_value_,
    }
