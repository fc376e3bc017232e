"""Decomposition: the dual is improved on some of its rows at a time, while the others rest.

A part's kernel matrix is small enough to hold, so its steps are cheap. The other rows then learn of
all those steps at once, by one expansion on all threads, and no row of the whole matrix is stored.
"""

import math
from dataclasses import replace

import numpy as np

from mlcanon.reference._core import memory
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._shared.kernel import pairwise
from mlcanon.reference.svm._dual import Dual, demands

# Beside the free rows a part takes so many others at least, or half as many as are free. Where each
# new part costs an expansion, it takes this multiple of the root of the number in play.
NEWCOMERS, BREADTH = 256, 15
# A part may be this large whatever the cache's size: its matrix then takes 8 MB.
MIN_CAPACITY = 1024
# From this many features on, a value is too dear to compute again for each part. All the rows make
# one, if they fit, once this share of them are support vectors.
WIDE, WHOLE_SHARE = 64, 0.05


class Part:
    """Rows of a dual, at `places` in the whole. A method improves `beta`, and `residual` with it.

    These are as of the start, or of the last `absorb`: `pair` are the two rows that violate most,
    `spread` is how far apart their `demands` are, and the rows `in_play` are free or violate.
    """

    def __init__(self, dual: Dual, beta: Floats, residual: Floats, places: Ints) -> None:
        self.dual, self.beta, self.residual, self.places = dual, beta, residual, places
        self._survey()

    def _survey(self) -> None:
        dual = self.dual
        self.demands = demands(self.beta, self.residual, dual.lower, dual.upper, dual.epsilon)
        least, most = self.demands
        self.pair = np.array([least.argmax(), most.argmin()])
        top, bottom = least[self.pair[0]], most[self.pair[1]]
        self.spread = float(top - bottom)
        self.in_play: Ints = np.flatnonzero((least >= bottom) | (most <= top))

    def of(self, rows: Ints) -> "Part":
        whole, points = self.dual, self.dual.points[rows]
        arrays = {name: getattr(whole, name)[rows] for name in ("y", "lower", "upper", "diagonal")}
        dual = replace(whole, X=points, points=points, origin=0 * whole.origin, **arrays)
        return Part(dual, self.beta[rows], self.residual[rows], self.places[rows])

    def absorb(self, rows: Ints, inner: "Part") -> None:
        """Take over what has been done to the part of these rows."""
        others = np.delete(np.arange(self.beta.size), rows)
        if others.size:
            effect = inner.dual.rule(inner.beta - self.beta[rows])
            self.residual[others] -= effect(self.dual.points[others])
        self.beta[rows], self.residual[rows] = inner.beta, inner.residual
        self._survey()


def _newcomers(urges: Floats, count: int) -> Ints:
    """The rows with the greatest urges, or where more than these violate, a sample of those.

    The worst lie close together, so a few of them would speak for the rest, and waste the part.
    """
    violating = np.flatnonzero(urges > 0)
    if violating.size > count:
        return violating[np.arange(count) * violating.size // count]
    return np.argpartition(urges, -count)[-count:]


class Room:
    """Holds one part's kernel matrix at a time, of `capacity` rows at most."""

    def __init__(self, n: int, cache_bytes: int) -> None:
        if min(cache_bytes, 8 * n * n) > memory.SMALL:
            cache_bytes = min(cache_bytes, int(memory.available() / 2))
        self.capacity = max(MIN_CAPACITY, math.isqrt(cache_bytes // 8))
        self._pool = np.empty(min(n, self.capacity) ** 2)
        self._held: Ints = np.zeros(0, np.int64)

    def gram(self, part: Part) -> Floats:
        size = part.beta.size
        matrix = self._pool[: size * size].reshape(size, size)
        if not np.array_equal(part.places, self._held):
            pairwise.gram(part.dual.form, part.dual.points, matrix)
            self._held = part.places
        return matrix

    def holds(self, free: int) -> bool:
        """Whether a part can have so many free rows, and still take in others."""
        return free + NEWCOMERS < self.capacity

    def choose(self, part: Part) -> Ints:
        """Rows that fit, and that include the part's worst pair."""
        return np.union1d(self._promising(part), part.pair)

    def _promising(self, part: Part) -> Ints:
        dual, (n, d) = part.dual, part.dual.X.shape
        free = dual.free(part.beta)
        broad = 0 if dual.linear else BREADTH * math.isqrt(part.in_play.size)
        more = max(NEWCOMERS, free.size // 2, broad)
        dear = d >= WIDE and not dual.linear and np.count_nonzero(part.beta) >= WHOLE_SHARE * n
        if n <= self.capacity and (dear or n <= free.size + more + NEWCOMERS):
            return np.arange(n)
        room = self.capacity - 2
        if not self.holds(free.size):
            free, more = free[:0], room
        chosen = np.zeros(n, bool)
        chosen[free] = True
        least, most = part.demands
        b = (least.max() + most.min()) / 2
        for urges in least - b, b - most:
            count = min(more, room - free.size) // 2
            chosen[_newcomers(np.where(chosen, -math.inf, urges), count)] = True
        return np.flatnonzero(chosen)
