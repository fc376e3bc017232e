"""Formulas of labelled rows: means, scatters and Fisher's criterion."""

from __future__ import annotations

import numpy as np

from mlcanon.reference._core import memory, validate
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints, Matrix, Vector
from mlcanon.reference._numerics import rounding
from mlcanon.reference._numerics.scales import in_own_unit
from mlcanon.reference._shared.lda.covariance import TOO_WIDE, within_classes
from mlcanon.reference._shared.lda.means import Classes, count_labels, summarize
from mlcanon.reference._shared.lda.scatter import scaled_scatter, unscaled


def class_means(X: Matrix, y: Vector) -> Floats:
    """The mean μₖ of each class, K×d.

    Raises ValueError unless y labels each row with 0 … K−1 and every class is present.
    """
    return summarize(X, y).means.copy()


def priors(y: Vector) -> Floats:
    """The share nₖ/n of each class.

    Raises ValueError unless y holds the labels 0 … K−1 and every class is present.
    """
    labels, classes = validate.class_labels("y", y)
    sizes = np.zeros(classes, dtype=np.int64)
    count_labels(labels, sizes)
    return sizes / len(labels)


def within_scatter(X: Matrix, y: Vector) -> Floats:
    """S_W = Σᵢ (xᵢ − μ)(xᵢ − μ)ᵀ, where μ is the mean of row i's class.

    Raises ValueError unless y labels each row with 0 … K−1 and every class is present.
    """
    data = summarize(X, y)
    d = data.X.shape[1]
    memory.require("lda.within_scatter", f"{d:,} columns", 3 * d * d, TOO_WIDE)
    return unscaled(*scaled_scatter(data))


def pooled_covariance(X: Matrix, y: Vector) -> Floats:
    """S_W/(n − K), the unbiased estimate of the classes' common covariance. It may be singular.

    Raises ValueError for invalid labels, or if every class has only one row.
    """
    data = summarize(X, y)
    divisor = data.degrees_of_freedom()
    d = data.X.shape[1]
    memory.require("lda.pooled_covariance", f"{d:,} columns", 4 * d * d, TOO_WIDE)
    scatter, scales = scaled_scatter(data)
    return unscaled(scatter / divisor, scales)


def between_scatter(X: Matrix, y: Vector) -> Floats:
    """S_B = (μ₁ − μ₀)(μ₁ − μ₀)ᵀ.

    Raises ValueError unless y labels each row with 0 or 1 and both are present.
    """
    gap = summarize(X, y).mean_gap()
    memory.require("lda.between_scatter", f"{len(gap):,} columns", len(gap) ** 2, TOO_WIDE)
    return np.outer(gap, gap)


def projected_means(X: Matrix, y: Vector, w: Vector) -> Floats:
    """mₖ = w·μₖ for each class.

    Raises ValueError for invalid labels, or unless w has one entry for each column.
    """
    data = summarize(X, y)
    direction = validate.vector("w", w, data.X.shape[1])
    return data.means @ direction + data.remainders @ direction


@kernel
def _project(X: Floats, y: Ints, means: Floats, remainders: Floats, w: Floats, out: Floats) -> None:
    for i in range(len(X)):
        k, total = y[i], 0.0
        for j in range(len(w)):
            total += w[j] * ((X[i, j] - means[k, j]) - remainders[k, j])
        out[i] = total


def _deviations(data: Classes, w: Floats) -> Floats:
    """w·(xᵢ − μ) for each row. Centring before projecting keeps an offset out of the sum."""
    result = np.empty(len(data.X))
    _project(data.X, data.y, data.means, data.remainders, w, result)
    return result


def projected_scatters(X: Matrix, y: Vector, w: Vector) -> Floats:
    """sₖ² = Σ (w·xᵢ − mₖ)² over the rows of each class.

    Raises ValueError for invalid labels, or unless w has one entry for each column.
    """
    data = summarize(X, y)
    deviations = _deviations(data, validate.vector("w", w, data.X.shape[1]))
    return np.asarray(np.bincount(data.y, np.square(deviations)), dtype=np.float64)


def fisher_criterion(X: Matrix, y: Vector, w: Vector) -> float:
    """(m₁ − m₀)²/(s₀² + s₁²), the separation of two classes along w, whatever its length.

    Raises ValueError unless there are two classes and they have some scatter along w.
    """
    data = summarize(X, y)
    gap = data.mean_gap()
    direction, _ = in_own_unit(validate.vector("w", w, len(gap)))
    deviations, exponent = in_own_unit(_deviations(data, direction))
    if not deviations.any():
        raise ValueError("the criterion divides by zero: the classes have no scatter along w")
    return float(np.square(np.ldexp(gap @ direction, -exponent)) / np.square(deviations).sum())


def fisher_direction(X: Matrix, y: Vector) -> Floats:
    """S_W⁻¹(μ₁ − μ₀), not normalised: the w with the largest `fisher_criterion`.

    Raises ValueError unless there are two classes, or if S_W is singular, naming the cause.
    """
    data = summarize(X, y)
    gap = data.mean_gap()
    eps = rounding.epsilons(X, len(gap))
    return within_classes(data, 1, eps).solve(gap)
