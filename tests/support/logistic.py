"""A sound logistic regression in plain numpy, and the textbook's formulas."""

import numpy as np
from scipy.linalg import pinv

from support.linear import standardised


def sigmoid(z):
    return np.exp(-np.logaddexp(0, -z))


def newton(X, y, l2, query, sample_weight=None, stop=0, wander=0, penalised=0, steps=100, safe=0.5):
    """Damped Newton steps by pseudo-inverse, until the mean gradient is below `stop`.

    With `wander` it adds that much of a null vector. `penalised` is the intercept's penalty.
    A step that moves no score by more than `safe` is never shortened.
    """
    kind = X.dtype.type
    weights = np.ones(len(X), kind) if sample_weight is None else sample_weight.astype(kind)
    X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
    _, centre, lengths = standardised(X, weights)
    lengths = np.hypot(lengths, kind(l2) ** 0.5) / np.sqrt(weights.sum())
    A, signs = np.column_stack([np.ones(len(X), kind), (X - centre) / lengths]), kind(2 * y - 1)
    to_theta = np.diag(np.append(kind(1), 1 / lengths))
    to_theta[0, 1:] = -centre / lengths
    ridge = kind(l2) ** 0.5 * np.append(kind(penalised), np.ones_like(centre))[:, None] * to_theta

    def gradient(u):
        return ridge.T @ (ridge @ u) - A.T @ (weights * signs * sigmoid(-signs * (A @ u)))

    u, cutoff = np.zeros(A.shape[1], kind), 16 * np.finfo(kind).eps
    for _ in range(steps):
        if np.abs(gradient(u)).max() <= stop * weights.sum():
            break
        # A row far on the wrong side pulls in full, but has next to no curvature. Without a floor,
        # the cut-off would take its direction for a null one, and no step would bring it back.
        fits = signs * (A @ u)
        roots = np.sqrt(weights * sigmoid(-fits) * np.maximum(sigmoid(fits), cutoff))
        inverse = pinv(np.vstack([roots[:, None] * A, ridge]), rtol=cutoff)
        step = -inverse @ (inverse.T @ gradient(u))
        while np.abs(A @ step).max() > safe and gradient(u + step) @ step > 0:
            step = step / 2
        u = u + step
        if np.abs(A @ step).max() <= cutoff**0.7:
            break
    if wander and l2 == 0:
        _, s, V = np.linalg.svd(A, full_matrices=len(A) < len(A.T))
        u = u + wander * V[(s > cutoff * s[0]).sum() :].sum(axis=0)
    theta, z = to_theta @ u, u[0] + (query - centre) / lengths @ u[1:]
    return {
        "coef": theta[1:],
        "intercept": theta[0],
        "probabilities": np.column_stack([1 - sigmoid(z), sigmoid(z)]),
        "labels": (z >= 0).astype(int),
    }


def gradient(X, y, beta):
    return X.T @ (sigmoid(X @ beta) - y.astype(X.dtype)) / len(y)


def cost(X, y, beta):
    z = X @ beta
    return np.mean(np.logaddexp(0, z) - y.astype(X.dtype) * z)


FORMULAS = {
    "logistic.sigmoid": lambda z: 1 / (1 + np.exp(-z)),
    "logistic.probability": lambda X, beta: sigmoid(X @ beta),
    "logistic.cost": cost,
    "logistic.gradient": gradient,
    "logistic.descent_step": lambda X, y, beta, rate: beta - rate * gradient(X, y, beta),
}
