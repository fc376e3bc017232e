"""Naive Bayes: a class's score is its log-prior plus one log-likelihood for each feature."""

import numpy as np

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints


def posterior(scores: Floats) -> tuple[Floats, Floats]:
    """The softmax of each row, and its ln Σ exp. Less its largest score, no row can overflow."""
    largest = scores.max(axis=1, keepdims=True)
    odds = np.exp(scores - largest)
    totals = odds.sum(axis=1, keepdims=True)
    return odds / totals, largest + np.log(totals)


@kernel
def log_powers(counts: Floats, p: Floats) -> Floats:
    """Σ count·ln p for each row and class, where 0·ln 0 is 0."""
    logs = np.zeros((len(counts), len(p)))
    for i in range(len(counts)):
        for k in range(len(p)):
            for j in range(counts.shape[1]):
                if counts[i, j] > 0:
                    logs[i, k] += counts[i, j] * np.log(p[k, j])
    return logs


def memberships(y: Ints, weights: Floats) -> Floats:
    """Classes × rows: each row's weight, under its own class."""
    return np.where(np.arange(y.max() + 1)[:, None] == y, weights, 0.0)


def classify(members: Floats, log_likelihoods: Floats) -> dict[str, object]:
    priors = members.sum(axis=1) / members.sum()
    scores = np.log(priors) + log_likelihoods
    return {
        "priors": priors,
        "probabilities": posterior(scores)[0],
        "labels": scores.argmax(axis=1),
    }


def fit_gaussian(X: Floats, y: Ints, query: Floats, sample_weight: Floats) -> dict[str, object]:
    members = memberships(y, sample_weight)
    shares = members / members.sum(axis=1, keepdims=True)
    means = shares @ X
    variances = shares @ (X - means[y]) ** 2
    logs = -(np.log(2 * np.pi * variances) + (query[:, None] - means) ** 2 / variances) / 2
    return {"means": means, "variances": variances, **classify(members, logs.sum(axis=2))}


def fit_multinomial(
    X: Floats, y: Ints, alpha: float, query: Floats, sample_weight: Floats
) -> dict[str, object]:
    members = memberships(y, sample_weight)
    counts = members @ X + alpha
    p = counts / counts.sum(axis=1, keepdims=True)
    return {"feature_probabilities": p, **classify(members, log_powers(1.0 * query, p))}


def fit_bernoulli(
    X: Floats, y: Ints, alpha: float, query: Floats, sample_weight: Floats
) -> dict[str, object]:
    members = memberships(y, sample_weight)
    p = (members @ X + alpha) / (members.sum(axis=1, keepdims=True) + 2 * alpha)
    logs = log_powers(1.0 * query, p) + log_powers(1.0 - query, 1 - p)
    return {"feature_probabilities": p, **classify(members, logs)}
