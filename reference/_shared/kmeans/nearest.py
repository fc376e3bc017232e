"""Nearest centres: bounded in float32, and measured in float64 wherever that leaves a doubt.

A row's margin is a lower bound on how much farther any other centre is than its own, so a positive
one proves its label. When the centres move, it shrinks by no more than two of them did (Hamerly),
and only the rows that have none left are searched again. So the answer is that of measuring every
distance, ties included.
"""

import math

import numpy as np

from mlcanon.reference._core import threads, validate
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.lean import lean_kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._numerics.cache_lines import aligned_zeros, prefetch
from mlcanon.reference._numerics.scales import placement
from mlcanon.reference._shared.neighbours.estimate import as_panels, place, room_for, upper_bound
from mlcanon.reference._shared.neighbours.lanes import LANES, TOGETHER, Singles, compare, two_least
from mlcanon.reference._shared.neighbours.tasks import gap

# How many rows ahead of its turn a point is asked for.
_AHEAD = 18


@lean_kernel
def _measure(X: Floats, i: int, centers: Floats, bounds: Singles, r: int, upper: float) -> int:
    """The first nearest of the centres that the bounds leave, or −1 if none is within float64."""
    best, least = -1, math.inf
    for c in range(len(centers)):
        if bounds[r, c // LANES, c % LANES] <= upper:
            distance = gap(X, i, centers, centers, c, False)
            if distance < least:
                best, least = c, distance
    return best


@lean_kernel
def _shrink(margins: Floats, labels: Ints, losses: Floats, spent: Ints) -> int:
    """Take each cluster's loss from its margins, and list the rows that have none left."""
    count = np.uint64(0)
    for i in range(len(margins)):
        margins[i] = margin = margins[i] - losses[np.uint64(labels[i])]
        spent[count] = i
        count += np.uint64(not margin > 0)
    return int(count)


@lean_kernel
def _search(
    X: Floats,
    points: Singles,
    centers: Floats,
    sizes: Singles,
    panels: Singles,
    bounds: Singles,
    losses: Floats,
    labels: Ints,
    margins: Floats,
    changes: Ints,
) -> int:
    """Bring the labels up to date, and count the `changes`: each is a row with its old label.

    At a row without a nearest centre it stops, with the complement of that row.
    """
    rows, d, count = changes[0, : _shrink(margins, labels, losses, changes[0])], X.shape[1], 0
    for first in range(0, len(rows), TOGETHER):
        for p in range(len(panels)):
            compare(panels, p, points, rows, first, False, bounds)
        for r in range(min(TOGETHER, len(rows) - first)):
            prefetch(points, rows[np.uint64(min(first + r + _AHEAD, len(rows) - 1))])
            i = np.uint64(rows[np.uint64(first + r)])
            least, second, best = two_least(bounds, r)
            upper = upper_bound(least, points[i, d] + sizes[np.uint64(best)], d)
            margins[i] = math.sqrt(2 * max(second, upper)) - math.sqrt(2 * upper)
            if not second > upper:
                best = _measure(X, rows[first + r], centers, bounds, r, upper)
                if best < 0:
                    return int(~rows[first + r])
            if best != labels[i]:
                changes[0, count], changes[1, count], labels[i] = i, labels[i], best
                count += 1
    return count


@lean_kernel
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
        n, (k, d) = len(rows), centers.shape
        self._name, self._rows, self._points = name, readonly(rows), room_for(rows)
        self._frame, self._centers = (*placement(rows), False), readonly(centers)
        self._margins = np.zeros(n)
        self.labels: Ints = np.zeros(n, np.int64)
        self._parts = [
            (
                part,
                np.empty((2, part.stop - part.start), np.int64),
                aligned_zeros(TOGETHER * (k + -k % LANES), np.float32).reshape(TOGETHER, -1, LANES),
            )
            for part in _ranges(n, (d + 24) * (4 + k // 8))
        ]
        self._update(centers, is_first=True)

    def move(self, centers: Floats) -> tuple[Ints, Ints]:
        """Bring `labels` up to date. Return the rows that changed theirs, and the old labels."""
        changes = self._update(centers, is_first=False)
        moved = [
            rows + part.start for (rows, _), (part, *_) in zip(changes, self._parts, strict=True)
        ]
        return np.concatenate(moved), np.concatenate([old for _, old in changes])

    def _update(self, centers: Floats, *, is_first: bool) -> list[Ints]:
        previous, self._centers = self._centers, readonly(centers.copy())
        losses, placed = np.empty(len(centers)), place(centers, self._frame, room_for(centers))
        _losses(previous, self._centers, self._frame[1], losses)
        shared = self._centers, placed[:, -1].copy(), as_panels(placed)[0]

        def block(own: tuple[slice, Ints, Singles]) -> Ints:
            part, changes, bounds = own
            rows, state = self._rows[part], (self.labels[part], self._margins[part], changes)
            if is_first:
                place(rows, self._frame, self._points[part])
            count = _search(rows, self._points[part], *shared, bounds, losses, *state)
            if count < 0:
                validate.finite(self._name, self._rows)
                lost = f"{self._name}[{part.start + ~count}]"
                raise ValueError(f"{lost} is too far from every centre for float64")
            return changes[:, :count]

        return threads.run(block, self._parts)


@lean_kernel
def _own_squares(X: Floats, centers: Floats, labels: Ints, scale: float, out: Floats) -> None:
    for i in range(len(X)):
        c, total = labels[i], 0.0
        for j in range(X.shape[1]):
            gap = (X[i, j] - centers[c, j]) * scale
            total += gap * gap
        out[i] = total


def own_squares(X: Floats, centers: Floats, labels: Ints, scale: float = 1.0) -> Floats:
    """‖scale·(xᵢ − μ)‖², where μ is the centre that row i is assigned to."""
    out, centers, labels = np.empty(len(X)), readonly(centers), readonly(labels)
    threads.over_blocks(
        lambda a, b: _own_squares(X[a:b], centers, labels[a:b], scale, out[a:b]), *X.shape
    )
    return out
