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
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._numerics.scales import unit_scale
from mlcanon.reference._shared.tree.columns import MISSING, ROW, Columns, select
from mlcanon.reference._shared.tree.draw import DIGIT
from mlcanon.reference._shared.tree.impurity import CRITERIA, Criterion
from mlcanon.reference._shared.tree.lean import lean_kernel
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
SORT_COST = 4
_NO_RANKS = np.empty((0, 0), dtype=np.uint32)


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
        largest, heaviest = max(largest, abs(y[row]) * counts), max(heaviest, weights[row])
        count += counts
    unit = unit_scale(heaviest)
    for row in range(len(y)):
        total += weights[row] * unit
    return unit_scale(largest), unit, total


def _orders(columns: Columns, numbers: Ints, count: int, settings: Settings) -> tuple[Ints, Ints]:
    """The root's order, and room for that of the other nodes."""
    shared = columns.order
    # A search rotates the features that have missing values.
    if count < len(numbers) or settings.sorts or (shared[:, -1] | ROW == MISSING).any():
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
    seed: int | np.random.SeedSequence = 0,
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
    ranks = columns.ranks if settings.sorts else _NO_RANKS
    terms, codes = np.empty((count, 2)), np.empty(count, np.uint32)
    capacity = 1 + most_descendants(count, settings.max_depth)
    feature, left = np.empty(capacity, dtype=np.int64), np.zeros(capacity, dtype=np.int64)
    threshold, impurity, value, risk = np.empty((4, capacity))
    missing_left = np.zeros(capacity, dtype=np.bool_)

    def workspace(node: Node) -> Workspace:
        size, (lines, drawn) = node.stop - node.start, np.empty((2, d), dtype=np.int64)
        stack = np.empty((min(size, settings.max_depth + 1), len(node)), dtype=np.int64)
        stack[0] = node
        buckets, spare = np.empty(1 << DIGIT, np.uint32), np.empty(size, np.int64)
        code_of, label_of = np.full((2, classes), -1, np.int64)
        return (
            Scan(first, order, terms, codes, np.empty(classes), lines),
            Notes(members, code_of, label_of, impurity, value, risk),
            Deck(np.arange(d, dtype=np.int64), drawn, ranks, buckets, spare),
            Links(columns.X, members, drawn, stack, feature, threshold, missing_left, left, leaf),
        )

    key = np.random.PCG64(seed).random_raw() & ROW if settings.shuffles else 0
    root = Node(number=0, start=0, stop=count, depth=0, free=1, key=key)
    grow_all(root, len(order), settings, workspace, report)
    used = np.flatnonzero(left)
    if len(used) < capacity:  # close the gaps. The last place keeps −1 as it is.
        number = np.empty(capacity + 1, dtype=np.int64)
        number[used], number[-1] = np.arange(len(used)), -1
        left, leaf = number[left[used]], number[leaf]
    sides = missing_left[used] if columns.missing else None
    arrays = feature[used], threshold[used], left, impurity[used], value[used]
    return pruned(Tree(*arrays, sides, risk[used], settings.scale), leaf, limits)
