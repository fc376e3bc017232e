"""A covariance that is drawn toward a sphere, which steadies it where the rows are few."""

import numpy as np

from mlcanon.reference._core import memory, validate
from mlcanon.reference._core.types import Floats, Matrix, Real
from mlcanon.reference._numerics.scales import in_range, scale_of
from mlcanon.reference._shared.lda.covariance import TOO_WIDE
from mlcanon.reference._shared.lda.means import Classes, summarize
from mlcanon.reference._shared.lda.scatter import scaled_scatter, unscaled


def _one_class(call: str, X: Matrix) -> Classes:
    rows = validate.matrix("X", X, scan=False)
    d = rows.shape[1]
    memory.require(call, f"{d:,} columns", 3 * d * d, TOO_WIDE)
    return summarize(rows, np.zeros(len(rows), np.int64))


def shrunk_covariance(X: Matrix, shrinkage: Real) -> Floats:
    """(1 − s)·C + s·(tr C/d)·I, for the rows' covariance C with the divisor n.

    Raises ValueError unless the `shrinkage` s is from 0 to 1, or if the result overflows.
    """
    share = validate.real("shrinkage", shrinkage, at_least=0, at_most=1)
    data = _one_class("lda.shrunk_covariance", X)
    scatter, scales = scaled_scatter(data)
    covariance = in_range("the covariance", unscaled(scatter / len(data.X), scales))
    level = (covariance.diagonal() / len(scales)).sum()
    return np.asarray((1 - share) * covariance + share * level * np.eye(len(scales)))


def ledoit_wolf(X: Matrix) -> float:
    """The `shrinkage` that Ledoit and Wolf estimate to give the least squared error.

    It is the variance of C's entries over their squared distance from the sphere, and at most 1.
    Where both are 0 every shrinkage gives C itself, and this is 0.
    """
    data = _one_class("lda.ledoit_wolf", X)
    (n, d), deviations = data.X.shape, (data.X - data.means) - data.remainders
    deviations *= scale_of(data.ranges)
    covariance = deviations.T @ deviations / n
    lengths = np.einsum("ij,ij->i", deviations, deviations)
    noise = (np.square(lengths).mean() - np.square(covariance).sum()) / n
    distance = np.square(covariance - covariance.trace() / d * np.eye(d)).sum()
    return float(noise / max(noise, distance)) if noise > 0 else 0.0
