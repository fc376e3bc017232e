"""The searches that families call. No result depends on the number of threads."""

import math
from functools import partial
from typing import TypeAlias

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.types import Bools, Floats, Ints
from mlcanon.reference._shared.neighbours.blocks import QUERIES, sweep
from mlcanon.reference._shared.neighbours.estimate import Frame, frame_for, place, room_for
from mlcanon.reference._shared.neighbours.lanes import Singles
from mlcanon.reference._shared.neighbours.tasks import (
    LEAST,
    LINK,
    NEAREST,
    WEIGH,
    Task,
    merge,
    sort_heaps,
)
from mlcanon.reference._shared.neighbours.tree import LEAF_ROWS, Tree, grow, walk

Index: TypeAlias = tuple[Tree, Singles, Frame]
"""A tree, and where it has no nodes its rows as points. Pickles hold this."""

_NO_VALUES, _NO_MARKS = np.empty((0, 0)), np.empty((0, 0), np.int64)


def index(X: Floats, manhattan: bool) -> Index:
    """A query opens some 2^d leaves. Where products are quicker than that, no tree is grown."""
    n, d = X.shape
    pays = d <= 4 or n >> d >= 256
    tree = grow(X, 1 + (n // LEAF_ROWS).bit_length() if pays else 0)
    rows, frame = tree[0], frame_for(X, manhattan)
    points = room_for(rows[:0] if pays else rows)
    threads.over_blocks(lambda a, b: place(rows[a:b], frame, points[a:b]), *points.shape)
    for array in (*tree, points):
        array.flags.writeable = False
    return tree, points, frame


def _visit(among: Index, Z: Floats, task: Task, part: slice) -> None:
    tree, points, frame = among
    if len(points):
        sweep(tree, points, frame, readonly(Z), part, task)
    else:
        walk(tree, readonly(Z), part.start, part.stop, frame[2], task)


def _run(among: Index, Z: Floats, task: Task) -> None:
    threads.run(partial(_visit, among, Z, task), threads.chunks(0, len(Z), QUERIES))


def nearest(among: Index, Z: Floats, k: int, radius: float = math.inf) -> tuple[Ints, Floats]:
    """The k nearest rows of X with their distances, in rising order, and tied ones in X's.

    Where fewer lie within the radius, n stands for the others.
    """
    shape, n = (len(Z), k), len(among[0][0])
    distances, rows = np.full(shape, radius), np.full(shape, n, np.int64)
    _run(among, Z, (NEAREST, np.full(len(Z), radius), distances, rows, np.empty(0)))
    threads.over_blocks(lambda a, b: sort_heaps(distances[a:b], rows[a:b]), len(Z), 32 * k)
    return rows, distances


def _reduced(kind: int, among: Index, Z: Floats, radius: float, of: Floats, start: float) -> Floats:
    values = np.full((len(Z), 1), start)
    _run(among, Z, (kind, np.full(len(Z), radius), values, _NO_MARKS, of[among[0][1]]))
    return values.ravel()


def counts(among: Index, Z: Floats, radius: float) -> Ints:
    """How many rows of X lie within the radius of each query."""
    n = len(among[0][0])
    return n - _reduced(WEIGH, among, Z, radius, np.ones(n), float(n)).astype(np.int64)


def least(among: Index, Z: Floats, radius: float, numbers: Floats) -> Floats:
    """For each query, the least of the numbers of X's rows within the radius, or infinity."""
    return _reduced(LEAST, among, Z, radius, numbers, math.inf)


def are_dense(among: Index, radius: float, weights: Floats, enough: float) -> Bools:
    """Whether each row of X has this much weight within the radius."""
    rows, order = among[0][:2]
    dense = np.empty(len(rows), np.bool_)
    dense[order] = _reduced(WEIGH, among, rows, radius, weights, enough) <= 0
    return dense


def linked_sets(among: Index, radius: float) -> Ints:
    """A number for each row of X. Rows share one just where steps within the radius join them."""
    rows, order = among[0][:2]
    places, parts = np.arange(len(rows), dtype=np.int64), threads.chunks(0, len(rows), QUERIES)
    reach, count = np.full(len(rows), radius), min(threads.count(), len(parts))

    def link(turn: int) -> Ints:
        """Each thread has sets of its own."""
        marks = np.array([places, places + 1])
        for part in parts[turn::count]:
            _visit(among, rows, (LINK, reach, _NO_VALUES, marks, np.empty(0)), part)
        return marks

    marks, *others = threads.run(link, range(count))
    for other in *others, marks:
        merge(marks, other[0])
    sets = np.empty_like(places)
    sets[order] = marks[0]
    return sets
