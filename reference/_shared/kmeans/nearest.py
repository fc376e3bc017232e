"""Nearest centres: estimated in float32, and measured in float64 wherever that leaves a doubt.

A positive margin proves a row's label. When the centres move, it shrinks by no more than two of
them did (Hamerly), and only the rows that have none left are searched again. So the answer is that
of measuring every distance, ties included.
"""

import math

import numpy as np

from mlcanon.reference._core import threads, validate
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._shared.kmeans.estimate import Frame, Workspace

# A sum of squares below this may have lost terms to underflow.
_LEAST_SQUARE = 2.0**-900
# It brings differences whose squares underflow into range, as its inverse does for overflow.
_ZOOM = 2.0**600
# Below this n·k·d, measuring every distance once is quicker than preparing to estimate them.
LEAST_ESTIMATED_WORK = 1 << 16


@kernel
def _measure(X: Floats, rows: Ints, centers: Floats, margins: Floats, labels: Ints) -> int:
    """Give each row in doubt its first nearest centre. Return one that has none, or −1."""
    for i in rows:
        zoom = 1.0
        while not margins[i] > 0:
            least = math.inf
            for c in range(len(centers)):
                square = 0.0
                for j in range(X.shape[1]):
                    gap = (X[i, j] - centers[c, j]) * zoom
                    square += gap * gap
                if square < least:
                    labels[i], least = c, square
            if least == math.inf and zoom != 1.0:
                return int(i)
            if zoom != 1.0 or _LEAST_SQUARE <= least < math.inf:
                break
            zoom = _ZOOM if least < 1 else 1 / _ZOOM
    return -1


def _refuse(name: str, X: Floats, lost: int) -> None:
    if lost >= 0:
        validate.finite(name, X)
        raise ValueError(f"{name}[{lost}] is too far from every centre for float64")


@kernel
def _shrink(
    margins: Floats, labels: Ints, losses: Floats, start: int, stop: int, spent: Ints
) -> int:
    """Take each cluster's loss from its margins. List the rows that have none left, with labels."""
    rows, count = range(np.uint64(start), np.uint64(stop)), np.uint64(0)
    for i in rows:
        margins[i] -= losses[np.uint64(labels[i])]
    for i in rows:
        spent[0, count] = i
        count += np.uint64(not margins[i] > 0)
    for t in range(count):
        spent[1, t] = labels[np.uint64(spent[0, t])]
    return int(count)


@kernel
def _keep_changed(spent: Ints, count: int, labels: Ints) -> int:
    kept = np.uint64(0)
    for t in range(count):
        row, old = spent[0, t], spent[1, t]
        spent[0, kept], spent[1, kept] = row, old
        kept += np.uint64(labels[np.uint64(row)] != old)
    return int(kept)


@kernel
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
    count = threads.count() * min(1 + blocks // 256, threads.MAX_BLOCKS)
    return threads.even_parts(n, max(1, min(count, blocks, n)))


class Tracker:
    """The nearest centre of each row, as the centres move. It refuses a row that is not finite."""

    def __init__(self, name: str, rows: Floats, centers: Floats) -> None:
        self._name, self._rows = name, readonly(rows)
        self._frame, self._margins = Frame(self._rows, len(centers)), np.empty(len(rows))
        ranges = _ranges(len(rows), 8 + centers.size // 4)
        self._parts = [(part.start, part.stop, self._frame.workspace()) for part in ranges]
        self.labels: Ints = np.empty(len(rows), dtype=np.int64)
        self._place(centers)

        def block(part: tuple[int, int, Workspace]) -> None:
            start, stop, workspace = part
            self._frame.place_rows(start, stop)
            self._search(np.arange(start, stop, dtype=np.int64), workspace)

        threads.run(block, self._parts)

    def move(self, centers: Floats) -> tuple[Ints, Ints]:
        """Bring `labels` up to date. Return the rows that changed theirs, and the old labels."""
        previous, losses = self._centers, np.empty(len(centers))
        self._place(centers)
        _losses(previous, self._centers, self._frame.scale, losses)

        def block(part: tuple[int, int, Workspace]) -> Ints:
            start, stop, workspace = part
            spent = np.empty((2, stop - start), dtype=np.int64)
            count = _shrink(self._margins, self.labels, losses, start, stop, spent)
            self._search(spent[0, :count], workspace)
            return spent[:, : _keep_changed(spent, count, self.labels)]

        changes = np.concatenate(threads.run(block, self._parts), axis=1)
        return changes[0], changes[1]

    def _place(self, centers: Floats) -> None:
        self._centers: Floats = readonly(centers.copy())
        self._frame.place_centers(self._centers)

    def _search(self, rows: Ints, workspace: Workspace) -> None:
        if self._frame.estimate(rows, workspace, self.labels, self._margins):
            lost = _measure(self._rows, rows, self._centers, self._margins, self.labels)
            _refuse(self._name, self._rows, lost)


def nearest(name: str, X: Floats, centers: Floats) -> Ints:
    """Each row's first nearest centre. It refuses a row that is not finite."""
    if len(X) * centers.size >= LEAST_ESTIMATED_WORK:
        return Tracker(name, X, centers).labels
    rows, labels = np.arange(len(X), dtype=np.int64), np.empty(len(X), dtype=np.int64)
    _refuse(name, X, _measure(X, rows, readonly(centers), np.zeros(len(X)), labels))
    return labels


@kernel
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
