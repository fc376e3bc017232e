"""The exact tree grower under trees, forests and boosting.

Sort once, then grow any number of trees, from any number of threads::

    columns = sort_columns(X)
    tree, leaf = grow(columns, y, weights, "gini", max_depth=None, features=3, seed=seed)
    votes = tree.value[tree.leaves(query)]

Nothing here validates: X, y, the weights and the query come from `validate`, or are as sound.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.frozen import Frozen, readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference.tree import _impurity
from mlcanon.reference.tree._impurity import GINI, MISCLASSIFICATION, SQUARED_ERROR
from mlcanon.reference.tree._search import (
    Rows,
    describe_classes,
    describe_targets,
    scan_classes,
    scan_sums,
)

Criterion: TypeAlias = Literal[
    "entropy", "gini", "misclassification", "gain_ratio", "squared_error"
]
CRITERIA = {
    "entropy": _impurity.ENTROPY,
    "gini": GINI,
    "misclassification": MISCLASSIFICATION,
    "gain_ratio": _impurity.GAIN_RATIO,
    "squared_error": SQUARED_ERROR,
}

# The kernel returns to Python after about this many cells of X, so that Ctrl-C is heard.
SLICE_WORK = 1 << 24


@dataclass(frozen=True, eq=False)
class Columns:
    """X transposed, and the rows in the order of each feature. Growing a tree changes neither."""

    values: Floats
    order: Rows


@dataclass(frozen=True, eq=False)
class Tree(Frozen):
    """Arrays by node. x ≤ threshold goes to `left`, which is −1 at a leaf, and the rest left + 1.

    `value` is the node's mean, or its mode as a float.
    """

    feature: Ints
    threshold: Floats
    left: Ints
    impurity: Floats
    value: Floats

    def leaves(self, query: Floats) -> Ints:
        """The leaf of each row of a validated matrix that is as wide as X."""
        found = np.empty(len(query), dtype=np.int64)

        def descend(start: int, stop: int) -> None:
            _descend(self.feature, self.threshold, self.left, query[start:stop], found[start:stop])

        threads.over_blocks(descend, len(query), 8 * len(self.left).bit_length())
        return found


@kernel
def _descend(feature: Ints, threshold: Floats, left: Ints, query: Floats, found: Ints) -> None:
    for i in range(len(query)):
        node = 0
        while left[node] >= 0:
            node = left[node] + (query[i, feature[node]] > threshold[node])
        found[i] = node


def sort_columns(X: Floats) -> Columns:
    """Sort each column of a validated matrix."""
    n, d = X.shape
    if n >= 2**32:
        raise ValueError(f"X must have fewer than 2**32 rows, but has {n}")
    values, order = np.empty((d, n)), np.empty((d, n), dtype=np.uint32)

    def transpose(start: int, stop: int) -> None:
        values[:, start:stop] = X[start:stop].T

    def sort(start: int, stop: int) -> None:
        order[start:stop] = np.argsort(values[start:stop])

    threads.over_blocks(transpose, n, 16 * d)
    threads.over_blocks(sort, d, 4 * n * n.bit_length())
    return Columns(readonly(values), order)


@kernel
def _rows_with_weight(order: Rows, weights: Floats, kept: Rows) -> None:
    for f in range(len(order)):
        i = count = np.uint64(0)
        while count < np.uint64(kept.shape[1]):
            row = order[f, i]
            kept[f, count] = row
            count += np.uint64(weights[row] > 0)
            i += np.uint64(1)


@kernel
def _partition(
    order: Rows, values: Floats, feature: int, start: int, cut: int, stop: int, scratch: Rows
) -> None:
    """Bring the left child's rows to the front of every feature's slice, keeping their order."""
    for i in range(start, stop):
        scratch[0, order[feature, i]] = i < cut
    for f in range(len(order)):
        # A constant feature stays constant below, whichever of these rows its slices hold.
        if f == feature or values[f, order[f, start]] == values[f, order[f, stop - 1]]:
            continue
        lefts, rights = np.uint64(start), np.uint64(0)
        for i in range(start, stop):
            # Writing to both sides avoids a branch that would be mispredicted half the time.
            row = order[f, np.uint64(i)]
            goes_left = np.uint64(scratch[0, row])
            order[f, lefts] = scratch[1, rights] = row
            lefts += goes_left
            rights += np.uint64(1) - goes_left
        for i in range(stop - cut):
            order[f, np.uint64(cut + i)] = scratch[1, i]


@kernel
def _grow(
    data: tuple[Floats, Rows, Floats, Floats],
    settings: tuple[int, int, int, bool, int],
    random: np.random.Generator,
    workspace: tuple[Floats, Rows, Rows, Ints, Floats, Floats, Ints, Ints],
    output: tuple[Ints, Floats, Ints, Floats, Floats, Ints],
    state: tuple[int, int, int],
) -> tuple[int, int, int]:
    """Take nodes from the stack until it is empty or the budget is spent.

    The state is the stack's height, the number of nodes and the number of rows in leaves. An
    entry of the stack is a node, its slice, its depth, and a feature whose slice holds its rows.
    """
    values, order, y, weights = data
    criterion, max_depth, features, split_pure, budget = settings
    terms, codes, scratch, book, totals, class_scratch, candidates, stack = workspace
    features_out, thresholds, lefts, impurities, node_values, leaf = output
    height, nodes, settled = state
    d = len(order)
    while height > 0 and budget > 0:
        height -= 1
        node, start, stop = stack[height, 0], stack[height, 1], stack[height, 2]
        depth, rows = stack[height, 3], order[stack[height, 4], start:stop]
        budget -= (stop - start) * d

        if criterion == SQUARED_ERROR:
            total, moment, mean, variance, pure = describe_targets(rows, y, weights, terms)
            node_values[node], impurities[node], present = mean, variance, len(totals)
            one_sum = True
        else:
            total, moment, mode, present = describe_classes(
                rows, y, weights, terms, codes, book, totals
            )
            node_values[node] = mode
            impurities[node] = _impurity.impurity(totals, present, criterion)
            pure = present == 1
            one_sum = present <= 2 and criterion in (GINI, MISCLASSIFICATION)

        best, chosen, cut = -1.0, candidates[0], start
        wanted = features if depth < max_depth and (split_pure or not pure) else 0
        for drawn in range(d):
            if wanted == 0:
                break
            if features < d:
                other = drawn + int(random.random() * (d - drawn))
                candidates[drawn], candidates[other] = candidates[other], candidates[drawn]
            f = candidates[drawn]
            if values[f, order[f, start]] == values[f, order[f, stop - 1]]:
                continue
            wanted -= 1
            if one_sum:
                errors = criterion == MISCLASSIFICATION
                best, found = scan_sums(
                    order, values, f, start, stop, terms, total, moment, errors, best
                )
            else:
                best, found = scan_classes(
                    order, values, f, start, stop, terms, codes, totals, present,
                    class_scratch, total, moment, criterion, best,
                )  # fmt: skip
            if found > 0:
                chosen, cut = f, found

        if cut == start:
            features_out[node], thresholds[node], lefts[node] = -1, 0.0, -1
            for row in rows:
                leaf[row] = node
            settled += stop - start
            continue
        below, above = values[chosen, order[chosen, cut - 1]], values[chosen, order[chosen, cut]]
        # Halving first cannot overflow. Between adjacent floats the middle may round upward.
        middle = 0.5 * below + 0.5 * above
        thresholds[node] = middle if below <= middle < above else below
        features_out[node], lefts[node] = chosen, nodes
        if depth + 1 < max_depth:
            _partition(order, values, chosen, start, cut, stop, scratch)
        for child, first, last in ((nodes + 1, cut, stop), (nodes, start, cut)):
            stack[height, 0], stack[height, 1], stack[height, 2] = child, first, last
            stack[height, 3], stack[height, 4] = depth + 1, chosen
            height += 1
        nodes += 2
    return height, nodes, settled


def grow(
    columns: Columns,
    y: Floats | Ints,
    weights: Floats | Ints,
    criterion: Criterion,
    *,
    max_depth: int | None = None,
    features: int | None = None,
    seed: int | np.random.SeedSequence = 0,
    split_pure: bool = False,
    report: Callable[[int], None] | None = None,
) -> tuple[Tree, Ints]:
    """Grow a tree, and return it with the leaf of each row, which is −1 for a row of no weight.

    y holds finite targets, or labels from 0 of which some may be absent. The weights are finite,
    not negative and not all zero; the counts of a bootstrap are such weights. Each split looks at
    `features` features, drawn with `seed` from those that vary in the node, or by default at all.
    A pure node is split only under `split_pure`. `report` hears how many rows are in leaves.
    """
    d, n = columns.values.shape
    targets = readonly(np.ascontiguousarray(y, dtype=np.float64))
    masses = readonly(np.ascontiguousarray(weights, dtype=np.float64))
    count = int(np.count_nonzero(masses > 0))
    depth = count - 1 if max_depth is None else min(max_depth, count - 1)
    if count < n:
        order: Rows = np.empty((d, count), dtype=np.uint32)
        _rows_with_weight(columns.order, masses, order)
    else:
        # A stump partitions nothing, so it can share the order.
        order = columns.order.copy() if depth > 1 else columns.order
    classes = 0 if criterion == "squared_error" else int(targets.max()) + 1

    stack = np.empty((depth + 1, 5), dtype=np.int64)
    stack[0] = 0, 0, count, 0, 0
    workspace = (
        np.empty((n, 2)),
        np.empty(n, dtype=np.uint32),
        np.empty((2, n), dtype=np.uint32),
        np.full((2, classes), -1, dtype=np.int64),
        np.empty(classes),
        np.empty(2 * classes),
        np.arange(d, dtype=np.int64),
        stack,
    )
    capacity = 2 * min(count, 2 ** min(depth, 32)) - 1
    feature, left = np.empty((2, capacity), dtype=np.int64)
    threshold, impurity, value = np.empty((3, capacity))
    leaf = np.full(n, -1, dtype=np.int64)

    data = columns.values, order, targets, masses
    settings = CRITERIA[criterion], depth, features or d, split_pure, SLICE_WORK
    output = feature, threshold, left, impurity, value, leaf
    random = np.random.default_rng(seed)
    state = 1, 1, 0
    while state[0] > 0:
        state = _grow(data, settings, random, workspace, output, state)
        if report is not None:
            report(state[2])
    used = slice(state[1])
    return Tree(feature[used], threshold[used], left[used], impurity[used], value[used]), leaf
