"""The inner loop of a product AᵀB whose factors are laid out in strips.

A strip holds LANES columns of up to DEPTH rows, so the loop reads nothing but consecutive numbers.
Every sum runs from the last row to the first, as a Cholesky factor's largest terms come first.
"""

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.cache_lines import emit_prefetch
from mlcanon.reference._numerics.emitted import Array, emits
from mlcanon.reference._numerics.lanes import LANES, ask_for, load, spread, store
from mlcanon.reference._numerics.panel import DEPTH
from mlcanon.reference._numerics.rows import padded_zeros
from mlcanon.reference._numerics.vectors import apply, broadcast, whole

# A tile is one strip of A by so many of B. Its sums fill three quarters of the registers.
STRIPS = 3
WIDTH = STRIPS * LANES

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


def strips_for(columns: int) -> Floats:
    """Room for so many columns, in whole tiles. Row t of strip s is row s·DEPTH + t."""
    return padded_zeros(-(-columns // WIDTH) * STRIPS * DEPTH, LANES)


def new_tile() -> Floats:
    return padded_zeros(LANES, WIDTH)


def _multiply(
    A: Floats, B: Floats, at: tuple[int, int, int], tile: Floats, X: Floats, ahead: tuple[int, int]
) -> None:
    """This body says what it does, and runs under NUMBA_DISABLE_JIT. A kernel gets `_emit`."""
    a, b, depth = at
    tile[:] = A[a : a + depth].T @ np.hstack([B[b + k * DEPTH :][:depth] for k in range(STRIPS)])


@emits(_multiply, lambda A, B, at, tile, X, ahead: types.none)
def _emit(
    builder: ir.IRBuilder, A: Array, B: Array, at: ir.Value, tile: Array, X: Array, ahead: ir.Value
) -> None:
    def row(table: Array, *steps: ir.Value) -> ir.Value:
        place = builder.bitcast(table.data, _VECTOR.as_pointer())
        for step in steps:
            place = builder.gep(place, [step])
        return place

    (a, b, depth), (first, pace) = (cgutils.unpack_tuple(builder, one) for one in (at, ahead))
    zeros = ir.Constant(_VECTOR, None)
    sums = [cgutils.alloca_once_value(builder, zeros) for _ in range(LANES * STRIPS)]
    with cgutils.for_range(builder, depth) as turn:
        t = builder.sub(builder.sub(depth, whole(1)), turn.index)
        wanted = builder.add(first, builder.mul(turn.index, pace))
        emit_prefetch(builder, builder.gep(X.data, [wanted]))
        places = (row(B, b, t, whole(k * DEPTH)) for k in range(STRIPS))
        right = [builder.load(place, align=8) for place in places]
        numbers = builder.bitcast(row(A, a, t), A.data.type)
        for i in range(LANES):
            left = broadcast(builder, LANES, builder.load(builder.gep(numbers, [whole(i)])))
            for factor, total in zip(right, sums[i * STRIPS :], strict=False):
                builder.store(apply(builder, "fmuladd", left, factor, builder.load(total)), total)
    for place, total in enumerate(sums):
        builder.store(builder.load(total), row(tile, whole(place)), align=8)


@kernel
def add_tile(
    factors: tuple[Floats, Floats, int, float],
    i: int,
    j: int,
    C: Floats,
    corner: tuple[int, int],
    tile: Floats,
    X: Floats,
    ahead: tuple[int, int],
) -> None:
    """Add the tile of sign·AᵀB that starts at (i, j) to C, where that product starts at `corner`.

    `factors` are A, B, their rows and the sign. What lies outside C is dropped. Meanwhile the cache
    is asked for X: `ahead` is the place to start at, and the step for each row.
    """
    A, B, depth, sign = factors
    top, left = corner[0] + i, corner[1] + j
    for r in range(LANES):
        for c in range(0, WIDTH + 1, LANES):
            ask_for(C, (top + r) * C.shape[1] + left + c)
    _multiply(A, B, (i // LANES * DEPTH, j // LANES * DEPTH, depth), tile, X, ahead)
    if top + LANES <= len(C) and left + WIDTH <= C.shape[1]:
        for r in range(LANES):
            for c in range(0, WIDTH, LANES):
                total = load(C, top + r, left + c) + spread(sign) * load(tile, r, c)
                store(C, top + r, left + c, total)
    else:
        for r in range(min(LANES, len(C) - top)):
            for c in range(min(WIDTH, C.shape[1] - left)):
                C[top + r, left + c] += sign * tile[r, c]
