"""The design matrix of a linear model, in units in which offsets and scales do no harm."""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Protocol

import numpy as np

from mlcanon.reference._core import sparse, threads, validate
from mlcanon.reference._core.frozen import Frozen, readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints, Matrix, Sparse
from mlcanon.reference._numerics import rounding
from mlcanon.reference._numerics.rounding import EPS
from mlcanon.reference._numerics.scales import in_range, unit_for
from mlcanon.reference._shared.linear import compensated, gram
from mlcanon.reference._shared.linear.compensated import add, paired

# A median of this many rows lies well within the bulk of a column.
_SAMPLE = 255
# Columns whose medians are taken at a time, since a wide X may be smaller than the sample.
_BAND = 256
# Operations for each element of a compensated product.
_WORK = 8


@dataclass(frozen=True, eq=False)
class Targets:
    """The numbers (y − level)·unit, which are never formed, or the `signs` of two classes."""

    y: Floats
    level: float = 0.0
    unit: float = 1.0
    signs: bool = False


@dataclass(frozen=True, eq=False)
class Design:
    """The matrix A = [1, (X − centre)·scale]. Its coefficients are called θ, and are pairs."""

    X: Floats
    centre: Floats
    scale: Floats
    eps: Floats | None = None
    """The `rounding.epsilons` of X, if some column came in a type narrower than float64."""

    @property
    def offsets(self) -> Floats:
        """The centre in the features' own units."""
        return self.centre * self.scale

    def blur(self, weights: Floats) -> Floats | float:
        """The mean error that such a type has left in each feature."""
        if self.eps is None:
            return 0.0
        return rounding.mean_errors(self.X, self.eps, weights) * self.scale

    def most_blur(self, spreads: Floats | float = 1.0) -> Floats | float:
        """A bound on `blur`, from one on each feature's root mean square."""
        if self.eps is None:
            return 0.0
        halves = np.abs(self.centre) / 2 + spreads / 2 / self.scale
        return rounding.steps(halves, self.eps) * 2 * self.scale

    @cached_property
    def _frame(self) -> Floats:
        return readonly(np.concatenate(([-1.0], self.centre, [1.0], self.scale)).reshape(2, -1))

    def block(self, rows: slice) -> tuple[Floats, Floats]:
        """Some rows, as the kernels take them."""
        return readonly(np.ascontiguousarray(self.X[rows])), self._frame

    def weighted(
        self, weights: Floats, targets: Targets | None, rows: slice
    ) -> tuple[Floats, Floats, Floats, Floats, tuple[float, float]]:
        """Likewise, with their weights and targets."""
        last, some = targets or Targets(np.empty(0)), rows if weights.strides[0] else slice(1)
        vectors = readonly(weights[None, some]), readonly(last.y[None, rows])
        return *self.block(rows), *vectors, (last.level, last.unit)

    def write(
        self, weights: Floats, targets: Targets | None, rows: slice, first: int, out: Floats
    ) -> None:
        """Fill `out` with some rows of √weights·[A, targets], from the `first` column on."""
        gram.fill(*self.weighted(weights, targets, rows), 0, first, out)

    def times(self, theta: Floats, parts: int = 2) -> Floats:
        """Aθ, in pairs, or only their first part."""
        result = np.empty((parts, len(self.X)))

        def block(start: int, stop: int) -> None:
            rows = slice(start, stop)
            result[:, rows] = compensated.multiply(*self.block(rows), readonly(theta))[:parts]

        threads.over_blocks(block, len(self.X), _WORK * self.X.shape[1])
        return result

    def values(self, theta: Floats) -> Floats:
        """Aθ, rounded."""
        return self.times(theta, 1).reshape(-1)

    def gradient(self, theta: Floats, weights: Floats, targets: Targets) -> tuple[Floats, Floats]:
        """The scores Aθ if the targets are signs, and the gradient of the losses in pairs.

        A row's loss is its weight times the log-loss of a sign, or else half its squared error.
        """
        n, d = self.X.shape
        scores, fixed = np.empty(n if targets.signs else 0), readonly(theta)

        def block(start: int, stop: int) -> Floats:
            rows, sums = slice(start, stop), np.zeros((2, d + 1))
            given, tile = self.weighted(weights, targets, rows), np.empty((2, compensated.TILE))
            compensated.gradient(*given, fixed, scores[rows], tile, sums)
            return sums

        return scores, reduce(add, threads.over_blocks(block, n, _WORK * d))

    def correlate(self, r: Floats) -> Floats:
        """Aᵀr for plain floats, summed in pairs and then rounded."""

        def block(start: int, stop: int) -> Floats:
            rows, ones = slice(start, stop), paired(np.ones(stop - start))
            return compensated.correlate(*self.block(rows), readonly(r[rows]), ones)

        parts = threads.over_blocks(block, len(self.X), _WORK * self.X.shape[1])
        return np.asarray(reduce(add, parts)[0])

    def rounded(self) -> Floats:
        """A itself, column by column."""
        n, d = self.X.shape
        A = np.ones((n, d + 1), order="F")
        for rows in threads.chunks(0, n, _SAMPLE):
            A[rows, 1:] = (self.X[rows] - self.centre) * self.scale
        return A


