"""Class means to twice the usual precision, in one pass over X."""

from dataclasses import dataclass

import numpy as np

from mlcanon.reference._core import threads, validate
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints, Matrix, Vector
from mlcanon.reference._numerics.lanes import LANES, least, load, store
from mlcanon.reference._numerics.rows import in_turn, padded_zeros, streamed
from mlcanon.reference._numerics.sums import two_sum

# A thread's block has this many rows for each class, so that merging the blocks costs little.
BLOCK_ROWS_PER_CLASS = 64


@dataclass(frozen=True, eq=False)
class Classes:
    """Labelled rows. A class's mean is ``means + remainders``, to twice the usual precision.

    Under a large offset the rounding of a mean is large beside the spread of the data, and would
    spoil every difference. `ranges` is each column's widest range within a class.
    """

    X: Floats
    y: Ints
    sizes: Ints
    means: Floats
    remainders: Floats
    ranges: Floats

    def mean_gap(self) -> Floats:
        """μ₁ − μ₀."""
        if len(self.sizes) != 2:
            raise ValueError(f"y must have two classes, but has {len(self.sizes)}")
        gap: Floats = (self.means[1] - self.means[0]) + (self.remainders[1] - self.remainders[0])
        return gap

    def degrees_of_freedom(self) -> int:
        """n − K, the divisor of the pooled covariance."""
        if len(self.X) == len(self.sizes):
            raise ValueError("X has too few rows for a covariance: every class has only one")
        return len(self.X) - len(self.sizes)


@kernel
def count_labels(y: Ints, sizes: Ints) -> None:
    for label in y:
        sizes[label] += 1


@kernel
def _accumulate(X: Floats, y: Ints, totals: Floats) -> None:
    """Update each class's sum, the sum's rounding error, its minimum and its maximum."""
    d, (sums, errors, lowest, highest) = X.shape[1], (totals[0], totals[1], totals[2], totals[3])
    for t in range(len(X)):
        i = in_turn(t, len(X))
        k = y[i]
        for j in range(0, d, LANES):
            x = streamed(X, i, j)
            total, lost = two_sum(load(sums, k, j), x)
            store(sums, k, j, total)
            store(errors, k, j, load(errors, k, j) + lost)
            store(lowest, k, j, least(load(lowest, k, j), x))
            store(highest, k, j, -least(-load(highest, k, j), -x))


def _no_totals(classes: int, d: int) -> Floats:
    totals = padded_zeros(4, classes, d)
    totals[2], totals[3] = np.inf, -np.inf
    return totals


def _totals(X: Floats, y: Ints, classes: int) -> Floats:
    """What `_accumulate` finds, from shares of the rows."""
    n, d = X.shape
    totals, owners = _no_totals(classes, d), readonly(np.arange(classes, dtype=np.int64))

    def block(rows: slice) -> Floats:
        part = _no_totals(classes, d)
        _accumulate(X[rows], y[rows], part)
        return part

    @np.errstate(over="ignore", invalid="ignore")
    def take(_: slice, part: Floats) -> None:
        bounds = np.minimum(totals[2], part[2]), np.maximum(totals[3], part[3])
        # The shares' sums are summed in the same way, as rows of their classes.
        _accumulate(readonly(part[0]), owners, totals)
        totals[1] += part[1]
        totals[2:] = bounds

    threads.fold(block, threads.shares(n, n * d, n // (BLOCK_ROWS_PER_CLASS * classes)), take)
    return totals[:, :, :d]


def _divide(sums: Floats, errors: Floats, sizes: Ints) -> tuple[Floats, Floats]:
    """(sums + errors)/sizes, as the nearest floats and what they leave over."""
    n = sizes[:, None]
    rough = sums / n
    # Each half of the mantissa times a size below 2²⁶ is exact, so the remainder is too.
    upper = (rough.view(np.int64) & -(1 << 27)).view(np.float64)
    remainders = ((sums - upper * n) - (rough - upper) * n + errors) / n
    means = rough + remainders
    return means, remainders - (means - rough)


def summarize(X: Matrix, y: Vector) -> Classes:
    """Validate labelled rows, and find their class means."""
    rows = validate.matrix("X", X, scan=False)
    labels, classes = validate.class_labels("y", y, len(rows))
    sizes = np.zeros(classes, dtype=np.int64)
    count_labels(labels, sizes)
    sums, errors, lowest, highest = _totals(rows, labels, classes)
    with np.errstate(over="ignore", invalid="ignore"):
        means, remainders = _divide(sums, errors, sizes)
        representable = (
            np.isfinite(means).all() and np.isfinite(highest.max(0) - lowest.min(0)).all()
        )
    if not representable:
        validate.finite("X", rows)
        raise ValueError("X is too large: the sum or the range of a column overflows float64")
    constant = lowest == highest
    means[constant], remainders[constant] = lowest[constant], 0.0
    ranges = (highest - lowest).max(axis=0)
    return Classes(rows, labels, sizes, readonly(means), readonly(remainders), ranges)
