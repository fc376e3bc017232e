"""A k-d tree: each node is halved across the longest side of the box around its rows."""

from functools import partial
from typing import TypeAlias

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._shared.neighbours.tasks import LINK, NEAREST, Task, gap, is_linked, meet

Tree: TypeAlias = tuple[Floats, Ints, Floats, Floats, Ints]
"""The rows in the order of the leaves, and where each is in X. Then for each node, the two corners
of its box, and its span: its first place, its end, and its earliest row of X.

The children of node u are 2u + 1 and 2u + 2. Pickles hold this, so its layout is a stored format.
"""

LEAF_ROWS = 32


@kernel
def _halve(keys: Floats, order: Ints, start: int, stop: int) -> None:
    """Hoare's selection puts the lesser half first. Of equal keys, the earlier row is less."""
    middle, last, random = (start + stop) // 2, stop - 1, stop
    while start < last:
        random = (48271 * random + 1) % 2147483647
        at = start + random % (last - start + 1)
        pivot, left, right = (keys[at], order[at]), start, last
        while left <= right:
            while (keys[left], order[left]) < pivot:
                left += 1
            while (keys[right], order[right]) > pivot:
                right -= 1
            if left <= right:
                keys[left], keys[right] = keys[right], keys[left]
                order[left], order[right] = order[right], order[left]
                left, right = left + 1, right - 1
        start, last = left if right < middle else start, right if middle < left else last


@kernel
def _grow(
    X: Floats,
    keys: Floats,
    order: Ints,
    low: Floats,
    high: Floats,
    spans: Ints,
    above: int,
    first: int,
    end: int,
) -> None:
    """Box and halve these nodes of a level, which has so many above it."""
    for node in range(above + first, above + end):
        start, stop, side = spans[node, 0], spans[node, 1], 0
        for place in range(start, stop):
            row = order[place]
            spans[node, 2] = min(spans[node, 2], row)
            for j in range(X.shape[1]):
                low[node, j] = min(low[node, j], X[row, j])
                high[node, j] = max(high[node, j], X[row, j])
        child = 2 * node + 1
        if child < len(spans):
            for j in range(X.shape[1]):
                if high[node, j] - low[node, j] > high[node, side] - low[node, side]:
                    side = j
            for place in range(start, stop):
                keys[place] = X[order[place], side]
            _halve(keys, order, start, stop)
            spans[child, 0], spans[child + 1, 1] = start, stop
            spans[child, 1] = spans[child + 1, 0] = (start + stop) // 2


def grow(X: Floats, levels: int) -> Tree:
    """Without levels the rows are shuffled: if sorted, each might be a query's nearest so far."""
    (n, d), nodes = X.shape, 2**levels - 1
    order = np.arange(n, dtype=np.int64) if levels else np.random.default_rng(0).permutation(n)
    spans = np.full((nodes, 3), (0, n, n), np.int64)
    low, high = np.full((nodes, d), np.inf), np.full((nodes, d), -np.inf)
    grow_level = partial(_grow, readonly(X), np.empty(n), order, low, high, spans)
    for level in range(levels):
        threads.over_blocks(partial(grow_level, 2**level - 1), 2**level, (d + 32) * n >> level)
    return X.take(order, axis=0), order, low, high, spans


@kernel
def walk(tree: Tree, Z: Floats, first: int, end: int, manhattan: bool, task: Task) -> None:
    """Let each of these queries meet the rows within its reach, the nearer boxes first."""
    rows, order, low, high, spans = tree
    kind, reach, _, marks, _ = task
    nodes, gaps = np.empty(64, np.int64), np.empty(64)
    for q in range(first, end):
        nodes[0], gaps[0], waiting = 0, 0.0, 1
        while waiting:
            waiting -= 1
            node, away = nodes[waiting], gaps[waiting]
            if away > reach[q]:
                continue
            # Without these, equal rows or a wide radius would take n steps for each query.
            if kind == NEAREST and away == reach[q] and spans[node, 2] > marks[q, 0]:
                continue
            if kind == LINK and is_linked(marks, q, spans[node, 0], spans[node, 1]):
                continue
            child = 2 * node + 1
            if child < len(spans):
                left = gap(Z, q, low, high, child, manhattan), spans[child, 2]
                right = gap(Z, q, low, high, child + 1, manhattan), spans[child + 1, 2]
                at = waiting + (left < right)
                nodes[at], gaps[at] = child, left[0]
                at = waiting + (right < left)
                nodes[at], gaps[at] = child + 1, right[0]
                waiting += 2
                continue
            for place in range(spans[node, 0], spans[node, 1]):
                distance = gap(Z, q, rows, rows, place, manhattan)
                if distance <= reach[q]:
                    meet(task, q, place, order[place], distance)
