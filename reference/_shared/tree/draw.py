"""The features that a node searches, and where few are drawn, its rows in the order of each.

Handing the order of all d features down to the children costs d steps for each row. Sorting costs
several steps, but only for the features that are drawn.
"""

import numpy as np
from llvmlite import ir
from numba.core import types

from mlcanon.reference._core.lean import inlined_kernel, lean_kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._numerics.emitted import emits
from mlcanon.reference._shared.tree.columns import ROW
from mlcanon.reference._shared.tree.state import INDEX, Deck, Node, Scan, Settings

# Up to this many rows, comparing all pairs is faster than a bitmap.
FEW_ROWS = 24
# With this many words of the bitmap for each row, it pays to visit only those in use.
SPARSE = 4


@lean_kernel
def scrambled(x: int) -> int:
    """A hash of 32 bits. Draws that share no state can be made in any order."""
    for factor in (0x21F0AAAD, 0x735A2D97):
        x = (x ^ x >> 16) * factor & ROW
    return x ^ x >> 16


def _ones(word: int) -> int:
    """The number of bits that are set among 64."""
    return (int(word) % 2**64).bit_count()


@emits(_ones, lambda word: types.int64)
def _emit_ones(builder: ir.IRBuilder, word: ir.Value) -> ir.Value:
    return builder.ctpop(word)


@lean_kernel
def _word(key: int) -> np.uint64:
    return np.uint64((key & ROW) >> 6)


@lean_kernel
def _count_earlier(keys: Ints, bits: Ints, earlier: Ints, marks: Ints) -> None:
    """Give each word of bits that holds a key the number of keys in earlier words."""
    total = 0
    if len(keys) * SPARSE > len(bits):
        for w in range(len(bits)):
            earlier[w], total = total, total + _ones(bits[w])
        return
    # A mark has a bit for each of 32 words, and leads to the few that are in use.
    for i in range(len(keys)):
        marks[np.uint64((keys[i] & ROW) >> 11)] |= 1 << (keys[i] >> 6 & 31)
    for group in range(len(marks)):
        left, marks[group] = marks[group], 0
        while left:
            w = 32 * group + _ones(~left & (left - 1))
            earlier[w], total = total, total + _ones(bits[w])
            left &= left - 1


@lean_kernel
def _sort(start: int, members: Floats, places: Ints, entries: Ints, deck: Deck) -> bool:
    """Fill a node's entries for the feature with these places, and tell whether it varies there.

    The places are distinct. So once each has set its bit in a bitmap, the bits below that one tell
    where its row belongs.
    """
    keys, bits, earlier, varying = deck.keys[: len(entries)], deck.bits, deck.earlier, 0
    first = places[int(members[start, INDEX])]
    for i in range(len(keys)):
        keys[i] = key = places[np.uint64(int(members[np.uint64(start + i), INDEX]))]
        varying |= key ^ first
    if varying >> 32 == 0:
        return False
    if len(keys) <= FEW_ROWS:
        for i in range(len(keys)):
            below = 0
            for j in range(len(keys)):
                below += int(np.uint64(keys[j]) < np.uint64(keys[i]))
            entries[np.uint64(below)] = keys[i] & ~ROW | start + i
        return True
    for i in range(len(keys)):
        bits[_word(keys[i])] |= 1 << (keys[i] & 63)
    _count_earlier(keys, bits, earlier, deck.marks)
    for i in range(len(keys)):
        key = keys[i]
        below = earlier[_word(key)] + _ones(bits[_word(key)] & ~(-1 << (key & 63)))
        entries[np.uint64(below)] = key & ~ROW | start + i
    if len(keys) * SPARSE > len(bits):
        bits[:] = 0
    else:
        for i in range(len(keys)):
            bits[_word(keys[i])] = 0
    return True


@inlined_kernel
def draw(node: Node, settings: Settings, scan: Scan, members: Floats, deck: Deck) -> int:
    """Draw from the features that vary in the node, and return how many were drawn."""
    order, cards = scan.order if node.depth else scan.first, deck.cards
    count = dealt = 0
    while count < settings.features and dealt < len(cards):
        if settings.shuffles:
            other = dealt + (scrambled(node.key + dealt) * (len(cards) - dealt) >> 32)
            cards[dealt], cards[other] = cards[other], cards[dealt]
        deck.drawn[count] = f = cards[dealt]
        dealt += 1
        if settings.sorts:
            scan.lines[count], entries = count, order[count, node.start : node.stop]
            count += _sort(node.start, members, deck.places[f], entries, deck)
        else:
            scan.lines[count] = f
            count += order[f, node.start] | ROW != order[f, node.stop - 1] | ROW
    # Only the places of the cards that were dealt, and the first places, have changed.
    for k in range(dealt):
        home = max(cards[k], k)
        cards[k] = k
        if home >= dealt:
            cards[home] = home
    return count
