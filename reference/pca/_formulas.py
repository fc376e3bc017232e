"""Formulas of centred rows."""

from __future__ import annotations

import numpy as np

from mlcanon.reference._core import memory, validate
from mlcanon.reference._core.types import Floats, Matrix, Vector
from mlcanon.reference._numerics.scales import scale_of
from mlcanon.reference._shared.lda.scatter import scaled_scatter, unscaled
from mlcanon.reference._shared.pca.centred import projected, sample


def covariance(X: Matrix) -> Floats:
    """Σ = XᶜᵀXᶜ/(n − 1), where Xᶜ is X less its column means.

    Raises ValueError unless X is a finite matrix of at least two rows, and MemoryError if Σ cannot
    fit.
    """
    data = sample(X)
    d = data.X.shape[1]
    memory.require("pca.covariance", f"{d:,} columns", 4 * d * d, "pca.fit needs no such matrix")
    scatter, scales = scaled_scatter(data)
    return unscaled(scatter / (len(data.X) - 1), scales)


def projected_variance(X: Matrix, w: Vector) -> float:
    """wᵀΣw for a w of any length. It is summed as the variance of Xw, so it is never negative.

    Raises ValueError unless X has at least two rows and w has one entry for each column.
    """
    data = sample(X)
    direction = validate.vector("w", w, data.X.shape[1])
    values = projected("X", data.X, data.means[0], data.remainders[0], direction[None])
    scale = scale_of(values)
    with np.errstate(over="ignore"):
        return float(np.square(values * scale).sum() / (len(values) - 1) / scale / scale)


def project(X: Matrix, mean: Vector, components: Matrix) -> Floats:
    """(X − mean)·componentsᵀ, n×k. The components are k×d, and need not be orthonormal.

    Raises ValueError unless the widths agree, or if a projection overflows.
    """
    rows = validate.matrix("X", X, scan=False)
    d = rows.shape[1]
    centre = validate.vector("mean", mean, d)
    axes = validate.matrix("components", components, columns=d)
    return projected("X", rows, centre, np.zeros(d), axes)
