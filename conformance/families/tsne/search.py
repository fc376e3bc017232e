"""The judge's own perplexity search."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy

from mlcanon.conformance.families.knn.distances import in_range
from mlcanon.spec.language.draw import Numbers
from mlcanon.spec.language.values import Array

# ln β, for gaps of at most 1: from rows that are uniform to rounding, to just short of overflow.
_BRACKET = (-40.0, 700.0)
# Newton's step from an entropy so near the target ends within rounding of it.
_NEAR, _STEPS, _LONGEST_STEP = 2.0**-26, 100, 4.0
VANISHING = 600.0
"""A weight of e to minus this is taken for 0, so that no product underflows."""
# The temporaries of so many numbers stay in the second cache.
_CELLS = 2**15


def blocks(n: int) -> list[slice]:
    """Of the rows of an n×n matrix."""
    step = 1 + _CELLS // n
    return [slice(start, start + step) for start in range(0, n, step)]


def weights_at(exponents: Array) -> Array:
    weights = np.exp(-np.minimum(exponents, VANISHING))
    weights *= exponents < VANISHING
    return np.asarray(weights)


def _entropies(gaps: Array, beta: Array) -> tuple[Array, Array]:
    """Each row's, and minus its derivative by ln β."""
    exponents = np.minimum(beta[:, None] * gaps, VANISHING)
    weights = np.exp(-exponents)
    total = weights.sum(axis=1)
    weights *= exponents
    mean = weights.sum(axis=1) / total
    return np.log(total) + mean, np.einsum("ij,ij->i", weights, exponents) / total - mean**2


def _search(gaps: Array, wanted: Array, start: Array) -> Array:
    """ln β, by Newton's method inside a bracket."""
    found, live = start.copy(), np.arange(len(gaps))
    at, (low, high) = start, (np.full(len(gaps), end) for end in _BRACKET)
    for turn in range(_STEPS):
        entropy, slope = _entropies(gaps[live], np.exp(at))
        excess = entropy - wanted[live]
        low, high = np.where(excess > 0, at, low), np.where(excess > 0, high, at)
        longest = _LONGEST_STEP * (1 + turn)
        step = at + np.clip(excess / np.maximum(slope, 1e-200), -longest, longest)
        is_near = np.abs(excess) <= _NEAR * np.minimum(slope, 1)
        is_inside = (low < step) & (step < high) & (turn % 8 < 7)
        found[live] = at = np.where(is_near | is_inside, step, (low + high) / 2)
        going = ~is_near & (high - low > _NEAR**2 * _BRACKET[1])
        live, at, low, high = live[going], at[going], low[going], high[going]
        if not live.size:
            break
    return found


@dataclass(frozen=True)
class Rows:
    """Row i of the probabilities is ∝ exp(−βᵢ·gapsᵢ).

    A gap is a squared distance less the row's least, and ∞ on the diagonal. Each row has a `unit`
    of its own, the root of its largest squared distance, and `nearest` is its least in that unit.
    """

    gaps: Array
    nearest: Array
    unit: Array
    ties: Numbers

    def probabilities(self, beta: Array) -> Array:
        shares = np.empty(self.gaps.shape)
        for at in blocks(len(beta)):
            weights = weights_at(beta[at, None] * self.gaps[at])
            np.divide(weights, weights.sum(axis=1, keepdims=True), out=shares[at])
        return shares

    def perplexities(self, beta: Array) -> Array:
        found = [_entropies(self.gaps[at], beta[at])[0] for at in blocks(len(beta))]
        return np.exp(np.hstack(found))

    def solve(self, perplexities: Array, start: Array | None = None) -> Array:
        """Each row's β. A perplexity that is out of reach gets the nearest one."""
        wanted, parts = np.log(np.maximum(perplexities, 1)), blocks(len(self.gaps))
        if start is None:  # about so many rows lie within a bandwidth
            place = int(np.clip(perplexities.max(), 0, len(self.gaps) - 2))
            widths = [np.partition(self.gaps[at], place)[:, place].copy() for at in parts]
            start = 2 / np.maximum(np.hstack(widths), 1e-200)
        found = (_search(self.gaps[at], wanted[at], np.log(start[at])) for at in parts)
        return np.exp(np.hstack([*found]))

    def sigma(self, beta: Array) -> Array:
        return np.asarray(self.unit / np.sqrt(2 * beta))

    def beta(self, sigma: Array) -> Array:
        return np.asarray(np.clip((self.unit / sigma) ** 2 / 2, 1e-300, 1e300))


def squares_of(X: Array) -> tuple[Array, int]:
    """The squared distances of X times a power of two, and its exponent."""
    (points,), shift = in_range(X)
    return scipy.spatial.distance.cdist(points, points, "sqeuclidean"), shift


def rows_of(X: Array, squared: bool = True) -> Rows:
    """Without `squared`, plain distances stand where the squares should."""
    return _rows_of(X.astype(np.float64).tobytes(), len(X), squared)


@lru_cache(maxsize=2)
def _rows_of(data: bytes, count: int, squared: bool) -> Rows:
    table, shift = squares_of(np.frombuffer(data).reshape(count, -1))
    if not squared:
        table, shift = np.ldexp(np.sqrt(table), -shift), 0
    most = np.where(table.any(axis=1), table.max(axis=1), 1)
    np.fill_diagonal(table, np.inf)
    least = table.min(axis=1)
    table -= least[:, None]
    ties = (table == 0).sum(axis=1)
    table /= most[:, None]
    return Rows(table, least / most, np.ldexp(np.sqrt(most), -shift), ties)
