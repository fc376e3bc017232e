"""The steps that grow one node: `describe` it, `search` its features, and `settle` it.

Each split numbers the rows afresh. So a node's rows are ``start:stop`` of ``members[depth % 2]``,
and however large X is, a small node's share a few cache lines.
"""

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
from mlcanon.reference._shared.tree.state import (
    INDEX,
    Links,
    Node,
    Notes,
    Scan,
    Settings,
    State,
    Summary,
)


@kernel
def describe(
    node: Node, settings: Settings, scan: Scan, notes: Notes, random: np.random.Generator
) -> tuple[float, float, int, int]:
    """Record the node's value and impurity, and draw the features to search. Give a `Summary`."""
    here, order, deck = notes.members[node.depth % 2], scan.order, notes.deck
    if settings.criterion == SQUARED_ERROR:
        total, moment, value, spread, pure = describe_targets(here, node, scan.terms)
        present = len(scan.totals)
    else:
        total, moment, value, present = describe_classes(here, node, scan, notes)
        spread = impurity(scan.totals[:present], settings.criterion)
        pure = present == 1
    notes.value[node.number], notes.impurity[node.number] = value, spread

    d, count = len(order), 0
    splits = node.depth < settings.max_depth and (settings.split_pure or not pure)
    for k in range(d if splits else 0):
        if count == settings.features:
            break
        if settings.features < d:
            other = k + int(random.random() * (d - k))
            deck[k], deck[other] = deck[other], deck[k]
        scan.features[count] = f = deck[k]
        count += order[f, node.start] | ROW != order[f, node.stop - 1] | ROW
    return total, moment, present, count


@kernel
def search(
    node: Node, criterion: int, scan: Scan, summary: Summary, first: int, last: int, scratch: Floats
) -> tuple[float, int, int]:
    """The best score, feature and cut among ``first:last`` of the features drawn. No cut is 0."""
    errors = criterion == MISCLASSIFICATION
    one_sum = criterion == SQUARED_ERROR or (summary.present <= 2 and (criterion == GINI or errors))
    order, terms, features = scan.order, scan.terms, scan.features
    best, chosen, cut = -1.0, 0, 0
    for k in range(first, last):
        f = features[k]
        if one_sum:
            best, found = scan_sums(node, f, order, terms, summary, errors, best)
        else:
            best, found = scan_classes(node, f, scan, summary, criterion, scratch, best)
        if found > 0:
            chosen, cut = f, found
    return best, chosen, cut


@kernel
def settle(
    node: Node, feature: int, cut: int, order: Ints, numbers: Rows, links: Links, state: State
) -> tuple[int, int, int]:
    """Make the top node a leaf, or else stack its children and give its rows new `numbers`.

    It returns the next `State`.
    """
    at, members = node.number, links.members
    here, below = node.depth & 1, ~node.depth & 1
    rows = range(np.uint64(node.start), np.uint64(node.stop))
    if cut == 0:
        links.feature[at], links.threshold[at], links.left[at] = -1, 0.0, -1
        for i in rows:
            links.leaf[int(members[here, i, INDEX])] = at
        return state.height - 1, state.nodes, state.settled + (node.stop - node.start)

    for i in rows:
        row = order[feature, i] & ROW
        numbers[row] = i
        for k in range(3):
            members[below, i, k] = members[here, row, k]
    low = links.X[int(members[below, cut - 1, INDEX]), feature]
    high = links.X[int(members[below, cut, INDEX]), feature]
    # Halving first cannot overflow. Between adjacent floats the middle may round upward.
    middle = 0.5 * low + 0.5 * high
    links.threshold[at] = middle if low <= middle < high else low
    links.feature[at], links.left[at] = feature, state.nodes

    # The right child takes the node's place.
    left = Node(state.nodes, node.start, cut, node.depth + 1)
    right = Node(state.nodes + 1, cut, node.stop, node.depth + 1)
    for k in range(len(node)):
        links.stack[state.height - 1, k], links.stack[state.height, k] = right[k], left[k]
    return state.height + 1, state.nodes + 2, state.settled
