"""The M step: weighted moments about each component's own mean."""

from typing import Literal, TypeAlias

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel, reordering_kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.sums import kahan

Structure: TypeAlias = Literal["full", "diagonal", "tied", "spherical"]

# Rows centred at a time. They stay in cache, and are no power of two apart in it.
CHUNK_ROWS = 264


@kernel
def _add_rows(shares: Floats, masses: Floats, lost: Floats) -> None:
    # The components take turns, so that their chains of dependent additions overlap.
    for i in range(shares.shape[1]):
        for c in range(len(shares)):
            masses[c], lost[c] = kahan(masses[c], lost[c], shares[c, i])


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


@reordering_kernel
def _add_products(columns: Floats, count: int, lower: Floats) -> None:
    """Add the dot products of the columns' first `count` entries to the lower triangle.

    A tile of 4 by 2 products shares its loads, so the number of columns is a multiple of 4.
    """
    for a in range(0, len(columns), 4):
        for b in range(0, a + 4, 2):
            p0 = p1 = p2 = p3 = q0 = q1 = q2 = q3 = 0.0
            for i in range(count):
                x0, x1 = columns[a, i], columns[a + 1, i]
                x2, x3 = columns[a + 2, i], columns[a + 3, i]
                u, v = columns[b, i], columns[b + 1, i]
                p0, p1, p2, p3 = p0 + x0 * u, p1 + x1 * u, p2 + x2 * u, p3 + x3 * u
                q0, q1, q2, q3 = q0 + x0 * v, q1 + x1 * v, q2 + x2 * v, q3 + x3 * v
            for c, (p, q) in enumerate(((p0, q0), (p1, q1), (p2, q2), (p3, q3))):
                lower[a + c, b] += p
                lower[a + c, b + 1] += q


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
            _add_products(chunk, len(part), lower)


def moments(
    columns: Floats, shares: Floats, wanted: Literal["means", "diagonal", "full"]
) -> tuple[Floats, Floats, Floats]:
    """The means in two parts, and the covariances (k×d×d) or their diagonals (k×d).

    It takes X transposed, and responsibilities that are k×n. A component without any gets zeros.
    """
    (d, n), k, full = columns.shape, len(shares), wanted == "full"
    padded, columns = d + -d % 4, readonly(columns)
    rough, sums = np.zeros((k, d)), np.zeros((k, 3, d))
    lower = np.zeros((k, padded, padded) if full else (k, 0, 0))

    @np.errstate(over="ignore", invalid="ignore", under="ignore")
    def block(start: int, stop: int) -> None:
        chunk = np.zeros((padded, min(n, CHUNK_ROWS)))
        for c in range(start, stop):
            heaviest = shares[c].argmax()
            if shares[c, heaviest] > 0:
                roots = np.sqrt(shares[c] / shares[c, heaviest])
                # Starting from a row gives a constant column a variance of exactly zero. The
                # second sweep is about the rounded mean, so its correction cannot cancel much.
                row, about_row = columns[:, heaviest].copy(), np.zeros((3, d))
                _sweep(columns, roots, row, chunk, about_row, lower[c, :0])
                rough[c] = row + about_row[1] / about_row[0]
                _sweep(columns, roots, rough[c], chunk, sums[c], lower[c])

    threads.over_blocks(block, k, n * d * (4 + full * d // 8))
    masses = np.where(sums[:, 0] > 0, sums[:, 0], 1.0)
    with np.errstate(over="ignore", invalid="ignore", under="ignore"):
        steps = sums[:, 1] / masses
        means = rough + steps
        remainders = steps - (means - rough)
        if full:
            spreads = np.where(np.tri(d, dtype=bool), lower[:, :d, :d], lower[:, :d, :d].mT)
            spreads /= masses[:, None]
            spreads -= steps[:, :, None] * steps[:, None]
        else:
            spreads = sums[:, 2] / masses - steps * steps
    if not np.isfinite(means if wanted == "means" else spreads).all():
        raise ValueError("X is too large: a component's moments overflow float64")
    return means, remainders, spreads


def restricted(weights: Floats, spreads: Floats, structure: Structure, added: float) -> Floats:
    """From the covariances if they are to be full or tied, and else from their diagonals."""
    result = spreads.copy()
    if structure == "tied":
        result[:] = (weights[:, None, None] * spreads).sum(axis=0)
    elif structure == "spherical":
        result[:] = (spreads / spreads.shape[1]).sum(axis=1, keepdims=True)
    result += added * np.eye(spreads.shape[1]) if spreads.ndim == 3 else added
    return result
