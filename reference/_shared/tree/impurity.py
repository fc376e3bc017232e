"""Impurities and gains of weighted class counts, in forms that subtract no large terms.

A gain is written as a sum of non-negative terms, not as parent minus children. So it is never
negative, and keeps its digits when a node is nearly pure or a child is very light.
"""

import math
from typing import Literal, TypeAlias, get_args

import numpy as np

from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._numerics.choices import largest
from mlcanon.reference._numerics.scales import scale_of

Criterion: TypeAlias = Literal[
    "entropy", "gini", "misclassification", "gain_ratio", "squared_error"
]
CRITERIA: tuple[str, ...] = get_args(Criterion)
ENTROPY, GINI, MISCLASSIFICATION, GAIN_RATIO, SQUARED_ERROR = range(5)

LN2 = math.log(2)

# The least weight, relative to the heaviest, that is kept as it is. A lighter one is raised to
# this, so that a positive weight never becomes 0 and a ratio of two sums never overflows.
LEAST_WEIGHT = 2.0**-960


@kernel
def impurity(totals: Floats, criterion: int) -> float:
    """The impurity of a node whose classes weigh these totals. Entropy is in bits."""
    major = largest(totals)
    rest = 0.0
    for k in range(len(totals)):
        if k != major:
            rest += totals[k]
    total = totals[major] + rest
    # 1 − p of the largest class comes from the others, because the subtraction would cancel.
    error: float = rest / total
    if criterion == MISCLASSIFICATION or rest == 0:
        return error
    result = (1 - error) * (error if criterion == GINI else -math.log1p(-error) / LN2)
    for k in range(len(totals)):
        p = totals[k] / total
        if k != major and p > 0:
            result += p * (1 - p if criterion == GINI else -math.log2(p))
    return result


@kernel
def divergence(p: float, q: float, gap: float) -> float:
    """p·ln(p/q) − (p − q), which is never negative, given an accurate gap p − q."""
    if abs(gap) < 0.5 * q:
        return max((q + gap) * math.log1p(gap / q) - gap, 0.0)
    return p * math.log(p / q) - gap if p > 0 else q


def rescaled(weights: Floats) -> Floats:
    """Weights in a unit in which their sum cannot overflow. A positive one stays positive."""
    return np.where(weights > 0, np.maximum(weights * scale_of(weights), LEAST_WEIGHT), 0.0)


@kernel
def gain(table: Floats, by_child: Floats, by_class: Floats, gaps: Floats, criterion: int) -> float:
    """The fall in impurity, as the mean distance of the children's shares from the node's.

    The table comes with its sums by child and by class, and `gaps` is zeros of the same shape.
    """
    children, classes = table.shape
    heavy, major = largest(by_child), largest(by_class)
    total = 0.0
    for v in range(children):
        total += by_child[v]
    # The gaps between the shares sum to 0 over classes, and with weights over children. Those of
    # the largest class and child would cancel the most, so they come from the others.
    for v in range(children):
        for k in range(classes):
            if v != heavy and k != major and by_child[v] > 0:
                gap = table[v, k] / by_child[v] - by_class[k] / total
                balance = gap * (by_child[v] / by_child[heavy])
                gaps[v, k] = gap
                gaps[v, major] -= gap
                gaps[heavy, k] -= balance
                gaps[heavy, major] += balance
    result = 0.0
    for v in range(children):
        if by_child[v] == 0:
            continue
        distance = 0.0
        for k in range(classes):
            p = table[v, k] / by_child[v]
            if criterion == GINI:
                distance += gaps[v, k] * gaps[v, k]
            elif criterion == MISCLASSIFICATION:
                distance = max(distance, (table[v, k] - table[v, major]) / by_child[v])
            else:
                distance += divergence(p, by_class[k] / total, gaps[v, k]) / LN2
        result += by_child[v] / total * distance
    return result


@kernel
def _variance_of_means(
    y: Floats, weights: Floats, child: Ints, centre: float, sizes: Floats, sums: Floats
) -> float:
    # The first round finds the mean, and the second measures from it.
    shift = total = 0.0
    for _ in range(2):
        centre += shift
        shift = total = 0.0
        for v in range(len(sizes)):
            sizes[v] = sums[v] = 0.0
        for i in range(len(y)):
            sizes[child[i]] += weights[i]
            sums[child[i]] += weights[i] * (y[i] - centre)
        for v in range(len(sizes)):
            total += sizes[v]
            shift += sums[v]
        shift /= total
    result = 0.0
    for v in range(len(sizes)):
        if sizes[v] > 0:
            gap = sums[v] / sizes[v] - shift
            result += sizes[v] / total * gap * gap
    return result


def variance_between(y: Floats, weights: Floats, child: Ints) -> float:
    """The weighted variance of the children's means, which is the variance reduction."""
    scale = scale_of(y)
    scaled = y * scale
    sizes, sums = np.empty((2, int(child.max()) + 1))
    start = float(scaled[weights.argmax()])
    variance = _variance_of_means(scaled, rescaled(weights), readonly(child), start, sizes, sums)
    return float(variance) / scale / scale
