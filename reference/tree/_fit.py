"""The best split of one node, and a whole tree."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.frozen import Frozen, readonly
from mlcanon.reference._core.progress import Progress
from mlcanon.reference._core.stored import Stored
from mlcanon.reference._core.types import Bools, Floats, Ints, Matrix, Vector, Whole
from mlcanon.reference._numerics.scales import unit_scales
from mlcanon.reference._shared.tree.columns import Columns, sort_columns
from mlcanon.reference._shared.tree.grow import grow
from mlcanon.reference._shared.tree.impurity import CRITERIA, Criterion, rescaled, variance_between
from mlcanon.reference._shared.tree.inputs import checked_rows
from mlcanon.reference._shared.tree.limits import NO_LIMITS, Limits, checked_limits
from mlcanon.reference._shared.tree.nodes import Tree, importances
from mlcanon.reference.tree._formulas import gain_of


@dataclass(frozen=True)
class Split(Stored):
    """Rows with ``x[feature] <= threshold`` go left, and under `missing_left` those with NaN.

    `gain` is in the criterion's own units.
    """

    feature: int
    threshold: float
    gain: float
    missing_left: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Model(Frozen):
    """A fitted tree. Its arrays are by node, and the root is node 0.

    Rows with ``x[feature] <= threshold`` go to the child `left`, as do those with NaN where
    `missing_left`, and the others to `right`. At a leaf `feature`, `left` and `right` are −1 and
    `threshold` is 0. `impurity` is the criterion's: the variance for squared_error, and the entropy
    for gain_ratio. A query may hold NaN if the tree was fitted with `missing`.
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

    @property
    def missing_left(self) -> Bools:
        """Whether each node sends NaN left. It is all False in a tree fitted without `missing`."""
        sides = self._tree.missing_left
        return readonly(np.zeros(len(self.left), dtype=np.bool_)) if sides is None else sides

    @property
    def importances(self) -> Floats:
        """Each feature's share of the falls in `impurity`, each times its node's weight.

        They are all 0 if nothing is gained.
        """
        return importances([self._tree], self._width)

    def leaves(self, query: Matrix) -> Ints:
        """The node at which each row ends."""
        missing = self._tree.missing_left is not None
        return self._tree.leaves(checked_rows("query", query, missing, self._width))

    def labels(self, query: Matrix) -> Ints:
        """The heaviest class in each row's leaf. Raises ValueError for a regression tree."""
        self._class_shares("labels")
        return self._tree.value[self.leaves(query)].astype(np.int64)

    def probabilities(self, query: Matrix) -> Floats:
        """The classes' shares in each row's leaf. Raises ValueError for a regression tree."""
        return self._class_shares("probabilities")[self.leaves(query)]

    def predictions(self, query: Matrix) -> Floats:
        """The weighted mean of each row's leaf. Raises ValueError for a classification tree."""
        if self._shares is not None:
            raise ValueError(
                "a classification tree has no predictions: call labels or probabilities, "
                "or fit with criterion='squared_error'"
            )
        return self._tree.value[self.leaves(query)]

    def _class_shares(self, output: str) -> Floats:
        if self._shares is None:
            raise ValueError(f"a tree fitted with squared_error has no {output}: call predictions")
        return self._shares


def _leaf_shares(leaf: Ints, y: Floats, weights: Floats, nodes: int, classes: int) -> Floats:
    """Nodes × classes, with zeros for an inner node. Each leaf has its own unit of weight."""
    leaf, heaviest = np.maximum(leaf, 0), np.zeros(nodes)  # a row in no leaf has no weight
    np.maximum.at(heaviest, leaf, weights)
    masses, shares = weights * unit_scales(heaviest)[leaf], np.zeros((nodes, classes))
    np.add.at(shares.reshape(-1), leaf * classes + y.astype(np.int64), masses)
    np.divide(shares, shares.sum(axis=1)[:, None], out=shares, where=heaviest[:, None] > 0)
    return shares


def _training_data(
    X: Matrix, y: Vector, criterion: Criterion, sample_weight: Vector | None, missing: Whole
) -> tuple[Columns, Floats, Floats, int]:
    """X sorted, y, the weights, and the number of classes, which is 0 for regression."""
    validate.word("criterion", criterion, CRITERIA)
    takes_nan = bool(validate.whole("missing", missing, at_most=1))
    rows = checked_rows("X", X, takes_nan)
    classifies = criterion != "squared_error"
    targets, classes = validate.targets(y, len(rows), classifies, "criterion='squared_error'")
    weights = validate.sample_weight(sample_weight, len(rows))
    return sort_columns(rows, takes_nan), targets, weights, classes


