"""The inner loops of `estimate`, written in LLVM's portable vectors.

numba cannot keep a tile of sums in registers, which is what brings a product near the processor's
peak. Each function's body says what it does, and runs under NUMBA_DISABLE_JIT.
"""

from typing import TypeAlias

import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils, config, types

from mlcanon.reference._core.types import Ints
from mlcanon.reference._numerics.emitted import Array, emits

Singles: TypeAlias = np.ndarray[tuple[int, ...], np.dtype[np.float32]]


def _has_wide_registers() -> bool:
    """Of the processor that numba compiles for, and by which it keys its cache."""
    if (chosen := vars(config)["CPU_FEATURES"]) is not None:
        return "+avx512f" in chosen
    try:
        return bool(binding.get_host_cpu_features().get("avx512f"))
    except RuntimeError:
        return False


# The points of a panel, and the rows that meet it at once. Their sums fill 12 registers of AVX-512
# or AVX2, and 24 of NEON.
LANES = 32 if _has_wide_registers() else 16
TOGETHER = 6

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_whole, _short = cgutils.intp_t, cgutils.int32_t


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


def two_least(sums: Singles, r: int) -> tuple[float, float, int]:
    """The least and the next least of sums[r], which has no NaN, and a flat index of the least."""
    least, second = np.sort(sums[r], axis=None)[:2].tolist()
    return least, second, int(sums[r].argmin())


def _lesser(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _spread(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    blank = ir.Constant(ir.VectorType(value.type, LANES), ir.Undefined)
    one = builder.insert_element(blank, value, _short(0))
    return builder.shuffle_vector(one, blank, ir.Constant(ir.VectorType(_short, LANES), None))


def _line(builder: ir.IRBuilder, array: Array, i: ir.Value, j: ir.Value) -> ir.Value:
    """The address of array[i, j], which is a vector."""
    at = builder.add(builder.mul(i, builder.extract_value(array.shape, 1)), j)
    return builder.gep(builder.bitcast(array.data, _VECTOR.as_pointer()), [at])


def _intrinsic(builder: ir.IRBuilder, name: str, result: ir.Type, *values: ir.Value) -> ir.Value:
    kind = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, values, fastmath=("nnan", "nsz"))


def _bits(builder: ir.IRBuilder, test: str, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.zext(
        builder.bitcast(builder.fcmp_ordered(test, a, b), ir.IntType(LANES)), _whole
    )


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
    d, last = builder.sub(width, _whole(1)), builder.sub(rows.nitems, _whole(1))
    own, sums = builder.load(_line(builder, panels, p, d), align=4), []
    for r in range(TOGETHER):
        at = builder.add(first, _whole(r))
        row = entry(rows.data, builder.select(builder.icmp_signed("<", at, last), at, last))
        x = builder.gep(points.data, [builder.mul(row, width)])
        start = builder.fadd(own, _spread(builder, entry(x, d)))
        sums.append((x, cgutils.alloca_once_value(builder, start)))
    with builder.if_else(manhattan) as branches:
        for branch, by_sides in zip(branches, (True, False), strict=True):
            with branch, cgutils.for_range(builder, d) as j:
                z = builder.load(_line(builder, panels, p, j.index), align=4)
                for x, total in sums:
                    value, before = _spread(builder, entry(x, j.index)), builder.load(total)
                    if by_sides:
                        side = _intrinsic(builder, "fabs", _VECTOR, builder.fsub(value, z))
                        after = builder.fadd(before, side)
                    else:
                        term = builder.fmul(value, z, flags=["contract"])
                        after = builder.fsub(before, term, flags=["contract"])
                    builder.store(after, total)
    least = builder.load(sums[0][1])
    for r, (_, total) in enumerate(sums):
        builder.store(builder.load(total), _line(builder, out, _whole(r), p), align=4)
        least = _lesser(builder, least, builder.load(total))
    return _bits(builder, "<=", least, ir.Constant(_VECTOR, None))


@emits(two_least, lambda sums, r: types.Tuple((types.float32, types.float32, types.intp)))
def _emit_two_least(builder: ir.IRBuilder, sums: Array, r: ir.Value) -> ir.Value:
    """First in each lane, and then across the lanes."""
    numbers = ir.VectorType(_short, LANES)
    starts = builder.load(_line(builder, sums, r, _whole(0)), align=4), _VECTOR(np.inf), numbers(0)
    kept = [cgutils.alloca_once_value(builder, start) for start in starts]
    with cgutils.for_range(builder, builder.extract_value(sums.shape, 1), _whole(1)) as p:
        low, high, panel = map(builder.load, kept)
        new = builder.load(_line(builder, sums, r, p.index), align=4)
        wins, this = builder.fcmp_ordered("<", new, low), builder.trunc(p.index, _short)
        builder.store(builder.select(wins, new, low), kept[0])
        builder.store(_lesser(builder, builder.select(wins, low, new), high), kept[1])
        builder.store(builder.select(wins, _spread(builder, this), panel), kept[2])
    low, high, panel = map(builder.load, kept)
    least = _intrinsic(builder, "vector.reduce.fmin", ir.FloatType(), low)
    lane = builder.cttz(_bits(builder, "==", low, _spread(builder, least)), cgutils.true_bit)
    is_lane = builder.icmp_signed(
        "==", numbers([*range(LANES)]), _spread(builder, builder.trunc(lane, _short))
    )
    others = builder.select(is_lane, high, low)
    second = _intrinsic(builder, "vector.reduce.fmin", ir.FloatType(), others)
    before = builder.mul(builder.zext(builder.extract_element(panel, lane), _whole), _whole(LANES))
    return cgutils.make_anonymous_struct(builder, [least, second, builder.add(before, lane)])
