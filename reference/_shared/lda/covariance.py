"""Solving with a covariance, and saying why one is singular."""

from dataclasses import dataclass

import numpy as np
import scipy

from mlcanon.reference._core import memory, validate
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Bools, Floats, Ints, Matrix
from mlcanon.reference._numerics import rounding
from mlcanon.reference._numerics.bulk import DROWNED, Bulk
from mlcanon.reference._numerics.rounding import EPS
from mlcanon.reference._numerics.scales import unit_scales
from mlcanon.reference._numerics.triangles import inverted
from mlcanon.reference._shared.lda.means import Classes
from mlcanon.reference._shared.lda.scatter import scaled_scatter

# Rounding leaves the correlation matrix of exactly collinear columns with a reciprocal condition
# number of a few eps. Below this one it cannot be told from such a matrix.
LEAST_RECIPROCAL_CONDITION = 32 * EPS
TOO_WIDE = "reduce the columns first, as with pca.fit"


@dataclass(frozen=True, eq=False)
class Covariance:
    """A positive definite Σ, held as SΣS and its Cholesky factor, with S = diag(scales)."""

    scaled: Floats
    scales: Floats
    factor: Floats

    def solve(self, rows: Floats) -> Floats:
        """Σ⁻¹v for a vector v, or for each row of a matrix."""
        with np.errstate(over="ignore", invalid="ignore"):
            right = np.atleast_2d(rows * self.scales).T
            x = scipy.linalg.cho_solve((self.factor, True), right, check_finite=False)
            # One step of refinement makes the error small beside each entry of Σ, not just
            # beside its norm, so that small components of the answer are right too.
            residual = right - scipy.linalg.blas.dgemm(1.0, self.scaled.T, x)
            x += scipy.linalg.cho_solve((self.factor, True), residual, check_finite=False)
            solution: Floats = np.ascontiguousarray(x.T * self.scales).reshape(rows.shape)
        if not np.isfinite(solution).all():
            raise ValueError("the covariance is too small for these means: Σ⁻¹μ overflows float64")
        return solution


def _named(columns: Ints) -> str:
    shown = ", ".join(map(str, columns[:10])) + (", …" if len(columns) > 10 else "")
    return f"column {shown} is" if len(columns) == 1 else f"columns {shown} are"


def _correlations(scaled: Floats) -> tuple[Floats, Floats]:
    deviations = np.sqrt(scaled.diagonal(0, 1, 2))[:, :, None]
    return scaled / (deviations * deviations.mT), deviations


def _cholesky(scaled: Floats) -> tuple[Floats, Bools]:
    """The lower factors of a stack of matrices, and which of those are positive definite.

    Singularity is judged on the correlation matrix, so the columns' units do not matter.
    """
    correlations, deviations = _correlations(scaled)
    norms = np.abs(correlations, out=correlations).sum(axis=1).max(axis=1)
    factors, regular = np.empty(scaled.shape).mT, np.zeros(len(scaled), dtype=bool)
    for c, matrix in enumerate(scaled):
        factors[c], failed = scipy.linalg.lapack.dpotrf(matrix.T, lower=True)
        if not failed:
            root = factors[c] / deviations[c]
            reciprocal = scipy.linalg.lapack.dpocon(root, norms[c], uplo="L")[0]
            regular[c] = reciprocal >= LEAST_RECIPROCAL_CONDITION
    return factors, regular


def _factorize(scaled: Floats, scales: Floats, subject: str, scope: str = "") -> Covariance:
    (factor,), (regular,) = _cholesky(scaled[None])
    if regular:
        return Covariance(scaled, scales, factor)
    correlation = _correlations(scaled[None])[0][0]
    # Clipping keeps an absurd entry finite, and the matrix indefinite.
    values, vectors = scipy.linalg.eigh(np.clip(correlation, -2, 2), subset_by_index=(0, 0))
    if values[0] < -validate.ROUNDING_SLACK:
        raise ValueError(f"{subject} must be positive definite, but has a negative eigenvalue")
    parts = np.abs(vectors[:, 0])
    involved = np.flatnonzero(parts > validate.ROUNDING_SLACK * parts.max())
    hint = ", or any row that lies far from the others" if scope else ""
    raise ValueError(f"{subject} is singular: {_named(involved)} collinear{scope}; drop one{hint}")


