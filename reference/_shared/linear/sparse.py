"""What a linear fit does alike with a dense matrix and a sparse one."""

import numpy as np
import scipy

from mlcanon.reference._core import threads
from mlcanon.reference._core.sparse import Rows
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.triangles import upper

# Rows that are folded into a triangle at a time, at least.
_ROWS = 256


def dense(A: Rows) -> Floats:
    """For a block of rows or a Gram matrix, and never for X."""
    return np.asarray(A if isinstance(A, np.ndarray) else A.toarray())


def weighted(A: Rows, rows: Floats) -> Rows:
    """diag(rows)·A."""
    if isinstance(A, np.ndarray):
        return rows[:, None] * A
    return scipy.sparse.diags_array(rows) @ A  # type: ignore[arg-type]


def triangle(A: Rows) -> Floats:
    """The R of a matrix of either kind, from a block of rows at a time."""
    A, (n, width) = A if isinstance(A, np.ndarray) else A.tocsr(), A.shape
    R = np.empty((0, width))
    for rows in threads.chunks(0, n, max(_ROWS, 2 * width)):
        R = upper(np.vstack([R, dense(A[rows])]))
    return R
