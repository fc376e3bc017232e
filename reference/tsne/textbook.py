"""Exact t-SNE, after van der Maaten and Hinton."""

import numpy as np

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference.kmeans.textbook import squared_distances

STEPS, EARLY_STEPS, EXAGGERATION = 500, 100, 4.0


@kernel
def gaussian(gaps: Floats, beta: float, p: Floats) -> float:
    """Fill p with probabilities in proportion to exp(−β·gap). Returns their entropy."""
    total = entropy = 0.0
    for j in range(len(p)):
        p[j] = np.exp(-beta * gaps[j])
        total += p[j]
    for j in range(len(p)):
        p[j] /= total
        if p[j] > 0:
            entropy -= p[j] * np.log(p[j])
    return entropy


@kernel
def precision(gaps: Floats, perplexity: float, p: Floats) -> float:
    """The β = 1/(2σ²) at which p has this perplexity. Bisecting ln β copes with any scale."""
    low, high = -700.0, 700.0
    for _ in range(64):
        middle = (low + high) / 2
        if gaussian(gaps, np.exp(middle), p) > np.log(perplexity):
            low = middle
        else:
            high = middle
    return float(np.exp(middle))


def bandwidths(X: Floats, perplexity: float) -> dict[str, Floats]:
    n, squares = len(X), squared_distances(X, X)
    np.fill_diagonal(squares, np.inf)  # no row is its own neighbour
    gaps = squares - squares.min(axis=1, keepdims=True)  # or a far row's terms would all underflow
    conditional = np.zeros((n, n))
    beta = np.array([precision(gaps[i], perplexity, conditional[i]) for i in range(n)])
    P = (conditional + conditional.T) / (2 * n)
    return {"sigma": np.sqrt(1 / (2 * beta)), "conditional": conditional, "P": P}


def student(Y: Floats) -> Floats:
    """1/(1 + ‖yᵢ − yⱼ‖²) for each pair. Q is this over its sum."""
    closeness = 1 / (1 + squared_distances(Y, Y))
    np.fill_diagonal(closeness, 0)
    return closeness


def gradient(P: Floats, Y: Floats) -> Floats:
    """4·Σⱼ (pᵢⱼ − qᵢⱼ)·(yᵢ − yⱼ)/(1 + ‖yᵢ − yⱼ‖²)."""
    closeness = student(Y)
    forces = (P - closeness / closeness.sum()) * closeness
    pulls: Floats = forces.sum(axis=1, keepdims=True) * Y - forces @ Y
    return 4 * pulls


def fit(X: Floats, perplexity: float, dimensions: int, seed: int) -> dict[str, object]:
    """Descend with momentum. At first P is exaggerated, which draws the clusters together."""
    P = bandwidths(X, perplexity)["P"]
    Y = np.random.default_rng(seed).normal(0, 0.01, (len(X), dimensions))
    velocity = np.zeros(Y.shape)
    for step in range(STEPS):
        factor, momentum = (EXAGGERATION, 0.5) if step < EARLY_STEPS else (1.0, 0.8)
        rate = len(X) / (4 * factor)  # a row of P sums to about 1/n, so a fixed rate suits one n
        velocity = momentum * velocity - rate * gradient(factor * P, Y)
        Y = Y + velocity
    Q = student(Y) / student(Y).sum()
    return {"P": P, "embedding": Y, "cost": P[P > 0] @ np.log(P[P > 0] / Q[P > 0])}