@kernel
def _equilibrate(matrix: Floats, scales: Floats, out: Floats) -> None:
    """S(Σ + Σᵀ)S/2: a covariance that was rounded may be slightly unsymmetric."""
    for i in range(len(matrix)):
        for j in range(i + 1):
            lower, upper = matrix[i, j] * scales[i], matrix[j, i] * scales[i]
            out[i, j] = out[j, i] = 0.5 * (lower + upper) * scales[j]


def given_covariance(covariance: Matrix, d: int) -> Covariance:
    """Validate and factorise the argument `covariance`."""
    matrix = validate.symmetric("covariance", covariance, d)
    variances = matrix.diagonal()
    if (variances < 0).any():
        raise ValueError("covariance must be positive definite, but has a negative variance")
    if not variances.all():
        constant = _named(np.flatnonzero(variances == 0))
        raise ValueError(f"covariance is singular: {constant} constant, with variance 0")
    scales, scaled = unit_scales(np.sqrt(variances)), np.empty((d, d))
    _equilibrate(matrix, scales, scaled)
    return _factorize(scaled, scales, "covariance")


def factors_of(matrices: Floats) -> tuple[Floats, Bools]:
    """The lower factors of a stack of symmetric matrices, and which are positive definite."""
    scaled = np.empty(matrices.shape)
    with np.errstate(all="ignore"):
        scales = unit_scales(np.sqrt(matrices.diagonal(0, 1, 2)))
        for matrix, units, out in zip(readonly(matrices), scales, scaled, strict=True):
            _equilibrate(matrix, units, out)
        factors, regular = _cholesky(scaled)
        return np.divide(factors, scales[:, :, None], order="C"), regular


def _rounding_columns(data: Classes, eps: Floats, covariance: Covariance, divisor: int) -> Ints:
    """The columns of a combination that varies by no more than their narrow type's rounding."""
    # Each row is a combination of variance 1.
    mixes = np.abs(inverted(covariance.factor, lower=True)) * covariance.scales
    mixes *= (data.degrees_of_freedom() / divisor) ** 0.5
    if (mixes @ rounding.steps(np.abs(data.means).max(axis=0) + data.ranges, eps)).max() >= 1:
        blurs = mixes @ rounding.mean_errors(data.X, eps, np.ones(len(data.X)))
        if blurs.max() >= 1:
            parts = mixes[(blurs >= 1).argmax()] * data.ranges
            return np.flatnonzero(parts > 1e-3 * parts.max())
    return np.empty(0, dtype=np.int64)


def within_classes(data: Classes, divisor: int, eps: Floats) -> Covariance:
    """Factorise S_W/divisor, for an X that came in types with these `rounding.epsilons`."""
    subject = "the within-class covariance of X"
    (n, d), classes = data.X.shape, len(data.sizes)
    if n - classes < d:
        raise ValueError(
            f"{subject} is singular: too few rows; {d} columns and {classes} classes need "
            f"{d + classes}, but X has {n}"
        )
    if not data.ranges.all():
        constant = _named(np.flatnonzero(data.ranges == 0))
        raise ValueError(f"{subject} is singular: {constant} constant within every class")
    memory.require("lda", f"{d:,} columns", 6 * d * d, TOO_WIDE)
    scatter, scales = scaled_scatter(data)
    covariance = _factorize(scatter / divisor, scales, subject, " within the classes")
    unexplained = np.square(covariance.factor.diagonal()) / covariance.scaled.diagonal()
    if unexplained.min() < DROWNED and (bulk := Bulk.of(data.X)).beyond(DROWNED**-0.5):
        raise bulk.refusal(data.X)
    if eps.any() and len(columns := _rounding_columns(data, eps, covariance, divisor)):
        how = "constant" if len(columns) == 1 else "collinear"
        raise ValueError(
            f"{subject} is singular: {_named(columns)} {how} within the classes, but for the "
            "rounding of a type narrower than float64; drop one"
        )
    return covariance
