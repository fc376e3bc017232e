"""Rows drawn as first centres."""

import math
from functools import partial
from typing import Literal, TypeAlias

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._numerics.scales import scale_of
from mlcanon.reference._shared.kmeans.nearest import square_between

Start: TypeAlias = Literal["k-means++", "random"]


def distance_scale(X: Floats, weights: Floats) -> float:
    """A power of two that keeps squared distances among the rows with weight in range."""
    rows = X if weights.all() else X[weights > 0]
    return scale_of(0.5 * rows.max(axis=0) - 0.5 * rows.min(axis=0))


def _pick(odds: Floats, count: int, random: np.random.Generator) -> Ints:
    totals = np.cumsum(odds)
    return np.searchsorted(totals / totals[-1], random.random(count), side="right")


@kernel
def _try(
    X: Floats,
    weights: Floats,
    centers: Floats,
    scale: float,
    squares: Floats,
    outcomes: Floats,
    first: int,
    end: int,
) -> Floats:
    """With each of these as a further centre, the rows' squares in `outcomes`, and their cost."""
    costs = np.zeros(len(centers))
    for i in range(first, end):
        for c in range(len(centers)):
            square = min(squares[i], square_between(X, i, centers, c, scale)) if weights[i] else 0.0
            outcomes[c, i] = square
            costs[c] += weights[i] * square
    return costs


def draw(
    X: Floats, weights: Floats, k: int, start: Start, scale: float, random: np.random.Generator
) -> Floats:
    """k rows with weight, which differ from each other as far as X allows.

    "random" draws in proportion to weight. "k-means++" draws in proportion to weight times squared
    distance from the centres so far, and keeps the best of a few such draws.
    """
    X, weights = readonly(X), readonly(weights)
    trials = 2 + int(math.log(k)) if start == "k-means++" else 1
    squares, outcomes = np.full(len(X), np.inf), np.empty((trials, len(X)))
    chosen: list[int] = []
    odds, count = weights, 1
    while len(chosen) < k:
        rows = _pick(odds if odds.any() else weights, count, random)
        costs = threads.over_blocks(
            partial(_try, X, weights, X[rows], scale, squares, outcomes),
            len(X),
            2 * count * X.shape[1],
        )
        best = int(np.sum(costs, axis=0).argmin())
        chosen.append(int(rows[best]))
        squares[:] = outcomes[best]
        odds, count = weights * (squares if start == "k-means++" else squares > 0), trials
    return X[chosen]
