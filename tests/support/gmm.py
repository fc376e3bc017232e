"""EM in plain numpy: in logarithms, by Cholesky factors, and about the new means."""

import numpy as np


def whitened(covariances, deviations):
    """L⁻¹(x − μ) and the diagonal of L, by elimination: numpy.linalg would work in float64."""
    rest, rows = covariances.copy(), deviations.copy()
    roots = np.empty(covariances.shape[:2], covariances.dtype)
    for j in range(covariances.shape[1]):
        if (rest[:, j, j] <= 0).any():
            raise ValueError("a covariance is not positive definite")
        roots[:, j] = np.sqrt(rest[:, j, j])
        column = rest[:, None, j, j + 1 :] / roots[:, j, None, None]
        rest[:, j + 1 :, j + 1 :] -= column * column.transpose(0, 2, 1)
        rows[..., j] /= roots[:, j, None]
        rows[..., j + 1 :] -= rows[..., j, None] * column
    return rows, roots


def scores(X, weights, means, covariances):
    rows, roots = whitened(covariances, X - means[:, None])
    volumes = np.log(2 * np.pi * roots**2).sum(axis=1)
    return np.log(weights) - ((rows**2).sum(axis=2).T + volumes) / 2


def posterior(X, weights, means, covariances, *, shifted=True):
    joint = scores(X, weights, means, covariances)
    top = joint.max(axis=1, keepdims=True) if shifted else 0
    odds = np.exp(joint - top)
    total = odds.sum(axis=1, keepdims=True)
    return odds / total, (top + np.log(total)).sum()


def em(X, weights, means, covariances, steps, query, covariance_type="full", *, slip=""):
    for _ in range(steps):
        shares, earlier = posterior(X, weights, means, covariances, shifted=slip != "no logarithms")
        parts, old = shares / shares.sum(axis=0), means
        if slip == "padded masses":
            parts = shares / (shares.sum(axis=0) + 10 * np.finfo(X.dtype).eps)
        weights = weights if slip == "weights" else shares.mean(axis=0)
        means = parts.T @ X
        deviations = X - (old if slip == "old means" else means)[:, None]
        covariances = np.einsum("ik,kij,kiu->kju", parts, deviations, deviations)
        if slip == "squares first":
            covariances = (
                np.einsum("ik,ij,iu->kju", parts, X, X) - means[:, None] * means[..., None]
            )
        if slip == "unbiased":
            covariances *= len(X) / (len(X) - 1)
        if slip == "regularised":
            covariances += 1e-6 * np.eye(X.shape[1])
        if covariance_type == "diagonal":
            covariances *= np.eye(X.shape[1], dtype=X.dtype)
    mixture = weights, means, covariances
    return {
        "weights": weights,
        "means": means,
        "covariances": covariances,
        "log_likelihood": earlier if slip == "stale" else posterior(X, *mixture)[1],
        "probabilities": posterior(query, *mixture)[0],
        "labels": scores(query, *mixture).argmax(axis=1),
    }
