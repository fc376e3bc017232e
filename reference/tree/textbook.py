"""Classification and regression trees (CART), grown by the split that gains most.

The targets Y have one row for each row of X: a class as a one-hot row, or a number in one column.
A leaf's mean is then its class shares, or its prediction.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints

CRITERIA = ("entropy", "gain_ratio", "gini", "misclassification", "squared_error")
ENTROPY, GAIN_RATIO, GINI, MISCLASSIFICATION, SQUARED_ERROR = range(5)


@dataclass
class Node:
    mean: Floats
    impurity: float
    feature: int = -1
    threshold: float = 0.0
    children: tuple["Node", ...] = ()


@kernel
def bits(p: float) -> float:
    return float(-p * np.log2(p)) if p > 0 else 0.0


@kernel
def impurity(sums: Floats, weight: float, criterion: int) -> float:
    """From Σ weight·Y and Σ weight. A variance lacks its mean of Y², which no split changes."""
    entropy = squares = largest = 0.0
    for total in sums:
        p = total / weight
        entropy, squares, largest = entropy + bits(p), squares + p * p, max(largest, p)
    return (entropy, entropy, 1 - squares, 1 - largest, -squares)[criterion]


@kernel
def best_cut(x: Floats, sums: Floats, weights: Floats, criterion: int) -> tuple[float, float]:
    """The best gain and threshold for sorted values x, from the running sums up to each."""
    whole, best, threshold = weights[-1], -np.inf, 0.0
    for i in range(len(x) - 1):
        if x[i] == x[i + 1]:
            continue
        left, right = weights[i], whole - weights[i]
        gain = impurity(sums[-1], whole, criterion)
        gain -= left / whole * impurity(sums[i], left, criterion)
        gain -= right / whole * impurity(sums[-1] - sums[i], right, criterion)
        if criterion == GAIN_RATIO:
            gain /= bits(left / whole) + bits(right / whole)
        if gain > best:
            middle = (x[i] + x[i + 1]) / 2  # between adjacent floats, it may round up
            best, threshold = gain, middle if middle < x[i + 1] else x[i]
    return best, threshold


def split(X: Floats, Y: Floats, weights: Floats, criterion: int) -> tuple[float, int, float]:
    """The gain, feature and threshold of a best split. The gain is −∞ if all rows are equal."""
    if criterion == SQUARED_ERROR:  # or an offset would be squared
        Y = Y - np.average(Y, axis=0, weights=weights)
    best = -np.inf, -1, 0.0
    for feature in range(X.shape[1]):
        order = X[:, feature].argsort()
        sums = np.cumsum(weights[order, None] * Y[order], axis=0)
        gain, threshold = best_cut(X[order, feature], sums, weights[order].cumsum(), criterion)
        best = max(best, (gain, feature, threshold))
    return best


def grow(
    X: Floats,
    Y: Floats,
    weights: Floats,
    criterion: int,
    depth: int,
    choose: Callable[[Floats], Ints] = lambda X: np.arange(X.shape[1]),
) -> Node:
    """Split until `depth` or purity. `choose` gives the features that a node may try."""
    X, Y, weights = X[weights > 0], Y[weights > 0], weights[weights > 0]
    mean = np.average(Y, axis=0, weights=weights)
    node = Node(mean, impurity(mean, 1.0, criterion))
    if criterion == SQUARED_ERROR:
        node.impurity = np.average((Y - mean)[:, 0] ** 2, weights=weights)
    if depth == 0 or (Y[0] == Y).all() or (X[0] == X).all():
        return node
    features = choose(X)
    _, chosen, node.threshold = split(X[:, features], Y, weights, criterion)
    node.feature = int(features[chosen])
    left = X[:, node.feature] <= node.threshold
    sides = weights * left, weights * ~left
    node.children = tuple(grow(X, Y, side, criterion, depth - 1, choose) for side in sides)
    return node


def predict(root: Node, query: Floats) -> Floats:
    """The mean of each row's leaf."""
    means = []
    for x in query:
        node = root
        while node.children:
            node = node.children[int(x[node.feature] > node.threshold)]
        means.append(node.mean)
    return np.array(means)


def targets(y: Floats, regression: bool) -> Floats:
    return y[:, None] if regression else 1.0 * (y[:, None] == np.arange(y.max() + 1))


def best_split(X: Floats, y: Floats, criterion: str, sample_weight: Floats) -> dict[str, object]:
    kept, Y = sample_weight > 0, targets(y, criterion == "squared_error")
    found = split(X[kept], Y[kept], sample_weight[kept], CRITERIA.index(criterion))
    return dict(zip(("gain", "feature", "threshold"), found, strict=True))


def fit(
    X: Floats, y: Floats, criterion: str, max_depth: int, query: Floats, sample_weight: Floats
) -> dict[str, object]:
    regression = criterion == "squared_error"
    root = grow(X, targets(y, regression), sample_weight, CRITERIA.index(criterion), max_depth)
    nodes, left = [root], []
    for node in nodes:  # the list grows, level by level
        left.append(len(nodes) if node.children else -1)
        nodes += node.children
    arrays: dict[str, object] = {
        "feature": [node.feature for node in nodes],
        "threshold": [node.threshold for node in nodes],
        "left": left,
        "right": [-1 if child < 0 else child + 1 for child in left],
        "impurity": [node.impurity for node in nodes],
    }
    means = predict(root, query)
    if regression:
        return arrays | {"predictions": means[:, 0]}
    return arrays | {"probabilities": means, "labels": means.argmax(axis=1)}
