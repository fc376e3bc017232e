"""The k largest singular values of Xᶜ·scale, and its right singular vectors as rows."""

import numpy as np

from mlcanon.reference._core.means import Classes
from mlcanon.reference._core.scatter import scaled_scatter
from mlcanon.reference._core.types import Floats
from mlcanon.reference.pca._centred import CHUNK_ROWS, centred

# Up to this size Jacobi's method is about as quick as any.
MAX_SMALL_SIDE = 32
# The usual SVD errs by eps times the longest column. It serves while that column is within this
# factor of the shortest one, or of the least singular value that is wanted.
_MAX_GRADING = 16


def _rows(data: Classes, part: slice, scale: float, at_least: int = 0) -> Floats:
    return centred(data.X[part], data.means[0], data.remainders[0], scale, at_least)


def _leading(lower: Floats, k: int) -> tuple[Floats, Floats]:
    """The roots of a symmetric matrix's k largest eigenvalues, and their vectors as columns."""
    from scipy.linalg import eigh

    # Divide and conquer keeps the vectors of close eigenvalues orthogonal to full precision.
    values, vectors = eigh(lower, driver="evd", check_finite=False)
    return np.sqrt(np.maximum(values[::-1][:k], 0.0)), vectors[:, ::-1][:, :k]


def by_eigenvalues(data: Classes, k: int, scale: float) -> tuple[Floats, Floats]:
    """From XᶜᵀXᶜ, or from XᶜXᶜᵀ if that is smaller. Each square errs by eps times the largest."""
    from scipy.linalg import qr
    from scipy.linalg.blas import dgemm, dsyrk

    n, d = data.X.shape
    if n >= d:
        scatter, scales = scaled_scatter(data)
        values, vectors = _leading(scatter * (scale / scales) * (scale / scales)[:, None], k)
        return values, vectors.T
    columns = _rows(data, slice(None), scale, k).T
    values, left = _leading(dsyrk(1.0, columns, trans=1, lower=1), k)
    # QR normalises the vectors, and supplies orthogonal ones where a singular value is zero.
    right = qr(dgemm(1.0, columns, left), mode="economic", check_finite=False)[0]
    return values, np.asarray(right.T, dtype=np.float64)


def _triangle(data: Classes, scale: float) -> Floats:
    """The R of Xᶜ = QR, which has the same singular values and right vectors."""
    from scipy.linalg.lapack import dtpqrt

    n, d = data.X.shape
    upper: Floats = np.zeros((d, d), order="F")
    for first in range(0, n, CHUNK_ROWS):
        chunk = _rows(data, slice(first, first + CHUNK_ROWS), scale)
        upper = dtpqrt(0, min(d, 16), upper, chunk, overwrite_a=True, overwrite_b=True)[0]
    return upper


def _jacobi(matrix: Floats) -> tuple[Floats, Floats]:
    """LAPACK's preconditioned Jacobi SVD, whose error in each column is small beside that one."""
    from scipy.linalg.lapack import dgejsv

    wide = len(matrix) < matrix.shape[1]
    # Pivot both rows and columns, find both sets of vectors, and neither cut nor perturb.
    values, left, right, work, _, failed = dgejsv(
        matrix.T if wide else matrix, joba=2, jobu=0, jobv=0, jobr=0, jobt=0, jobp=0
    )
    if failed:
        raise ValueError("the SVD of X did not converge: try method='eigen'")
    return values * (work[0] / work[1]), (left if wide else right).T


def by_singular_values(data: Classes, k: int, scale: float) -> tuple[Floats, Floats]:
    """From Xᶜ itself, as accurately as rounding each of its columns allows."""
    from scipy.linalg import svd

    n, d = data.X.shape
    matrix = _triangle(data, scale) if n > 2 * d else _rows(data, slice(None), scale, k)
    if min(matrix.shape) > MAX_SMALL_SIDE:
        _, values, vectors = svd(matrix, full_matrices=False, check_finite=False)
        lengths = np.linalg.norm(matrix, axis=0)
        shortest = lengths[data.ranges > 0].min(initial=np.inf)
        if lengths.max() <= _MAX_GRADING * max(shortest, values[min(k, n - 1) - 1]):
            return values[:k], vectors[:k]
    values, vectors = _jacobi(matrix)
    return values[:k], vectors[:k]
