"""Matrix products on our own threads, of matrices that are made a chunk of rows at a time.

BLAS has a pool of its own, whose idle threads spin against ours, and its sums depend on how many
they are. Here a chunk is written, say centred or weighted, and multiplied while it is in the cache.
"""

from collections.abc import Callable
from itertools import combinations_with_replacement, pairwise
from typing import TypeAlias

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.panel import DEPTH, WIDTH, add_panel
from mlcanon.reference._core.types import Floats

Fill: TypeAlias = Callable[[slice, int, Floats], None]
"""``fill(rows, first, out)`` fills `out` with these rows of Z, from column `first` on."""

# A chunk has about this many numbers, and at most this many columns, to stay in the second cache.
CHUNK_SIZE = 1 << 15
BAND = 400


@kernel
def add_product(A: Floats, B: Floats, C: Floats, transpose: bool, lower: bool) -> None:
    """C += AB, or AᵀB, on the calling thread. With `lower`, C is right only up to its diagonal.

    Nothing checks that the shapes agree.
    """
    left = A.T if transpose else A
    for k in range(0, len(B), DEPTH):
        for j in range(0, B.shape[1], WIDTH):
            top = j if lower else 0
            add_panel(
                left[top:, k : k + DEPTH], B[k : k + DEPTH, j : j + WIDTH], C[top:, j : j + WIDTH]
            )


def _even_parts(n: int, count: int) -> list[slice]:
    return [slice(n * part // count, n * (part + 1) // count) for part in range(count)]


def _chunks(rows: slice, width: int) -> list[slice]:
    step = DEPTH * max(1, CHUNK_SIZE // (DEPTH * width))
    return [slice(*ends) for ends in pairwise([*range(rows.start, rows.stop, step), rows.stop])]


def _size(part: slice) -> int:
    return int(part.stop - part.start)


def _groups(n: int, width: int) -> int:
    """Enough to share among threads, and so few that adding up their results costs little."""
    work = n * width * (width + 32) // 16
    return max(1, min(work // threads.BLOCK_WORK, n // (8 * width), threads.MAX_BLOCKS))


def _band_product(fill: Fill, rows: slice, left: slice, right: slice) -> Floats:
    chunks = _chunks(rows, _size(left))
    A, B = (np.empty((_size(chunks[0]), _size(band))) for band in (left, right))
    total = np.zeros((_size(left), _size(right)))
    for chunk in chunks:
        a = b = A[: _size(chunk)]
        fill(chunk, left.start, a)
        if left != right:
            b = B[: _size(chunk)]
            fill(chunk, right.start, b)
        add_product(a, b, total, True, left == right)
    return total


def gram(fill: Fill, n: int, d: int) -> Floats:
    """ZᵀZ for an n×d matrix Z. It does not depend on the number of threads."""
    bands = _even_parts(d, -(-d // BAND))
    tasks = [
        (rows, left, right)
        for rows in _even_parts(n, _groups(n, _size(bands[-1])))
        for right, left in combinations_with_replacement(bands, 2)
    ]
    lower = np.zeros((d, d))
    # A few tasks at a time, so that few partial sums are held.
    wave = 8 * threads.count()
    for first in range(0, len(tasks), wave):
        some = tasks[first : first + wave]
        parts = threads.run(lambda task: _band_product(fill, *task), some)
        with np.errstate(over="ignore", invalid="ignore"):
            for (_, left, right), part in zip(some, parts, strict=True):
                lower[left, right] += part
    return np.where(np.tri(d, dtype=bool), lower, lower.T)


def times(fill: Fill, n: int, B: Floats) -> Floats:
    """ZB for a matrix Z of n rows. Each row of it depends on that row of Z alone."""
    right = np.require(B, requirements=["C", "W"])
    d, k = right.shape
    out = np.zeros((n, k))

    def block(start: int, stop: int) -> None:
        chunks = _chunks(slice(start, stop), d)
        room = np.empty((_size(chunks[0]), d))
        for chunk in chunks:
            rows = room[: _size(chunk)]
            fill(chunk, 0, rows)
            add_product(rows, right, out[chunk], False, False)

    threads.over_blocks(block, n, d * (1 + k // 8))
    return out
