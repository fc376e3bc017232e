"""The neighbour probabilities of the data."""

from __future__ import annotations

import math

import numpy as np

from mlcanon.reference._core import memory, threads, validate
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints, Matrix, Vector
from mlcanon.reference._shared.kernel import pairwise
from mlcanon.reference.tsne import _points


@kernel
def _gaps(columns: Floats, nearest: Ints, start: int, stop: int, out: Floats) -> None:
    d, n = columns.shape
    for i in range(start, stop):
        row = out[i]
        # A difference of squares, factorised: seen from far away, the distances to the points of
        # a tight cluster would all round to one number.
        for k in range(d):
            own, near = columns[k, i], columns[k, nearest[i]]
            for j in range(n):
                row[j] += (columns[k, j] - near) * ((columns[k, j] - own) + (near - own))
        row[i] = math.inf


@kernel
def _gaussian_rows(rows: Floats, sigma: Floats, start: int, stop: int) -> None:
    for i in range(start, stop):
        total = 0.0
        for j in range(len(rows)):
            gap = rows[i, j]
            # The rescaled sigma may be 0 or infinite, and neither 0/0 nor ∞/∞ must arise.
            if gap == 0 or gap == math.inf:
                rows[i, j] = 1.0 if gap == 0 else 0.0
            else:
                rows[i, j] = math.exp(-0.5 * (gap / sigma[i] / sigma[i]))
            total += rows[i, j]
        for j in range(len(rows)):
            rows[i, j] /= total


class Neighbours:
    """For the data times 2^shift, `gaps` is ‖xᵢ − xⱼ‖² less row i's least; its diagonal is ∞.

    `ties` is the number of nearest neighbours of each row.
    """

    def __init__(self, X: Floats) -> None:
        points, self.shift = _points.rescaled(X, enlarge=True)
        self.gaps = gaps = pairwise.matrix(pairwise.DISTANCE_FORM, points, points)
        np.fill_diagonal(gaps, math.inf)
        nearest, columns = gaps.argmin(axis=1), points.T.copy()
        gaps.fill(0.0)
        threads.over_blocks(lambda a, b: _gaps(columns, nearest, a, b, gaps), len(X), X.size)
        gaps -= gaps.min(axis=1, keepdims=True)  # rounding may have hidden the nearest
        self.ties: Ints = np.count_nonzero(gaps == 0, axis=1)

    def into_conditional(self, sigma: Floats) -> Floats:
        """The probabilities for bandwidths in the data's own units. They overwrite the gaps."""
        with np.errstate(over="ignore", under="ignore"):
            widths = np.ldexp(sigma, self.shift)
        n = len(sigma)
        threads.over_blocks(lambda a, b: _gaussian_rows(self.gaps, widths, a, b), n, 20 * n)
        return self.gaps


def conditional(X: Matrix, sigma: Vector) -> Floats:
    """Entry (i, j) is p(j given i) ∝ exp(−‖xᵢ − xⱼ‖²/(2σᵢ²)), for two rows or more and σ > 0.

    Each row sums to 1, however far its point is from the others. The diagonal is 0.
    """
    rows = _points.checked("X", X)
    widths = validate.vector("sigma", sigma, len(rows))
    validate.require("sigma", widths, widths > 0, "be above 0")
    memory.require("tsne.conditional", f"{len(rows):,} rows", len(rows) ** 2, _points.FEWER_ROWS)
    return Neighbours(rows).into_conditional(widths)


@kernel
def _perplexities(rows: Floats, out: Floats) -> None:
    for i in range(rows.shape[0]):
        nats = 0.0
        for p in rows[i]:
            if p > 0:
                nats -= p * math.log(p)
        out[i] = math.exp(nats)


def perplexity(conditional: Matrix) -> Floats:
    """2 to the entropy in bits of each row of probabilities: its effective number of neighbours."""
    rows = validate.simplex("conditional", conditional, (None, None))
    out = np.empty(len(rows))
    _perplexities(rows, out)
    return out


@kernel
def _symmetrise(rows: Floats, out: Floats) -> None:
    n = rows.shape[0]
    for i in range(n):
        for j in range(n):
            out[i, j] = (rows[i, j] + rows[j, i]) / (2 * n)


def joint(conditional: Matrix) -> Floats:
    """(p(j given i) + p(i given j))/(2n), for a square matrix whose rows sum to 1."""
    rows = validate.simplex("conditional", conditional, (None, None))
    if rows.shape[0] != rows.shape[1]:
        raise ValueError(f"conditional must be square, but has shape {rows.shape}")
    memory.require("tsne.joint", f"{len(rows):,} rows", len(rows) ** 2, _points.FEWER_ROWS)
    out = np.empty(rows.shape)
    _symmetrise(rows, out)
    return out
