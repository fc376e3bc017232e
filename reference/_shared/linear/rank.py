"""Which combinations of columns are no more than noise."""

import numpy as np
import scipy

from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.triangles import inverted


def _in_full(errors: Floats) -> Floats:
    """The sum of each column of errors, which the terms of a combination may have in common.

    Shares have the rounding of their total, and that grows as the root of their number.
    """
    with np.errstate(invalid="ignore"):
        growth = np.abs(errors.sum(axis=0)) / np.linalg.norm(errors, axis=0)
    return np.asarray(np.abs(errors).sum(axis=0) * np.fmax(1.0, growth / 3))


def _without_bystanders(R: Floats, inverse: Floats) -> Floats:
    """Rows like these, in units of noise, in whose dependence no column takes part by chance.

    Noise correlates a little with any column. The shortest minimiser would use that to trade the
    large coefficients of nearly parallel columns for large ones along the dependence.
    """
    rank = len(R)
    mixes = inverse @ R[:, rank:]
    allowed = 1 + np.abs(mixes).sum(axis=0)
    needed = (np.abs(mixes) > np.outer(np.linalg.norm(inverse, axis=1), allowed)).any(axis=1)
    if needed.all() or not mixes.size:
        return R
    Q, triangle = np.linalg.qr(R[:, :rank][:, needed])
    mixes[~needed], mixes[needed] = 0.0, np.linalg.solve(triangle, Q.T @ R[:, rank:])
    left = np.linalg.norm(R[:, :rank] @ mixes - R[:, rank:], axis=0)
    serves = left <= 1 + np.abs(mixes).sum(axis=0)
    return np.hstack([np.eye(rank), mixes]) if serves.all() else R


def independent(block: Floats, noise: Floats, stored: Floats) -> Floats:
    """Rows that span what the block's rows do, less whatever each column's noise can explain.

    `stored` is the part of the noise that a narrow type has left.
    """
    block = block / noise
    while True:
        packed, order = scipy.linalg.lapack.dgeqp3(block)[:2]
        R = np.triu(packed[: min(block.shape)])
        rank = int(np.argmin(np.append(np.abs(R.diagonal()) > 1, False)))
        if not rank:
            return block[:0]
        # Column k of the inverse is the combination that leaves a unit of column k unexplained.
        # The noise of all the columns in it adds up.
        inverse = inverted(R[:rank, :rank])
        lengths = np.linalg.norm(inverse, axis=0)
        rank = int(np.argmin(np.append(lengths < 1, False)))
        explained = _in_full((stored / noise)[order[:rank] - 1, None] * inverse[:rank, :rank]) >= 1
        if not explained.any():
            rows = _without_bystanders(R[:rank], inverse[:rank, :rank])
            return np.asarray(rows[:, np.argsort(order)] * noise)
        # A later column may add less than this one, and still more than its own noise.
        first = explained.argmax()
        R[first, first] = 0.0
        block = R[:, np.argsort(order)]
