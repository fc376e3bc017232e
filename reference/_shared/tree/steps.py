"""The steps that grow one node: `describe` it, `search` its features, and `settle` it.

Each split numbers the rows afresh. So a node's rows are ``start:stop`` of ``members[depth % 2]``,
and however large X is, a small node's share a few cache lines.
"""

from typing import TypeAlias

import numpy as np

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._shared.tree.columns import ROW, Rows
from mlcanon.reference._shared.tree.impurity import GINI, MISCLASSIFICATION, SQUARED_ERROR, impurity
from mlcanon.reference._shared.tree.search import (
    describe_classes,
    describe_targets,
    scan_classes,
    scan_sums,
)

# The criterion, the depth of the deepest leaves, the number of features to draw, and `split_pure`.
Settings: TypeAlias = tuple[int, int, int, bool]
# An entry of the stack: a node's index, its slice and its depth.
Node: TypeAlias = tuple[int, int, int, int]
# A node's weight, its sum of terms, and its number of classes, which is 0 for regression.
Summary: TypeAlias = tuple[float, float, int]
# The stack's height, the number of nodes, and the number of rows in leaves.
State: TypeAlias = tuple[int, int, int]
# The arrays that a search reads, and those that only the other two steps use.
Scan: TypeAlias = tuple[Ints, Floats, Rows, Floats, Ints]
Notes: TypeAlias = tuple[Floats, Ints, Ints, Floats, Floats]
Links: TypeAlias = tuple[Floats, Floats, Ints, Ints, Floats, Ints, Ints]


@kernel
def describe(
    at: Node, settings: Settings, scan: Scan, notes: Notes, random: np.random.Generator
) -> tuple[Summary, int]:
    """Record the node's value and impurity. Draw the features to search, and count them."""
    node, start, stop, depth = at
    criterion, max_depth, features, split_pure = settings
    order, terms, codes, totals, drawn = scan
    members, book, deck, impurities, values = notes
    here = members[depth % 2]
    if criterion == SQUARED_ERROR:
        total, moment, mean, variance, pure = describe_targets(here, start, stop, terms)
        values[node], impurities[node], present = mean, variance, len(totals)
    else:
        total, moment, mode, present = describe_classes(
            here, start, stop, terms, codes, book, totals
        )
        values[node], impurities[node] = mode, impurity(totals, present, criterion)
        pure = present == 1

    d, count = len(order), 0
    wanted = features if depth < max_depth and (split_pure or not pure) else 0
    for k in range(d):
        if count == wanted:
            break
        if features < d:
            other = k + int(random.random() * (d - k))
            deck[k], deck[other] = deck[other], deck[k]
        drawn[count] = f = deck[k]
        count += order[f, start] | ROW != order[f, stop - 1] | ROW
    return (total, moment, present), count


@kernel
def search(
    at: Node, criterion: int, scan: Scan, summary: Summary, first: int, last: int, scratch: Floats
) -> tuple[float, int, int]:
    """The best score, feature and cut among ``first:last`` of the features drawn. No cut is 0."""
    _, start, stop, _ = at
    order, terms, codes, totals, drawn = scan
    total, moment, present = summary
    errors = criterion == MISCLASSIFICATION
    one_sum = criterion == SQUARED_ERROR or (present <= 2 and (criterion == GINI or errors))
    best, chosen, cut = -1.0, 0, 0
    for k in range(first, last):
        f = drawn[k]
        if one_sum:
            best, found = scan_sums(order, f, start, stop, terms, total, moment, errors, best)
        else:
            best, found = scan_classes(
                order, f, start, stop, terms, codes, totals, present,
                scratch, total, moment, criterion, best,
            )  # fmt: skip
        if found > 0:
            chosen, cut = f, found
    return best, chosen, cut


@kernel
def settle(
    at: Node, feature: int, cut: int, order: Ints, numbers: Rows, links: Links, state: State
) -> State:
    """Make the top node a leaf, or else stack its children and give its rows new `numbers`."""
    node, start, stop, depth = at
    X, members, stack, features, thresholds, lefts, leaf = links
    height, nodes, settled = state
    here, below = depth & 1, ~depth & 1
    rows = range(np.uint64(start), np.uint64(stop))
    if cut == 0:
        features[node], thresholds[node], lefts[node] = -1, 0.0, -1
        for i in rows:
            leaf[int(members[here, i, 2])] = node
        return height - 1, nodes, settled + (stop - start)
    for i in rows:
        row = order[feature, i] & ROW
        numbers[row] = i
        for k in range(3):
            members[below, i, k] = members[here, row, k]
    low = X[int(members[below, cut - 1, 2]), feature]
    high = X[int(members[below, cut, 2]), feature]
    # Halving first cannot overflow. Between adjacent floats the middle may round upward.
    middle = 0.5 * low + 0.5 * high
    thresholds[node] = middle if low <= middle < high else low
    features[node], lefts[node] = feature, nodes
    # The right child takes the node's place, and keeps its stop.
    stack[height - 1, 0], stack[height - 1, 1], stack[height - 1, 3] = nodes + 1, cut, depth + 1
    stack[height, 0], stack[height, 1] = nodes, start
    stack[height, 2], stack[height, 3] = cut, depth + 1
    return height + 1, nodes + 2, settled
