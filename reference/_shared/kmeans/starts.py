"""Rows drawn as first centres."""

import math
from typing import Literal, TypeAlias

import numpy as np

from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._numerics.scales import scale_of
from mlcanon.reference._shared.kmeans.nearest import own_squares

Start: TypeAlias = Literal["k-means++", "random"]


def distance_scale(X: Floats, weights: Floats) -> float:
    """A power of two that keeps squared distances among the rows with weight in range."""
    rows = X if weights.all() else X[weights > 0]
    return scale_of(0.5 * rows.max(axis=0) - 0.5 * rows.min(axis=0))


def _pick(odds: Floats, count: int, random: np.random.Generator) -> Ints:
    totals = np.cumsum(odds)
    return np.searchsorted(totals / totals[-1], random.random(count), side="right")


def draw(
    X: Floats, weights: Floats, k: int, start: Start, scale: float, random: np.random.Generator
) -> Floats:
    """k rows with weight, which differ from each other as far as X allows.

    "random" draws in proportion to weight. "k-means++" draws in proportion to weight times squared
    distance from the centres so far, and keeps the best of a few such draws.
    """
    zeros = np.zeros(len(X), dtype=np.int64)
    trials = 2 + int(math.log(k)) if start == "k-means++" else 1

    def squares_from(row: int) -> Floats:
        return np.where(weights > 0, own_squares(X, X[row : row + 1], zeros, scale), 0.0)

    chosen = [int(_pick(weights, 1, random)[0])]
    squares = squares_from(chosen[0])
    while len(chosen) < k:
        odds = weights * (squares if start == "k-means++" else squares > 0)
        rows = _pick(odds if odds.any() else weights, trials, random)
        outcomes = [np.minimum(squares, squares_from(row)) for row in rows]
        best = int(np.argmin([(weights * outcome).sum() for outcome in outcomes]))
        chosen.append(int(rows[best]))
        squares = outcomes[best]
    return X[chosen]
