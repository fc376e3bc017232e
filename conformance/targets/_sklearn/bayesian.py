"""Naive Bayes and Gaussian processes."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from . import Array, Outputs, available, classified, offers


@offers("bayes.multinomial")
def smoothed_counts(sklearn: Any, counts: Array, alpha: float) -> Any:
    """Each row is a class of its own."""
    return np.exp(
        sklearn.naive_bayes.MultinomialNB(alpha=alpha)
        .fit(counts, np.arange(len(counts)))
        .feature_log_prob_
    )


@offers("bayes.fit_gaussian", "GaussianNB")
def gaussian_bayes(
    sklearn: Any, X: Array, y: Array, query: Array, sample_weight: Array | None = None
) -> Outputs:
    model = sklearn.naive_bayes.GaussianNB(var_smoothing=0).fit(X, y, sample_weight=sample_weight)
    return available(
        priors=lambda: model.class_prior_,
        means=lambda: model.theta_,
        variances=lambda: model.var_,
        **classified(model, query),
    )


def discrete_bayes(
    kind: str,
    sklearn: Any,
    X: Array,
    y: Array,
    alpha: float,
    query: Array,
    sample_weight: Array | None = None,
) -> Outputs:
    model = getattr(sklearn.naive_bayes, kind)(alpha=alpha).fit(X, y, sample_weight=sample_weight)
    return available(
        priors=lambda: np.exp(model.class_log_prior_),
        feature_probabilities=lambda: np.exp(model.feature_log_prob_),
        **classified(model, query),
    )


offers("bayes.fit_multinomial", "MultinomialNB")(partial(discrete_bayes, "MultinomialNB"))
offers("bayes.fit_bernoulli", "BernoulliNB")(partial(discrete_bayes, "BernoulliNB"))


@offers("gp.fit", "GaussianProcessRegressor")
def gaussian_process(
    sklearn: Any,
    X: Array,
    y: Array,
    gamma: float,
    signal_variance: float,
    noise_variance: float,
    query: Array,
) -> Outputs:
    kernels = sklearn.gaussian_process.kernels
    signal = kernels.ConstantKernel(signal_variance, "fixed")
    kernel = signal * kernels.RBF((2 * gamma) ** -0.5, "fixed")
    model = sklearn.gaussian_process.GaussianProcessRegressor(
        kernel=kernel, alpha=noise_variance, optimizer=None
    ).fit(X, y)
    return available(
        mean=lambda: model.predict(query),
        variance=lambda: model.predict(query, return_std=True)[1] ** 2,
        log_marginal_likelihood=lambda: model.log_marginal_likelihood_value_,
    )
