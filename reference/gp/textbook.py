"""Gaussian process regression, by the Cholesky factor of A = K + noise_variance·I."""

import numpy as np

from mlcanon.reference._core.types import Floats
from mlcanon.reference.kmeans.textbook import squared_distances
from mlcanon.reference.lda.textbook import cholesky, whiten


def fit(
    X: Floats, y: Floats, gamma: float, signal_variance: float, noise_variance: float, query: Floats
) -> dict[str, object]:
    def covariance(Z: Floats) -> Floats:
        return signal_variance * np.exp(-gamma * squared_distances(Z, X))

    # With u = L⁻¹y and v = L⁻¹k*, no inverse is needed. One would lose the variance's digits.
    L = cholesky(covariance(X) + noise_variance * np.eye(len(X)))
    u, V = whiten(L, y[None])[0], whiten(L, covariance(query))
    log_determinant = 2 * np.log(L.diagonal()).sum()
    return {
        "mean": V @ u,
        "variance": signal_variance - (V**2).sum(axis=1),
        "log_marginal_likelihood": -(u @ u + log_determinant + len(X) * np.log(2 * np.pi)) / 2,
    }
