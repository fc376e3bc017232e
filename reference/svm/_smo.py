"""Sequential minimal optimisation on the parts of a dual, with second-order choice of the pair."""

import math
import sys
from collections.abc import Callable, Iterator

import numpy as np

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.rounding import EPS
from mlcanon.reference.svm._dual import moved, signed_key, size_key, tolls
from mlcanon.reference.svm._parts import Part, Room

# Rows times steps between two returns to Python.
ROUND_WORK = 1 << 19
# The share of the violation that is left in a part for which violating rows wait, and in the rows
# that shrinking keeps, since the others may be needed by then.
ROUGH, FINE = 0.1, 1e-3
# Shrinking copies the rows, which pays only if at most this share of them stays. Fewer than so
# many go into one part anyway.
SHRINK_BELOW, SHRINK_FROM = 0.7, 256

_TINY = sys.float_info.min
_LOWEST = -(2**63)


@kernel
def _index_bits(n: int) -> int:
    """The low bits of a key give way to the row's index, so that one maximum finds both."""
    low = 1
    while low < n:
        low = 2 * low + 1
    return low


@kernel
def _riser(residual: Floats, rise: Floats, floor: float) -> int:
    """The row that gains most by rising, if that is above `floor`."""
    low, best = _index_bits(residual.size), 0
    for t in range(residual.size):
        # Measured from a floor that is near, the bits that the index replaces do not matter.
        best = max(best, signed_key((residual[t] - floor) - rise[t]) & ~low | t)
    return best & low


@kernel
def _faller(
    residual: Floats, fall: Floats, diagonal: Floats, products: Floats, own: float, top: float
) -> tuple[int, float]:
    """The partner with about the greatest slope²/curvature, and the greatest slope of any."""
    low, best, steepest = _index_bits(residual.size), _LOWEST, 0
    for t in range(residual.size):
        slope = signed_key(top - (residual[t] + fall[t]))
        size = own + diagonal[t]
        curvature = max(size_key(size - 2 * products[t]), size_key(EPS * size))
        steepest = max(steepest, slope)
        # A float's bits are its logarithm to within a tenth, which spares the division.
        best = max(best, (slope - (curvature >> 1) if slope > 0 else _LOWEST) & ~low | t)
    return best & low, np.int64(steepest).view(np.float64)


@kernel
def _proposal(
    gram: Floats, diagonal: Floats, residual: Floats, charges: Floats, target: float, floor: Floats
) -> tuple[int, int, float, bool]:
    """A row to rise, one to fall, the best step, and whether the dual is flat along it.

    The step is 0 once no pair differs by more than `target`. `floor` holds a guess that is a
    little below what the riser gains, and gets the next.
    """
    rise, fall = charges[0], charges[1]
    i = _riser(residual, rise, floor[0])
    top = residual[i] - rise[i]
    j, steepest = _faller(residual, fall, diagonal, gram[i], diagonal[i], top)
    slope, size = top - (residual[j] + fall[j]), diagonal[i] + diagonal[j]
    # The least curvature is its own rounding error, so it scales with the kernel.
    curvature, least = size - 2 * gram[i, j], EPS * size + _TINY
    floor[0] = top - 2 * steepest
    return i, j, slope / max(curvature, least) if steepest > target else 0.0, curvature <= least


@kernel
def _box(value: float, lower: float, upper: float, epsilon: float) -> tuple[float, float]:
    """A step ends at 0, where a toll changes its sign."""
    return 0.0 if epsilon and value > 0 else lower, 0.0 if epsilon and value < 0 else upper


@kernel
def _steps(
    gram: Floats,
    diagonal: Floats,
    lower: Floats,
    upper: Floats,
    epsilon: float,
    beta: Floats,
    residual: Floats,
    target: float,
    floor: Floats,
    limit: int,
) -> int:
    """Take up to `limit` steps, and count them. Fewer mean that there is none left to take."""
    n = beta.size
    charges = np.empty((2, n))
    for t in range(n):
        charges[0, t], charges[1, t] = tolls(beta[t], lower[t], upper[t], epsilon)

    for done in range(limit):
        i, j, step, flat = _proposal(gram, diagonal, residual, charges, target, floor)
        rising = _box(beta[i], lower[i], upper[i], epsilon)
        falling = _box(beta[j], lower[j], upper[j], epsilon)
        room = min(rising[1] - beta[i], beta[j] - falling[0])
        if not step > 0 or (flat and room == math.inf):
            return done

        step = min(step, room)
        for t, change, box in ((i, step, rising), (j, -step, falling)):
            beta[t] = moved(beta[t], change, *box)
            charges[0, t], charges[1, t] = tolls(beta[t], lower[t], upper[t], epsilon)
        first, second = gram[i], gram[j]
        for t in range(n):
            residual[t] -= step * (first[t] - second[t])
    return limit


def _rounds(part: Part, gram: Floats, target: float, left: Callable[[], int]) -> Iterator[int]:
    dual, (size, d) = part.dual, part.dual.X.shape
    each, floor = 1 + ROUND_WORK // (size + 250), part.demands[1].min(keepdims=True)
    # After steps that cost as much as a few new parts, a smaller one may do.
    for _ in range(0, size * (4 + d // 8), each):
        bounds, steps = (dual.lower, dual.upper, dual.epsilon), min(each, left())
        done = _steps(gram, dual.diagonal, *bounds, part.beta, part.residual, target, floor, steps)
        yield done
        if done < each:
            return


def descend(
    part: Part, room: Room, target: float, left: Callable[[], int]
) -> Iterator[tuple[Part, int, Part]]:
    """Improve the part until no pair differs by more than `target`, or no step gains.

    After each round it yields the inner part that it is on, the number of steps, and the part that
    this was chosen from. A round has `left()` steps at most.
    """
    while part.spread > max(target, part.dual.rounding(part.beta)):
        if SHRINK_FROM < part.in_play.size <= SHRINK_BELOW * part.beta.size:
            inner = part.of(rows := part.in_play)
            yield from descend(inner, room, max(target, FINE * part.spread), left)
        else:
            inner = part.of(rows := room.choose(part))
            aim = max(target, part.spread * (ROUGH if part.in_play.size > rows.size else FINE))
            for steps in _rounds(inner, room.gram(inner), aim, left):
                yield inner, steps, part
        if np.array_equal(inner.beta, part.beta[rows]):
            return
        part.absorb(rows, inner)
