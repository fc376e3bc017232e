"""The M step: weighted moments about each component's own mean."""

import math
from typing import Literal, TypeAlias

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel, reordering_kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.cache_lines import aligned_zeros
from mlcanon.reference._numerics.lanes import LANES, Lanes, along, put, spread
from mlcanon.reference._numerics.sums import kahan

Structure: TypeAlias = Literal["full", "diagonal", "tied", "spherical"]
_Three: TypeAlias = tuple[Lanes, Lanes, Lanes]
# For each component: its anchor, its three sums for each column, and its products.
_Sums: TypeAlias = tuple[Floats, Floats, Floats]

# Rows centred at a time, which fill whole lanes. They stay in cache, no power of two apart.
CHUNK_ROWS = 136
# Rows that every component reads before the next are fetched into the second cache.
BAND_ROWS = 16 * CHUNK_ROWS


def transposed(X: Floats) -> Floats:
    """A copy, which starts at a cache line."""
    columns = aligned_zeros(X.size, np.float64).reshape(X.shape[::-1])
    columns[:] = X.T
    return columns


@kernel
def _add_rows(shares: Floats, masses: Floats, lost: Floats) -> None:
    # The components take turns, so that their chains of dependent additions overlap.
    for i in range(0, shares.shape[1], LANES):
        for c in range(len(shares)):
            total, error = kahan(along(masses, c, 0), along(lost, c, 0), along(shares, c, i))
            put(masses, c, 0, total)
            put(lost, c, 0, error)


def mixing_weights(shares: Floats) -> Floats:
    """Nⱼ/n from responsibilities that are k×n, by Kahan's sum in each lane."""
    masses, lost = np.zeros((2, len(shares), LANES))
    _add_rows(readonly(shares), masses, lost)
    return np.array([math.fsum(lanes) / shares.shape[1] for lanes in masses.tolist()])


@reordering_kernel
def _gained(sums: _Three, x: _Three, y: _Three) -> _Three:
    return sums[0] + x[0] * y[0], sums[1] + x[1] * y[1], sums[2] + x[2] * y[2]


@kernel
def _add_to(table: Floats, i: int, j: int, values: _Three) -> None:
    for step, lanes in enumerate(values):
        put(table, i, (j + step) * LANES, along(table, i, (j + step) * LANES) + lanes)


@kernel
def _add_products(chunk: Floats, count: int, lower: Floats) -> None:
    """Add the dot products of the first `count` entries of its rows to the lower triangle.

    A tile of 3 by 3 products shares its loads, so the number of rows is a multiple of 3.
    """
    for a in range(0, len(chunk), 3):
        for b in range(0, a + 1, 3):
            p = q = r = spread(0.0), spread(0.0), spread(0.0)
            for i in range(0, count, LANES):
                right = along(chunk, b, i), along(chunk, b + 1, i), along(chunk, b + 2, i)
                x, y, z = along(chunk, a, i), along(chunk, a + 1, i), along(chunk, a + 2, i)
                p, q = _gained(p, (x, x, x), right), _gained(q, (y, y, y), right)
                r = _gained(r, (z, z, z), right)
            for step, sums in enumerate((p, q, r)):
                _add_to(lower, a + step, b, sums)


@kernel
def _add_squares(chunk: Floats, count: int, d: int, sums: Floats) -> None:
    """Only the products of each row with itself and with row d, and that of row d with itself."""
    for j in range(d):
        three = spread(0.0), spread(0.0), spread(0.0)
        for i in range(0, count, LANES):
            root, e = along(chunk, d, i), along(chunk, j, i)
            three = _gained(three, (root, root, e), (root, e, e))
        _add_to(sums, j, 0, three)


@kernel
def _total(table: Floats, i: int, j: int) -> float:
    total = 0.0
    for lane in range(j * LANES, (j + 1) * LANES):
        total += table[i, lane]
    return total


@kernel
def _sweep(
    columns: Floats, rows: range, shares: Floats, unit: float, chunk: Floats, out: _Sums, full: bool
) -> None:
    """Add γ, γ·e and γ·e² to the sums, and perhaps γ·eeᵀ to the products; e = x − anchor.

    The chunk gets a row of √γ·e for each column, and then one of √γ. All are times `unit`.
    """
    (anchor, sums, lower), d = out, len(columns)
    parts = np.zeros((len(chunk), (len(chunk) if full else 3) * LANES))
    for first in range(rows.start, rows.stop, CHUNK_ROWS):
        own = shares[first : min(first + CHUNK_ROWS, rows.stop)]
        for i in range(len(own)):
            chunk[d, i] = math.sqrt(own[i]) * unit
        chunk[d, len(own) :] = 0.0
        for j in range(d):
            centre = spread(anchor[j])
            for i in range(0, len(own), LANES):
                put(chunk, j, i, along(chunk, d, i) * (along(columns, j, first + i) - centre))
        if full:
            _add_products(chunk, len(own), parts)
        else:
            _add_squares(chunk, len(own), d, parts)
    for j in range(d):
        places = ((d, d), (d, j), (j, j)) if full else ((j, 0), (j, 1), (j, 2))
        for power, (a, b) in enumerate(places):
            sums[power, j] += _total(parts, a, b)
        for b in range(j + 1 if full else 0):
            lower[j, b] += _total(parts, j, b)


