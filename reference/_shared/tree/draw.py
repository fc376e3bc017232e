"""The features that a node searches, and where few are drawn, its rows in the order of each.

Handing the order of all d features down to the children costs d steps for each row. Sorting costs
several steps, but only for the features that are drawn.
"""

import numpy as np

from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._shared.tree.columns import ROW, Rows
from mlcanon.reference._shared.tree.lean import lean_kernel
from mlcanon.reference._shared.tree.state import INDEX, Deck, Node, Scan, Settings

# Up to this many rows, comparing all pairs is faster than a radix sort.
FEW_ROWS = 24
# The most bits in a digit of the radix sort.
DIGIT = 11


@lean_kernel
def scrambled(x: int) -> int:
    """A hash of 32 bits. Draws that share no state can be made in any order."""
    for factor in (0x21F0AAAD, 0x735A2D97):
        x = (x ^ x >> 16) * factor & ROW
    return x ^ x >> 16


@lean_kernel
def _bit_length(x: int) -> int:
    bits = 0
    while x >> bits:
        bits += 1
    return bits


@lean_kernel
def _sort_by_digit(source: Ints, target: Ints, shift: int, buckets: Rows) -> None:
    mask = len(buckets) - 1
    for b in range(len(buckets)):
        buckets[b] = 0
    for i in range(len(source)):
        buckets[np.uint64(source[i] >> shift & mask)] += 1
    total = 0
    for b in range(len(buckets)):
        buckets[b], total = total, total + buckets[b]
    for i in range(len(source)):
        entry = source[i]
        bucket = np.uint64(entry >> shift & mask)
        place = buckets[bucket]
        target[place], buckets[bucket] = entry, place + 1


@lean_kernel
def _sort(
    node: Node, members: Floats, ranks: Rows, entries: Ints, spare: Ints, buckets: Rows
) -> bool:
    """Fill `entries` for the feature with these ranks, and tell whether it varies in the node."""
    size, first, varying = len(entries), ranks[int(members[node.start, INDEX])], 0
    for i in range(size):
        row = node.start + i
        rank = ranks[np.uint64(int(members[np.uint64(row), INDEX]))]
        spare[i] = np.int64(rank) << 32 | row
        varying |= int(np.int64(rank ^ first))
    if varying == 0:
        return False
    if size <= FEW_ROWS:
        for i in range(size):
            place = 0
            for j in range(size):
                place += np.uint64(spare[j]) < np.uint64(spare[i])
            entries[np.uint64(place)] = spare[i]
        return True
    # The rank of NaN is all ones, so it stays the greatest in as many bits as n has.
    bits = _bit_length(min(varying, len(ranks)))
    rounds = -(-bits // min(_bit_length(size) + 1, DIGIT))
    width = -(-bits // rounds)
    source, target = spare[:size], entries
    for k in range(rounds):
        _sort_by_digit(source, target, 32 + k * width, buckets[: 1 << width])
        source, target = target, source
    for i in range(size if rounds % 2 == 0 else 0):
        entries[i] = spare[i]
    return True


@lean_kernel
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
            count += _sort(node, members, deck.ranks[f], entries, deck.spare, deck.buckets)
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
