"""The E step: densities and responsibilities, each measured against the row's best component."""

import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel, reordering_kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._numerics.cache_lines import aligned_zeros
from mlcanon.reference._numerics.exp import exp_in_place
from mlcanon.reference._numerics.lanes import LANES, Lanes, along, down, put, spread
from mlcanon.reference.gmm._mixture import Mixture

# Four lanes of rows, whose chains of dependent steps overlap.
_Rows: TypeAlias = tuple[Lanes, Lanes, Lanes, Lanes]
# The means in their two parts, the Cholesky factors, and the reciprocals of their diagonals.
_Shapes: TypeAlias = tuple[Floats, Floats, Floats, Floats]

# Rows whose terms pass from one kernel to the next, in the cache.
TILE = 256
_LN2 = math.log(2)


@dataclass(frozen=True, eq=False)
class Posterior:
    """The responsibilities `shares` (k×n), and the likeliest component of each row.

    A row's density is height·2^exponent·exp(−half), where `half` is half its squared Mahalanobis
    distance from that component. The label is −1 where every distance overflows.
    """

    shares: Floats
    labels: Ints
    heights: Floats
    exponents: Floats
    halves: Floats
    log_densities: Floats

    def defined(self, name: str) -> "Posterior":
        """Refuse a row whose responsibilities are unknown."""
        if self.labels.min() < 0:
            row = self.labels.argmin()
            raise ValueError(f"{name}[{row}] is too far from every component for float64")
        return self

    def log_likelihood(self) -> float:
        with np.errstate(over="ignore"):
            return float(self.log_densities.sum())

    def densities(self) -> Floats:
        # The exponential alone may underflow where the density does not.
        shifts = np.floor(np.clip(self.halves - 700, 0, 2.0**29) / _LN2)
        powers = (self.exponents - shifts).astype(np.int32)
        with np.errstate(over="ignore", under="ignore"):
            return np.ldexp(self.heights * np.exp(shifts * _LN2 - self.halves), powers)


@reordering_kernel
def _less(sums: _Rows, factor: float, table: Floats, j: int) -> _Rows:
    f = spread(factor)
    return (
        sums[0] - f * along(table, j, 0),
        sums[1] - f * along(table, j, LANES),
        sums[2] - f * along(table, j, 2 * LANES),
        sums[3] - f * along(table, j, 3 * LANES),
    )


@kernel
def _half_distances(X: Floats, shapes: _Shapes, work: Floats, halves: Floats) -> None:
    """½‖L⁻¹(x − μ)‖² for each component and row, by forward substitution on four lanes of rows."""
    means, remainders, factors, reciprocals = shapes
    d, x, z = X.shape[1], work[0], work[1]
    for first in range(0, len(X), 4 * LANES):
        for j in range(d):
            for lane in range(0, 4 * LANES, LANES):
                put(x, j, lane, down(X, first + lane, j))
        for c in range(len(means)):
            p = q = r = s = spread(0.0)
            for j in range(d):
                mean, remainder = spread(means[c, j]), spread(remainders[c, j])
                rest = (
                    (along(x, j, 0) - mean) - remainder,
                    (along(x, j, LANES) - mean) - remainder,
                    (along(x, j, 2 * LANES) - mean) - remainder,
                    (along(x, j, 3 * LANES) - mean) - remainder,
                )
                for b in range(min(j, factors.shape[1])):
                    rest = _less(rest, factors[c, j, b], z, b)
                unit = spread(reciprocals[c, j])
                e, f, g, h = rest[0] * unit, rest[1] * unit, rest[2] * unit, rest[3] * unit
                for lane, values in enumerate((e, f, g, h)):
                    put(z, j, lane * LANES, values)
                p, q, r, s = p + e * e, q + f * f, r + g * g, s + h * h
            for lane, squares in enumerate((p, q, r, s)):
                if first + lane * LANES < len(X):
                    put(halves, c, first + lane * LANES, spread(0.5) * squares)


