"""How a forest combines its trees, and how much of the data each tree sees."""

from __future__ import annotations

import math

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Bools, Floats, Ints, Matrix, Whole
from mlcanon.reference._numerics.scales import unit_scale, unit_scales
from mlcanon.reference._numerics.sums import kahan


@kernel
def _column_means(votes: Floats, asked: Bools, means: Floats) -> None:
    """The sum is compensated and cannot overflow, and equal votes give exactly their value."""
    for q in range(len(means)):
        low, high, count = math.inf, -math.inf, 0
        for t in range(len(votes)):
            if asked[t, q]:
                low, high, count = min(low, votes[t, q]), max(high, votes[t, q]), count + 1
        scale = unit_scale(max(-low, high))
        total = lost = 0.0
        for t in range(len(votes)):
            if asked[t, q]:
                total, lost = kahan(total, lost, votes[t, q] * scale)
        means[q] = min(max(total / count / scale, low), high) if count else math.nan


def means_where(votes: Floats, asked: Bools) -> Floats:
    """The mean of each column's votes that are asked for, or NaN if there are none."""
    means = np.empty(votes.shape[1])
    _column_means(readonly(votes), np.ascontiguousarray(asked), means)
    return means


def average(votes: Matrix) -> Floats:
    """The mean over trees, where ``votes[t, q]`` is what tree t predicts for row q.

    Raises ValueError unless votes is a finite, non-empty matrix.
    """
    table = validate.matrix("votes", votes)
    return means_where(table, np.ones(table.shape, dtype=np.bool_))


def out_of_bag_average(votes: Matrix, copies: Matrix) -> Floats:
    """The mean of ``votes[t, q]`` over the trees t that drew no `copies` of row q.

    Raises ValueError unless the copies are whole numbers from 0, with a 0 for every row.
    """
    table = validate.matrix("votes", votes)
    unseen = validate.indices("copies", copies, table.shape) == 0
    if not (some := unseen.any(axis=0)).all():
        raise ValueError(
            f"copies must have a 0 in each column, but column {some.argmin()} has none"
        )
    return means_where(table, unseen)


def importances(gains: Matrix) -> Floats:
    """The mean over trees of each feature's share of ``gains[t]``. A tree with no gain is left out.

    Raises ValueError if a gain is negative, or all are 0.
    """
    table = validate.non_negative("gains", validate.matrix("gains", gains))
    if not table.any():
        raise ValueError("gains must not all be 0")
    table = table[table.any(axis=1)]
    table *= unit_scales(table.max(axis=1, keepdims=True))
    return average(table / table.sum(axis=1, keepdims=True))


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
