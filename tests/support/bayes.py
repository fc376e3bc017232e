"""Naive Bayes in plain numpy. Arrays keep their type, and of tied classes the last is taken."""

import numpy as np


def softmax(scores):
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def gaussian(x, mean, variance):
    return np.exp(-((x - mean) ** 2) / (2 * variance)) / np.sqrt(2 * np.pi * variance)


FORMULAS = {
    "bayes.posterior": lambda priors, likelihoods: softmax(
        np.log(priors) + np.log(likelihoods).sum(axis=1)
    ),
    "bayes.gaussian": gaussian,
    "bayes.multinomial": lambda counts, alpha: (
        (counts + alpha) / (counts + alpha).sum(axis=1, keepdims=True)
    ),
    "bayes.multinomial_likelihood": lambda x, p: p**x,
    "bayes.bernoulli": lambda x, p: np.where(x == 1, p, 1 - p),
}


def memberships(y, weights, dtype):
    """K×n: each row's weight, in the row of its class."""
    members = (np.arange(y.max() + 1)[:, None] == y).astype(dtype)
    return members if weights is None else members * weights.astype(dtype)


def decide(totals, logs, priors=None):
    """A row that no class allows gets NaN."""
    priors = totals / totals.sum() if priors is None else priors(totals)
    scores = np.log(priors) + logs
    labels = len(priors) - 1 - scores[:, ::-1].argmax(axis=1)
    return {"priors": priors, "probabilities": softmax(scores), "labels": labels}


def log_normal(deviations, variances):
    return -0.5 * (np.log(2 * np.pi * variances) + deviations**2 / variances)


def fit_gaussian(X, y, query, sample_weight=None, *, priors=None, less=0, density=log_normal):
    members = memberships(y, sample_weight, X.dtype)
    totals = members.sum(axis=1)
    means = members @ X / totals[:, None]
    variances = members @ (X - means[y]) ** 2 / (totals[:, None] - less)
    logs = density(query[:, None] - means, variances).sum(axis=2)
    return {"means": means, "variances": variances, **decide(totals, logs, priors)}


def log_powers(powers, chances):
    return np.where(powers[:, None] > 0, powers[:, None] * np.log(chances), 0).sum(axis=2)


def fit_multinomial(X, y, alpha, query, sample_weight=None, *, priors=None, words=None):
    members = memberships(y, sample_weight, X.dtype)
    counts = members @ X
    p = (counts + alpha) / (counts.sum(axis=1, keepdims=True) + alpha * (words or X.shape[1]))
    return {"feature_probabilities": p, **decide(members.sum(axis=1), log_powers(query, p), priors)}


def fit_bernoulli(
    X, y, alpha, query, sample_weight=None, *, priors=None, outcomes=2, absent=1, dtype=float
):
    members, query = memberships(y, sample_weight, dtype), query.astype(dtype)
    totals = members.sum(axis=1)
    p = (members @ X.astype(dtype) + alpha) / (totals[:, None] + outcomes * alpha)
    logs = log_powers(query, p) + log_powers(absent * (1 - query), 1 - p)
    return {"feature_probabilities": p, **decide(totals, logs, priors)}


FITS = {
    "bayes.fit_gaussian": fit_gaussian,
    "bayes.fit_multinomial": fit_multinomial,
    "bayes.fit_bernoulli": fit_bernoulli,
}
