"""A hint that a kernel will soon read a row. LLVM drops it where the processor has none."""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.base import BaseContext
from numba.core.typing.templates import Signature
from numba.extending import intrinsic, overload

from mlcanon.reference._core.types import Floats


def prefetch(table: Floats, row: int) -> None:
    """Start to load ``table[row]`` into the cache. Outside a kernel this does nothing."""


def emit_prefetch(builder: ir.IRBuilder, address: ir.Value) -> None:
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    # It is for reading, to be kept in every cache, and is data.
    options = [cgutils.int32_t(option) for option in (0, 3, 1)]
    builder.call(hint, [builder.bitcast(address, cgutils.voidptr_t), *options])


def _generate(
    context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Sequence[ir.Value]
) -> None:
    table = context.make_array(signature.args[0])(context, builder, values[0])
    offset = builder.mul(values[1], cgutils.unpack_tuple(builder, table.strides)[0])
    emit_prefetch(builder, builder.gep(builder.bitcast(table.data, cgutils.voidptr_t), [offset]))


def _typed(_: object, table: types.Array, row: types.Integer) -> tuple[object, object]:
    return types.none(table, types.intp), _generate


_compiled: Any = intrinsic(_typed)


@overload(prefetch)
def _in_kernels(table: Floats, row: int) -> Callable[[Floats, int], None]:
    def implementation(table: Floats, row: int) -> None:
        _compiled(table, row)

    return implementation
