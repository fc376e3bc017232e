"""The judge's own perplexity search, on squared distances that are exact."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from mlcanon.spec.language.draw import Numbers
from mlcanon.spec.language.values import Array

# ln β, for gaps of at most 1: from rows that are uniform to rounding, to just short of overflow.
_BRACKET = (-40.0, 700.0)
# They leave a width of 4e-8, over which the entropy is a straight line to within rounding.
_HALVINGS = 34


@dataclass(frozen=True)
class Rows:
    """Row i of the probabilities is ∝ exp(−βᵢ·gapsᵢ), without the diagonal.

    A gap is a squared distance less the row's least. Each row has a `unit` of its own, the root of
    its largest squared distance, and `nearest` is its least one in that unit.
    """

    gaps: Array
    nearest: Array
    unit: Array
    ties: Numbers

    @cached_property
    def _apart(self) -> Array:
        return 1 - np.eye(len(self.gaps))

    @np.errstate(under="ignore")
    def probabilities(self, beta: Array) -> Array:
        """`beta` has an element for each row, and may have further axes in front."""
        weights = np.exp(-beta[..., None] * self.gaps) * self._apart
        return np.asarray(weights / weights.sum(axis=-1, keepdims=True))

    def _entropies(self, beta: Array) -> Array:
        weights = np.exp(-beta[..., None] * self.gaps)
        total, moment = (
            np.einsum("...ij,ij->...i", weights, by) for by in (self._apart, self.gaps)
        )
        return np.asarray(np.log(total) + beta * moment / total)

    @np.errstate(under="ignore")
    def perplexities(self, beta: Array) -> Array:
        return np.asarray(np.exp(self._entropies(beta)))

    @np.errstate(under="ignore")
    def solve(self, perplexities: Array) -> Array:
        """Each row's β, by bisection. A perplexity that is out of reach gets the nearest one."""
        low, width = np.full(perplexities.shape, _BRACKET[0]), _BRACKET[1] - _BRACKET[0]
        wanted = np.log(np.maximum(perplexities, 1))
        for _ in range(_HALVINGS):
            width /= 2
            low += width * (self._entropies(np.exp(low + width)) > wanted)
        first, last = (self._entropies(np.exp(end)) for end in (low, low + width))
        part = (first - wanted) / np.where(first > last, first - last, np.inf)
        return np.asarray(np.exp(low + width * np.clip(part, 0, 1)))

    def sigma(self, beta: Array) -> Array:
        return np.asarray(self.unit / np.sqrt(2 * beta))


def whole_squares(X: Array) -> tuple[list[list[int]], int]:
    """The squared distances of X times a power of two, which are whole, and that power of two."""
    ratios = [element.as_integer_ratio() for element in X.ravel().tolist()]
    scale = max(below for _, below in ratios)
    points = np.array([above * (scale // below) for above, below in ratios], object).reshape(
        X.shape
    )
    return ((points[:, None] - points) ** 2).sum(axis=-1).tolist(), scale


def rows_of(X: Array, squared: bool = True) -> Rows:
    """Without `squared`, plain distances stand where the squares should."""
    return _rows_of(X.astype(np.float64).tobytes(), len(X), squared)


@lru_cache(maxsize=8)
def _rows_of(data: bytes, count: int, squared: bool) -> Rows:
    table, scale = whole_squares(np.frombuffer(data).reshape(count, -1))
    guard = 1 << 128  # keeps the integer roots as accurate as a float
    if not squared:
        table = [[math.isqrt(square * (scale * guard**2) ** 2) for square in row] for row in table]
        scale *= guard
    gaps, nearest, unit, ties = [], [], [], []
    for own, row in enumerate(table):
        others = row[:own] + row[own + 1 :]
        least, most = min(others), max(others) or 1
        gaps.append([max(square - least, 0) / most for square in row])
        nearest.append(least / most)
        unit.append(math.isqrt(most * guard**2) / (scale * guard))
        ties.append(others.count(least))
    return Rows(np.array(gaps), np.array(nearest), np.array(unit), np.array(ties))
