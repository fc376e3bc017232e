"""Seeded data sets, in float64."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]


def wavy(n: int, d: int, seed: int = 0) -> tuple[Floats, Floats]:
    """Normal rows, and the target t = sin 2x₀ + x₁x₂ + x₃ + 0.3·noise, whose class is t > 0.

    The values are exact in float32, so a peer that casts them solves the same problem.
    """
    random = np.random.default_rng(seed)
    X = random.standard_normal((n, d), dtype=np.float32).astype(np.float64)
    return X, np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + X[:, 3] + 0.3 * random.standard_normal(n)


def quantile_classes(t: Floats, classes: int) -> Ints:
    """The sign's class if there are two, and otherwise equally many rows in each."""
    edges = np.zeros(1) if classes == 2 else np.quantile(t, np.arange(1, classes) / classes)
    return np.searchsorted(edges, t).astype(np.int64)


def _labels(n: int, classes: int, random: np.random.Generator) -> Ints:
    return random.permutation(np.arange(n, dtype=np.int64) % classes)


def blobs(n: int, d: int, classes: int, spread: float) -> tuple[Floats, Ints]:
    """Unit noise about centres that are drawn as spread·N(0, 1)."""
    random = np.random.default_rng(0)
    centres, y = spread * random.standard_normal((classes, d)), _labels(n, classes, random)
    X = random.standard_normal((n, d))
    X += centres[y]
    return X, y


def counts(n: int, d: int, classes: int) -> tuple[Floats, Ints]:
    """Poisson counts, with a Gamma(1, 1) rate for each class and column."""
    random = np.random.default_rng(0)
    rates, y = random.gamma(1, 1, (classes, d)), _labels(n, classes, random)
    X = np.empty((n, d))
    for k in range(classes):
        X[y == k] = random.poisson(rates[k], (np.count_nonzero(y == k), d))
    return X, y


def weights(n: int, weighted: bool) -> Floats | None:
    return np.random.default_rng(1).uniform(0.5, 2, n) if weighted else None


def or_ones(given: Floats | None, n: int) -> Floats:
    return np.ones(n) if given is None else given
