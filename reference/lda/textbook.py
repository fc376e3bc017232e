"""Linear discriminant analysis: Gaussian classes that share one covariance."""

import numpy as np

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference.bayes.textbook import posterior


@kernel
def cholesky(A: Floats) -> Floats:
    """The lower triangle L with LLᵀ = A."""
    L = np.zeros(A.shape)
    for i in range(len(A)):
        for j in range(i + 1):
            rest = A[i, j]
            for k in range(j):
                rest -= L[i, k] * L[j, k]
            if i == j and rest <= 0:
                raise ValueError("the covariance is not positive definite")
            L[i, j] = np.sqrt(rest) if i == j else rest / L[j, j]
    return L


@kernel
def whiten(L: Floats, X: Floats) -> Floats:
    """L⁻¹x for each row x, by forward substitution. Its squared length is xᵀA⁻¹x."""
    Z = np.zeros(X.shape)
    for i in range(len(X)):
        for j in range(len(L)):
            rest = X[i, j]
            for k in range(j):
                rest -= L[j, k] * Z[i, k]
            Z[i, j] = rest / L[j, j]
    return Z


def fit(X: Floats, y: Ints, query: Floats, priors: Floats | None = None) -> dict[str, object]:
    (n, d), K = X.shape, y.max() + 1
    priors = np.bincount(y) / n if priors is None else priors
    means = np.array([X[y == k].mean(axis=0) for k in range(K)])
    deviations = X - means[y]
    covariance = deviations.T @ deviations / (n - K)
    L = cholesky(covariance)

    # The discriminant xᵀΣ⁻¹μ − ½·μᵀΣ⁻¹μ + ln π.
    centres, rows = whiten(L, means), whiten(L, query)
    scores = rows @ centres.T - (centres**2).sum(axis=1) / 2 + np.log(priors)
    answer: dict[str, object] = {
        "means": means,
        "priors": priors,
        "covariance": covariance,
        "probabilities": posterior(scores)[0],
        "labels": scores.argmax(axis=1),
    }
    if K == 2:  # Fisher's direction Σ⁻¹(μ₁ − μ₀), where Σ⁻¹ = L⁻ᵀL⁻¹
        answer["direction"] = whiten(L, np.eye(d)) @ (centres[1] - centres[0])
    return answer
