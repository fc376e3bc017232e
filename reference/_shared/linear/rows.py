"""What a kernel needs to add up the rows of a table in lanes, at the speed of the memory."""

import math
from functools import reduce

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.cache_lines import aligned_zeros
from mlcanon.reference._numerics.emitted import Array, emits
from mlcanon.reference._shared.linear import lanes
from mlcanon.reference._shared.linear.lanes import LANES, Lanes, along, ask_for

# A core reads half as fast again from several places in turn, each asked for so far ahead.
_STREAMS = 8
_AHEAD = 128


def padded_zeros(*shape: int) -> Floats:
    """Each row is aligned, and lengthened to whole lanes."""
    padded = *shape[:-1], shape[-1] + -shape[-1] % LANES
    return aligned_zeros(math.prod(padded), np.float64).reshape(padded)


@kernel
def in_turn(t: int, n: int) -> int:
    """The t-th of n rows, in an order that takes a row from each of several stretches in turn."""
    length = n // _STREAMS
    return t % _STREAMS * length + t // _STREAMS if t < _STREAMS * length else t


@kernel
def streamed(table: Floats, i: int, j: int) -> Lanes:
    """`along`, for a table that is read `in_turn`."""
    ask_for(table, i * table.shape[1] + j + _AHEAD)
    return along(table, i, j)


def load(table: Floats, i: int, j: int) -> Lanes:
    """`along`, without the time of its test, where the lanes are known to lie in the row."""
    return float(table[i, j])


def store(table: Floats, i: int, j: int, values: Lanes) -> None:
    """`put`, likewise."""
    table[i, j] = values


def least(a: Lanes, b: Lanes) -> Lanes:
    """The smaller in each lane, or `a` beside a NaN."""
    return min(a, b)


def reciprocal(a: Lanes) -> Lanes:
    return 1 / a


def across(a: Lanes) -> float:
    """The sum of the lanes."""
    return a


def _place(builder: ir.IRBuilder, table: Array, i: ir.Value, j: ir.Value) -> ir.Value:
    return builder.bitcast(lanes._address(builder, table, i, j), lanes._VECTOR.as_pointer())


@emits(load, lanes._of_table(lanes._TYPE))
def _emit_load(builder: ir.IRBuilder, table: Array, i: ir.Value, j: ir.Value) -> ir.Value:
    return builder.load(_place(builder, table, i, j), align=8)


@emits(store, lanes._of_table(types.none))
def _emit_store(
    builder: ir.IRBuilder, table: Array, i: ir.Value, j: ir.Value, new: ir.Value
) -> None:
    builder.store(new, _place(builder, table, i, j), align=8)


@emits(reciprocal, lambda a: a)
def _emit_reciprocal(builder: ir.IRBuilder, a: ir.Value) -> ir.Value:
    return builder.fdiv(ir.Constant(a.type, [1.0] * LANES), a)


@emits(across, lambda a: types.float64)
def _emit_across(builder: ir.IRBuilder, a: ir.Value) -> ir.Value:
    return reduce(
        builder.fadd, (builder.extract_element(a, cgutils.int32_t(k)) for k in range(LANES))
    )


@emits(least, lambda a, b: a if a == b else None)
def _emit_least(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered("<", b, a), b, a)
