"""The exact tree grower under trees, forests and boosting.

Sort once, then grow any number of trees, from any number of threads::

    columns = sort_columns(X)
    tree, leaf = grow(columns, y, weights, "gini", max_depth=None, features=3, seed=seed)
    votes = tree.value[tree.leaves(query)]

Each split numbers the rows afresh. So a node's rows are ``start:stop`` of ``members[depth % 2]``,
and however large X is, a small node's share a few cache lines.

Nothing here validates: X, y, the weights and the query come from `validate`, or are as sound.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from mlcanon.reference._core import threads
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._numerics.scales import unit_scale
from mlcanon.reference._shared.tree.columns import (
    MISSING,
    ROW,
    Columns,
    Rows,
    partition,
    select,
)
from mlcanon.reference._shared.tree.describe import describe
from mlcanon.reference._shared.tree.impurity import CRITERIA, Criterion
from mlcanon.reference._shared.tree.limits import NO_LIMITS, Limits, pruned
from mlcanon.reference._shared.tree.nodes import Tree
from mlcanon.reference._shared.tree.search import TIE, search
from mlcanon.reference._shared.tree.state import (
    INDEX,
    TARGET,
    WEIGHT,
    Choice,
    Links,
    Node,
    Notes,
    Scan,
    Settings,
    State,
    Summary,
)

# The kernel returns to Python after about this many cells of X, so that Ctrl-C is heard.
SLICE_WORK = 1 << 22
# The operations that a scan or a partition spends on a cell.
CELL_WORK = 8
# Making a generator takes as long as a small stump, and most trees draw nothing.
_UNUSED = np.random.default_rng(0)


@kernel
def _enlist(
    y: Floats, weights: Floats, numbers: Ints, members: Floats
) -> tuple[float, float, float]:
    """Number the rows with weight, and list the target, the weight and the index of each.

    A row without weight is written too, so `members` needs room for one more. It returns the
    units of their targets and weights, and their weight in that unit.
    """
    count = 0
    for row in range(len(y)):
        numbers[row] = count if weights[row] > 0 else -1
        members[count, TARGET], members[count, WEIGHT] = y[row], weights[row]
        members[count, INDEX] = row
        count += weights[row] > 0
    largest = heaviest = total = 0.0
    for row in range(count):
        largest = max(largest, abs(members[row, TARGET]))
        heaviest = max(heaviest, members[row, WEIGHT])
    unit = unit_scale(heaviest)
    for row in range(count):
        total += members[row, WEIGHT] * unit
    return unit_scale(largest), unit, total


@kernel
def settle(
    node: Node, choice: Choice, order: Ints, numbers: Rows, links: Links, state: State
) -> tuple[int, int, int]:
    """Make the top node a leaf, or else stack its children and give its rows new `numbers`.

    It returns the next `State`.
    """
    at, members, (_, feature, cut, moved) = node.number, links.members, choice
    here, below = node.depth & 1, ~node.depth & 1
    rows, size = range(np.uint64(node.start), np.uint64(node.stop)), node.stop - node.start
    if cut == 0:
        links.feature[at], links.threshold[at], links.left[at] = -1, 0.0, -1
        for i in rows:
            links.leaf[int(members[here, i, INDEX])] = at
        return state.height - 1, state.nodes, state.settled + (node.stop - node.start)

    lead = 0.0
    for i in rows:
        place = np.int64(i) - moved
        row = order[feature, place if place >= node.start else place + size] & ROW
        numbers[row] = i
        for k in range(3):
            members[below, i, k] = members[here, row, k]
        lead += members[below, i, WEIGHT] * (1.0 if np.int64(i) < cut else -1.0)
    # If no row here is missing, a query that is joins the heavier child.
    is_complete = order[feature, node.stop - 1] | ROW != MISSING
    links.missing_left[at] = (moved > 0) | (is_complete & (lead > 0))
    low = links.X[int(members[below, cut - 1, INDEX]), feature]
    high = links.X[int(members[below, cut, INDEX]), feature]
    # Halving first cannot overflow. Between adjacent floats the middle may round upward.
    middle = 0.5 * low + 0.5 * high
    threshold = middle if low <= middle < high else low
    links.threshold[at] = math.inf if math.isnan(high) else threshold
    links.feature[at], links.left[at] = feature, state.nodes

    # The right child takes the node's place.
    left = Node(state.nodes, node.start, cut, node.depth + 1)
    right = Node(state.nodes + 1, cut, node.stop, node.depth + 1)
    for k in range(len(node)):
        links.stack[state.height - 1, k], links.stack[state.height, k] = right[k], left[k]
    return state.height + 1, state.nodes + 2, state.settled


def _grow_one(
    settings: Settings, scan: Scan, notes: Notes, links: Links, random: Generator, state: State
) -> State:
    """Take one node from the stack. If it is large, threads share its features."""
    node = Node(*links.stack[state.height - 1].tolist())
    size, order, codes = node.stop - node.start, scan.order, scan.codes
    summary = Summary(*describe(node, settings, scan, notes, random))

    def search_some(first: int, last: int) -> Choice:
        scratch = np.empty(2 * len(scan.totals))
        return Choice(*search(node, settings, scan, summary, first, last, scratch))

    def partition_some(first: int, last: int) -> None:
        spare = np.empty(size, np.int64)
        partition(order[first:last], node.start, best.cut, node.stop, codes, spare)

    best, *others = threads.over_blocks(search_some, summary.drawn, CELL_WORK * size)
    for other in others:
        if other.score > best.score * (1 + TIE) and other.cut > 0:
            best = other
    state = State(*settle(node, best, order, codes, links, state))
    if best.cut > 0 and node.depth + 1 < settings.max_depth:
        threads.over_blocks(partition_some, len(order), CELL_WORK * size)
    return state


@kernel
def _grow_small(
    settings: Settings,
    scan: Scan,
    notes: Notes,
    links: Links,
    random: Generator,
    state: State,
    scratch: Floats,
    spare: Ints,
    large: int,
    budget: int,
) -> tuple[int, int, int]:
    """Repeat `_grow_one` until the stack is empty, a node is large, or the budget is spent."""
    order, codes, stack = scan.order, scan.codes, links.stack
    first = int(np.int64(0))  # a literal is a type of its own, and would compile the search again
    while state.height > 0 and budget > 0:
        top = state.height - 1
        node = Node(stack[top, 0], stack[top, 1], stack[top, 2], stack[top, 3])
        if node.stop - node.start >= large:
            break
        budget -= (node.stop - node.start) * len(order)
        summary = Summary(*describe(node, settings, scan, notes, random))
        best = Choice(0.0, 0, 0, 0)
        if summary.drawn > 0:  # half of the nodes are leaves, and a call counts references
            best = Choice(*search(node, settings, scan, summary, first, summary.drawn, scratch))
        state = State(*settle(node, best, order, codes, links, state))
        if best.cut > 0 and node.depth + 1 < settings.max_depth:
            partition(order, node.start, best.cut, node.stop, codes, spare)
    return state.height, state.nodes, state.settled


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
    `features` features, drawn with `seed` from those that vary in the node, and of equal gains
    the first drawn is taken. By default it looks at all, in their order.
    A pure node is split only under `split_pure`. `report` hears how many rows are in leaves.

    Each side of a split has `min_leaf_rows` rows with weight. It also weighs `min_child_weight`.
    For squared_error with an `l2`, even of 0, each leaf's value costs ½·l2·value² and a split
    must lower the sum of costs and halved squared errors.
    """
    d, n = columns.order.shape
    targets = readonly(np.ascontiguousarray(y, dtype=np.float64))
    masses = readonly(np.ascontiguousarray(weights, dtype=np.float64))
    count = int(np.count_nonzero(masses > 0))
    depth = count - 1 if max_depth is None else min(max_depth, count - 1)
    if limits.max_leaves is not None:
        depth = min(depth, int(limits.max_leaves) - 1)
    # Until the rows reach their leaves, `leaf` holds their first numbers.
    members, leaf = np.empty((2, count + 1, 3)), np.empty(n, dtype=np.int64)
    scale, unit, total = _enlist(targets, masses, leaf, members[0])
    if count < n:
        order: Ints = np.empty((d, count), dtype=np.int64)
        select(columns.order, leaf, order)
    else:
        # A stump partitions nothing, so it can share the order unless it rotates it.
        order = columns.order.copy() if depth > 1 or columns.missing else columns.order
    classes = 0 if criterion == "squared_error" else int(targets.max()) + 1

    stack = np.empty((depth + 1, 4), dtype=np.int64)
    stack[0] = Node(number=0, start=0, stop=count, depth=0)
    capacity = 2 * min(count, 2 ** min(depth, 32)) - 1
    feature, left = np.empty((2, capacity), dtype=np.int64)
    threshold, impurity, value, risk = np.empty((4, capacity))
    missing_left = np.zeros(capacity, dtype=np.bool_)
    terms, codes, totals = np.empty((count, 2)), np.empty(count, np.uint32), np.empty(classes)
    deck, (code_of, label_of) = np.arange(d, dtype=np.int64), np.full((2, classes), -1, np.int64)
    scan = Scan(order, terms, codes, totals, np.empty_like(deck))
    notes = Notes(members, code_of, label_of, deck, impurity, value, risk)
    links = Links(columns.X, members, stack, feature, threshold, missing_left, left, leaf)
    scratch, spare = np.empty(2 * classes), np.empty(count, dtype=np.int64)
    settings = Settings(
        *(CRITERIA.index(criterion), depth, features or d, split_pure),
        *(l2 is not None, min_leaf_rows, min_child_weight, l2 or 0.0),
        *(int(limits.min_split_rows), float(limits.min_leaf_share), features is not None),
        *(1.0 if classes else scale, unit, total),
    )
    random = _UNUSED if features is None else np.random.default_rng(seed)
    common = settings, scan, notes, links, random

    large = 2 * threads.BLOCK_WORK // (CELL_WORK * d)
    state = State(height=1, nodes=1, settled=0)
    while state.height > 0:
        state = State(*_grow_small(*common, state, scratch, spare, large, SLICE_WORK))
        if state.height > 0:
            state = _grow_one(*common, state)
        report(state.settled)
    used = slice(state.nodes)
    arrays = feature[used], threshold[used], left[used], impurity[used], value[used]
    sides = missing_left[used] if columns.missing else None
    return pruned(Tree(*arrays, sides, risk[used], settings.scale), leaf, limits)
