"""The one distance, and the four things that a search does with the rows that it meets."""

import math
import sys
from typing import TypeAlias

from mlcanon.reference._core.lean import inlined_kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._numerics.rounding import EPS
from mlcanon.reference._numerics.scales import unit_scale

NEAREST, WEIGH, LEAST, LINK = range(4)

Task: TypeAlias = tuple[int, Floats, Floats, Ints, Floats]
"""The kind, each query's reach, `values`, `marks`, and a number for each place in the tree.

NEAREST  Row q of the two is a heap of distances and of rows of X, with the farthest on top.
WEIGH    The numbers are weights, and values[q, 0] is what the query still lacks.
LEAST    values[q, 0] is the least number that the query has met.
LINK     The queries are the rows. marks[0] is each one's parent in its set, and the rows from p
         up to marks[1, p] are known to be in one set.
"""

# A sum of squares below this may have lost terms to underflow.
_LEAST_SQUARE = sys.float_info.min / EPS
_LARGEST = sys.float_info.max


@inlined_kernel
def _sides(
    Z: Floats, q: int, low: Floats, high: Floats, at: int, zoom: float
) -> tuple[float, float]:
    total = squares = 0.0
    for j in range(Z.shape[1]):
        side = (Z[q, j] - min(max(Z[q, j], low[at, j]), high[at, j])) * zoom
        total += abs(side)
        squares += side * side
    return total, squares


@inlined_kernel
def gap(Z: Floats, q: int, low: Floats, high: Floats, at: int, manhattan: bool) -> float:
    """The distance from Z[q] to the box from low[at] to high[at], which may be one point.

    Rounding keeps order, so no point of a box comes out nearer than the box does.
    """
    total, squares = _sides(Z, q, low, high, at, 1.0)
    if manhattan:
        return total
    if _LEAST_SQUARE <= squares < math.inf or total == 0:
        return math.sqrt(squares)
    zoom = unit_scale(min(total, _LARGEST))
    return math.sqrt(_sides(Z, q, low, high, at, zoom)[1]) / zoom


@inlined_kernel
def root(marks: Ints, place: int) -> int:
    """The row that stands for this one's set."""
    while marks[0, place] != place:
        marks[0, place] = marks[0, marks[0, place]]
        place = marks[0, place]
    return place


@inlined_kernel
def _join(marks: Ints, one: int, other: int) -> None:
    one, other = root(marks, one), root(marks, other)
    marks[0, max(one, other)] = min(one, other)


@inlined_kernel
def merge(marks: Ints, parents: Ints) -> None:
    """Join each row with its parent in other sets.

    Given the sets' own parents, it leaves each row with its root: a parent comes before its child.
    """
    for place in range(len(parents)):
        _join(marks, place, parents[place])


@inlined_kernel
def is_linked(marks: Ints, q: int, start: int, stop: int) -> bool:
    """Whether these rows are in the query's set already, or have had their own turn as queries."""
    if stop <= q:
        return True
    own, end = root(marks, q), start
    while end < stop and root(marks, end) == own:
        end = marks[1, end]
    marks[1, start] = max(marks[1, start], end)
    return end >= stop


@inlined_kernel
def _sink(values: Floats, marks: Ints, q: int, k: int, distance: float, row: int) -> None:
    """Put a row in place of the farthest of the first k."""
    at = 0
    while 2 * at + 1 < k:
        child, other = 2 * at + 1, min(2 * at + 2, k - 1)
        if (values[q, other], marks[q, other]) > (values[q, child], marks[q, child]):
            child = other
        if (distance, row) > (values[q, child], marks[q, child]):
            break
        values[q, at], marks[q, at], at = values[q, child], marks[q, child], child
    values[q, at], marks[q, at] = distance, row


@inlined_kernel
def sort_heaps(values: Floats, marks: Ints) -> None:
    """Bring each row of the two into rising order."""
    for q in range(len(values)):
        for end in range(values.shape[1] - 1, 0, -1):
            distance, row = values[q, end], marks[q, end]
            values[q, end], marks[q, end] = values[q, 0], marks[q, 0]
            _sink(values, marks, q, end, distance, row)


@inlined_kernel
def meet(task: Task, q: int, place: int, row: int, distance: float) -> None:
    """For a row within the query's reach. A reach below 0 ends the query."""
    kind, reach, values, marks, numbers = task
    if kind == NEAREST:
        if (distance, row) < (values[q, 0], marks[q, 0]):
            _sink(values, marks, q, values.shape[1], distance, row)
        reach[q] = values[q, 0]
    elif kind == WEIGH:
        values[q, 0] -= numbers[place]
        if values[q, 0] <= 0:
            reach[q] = -1.0
    elif kind == LEAST:
        values[q, 0] = min(values[q, 0], numbers[place])
    else:
        _join(marks, q, place)
