"""The inner loop of a matrix product, written in LLVM's portable vectors.

numba vectorises along a loop only, and cannot keep a tile of sums in vector registers, which is
what brings a product near the processor's peak.
"""

from collections.abc import Sequence

from llvmlite import ir
from numba.core import cgutils, types

from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.cache_lines import emit_prefetch
from mlcanon.reference._numerics.emitted import Array, emits
from mlcanon.reference._numerics.vectors import broadcast, lesser, packed, strided, whole

# A tile's sums fill 12 of the 16 registers of AVX2, or 24 of the 32 of NEON.
TILE_ROWS, WIDTH = 6, 8
# The terms that are summed before they join the total. A panel of B stays in the first cache.
DEPTH = 128

_LANES = ir.VectorType(ir.DoubleType(), WIDTH)


def add_panel(A: Floats, B: Floats, C: Floats) -> None:
    """C += AB, where B is at most DEPTH × WIDTH, and C's rows are contiguous.

    This body says what it does, and runs under NUMBA_DISABLE_JIT. A kernel gets that of `_emit`.
    """
    C += A @ B


class _Matrix:
    """An array in compiled code. An index beyond its edge stands for the last row or column.

    So a tile that overhangs repeats some work, and touches nothing outside the array.
    """

    def __init__(self, builder: ir.IRBuilder, array: Array) -> None:
        self.builder, self.array = builder, array
        self.shape = cgutils.unpack_tuple(builder, array.shape)

    def clamped(self, axis: int, first: ir.Value, count: int) -> list[ir.Value]:
        last = self.builder.sub(self.shape[axis], whole(1))
        indices = (self.builder.add(first, whole(step)) for step in range(count))
        return [lesser(self.builder, index, last) for index in indices]

    def address(self, i: ir.Value, j: ir.Value) -> ir.Value:
        return strided(self.builder, self.array, i, j)

    def prefetch(self, i: ir.Value) -> None:
        """Ask for both cache lines that the row may lie in."""
        for j in self.clamped(1, whole(0), WIDTH)[:: WIDTH - 1]:
            emit_prefetch(self.builder, self.address(i, j))

    def gather(self, i: ir.Value) -> ir.Value:
        columns = self.clamped(1, whole(0), WIDTH)
        return packed(self.builder, [self.builder.load(self.address(i, j)) for j in columns])

    def add(self, rows: Sequence[ir.Value], terms: Sequence[ir.Value]) -> None:
        """Every load comes before any store, so that an entry that is repeated gains once."""
        builder = self.builder
        with builder.if_else(builder.icmp_signed(">=", self.shape[1], whole(WIDTH))) as cases:
            with cases[0]:
                starts = [
                    builder.bitcast(self.address(i, whole(0)), _LANES.as_pointer()) for i in rows
                ]
                before = [builder.load(start, align=8) for start in starts]
                for start, old, term in zip(starts, before, terms, strict=True):
                    builder.store(builder.fadd(old, term), start, align=8)
            with cases[1], cgutils.for_range(builder, self.shape[1]) as column:
                places = [self.address(i, column.index) for i in rows]
                before = [builder.load(place) for place in places]
                for place, old, term in zip(places, before, terms, strict=True):
                    builder.store(
                        builder.fadd(old, builder.extract_element(term, column.index)), place
                    )


@emits(add_panel, lambda A, B, C: types.none)
def _emit(builder: ir.IRBuilder, *arrays: Array) -> None:
    """Copy B to the stack. Then for each tile of C's rows, add up its products in order."""
    A, B, C = (_Matrix(builder, array) for array in arrays)
    depth = lesser(builder, B.shape[0], whole(DEPTH))
    panel = cgutils.alloca_once(builder, _LANES, size=DEPTH)
    with cgutils.for_range(builder, depth) as k:
        builder.store(B.gather(k.index), builder.gep(panel, [k.index]))
    sums = [cgutils.alloca_once(builder, _LANES) for _ in range(TILE_ROWS)]
    with cgutils.for_range_slice(builder, whole(0), C.shape[0], whole(TILE_ROWS)) as (top, _):
        rows = C.clamped(0, top, TILE_ROWS)
        for i, total in zip(rows, sums, strict=True):
            C.prefetch(i)
            builder.store(ir.Constant(_LANES, None), total)
        with cgutils.for_range(builder, depth) as k:
            right = builder.load(builder.gep(panel, [k.index]))
            for i, total in zip(rows, sums, strict=True):
                left = broadcast(builder, WIDTH, builder.load(A.address(i, k.index)))
                term = builder.fmul(left, right, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        C.add(rows, [builder.load(total) for total in sums])
