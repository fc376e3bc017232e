"""The inner loop of a kernel matrix, written in LLVM's portable vectors.

numba vectorises along a loop only, so it would read and write the sums at every few features. Here
they stay in registers until they are the kernel's values, and each lane does the same operations in
the same order.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics import exp
from mlcanon.reference._numerics.emitted import Array, emits
from mlcanon.reference._numerics.sums import kahan
from mlcanon.reference._numerics.vectors import apply, broadcast, picked, strided, whole

DOT, POLYNOMIAL, DISTANCE, RBF = range(4)

# Kind, gamma, coef0 and degree. numba dispatches on a plain tuple faster than on a named one.
Form: TypeAlias = tuple[int, float, float, int]

# Points in a tile.
LANES = 16
# Rows that meet a tile at once. With more, their sums would not fit the registers of AVX2.
_ROWS = 2
# Terms that are summed before they join the total: short chains round less, and overlap in time.
_GROUP = 8
# An exponential is a series times a power of two. With so many bits moved from one to the other,
# both are normal numbers even where their product is not.
_HEADROOM = 64

_WIDTH = _ROWS * LANES
_TILE_ROW, _VECTOR = (ir.VectorType(ir.DoubleType(), size) for size in (LANES, _WIDTH))
_BITS = ir.VectorType(ir.IntType(64), _WIDTH)


def compare(form: Form, tile: Floats, Z: Floats, out: Floats) -> None:
    """out[i, j] = K(zᵢ, column j of the tile). The tile, Z and each row of `out` are contiguous.

    This body says what it does, and runs under NUMBA_DISABLE_JIT. A kernel gets an emitted one.
    """
    kind, gamma, coef0, degree = form
    points, rows = tile.T[: out.shape[1]].copy(), Z[:, None]
    # ‖x‖² + ‖z‖² − 2x·z would cancel under an offset.
    out[:] = ((points - rows) ** 2 if kind >= DISTANCE else points * rows).sum(axis=2)
    if kind == RBF:
        out[:] = np.exp(-gamma * out)
    elif kind == POLYNOMIAL:
        out[:] = (gamma * out + coef0) ** degree


def accumulate(form: Form, tile: Floats, Z: Floats, weights: Floats, sums: Floats) -> None:
    """Add Σ weightᵢ·K(zᵢ, column j of the tile) to sums[0, j]. It is emitted too.

    The terms are many, and far larger than their total, so sums[1] has what Kahan's sum has lost.
    """
    values = np.empty((len(Z), LANES))
    compare(form, tile, Z, values)
    for weight, row in zip(weights, values, strict=True):
        sums[:] = kahan(sums[0], sums[1], weight * row)


def _all(value: float, kind: ir.VectorType = _VECTOR) -> ir.Constant:
    return ir.Constant(kind, [value] * kind.count)


def _fused(builder: ir.IRBuilder, *values: ir.Value) -> ir.Value:
    return apply(builder, "fmuladd", *values)


def _sums(builder: ir.IRBuilder, tile: Array, rows: list[ir.Value], distance: bool) -> ir.Value:
    """The tile's sums with each of the rows, which are pointers, side by side."""
    d = builder.extract_value(tile.shape, 0)
    zeros, columns = _all(0.0), builder.bitcast(tile.data, _TILE_ROW.as_pointer())

    def add_term(k: ir.Value, total: ir.Value) -> ir.Value:
        left = builder.load(builder.gep(columns, [k]), align=8)
        left = picked(builder, [*range(LANES)] * _ROWS, left)
        right = broadcast(builder, _WIDTH, *(builder.load(builder.gep(z, [k])) for z in rows))
        if distance:
            left = right = builder.fsub(right, left)
        return _fused(builder, left, right, total)

    total, rest = (cgutils.alloca_once_value(builder, zeros) for _ in range(2))
    grouped = builder.sub(d, builder.urem(d, whole(_GROUP)))
    with cgutils.for_range_slice(builder, whole(0), grouped, whole(_GROUP)) as (start, _):
        group = zeros
        for step in range(_GROUP):
            group = add_term(builder.add(start, whole(step)), group)
        builder.store(builder.fadd(builder.load(total), group), total)
    with cgutils.for_range(builder, d, start=grouped) as k:
        builder.store(add_term(k.index, builder.load(rest)), rest)
    return builder.fadd(builder.load(total), builder.load(rest))


