"""Nearest centres, with Hamerly's bounds to skip the rows that cannot have changed theirs.

Every bound is rounded outward by more than a computed distance can err, and a row is skipped only
on a strict inequality. So the answer is that of measuring every distance, ties included.
"""

import math
import sys

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel, reordering_kernel
from mlcanon.reference._core.types import Floats, Ints

_EPS, _LARGEST = sys.float_info.epsilon, sys.float_info.max
# A sum of squares below this may have lost terms to underflow.
_LEAST_SQUARE = 2.0**-900
# It brings differences whose squares underflow into range, as its inverse does for overflow.
_ZOOM = 2.0**600


def _slack(d: int) -> float:
    """Several times the relative error of a computed distance."""
    return 2 * (d + 8) * _EPS


@kernel
def _search(X: Floats, i: int, columns: Floats, squares: Floats) -> tuple[int, float, float]:
    """Row i's first nearest centre, or −1, its distance, and at most the next least distance."""
    d, k = columns.shape
    # The centres are columns, so that each SIMD lane has one and its sum keeps its order.
    for c in range(k):
        squares[c] = 0.0
    for j in range(0, d - 3, 4):
        x0, x1, x2, x3 = X[i, j], X[i, j + 1], X[i, j + 2], X[i, j + 3]
        for c in range(k):
            p, q = x0 - columns[j, c], x1 - columns[j + 1, c]
            r, s = x2 - columns[j + 2, c], x3 - columns[j + 3, c]
            squares[c] += (p * p + q * q) + (r * r + s * s)
    for j in range(d - d % 4, d):
        x0 = X[i, j]
        for c in range(k):
            squares[c] += (x0 - columns[j, c]) * (x0 - columns[j, c])
    zoom = 1.0
    while True:
        best, least, second = -1, math.inf, _LARGEST
        for c in range(k):
            square = squares[c]
            second = min(second, max(least, square))
            best = c if square < least else best
            least = min(least, square)
        if zoom != 1.0 or _LEAST_SQUARE <= least <= _LARGEST:
            return best, math.sqrt(least) / zoom, math.sqrt(second) / zoom
        zoom = _ZOOM if least < 1 else 1 / _ZOOM
        for c in range(k):
            squares[c] = 0.0
            for j in range(d):
                p = (X[i, j] - columns[j, c]) * zoom
                squares[c] += p * p


@reordering_kernel
def _square(X: Floats, i: int, centers: Floats, c: int) -> float:
    total = 0.0
    for j in range(X.shape[1]):
        gap = X[i, j] - centers[c, j]
        total += gap * gap
    return total


@kernel
def _reassign(
    X: Floats,
    geometry: tuple[Floats, Floats, Floats, float],
    labels: Ints,
    bounds: Floats,
    squares: Floats,
) -> None:
    """Update the labels, of which −1 is unknown, and each row's upper and lower bound."""
    centers, columns, changes, slack = geometry
    for i in range(len(X)):
        c = labels[i]
        if c >= 0:
            upper = (bounds[i, 0] + changes[c, 0]) * (1 + 2 * _EPS)
            lower = (bounds[i, 1] - changes[c, 1]) * (1 - 2 * _EPS)
            safe = max(lower, changes[c, 2])
            if not upper < safe:
                upper = math.sqrt(_square(X, i, centers, c) + _LEAST_SQUARE) * (1 + slack)
            if upper < safe:
                bounds[i, 0], bounds[i, 1] = upper, lower
                continue
        labels[i], least, second = _search(X, i, columns, squares)
        bounds[i, 0] = least * (1 + slack) + math.sqrt(_LEAST_SQUARE)
        bounds[i, 1] = second * (1 - slack)


class Tracker:
    """The nearest centre of each row, as the centres move."""

    def __init__(self, name: str, rows: Floats, centers: Floats) -> None:
        self._name, self._rows, self._centers = name, readonly(rows), np.array(centers)
        self._bounds = np.empty((len(rows), 2))
        self.labels: Ints = np.full(len(rows), -1, dtype=np.int64)
        self._refresh(np.zeros((len(centers), 3)), centers.size)

    def move(self, centers: Floats) -> None:
        """Bring `labels` up to date, in a new array."""
        # For each centre: how far it moved, the farthest that another did, and the radius within
        # which it is surely the nearest.
        changes = np.zeros((len(centers), 3))
        with np.errstate(over="ignore"):
            moves = np.hypot.reduce(centers - self._centers, axis=1, initial=0.0)
            changes[:, 0] = moves * (1 + 2 * _slack(centers.shape[1]))
        order = np.argsort(moves)
        changes[:, 1] = changes[order[-1], 0]
        changes[order[-1], 1] = changes[order[:-1], 0].max(initial=0.0)
        changes[:, 2] = 0.5 * Tracker("centers", centers, centers)._bounds[:, 1]
        self._centers, self.labels = np.array(centers), self.labels.copy()
        # Most rows are skipped, so a row costs a small part of a search.
        self._refresh(changes, 8 + centers.size // 16)

    def _refresh(self, changes: Floats, work: int) -> None:
        k, d = self._centers.shape
        geometry = self._centers, self._centers.T.copy(), changes, _slack(d)

        def block(start: int, stop: int) -> None:
            part = slice(start, stop)
            _reassign(
                self._rows[part], geometry, self.labels[part], self._bounds[part], np.empty(k)
            )

        threads.over_blocks(block, len(self._rows), work)
        if self.labels.min() < 0:
            row = self.labels.argmin()
            raise ValueError(f"{self._name}[{row}] is too far from every centre for float64")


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
