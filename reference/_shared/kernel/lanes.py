"""The inner loop of a kernel matrix, written in LLVM's portable vectors.

numba vectorises along a loop only, so it would read and write the sums at every few features. Here
they stay in registers, and each lane does the same operations in the same order.
"""

from llvmlite import ir
from numba.core import cgutils, types

from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.emitted import Array, emits

# Points in a tile.
LANES = 16
# Terms that are summed before they join the total: short chains round less, and overlap in time.
_GROUP = 8

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_whole = cgutils.intp_t


def compare(tile: Floats, z: Floats, distance: bool, out: Floats) -> None:
    """‖x − z‖², or else x·z, for the first len(out) columns x of a tile. All are contiguous.

    This body says what it does, and runs under NUMBA_DISABLE_JIT. A kernel gets that of `_emit`.
    """
    # ‖x‖² + ‖z‖² − 2x·z would cancel under an offset.
    out[:] = ((tile.T - z) ** 2 if distance else tile.T * z).sum(axis=1)[: len(out)]


def _sums(
    builder: ir.IRBuilder, tile: ir.Value, z: ir.Value, d: ir.Value, distance: bool
) -> ir.Value:
    """The vector of sums, from pointers to a tile and to the d features of z."""
    kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
    fused = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{LANES}f64")
    zeros, columns = ir.Constant(_VECTOR, None), builder.bitcast(tile, _VECTOR.as_pointer())
    first_lane = ir.Constant(ir.VectorType(cgutils.int32_t, LANES), None)

    def add_term(k: ir.Value, total: ir.Value) -> ir.Value:
        left = builder.load(builder.gep(columns, [k]), align=8)
        right = builder.insert_element(zeros, builder.load(builder.gep(z, [k])), _whole(0))
        right = builder.shuffle_vector(right, zeros, first_lane)
        if distance:
            left = right = builder.fsub(right, left)
        return builder.call(fused, [left, right, total])

    total, rest = (cgutils.alloca_once_value(builder, zeros) for _ in range(2))
    grouped = builder.sub(d, builder.urem(d, _whole(_GROUP)))
    with cgutils.for_range_slice(builder, _whole(0), grouped, _whole(_GROUP)) as (start, _):
        group = zeros
        for step in range(_GROUP):
            group = add_term(builder.add(start, _whole(step)), group)
        builder.store(builder.fadd(builder.load(total), group), total)
    with cgutils.for_range(builder, d, start=grouped) as k:
        builder.store(add_term(k.index, builder.load(rest)), rest)
    return builder.fadd(builder.load(total), builder.load(rest))


def _typed(tile: types.Array, z: types.Array, _: object, out: types.Array) -> types.Type | None:
    return types.none if tile.layout == z.layout == out.layout == "C" else None


@emits(compare, _typed)
def _emit(builder: ir.IRBuilder, tile: Array, z: Array, by_distance: ir.Value, out: Array) -> None:
    sums = cgutils.alloca_once(builder, _VECTOR)
    with builder.if_else(by_distance) as branches:
        for branch, distance in zip(branches, (True, False), strict=True):
            with branch:
                builder.store(_sums(builder, tile.data, z.data, z.nitems, distance), sums)
    with builder.if_else(builder.icmp_signed(">=", out.nitems, _whole(LANES))) as (full, partial):
        with full:
            target = builder.bitcast(out.data, _VECTOR.as_pointer())
            builder.store(builder.load(sums), target, align=8)
        with partial:
            spilled = cgutils.alloca_once_value(builder, builder.load(sums))
            cgutils.raw_memcpy(builder, out.data, spilled, out.nitems, 8)
