"""Nearest centres: bounded in float32, and measured in float64 wherever that leaves a doubt.

A row's margin is a lower bound on how much farther any other centre is than its own, so a positive
one proves its label. When the centres move, it shrinks by no more than two of them did (Hamerly),
and only the rows that have none left are searched again. So the answer is that of measuring every
distance, ties included.
"""

import math
from typing import TypeAlias

import numpy as np

from mlcanon.reference._core import threads, validate
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.lean import inlined_kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._numerics.cache_lines import prefetch
from mlcanon.reference._shared.neighbours.estimate import (
    bounds_for,
    fill,
    frame_for,
    panels_for,
    place,
    room_for,
    upper_bound,
)
from mlcanon.reference._shared.neighbours.lanes import LANES, TOGETHER, Singles, compare, two_least
from mlcanon.reference._shared.neighbours.tasks import gap

Centers: TypeAlias = tuple[Floats, Singles, Singles]
"""The centres, their points, and the panels of those."""

# So many rows are bounded before any is labelled, so that the steps of many overlap in time.
BATCH = 16 * TOGETHER
# How many rows ahead of its turn one is asked for.
_AHEAD = 4 * TOGETHER


@inlined_kernel
def ask_for(table: Floats | Singles, rows: Ints, turn: int) -> None:
    """Start to load the start, the middle and the end of a row whose turn comes soon."""
    row = rows[np.uint64(min(turn + _AHEAD, len(rows) - 1))]
    for third in range(3):
        prefetch(table[row], third * (table.shape[1] - 1) // 2)


@inlined_kernel
def _shrink(margins: Floats, labels: Ints, losses: Floats, spent: Ints) -> int:
    """Take each cluster's loss from its margins, and list the rows that have none left."""
    count = np.uint64(0)
    for i in range(len(margins)):
        margins[i] = margin = margins[i] - losses[np.uint64(labels[i])]
        spent[count] = i
        count += np.uint64(not margin > 0)
    return int(count)


@inlined_kernel
def _bound(points: Singles, rows: Ints, first: int, panels: Singles, bounds: Singles) -> None:
    for p in range(len(panels)):
        compare(panels, p, points, rows, first, False, bounds)


@inlined_kernel
def _measure(X: Floats, i: int, centers: Floats, bounds: Singles, upper: float) -> int:
    """The first nearest of the centres that the bounds leave, or −1 if none is within float64."""
    best, least = -1, math.inf
    for c in range(len(centers)):
        if bounds[0, c // LANES, c % LANES] <= upper:
            distance = gap(X, i, centers, centers, c, False)
            if distance < least:
                best, least = c, distance
    return best


@kernel
def _search(
    X: Floats,
    points: Singles,
    targets: Centers,
    losses: Floats,
    labels: Ints,
    margins: Floats,
    bounds: Singles,
    changes: Ints,
) -> int:
    """Bring the labels up to date, and count the `changes`: each is a row with its old label.

    At a row without a nearest centre it stops, with the complement of that row.
    """
    (centers, placed, panels), d, count = targets, X.shape[1], np.uint64(0)
    rows, found = (
        changes[0, : _shrink(margins, labels, losses, changes[0])],
        np.empty((3, BATCH + TOGETHER), np.float32),
    )
    indices, own, room = found.view(np.int32), np.empty(BATCH), np.empty(BATCH)
    for start in range(0, len(rows), BATCH):
        size = min(BATCH, len(rows) - start)
        for first in range(start, start + size, TOGETHER):
            for t in range(first, first + TOGETHER):
                ask_for(points, rows, t)
            _bound(points, rows, first, panels, bounds)
            two_least(bounds, found, first - start)
        for t in range(size):
            own[t] = (
                points[np.uint64(rows[np.uint64(start + t)]), d]
                + placed[np.uint32(indices[2, t]), d]
            )
        for t in range(size):
            own[t] = upper = upper_bound(found[0, t], own[t], d)
            room[t] = math.sqrt(2 * max(found[1, t], upper)) - math.sqrt(2 * upper)
        for t in range(size):
            i, best = rows[np.uint64(start + t)], int(indices[2, t])
            if not room[t] > 0:
                _bound(points, rows, start + t, panels, bounds)
                best = _measure(X, i, centers, bounds, own[t])
                if best < 0:
                    return int(~i)
            at = np.uint64(i)
            changes[0, count], changes[1, count] = i, labels[at]
            count += np.uint64(labels[at] != best)
            labels[at], margins[at] = best, room[t]
    return int(np.int64(count))


@inlined_kernel
def _losses(old: Floats, new: Floats, scale: float, losses: Floats) -> None:
    """A margin loses the move of its own centre, and the largest move of another."""
    most = second = 0.0
    for c in range(len(new)):
        square = 0.0
        for j in range(new.shape[1]):
            square += ((new[c, j] - old[c, j]) * scale) ** 2
        losses[c] = move = math.sqrt(square)
        most, second = max(most, move), max(second, min(most, move))
    for c in range(len(new)):
        losses[c] += second if losses[c] == most else most


def _ranges(n: int, work: int) -> list[slice]:
    """Few ranges of rows, and equally many for each thread. No label depends on them."""
    blocks = n * work // threads.BLOCK_WORK
    count = threads.count() * min(1 + blocks // 12, threads.MAX_BLOCKS)
    return threads.even_parts(n, max(1, min(count, blocks, n)))


class Tracker:
    """The nearest centre of each row, as the centres move. It refuses a row that is not finite."""

    def __init__(self, name: str, rows: Floats, centers: Floats) -> None:
        (n, d), placed = rows.shape, room_for(centers)
        self._name, self._rows, self._frame = name, readonly(rows), frame_for(rows, False)
        self._targets: Centers = centers.copy(), placed, (panels := panels_for(placed))
        self._points, self._margins = room_for(rows), np.zeros(n)
        self.labels: Ints = np.zeros(n, np.int64)
        self._parts = [
            (part, bounds_for(panels), np.empty((2, part.stop - part.start), np.int64))
            for part in _ranges(n, (d + 24) * panels[:, 0].size // 8)
        ]
        self._update(centers, is_first=True)

    def move(self, centers: Floats) -> tuple[Ints, Ints]:
        """Bring `labels` up to date. Return the rows that changed theirs, and the old labels."""
        changes = np.concatenate(self._update(centers, is_first=False), axis=1)
        return changes[0], changes[1]

    def _update(self, centers: Floats, *, is_first: bool) -> list[Ints]:
        (kept, placed, panels), losses = self._targets, np.empty(len(centers))
        _losses(kept, readonly(centers), self._frame[1], losses)
        kept[:] = centers
        fill(panels, place(centers, self._frame, placed))

        def block(own: tuple[slice, Singles, Ints]) -> Ints:
            part, bounds, changes = own
            rows, points = self._rows[part], self._points[part]
            if is_first:
                place(rows, self._frame, points)
            state = self.labels[part], self._margins[part], bounds, changes
            if (count := _search(rows, points, self._targets, losses, *state)) < 0:
                validate.finite(self._name, self._rows)
                lost = f"{self._name}[{part.start + ~count}]"
                raise ValueError(f"{lost} is too far from every centre for float64")
            changes[0, :count] += part.start
            return changes[:, :count]

        return threads.run(block, self._parts)


@inlined_kernel
def square_between(X: Floats, i: int, centers: Floats, c: int, scale: float) -> float:
    """‖scale·(X[i] − centers[c])‖²."""
    total = 0.0
    for j in range(X.shape[1]):
        side = (X[i, j] - centers[c, j]) * scale
        total += side * side
    return total


@inlined_kernel
def _own_squares(X: Floats, centers: Floats, labels: Ints, scale: float, out: Floats) -> None:
    for i in range(len(X)):
        out[i] = square_between(X, i, centers, labels[i], scale)


def own_squares(X: Floats, centers: Floats, labels: Ints, scale: float = 1.0) -> Floats:
    """‖scale·(xᵢ − μ)‖², where μ is the centre that row i is assigned to."""
    out, centers, labels = np.empty(len(X)), readonly(centers), readonly(labels)
    threads.over_blocks(
        lambda a, b: _own_squares(X[a:b], centers, labels[a:b], scale, out[a:b]), *X.shape
    )
    return out
