"""The exact tree grower under trees, forests and boosting.

Sort once, then grow any number of trees, from any number of threads::

    columns = sort_columns(X)
    tree, leaf = grow(columns, y, weights, "gini", max_depth=None, features=3, seed=seed)
    votes = tree.value[tree.leaves(query)]

Each split numbers the rows afresh. So a node's rows are ``start:stop`` of ``members[depth % 2]``,
and however large X is, a small node's share a few cache lines.

Nothing here validates: X, y, the weights and the query come from `validate`, or are as sound.
"""

from collections.abc import Callable

import numpy as np

from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.lean import lean_kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._numerics.scales import unit_scale
from mlcanon.reference._shared.tree.columns import MISSING, ROW, Columns, select
from mlcanon.reference._shared.tree.describe import larger
from mlcanon.reference._shared.tree.draw import scrambled
from mlcanon.reference._shared.tree.impurity import CRITERIA, Criterion
from mlcanon.reference._shared.tree.limits import NO_LIMITS, Limits, pruned
from mlcanon.reference._shared.tree.nodes import Tree
from mlcanon.reference._shared.tree.schedule import Workspace, grow_all
from mlcanon.reference._shared.tree.settle import most_descendants
from mlcanon.reference._shared.tree.state import (
    INDEX,
    TARGET,
    WEIGHT,
    Deck,
    Links,
    Node,
    Notes,
    Scan,
    Settings,
)

# Sorting a node's rows by one feature costs as much as handing down the order of this many.
SORT_COST = 3


@lean_kernel
def _enlist(
    y: Floats, weights: Floats, numbers: Ints, members: Floats
) -> tuple[float, float, float]:
    """Number the rows with weight, and list the target, the weight and the index of each.

    A row without weight is written too, so `members` needs room for one more. It returns the
    units of their targets and weights, and their weight in that unit.
    """
    count = 0
    largest = heaviest = total = 0.0
    for row in range(len(y)):
        at, counts = np.uint64(count), weights[row] > 0
        numbers[row] = count if counts else -1
        members[at, TARGET], members[at, WEIGHT], members[at, INDEX] = y[row], weights[row], row
        largest, heaviest = larger(abs(y[row]) * counts, largest), larger(weights[row], heaviest)
        count += counts
    unit = unit_scale(heaviest)
    for row in range(len(y)):
        total += weights[row] * unit
    return unit_scale(largest), unit, total


@lean_kernel
def _close_gaps(left: Ints, leaf: Ints, number: Ints, used: Ints) -> int:
    """List the numbers that are `used`, and count the nodes afresh in `left` and `leaf`."""
    count, number[-1] = 0, -1
    for old in range(len(left)):
        number[old], used[np.uint64(count)] = count, old
        count += left[old] != 0
    for new in range(count):
        left[new] = number[left[used[new]]]
    for row in range(len(leaf) if count < len(left) else 0):
        leaf[row] = number[leaf[row]]
    return count


def _key(seed: int) -> int:
    """32 bits that depend on all 64 of the seed's."""
    return scrambled(scrambled(seed >> 32) ^ seed & ROW)


def _orders(columns: Columns, numbers: Ints, count: int, settings: Settings) -> tuple[Ints, Ints]:
    """The root's order, and room for that of the other nodes."""
    shared = columns.order
    # A search rotates the features that have missing values.
    rotates = columns.missing and (shared[:, -1] | ROW == MISSING).any()
    if count < len(numbers) or settings.sorts or rotates:
        order = np.empty((settings.features if settings.sorts else len(shared), count), np.int64)
        if not settings.sorts:
            select(shared, numbers, order)
        return order, order
    return shared, np.empty_like(shared) if settings.max_depth > 1 else shared


