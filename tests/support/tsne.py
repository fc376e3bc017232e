"""t-SNE in plain numpy, with other legal choices than the reference's."""

import numpy as np


def squares(points):
    return ((points[:, None] - points) ** 2).sum(axis=-1)


def _rows(gaps, beta):
    weights = np.exp(-beta[:, None] * gaps)
    np.fill_diagonal(weights, 0)
    return weights / weights.sum(axis=1, keepdims=True)


def conditional(X, sigma):
    distances = squares(X)
    np.fill_diagonal(distances, np.inf)
    return _rows(distances - distances.min(axis=1, keepdims=True), 1 / (2 * sigma**2))


def bandwidths(X, perplexity, *, power=2, stop=9e-7, shifted=True):
    """Bisection, in which each row stops as soon as its entropy is within `stop`."""
    distances = squares(X) ** (power / 2)
    np.fill_diagonal(distances, np.inf)
    gaps = distances - shifted * distances.min(axis=1, keepdims=True)
    np.fill_diagonal(gaps, 0)
    unit = gaps.max(axis=1)
    gaps /= unit[:, None]
    level, width = np.full_like(unit, 30), 50.0
    for _ in range(40):
        rows = _rows(gaps, beta := np.exp(level))
        excess = -(rows * np.log(np.where(rows > 0, rows, 1))).sum(axis=1) - np.log(perplexity)
        width /= 2
        if not (moves := np.sign(excess) * (np.abs(excess) > stop)).any():
            break
        level += width * moves
    sigma = np.sqrt(unit / (2 * beta))
    return {"sigma": sigma, "conditional": rows, "P": (rows + rows.T) / (2 * len(X))}


def kernel(Y, freedom=1):
    weights = (1 + squares(Y) / freedom) ** (-(freedom + 1) / 2)
    np.fill_diagonal(weights, 0)
    return weights


def similarities(Y):
    return kernel(Y) / kernel(Y).sum()


def divergence(P, Q):
    return (P[P > 0] * (np.log(P[P > 0]) - np.log(Q[P > 0]))).sum()


def cost(P, Y):
    return divergence(P, similarities(Y))


def gradient(P, Y):
    weights = kernel(Y)
    forces = (P - weights / weights.sum()) * weights
    return 4 * (forces.sum(axis=1)[:, None] * Y - forces @ Y)


def descend(P, dimensions, seed, steps=40, exaggeration=1):
    """A short descent with momentum, which stops well before a minimum."""
    Y = np.random.default_rng(seed).normal(0, 0.01, (len(P), dimensions)).astype(P.dtype)
    velocity = 0
    for step in range(steps):
        factor = exaggeration if step < steps // 4 else 1
        velocity = 0.8 * velocity - len(P) / 4 / factor * gradient(factor * P, Y)
        Y = Y + velocity
    return Y


def fit(X, perplexity, dimensions, seed, *, free=False, power=2, **descent):
    P = bandwidths(X, perplexity, power=power)["P"]
    Y = descend(P, dimensions, seed, **descent)
    weights = kernel(Y, max(dimensions - 1, 1) if free else 1)
    return {"P": P, "embedding": Y, "cost": divergence(P, weights / weights.sum())}
