"""The minimiser of a parabola with corners at 0, from its whole Hessian H.

Coordinate descent comes near. Then parameters leave and join the face one at a time, each for the
price of a triangular solve. Where a tiny penalty leaves a linear programme, this is the simplex
method. `terms` has a row for each parameter: θ, the gradient, l1, and whether 0 is a corner.
"""

import math

import numpy as np
import scipy

from mlcanon.reference._core.jit import kernel, reordering_kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._numerics.rounding import EPS

# Pivots before the kernel returns to Python, which can be interrupted.
_ROUND = 64
# With less than this share of its square left by the others, a column may be dependent.
_APART = 1e-9


@kernel
def best_step(terms: Floats, j: int, step: float, slope: float, bend: float, low: float) -> float:
    """Of one parameter, whose smooth part has this slope and bend. `low` is 0 or −∞."""
    theta, l1, kinked = terms[j, 0], terms[j, 2], terms[j, 3]
    # The best steps if the parameter ends above 0, and if it ends below.
    up, down = step - (slope + l1) / bend, step - (slope - l1) / bend
    if not bend > 0:
        return step
    if up > -theta or not kinked:
        return float(up)
    return float(down if low < theta + down < 0 else -theta)


@reordering_kernel
def _add(factor: float, values: Floats, total: Floats) -> None:
    for j in range(len(total)):
        total[j] += factor * values[j]


@kernel
def _descend(H: Floats, terms: Floats, low: float, step: Floats, slopes: Floats) -> None:
    total = 0.0
    for _ in range(min(8 + len(step) // 8, 64)):  # about as long as a factorisation takes
        gain = 0.0
        for j in range(len(step)):
            best = best_step(terms, j, step[j], slopes[j], H[j, j], low)
            change, step[j] = best - step[j], best
            if change:
                gain += H[j, j] * change * change
                _add(change, H[j], slopes)
        total += gain
        if gain <= 1e-8 * total:
            break


@kernel
def _forward(R: Floats, x: Floats, size: int) -> None:
    """x ← R⁻ᵀx."""
    for p in range(size):
        x[p] /= R[p, p]
        _add(-x[p], R[p, p + 1 : size], x[p + 1 : size])


@reordering_kernel
def _backward(R: Floats, x: Floats, size: int) -> None:
    """x ← R⁻¹x."""
    for p in range(size - 1, -1, -1):
        row, known, total = R[p, p + 1 : size], x[p + 1 : size], 0.0
        for q in range(len(row)):
            total += row[q] * known[q]
        x[p] = (x[p] - total) / R[p, p]


@kernel
def _append(
    H: Floats, j: int, damping: float, R: Floats, order: Ints, size: int, column: Floats
) -> None:
    for p in range(size):
        column[p] = H[j, order[p]]
    _forward(R, column, size)
    rest = H[j, j] * (1 + damping)
    for p in range(size):
        R[p, size] = column[p]
        rest -= column[p] * column[p]
    R[size, size], order[size] = math.sqrt(max(rest, damping * H[j, j])), j


@kernel
def _remove(R: Floats, order: Ints, size: int, gone: int) -> None:
    """Take a column out of the triangle, and rotate the rows below it back into one."""
    for p in range(size):
        row = R[p, max(gone, p - 1) : size]
        for q in range(len(row) - 1):
            row[q] = row[q + 1]
    for p in range(gone, size - 1):
        order[p], above, below = order[p + 1], R[p, p : size - 1], R[p + 1, p : size - 1]
        length = math.hypot(above[0], below[0])
        cos, sin = above[0] / length, below[0] / length
        for q in range(len(above)):
            above[q], below[q] = cos * above[q] + sin * below[q], cos * below[q] - sin * above[q]


@kernel
def _price(H: Floats, terms: Floats, low: float, damping: float, state: Floats) -> int:
    """Renew the pulls, and give the parameter at 0 that gains most by joining, or −1."""
    step, signs, pulls, least = state[0], state[1], state[2], 0.0
    for j in range(len(step)):
        pulls[j] = -terms[j, 1]
    for j in range(len(step)):
        if step[j]:
            _add(-step[j], H[j], pulls)
            least += H[j, j] * (damping * step[j]) ** 2
    best = -1
    for j in range(len(step)):
        excess = (abs(pulls[j]) if low else pulls[j]) - terms[j, 2] * (1 + damping)
        if terms[j, 3] and not signs[j] and excess > math.sqrt(least * H[j, j]):
            best, least = j, excess * (excess / H[j, j])
    if best >= 0:
        signs[best] = math.copysign(1.0, pulls[best])
    for j in range(len(step)):
        pulls[j] -= terms[j, 2] * signs[j]
    return best


@kernel
def _pivot(
    H: Floats,
    terms: Floats,
    low: float,
    damping: float,
    state: Floats,
    R: Floats,
    order: Ints,
    size: int,
) -> tuple[int, bool]:
    """R is the factor of the face, in this `order`. Gives its size, and whether that is final."""
    step, signs, pulls, move = state[0], state[1], state[2], state[3]
    for _ in range(_ROUND):
        for p in range(size):
            move[p] = pulls[order[p]]
        _forward(R, move, size)
        _backward(R, move, size)
        length, gone = 1.0, -1
        for p in range(size):
            j = order[p]
            reach = abs((terms[j, 0] + step[j]) / move[p])
            if terms[j, 3] and signs[j] * move[p] < 0 and reach <= length:
                length, gone = reach, p
        for p in range(size):
            step[order[p]] += length * move[p]
            pulls[order[p]] *= 1 - length
        if gone >= 0:
            if not length and gone == size - 1:  # only rounding had let it join
                return size, True
            j = order[gone]
            step[j], signs[j] = -terms[j, 0], 0.0
            _remove(R, order, size, gone)
            size -= 1
            continue
        j = _price(H, terms, low, damping, state)
        if j < 0:
            return size, True
        _append(H, j, damping, R, order, size, move)
        size += 1
    return size, False


def minimiser(H: Floats, terms: Floats, low: float) -> tuple[Floats, bool]:
    """The step, and whether it ends at the lowest point, on independent columns."""
    count = len(H)
    state = np.zeros((4, count))
    step, slopes = state[0], terms[:, 1].copy()
    _descend(H, terms, low, step, slopes)
    state[1] = np.sign(terms[:, 0] + step)
    state[2] = -slopes - terms[:, 2] * state[1]
    face = np.flatnonzero((state[1] != 0) | (terms[:, 3] == 0))
    R, order, size = np.empty(H.shape), np.resize(face, count), len(face)
    # A little more curvature keeps dependent columns apart, until one of them meets its corner.
    damping, damped = 4 * EPS * (count + 16), H[face].take(face, axis=1)
    damped.flat[:: size + 1] *= 1 + damping
    R[:size, :size], failed = scipy.linalg.lapack.dpotrf(damped.T, overwrite_a=True)
    is_lowest = False
    for _ in range(0 if failed else 1 + count // 4):
        size, is_lowest = _pivot(H, terms, low, damping, state, R, order, size)
        if is_lowest:
            break
    if not np.isfinite(step).all():
        return np.zeros(count), False
    apart = R.diagonal()[:size] ** 2 > _APART * H.diagonal()[order[:size]]
    return step, is_lowest and bool(apart.all())
