"""The processor's cache: arrays that start at one of its lines, and a hint to load one."""

from typing import TypeVar

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.emitted import Array, emits

S = TypeVar("S", bound=np.generic)


def aligned_zeros(size: int, kind: type[S]) -> np.ndarray[tuple[int, ...], np.dtype[S]]:
    """They start at a cache line: a load that straddles two costs double."""
    room = np.zeros(size + 64, kind)
    return room[-room.ctypes.data % 64 // room.itemsize :][:size]


def prefetch(table: Floats, row: int) -> None:
    """Start to load ``table[row]`` into the cache. Outside a kernel this does nothing."""


def emit_prefetch(builder: ir.IRBuilder, address: ir.Value) -> None:
    """LLVM drops the hint where the processor has none."""
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    # It is for reading, to be kept in every cache, and is data.
    options = [cgutils.int32_t(option) for option in (0, 3, 1)]
    builder.call(hint, [builder.bitcast(address, cgutils.voidptr_t), *options])


@emits(prefetch, lambda table, row: types.none)
def _emit(builder: ir.IRBuilder, table: Array, row: ir.Value) -> None:
    offset = builder.mul(row, cgutils.unpack_tuple(builder, table.strides)[0])
    emit_prefetch(builder, builder.gep(builder.bitcast(table.data, cgutils.voidptr_t), [offset]))
