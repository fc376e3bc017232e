"""The rows in the order of each feature.

An entry of `order` packs two numbers. Its low half says which row it is. Its high half is the rank
of the row's value among the feature's distinct values, so that a tie shows without a look at X.
Missing values come last, and share one rank.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.lean import lean_kernel
from mlcanon.reference._core.types import Floats, Ints

Rows: TypeAlias = np.ndarray[tuple[int, ...], np.dtype[np.uint32]]

# The low half of an entry. Two entries have one rank if ``a | ROW == b | ROW``.
ROW = 2**32 - 1
# The rank of NaN, which is also ``entry | ROW`` for its entries.
MISSING = -1
_LARGEST = 2**63 - 1


@dataclass(frozen=True, eq=False)
class Columns:
    """X and its `order`, features × rows. Growing a tree changes neither."""

    X: Floats
    order: Ints
    missing: bool  # whether X, or a later query, may hold NaN

    @cached_property
    def places(self) -> Ints:
        """The inverse of `order`: for each row, its rank and its place among the entries."""
        places = np.empty_like(self.order)
        _invert(self.order, places)
        return places


@lean_kernel
def _invert(order: Ints, places: Ints) -> None:
    for f in range(len(order)):
        for i in range(order.shape[1]):
            places[f, order[f, i] & ROW] = order[f, i] & ~ROW | i


@lean_kernel
def _keys(values: Floats, bits: Ints, low: int, keys: Ints) -> None:
    """Whole numbers in the order of the values, with each one's row in place of its `low` bits."""
    for i in range(len(values)):
        key = bits[i] if bits[i] >= 0 else -(bits[i] & _LARGEST)  # so that both zeros have one
        keys[i] = (key if values[i] == values[i] else _LARGEST) & ~low | i


@lean_kernel
def _rank(values: Floats, keys: Ints, low: int, entries: Ints) -> bool:
    """Make entries of the sorted keys, and tell whether their values are in order too.

    A value is read only where the keys do not tell, since a long column outgrows the cache.
    """
    rank, before, falls = 0, keys[0], False
    for i in range(len(keys)):
        key, rises = keys[i], True
        if key | low == before | low:
            value, previous = values[np.uint64(key & low)], values[np.uint64(before & low)]
            rises, falls = value != previous, falls | (value < previous)
        rank, before = rank + rises, key
        entries[i] = (MISSING if key | low == _LARGEST else rank) * (ROW + 1) + (key & low)
    return not falls


def sort_columns(X: Floats, missing: bool = False) -> Columns:
    """Sort each column of a validated matrix."""
    n, d = X.shape
    if n > ROW:
        raise ValueError(f"X must have fewer than 2**32 rows, but has {n}")
    order = np.empty((d, n), dtype=np.int64)
    # Each feature's values wait in the place of its order.
    values, low = order.view(np.float64), (1 << n.bit_length()) - 1

    def transpose(start: int, stop: int) -> None:
        values[:, start:stop] = X[start:stop].T

    def sort(start: int, stop: int) -> None:
        keys, entries = np.empty((2, n), dtype=np.int64)
        for f in range(start, stop):
            # A sort of keys is several times as fast as an argsort.
            _keys(values[f], order[f], low, keys)
            keys.sort()
            if not _rank(values[f], keys, low, entries):  # some values differ in the low bits alone
                follows = np.r_[False, (keys[1:] ^ keys[:-1]) & ~low == 0]
                near = np.flatnonzero(follows | np.roll(follows, -1))
                keys[near] = keys[near[values[f, keys[near] & low].argsort(kind="stable")]]
                _rank(values[f], keys, low, entries)
            order[f] = entries

    threads.over_blocks(transpose, n, 16 * d)
    threads.over_blocks(sort, d, 2 * n * n.bit_length())
    return Columns(readonly(X), order, missing)


@lean_kernel
def rotate(entries: Ints, start: int, stop: int, count: int) -> None:
    """Bring the last `count` entries of a slice to its front, by three reversals."""
    for low, high in ((start, stop - count), (stop - count, stop), (start, stop)):
        for k in range((high - low) // 2):
            i, j = np.uint64(low + k), np.uint64(high - 1 - k)
            entries[i], entries[j] = entries[j], entries[i]


@lean_kernel
def select(order: Ints, numbers: Ints, kept: Ints) -> None:
    """Copy the entries with each row's new number, and without the rows whose number is −1."""
    for f in range(len(order)):
        i = count = np.uint64(0)
        while count < np.uint64(kept.shape[1]):
            row = order[f, i] & ROW
            kept[f, count] = order[f, i] - row + numbers[row]
            count += np.uint64(numbers[row] >= 0)
            i += np.uint64(1)


@lean_kernel
def partition(
    source: Ints, order: Ints, start: int, cut: int, stop: int, numbers: Rows, spare: Ints
) -> None:
    """Copy every feature's slice with the left child's rows first, and each child's in order.

    The rows take their new `numbers`, which are below `cut` in the left child. The source may be
    the order itself.
    """
    for f in range(len(order)):
        # A constant feature stays constant below, whichever entries its slices hold.
        if source[f, start] | ROW == source[f, stop - 1] | ROW and stop - start < order.shape[1]:
            continue
        lefts = np.uint64(start)
        for i in range(np.uint64(start), np.uint64(stop)):
            # Writing to both sides avoids a branch that would be mispredicted half the time.
            entry = source[f, i]
            number = np.int64(numbers[entry & ROW])
            order[f, lefts] = spare[i - lefts] = entry & ~ROW | number
            lefts += np.uint64(number < cut)
        for i in range(stop - cut):
            order[f, np.uint64(cut + i)] = spare[i]