@kernel
def _sweep_all(
    columns: Floats, shares: Floats, scales: Floats, chunk: Floats, out: _Sums, full: bool
) -> None:
    """Start again the sums of each component whose scale is above 0, with γ over that scale."""
    (anchors, sums, lower), n = out, shares.shape[1]
    for first in range(0, n, BAND_ROWS):
        rows = range(first, min(first + BAND_ROWS, n))
        for c in range(len(shares)):
            if scales[c] > 0:
                if first == 0:
                    sums[c], lower[c] = 0.0, 0.0
                own, unit = (anchors[c], sums[c], lower[c]), 1 / math.sqrt(scales[c])
                _sweep(columns, rows, shares[c], unit, chunk, own, full)


def moments(
    columns: Floats,
    shares: Floats,
    wanted: Literal["means", "diagonal", "full"],
    guesses: Floats | None = None,
) -> tuple[Floats, Floats, Floats]:
    """The means in two parts, and the covariances (k×d×d) or their diagonals (k×d).

    It takes X transposed, and responsibilities that are k×n. A guess at a mean saves a sweep, if it
    proves near, and is otherwise replaced in place. One that stays rounds alike in each step, so EM
    can come to rest. A component without any responsibility keeps its guess, and has no spread.
    """
    (d, n), k, full = columns.shape, len(shares), wanted == "full"
    padded, columns = d // 3 * 3 + 3, readonly(columns)
    rough = np.zeros((k, d)) if guesses is None else guesses
    sums, lower = np.zeros((k, 3, d)), np.zeros((k, d, d) if full else (k, 0, 0))

    def sweep(scales: Floats, products: bool) -> None:
        @np.errstate(over="ignore", invalid="ignore", under="ignore")
        def block(start: int, stop: int) -> None:
            own, chunk = slice(start, stop), aligned_zeros(padded * CHUNK_ROWS, np.float64)
            out = rough[own], sums[own], lower[own]
            _sweep_all(columns, shares[own], scales[own], chunk.reshape(padded, -1), out, products)

        threads.over_blocks(block, k, n * (10 + d * (1 + products * d // 16)))

    mass, pull, square = sums.swapaxes(0, 1)
    with np.errstate(over="ignore", invalid="ignore", under="ignore"):
        if guesses is not None:
            sweep(np.ones(k), full)
        # A guess will do if moving to the mean takes at most a quarter off each square, and the
        # responsibilities are not so faint that their products underflow early.
        near = (mass >= 1) & (4 * pull * (pull / mass) <= square) & (square < np.inf)
        if not near.all():
            heaviest = np.where(near.all(axis=1), 0.0, shares.max(axis=1))
            # Starting from a row gives a constant column a variance of exactly zero. The
            # second sweep is about the rounded mean, so its correction cannot cancel much.
            again = heaviest > 0
            rough[again] = columns.T[shares.argmax(axis=1)[again]]
            sweep(heaviest, False)
            rough[again] += pull[again] / mass[again]
            sweep(heaviest, full)
        masses = np.where(mass > 0, mass, 1.0)
        steps = pull / masses
        means = rough + steps
        remainders = steps - (means - rough)
        if full:
            spreads = np.where(np.tri(d, dtype=bool), lower, lower.mT)
            spreads /= masses[:, None]
            spreads -= steps[:, :, None] * steps[:, None]
        else:
            spreads = square / masses - steps * steps
    if not np.isfinite(means if wanted == "means" else spreads).all():
        raise ValueError("X is too large: a component's moments overflow float64")
    return means, remainders, spreads


@kernel
def _lift(rows: Floats, stride: int, added: float) -> None:
    for row in rows:
        for j in range(0, len(row), stride):
            row[j] += added


def restricted(weights: Floats, spreads: Floats, structure: Structure, added: float) -> Floats:
    """From the covariances if they are to be full or tied, and else from their diagonals."""
    result = spreads.copy()
    if structure == "tied":
        result[:] = (weights[:, None, None] * spreads).sum(axis=0)
    elif structure == "spherical":
        result[:] = (spreads / spreads.shape[1]).sum(axis=1, keepdims=True)
    _lift(result.reshape(len(result), -1), spreads.shape[1] + 1 if spreads.ndim == 3 else 1, added)
    return result
