"""The inner loop of a kernel matrix, written in LLVM's portable vectors.

numba vectorises along a loop only, so it would read and write the sums at every few features. Here
they stay in registers, and each lane does the same operations in the same order.
"""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.base import BaseContext
from numba.core.typing.templates import Signature
from numba.extending import intrinsic, overload

from mlcanon.reference._core.types import Floats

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


def _emit(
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


def _generate(
    context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Sequence[ir.Value]
) -> None:
    tile, z, out = (
        context.make_array(signature.args[p])(context, builder, values[p]) for p in (0, 1, 3)
    )
    sums = cgutils.alloca_once(builder, _VECTOR)
    with builder.if_else(values[2]) as branches:
        for branch, distance in zip(branches, (True, False), strict=True):
            with branch:
                builder.store(_emit(builder, tile.data, z.data, z.nitems, distance), sums)
    with builder.if_else(builder.icmp_signed(">=", out.nitems, _whole(LANES))) as (full, partial):
        with full:
            target = builder.bitcast(out.data, _VECTOR.as_pointer())
            builder.store(builder.load(sums), target, align=8)
        with partial:
            spilled = cgutils.alloca_once_value(builder, builder.load(sums))
            cgutils.raw_memcpy(builder, out.data, spilled, out.nitems, 8)


def _typed(
    _: object, tile: types.Array, z: types.Array, distance: types.Boolean, out: types.Array
) -> tuple[object, object] | None:
    if tile.layout == z.layout == out.layout == "C":
        return types.none(tile, z, types.boolean, out), _generate
    return None


_compiled: Any = intrinsic(_typed)


@overload(compare, jit_options={"forceinline": True})
def _in_kernels(
    tile: Floats, z: Floats, distance: bool, out: Floats
) -> Callable[[Floats, Floats, bool, Floats], None]:
    def implementation(tile: Floats, z: Floats, distance: bool, out: Floats) -> None:
        _compiled(tile, z, distance, out)

    return implementation
