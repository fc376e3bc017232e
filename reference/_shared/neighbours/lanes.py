"""The inner loops of `estimate`, written in LLVM's portable vectors.

numba cannot keep a tile of sums in registers, which is what brings a product near the processor's
peak. Each function's body says what it does, and runs under NUMBA_DISABLE_JIT.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from mlcanon.reference._core.types import Ints
from mlcanon.reference._numerics.emitted import Array, emits
from mlcanon.reference._numerics.vectors import (
    HAS_WIDE_REGISTERS,
    address,
    apply,
    broadcast,
    lesser,
    picked,
    whole,
)

Singles: TypeAlias = np.ndarray[tuple[int, ...], np.dtype[np.float32]]


# The points of a panel, and the rows that meet it at once. Their sums fill 12 registers of AVX-512
# or AVX2, and 24 of NEON.
LANES = 32 if HAS_WIDE_REGISTERS else 16
TOGETHER = 6

_VECTOR = ir.VectorType(ir.FloatType(), LANES)


def compare(
    panels: Singles, p: int, points: Singles, rows: Ints, first: int, manhattan: bool, out: Singles
) -> int:
    """Let the next rows x of `points` meet the columns z of a panel. All arrays are contiguous.

    out[r, p, lane] is the sum of the last entries of x and z, and of −x·z or ‖x − z‖₁ over their
    others. The last of `rows` stands for any beyond it. The result has a bit for each lane with a
    sum that is not above 0.
    """
    x, z = points[rows.take(range(first, first + TOGETHER), mode="clip"), :, None], panels[p]
    terms = abs(x[:, :-1] - z[:-1]) if manhattan else -x[:, :-1] * z[:-1]
    out[:, p] = x[:, -1] + z[-1] + terms.sum(axis=1)
    return sum(1 << int(lane) for lane in np.flatnonzero((out[:, p] <= 0).any(axis=0)))


def two_least(sums: Singles, out: Singles, first: int) -> None:
    """Column first + r of `out` gets the least of sums[r], the next, and the former's flat index.

    The sums have no NaN. The index has the bits of an int32.
    """
    flat, columns = sums.reshape(TOGETHER, -1), out[:, first : first + TOGETHER]
    columns[:2], columns[2].view(np.int32)[:] = np.sort(flat)[:, :2].T, flat.argmin(axis=1)


def _line(builder: ir.IRBuilder, array: Array, i: ir.Value, j: ir.Value) -> ir.Value:
    """The address of array[i, j], which is a vector."""
    at = builder.add(builder.mul(i, builder.extract_value(array.shape, 1)), j)
    return builder.gep(builder.bitcast(array.data, _VECTOR.as_pointer()), [at])


@emits(compare, lambda panels, p, points, rows, first, manhattan, out: types.intp)
def _emit_compare(
    builder: ir.IRBuilder,
    panels: Array,
    p: ir.Value,
    points: Array,
    rows: Array,
    first: ir.Value,
    manhattan: ir.Value,
    out: Array,
) -> ir.Value:
    def entry(array: ir.Value, at: ir.Value) -> ir.Value:
        return builder.load(builder.gep(array, [at]))

    width = builder.extract_value(points.shape, 1)
    d, last = builder.sub(width, whole(1)), builder.sub(rows.nitems, whole(1))
    own, sums = builder.load(_line(builder, panels, p, d), align=4), []
    for r in range(TOGETHER):
        at = builder.add(first, whole(r))
        row = entry(rows.data, lesser(builder, at, last))
        x = builder.gep(points.data, [builder.mul(row, width)])
        start = builder.fadd(own, broadcast(builder, LANES, entry(x, d)))
        sums.append((x, cgutils.alloca_once_value(builder, start)))
    with builder.if_else(manhattan) as branches:
        for branch, by_sides in zip(branches, (True, False), strict=True):
            with branch, cgutils.for_range(builder, d) as j:
                z = builder.load(_line(builder, panels, p, j.index), align=4)
                for x, total in sums:
                    value = broadcast(builder, LANES, entry(x, j.index))
                    before = builder.load(total)
                    if by_sides:
                        after = builder.fadd(before, apply(builder, "fabs", builder.fsub(value, z)))
                    else:
                        term = builder.fmul(value, z, flags=["contract"])
                        after = builder.fsub(before, term, flags=["contract"])
                    builder.store(after, total)
    least = builder.load(sums[0][1])
    for r, (_, total) in enumerate(sums):
        builder.store(builder.load(total), _line(builder, out, whole(r), p), align=4)
        least = lesser(builder, least, builder.load(total))
    doubts = builder.fcmp_ordered("<=", least, _VECTOR(0))
    return builder.zext(builder.bitcast(doubts, ir.IntType(LANES)), whole)


def _merged(builder: ir.IRBuilder, a: Sequence[ir.Value], b: Sequence[ir.Value]) -> list[ir.Value]:
    """In each lane, the least, the next least and the index of two such triples."""
    wins = builder.fcmp_ordered("<", a[0], b[0])
    second = lesser(builder, builder.select(wins, b[0], a[0]), lesser(builder, a[1], b[1]))
    return [builder.select(wins, a[0], b[0]), second, builder.select(wins, a[2], b[2])]


def _halved(
    builder: ir.IRBuilder, a: Sequence[ir.Value], b: Sequence[ir.Value], run: int
) -> list[ir.Value]:
    """Merge the two halves of each run of lanes. The runs of a come first."""
    lanes = np.arange(2 * a[0].type.count).reshape(-1, 2, run // 2)
    halves = (
        [picked(builder, lanes[:, half].ravel().tolist(), *pair) for pair in zip(a, b, strict=True)]
        for half in (0, 1)
    )
    return _merged(builder, *halves)


@emits(two_least, lambda sums, out, first: types.none)
def _emit_two_least(builder: ir.IRBuilder, sums: Array, out: Array, first: ir.Value) -> None:
    """Over the panels in each lane. Then across the lanes, where the rows share the registers."""

    def triple(r: int, p: ir.Value) -> list[ir.Value]:
        offset = builder.trunc(builder.mul(p, whole(LANES)), cgutils.int32_t)
        start = broadcast(builder, LANES, offset)
        indices = builder.add(start, start.type([*range(LANES)]))
        return [builder.load(_line(builder, sums, whole(r), p), align=4), _VECTOR(np.inf), indices]

    rows = []
    for r in range(TOGETHER):
        kept = [cgutils.alloca_once_value(builder, part) for part in triple(r, whole(0))]
        with cgutils.for_range(builder, builder.extract_value(sums.shape, 1), whole(1)) as p:
            merged = _merged(builder, [*map(builder.load, kept)], triple(r, p.index))
            for part, place in zip(merged, kept, strict=True):
                builder.store(part, place)
        best = [*map(builder.load, kept)]
        halves = np.arange(LANES).reshape(2, -1).tolist()
        rows.append(
            _merged(builder, *([picked(builder, half, v) for v in best] for half in halves))
        )
    run = LANES // 2
    while run > 1:
        rows += rows[-1:] * (len(rows) % 2)
        rows = [_halved(builder, a, b, run) for a, b in zip(rows[::2], rows[1::2], strict=True)]
        run //= 2
    for line, values in enumerate(rows[0]):
        values = picked(builder, range(TOGETHER), values)
        place = builder.bitcast(address(builder, out, whole(line), first), values.type.as_pointer())
        builder.store(values, place, align=4)
