"""The scan of one feature where one sum decides: squared error, or two classes without entropy.

A scan sums only the lighter side of each cut: it runs up to the weighted median, and then down to
it from the other end. The heavier side is the node minus the lighter, which cannot cancel however
uneven the weights are. With whole weights and targets of moderate size the sums are exact.

The sums of a block of rows bound the scores of all its cuts, so that most blocks are passed over.

Indices are cast to unsigned in the hot loops, which spares numba's test for negative ones.
"""

import math

import numpy as np

from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._shared.tree.columns import ROW
from mlcanon.reference._shared.tree.lean import lean_kernel
from mlcanon.reference._shared.tree.state import MASS, TERM, Node, Summary

# Scores this close, relatively, differ by rounding alone and count as tied.
TIE = 2.0**-50
# The rows in a block.
BLOCK = 16


@lean_kernel
def to_beat(best: float, ascending: bool) -> float:
    """What the next score must exceed. A tie goes to the lower cut, which a descent meets last."""
    return best * (1 + TIE) if ascending else best * (1 - TIE) - 1e-307


@lean_kernel
def parts(entry: int, neighbour: int, cut: int, cuts: tuple[int, int]) -> bool:
    """Whether a cut lies between two different values, and is among those allowed."""
    return entry | ROW != neighbour | ROW and cuts[0] <= cut <= cuts[1]


@lean_kernel
def _block(entries: Ints, first: int, terms: Floats) -> tuple[float, float, float]:
    """The sums of a block's masses, of its terms, and of their magnitudes."""
    mass = term = magnitude = 0.0
    for k in range(BLOCK):
        row = entries[np.uint64(first + k)] & ROW
        mass += terms[row, MASS]
        term += terms[row, TERM]
        magnitude += abs(terms[row, TERM])
    return mass, term, magnitude


@lean_kernel
def scan_sums(
    node: Node,
    entries: Ints,
    terms: Floats,
    summary: Summary,
    cuts: tuple[int, int],
    errors: bool,
    best: float,
) -> tuple[float, int]:
    """Improve on `best` with a cut from ``cuts[0]`` to ``cuts[1]``.

    Returns the best score, which is proportional to the gain, and the position of the first row
    on the right of its cut, or 0 if this feature has no better one. The Gini impurity of two
    classes is twice the variance of the label.
    """
    total, moment = summary.total + 2 * summary.ridge, summary.moment + 2 * summary.pull
    cut, excess = 0, 2 * moment - total
    i, end, step, limit = node.start, node.stop - 1, 1, 0.5 * total
    for _ in range(2):
        bar = best * (1 + TIE)
        weight, partial = summary.ridge, summary.pull
        while i != end and weight <= limit:
            stop, after = end, (weight, partial)
            if (end - i) * step > 2 * BLOCK:
                stop = i + step * BLOCK
                mass, term, magnitude = _block(entries, min(i, stop + 1), terms)
                after = weight + mass, partial + term
                if errors:
                    lead = 2 * partial - weight
                    hopeless = max(max(lead + term, excess - lead + mass - term), 0.0) <= bar
                else:
                    # No gap is further from the mean of the two ends' than half of all its steps.
                    ends = (partial + after[1]) * total - (weight + after[0]) * moment
                    reach = 0.5 * (abs(ends) + magnitude * total + mass * abs(moment))
                    hopeless = reach * reach < bar * weight * (total - weight)
                tied = entries[np.uint64(i)] | ROW == entries[np.uint64(stop)] | ROW
                if (hopeless or tied) and after[0] <= limit:
                    i, (weight, partial) = stop, after
                    continue
            while i != stop:
                entry = entries[np.uint64(i)]
                weight += terms[entry & ROW, MASS]
                if weight > limit:
                    break
                partial += terms[entry & ROW, TERM]
                i += step
                if errors:
                    lead = 2 * partial - weight
                    score = max(max(lead, excess - lead), 0.0)
                else:
                    gap, sizes = partial * total - weight * moment, weight * (total - weight)
                    if gap * gap < bar * sizes:  # this spares most cuts the division
                        continue
                    score = gap * (gap / sizes)
                # Ranks are compared last, because few cuts get this far.
                if score > bar and parts(entry, entries[np.uint64(i)], max(i, i - step), cuts):
                    best, cut = max(best, score), max(i, i - step)
                    bar = to_beat(best, step > 0)
            if i == stop:  # so that equal features round alike, whichever blocks are passed over
                weight, partial = after
        i, end, step, limit = node.stop - 1, i, -1, math.inf
    return best, cut
