"""Floats that a kernel handles side by side, in LLVM's portable vectors.

numba vectorises the innermost loop only, which does nothing for a short row or a compensated sum.
Lanes add, subtract and multiply like floats, and each is rounded as a float would be. Under
NUMBA_DISABLE_JIT there is one lane, which is a float, and the bodies of these functions run.
"""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import cgutils, codegen, config, types
from numba.extending import lower_builtin, models, register_model, type_callable

from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.cache_lines import emit_prefetch
from mlcanon.reference._numerics.emitted import Array, emits

Lanes: TypeAlias = float
Pair: TypeAlias = tuple[Lanes, Lanes]

_settings = vars(config)
_features = _settings["CPU_FEATURES"]
_features = vars(codegen)["get_host_cpu_features"]() if _features is None else _features
# Only a first guess depends on it. With more, the sums of a tile would not fit in the registers.
LANES: int = 1 if _settings["DISABLE_JIT"] else 8 if "+avx512f" in _features else 4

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
    """Entries of a contiguous row, from (i, j) on. Those outside it are 0."""
    return float(table[i, j]) if 0 <= j < table.shape[1] else 0.0


def down(table: Floats, i: int, j: int) -> Lanes:
    """Entries of a column, from (i, j) on. Those beyond its end repeat the last."""
    return float(table[min(i, len(table) - 1), j])


def put(table: Floats, i: int, j: int, values: Lanes) -> None:
    """Store what `along` would read, as far as the row goes. The table may be of float32."""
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


@contextmanager
def _window(
    builder: ir.IRBuilder, table: Array, i: ir.Value, j: ir.Value
) -> Iterator[tuple[ir.Value, Any, Any, Callable[[], ir.Value]]]:
    """The lanes' address, branches for their lying wholly in the row or not, and which of them do.

    Masks cost time, and far more on processors that have none.
    """
    width = builder.extract_value(table.shape, 1)

    def mask() -> ir.Value:
        first, end = (_vector(builder, [at] * LANES) for at in (j, width))
        places = builder.add(first, ir.Constant(first.type, list(range(LANES))))
        return builder.icmp_unsigned("<", places, end)

    last = builder.sub(width, _whole(LANES))
    inside = builder.and_(*(builder.icmp_signed("<=", *two) for two in ((_whole(0), j), (j, last))))
    kind = ir.VectorType(table.data.type.pointee, LANES)
    address = builder.bitcast(_address(builder, table, i, j), kind.as_pointer())
    with builder.if_else(inside) as branches:
        yield address, branches[0], branches[1], mask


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
    result, name = cgutils.alloca_once(builder, _VECTOR), f"llvm.masked.load.v{LANES}f64.p0"
    with _window(builder, table, i, j) as (address, wholly, partly, mask):
        with wholly:
            builder.store(builder.load(address, align=8), result)
        with partly:
            zeros = ir.Constant(_VECTOR, None)
            builder.store(_call(builder, name, _VECTOR, address, _lane(8), mask(), zeros), result)
    return builder.load(result)


@emits(put, _of_table(types.none))
def _emit_put(builder: ir.IRBuilder, table: Array, i: ir.Value, j: ir.Value, new: ir.Value) -> None:
    bits = 64 if table.data.type.pointee == _VECTOR.element else 32
    new = builder.fptrunc(new, ir.VectorType(table.data.type.pointee, LANES))
    name = f"llvm.masked.store.v{LANES}f{bits}.p0"
    with _window(builder, table, i, j) as (address, wholly, partly, mask):
        with wholly:
            builder.store(new, address, align=4)
        with partly:
            _call(builder, name, ir.VoidType(), new, address, _lane(4), mask())


@emits(down, _of_table(_TYPE))
def _emit_down(builder: ir.IRBuilder, table: Array, i: ir.Value, j: ir.Value) -> ir.Value:
    last = builder.sub(builder.extract_value(table.shape, 0), _whole(1))
    rows = [builder.add(i, _whole(lane)) for lane in range(LANES)]
    rows = [builder.select(builder.icmp_signed("<", row, last), row, last) for row in rows]
    return _vector(builder, [builder.load(_address(builder, table, row, j)) for row in rows])


@emits(ask_for, lambda table, place: types.none)
def _emit_ask_for(builder: ir.IRBuilder, table: Array, place: ir.Value) -> None:
    emit_prefetch(builder, builder.gep(table.data, [place]))
