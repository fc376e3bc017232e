"""A mixture of Gaussians by expectation–maximisation (EM)."""

import math

import numpy as np

from mlcanon.reference._core.types import Floats
from mlcanon.reference.bayes.textbook import posterior
from mlcanon.reference.lda.textbook import cholesky, whiten


def log_normal(X: Floats, mean: Floats, covariance: Floats) -> Floats:
    """ln N(x; μ, Σ) for each row. The density itself, and det Σ, soon leave float64."""
    L = cholesky(covariance)
    distances: Floats = (whiten(L, X - mean) ** 2).sum(axis=1)
    log_determinant = 2 * float(np.log(L.diagonal()).sum())
    return -(distances + log_determinant + len(L) * math.log(2 * math.pi)) / 2


def expectation(
    X: Floats, weights: Floats, means: Floats, covariances: Floats
) -> tuple[Floats, float]:
    """Each component's responsibility for each row, and the log-likelihood."""
    logs = [log_normal(X, means[k], covariances[k]) for k in range(len(weights))]
    responsibilities, log_densities = posterior(np.log(weights) + np.column_stack(logs))
    return responsibilities, log_densities.sum()


def maximisation(X: Floats, responsibilities: Floats) -> tuple[Floats, Floats, Floats]:
    """The weights, the means, and the covariances about those new means."""
    masses = responsibilities.sum(axis=0)
    shares = (responsibilities / masses).T
    means = shares @ X
    covariances = [shares[k] * (X - mean).T @ (X - mean) for k, mean in enumerate(means)]
    return masses / len(X), means, np.array(covariances)


def fit(
    X: Floats,
    weights: Floats,
    means: Floats,
    covariances: Floats,
    steps: int,
    query: Floats,
    covariance_type: str = "full",
) -> dict[str, object]:
    for _ in range(steps):
        responsibilities, _ = expectation(X, weights, means, covariances)
        weights, means, covariances = maximisation(X, responsibilities)
        if covariance_type == "diagonal":
            covariances *= np.eye(X.shape[1])
    probabilities, _ = expectation(query, weights, means, covariances)
    return {
        "weights": weights,
        "means": means,
        "covariances": covariances,
        "log_likelihood": expectation(X, weights, means, covariances)[1],
        "probabilities": probabilities,
        "labels": probabilities.argmax(axis=1),
    }
