"""The classes' shares in a tree's leaves."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._shared.tree.nodes import Tree

# The cells of a table of nodes × classes that are above 0, by their sorted flat indices, and their
# values. A pure leaf is left out, so a tree grown in full on distinct rows has none.
Mixed: TypeAlias = tuple[Ints, Floats]
NONE: Mixed = np.empty(0, dtype=np.int64), np.empty(0)


def mixed_leaves(tree: Tree, leaf: Ints, y: Floats, copies: Ints, classes: int) -> Mixed:
    """A row counts as often as it was drawn. `leaf` is −1 for one that was not."""
    rows = np.flatnonzero(leaf >= 0)
    mixed = np.zeros(len(tree.left), dtype=bool)
    mixed[leaf[rows[y[rows] != tree.value[leaf[rows]]]]] = True
    rows = rows[mixed[leaf[rows]]]
    cells, places = np.unique(leaf[rows] * classes + y[rows].astype(np.int64), return_inverse=True)
    totals = np.bincount(leaf[rows], copies[rows])
    return cells, np.bincount(places, copies[rows]) / totals[cells // classes]


@kernel
def add_shares(leaves: Ints, value: Floats, cells: Ints, shares: Floats, sums: Floats) -> None:
    """Add to each row of `sums` the shares in its leaf."""
    classes = sums.shape[1]
    for q in range(len(leaves)):
        first = leaves[q] * classes
        at, end = 0, len(cells)
        while at < end:
            middle = (at + end) // 2
            at, end = (middle + 1, end) if cells[middle] < first else (at, middle)
        while end < len(cells) and cells[end] < first + classes:
            sums[q, cells[end] - first] += shares[end]
            end += 1
        if end == at:
            sums[q, int(value[leaves[q]])] += 1
