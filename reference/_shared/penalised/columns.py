"""The design matrix of a sparse X, by columns, with the same products as that of a dense one."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from mlcanon.reference._core import sparse, threads
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.sparse import Compressed, Rows
from mlcanon.reference._core.types import Floats, Ints, Matrix, Sparse
from mlcanon.reference._numerics import rounding
from mlcanon.reference._numerics.scales import in_range, unit_for
from mlcanon.reference._numerics.sums import two_sum
from mlcanon.reference._shared.linear.compensated import with_term
from mlcanon.reference._shared.linear.design import medians

# Operations for each stored value of a compensated product.
_WORK = 8


def matrix(X: Matrix | Sparse) -> Rows:
    """`sparse.matrix`, but compressed columns stay as they are."""
    if getattr(X, "format", None) == "csc":
        with suppress(ValueError):  # whose message would be about the transpose
            return sparse.matrix("X", X.T).T  # type: ignore[union-attr]
    return sparse.matrix("X", X)


@kernel
def _multiply(stored: tuple[Ints, Ints, Floats], frame: Floats, theta: Floats, out: Floats) -> None:
    starts, rows, values = stored
    for i in range(out.shape[1]):
        out[0, i], out[1, i] = theta[0, 0], theta[1, 0]
    for j in range(len(starts) - 1):
        factor = theta[0, j + 1], theta[1, j + 1]
        for at in range(starts[j], starts[j + 1]):
            i = rows[at]
            total = out[0, i], out[1, i]
            out[0, i], out[1, i] = with_term(total, values[at], frame[0, j], frame[1, j], factor)
    for i in range(out.shape[1]):
        out[0, i], out[1, i] = two_sum(out[0, i], out[1, i])


@kernel
def _correlate(
    stored: tuple[Ints, Ints, Floats], frame: Floats, r: Floats, out: Floats, start: int, stop: int
) -> None:
    """Fill in these entries of `out`, of which the first is the sum of r."""
    starts, rows, values = stored
    for j in range(start - 1, stop - 1):
        total = 0.0, 0.0
        if j < 0:
            for value in r:
                total = with_term(total, 1.0, 0.0, 1.0, (value, 0.0))
        else:
            for at in range(starts[j], starts[j + 1]):
                total = with_term(total, values[at], frame[0, j], frame[1, j], (r[rows[at]], 0.0))
        out[j + 1] = total[0] + total[1]


@kernel
def _roughly(stored: tuple[Ints, Ints, Floats], frame: Floats, r: Floats, out: Floats) -> None:
    (starts, rows, values), (centre, scale) = stored, frame
    for j in range(len(out)):
        total = 0.0
        for at in range(np.uint64(starts[j]), np.uint64(starts[j + 1])):  # which never wrap around
            total += (values[at] - centre[j]) * scale[j] * r[np.uint64(rows[at])]
        out[j] = total


@dataclass(frozen=True, eq=False)
class SparseDesign:
    """The matrix A = [1, (X − centre)·scale]. X stores every entry of a column with a centre."""

    X: Compressed
    centre: Floats
    scale: Floats
    eps: Floats | None = None

    @classmethod
    def of(
        cls, given: Compressed, typical: Ints | None, least_reach: float, eps: Floats
    ) -> "SparseDesign":
        """Like `standardised`, but only a column that is mostly stored is centred."""
        X, (n, d) = given.tocsc(), given.shape
        centre, reach = np.zeros((2, d))
        if typical is not None and (full := np.flatnonzero(2 * np.diff(X.indptr) > n)).size:
            centre[full] = medians(X[:, full].toarray(), typical)
            entries, (rows, columns) = X.tocoo(), np.meshgrid(np.arange(n), np.flatnonzero(centre))
            where = np.append(entries.row, rows), np.append(entries.col, columns)
            X = scipy.sparse.csc_array((np.append(X.data, np.zeros(rows.size)), where), (n, d))
        counts = np.diff(X.indptr)
        starts, filled = X.indptr[:-1][counts > 0], counts > 0
        with np.errstate(over="ignore"):
            ends = [end.reduceat(X.data, starts) - centre[filled] for end in (np.fmin, np.fmax)]
        reach[filled] = in_range("the range of X", np.maximum(-ends[0], ends[1]))
        return cls(X, centre, unit_for(np.maximum(reach, least_reach)), eps if eps.any() else None)

    @property
    def offsets(self) -> Floats:
        return self.centre * self.scale

    @cached_property
    def _stored(self) -> tuple[tuple[Ints, Ints, Floats], Floats]:
        return sparse.parts(self.X), np.array([self.centre, self.scale])

    def _by_entry(self, values: Floats) -> Floats:
        return np.repeat(values, np.diff(self.X.indptr))

    def blur(self, weights: Floats) -> Floats | float:
        """The mean error that a type narrower than float64 has left in each feature."""
        if self.eps is None:
            return 0.0
        squares = self.X.copy()
        squares.data = rounding.errors(squares.data, self._by_entry(self.eps)) ** 2
        return np.asarray(np.sqrt(weights @ squares / (weights.sum() or 1.0)) * self.scale)

    def times(self, theta: Floats) -> Floats:
        """Aθ, in pairs."""
        result = np.empty((2, self.X.shape[0]))
        _multiply(*self._stored, readonly(theta), result)
        return result

    def correlate(self, r: Floats) -> Floats:
        """Aᵀr for plain floats, summed in pairs and then rounded."""
        result, given = np.empty(len(self.centre) + 1), (*self._stored, readonly(r))
        work = _WORK * self.X.nnz // len(result)
        threads.over_blocks(lambda a, b: _correlate(*given, result, a, b), len(result), work)
        return result

    def roughly(self, r: Floats) -> Floats:
        """Aᵀr in plain floats."""
        sums = np.empty(len(self.centre))
        _roughly(*self._stored, readonly(r), sums)
        return np.append(r.sum(), sums)

    def rounded(self) -> Compressed:
        """A itself."""
        X, (n, d) = self.X, self.X.shape
        values = (X.data - self._by_entry(self.centre)) * self._by_entry(self.scale)
        starts = np.append(0, n + X.indptr.astype(np.int64))
        stored = np.append(np.ones(n), values), np.append(np.arange(n), X.indices), starts
        A = scipy.sparse.csc_array(stored, (n, d + 1))
        A.eliminate_zeros()
        return A
