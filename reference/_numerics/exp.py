"""An exponential that LLVM can run in SIMD lanes, which it cannot do with the C library's."""

import math

import numpy as np
from llvmlite import ir
from numba.core import types

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.emitted import emits

# Adding this rounds a small number to a whole one, and leaves that in the low bits of the sum.
_ROUNDER = 1.5 * 2.0**52
_LOG2_E = 1 / math.log(2)
# ln 2 in two parts. The first has 32 bits, so its product with any exponent is exact.
_LN2_HIGH = 2977044471 / 2**32
_LN2_LOW = 1.9082149292705877e-10
# Beyond these the result rounds to 0 or overflows.
_LOWEST, _HIGHEST = -746.0, 710.0
# Taylor's series from r²/2 on. Its remainder is below 2⁻⁵⁷ where |r| ≤ ½ ln 2.
_C2, _C3, _C4, _C5, _C6, _C7, _C8, _C9, _C10, _C11, _C12, _C13 = (
    1 / math.factorial(n) for n in range(2, 14)
)


def _fused(a: float, b: float, c: float) -> float:
    """a·b + c. A kernel rounds it once if the processor can, and alike in and out of SIMD lanes."""
    return a * b + c


@emits(_fused, lambda a, b, c: types.float64)
def _emit_fused(builder: ir.IRBuilder, *values: ir.Value) -> ir.Value:
    double = ir.DoubleType()
    kind = ir.FunctionType(double, [double] * 3)
    return builder.call(builder.module.declare_intrinsic("llvm.fmuladd", [double], kind), values)


@kernel
def _power_of_two(k: float) -> float:
    """2ᵏ for the nearest whole k, from −1022 to 1023."""
    biased = np.float64(k + (_ROUNDER + 1023)).view(np.int64) & 0x7FF
    return float(np.int64(biased << 52).view(np.float64))


@kernel
def exp_in_place(values: Floats, factor: float) -> None:
    """Replace each x of a vector by exp(factor·x), within one ulp of it for the rounded product."""
    for j in range(values.size):
        x = factor * values[j]
        vanishes = x < _LOWEST
        # Some processors take a hundred cycles to underflow, so zeros are not left to do it.
        x = 0.0 if vanishes else x
        x = _HIGHEST if x > _HIGHEST else x
        k = _fused(x, _LOG2_E, _ROUNDER) - _ROUNDER
        high, low = _fused(k, -_LN2_HIGH, x), k * _LN2_LOW
        r = high - low
        # Estrin's scheme: its short chains of dependence overlap, where Horner's one does not.
        r2 = r * r
        r4 = r2 * r2
        first = _fused(_fused(_C5, r, _C4), r2, _fused(_C3, r, _C2))
        second = _fused(_fused(_C9, r, _C8), r2, _fused(_C7, r, _C6))
        third = _fused(_fused(_C13, r, _C12), r2, _fused(_C11, r, _C10))
        series = 1.0 + (high + _fused(r2, _fused(_fused(third, r4, second), r4, first), -low))
        # Two factors reach subnormal and nearly overflowing results with one rounding.
        half = (0.5 * k + _ROUNDER) - _ROUNDER
        result = series * _power_of_two(half) * _power_of_two(k - half)
        values[j] = 0.0 if vanishes else result