def best_split(
    X: Matrix,
    y: Vector,
    criterion: Criterion = "gini",
    sample_weight: Vector | None = None,
    min_leaf_rows: Whole = 1,
    missing: Whole = False,
) -> Split:
    """The split x ≤ t that gains the most, even if that is nothing.

    y holds labels 0 … K−1, or any numbers for squared_error, whose gain is the variance
    reduction. A weight counts like that many copies of its row, except that each side needs
    `min_leaf_rows` rows with weight, however heavy. The threshold lies midway between two values of
    rows with weight. Of equal gains the lowest feature and threshold are taken.

    With `missing`, X may hold NaN. All such rows go to the side that gains more, and to the right
    in a tie. The threshold is infinite where it is best to part them from the others. If the
    feature has none with weight, `missing_left` tells whether the left side is the heavier.

    Raises ValueError for invalid input, or if no split is allowed.
    """
    least = validate.whole("min_leaf_rows", min_leaf_rows, at_least=1)
    columns, targets, weights, classes = _training_data(X, y, criterion, sample_weight, missing)
    stump, leaf = grow(
        columns, targets, weights, criterion, max_depth=1, split_pure=True, min_leaf_rows=least
    )
    if stump.left[0] < 0:
        few = f"none leaves min_leaf_rows = {least} rows with weight on both sides"
        raise ValueError(
            f"X has no split: {few if least > 1 else 'all its rows with weight are equal'}"
        )
    kept = leaf >= 0
    side, targets, weights = leaf[kept] - 1, targets[kept], weights[kept]
    if criterion == "squared_error":
        gain = variance_between(targets, weights, side)
    else:
        cells = (side * classes + targets).astype(np.int64)
        counts = np.bincount(cells, rescaled(weights), 2 * classes).reshape(2, classes)
        gain = gain_of(counts, CRITERIA.index(criterion))
    missing_left = stump.missing_left is not None and bool(stump.missing_left[0])
    return Split(int(stump.feature[0]), float(stump.threshold[0]), gain, missing_left)


def fit(
    X: Matrix,
    y: Vector,
    criterion: Criterion = "gini",
    max_depth: Whole | None = None,
    sample_weight: Vector | None = None,
    min_leaf_rows: Whole = 1,
    missing: Whole = False,
    *,
    features: Whole | None = None,
    seed: Whole = 0,
    limits: Limits = NO_LIMITS,
    progress: bool = False,
) -> Model:
    """Grow a tree by taking the `best_split` of every node, with no binning and no pruning.

    A node is a leaf only if it is pure, no split is allowed, or it lies at `max_depth`; the root
    has depth 0 and None sets no limit. So a split of zero gain is taken, and XOR is learnt. Rows
    of zero weight are ignored. With `missing`, X and the queries may hold NaN.

    With `features`, each split is the best among so many, drawn with `seed` from those that vary in
    its node, and of equal splits the first drawn is taken. So d breaks ties at random. `limits`
    stop or prune the tree sooner.

    Time is O(d·n·(log n + depth)). Without a limit misclassification and gain_ratio tend to split
    off few rows at a time, so that the depth grows with n.

    Raises ValueError for invalid input.
    """
    depth = None if max_depth is None else validate.whole("max_depth", max_depth)
    least = validate.whole("min_leaf_rows", min_leaf_rows, at_least=1)
    columns, targets, weights, classes = _training_data(X, y, criterion, sample_weight, missing)
    d = len(columns.order)
    if features is not None:
        features = validate.whole("features", features, at_least=1, at_most=d)
    with Progress("tree.fit", enabled=progress, total=int(np.count_nonzero(weights))) as shown:
        tree, leaf = grow(
            columns,
            targets,
            weights,
            criterion,
            max_depth=depth,
            features=features,
            seed=validate.whole("seed", seed),
            min_leaf_rows=least,
            limits=checked_limits(limits),
            report=lambda settled: shown.update(settled, "rows in leaves"),
        )
    shares = _leaf_shares(leaf, targets, weights, len(tree.left), classes) if classes else None
    right = np.where(tree.left < 0, -1, tree.left + 1)
    arrays = tree.feature, tree.threshold, tree.left, right, tree.impurity
    return Model(*arrays, tree, d, shares)
