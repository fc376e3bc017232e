"""The E step: densities and responsibilities, each measured against the row's best component."""

import math
from dataclasses import dataclass

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._numerics.exp import exp_in_place
from mlcanon.reference.gmm._mixture import Mixture

# Rows that advance together, in SIMD lanes.
TILE = 128
# Terms that pass from one kernel to the next, in the second cache.
CHUNK_SIZE = 30_000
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

    def defined(self, name: str) -> "Posterior":
        """Refuse a row whose responsibilities are unknown."""
        if self.labels.min() < 0:
            row = self.labels.argmin()
            raise ValueError(f"{name}[{row}] is too far from every component for float64")
        return self

    def log_densities(self) -> Floats:
        logs: Floats = (np.log(self.heights) + self.exponents * _LN2) - self.halves
        return logs

    def log_likelihood(self) -> float:
        with np.errstate(over="ignore"):
            return float(self.log_densities().sum())

    def densities(self) -> Floats:
        # The exponential alone may underflow where the density does not.
        shifts = np.floor(np.clip(self.halves - 700, 0, 2.0**29) / _LN2)
        powers = (self.exponents - shifts).astype(np.int32)
        with np.errstate(over="ignore", under="ignore"):
            return np.ldexp(self.heights * np.exp(shifts * _LN2 - self.halves), powers)


@kernel
def _half_distances(
    X: Floats, shapes: tuple[Floats, Floats, Floats, Floats], work: Floats, halves: Floats
) -> None:
    """Add ½‖L⁻¹(x − μ)‖² for each component and row, by forward substitution on tiles of rows."""
    means, remainders, factors, roots = shapes
    d = X.shape[1]
    for first in range(0, len(X), work.shape[1]):
        tile = X[first : first + work.shape[1]]
        count = len(tile)
        for j in range(d):
            for i in range(count):
                work[d + j, i] = tile[i, j]
        for c in range(len(means)):
            half = halves[c, first:]
            for j in range(d):
                mean, remainder, root = means[c, j], remainders[c, j], roots[c, j]
                z, x = work[j], work[d + j]
                for i in range(count):
                    z[i] = (x[i] - mean) - remainder
                known = min(j, factors.shape[1])
                # Four columns at a time, so that z is read and written a quarter as often.
                for b in range(0, known - 3, 4):
                    f0, f1 = factors[c, j, b], factors[c, j, b + 1]
                    f2, f3 = factors[c, j, b + 2], factors[c, j, b + 3]
                    z0, z1, z2, z3 = work[b], work[b + 1], work[b + 2], work[b + 3]
                    for i in range(count):
                        z[i] -= (f0 * z0[i] + f1 * z1[i]) + (f2 * z2[i] + f3 * z3[i])
                for b in range(known - known % 4, known):
                    f0, z0 = factors[c, j, b], work[b]
                    for i in range(count):
                        z[i] -= f0 * z0[i]
                for i in range(count):
                    value = z[i] / root
                    z[i] = value
                    half[i] += 0.5 * value * value


@kernel
def _compare(halves: Floats, logs: Floats, rests: Floats, labels: Ints, nearest: Floats) -> None:
    """Find each row's best component, and overwrite `halves` with the exponents of its terms."""
    for i in range(len(labels)):
        best, top = -1, -math.inf
        for c in range(len(logs)):
            if logs[c] - halves[c, i] > top:
                best, top = c, logs[c] - halves[c, i]
        labels[i], nearest[i] = best, halves[best, i] if best >= 0 else math.inf
        for c in range(len(logs)):
            lead = (nearest[i] - halves[c, i]) + rests[best, c]
            # NaN stands for a distance that overflowed.
            halves[c, i] = lead if lead < math.inf else -math.inf


@kernel
def _weigh(terms: Floats, ratios: Floats, labels: Ints, totals: Floats) -> None:
    """Multiply each term by its peak over the best component's, and add up each row's."""
    for i in range(len(labels)):
        best, total = labels[i], 0.0
        for c in range(len(terms)):
            terms[c, i] *= ratios[best, c]
            total += terms[c, i]
        totals[i] = total if best >= 0 else 1.0


def expect(X: Floats, mixture: Mixture) -> Posterior:
    """The E step, for validated rows."""
    (n, d), k = X.shape, len(mixture.weights)
    mantissas, exponents = mixture.peaks()
    possible = mantissas > 0
    mantissas[~possible] = 1.0
    # Peak c over peak b is ratios[b, c]·exp(rests[b, c]). A higher peak than the best component's
    # comes with a distance so large that its rounding hides that of the logarithm.
    gaps = exponents - exponents[:, None]
    exact = np.clip(gaps, -1000, 0)
    ratios = mantissas / mantissas[:, None] * np.exp2(exact)
    rests = np.where(possible, (gaps - exact) * _LN2, -np.inf)
    logs = np.log(mantissas) + (exponents - exponents[possible].max()) * _LN2
    logs[~possible] = -np.inf
    shapes = mixture.means, mixture.remainders, mixture.factors, mixture.roots
    shares, labels = np.empty((k, n)), np.empty(n, dtype=np.int64)
    totals, halves = np.empty(n), np.empty(n)

    def block(start: int, stop: int) -> None:
        work, step = np.empty((2 * d, min(TILE, n))), max(TILE, CHUNK_SIZE // k)
        for part in threads.chunks(start, stop, step):
            terms = np.zeros((k, part.stop - part.start))
            _half_distances(readonly(X[part]), shapes, work, terms)
            _compare(terms, logs, rests, labels[part], halves[part])
            exp_in_place(terms.reshape(-1), 1.0)
            _weigh(terms, ratios, labels[part], totals[part])
            np.divide(terms, totals[part], out=shares[:, part])

    threads.over_blocks(block, n, mixture.factors.size // 4 + k * (d + 8))
    return Posterior(shares, labels, totals * mantissas[labels], exponents[labels], halves)
