"""The E step: densities and responsibilities, each measured against the row's best component."""

import math
from dataclasses import dataclass

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.exp import exp_in_place
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference.gmm._mixture import Mixture

# Rows that advance together, in SIMD lanes.
TILE = 128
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
    """½‖L⁻¹(x − μ)‖² for each component and each row of a tile, by forward substitution."""
    means, remainders, factors, roots = shapes
    count, d = X.shape
    for j in range(d):
        for i in range(count):
            work[d + j, i] = X[i, j]
    for c in range(len(means)):
        for i in range(count):
            halves[c, i] = 0.0
        for j in range(d):
            z, x = work[j], work[d + j]
            mean, remainder, root = means[c, j], remainders[c, j], roots[c, j]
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
                halves[c, i] += 0.5 * value * value


@kernel
def _compare(
    halves: Floats, peaks: tuple[Floats, Floats, Floats], labels: Ints, nearest: Floats
) -> None:
    """Find each row's best component, and overwrite `halves` with the exponents of its terms."""
    logs, _, rests = peaks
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
def _tiles(
    X: Floats,
    span: tuple[int, int],
    shapes: tuple[Floats, Floats, Floats, Floats],
    peaks: tuple[Floats, Floats, Floats],
    scratch: tuple[Floats, Floats, Floats],
    out: tuple[Floats, Ints, Floats, Floats],
) -> None:
    (work, terms, flat), ratios = scratch, peaks[1]
    shares, labels, totals, nearest = out
    for first in range(span[0], span[1], terms.shape[1]):
        last = min(first + terms.shape[1], span[1])
        _half_distances(X[first:last], shapes, work, terms)
        _compare(terms, peaks, labels[first:last], nearest[first:last])
        exp_in_place(flat, 1.0)
        for i in range(last - first):
            best, total = labels[first + i], 0.0
            for c in range(len(terms)):
                terms[c, i] *= ratios[best, c]
                total += terms[c, i]
            totals[first + i] = total if best >= 0 else 1.0
        for c in range(len(terms)):
            for i in range(last - first):
                shares[c, first + i] = terms[c, i] / totals[first + i]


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
    peaks = np.where(possible, logs, -np.inf), ratios, rests
    shapes = mixture.means, mixture.remainders, mixture.factors, mixture.roots
    shares, labels = np.empty((k, n)), np.empty(n, dtype=np.int64)
    totals, halves = np.empty(n), np.empty(n)

    def block(start: int, stop: int) -> None:
        terms = np.zeros((k, min(TILE, n)))
        scratch = np.empty((2 * d, terms.shape[1])), terms, terms.reshape(-1)
        _tiles(readonly(X), (start, stop), shapes, peaks, scratch, (shares, labels, totals, halves))

    threads.over_blocks(block, n, mixture.factors.size // 4 + k * (d + 8))
    return Posterior(shares, labels, totals * mantissas[labels], exponents[labels], halves)
