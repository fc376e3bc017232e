"""Tables of counts, dense or sparse: their sums by class, and their products with a model."""

from dataclasses import dataclass

import numpy as np

from mlcanon.reference._core import sparse, threads, validate
from mlcanon.reference._core.jit import kernel, reordering_kernel
from mlcanon.reference._core.types import Bools, Counts, Floats, Ints
from mlcanon.reference._numerics.lanes import LANES, across, least, load, spread, store
from mlcanon.reference._numerics.rows import in_turn, streamed
from mlcanon.reference.bayes._model import summed, weight_of

# A stored value takes as long as so many dense ones, and the end of a row as four stored values.
_SPARSE_WORK = 8


@kernel
def _outside(x: float, binary: bool) -> bool:
    return (x < 0) | (binary & (x != 0) & (x != 1))


@kernel
def _add_dense(X: Floats, y: Ints, weights: Floats, binary: bool, sums: Floats) -> None:
    """An entry outside the domain makes a weight NaN, which saves a pass over X."""
    d = X.shape[1]
    worst = spread(0.0)
    for t in range(len(X)):
        i = in_turn(t, len(X))
        k, weight = y[i], weight_of(weights, i)
        for j in range(0, d, LANES):
            x = streamed(X, i, j)
            store(sums, k, j, load(sums, k, j) + spread(weight) * x)
            if binary:
                x = x * (spread(1.0) - x)
                x = least(x, -x)
            worst = least(worst, x)
        sums[k, d] += weight
    if across(worst) < 0:
        sums[0, d] = np.nan


@kernel
def _add_sparse(
    starts: Ints, columns: Ints, values: Floats, y: Ints, weights: Floats, d: int, sums: Floats
) -> None:
    for i in range(len(y)):
        weight = weight_of(weights, i)
        for at in range(starts[i], starts[i + 1]):
            sums[y[i], columns[at]] += weight * values[at]
        sums[y[i], d] += weight


@reordering_kernel
def _times_dense(X: Floats, table: Floats, binary: bool, out: Floats) -> None:
    """An entry outside the domain makes its row NaN."""
    for i in range(len(X)):
        invalid = 0
        for j in range(X.shape[1]):
            invalid += _outside(X[i, j], binary)
        for k in range(len(table)):
            total = 0.0
            for j in range(X.shape[1]):
                total += X[i, j] * table[k, j]
            out[i, k] = np.nan if invalid else total


@kernel
def _times_sparse(starts: Ints, columns: Ints, values: Floats, table: Floats, out: Floats) -> None:
    for k in range(len(table)):
        for i in range(len(out)):
            total = 0.0
            for at in range(starts[i], starts[i + 1]):
                total += values[at] * table[k, columns[at]]
            out[i, k] = total


@dataclass(frozen=True, eq=False)
class Table:
    """`values` is the whole matrix, or with `layout`, its entries in compressed sparse rows."""

    name: str
    binary: bool
    shape: tuple[int, int]
    values: Floats
    layout: tuple[Ints, Ints] | None = None

    def check(self) -> None:
        """Raise ValueError at the first entry that is no count, or if binary, not 0 or 1."""
        flat = self.values.reshape(-1)

        def valid(part: Floats) -> Bools:
            return (part == 0) | (part == 1) if self.binary else (part >= 0) & (part < np.inf)

        if all(threads.over_blocks(lambda a, b: valid(flat[a:b]).all(), flat.size, 1)):
            return
        at = int(valid(flat).argmin())
        row, column = divmod(at, self.shape[1])
        if self.layout:
            row, column = int(np.searchsorted(self.layout[0], at, "right")) - 1, self.layout[1][at]
        what = "hold only 0 and 1" if self.binary else "hold finite counts, none negative"
        raise ValueError(f"{self.name} must {what}, but {self.name}[{row}, {column}] is {flat[at]}")

    def by_class(self, y: Ints, weights: Floats, classes: int) -> Floats:
        """Each class's weighted column sums, then its weight, all summed in the same order."""
        n, d = self.shape

        def add(rows: slice, sums: Floats) -> None:
            if self.layout:
                starts, columns = self.layout[0][rows.start :], self.layout[1]
                _add_sparse(starts, columns, self.values, y[rows], weights[rows], d, sums)
            else:
                _add_dense(self.values[rows], y[rows], weights[rows], self.binary, sums)

        work = _SPARSE_WORK * (self.values.size + 4 * n) if self.layout else n * d
        sums = summed(add, n, work, classes, d + 1)
        if self.layout or not np.isfinite(sums).all():
            self.check()
        return sums

    def times(self, table: Floats) -> Floats:
        """The product with the transpose of a K×d table."""
        rows = self.shape[0]
        out = np.empty((rows, len(table)))

        def block(a: int, b: int) -> None:
            if self.layout:
                starts, columns = self.layout
                _times_sparse(starts[a : b + 1], columns, self.values, table, out[a:b])
            else:
                _times_dense(self.values[a:b], table, self.binary, out[a:b])

        threads.over_blocks(block, rows, len(table) * (1 + self.values.size // rows))
        if self.layout or not np.isfinite(out).all():
            self.check()
        return out


def table_of(name: str, value: Counts, *, binary: bool, columns: int | None = None) -> Table:
    """A table of the right shape. Its entries are left to `by_class` or `times`."""
    if validate.is_sparse(value):
        rows = sparse.compressed(name, value, columns)
        starts, places, stored = sparse.parts(rows)
        return Table(name, binary, rows.shape, stored, (starts, places))
    values = validate.matrix(name, value, columns=columns, scan=False)
    return Table(name, binary, (len(values), values.shape[1]), values)
