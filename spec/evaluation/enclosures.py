"""float64 arrays as midpoint and radius. Each result holds the true value of its operation.

A radius covers the rounding of its midpoint, and is then stretched to cover its own. The bounds
take exp, log and tanh to err by at most four units in the last place, and a matrix product to be a
sum of products in some order. Where a value is undefined or overflows, the radius is not finite.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

Floats = np.ndarray[Any, Any]
Bilinear = Callable[[Floats, Floats], Floats]

UNIT = 2.0**-53
_STRETCH = 1 + 16 * UNIT
# More than underflow can lose in any sum, and itself no subnormal, on which arithmetic is slow.
_LOST = 2.0**-1022
_SAFE = 2.0**-450
# A radius is itself a sum of up to 2²² terms, none negative.
_SUMMED = 1 + 2.0**-30


@dataclass(frozen=True)
class Enclosure:
    mid: Floats
    radius: Floats | None = None
    """Of the same shape. None where every element is exact."""

    def map(self, move: Callable[[Floats], Floats]) -> "Enclosure":
        """For what only picks or rearranges elements."""
        return Enclosure(move(self.mid), None if self.radius is None else move(self.radius))

    @property
    def width(self) -> Floats | float:
        return 0.0 if self.radius is None else self.radius

    @property
    def ends(self) -> tuple[Floats, Floats]:
        if self.radius is None:
            return self.mid, self.mid
        reach = (self.radius + 2 * UNIT * np.abs(self.mid)) * _STRETCH * (self.radius != 0)
        return self.mid - reach, self.mid + reach


def _rounded(mid: Floats, units: float, *radii: Floats | float | None) -> Enclosure:
    """It works in place, since most of the time goes into passes over memory."""
    total = np.abs(mid, dtype=np.float64)
    total *= units * UNIT
    for radius in radii:
        if radius is not None:
            total += radius
    total *= _STRETCH
    return Enclosure(mid, total)


def _with_underflow(result: Enclosure, *factors: Enclosure) -> Enclosure:
    """The stretch of any but a tiny radius covers it. A product with 0 mostly stays exact."""
    if np.min(result.width, initial=1) > _SAFE**2:
        return result
    arrays = (np.abs(part) for one in factors for part in (one.mid, one.width))
    may_lose = any(((one < _SAFE) & (one > 0)).any() for one in arrays)
    return Enclosure(result.mid, result.width + np.array(_LOST)) if may_lose else result


def _between(mid: Floats, low: Floats, high: Floats) -> Floats:
    return np.asarray(np.maximum(high - mid, mid - low) * _STRETCH)


def add(left: Enclosure, right: Enclosure) -> Enclosure:
    """Exact numbers that cancel leave an exact 0, since no sum underflows."""
    return _rounded(left.mid + right.mid, 1, left.radius, right.radius)


def _outer(value: Enclosure) -> Floats:
    size = np.abs(value.mid, dtype=np.float64)
    if value.radius is not None:
        size += value.radius
    return size


def multiply(left: Enclosure, right: Enclosure) -> Enclosure:
    first = None if right.radius is None else np.abs(left.mid) * right.radius
    second = None if left.radius is None else left.radius * _outer(right)
    return _with_underflow(_rounded(left.mid * right.mid, 1, first, second), left, right)


def monotone(function: Callable[[Floats], Floats], value: Enclosure) -> Enclosure:
    """For a function that rises or falls throughout each element's interval."""
    mid, lost = function(value.mid), _LOST if function is np.exp else None
    if value.radius is None:
        return _with_underflow(_rounded(mid, 8, lost), value)
    first, second = map(function, value.ends)
    spread = _between(mid, np.minimum(first, second), np.maximum(first, second))
    return _with_underflow(_rounded(mid, 16, spread * (1 + 16 * UNIT), lost), value)


def root(value: Enclosure) -> Enclosure:
    """Of an interval that reaches below 0, as a square's may, the part that has one."""
    is_real = value.ends[1] >= 0
    return monotone(lambda a: np.sqrt(np.where(is_real, np.maximum(a, 0), a)), value)


def reciprocal(value: Enclosure) -> Enclosure:
    size = np.abs(value.mid)
    least = np.maximum(size - value.width, 0)
    return _rounded(1 / value.mid, 1, value.width / least / size, _LOST)


def extreme(pick: Callable[[list[Floats]], Floats], *values: Enclosure) -> Enclosure:
    """`pick` takes the greatest or the least, of several arrays or along axes."""
    mid = pick([one.mid for one in values])
    if all(one.radius is None for one in values):
        return Enclosure(mid)
    lows, highs = zip(*(one.ends for one in values), strict=True)
    return Enclosure(mid, _between(mid, pick(list(lows)), pick(list(highs))))


