"""The end of a node's turn: it becomes a leaf, or its rows are shared out to its children."""

import math

import numpy as np

from mlcanon.reference._core.lean import inlined_kernel, lean_kernel
from mlcanon.reference._shared.tree.columns import MISSING, ROW
from mlcanon.reference._shared.tree.draw import scrambled
from mlcanon.reference._shared.tree.state import INDEX, WEIGHT, Choice, Links, Node, Scan


@lean_kernel
def most_descendants(rows: int, levels: int) -> int:
    """Each branch has so many numbers set aside, so that branches can grow side by side."""
    return 2 * min(rows, 1 << min(levels, 32)) - 2


@inlined_kernel
def settle(node: Node, choice: Choice, max_depth: int, scan: Scan, links: Links, below: int) -> int:
    """Make the node a leaf, or else stack its children and put its rows' new numbers in `codes`.

    The stack holds `below` other nodes, and its new height is returned.
    """
    at, numbers, (_, draw, cut, moved) = node.number, scan.codes, choice
    here, there = links.members[node.depth & 1], links.members[~node.depth & 1]
    rows, size = range(np.uint64(node.start), np.uint64(node.stop)), node.stop - node.start
    if cut == 0:
        links.feature[at], links.threshold[at], links.left[at] = -1, 0.0, -1
        for i in rows:
            links.leaf[np.uint64(int(here[i, INDEX]))] = at
        return below

    feature, entries = (
        links.drawn[draw],
        (scan.order if node.depth else scan.first)[scan.lines[draw]],
    )
    lead = 0.0
    for i in rows:
        place = np.int64(i) - moved
        row = entries[np.uint64(place if place >= node.start else place + size)] & ROW
        numbers[row] = i
        for k in range(3):
            there[i, k] = here[row, k]
        lead += there[i, WEIGHT] * (1.0 if np.int64(i) < cut else -1.0)
    # If no row here is missing, a query that is joins the heavier child.
    is_complete = entries[node.stop - 1] | ROW != MISSING
    links.missing_left[at] = (moved > 0) | (is_complete & (lead > 0))
    low = links.X[int(there[cut - 1, INDEX]), feature]
    high = links.X[int(there[cut, INDEX]), feature]
    # Halving first cannot overflow. Between adjacent floats the middle may round upward.
    middle = 0.5 * low + 0.5 * high
    threshold = middle if low <= middle < high else low
    links.threshold[at] = math.inf if math.isnan(high) else threshold
    links.feature[at], links.left[at] = feature, node.free

    left = Node(
        node.free, node.start, cut, node.depth + 1, node.free + 2, scrambled(~node.key & ROW)
    )
    free = left.free + most_descendants(cut - node.start, max_depth - left.depth)
    right = Node(node.free + 1, cut, node.stop, left.depth, free, scrambled(~node.key & ROW ^ 1))
    for k in range(len(node)):
        links.stack[below, k], links.stack[below + 1, k] = right[k], left[k]
    return below + 2
