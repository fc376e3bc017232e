"""The M step: weighted moments about each component's own mean."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel, reordering_kernel
from mlcanon.reference._core.scatter import CHUNK_ROWS, add_products
from mlcanon.reference._core.types import Floats


@dataclass(frozen=True, eq=False)
class Moments:
    """The means in two parts, and the covariances (k×d×d) or their diagonals (k×d)."""

    means: Floats
    remainders: Floats
    spreads: Floats


@kernel
def _add_rows(shares: Floats, masses: Floats, lost: Floats) -> None:
    # The components take turns, so that their chains of dependent additions overlap.
    for i in range(shares.shape[1]):
        for c in range(len(shares)):
            term, total = shares[c, i] - lost[c], masses[c]
            advanced = total + term
            masses[c], lost[c] = advanced, (advanced - total) - term


def mixing_weights(shares: Floats) -> Floats:
    """Nⱼ/n from responsibilities that are k×n, by Kahan's sum."""
    masses = np.zeros(len(shares))
    _add_rows(readonly(shares), masses, np.zeros(len(shares)))
    return masses / shares.shape[1]


@reordering_kernel
def _add_moments(chunk: Floats, roots: Floats, sums: Floats) -> None:
    mass = 0.0
    for i in range(len(roots)):
        mass += roots[i] * roots[i]
    for j in range(sums.shape[1]):
        first = second = 0.0
        for i in range(len(roots)):
            first += roots[i] * chunk[j, i]
            second += chunk[j, i] * chunk[j, i]
        sums[0, j] += mass
        sums[1, j] += first
        sums[2, j] += second


@kernel
def _sweep(
    columns: Floats, roots: Floats, anchor: Floats, chunk: Floats, sums: Floats, lower: Floats
) -> None:
    """Add γ, γ·e and γ·e² to `sums`, and γ·eeᵀ to `lower` unless it is empty; e = x − anchor."""
    for first in range(0, len(roots), chunk.shape[1]):
        part = roots[first : first + chunk.shape[1]]
        for j in range(len(columns)):
            x, centre = columns[j, first : first + len(part)], anchor[j]
            for i in range(len(part)):
                chunk[j, i] = part[i] * (x[i] - centre)
        _add_moments(chunk, part, sums)
        if len(lower):
            add_products(chunk, len(part), lower)


def moments(
    columns: Floats, shares: Floats, wanted: Literal["means", "diagonal", "full"]
) -> Moments:
    """From X transposed and responsibilities that are k×n. A component without any gets zeros."""
    (d, n), k, full = columns.shape, len(shares), wanted == "full"
    padded, columns = d + -d % 4, readonly(columns)
    means, remainders = np.zeros((k, d)), np.zeros((k, d))
    spreads = np.zeros((k, d, d) if full else (k, d))

    def sweep(roots: Floats, anchor: Floats, width: int) -> tuple[Floats, Floats]:
        sums, lower = np.zeros((3, d)), np.zeros((width, width))
        _sweep(columns, roots, anchor, np.zeros((padded, min(n, CHUNK_ROWS))), sums, lower)
        step = sums[1] / sums[0]
        if not width:
            return step, sums[2] / sums[0] - step * step
        products = np.tril(lower[:d, :d]) + np.tril(lower[:d, :d], -1).T
        return step, products / sums[0, 0] - np.outer(step, step)

    @np.errstate(over="ignore", invalid="ignore", under="ignore")
    def block(start: int, stop: int) -> None:
        for c in range(start, stop):
            heaviest = shares[c].argmax()
            if shares[c, heaviest] > 0:
                roots = np.sqrt(shares[c] / shares[c, heaviest])
                # Starting from a row gives a constant column a variance of exactly zero. The
                # second sweep is about the rounded mean, so its correction cannot cancel much.
                row = columns[:, heaviest].copy()
                rough = row + sweep(roots, row, 0)[0]
                step, spreads[c] = sweep(roots, rough, padded if full else 0)
                means[c] = rough + step
                remainders[c] = step - (means[c] - rough)

    threads.over_blocks(block, k, n * d * (4 + full * d // 8))
    if not np.isfinite(means if wanted == "means" else spreads).all():
        raise ValueError("X is too large: a component's moments overflow float64")
    return Moments(means, remainders, spreads)