def _decayed(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
    """exp(x) for x ≤ 0, by the method of `exp`, less what only a positive x needs."""
    vanishes = builder.fcmp_ordered("<", x, _all(exp._LOWEST))
    x = builder.select(vanishes, _all(0.0), x)
    rounder = _all(exp._ROUNDER + 1023 + _HEADROOM)
    biased = _fused(builder, x, _all(exp._LOG2_E), rounder)
    k = builder.fsub(biased, rounder)
    r = _fused(builder, k, _all(-exp._LN2_LOW), _fused(builder, k, _all(-exp._LN2_HIGH), x))
    terms = [_all(2.0**-_HEADROOM / math.factorial(n)) for n in range(14)]
    # Horner's rule, but on pairs of terms as far as their rounding is of no account.
    square = builder.fmul(r, r)
    series = _fused(builder, terms[13], r, terms[12])
    for n in range(10, 0, -2):
        series = _fused(builder, series, square, _fused(builder, terms[n + 1], r, terms[n]))
    series = _fused(builder, _fused(builder, series, r, terms[1]), r, terms[0])
    power = builder.bitcast(builder.shl(builder.bitcast(biased, _BITS), _all(52, _BITS)), _VECTOR)
    return builder.select(vanishes, _all(0.0), builder.fmul(series, power))


def _raised(builder: ir.IRBuilder, base: ir.Value, degree: ir.Value) -> ir.Value:
    """By squaring, with a turn for each bit of the degree."""
    square, power = (cgutils.alloca_once_value(builder, one) for one in (base, _all(1.0)))
    bits = builder.sub(degree.type(64), builder.ctlz(degree, cgutils.false_bit))
    with cgutils.for_range(builder, bits) as bit:
        now, factor = builder.load(power), builder.load(square)
        is_set = builder.trunc(builder.lshr(degree, bit.index), cgutils.bool_t)
        builder.store(builder.select(is_set, builder.fmul(now, factor), now), power)
        builder.store(builder.fmul(factor, factor), square)
    return builder.load(power)


def _values(builder: ir.IRBuilder, form: ir.Value, tile: Array, rows: list[ir.Value]) -> ir.Value:
    kind, gamma, coef0, degree = cgutils.unpack_tuple(builder, form, 4)
    values = cgutils.alloca_once(builder, _VECTOR)
    with builder.if_else(builder.icmp_signed(">=", kind, kind.type(DISTANCE))) as (far, dot):
        with far:
            builder.store(sums := _sums(builder, tile, rows, True), values)
            with builder.if_then(builder.icmp_signed("==", kind, kind.type(RBF))):
                x = builder.fmul(sums, broadcast(builder, _WIDTH, builder.fneg(gamma)))
                builder.store(_decayed(builder, x), values)
        with dot:
            builder.store(sums := _sums(builder, tile, rows, False), values)
            with builder.if_then(builder.icmp_signed("==", kind, kind.type(POLYNOMIAL))):
                x = builder.fmul(sums, broadcast(builder, _WIDTH, gamma))
                x = builder.fadd(x, broadcast(builder, _WIDTH, coef0))
                builder.store(_raised(builder, x, degree), values)
    return builder.load(values)


@contextmanager
def _pairs(
    builder: ir.IRBuilder, form: ir.Value, tile: Array, Z: Array
) -> Iterator[list[tuple[ir.Value, ir.Value, ir.Value]]]:
    """A loop over Z. It gives each row's index, whether it is new, and its values with the tile.

    A last row without a partner is taken twice.
    """
    height = builder.extract_value(Z.shape, 0)
    with cgutils.for_range_slice(builder, whole(0), height, whole(_ROWS)) as (first, _):
        steps = [builder.add(first, whole(step)) for step in range(_ROWS)]
        new = [builder.icmp_signed("<", i, height) for i in steps]
        rows = [builder.select(is_new, i, first) for is_new, i in zip(new, steps, strict=True)]
        values = _values(builder, form, tile, [strided(builder, Z, i) for i in rows])
        parts = (picked(builder, range(k, k + LANES), values) for k in range(0, _WIDTH, LANES))
        yield list(zip(rows, new, parts, strict=True))


def _if_contiguous(*arrays: types.Array) -> types.Type | None:
    return types.none if all(array.layout == "C" for array in arrays) else None


@emits(compare, lambda form, tile, Z, out: _if_contiguous(tile, Z))
def _emit_values(builder: ir.IRBuilder, form: ir.Value, tile: Array, Z: Array, out: Array) -> None:
    width = builder.extract_value(out.shape, 1)
    with _pairs(builder, form, tile, Z) as pair:
        for i, _, values in pair:
            target = strided(builder, out, i)
            with builder.if_else(builder.icmp_signed(">=", width, whole(LANES))) as (full, short):
                with full:
                    builder.store(values, builder.bitcast(target, _TILE_ROW.as_pointer()), align=8)
                with short:
                    spilled = cgutils.alloca_once_value(builder, values)
                    cgutils.raw_memcpy(builder, target, spilled, width, 8)


@emits(accumulate, lambda form, tile, Z, weights, sums: _if_contiguous(tile, Z, sums))
def _emit_sums(
    builder: ir.IRBuilder, form: ir.Value, tile: Array, Z: Array, weights: Array, sums: Array
) -> None:
    kind = _TILE_ROW.as_pointer()
    places = [builder.bitcast(strided(builder, sums, whole(i)), kind) for i in range(2)]
    with _pairs(builder, form, tile, Z) as pair:
        for i, is_new, values in pair:
            with builder.if_then(is_new, likely=True):
                total, lost = (builder.load(place, align=8) for place in places)
                weight = broadcast(builder, LANES, builder.load(strided(builder, weights, i)))
                term = builder.fmul(weight, values)
                corrected = builder.fsub(term, lost)
                advanced = builder.fadd(total, corrected)
                lost = builder.fsub(builder.fsub(advanced, total), corrected)
                for place, value in zip(places, (advanced, lost), strict=True):
                    builder.store(value, place, align=8)
