"""The order in which nodes take their turns, and how threads share them.

Threads share the features of a large node. Below the large nodes, each takes whole branches.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.lean import lean_kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference._shared.tree.columns import partition
from mlcanon.reference._shared.tree.describe import describe
from mlcanon.reference._shared.tree.search import search
from mlcanon.reference._shared.tree.settle import settle
from mlcanon.reference._shared.tree.state import (
    Choice,
    Deck,
    Links,
    Node,
    Notes,
    Scan,
    Settings,
    Summary,
)
from mlcanon.reference._shared.tree.sums import TIE

# The arrays for one thread's work on one node and its branch. The node is alone on the stack.
Workspace: TypeAlias = tuple[Scan, Notes, Deck, Links]

# The kernel returns to Python after about this many cells of X, so that Ctrl-C is heard.
SLICE_WORK = 1 << 21
# The operations that a scan or a partition spends on a cell.
CELL_WORK = 6


@lean_kernel
def _hands_down(node: Node, cut: int, settings: Settings) -> bool:
    return cut > 0 and node.depth + 1 < settings.max_depth and not settings.sorts


def _grow_large(
    node: Node, settings: Settings, scan: Scan, notes: Notes, deck: Deck, links: Links
) -> int:
    """Give one node its turn, and return the height of the stack."""
    size, source = node.stop - node.start, scan.order if node.depth else scan.first
    summary = Summary(*describe(node, settings, scan, notes, deck))

    def search_some(first: int, last: int) -> Choice:
        scratch = np.empty(2 * len(scan.totals))
        return Choice(*search(node, settings, scan, summary, first, last, scratch))

    def partition_some(first: int, last: int) -> None:
        part, spare = slice(first, last), np.empty(size, np.int64)
        partition(
            source[part], scan.order[part], node.start, best.cut, node.stop, scan.codes, spare
        )

    best, *others = threads.over_blocks(search_some, summary.drawn, CELL_WORK * size)
    for other in others:
        if other.score > best.score * (1 + TIE):
            best = other
    height = settle(node, best, settings.max_depth, scan, links, 0)
    if _hands_down(node, best.cut, settings):
        threads.over_blocks(partition_some, len(source), CELL_WORK * size)
    return height


@lean_kernel
def _grow_small(
    settings: Settings,
    scan: Scan,
    notes: Notes,
    deck: Deck,
    links: Links,
    scratch: Floats,
    budget: int,
) -> int:
    """Do the same for the top node of the stack, until that is empty or the budget is spent."""
    stack, height = links.stack, 1
    first = int(np.int64(0))  # a literal is a type of its own, and would compile the search again
    while height > 0 and budget > 0:
        top = stack[height - 1]
        node = Node(top[0], top[1], top[2], top[3], top[4], top[5])
        budget -= (node.stop - node.start) * len(scan.order)
        summary = Summary(*describe(node, settings, scan, notes, deck))
        best = Choice(0.0, 0, 0, 0)
        if summary.drawn > 0:  # half of the nodes are leaves, and the call has many arguments
            best = Choice(*search(node, settings, scan, summary, first, summary.drawn, scratch))
        height = settle(node, best, settings.max_depth, scan, links, height - 1)
        if _hands_down(node, best.cut, settings):
            source = scan.order if node.depth else scan.first
            partition(source, scan.order, node.start, best.cut, node.stop, scan.codes, deck.keys)
    return height


def grow_all(
    root: Node,
    width: int,
    settings: Settings,
    workspace: Callable[[Node], Workspace],
    report: Callable[[int], None],
) -> None:
    """Grow from the root, with an order of `width` features. `report` hears the rows in leaves."""

    def size(node: Node) -> int:
        return node.stop - node.start

    def is_large(node: Node) -> bool:
        return CELL_WORK * size(node) * width >= 2 * threads.BLOCK_WORK

    def advance(node: Node) -> list[Node]:
        scan, notes, deck, links = workspace(node)
        if is_large(node):
            height = _grow_large(node, settings, scan, notes, deck, links)
        else:
            scratch = np.empty(2 * len(scan.totals))
            height = _grow_small(settings, scan, notes, deck, links, scratch, SLICE_WORK)
        return [Node(*entry) for entry in links.stack[:height].tolist()]

    waiting = [root]
    while waiting:
        # A branch takes longer than a large node's turn, so beside one it would leave threads idle.
        waiting.sort(key=size, reverse=True)
        now = sum(map(is_large, waiting)) or len(waiting)
        waiting[:now] = [node for rest in threads.run(advance, waiting[:now]) for node in rest]
        report(root.stop - sum(map(size, waiting)))