def as_given(X: Floats) -> Design:
    """[1, X] itself."""
    return Design(X, np.zeros(X.shape[1]), np.ones(X.shape[1]))


def through_origin(beta: Floats) -> Floats:
    """The θ that stands for Xβ."""
    return paired(np.append(0.0, beta))


@kernel
def _reach(X: Floats, centre: Floats) -> Floats:
    """Each column's largest distance from its centre; NaN if it holds one."""
    reach = np.zeros(len(centre))
    for i in range(len(X)):
        for j in range(len(centre)):
            reach[j] = np.maximum(reach[j], abs(X[i, j] - centre[j]))
    return reach


def typical_rows(weights: Floats) -> Ints:
    """Rows at even steps of the running weight, less light ones: those may be far from the bulk."""
    shares = (np.arange(_SAMPLE) + 0.5) / _SAMPLE
    if not weights.strides[0]:
        return (len(weights) * shares).astype(np.int64)
    running = np.cumsum(weights * (weights >= weights.mean() / 16))
    return np.asarray(np.searchsorted(running, running[-1] * shares))


def medians(X: Floats, typical: Ints | None) -> Floats:
    """Those of each column's typical rows, or zeros.

    A median is one of the column's values, so a constant column becomes exactly 0, and no outlier
    pulls it away from the other rows.
    """
    centre = np.zeros(X.shape[1])
    for band in () if typical is None else threads.chunks(0, len(centre), _BAND):
        values = np.sort(X[typical, band].T.copy())
        centre[band] = values[:, values.shape[1] // 2]
    return centre


def standardised(
    name: str, X: Floats, typical: Ints | None, least_reach: float = 0.0, eps: Floats | None = None
) -> Design:
    """The design whose columns lie in [−1, 1] about their `medians`. X must be finite."""
    (n, d), centre = X.shape, medians(X, typical)
    parts = threads.over_blocks(lambda a, b: _reach(readonly(X[a:b]), centre), n, d)
    reach = np.max(parts, axis=0)
    if not np.isfinite(reach).all():
        validate.finite(name, X)
        in_range(f"the range of {name}", reach)
    narrow = eps if eps is not None and eps.any() else None
    return Design(X, centre, unit_for(np.maximum(reach, least_reach)), narrow)


class Framed(Protocol):
    """A design of either kind."""

    @property
    def centre(self) -> Floats: ...

    @property
    def scale(self) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Plane(Frozen):
    """A fitted linear function, kept about the data's centre, where no offset can cancel."""

    centre: Floats
    terms: Floats
    """In pairs: the value at the centre, and then the coefficients."""

    @classmethod
    def of(cls, design: Framed, theta: Floats, level: float = 0.0, unit: float = 1.0) -> "Plane":
        """The function level + Aθ/unit."""
        exponents = np.frexp(np.append(1.0, design.scale))[1] - np.frexp(unit)[1]
        shift = np.zeros_like(theta)
        shift[0, 0] = level
        with np.errstate(over="ignore"):
            terms = add(np.ldexp(theta, exponents), shift)
        return cls(design.centre, in_range("a coefficient", terms))

    @property
    def coef(self) -> Floats:
        return self.terms[0, 1:]

    @property
    def intercept(self) -> float:
        value = float(in_range("the intercept", self._at_origin())[0, 0])
        # What pairs cannot resolve is what is left of an exact 0.
        resolution = (4 * EPS**2 * np.abs(self.terms[0] * np.append(1.0, self.centre))).sum()
        return value if abs(value) > resolution else 0.0

    def _at_origin(self) -> Floats:
        d = len(self.centre)
        return Design(np.zeros((1, d)), self.centre, np.ones(d)).times(self.terms)

    def at(self, query: Matrix | Sparse, result: str = "a prediction") -> Floats:
        rows, ones = sparse.matrix("query", query, len(self.centre)), np.ones(len(self.centre))
        if not isinstance(rows, np.ndarray):  # about the origin, where pairs absorb the offset
            terms = np.hstack([self._at_origin(), self.terms[:, 1:]])
            pairs = np.empty((2, rows.shape[0]))
            compensated.multiply_stored(sparse.parts(rows), terms, pairs)
            return in_range(result, pairs[0].copy())
        values = Design(rows, self.centre, ones).values(self.terms)
        if not np.isfinite(values).all():  # as it is for every row that is not
            validate.finite("query", rows)
            in_range(result, values)
        return values
