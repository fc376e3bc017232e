"""A bounded cache of kernel rows, which evicts the least recently used.

The first touch of a page of memory costs more than a cheap kernel's values do, and SMO asks for
most rows only once. So few slots are open at first, and one more opens whenever an evicted row is
missed.
"""

from typing import NamedTuple

import numpy as np

from mlcanon.reference._core import memory, threads
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._shared.kernel.lanes import LANES
from mlcanon.reference._shared.kernel.pairwise import Form, fill, tiled

# Slots that are open at first, for each feature: a dearer row is more worth keeping.
SLOTS_PER_FEATURE = 16
# From this many features on, a row that is computed alone waits for the points to come from memory.
# The whole matrix, by tiles, on all threads and by symmetry, then costs as much as a tenth of them.
WIDE, WHOLE_SHARE = 64, 0.1
# Rows of it that a thread computes at a time.
BAND = 4 * LANES

_UNSEEN, _EVICTED = -1, -2


class Cache(NamedTuple):
    """Rows of the kernel matrix of `points`, in slots of `pool`."""

    form: Form
    points: Floats
    tiles: Floats
    pool: Floats
    slot: Ints  # of each point, or _UNSEEN or _EVICTED
    owner: Ints  # of each slot, or −1
    used: Ints  # when each slot was last used
    clock: Ints  # one counter
    opened: Ints  # one counter, of the slots that may be used


def allocate(n: int, size: int) -> Floats:
    """A pool of `size` bytes; but at least the two rows of a step, and at most the whole matrix."""
    size = min(size, 8 * n * n)
    if size > memory.SMALL:  # a smaller cache changes no result
        size = int(min(size, memory.available() / 2))
    return np.empty(max(size // 8, 2 * n))


def empty(form: Form, points: Floats, pool: Floats) -> Cache:
    """A cache that takes over the pool."""
    n, d = points.shape
    slots = min(n, pool.size // n)
    slot, owner = np.full(n, _UNSEEN, np.int64), np.full(slots, -1, np.int64)
    used, clock = np.zeros(slots, np.int64), np.zeros(1, np.int64)
    # A quarter at most, so that small problems evict too, and that code is checked with them.
    opened = np.array([min(slots, max(2, min(SLOTS_PER_FEATURE * d, n // 4)))], np.int64)
    return Cache(form, readonly(points), tiled(points), pool, slot, owner, used, clock, opened)


@kernel
def fetch(cache: Cache, i: int) -> Floats:
    """Row i, as a view that stays valid through at least one more fetch."""
    n, used = cache.slot.size, cache.used
    s = cache.slot[i]
    if s < 0:
        if s == _EVICTED and cache.opened[0] < used.size:
            cache.opened[0] += 1
        oldest = used[0]
        for t in range(cache.opened[0]):
            oldest = min(oldest, used[t])
        s = 0
        while used[s] != oldest:
            s += 1
        if cache.owner[s] >= 0:
            cache.slot[cache.owner[s]] = _EVICTED
        cache.slot[i], cache.owner[s] = s, i
        fill(cache.form, cache.tiles, cache.points[i : i + 1], cache.pool[s * n : (s + 1) * n])
    cache.clock[0] += 1
    used[s] = cache.clock[0]
    return cache.pool[s * n : (s + 1) * n]


def worth_completing(cache: Cache) -> bool:
    """Whether the whole matrix fits, and single rows have cost as much as it would."""
    n, d = cache.points.shape
    held = int(np.count_nonzero(cache.slot >= 0))
    return d >= WIDE and cache.used.size == n and WHOLE_SHARE * n <= held < n


def complete(cache: Cache) -> None:
    """Compute every row, in a cache that has a slot for each."""
    n = cache.slot.size
    matrix = cache.pool[: n * n].reshape(n, n)

    def band(rows: slice) -> None:
        start = rows.start
        values = np.empty_like(matrix[rows, start:])
        fill(cache.form, cache.tiles[start // LANES :], cache.points[rows], values.ravel())
        matrix[rows, start:], matrix[start:, rows] = values, values.T

    threads.run(band, threads.chunks(0, n, BAND))
    cache.slot[:] = cache.owner[:] = np.arange(n)
    cache.opened[0] = n


@kernel
def _pack(pool: Floats, n: int, slots: Ints, keep: Ints) -> None:
    # Both lists ascend, so nothing is overwritten before it is read.
    for t in range(slots.size):
        source, target = pool[slots[t] * n :], pool[t * keep.size :]
        for j in range(keep.size):
            target[j] = source[keep[j]]


def narrowed(cache: Cache, keep: Ints) -> Cache:
    """The cache of the points `keep`, in ascending order. It inherits the pool and their rows."""
    narrow = empty(cache.form, cache.points[keep], cache.pool)
    slots = cache.slot[keep]
    owners = np.flatnonzero(slots >= 0)
    owners = owners[np.argsort(slots[owners])]
    _pack(cache.pool, cache.slot.size, slots[owners], keep)
    narrow.slot[owners] = np.arange(owners.size)
    narrow.owner[: owners.size] = owners
    narrow.used[: owners.size] = cache.used[slots[owners]]
    narrow.clock[0] = cache.clock[0]
    narrow.opened[0] = min(narrow.used.size, cache.opened[0] * cache.slot.size // keep.size)
    return narrow
