"""The scan of one feature where one sum decides: squared error, or two classes without entropy.

A scan sums only the lighter side of each cut: it runs up to the weighted median, and then down to
it from the other end. The heavier side is the node minus the lighter, which cannot cancel however
uneven the weights are. With whole weights and targets of moderate size the sums are exact.

The sums of a block of rows bound the scores of all its cuts, so that most blocks are passed over.

Indices are cast to unsigned in the hot loops, which spares numba's test for negative ones.
"""

import math

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from mlcanon.reference._core.lean import lean_kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._numerics.emitted import Array, emits
from mlcanon.reference._shared.tree.columns import ROW
from mlcanon.reference._shared.tree.state import MASS, TERM, Node, Summary

# Scores this close, relatively, differ by rounding alone and count as tied.
TIE = 2.0**-50
# The rows in a block, a power of 2.
BLOCK = 32


@lean_kernel
def to_beat(best: float, ascending: bool) -> float:
    """What the next score must exceed. A tie goes to the lower cut, which a descent meets last."""
    return best * (1 + TIE) if ascending else best * (1 - TIE) - 1e-307


@lean_kernel
def parts(entry: int, neighbour: int, cut: int, cuts: tuple[int, int]) -> bool:
    """Whether a cut lies between two different values, and is among those allowed."""
    return entry | ROW != neighbour | ROW and cuts[0] <= cut <= cuts[1]


def _block_sums(entries: Ints, first: int, terms: Floats) -> tuple[float, float, float]:
    """The sums over a block of entries of their rows' two `terms`, and of the second's size."""
    masses, values = terms[entries[first : first + BLOCK] & ROW].T
    return masses.sum(), values.sum(), np.abs(values).sum()


@emits(_block_sums, lambda entries, first, terms: types.UniTuple(types.float64, 3))
def _emit_sums(builder: ir.IRBuilder, entries: Array, first: ir.Value, terms: Array) -> ir.Value:
    """Two rows fill four lanes. The sums are taken in pairs, so that few wait for another."""
    word, half = ir.IntType(64), ir.IntType(32)
    pair, four = ir.VectorType(ir.DoubleType(), 2), ir.VectorType(ir.DoubleType(), 4)
    table = builder.bitcast(terms.data, pair.as_pointer())
    fabs = ir.FunctionType(four, [four])
    magnitude = cgutils.get_or_insert_function(builder.module, fabs, "llvm.fabs.v4f64")

    def row(k: int) -> ir.Value:
        entry = builder.load(builder.gep(entries.data, [builder.add(first, word(k))]))
        return builder.load(builder.gep(table, [builder.and_(entry, word(ROW))]), align=8)

    def total(parts: list[ir.Value], lane: int) -> ir.Value:
        while len(parts) > 1:
            parts = list(map(builder.fadd, parts[::2], parts[1::2]))
        return builder.fadd(*(builder.extract_element(parts[0], half(lane + k)) for k in (0, 2)))

    both = ir.VectorType(half, 4)([0, 1, 2, 3])
    rows = [builder.shuffle_vector(row(k), row(k + 1), both) for k in range(0, BLOCK, 2)]
    sizes = [builder.call(magnitude, [lanes]) for lanes in rows]
    return cgutils.pack_array(builder, [total(rows, 0), total(rows, 1), total(sizes, 1)])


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
            if (end - i) * step > BLOCK:
                stop = i + step * BLOCK
                mass, term, magnitude = _block_sums(entries, min(i, stop + 1), terms)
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
