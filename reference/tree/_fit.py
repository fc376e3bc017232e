"""The best split of one node, and a whole tree."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.frozen import Frozen
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.progress import Progress
from mlcanon.reference._core.stored import Stored
from mlcanon.reference._core.types import Floats, Ints, Matrix, Vector, Whole
from mlcanon.reference._numerics.scales import unit_scale
from mlcanon.reference._shared.tree.columns import sort_columns
from mlcanon.reference._shared.tree.grow import grow
from mlcanon.reference._shared.tree.impurity import CRITERIA, Criterion, rescaled, variance_between
from mlcanon.reference._shared.tree.nodes import Tree
from mlcanon.reference.tree._formulas import gain_of


@dataclass(frozen=True)
class Split(Stored):
    """Rows with ``x[feature] <= threshold`` go left. `gain` is in the criterion's own units."""

    feature: int
    threshold: float
    gain: float


@dataclass(frozen=True, eq=False, repr=False)
class Model(Frozen):
    """A fitted tree. Its arrays are by node, and the root is node 0.

    Rows with ``x[feature] <= threshold`` go to the child `left`, and the others to `right`. At a
    leaf `feature`, `left` and `right` are −1 and `threshold` is 0. `impurity` is the criterion's:
    the variance for squared_error, and the entropy for gain_ratio.
    """

    feature: Ints
    threshold: Floats
    left: Ints
    right: Ints
    impurity: Floats
    _tree: Tree
    _width: int
    _shares: Floats | None

    def __repr__(self) -> str:
        task = "regression" if self._shares is None else f"{self._shares.shape[1]} classes"
        return f"<tree.Model: {len(self.left)} nodes, {self._width} features, {task}>"

    def labels(self, query: Matrix) -> Ints:
        """The heaviest class in each row's leaf. Raises ValueError for a regression tree."""
        self._class_shares("labels")
        return self._tree.value[self._leaves(query)].astype(np.int64)

    def probabilities(self, query: Matrix) -> Floats:
        """The classes' shares in each row's leaf. Raises ValueError for a regression tree."""
        return self._class_shares("probabilities")[self._leaves(query)]

    def predictions(self, query: Matrix) -> Floats:
        """The weighted mean of each row's leaf. Raises ValueError for a classification tree."""
        if self._shares is not None:
            raise ValueError(
                "a classification tree has no predictions: call labels or probabilities, "
                "or fit with criterion='squared_error'"
            )
        return self._tree.value[self._leaves(query)]

    def _class_shares(self, output: str) -> Floats:
        if self._shares is None:
            raise ValueError(f"a tree fitted with squared_error has no {output}: call predictions")
        return self._shares

    def _leaves(self, query: Matrix) -> Ints:
        return self._tree.leaves(validate.matrix("query", query, columns=self._width))


@kernel
def _leaf_shares(leaf: Ints, y: Floats, weights: Floats, shares: Floats) -> None:
    """Fill the leaves' rows of a table of zeros. Each leaf has its own unit of weight."""
    heaviest, totals = np.zeros(len(shares)), np.zeros(len(shares))
    for i in range(len(leaf)):
        if leaf[i] >= 0:
            heaviest[leaf[i]] = max(heaviest[leaf[i]], weights[i])
    for i in range(len(leaf)):
        if leaf[i] >= 0:
            shares[leaf[i], int(y[i])] += weights[i] * unit_scale(heaviest[leaf[i]])
    for node in range(len(shares)):
        if heaviest[node] > 0:
            for k in range(shares.shape[1]):
                totals[node] += shares[node, k]
            for k in range(shares.shape[1]):
                shares[node, k] /= totals[node]


def _training_data(
    X: Matrix, y: Vector, criterion: Criterion, sample_weight: Vector | None
) -> tuple[Floats, Floats, Floats, int]:
    """X, y, the weights, and the number of classes, which is 0 for regression."""
    validate.word("criterion", criterion, CRITERIA)
    rows = validate.matrix("X", X)
    classifies = criterion != "squared_error"
    targets, classes = validate.targets(y, len(rows), classifies, "criterion='squared_error'")
    return rows, targets, validate.sample_weight(sample_weight, len(rows)), classes


def best_split(
    X: Matrix, y: Vector, criterion: Criterion = "gini", sample_weight: Vector | None = None
) -> Split:
    """The split x ≤ t that gains the most, even if that is nothing.

    y holds labels 0 … K−1, or any numbers for squared_error, whose gain is the variance
    reduction. A weight counts like that many copies of its row. The threshold lies midway between
    two values of rows with weight. Of equal gains the lowest feature and threshold are taken.

    Raises ValueError for invalid input, or if all the rows with weight are equal.
    """
    rows, targets, weights, classes = _training_data(X, y, criterion, sample_weight)
    stump, leaf = grow(
        sort_columns(rows), targets, weights, criterion, max_depth=1, split_pure=True
    )
    if stump.left[0] < 0:
        raise ValueError("X has no split: all its rows with weight are equal")
    kept = leaf >= 0
    side, targets, weights = leaf[kept] - 1, targets[kept], weights[kept]
    if criterion == "squared_error":
        gain = variance_between(targets, weights, side)
    else:
        cells = (side * classes + targets).astype(np.int64)
        counts = np.bincount(cells, rescaled(weights), 2 * classes).reshape(2, classes)
        gain = gain_of(counts, CRITERIA.index(criterion))
    return Split(int(stump.feature[0]), float(stump.threshold[0]), gain)


def fit(
    X: Matrix,
    y: Vector,
    criterion: Criterion = "gini",
    max_depth: Whole | None = None,
    sample_weight: Vector | None = None,
    *,
    progress: bool = False,
) -> Model:
    """Grow a tree by taking the `best_split` of every node, with no binning and no pruning.

    A node is a leaf only if it is pure, its rows are equal, or it lies at `max_depth`; the root
    has depth 0 and None sets no limit. So a split of zero gain is taken, and XOR is learnt. Rows
    of zero weight are ignored. Time is O(d·n·(log n + depth)). Without a limit misclassification
    and gain_ratio tend to split off few rows at a time, so that the depth grows with n.

    Raises ValueError for invalid input.
    """
    rows, targets, weights, classes = _training_data(X, y, criterion, sample_weight)
    depth = None if max_depth is None else validate.whole("max_depth", max_depth)
    with Progress("tree.fit", enabled=progress, total=int(np.count_nonzero(weights))) as shown:
        tree, leaf = grow(
            sort_columns(rows),
            targets,
            weights,
            criterion,
            max_depth=depth,
            report=lambda settled: shown.update(settled, "rows in leaves"),
        )
    shares = None
    if classes:
        shares = np.zeros((len(tree.left), classes))
        _leaf_shares(leaf, targets, weights, shares)
    right = np.where(tree.left < 0, -1, tree.left + 1)
    return Model(
        tree.feature, tree.threshold, tree.left, right, tree.impurity, tree, rows.shape[1], shares
    )
