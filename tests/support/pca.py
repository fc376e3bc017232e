"""PCA by an eigensolver and by the SVD. They are scipy's, since numpy's work in float64."""

import numpy as np
from scipy.linalg import eigh, svd


def answer(X, dimensions, query, variances, components):
    mean, variances, components = X.mean(axis=0), variances[:dimensions], components[:dimensions]
    return {
        "mean": mean,
        "components": components,
        "variances": variances,
        "singular_values": np.sqrt(np.maximum(variances, 0) * (len(X) - 1)),
        "projections": (query - mean) @ components.T,
    }


def by_eigh(X, dimensions, query, *, order=-1):
    centred = X - X.mean(axis=0)
    values, vectors = eigh(centred.T @ centred / (len(X) - 1), driver="ev")
    return answer(X, dimensions, query, values[::order], vectors.T[::order])


def by_svd(X, dimensions, query):
    _, values, vectors = svd(X - X.mean(axis=0), full_matrices=dimensions > len(X))
    return answer(X, dimensions, query, values**2 / (len(X) - 1), vectors)


def equal_neighbours(variances):
    """The places whose eigenvalue equals the next one, to within rounding."""
    return np.flatnonzero(-np.diff(variances) <= 8 * np.finfo(variances.dtype).eps * variances[0])


def turned(X, dimensions, query, *, angle=1.0, anyway=False):
    """Every other sign is flipped, and equal eigenvalues' vectors are rotated; or `anyway` any."""
    whole = by_eigh(X, X.shape[1], query)
    variances, components = whole["variances"], whole["components"].copy()
    components[::2] *= -1
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]], X.dtype)
    for at in range(len(variances) - 1) if anyway else equal_neighbours(variances):
        components[at : at + 2] = turn @ components[at : at + 2]
    return answer(X, dimensions, query, variances, components)
