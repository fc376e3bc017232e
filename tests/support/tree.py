"""Plain trees that take every legal choice at random, and can be given faults."""

from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np
from scipy.special import xlogy

NODE_ARRAYS = ("feature", "threshold", "left", "right")


class Split(NamedTuple):
    gain: float
    feature: int
    low: float
    high: float


def chance(*arrays):
    """A generator that depends on the inputs alone."""
    return np.random.default_rng([crc32(array.tobytes()) for array in arrays])


def entropy(p):
    return -xlogy(p, p).sum(axis=-1) / p.dtype.type(np.log(2))


def gini(p):
    return (p * (1 - p)).sum(axis=-1)


def misclassification(p):
    return p.sum(axis=-1) - p.max(axis=-1)


IMPURITIES = {one.__name__: one for one in (entropy, gini, misclassification)}
IMPURITIES["gain_ratio"] = entropy


def value(y, masses, classes):
    """The mean, or the class shares, under each row of masses."""
    sums = masses @ (np.eye(classes, dtype=masses.dtype)[y] if classes else y[:, None])
    return sums / masses.sum(axis=-1, keepdims=True)


def impurity(y, masses, criterion):
    if criterion != "squared_error":
        return IMPURITIES[criterion](value(y, masses, y.max() + 1))
    return (masses * (y - value(y, masses, 0)) ** 2).sum(axis=-1) / masses.sum(axis=-1)


def distinct_values(X):
    """Each cut as a feature, the values on either side, and the rows that go left."""
    for feature, column in enumerate(X.T):
        for low, high in pairwise(np.unique(column)):
            yield feature, low, high, column <= low


def ranked_splits(X, y, criterion, weights, cuts=distinct_values, impurity=impurity):
    """The best first, and ties in any order. Every row has weight."""
    if not (found := list(cuts(X))):
        return []
    left = np.array([cut[3] for cut in found])
    sides = np.stack([left, ~left], axis=1) * weights
    parts = sides.sum(axis=2) / weights.sum()
    gains = impurity(y, weights, criterion) - (parts * impurity(y, sides, criterion)).sum(axis=1)
    if criterion == "gain_ratio":
        gains = gains / entropy(parts)
    order = np.lexsort([chance(X, y).random(len(found)), -gains])
    return [Split(gains[at], *found[at][:3]) for at in order]


def anywhere(low, high, random):
    middle = low + (high - low) / 2
    return [low, np.nextafter(high, low), middle if middle < high else low][random.integers(3)]


def _weights(X, sample_weight):
    return np.ones(len(X), X.dtype) if sample_weight is None else sample_weight


def best_split(X, y, criterion, sample_weight=None, *, splits=ranked_splits, place=anywhere):
    weights = _weights(X, sample_weight)
    kept = weights > 0
    gain, feature, low, high = splits(X[kept], y[kept], criterion, weights[kept])[0]
    return {"feature": feature, "threshold": place(low, high, chance(X)), "gain": gain}


def tree(
    X,
    y,
    criterion,
    max_depth,
    query,
    sample_weight=None,
    *,
    splits=ranked_splits,
    place=anywhere,
    value=value,
    goes_left=np.less_equal,
):
    """Breadth first, the right child before the left, and at times with splits of no gain."""
    weights, random = _weights(X, sample_weight), chance(X, query)
    classes = 0 if criterion == "squared_error" else y.max() + 1
    values, eager = np.zeros((len(query), max(classes, 1)), X.dtype), random.integers(4) == 0
    nodes, pending = [], [(weights > 0, np.ones(len(query), bool), 0)]
    for rows, asked, depth in pending:
        own = X[rows], y[rows], criterion, weights[rows]
        ranked = splits(*own) if depth < max_depth and rows.sum() > 1 else []
        if ranked and (eager or ranked[0].gain > 0):
            _, feature, low, high = ranked[0]
            threshold, child = place(low, high, random), len(pending)
            nodes.append(
                (feature, threshold, child + 1, child, impurity(y[rows], own[3], criterion))
            )
            left, asked_left = X[:, feature] <= low, goes_left(query[:, feature], threshold)
            pending.append((rows & ~left, asked & ~asked_left, depth + 1))
            pending.append((rows & left, asked & asked_left, depth + 1))
        else:
            nodes.append((np.nan, np.nan, -1, 99, np.nan))
            values[asked] = value(y[rows], weights[rows], classes)
    arrays = dict(zip((*NODE_ARRAYS, "impurity"), np.array(nodes, float).T, strict=True))
    if not classes:
        return {**arrays, "predictions": values[:, 0]}
    return {**arrays, "probabilities": values, "labels": y.max() - values[:, ::-1].argmax(axis=1)}


def reduction(impurity, counts):
    counts = counts[counts.any(axis=1)]
    sizes = counts.sum(axis=1)
    children = sizes @ impurity(counts / sizes[:, None])
    return impurity(counts.sum(axis=0) / sizes.sum()) - children / sizes.sum()


def split_information(counts):
    return entropy(counts.sum(axis=1) / counts.sum())


def variance_reduction(y, child, variance=np.var):
    parts = (y[child == v] for v in np.unique(child))
    return variance(y) - sum(len(part) * variance(part) for part in parts) / len(y)


FORMULAS = {
    "tree.entropy": entropy,
    "tree.gini": gini,
    "tree.misclassification": misclassification,
    "tree.information_gain": lambda counts: reduction(entropy, counts),
    "tree.gini_reduction": lambda counts: reduction(gini, counts),
    "tree.split_information": split_information,
    "tree.gain_ratio": lambda counts: reduction(entropy, counts) / split_information(counts),
    "tree.variance_reduction": variance_reduction,
}
