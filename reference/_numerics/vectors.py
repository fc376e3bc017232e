"""What every emitted loop needs of LLVM's vectors. None of it belongs to one kind of processor."""

from collections.abc import Sequence

from llvmlite import ir
from numba.core import cgutils, codegen, config

from mlcanon.reference._numerics.emitted import Array

_chosen = vars(config)["CPU_FEATURES"]
_features = vars(codegen)["get_host_cpu_features"]() if _chosen is None else _chosen
# Of the processor that numba compiles for, and by which it keys its cache.
HAS_WIDE_REGISTERS: bool = "+avx512f" in _features

whole = cgutils.intp_t


def packed(builder: ir.IRBuilder, values: Sequence[ir.Value]) -> ir.Value:
    """A vector with a lane for each value."""
    vector = ir.Constant(ir.VectorType(values[0].type, len(values)), ir.Undefined)
    for lane, value in enumerate(values):
        vector = builder.insert_element(vector, value, cgutils.int32_t(lane))
    return vector


def picked(
    builder: ir.IRBuilder, lanes: Sequence[int], a: ir.Value, b: ir.Value | None = None
) -> ir.Value:
    """These lanes of a, or of a and b laid end to end."""
    mask = ir.VectorType(cgutils.int32_t, len(lanes))(list(lanes))
    return builder.shuffle_vector(a, a if b is None else b, mask)


def broadcast(builder: ir.IRBuilder, count: int, *values: ir.Value) -> ir.Value:
    """So many lanes, with an equal stretch for each value."""
    if len(values) == 1:  # the form that LLVM takes for a plain broadcast
        return packed(builder, values * count)
    lanes = [lane * len(values) // count for lane in range(count)]
    return picked(builder, lanes, packed(builder, values))


def call(builder: ir.IRBuilder, name: str, result: ir.Type, *values: ir.Value) -> ir.Value:
    """Call an intrinsic by its full name."""
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def apply(builder: ir.IRBuilder, name: str, *values: ir.Value) -> ir.Value:
    """An intrinsic such as fma, whose result and arguments are floats or vectors of one type."""
    kind = values[0].type
    is_vector = isinstance(kind, ir.VectorType)
    suffix = f"v{kind.count}{kind.element.intrinsic_name}" if is_vector else kind.intrinsic_name
    return call(builder, f"llvm.{name}.{suffix}", kind, *values)


def lesser(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    """Of signed integers, or in each lane of floats, where a NaN on either side gives b."""
    compare = builder.icmp_signed if isinstance(a.type, ir.IntType) else builder.fcmp_ordered
    return builder.select(compare("<", a, b), a, b)


def address(builder: ir.IRBuilder, table: Array, i: ir.Value, j: ir.Value) -> ir.Value:
    """That of table[i, j], for a table in C order."""
    start = builder.mul(i, builder.extract_value(table.shape, 1))
    return builder.gep(builder.gep(table.data, [start]), [j])


def strided(builder: ir.IRBuilder, array: Array, *indices: ir.Value) -> ir.Value:
    """The address at these first indices, in an array of any layout."""
    place = builder.bitcast(array.data, cgutils.voidptr_t)
    for axis, index in enumerate(indices):
        place = builder.gep(place, [builder.mul(index, builder.extract_value(array.strides, axis))])
    return builder.bitcast(place, array.data.type)
