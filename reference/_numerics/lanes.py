"""Floats that a kernel handles side by side, in LLVM's portable vectors.

numba vectorises the innermost loop only, which does nothing for a short row or a compensated sum.
Lanes add, subtract and multiply like floats, and each is rounded as a float would be. Under
NUMBA_DISABLE_JIT there is one lane, which is a float, and the bodies of these functions run.
"""

import math
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import reduce
from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import cgutils, config, types
from numba.extending import lower_builtin, models, register_model, type_callable

from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.cache_lines import emit_prefetch
from mlcanon.reference._numerics.emitted import Array, emits
from mlcanon.reference._numerics.vectors import (
    HAS_WIDE_REGISTERS,
    address,
    apply,
    broadcast,
    call,
    lesser,
    packed,
    whole,
)

Lanes: TypeAlias = float
Pair: TypeAlias = tuple[Lanes, Lanes]

# With more, the sums of a tile would not fit in the registers.
LANES: int = 1 if vars(config)["DISABLE_JIT"] else 8 if HAS_WIDE_REGISTERS else 4

_lane = cgutils.int32_t
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_lower: Any = lower_builtin


class _Type(types.Type):
    pass


_TYPE = _Type("lanes")
register_model(_Type)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _define(function: Callable[..., object], name: str, count: int) -> None:
    def typed(a: types.Type, b: types.Type = _TYPE) -> types.Type | None:
        return _TYPE if a == b == _TYPE else None

    type_callable(function)(lambda _: typed)
    _lower(function, *[_TYPE] * count)(lambda _, builder, __, lanes: getattr(builder, name)(*lanes))


_define(operator.add, "fadd", 2)
_define(operator.sub, "fsub", 2)
_define(operator.mul, "fmul", 2)
_define(operator.neg, "fneg", 1)


def spread(value: float) -> Lanes:
    """The value in every lane."""
    return value


def fused(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    """a·b + c, rounded once. It takes floats too."""
    try:
        return float(Fraction(a) * Fraction(b) + Fraction(c))
    except (OverflowError, ValueError):  # an argument or the result is not finite
        return math.nan


def along(table: Floats, i: int, j: int) -> Lanes:
    """Entries of a contiguous row, from (i, j) on. Those outside it are 0."""
    return float(table[i, j]) if 0 <= j < table.shape[1] else 0.0


def down(table: Floats, i: int, j: int) -> Lanes:
    """Entries of a column, from (i, j) on. Those beyond its end repeat the last."""
    return float(table[min(i, len(table) - 1), j])


def put(table: Floats, i: int, j: int, values: Lanes) -> None:
    """Store what `along` would read, as far as the row goes. The table may be of float32."""
    table[i, j] = values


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


def ask_for(table: Floats, place: int) -> None:
    """Start to load the number that lies so many places after the table's first, if any does."""


@contextmanager
def _window(
    builder: ir.IRBuilder, table: Array, i: ir.Value, j: ir.Value
) -> Iterator[tuple[ir.Value, Any, Any, Callable[[], ir.Value]]]:
    """The lanes' address, branches for their lying wholly in the row or not, and which of them do.

    Masks cost time, and far more on processors that have none.
    """
    width = builder.extract_value(table.shape, 1)

    def mask() -> ir.Value:
        first, end = (broadcast(builder, LANES, at) for at in (j, width))
        places = builder.add(first, ir.Constant(first.type, list(range(LANES))))
        return builder.icmp_unsigned("<", places, end)

    last = builder.sub(width, whole(LANES))
    inside = builder.and_(*(builder.icmp_signed("<=", *two) for two in ((whole(0), j), (j, last))))
    kind = ir.VectorType(table.data.type.pointee, LANES)
    place = builder.bitcast(address(builder, table, i, j), kind.as_pointer())
    with builder.if_else(inside) as branches:
        yield place, branches[0], branches[1], mask


def _of_table(result: types.Type, *others: types.Type) -> Callable[..., types.Type | None]:
    """Refuses a table that is not in C order, or whose entries are neither float64 nor `others`."""
    kinds = types.float64, *others
    return lambda table, i, j, values=None: (
        result if table.layout == "C" and table.dtype in kinds else None
    )


@emits(spread, lambda value: _TYPE if value == types.float64 else None)
def _emit_spread(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    return broadcast(builder, LANES, value)


@emits(fused, lambda a, b, c: a if a == b == c else None)
def _emit_fused(builder: ir.IRBuilder, *values: ir.Value) -> ir.Value:
    return apply(builder, "fma", *values)


@emits(along, _of_table(_TYPE))
def _emit_along(builder: ir.IRBuilder, table: Array, i: ir.Value, j: ir.Value) -> ir.Value:
    result, name = cgutils.alloca_once(builder, _VECTOR), f"llvm.masked.load.v{LANES}f64.p0"
    with _window(builder, table, i, j) as (place, wholly, partly, mask):
        with wholly:
            builder.store(builder.load(place, align=8), result)
        with partly:
            zeros = ir.Constant(_VECTOR, None)
            builder.store(call(builder, name, _VECTOR, place, _lane(8), mask(), zeros), result)
    return builder.load(result)


@emits(put, _of_table(types.none, types.float32))
def _emit_put(builder: ir.IRBuilder, table: Array, i: ir.Value, j: ir.Value, new: ir.Value) -> None:
    bits = 64 if table.data.type.pointee == _VECTOR.element else 32
    new = builder.fptrunc(new, ir.VectorType(table.data.type.pointee, LANES))
    name = f"llvm.masked.store.v{LANES}f{bits}.p0"
    with _window(builder, table, i, j) as (place, wholly, partly, mask):
        with wholly:
            builder.store(new, place, align=4)
        with partly:
            call(builder, name, ir.VoidType(), new, place, _lane(4), mask())


@emits(down, _of_table(_TYPE))
def _emit_down(builder: ir.IRBuilder, table: Array, i: ir.Value, j: ir.Value) -> ir.Value:
    last = builder.sub(builder.extract_value(table.shape, 0), whole(1))
    rows = [lesser(builder, builder.add(i, whole(lane)), last) for lane in range(LANES)]
    return packed(builder, [builder.load(address(builder, table, row, j)) for row in rows])


@emits(ask_for, lambda table, place: types.none)
def _emit_ask_for(builder: ir.IRBuilder, table: Array, place: ir.Value) -> None:
    emit_prefetch(builder, builder.gep(table.data, [place]))


def _place(builder: ir.IRBuilder, table: Array, i: ir.Value, j: ir.Value) -> ir.Value:
    return builder.bitcast(address(builder, table, i, j), _VECTOR.as_pointer())


@emits(load, _of_table(_TYPE))
def _emit_load(builder: ir.IRBuilder, table: Array, i: ir.Value, j: ir.Value) -> ir.Value:
    return builder.load(_place(builder, table, i, j), align=8)


@emits(store, _of_table(types.none))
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
    return lesser(builder, b, a)
