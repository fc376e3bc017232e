"""Impurities of a node, and what a split gains."""

from __future__ import annotations

import math

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Matrix, Vector
from mlcanon.reference._numerics.sums import kahan
from mlcanon.reference._shared.tree.impurity import (
    ENTROPY,
    GAIN_RATIO,
    GINI,
    MISCLASSIFICATION,
    gain,
    impurity,
    rescaled,
    variance_between,
)


@kernel
def _of_shares(p: Floats, criterion: int) -> float:
    total, lost = (0.0 if criterion == ENTROPY else 1.0), 0.0
    for share in p:
        if criterion == MISCLASSIFICATION:
            total = min(total, 1 - share)
        elif share > 0:
            term = -share * (share if criterion == GINI else math.log2(share))
            total, lost = kahan(total, lost, term)
    # Shares that sum to 1 only up to rounding could give a negative impurity.
    return float(max(total, 0.0))


def entropy(p: Vector) -> float:
    """The entropy −Σ pₖ·log₂ pₖ of a node, in bits, with 0·log 0 = 0.

    Raises ValueError unless the shares p are non-negative and sum to 1.
    """
    return float(_of_shares(validate.simplex("p", p), ENTROPY))


def gini(p: Vector) -> float:
    """The Gini impurity 1 − Σ pₖ² of a node.

    Raises ValueError unless the shares p are non-negative and sum to 1.
    """
    return float(_of_shares(validate.simplex("p", p), GINI))


def misclassification(p: Vector) -> float:
    """The error rate 1 − max pₖ of a node.

    Raises ValueError unless the shares p are non-negative and sum to 1.
    """
    return float(_of_shares(validate.simplex("p", p), MISCLASSIFICATION))


def _table(counts: Matrix) -> Floats:
    table = validate.non_negative("counts", validate.matrix("counts", counts))
    if not table.any():
        raise ValueError("counts must not be all zero")
    return rescaled(table)


def gain_of(counts: Matrix, criterion: int) -> float:
    """What a split with these counts gains under one of the four criteria for classes."""
    table = _table(counts)
    by_child, by_class = table.sum(axis=1), table.sum(axis=0)
    fall = float(gain(table, by_child, by_class, np.zeros_like(table), criterion))
    if criterion != GAIN_RATIO:
        return fall
    if np.count_nonzero(by_child) < 2:
        raise ValueError("counts must have two non-empty children, or the gain ratio is 0/0")
    return min(fall / float(impurity(by_child, ENTROPY)), 1.0)


def information_gain(counts: Matrix) -> float:
    """H(S) − Σ (nᵥ/n)·H(Sᵥ) in bits, where ``counts[v, k]`` is the weight of class k in child v.

    A child may be empty. Raises ValueError if a count is negative, or all are zero.
    """
    return gain_of(counts, ENTROPY)


def gini_reduction(counts: Matrix) -> float:
    """G(S) − Σ (nᵥ/n)·G(Sᵥ), where ``counts[v, k]`` is the weight of class k in child v.

    A child may be empty. Raises ValueError if a count is negative, or all are zero.
    """
    return gain_of(counts, GINI)


def split_information(counts: Matrix) -> float:
    """The entropy −Σ (nᵥ/n)·log₂(nᵥ/n) of the children's sizes, which are the rows' sums.

    Raises ValueError if a count is negative, or all are zero.
    """
    return float(impurity(_table(counts).sum(axis=1), ENTROPY))


def gain_ratio(counts: Matrix) -> float:
    """The information gain divided by the split information.

    Raises ValueError if a count is negative, or fewer than two children are non-empty.
    """
    return gain_of(counts, GAIN_RATIO)


def variance_reduction(y: Vector, child: Vector) -> float:
    """Var(y) − Σ (nᵥ/n)·Var(y in child v), with divisor n, where row i goes to ``child[i]``.

    A child may be empty. Raises ValueError unless child holds a whole number from 0 for each row.
    """
    targets = validate.vector("y", y)
    groups = validate.indices("child", child, targets.shape)
    if groups.max() >= len(groups):
        groups = np.unique(groups, return_inverse=True)[1].astype(np.int64)
    return variance_between(targets, np.ones(len(targets)), groups)