@kernel
def _compare(halves: Floats, logs: Floats, rests: Floats, labels: Ints, nearest: Floats) -> None:
    """Find each row's best component, and overwrite `halves` with the exponents of its terms."""
    tops = np.full(len(labels), -math.inf)
    labels[:], nearest[:] = -1, math.inf
    for c in range(len(logs)):
        log = logs[c]
        for i in range(len(labels)):
            half, top, label, least = halves[c, i], tops[i], labels[i], nearest[i]
            wins = log - half > top
            tops[i], labels[i] = log - half if wins else top, c if wins else label
            nearest[i] = half if wins else least
    for c in range(len(logs)):
        for i in range(len(labels)):
            lead = (nearest[i] - halves[c, i]) + rests[c, max(labels[i], 0)]
            # NaN stands for a distance that overflowed.
            halves[c, i] = lead if lead < math.inf else -math.inf


@kernel
def _weigh(terms: Floats, ratios: Floats, labels: Ints, totals: Floats) -> None:
    """Multiply each term by its peak over the best component's, and add up each row's."""
    for i in range(len(labels)):
        totals[i] = 0.0 if labels[i] >= 0 else 1.0
    for c in range(len(terms)):
        for i in range(len(labels)):
            terms[c, i] *= ratios[c, max(labels[i], 0)]
            totals[i] += terms[c, i]


@kernel
def _expect(
    X: Floats,
    shapes: _Shapes,
    tables: tuple[Floats, Floats, Floats, Floats, Floats],
    work: Floats,
    out: tuple[Floats, Ints, Floats, Floats, Floats, Floats],
    rows: tuple[int, int],
) -> None:
    logs, rests, ratios, mantissas, exponents = tables
    shares, labels, heights, powers, halves, log_densities = out
    for first in range(rows[0], rows[1], TILE):
        tile = slice(first, min(first + TILE, rows[1]))
        best, sums = labels[tile], heights[tile]
        terms = np.empty((len(logs), len(best)))
        _half_distances(X[tile], shapes, work, terms)
        _compare(terms, logs, rests, best, halves[tile])
        exp_in_place(terms.reshape(-1), 1.0)
        _weigh(terms, ratios, best, sums)
        for c in range(len(logs)):
            own = shares[c, tile]
            for i in range(len(best)):
                own[i] = terms[c, i] / sums[i]
        for i in range(tile.start, tile.stop):
            heights[i], powers[i] = heights[i] * mantissas[labels[i]], exponents[labels[i]]
            log_densities[i] = (math.log(heights[i]) + powers[i] * _LN2) - halves[i]


def expect(X: Floats, mixture: Mixture, spare: Posterior | None = None) -> Posterior:
    """The E step, for validated rows. It overwrites a spare result, as fresh memory is slow."""
    (n, d), k = X.shape, len(mixture.weights)
    mantissas, exponents = mixture.peaks()
    possible = mantissas > 0
    mantissas[~possible] = 1.0
    # Peak c over peak b is ratios[c, b]·exp(rests[c, b]). A higher peak than the best component's
    # comes with a distance so large that its rounding hides that of the logarithm.
    gaps = exponents[:, None] - exponents
    exact = np.clip(gaps, -1000, 0)
    ratios = mantissas[:, None] / mantissas * np.exp2(exact)
    rests = np.where(possible[:, None], (gaps - exact) * _LN2, -np.inf)
    logs = np.log(mantissas) + (exponents - exponents[possible].max()) * _LN2
    logs[~possible] = -np.inf
    shapes = mixture.means, mixture.remainders, mixture.factors, 1 / mixture.roots
    tables = logs, rests, ratios, mantissas, exponents
    out = spare or Posterior(np.empty((k, n)), np.empty(n, np.int64), *np.empty((4, n)))
    arrays = out.shares, out.labels, out.heights, out.exponents, out.halves, out.log_densities

    def block(start: int, stop: int) -> None:
        work = aligned_zeros(2 * d * 4 * LANES, np.float64).reshape(2, d, -1)
        _expect(readonly(X), shapes, tables, work, arrays, (start, stop))

    threads.over_blocks(block, n, mixture.factors.size // 8 + k * (d + 8))
    return out
