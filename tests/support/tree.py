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
    left: np.ndarray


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
    sums = masses @ (y[:, None] == np.arange(classes) if classes else y[:, None])
    return sums / masses.sum(axis=-1, keepdims=True)


def impurity(y, masses, criterion):
    if criterion != "squared_error":
        return IMPURITIES[criterion](value(y, masses, y.max() + 1))
    return (masses * (y - value(y, masses, 0)) ** 2).sum(axis=-1) / masses.sum(axis=-1)


def distinct_values(X):
    """Each cut as a feature, the values on either side, and the rows that go left."""
    for feature, column in enumerate(X.T):
        absent, end = np.isnan(column), X.dtype.type(np.inf)
        values = list(np.unique(column[~absent]))
        for low, high in pairwise([*values, end] if absent.any() else values):
            yield feature, low, high, column <= low
        for low, high in pairwise([-end, *values] if absent.any() else []):
            yield feature, low, high, (column <= low) | absent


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
    return [Split(gains[at], *found[at]) for at in order]


def by_running_sums(X, y, criterion, weights, allowed=lambda cut, rows: True):
    """The same for many rows, one split at a time. Every sum is a plain one in X's dtype."""
    absent = np.isnan(X)
    features = np.append(np.arange(X.shape[1]), np.flatnonzero(absent.any(axis=0)))
    ends = np.where(np.arange(len(features)) < X.shape[1], np.inf, -np.inf).astype(X.dtype)
    table = np.where(absent[:, features], ends, X[:, features])
    order = table.argsort(axis=0)
    values = np.take_along_axis(table, order, axis=0)
    if criterion == "squared_error":
        terms = np.column_stack([weights, weights * (y - value(y, weights, 0))])
    else:
        terms = weights[:, None] * (y[:, None] == np.unique(y))
    terms = terms[order]
    sides = np.stack([terms.cumsum(axis=0)[:-1], terms[::-1].cumsum(axis=0)[-2::-1]])
    if criterion == "squared_error":
        gains = (sides[..., 1] ** 2 / sides[..., 0]).sum(axis=0) / weights.sum()
    else:
        sizes = sides.sum(axis=3)
        parts = sizes / sizes.sum(axis=0)
        children = (parts * IMPURITIES[criterion](sides / sizes[..., None])).sum(axis=0)
        gains = impurity(y, weights, criterion) - children
        if criterion == "gain_ratio":
            gains = gains / entropy(np.moveaxis(parts, 0, -1))
    cuts, columns = ((values[:-1] < values[1:]) & allowed(np.c_[1 : len(X)], len(X))).nonzero()
    for at in np.argsort(-gains[cuts, columns]):
        cut, column = cuts[at], columns[at]
        low, high = values[cut : cut + 2, column]
        yield Split(gains[cut, column], features[column], low, high, table[:, column] <= low)


def search_for(X):
    return ranked_splits if len(X) <= 72 else by_running_sums


def anywhere(low, high, random):
    middle = low + (high - low) / 2
    middle = middle if middle < high or high == np.inf else low
    return [low, np.nextafter(high, low), middle][random.integers(3)]


def enough_rows(split, X, weights, least):
    return min(split.left.sum(), (~split.left).sum()) >= least


def as_trained(split, X, random):
    """Whether the missing go left. Where the node has none, that is free."""
    sides = split.left[np.isnan(X[:, split.feature])]
    return int(sides[0]) if len(sides) else random.integers(2)


def _weights(X, sample_weight):
    return np.ones(len(X), X.dtype) if sample_weight is None else sample_weight


def best_split(
    X,
    y,
    criterion,
    sample_weight=None,
    min_leaf_rows=1,
    missing=0,
    *,
    splits=None,
    place=anywhere,
):
    weights, splits = _weights(X, sample_weight), splits or search_for(X)
    kept = weights > 0
    ranked, random = splits(X[kept], y[kept], criterion, weights[kept]), chance(X)
    best = next(one for one in ranked if enough_rows(one, X, weights, min_leaf_rows))
    answer = {"feature": best.feature, "threshold": place(best.low, best.high, random)}
    side = {"missing_left": as_trained(best, X[kept], random)} if missing else {}
    return {**answer, "gain": best.gain, **side}


def tree(
    X,
    y,
    criterion,
    max_depth,
    query,
    sample_weight=None,
    min_leaf_rows=1,
    missing=0,
    *,
    allows=enough_rows,
    side_of=as_trained,
    side_for_queries=lambda side: side,
    splits=None,
    place=anywhere,
    value=value,
    goes_left=np.less_equal,
):
    """Breadth first, the right child before the left, and at times with splits of no gain."""
    weights, random = _weights(X, sample_weight), chance(X, query)
    classes = 0 if criterion == "squared_error" else y.max() + 1
    values, eager = np.zeros((len(query), max(classes, 1)), X.dtype), random.integers(4) == 0
    nodes, pending = [], [(np.flatnonzero(weights > 0), np.arange(len(query)), 0)]
    splits = splits or search_for(X)
    for rows, asked, depth in pending:
        own = X[rows], y[rows], criterion, weights[rows]
        ranked = splits(*own) if depth < max_depth and len(rows) > 1 else []
        best = next((one for one in ranked if allows(one, own[0], own[3], min_leaf_rows)), None)
        if best and (eager or best.gain > 0):
            threshold, child = place(best.low, best.high, random), len(pending)
            side = side_of(best, X[rows], random) if missing else 0
            mixed = impurity(y[rows], own[3], criterion)
            nodes.append((best.feature, threshold, child + 1, child, mixed, side))
            x, asked_x = X[rows, best.feature], query[asked, best.feature]
            left = np.where(np.isnan(x), side, x <= best.low) > 0
            asked_left = goes_left(asked_x, threshold)
            asked_left[np.isnan(asked_x)] = side_for_queries(side)
            pending.append((rows[~left], asked[~asked_left], depth + 1))
            pending.append((rows[left], asked[asked_left], depth + 1))
        else:
            nodes.append((np.nan, np.nan, -1, 99, np.nan, np.nan))
            values[asked] = value(y[rows], weights[rows], classes)
    names = (*NODE_ARRAYS, "impurity", *["missing_left"] * missing)
    arrays = dict(zip(names, np.array(nodes, float).T, strict=False))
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