def indicator(left: Enclosure, relation: str, right: Enclosure) -> Enclosure:
    """Where the intervals overlap, the midpoints decide, and the radius is 1."""
    test: Any = {
        "==": np.equal,
        "!=": np.not_equal,
        "<": np.less,
        "<=": np.less_equal,
        ">": np.greater,
        ">=": np.greater_equal,
    }[relation]
    mid = np.asarray(test(left.mid, right.mid), dtype=np.float64)
    if left.radius is None and right.radius is None:
        return Enclosure(mid)
    (low, high), (other_low, other_high) = left.ends, right.ends
    is_sure = (high < other_low) | (low > other_high) | (left.width + right.width == 0)
    return Enclosure(mid, None if is_sure.all() else 1.0 - is_sure)


def contracted(
    sum_of: Bilinear, terms: int, left: Enclosure, right: Enclosure, quick: Bilinear | None = None
) -> Enclosure:
    """`sum_of` adds up products of the two, each of which passes through so many roundings.

    `quick` gives the same sums in any order, for the radius.
    """
    rounding, quick = 1.01 * max(terms, 1) * UNIT, quick or sum_of
    size, other = np.abs(left.mid), np.abs(right.mid)
    # Scaled down only after the sum, so that nothing underflows before it meets a large factor.
    widened = other if right.radius is None else other + right.radius * (1 / rounding)
    radius = quick(size, widened) * rounding
    if left.radius is not None:
        radius += quick(left.radius, other if right.radius is None else other + right.radius)
    return _with_underflow(Enclosure(sum_of(left.mid, right.mid), radius * _SUMMED), left, right)


def squared(sum_of: Bilinear, terms: int, value: Enclosure, quick: Bilinear) -> Enclosure:
    """As `contracted`, for sums of squares. Cauchy and Schwarz bound the mixed terms."""
    mid = sum_of(value.mid, value.mid)
    radius = 1.01 * max(terms, 1) * UNIT * mid
    if value.radius is not None:
        spread = quick(value.radius, value.radius)
        radius += 2 * (np.sqrt(mid) * np.sqrt(spread + _LOST) + spread)
    return _with_underflow(Enclosure(mid, radius * _SUMMED), value)


def inverse(matrices: Enclosure) -> Enclosure:
    """Over the last two axes. For R near A⁻¹ and E = I − RA, A⁻¹ − R = (I − E)⁻¹ER."""
    size = matrices.mid.shape[-1]
    try:
        near = np.linalg.inv(matrices.mid)
    except np.linalg.LinAlgError:
        near = np.full_like(matrices.mid, np.nan)
    left = add(Enclosure(np.eye(size)), contracted(np.matmul, size, Enclosure(-near), matrices))
    residual, slack = np.abs(left.mid) + left.width, 1 + 4 * size * UNIT
    first = residual @ np.abs(near) * slack
    # The norm is taken in the units of R's diagonal, so that mixed scales do not widen it.
    diagonal = np.sqrt(np.abs(np.diagonal(near, axis1=-2, axis2=-1)))[..., None]
    units = np.where(diagonal > 0, diagonal, 1)
    norm = (residual @ units / units).max(axis=-2, keepdims=True) * slack
    rest = units * (first / units).max(axis=-2, keepdims=True) * norm / np.maximum(1 - norm, 0)
    return _rounded(near, 0, first + rest * slack, _LOST)


def log_determinant(matrices: Enclosure) -> Enclosure:
    """Over the last two axes, of matrices that are positive definite.

    For a triangular T and TATᵀ = I + E, ln det(I + E) is within ‖E‖²/(2 − 2‖E‖) of E's trace.
    """
    size, mid = matrices.mid.shape[-1], matrices.mid
    try:
        near = Enclosure(np.tril(np.linalg.inv(np.linalg.cholesky(mid))))
    except np.linalg.LinAlgError:
        near = Enclosure(np.full_like(mid, np.nan))
    half = contracted(np.matmul, size, near, matrices)
    whitened = contracted(np.matmul, size, half, near.map(lambda a: a.swapaxes(-1, -2)))
    excess = add(whitened, Enclosure(-np.eye(size)))
    norm = np.sqrt((_outer(excess) ** 2).sum(axis=(-1, -2))) * _SUMMED
    own, scales = (one.map(lambda a: np.diagonal(a, 0, -2, -1)) for one in (excess, near))
    terms = add(own, multiply(Enclosure(np.array(-2.0)), monotone(np.log, scales)))
    total = contracted(np.matmul, size, terms, Enclosure(np.ones(size)))
    return _rounded(total.mid, 0, total.radius, norm**2 / np.maximum(1 - norm, 0), _LOST)
