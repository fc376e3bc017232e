"""The k largest singular values of Xᶜ·scale, and its right singular vectors as rows."""

from typing import NamedTuple

import numpy as np
import scipy

from mlcanon.reference._core import threads
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.triangles import orthonormal
from mlcanon.reference._shared.lda.means import Classes
from mlcanon.reference._shared.lda.scatter import scaled_scatter
from mlcanon.reference._shared.pca.centred import centred

# Rows centred at a time.
CHUNK_ROWS = 1024
# Where a matrix has this many eigenvalues for each that is wanted, those are found alone.
LEAST_SURPLUS = 8
# Up to this size Jacobi's method is about as quick as any.
MAX_SMALL_SIDE = 32
# The usual SVD errs by eps times the longest column. It serves while that column is within this
# factor of the shortest one, or of the least singular value that is wanted.
_MAX_GRADING = 16


class Spectrum(NamedTuple):
    """`total` is the sum of the squares of all the singular values, not just the k."""

    values: Floats
    vectors: Floats
    total: float


def _largest(lower: Floats, k: int) -> tuple[Floats, Floats]:
    """At least the k largest eigenvalues of a symmetric matrix, rising, and their vectors."""
    size = len(lower)
    if size >= LEAST_SURPLUS * k:
        values, vectors, found, _, failed = scipy.linalg.lapack.dsyevx(
            lower, range="I", lower=1, il=size - k + 1, iu=size, lwork=64 * size
        )
        if found == k and not failed:
            # Inverse iteration leaves the vectors of close eigenvalues slightly oblique.
            return values[:k], orthonormal(vectors[:, ::-1])[:, ::-1]
    # Divide and conquer keeps the vectors of close eigenvalues orthogonal to full precision.
    values, vectors = scipy.linalg.eigh(lower, driver="evd", check_finite=False)
    return values, vectors


def _leading(lower: Floats, k: int) -> Spectrum:
    """The roots of a symmetric matrix's k largest eigenvalues, and their vectors as rows."""
    values, vectors = _largest(lower, k)
    roots = np.sqrt(np.maximum(values[::-1][:k], 0.0))
    return Spectrum(roots, vectors.T[::-1][:k], float(lower.trace()))


def by_eigenvalues(data: Classes, k: int, scale: float) -> Spectrum:
    """From XᶜᵀXᶜ, or from XᶜXᶜᵀ if that is smaller. Each square errs by eps times the largest."""
    n, d = data.X.shape
    if n >= d:
        scatter, scales = scaled_scatter(data)
        return _leading(scatter * (scale / scales) * (scale / scales)[:, None], k)
    columns = centred(data, slice(None), scale, k).T
    values, left, total = _leading(scipy.linalg.blas.dsyrk(1.0, columns, trans=1, lower=1), k)
    # QR normalises the vectors, and supplies orthogonal ones where a singular value is zero.
    right = orthonormal(scipy.linalg.blas.dgemm(1.0, columns, left.T))
    return Spectrum(values, right.T, total)


def _triangle(data: Classes, scale: float) -> Floats:
    """The R of Xᶜ = QR, which has the same singular values and right vectors."""
    (n, d), fold = data.X.shape, scipy.linalg.lapack.dtpqrt
    upper: Floats = np.zeros((d, d), order="F")
    for part in threads.chunks(0, n, CHUNK_ROWS):
        chunk = centred(data, part, scale)
        upper = fold(0, min(d, 16), upper, chunk, overwrite_a=True, overwrite_b=True)[0]
    return upper


def _jacobi(matrix: Floats) -> tuple[Floats, Floats]:
    """LAPACK's preconditioned Jacobi SVD, whose error in each column is small beside that one."""
    wide = len(matrix) < matrix.shape[1]
    # Pivot both rows and columns, find both sets of vectors, and neither cut nor perturb.
    values, left, right, work, _, failed = scipy.linalg.lapack.dgejsv(
        matrix.T if wide else matrix, joba=2, jobu=0, jobv=0, jobr=0, jobt=0, jobp=0
    )
    if failed:
        raise ValueError("the SVD of X did not converge: try method='eigen'")
    return values * (work[0] / work[1]), (left if wide else right).T


def by_singular_values(data: Classes, k: int, scale: float) -> Spectrum:
    """From Xᶜ itself, as accurately as rounding each of its columns allows."""
    n, d = data.X.shape
    matrix = _triangle(data, scale) if n > 2 * d else centred(data, slice(None), scale, k)
    if min(matrix.shape) > MAX_SMALL_SIDE:
        _, values, vectors = scipy.linalg.svd(matrix, full_matrices=False, check_finite=False)
        lengths = np.linalg.norm(matrix, axis=0)
        shortest = lengths[data.ranges > 0].min(initial=np.inf)
        if lengths.max() <= _MAX_GRADING * max(shortest, values[min(k, n - 1) - 1]):
            return Spectrum(values[:k], vectors[:k], float(values @ values))
    values, vectors = _jacobi(matrix)
    return Spectrum(values[:k], vectors[:k], float(values @ values))
