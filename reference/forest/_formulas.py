"""How a forest combines its trees, and how much of the data each tree sees."""

from __future__ import annotations

import math

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints, Matrix, Whole
from mlcanon.reference._numerics.scales import unit_scale
from mlcanon.reference._numerics.sums import kahan


@kernel
def _column_means(votes: Floats, means: Floats) -> None:
    """The sum is compensated and cannot overflow, and equal votes give exactly their value."""
    for q in range(len(means)):
        low = high = votes[0, q]
        for t in range(len(votes)):
            low, high = min(low, votes[t, q]), max(high, votes[t, q])
        scale = unit_scale(max(-low, high))
        total = lost = 0.0
        for t in range(len(votes)):
            total, lost = kahan(total, lost, votes[t, q] * scale)
        means[q] = min(max(total / len(votes) / scale, low), high)


def average(votes: Matrix) -> Floats:
    """The mean over trees, where ``votes[t, q]`` is what tree t predicts for row q.

    Raises ValueError unless votes is a finite, non-empty matrix.
    """
    table = validate.matrix("votes", votes)
    means = np.empty(table.shape[1])
    _column_means(table, means)
    return means


@kernel
def _longest_runs(ordered: Ints, modes: Ints) -> None:
    for q in range(len(ordered)):
        longest = run = 0
        for t in range(ordered.shape[1]):
            run = run + 1 if t > 0 and ordered[q, t] == ordered[q, t - 1] else 1
            if run > longest:
                longest, modes[q] = run, ordered[q, t]


def vote(votes: Matrix) -> Ints:
    """The mode over trees, where ``votes[t, q]`` is the label that tree t gives row q.

    A tie goes to the smallest label. Raises ValueError unless the votes are whole numbers from 0.
    """
    # Sorting needs no table of counts, which one large label would make huge.
    ordered = validate.indices("votes", votes, (None, None)).T.copy()
    ordered.sort()
    modes = np.zeros(len(ordered), dtype=np.int64)
    _longest_runs(ordered, modes)
    return modes


@kernel
def _features(d: int, classifies: bool) -> int:
    if not classifies:
        return max(1, d // 3)
    # Above 2⁵², the rounded root of a number just below a square is that square's root.
    root = int(math.sqrt(d)) + 1
    while root > d // root:
        root -= 1
    return root


def features_classification(d: Whole) -> int:
    """max(1, floor(√d)): how many of d features each split of a classification tree looks at.

    Raises ValueError unless d is a whole number from 1.
    """
    return int(_features(validate.whole("d", d, at_least=1), True))


def features_regression(d: Whole) -> int:
    """max(1, floor(d/3)): how many of d features each split of a regression tree looks at.

    Raises ValueError unless d is a whole number from 1.
    """
    return int(_features(validate.whole("d", d, at_least=1), False))


@kernel
def _in_bag(n: int) -> float:
    # The power as written would multiply the rounding of 1 − 1/n by n.
    return 1.0 if n == 1 else -math.expm1(n * math.log1p(-1 / n))


def in_bag_probability(n: Whole) -> float:
    """1 − (1 − 1/n)ⁿ: the chance that a bootstrap sample of n rows holds a given row.

    Raises ValueError unless n is a whole number from 1.
    """
    return float(_in_bag(validate.whole("n", n, at_least=1)))
