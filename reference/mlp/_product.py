"""The product of a block of rows and a layer's weights, or of two such blocks."""

from typing import TypeAlias

import numpy as np

from mlcanon.reference._core.jit import kernel, reordering_kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.cache_lines import aligned_zeros
from mlcanon.reference._numerics.lanes import LANES, Lanes, along, down, put, spread

_Pair: TypeAlias = tuple[Lanes, Lanes]

# Whether A is transposed, and whether B is.
A_B, AT_B, A_BT = (False, False), (True, False), (False, True)
# The terms that are summed before they join the total. A panel stays in the first cache.
DEPTH = 128


def new_panel() -> Floats:
    """Room for `multiply` to work in."""
    return aligned_zeros(DEPTH * 2 * LANES, np.float64).reshape(DEPTH, 2 * LANES)


@reordering_kernel
def _gained(sums: _Pair, factor: float, row: _Pair) -> _Pair:
    return sums[0] + spread(factor) * row[0], sums[1] + spread(factor) * row[1]


@kernel
def _times_panel(A: Floats, panel: Floats, start: Floats, C: Floats, j: int) -> None:
    """Six rows at a time, whose sums stay in registers. The last row stands for any beyond it."""
    last = len(C) - 1
    for i in range(0, len(C), 6):
        i1, i2, i3 = min(i + 1, last), min(i + 2, last), min(i + 3, last)
        i4, i5 = min(i + 4, last), min(i + 5, last)
        a = b = c = d = e = f = spread(0.0), spread(0.0)
        for k in range(A.shape[1]):
            row = along(panel, k, 0), along(panel, k, LANES)
            a, b = _gained(a, A[i, k], row), _gained(b, A[i1, k], row)
            c, d = _gained(c, A[i2, k], row), _gained(d, A[i3, k], row)
            e, f = _gained(e, A[i4, k], row), _gained(f, A[i5, k], row)
        for step, (left, right) in enumerate((a, b, c, d, e, f)):
            if i + step <= last:
                source = min(i + step, len(start) - 1)
                put(C, i + step, j, along(start, source, j) + left)
                if j + LANES < C.shape[1]:
                    put(C, i + step, j + LANES, along(start, source, j + LANES) + right)


@kernel
def multiply(
    A: Floats, B: Floats, transposed: tuple[bool, bool], start: Floats, C: Floats, panel: Floats
) -> None:
    """C = start + AB, where `start` is C itself, or one row for all. B may have rows to spare."""
    left = A.T if transposed[0] else A
    for first in range(0, left.shape[1], DEPTH):
        terms, before = left[:, first : first + DEPTH], C if first else start
        for j in range(0, C.shape[1], 2 * LANES):
            for k in range(terms.shape[1]):
                for lane in (0, LANES):
                    if transposed[1]:
                        put(panel, k, lane, down(B, j + lane, first + k))
                    else:
                        put(panel, k, lane, along(B, first + k, j + lane))
            _times_panel(terms, panel, before, C, j)
