"""Matrix products on our own threads, of matrices that are made a chunk of rows at a time.

BLAS has a pool of its own, whose idle threads spin against ours, and its sums depend on how many
they are. Here a chunk is written, say centred or weighted, and multiplied while it is in the cache.
"""

from collections.abc import Callable
from functools import partial
from itertools import combinations_with_replacement
from typing import TypeAlias

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.panel import DEPTH, WIDTH, add_panel

Fill: TypeAlias = Callable[[slice, int, Floats], None]
"""``fill(rows, first, out)`` fills `out` with these rows of Z, from column `first` on."""

# A chunk has about this many numbers, and at most this many columns, to stay in the second cache.
CHUNK_SIZE = 1 << 15
BAND = 400


# The forms of a product: whether A is transposed, whether B is, and whether C need be right only
# up to its diagonal.
A_B, AT_B, A_BT = (False, False, False), (True, False, False), (False, True, False)
_LOWER_AT_B = (True, False, True)


@kernel
def add_product(A: Floats, B: Floats, C: Floats, form: tuple[bool, bool, bool]) -> None:
    """Add AB, AᵀB or ABᵀ to C, on the calling thread. Nothing checks that the shapes agree."""
    left, right = A.T if form[0] else A, B.T if form[1] else B
    for k in range(0, len(right), DEPTH):
        for j in range(0, right.shape[1], WIDTH):
            top, terms, columns = j if form[2] else 0, slice(k, k + DEPTH), slice(j, j + WIDTH)
            add_panel(left[top:, terms], right[terms, columns], C[top:, columns])


def _chunks(rows: slice, width: int) -> list[slice]:
    step = DEPTH * max(1, CHUNK_SIZE // (DEPTH * width))
    return threads.chunks(rows.start, rows.stop, step)


def _size(part: slice) -> int:
    return int(part.stop - part.start)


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
        add_product(a, b, total, _LOWER_AT_B if left == right else AT_B)
    return total


def gram(fill: Fill, n: int, d: int) -> Floats:
    """ZᵀZ for an n×d matrix Z. It does not depend on the number of threads."""
    return in_bands(partial(_band_product, fill), n, d)


def in_bands(product: Callable[[slice, slice, slice], Floats], n: int, d: int) -> Floats:
    """Likewise, from ``product(rows, left, right)``: Z[rows, left]ᵀZ[rows, right].

    Where the two bands of columns are the same, it need be right only up to its diagonal.
    """
    count = -(-d // BAND)
    bands = threads.even_parts(d, count)
    # A share has many more rows than its result, so that adding up the results costs little.
    shares = threads.shares(n, n * d * (d + 32) // 16, n * count // (8 * d))
    pairs = combinations_with_replacement(bands, 2)
    tasks = [(rows, left, right) for right, left in pairs for rows in shares]
    lower = np.zeros((d, d))

    @np.errstate(over="ignore", invalid="ignore")
    def take(task: tuple[slice, slice, slice], part: Floats) -> None:
        lower[task[1:]] += part

    threads.fold(lambda task: product(*task), tasks, take)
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
            add_product(rows, right, out[chunk], A_B)

    threads.over_blocks(block, n, d * (1 + k // 8))
    return out
