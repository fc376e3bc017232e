"""A = UᵀU, and solving with Uᵀ, a band of DEPTH rows at a time.

A band is solved with its block of the diagonal, and then taken from the rows below it, which is
nearly all the work. No result depends on the number of threads, nor a column's on the others.
"""

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.lanes import LANES, along, load, put, spread, store
from mlcanon.reference._numerics.panel import DEPTH
from mlcanon.reference._numerics.rows import padded_zeros
from mlcanon.reference._numerics.strips import WIDTH, add_tile, new_tile, strips_for

# A thread takes so many rows or columns at a time. Their strips stay in the second cache.
_BLOCK = 8 * WIDTH
# Rows that are solved one by one, between products with all above them. It is a multiple of LANES.
_PANEL = 8


@kernel
def _factorise_block(A: Floats, top: int, room: Floats) -> None:
    """The diagonal's block at `top`, row by row."""
    size = min(DEPTH, len(A) - top)
    for i in range(size):
        for j in range(i - i % LANES, size, LANES):
            rest = along(A, top + i, top + j)
            for t in range(i):
                rest = rest - spread(room[t, i]) * load(room, t, j)
            store(room, i, j, rest)
        pivot = np.sqrt(room[i, i])
        for j in range(size):
            A[top + i, top + j] = room[i, j] = room[i, j] / pivot if j > i else pivot * (j == i)


@kernel
def _lay_out(U: Floats, top: int, start: int, stop: int, origin: int, out: Floats) -> None:
    """Copy some columns of a band to strips that start at column `origin`."""
    for t in range(min(DEPTH, len(U) - top)):
        for j in range(start, stop, LANES):
            store(out, (j - origin) // LANES * DEPTH + t, 0, along(U, top + t, j))


@kernel
def _substitute(
    block: Floats,
    M: Floats,
    corner: tuple[int, int],
    start: int,
    stop: int,
    B: Floats,
    tile: Floats,
) -> None:
    """Solve some columns of the band at M's `corner` with the block, in M and in the strips B."""
    top, left = corner
    size = min(DEPTH, len(M) - top)
    for j in range(start, stop, WIDTH):
        for first in range(0, size, _PANEL):
            for i in range(first, min(first + _PANEL, size)):
                own, lane = i // LANES * DEPTH, i % LANES
                if not lane:
                    add_tile((block, B, first, -1.0), i, j, M, corner, tile, M, (0, 0))
                reciprocal = spread(1 / block[own + i, lane])
                for c in range(j, min(j + WIDTH, stop), LANES):
                    rest, strip = along(M, top + i, left + c), c // LANES * DEPTH
                    for t in range(first, i):
                        rest = rest - spread(block[own + t, lane]) * load(B, strip + t, 0)
                    store(B, strip + i, 0, rest * reciprocal)
                    put(M, top + i, left + c, rest * reciprocal)


@kernel
def _take(
    A: Floats, B: Floats, M: Floats, corner: tuple[int, int], start: int, stop: int, tile: Floats
) -> None:
    """Subtract some rows of AᵀB from what follows M's `corner`.

    A corner beyond column 0 lies on the diagonal, and only the tiles from there on matter.
    """
    factors, upper, width = (A, B, DEPTH, -1.0), corner[1] > 0, M.shape[1] - corner[1]
    for first in range(start if upper else 0, width, _BLOCK):
        for i in range(start, stop, LANES):
            skipped = i - i % WIDTH if upper else 0
            for j in range(max(first, skipped), min(first + _BLOCK, width), WIDTH):
                add_tile(factors, i, j, M, corner, tile, M, (0, 0))


def _eliminate(U: Floats, top: int, M: Floats, A: Floats, B: Floats) -> None:
    """Solve M's band, and take it from the rows below. If A is B, M is what becomes U."""
    end, block = min(top + DEPTH, len(U)), strips_for(min(DEPTH, len(U)))
    left = end if A is B else 0
    _lay_out(U, top, top, end, top, block)

    def solve(part: slice) -> None:
        _substitute(block, M, (top, left), part.start, part.stop, B, new_tile())

    def take(part: slice) -> None:
        if A is not B:
            _lay_out(U, top, end + part.start, end + part.stop, end, A)
        _take(A, B, M, (end, left), part.start, part.stop, new_tile())

    threads.run(solve, threads.chunks(0, M.shape[1] - left, _BLOCK))
    threads.run(take, threads.chunks(0, len(U) - end, _BLOCK))


def factorise(A: Floats) -> None:
    """Overwrite A, of which the upper triangle is read, with U.

    Unless A is positive definite, some pivot is 0 or NaN, and the rows after it mean nothing.
    """
    n = len(A)
    strips, room = strips_for(n), padded_zeros(min(DEPTH, n), min(DEPTH, n))
    for band in threads.chunks(0, n, DEPTH):
        _factorise_block(A, band.start, room)
        A[band, : band.start] = 0.0
        _eliminate(readonly(A), band.start, A, strips, strips)


def whiten(U: Floats, M: Floats) -> None:
    """M ← U⁻ᵀM."""
    A, B = strips_for(len(U)), strips_for(M.shape[1])
    for top in range(0, len(U), DEPTH):
        _eliminate(readonly(U), top, M, A, B)
