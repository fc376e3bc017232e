"""Floats that a kernel handles side by side, in LLVM's portable vectors.

numba vectorises the innermost loop only, which does nothing for a short row or a compensated sum.
Lanes add, subtract and multiply like floats, and each is rounded as a float would be. Under
NUMBA_DISABLE_JIT there is one lane, which is a float, and the bodies of these functions run.
"""

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import cgutils, config, types
from numba.extending import lower_builtin, models, register_model, type_callable

from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.cache_lines import emit_prefetch
from mlcanon.reference._numerics.emitted import Array, emits

Lanes: TypeAlias = float
LANES = 1 if vars(config)["DISABLE_JIT"] else 8

_whole, _lane = cgutils.intp_t, cgutils.int32_t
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
    """Entries of a contiguous row, from (i, j) on. Those beyond its end are 0."""
    return float(table[i, j])


def down(table: Floats, i: int, j: int) -> Lanes:
    """Entries of a column, from (i, j) on. Those beyond its end repeat the last."""
    return float(table[i, j])


def put(table: Floats, i: int, j: int, values: Lanes) -> None:
    """Store what `along` would read, as far as the row goes."""
    table[i, j] = values


def ask_for(table: Floats, place: int) -> None:
    """Start to load the number that lies so many places after the table's first, if any does."""


def _vector(builder: ir.IRBuilder, values: Sequence[ir.Value]) -> ir.Value:
    vector = ir.Constant(ir.VectorType(values[0].type, LANES), ir.Undefined)
    for lane, value in enumerate(values):
        vector = builder.insert_element(vector, value, _lane(lane))
    return vector


def _call(builder: ir.IRBuilder, name: str, result: ir.Type, *values: ir.Value) -> ir.Value:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _address(builder: ir.IRBuilder, table: Array, i: ir.Value, j: ir.Value) -> ir.Value:
    start = builder.mul(i, builder.extract_value(table.shape, 1))
    return builder.gep(builder.gep(table.data, [start]), [j])


def _window(builder: ir.IRBuilder, table: Array, i: ir.Value, j: ir.Value) -> list[ir.Value]:
    """The lanes' address, its alignment, and which of them lie within the row."""
    left = _vector(builder, [builder.sub(builder.extract_value(table.shape, 1), j)] * LANES)
    within = builder.icmp_signed("<", ir.Constant(left.type, list(range(LANES))), left)
    address = builder.bitcast(_address(builder, table, i, j), _VECTOR.as_pointer())
    return [address, _lane(8), within]


def _of_table(result: types.Type) -> Callable[..., types.Type | None]:
    return lambda table, i, j, values=None: result if table.layout == "C" else None


@emits(spread, lambda value: _TYPE if value == types.float64 else None)
def _emit_spread(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    return _vector(builder, [value] * LANES)


@emits(fused, lambda a, b, c: a if a == b == c else None)
def _emit_fused(builder: ir.IRBuilder, *values: ir.Value) -> ir.Value:
    kind = values[0].type
    return _call(builder, f"llvm.fma.{f'v{LANES}' * (kind == _VECTOR)}f64", kind, *values)


@emits(along, _of_table(_TYPE))
def _emit_along(builder: ir.IRBuilder, table: Array, i: ir.Value, j: ir.Value) -> ir.Value:
    window, zeros = _window(builder, table, i, j), ir.Constant(_VECTOR, None)
    return _call(builder, f"llvm.masked.load.v{LANES}f64.p0", _VECTOR, *window, zeros)


@emits(put, _of_table(types.none))
def _emit_put(builder: ir.IRBuilder, table: Array, i: ir.Value, j: ir.Value, new: ir.Value) -> None:
    window = _window(builder, table, i, j)
    _call(builder, f"llvm.masked.store.v{LANES}f64.p0", ir.VoidType(), new, *window)


@emits(down, _of_table(_TYPE))
def _emit_down(builder: ir.IRBuilder, table: Array, i: ir.Value, j: ir.Value) -> ir.Value:
    last = builder.sub(builder.extract_value(table.shape, 0), _whole(1))
    rows = [builder.add(i, _whole(lane)) for lane in range(LANES)]
    rows = [builder.select(builder.icmp_signed("<", row, last), row, last) for row in rows]
    return _vector(builder, [builder.load(_address(builder, table, row, j)) for row in rows])


@emits(ask_for, lambda table, place: types.none)
def _emit_ask_for(builder: ir.IRBuilder, table: Array, place: ir.Value) -> None:
    emit_prefetch(builder, builder.gep(table.data, [place]))