def grow(
    columns: Columns,
    y: Floats | Ints,
    weights: Floats | Ints,
    criterion: Criterion,
    *,
    max_depth: int | None = None,
    features: int | None = None,
    seed: int = 0,
    split_pure: bool = False,
    min_leaf_rows: int = 1,
    min_child_weight: float = 0.0,
    l2: float | None = None,
    limits: Limits = NO_LIMITS,
    report: Callable[[int], None] = lambda settled: None,
) -> tuple[Tree, Ints]:
    """Grow a tree, and return it with the leaf of each row, which is −1 for a row of no weight.

    y holds finite targets, or labels from 0 of which some may be absent. The weights are finite,
    not negative and not all zero; the counts of a bootstrap are such weights. Each split looks at
    `features` features, drawn with `seed` from those that vary in the node, and of equal gains the
    first drawn is taken. By default it looks at all, in their order. A pure node is split only
    under `split_pure`. `report` hears how many rows are in leaves.

    Each side of a split has `min_leaf_rows` rows with weight, and weighs `min_child_weight`. For
    squared_error with an `l2`, even of 0, each leaf's value costs ½·l2·value² and a split must
    lower the sum of costs and halved squared errors.
    """
    d, n = columns.order.shape
    targets = readonly(np.ascontiguousarray(y, dtype=np.float64))
    masses = readonly(np.ascontiguousarray(weights, dtype=np.float64))
    count = int(np.count_nonzero(masses > 0))
    classes = 0 if criterion == "squared_error" else int(targets.max()) + 1
    # Until the rows reach their leaves, `leaf` holds their first numbers.
    members, leaf = np.empty((2, count + 1, 3)), np.empty(n, dtype=np.int64)
    scale, unit, total = _enlist(targets, masses, leaf, members[0])
    depth = min(count, int(limits.max_leaves or count)) - 1
    settings = Settings(
        criterion=CRITERIA.index(criterion),
        max_depth=depth if max_depth is None else min(max_depth, depth),
        split_pure=split_pure,
        must_gain=l2 is not None,
        min_leaf_rows=min_leaf_rows,
        min_split_rows=int(limits.min_split_rows),
        min_child_weight=min_child_weight,
        min_leaf_share=float(limits.min_leaf_share),
        l2=l2 or 0.0,
        features=features or d,
        shuffles=features is not None,
        sorts=SORT_COST * (features or d) <= d,
        scale=1.0 if classes else scale,
        unit=unit,
        total=total,
    )
    first, order = _orders(columns, leaf, count, settings)
    places = columns.places if settings.sorts else order  # which is then not read
    terms, codes = np.empty((count, 2)), np.empty(count, np.uint32)
    capacity = 1 + most_descendants(count, settings.max_depth)
    feature, left = np.empty(capacity, dtype=np.int64), np.zeros(capacity, dtype=np.int64)
    threshold, impurity, value, risk = np.empty((4, capacity))
    missing_left = np.zeros(capacity, dtype=np.bool_)

    def workspace(node: Node) -> Workspace:
        size, (lines, drawn) = node.stop - node.start, np.empty((2, d), dtype=np.int64)
        stack = np.empty((min(size, settings.max_depth + 1), len(node)), dtype=np.int64)
        stack[0] = node
        bits, earlier = np.zeros((2, (n >> 6) + 1), np.int64)
        sorting = np.empty(size, np.int64), bits, np.zeros((n >> 11) + 1, np.int64), earlier
        code_of, label_of = np.full((2, classes), -1, np.int64)
        return (
            Scan(first, order, terms, codes, np.empty(classes), lines),
            Notes(members, code_of, label_of, np.zeros((classes, 4)), impurity, value, risk),
            Deck(np.arange(d, dtype=np.int64), drawn, places, *sorting),
            Links(columns.X, members, drawn, stack, feature, threshold, missing_left, left, leaf),
        )

    key = _key(seed) if settings.shuffles else 0
    root = Node(number=0, start=0, stop=count, depth=0, free=1, key=key)
    grow_all(root, len(order), settings, workspace, report)
    number, used = np.empty((2, capacity + 1), dtype=np.int64)
    used = used[: _close_gaps(left, leaf, number, used)]
    sides = missing_left[used] if columns.missing else None
    arrays = feature[used], threshold[used], left[: len(used)], impurity[used], value[used]
    tree = Tree(*arrays, sides, risk[used], settings.scale)
    prunes = limits.min_gain or limits.leaf_cost or limits.max_leaves
    return pruned(tree, leaf, limits) if prunes else (tree, leaf)
