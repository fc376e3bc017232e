"""The triangular factor from the Gram matrix: a third of QR's time, where rounding allows it."""

from functools import partial, reduce

import numpy as np
import scipy

from mlcanon.reference._core import threads
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics import products
from mlcanon.reference._numerics.panel import DEPTH
from mlcanon.reference._numerics.rounding import EPS
from mlcanon.reference._shared.linear.design import Design, Targets
from mlcanon.reference._shared.linear.gram import product
from mlcanon.reference._shared.linear.qr import Factor, noise_of

# A step with the factor leaves at most this share of the error. The bound is for the worst
# rounding, and is mostly a hundred times too high.
_CONTRACTION = 1 / 16


def gram(design: Design, weights: Floats, targets: Targets | None = None) -> Floats:
    """The Gram matrix of √weights·[A, targets]."""
    n, width = len(design.X), design.X.shape[1] + 1 + bool(targets)
    if width > products.BAND:
        return products.gram(partial(design.write, weights, targets), n, width)
    # A share has many more rows than its result, so that adding up the results costs little.
    shares = threads.shares(n, n * width * (width + 32) // 16, min(32, n // (8 * width)))
    parts = threads.run(lambda rows: product(*design.weighted(weights, targets, rows)), shares)
    with np.errstate(over="ignore", invalid="ignore"):
        return reduce(np.add, parts)


def factorise(
    matrix: Floats, n: int, offsets: Floats | None, blur: Floats | float
) -> Factor | None:
    """The factor of a Gram matrix of n rows, if it is sure to serve as well as that of QR.

    Entry (j, k) of RᵀR errs by at most `rounding` times the lengths of columns j and k. So a step
    leaves at most rounding·(gains·lengths)² of the error. Every doubt about the rank is left to
    `qr.factorise`, whose `offsets` and `blur` these are.
    """
    lengths = np.sqrt(matrix.diagonal())
    R, failed = scipy.linalg.lapack.dpotrf(matrix.T)
    if failed:
        return None
    additions = min(n, DEPTH + n // DEPTH + threads.MAX_BLOCKS) + len(R)
    factor = Factor(R, None, (additions + 8) * EPS / 2)
    with np.errstate(over="ignore", invalid="ignore"):
        gains = factor.gains  # infinite for a column whose square has lost digits to underflow
        contracts = factor.rounding * (gains @ lengths) ** 2 <= _CONTRACTION
        free, mass = (0, n**0.5) if offsets is None else (1, R[0, 0])
        independent = gains[free:] @ (noise_of(R, lengths[free:], n, offsets) + mass * blur) < 0.5
    return factor if contracts and independent else None
