"""A bounded cache of kernel rows, which evicts the least recently used."""

from typing import NamedTuple

import numpy as np

from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference.kernel._rows import Form, fill, tiled


class Cache(NamedTuple):
    """Rows of the kernel matrix of `points`, in slots of `pool`."""

    form: Form
    points: Floats
    tiles: Floats
    pool: Floats
    slot: Ints  # of each point, or −1
    owner: Ints  # of each slot, or −1
    used: Ints  # when each slot was last used
    clock: Ints  # one counter


def allocate(n: int, size: int) -> Floats:
    """A pool of `size` bytes; but at least the two rows of a step, and at most the whole matrix."""
    return np.empty(min(max(size // 8, 2 * n), n * n))


def empty(form: Form, points: Floats, pool: Floats) -> Cache:
    """A cache that takes over the pool."""
    n = len(points)
    slots = min(n, pool.size // n)
    slot, owner = np.full(n, -1, np.int64), np.full(slots, -1, np.int64)
    used, clock = np.zeros(slots, np.int64), np.zeros(1, np.int64)
    return Cache(form, readonly(points), tiled(points), pool, slot, owner, used, clock)


@kernel
def fetch(cache: Cache, i: int) -> Floats:
    """Row i, as a view that stays valid through at least one more fetch."""
    n, used = cache.slot.size, cache.used
    s = cache.slot[i]
    if s < 0:
        oldest = used[0]
        for t in range(used.size):
            oldest = min(oldest, used[t])
        s = 0
        while used[s] != oldest:
            s += 1
        if cache.owner[s] >= 0:
            cache.slot[cache.owner[s]] = -1
        cache.slot[i], cache.owner[s] = s, i
        fill(cache.form, cache.tiles, cache.points[i : i + 1], cache.pool[s * n : (s + 1) * n])
    cache.clock[0] += 1
    used[s] = cache.clock[0]
    return cache.pool[s * n : (s + 1) * n]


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
    return narrow
