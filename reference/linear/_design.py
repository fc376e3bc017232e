"""The design matrix of a linear model, in units in which offsets and scales do no harm."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from mlcanon.reference._core import threads, validate
from mlcanon.reference._core.frozen import Frozen, readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.scales import in_range
from mlcanon.reference._core.types import Floats, Matrix
from mlcanon.reference.linear import _compensated
from mlcanon.reference.linear._compensated import add, paired

EPS = 2.0**-52
# A median of this many rows lies well within the bulk of a column.
_SAMPLE = 255
# Operations for each element of a compensated product.
_WORK = 8


def unit_for(size: Floats | float) -> Floats:
    """The power of two that brings a size into [½, 1), as far as float64 has one; 1 for 0."""
    return np.asarray(np.ldexp(1.0, np.minimum(-np.frexp(size)[1], 1022)))


@dataclass(frozen=True, eq=False)
class Design:
    """The matrix A = [1, (X − centre)·scale]. Its coefficients are called θ, and are pairs."""

    X: Floats
    centre: Floats
    scale: Floats

    def block(self, rows: slice) -> tuple[Floats, Floats, Floats]:
        """Some rows, as the kernels take them."""
        return readonly(self.X[rows]), readonly(self.centre), readonly(self.scale)

    def times(self, theta: Floats) -> Floats:
        """Aθ, in pairs."""

        def block(start: int, stop: int) -> Floats:
            return _compensated.multiply(*self.block(slice(start, stop)), readonly(theta))

        return np.hstack(threads.over_blocks(block, len(self.X), _WORK * self.X.shape[1]))

    def gradient(
        self, theta: Floats, weights: Floats, slopes: Callable[[Floats, slice], Floats]
    ) -> tuple[Floats, Floats]:
        """The scores Aθ, and Aᵀ(weights·slopes) in pairs, from one pass over the data.

        `slopes(scores, rows)` is the derivative of some rows' losses, from pairs to pairs.
        """
        scores = np.empty(len(self.X))

        def block(start: int, stop: int) -> Floats:
            rows = slice(start, stop)
            data = self.block(rows)
            z = _compensated.multiply(*data, readonly(theta))
            scores[rows] = z[0]
            return _compensated.correlate(*data, readonly(weights[rows]), slopes(z, rows))

        parts = threads.over_blocks(block, len(self.X), _WORK * self.X.shape[1])
        return scores, reduce(add, parts)

    def rows(self, chosen: slice) -> "Design":
        return Design(np.ascontiguousarray(self.X[chosen]), self.centre, self.scale)


def as_given(X: Floats) -> Design:
    """[1, X] itself."""
    return Design(X, np.zeros(X.shape[1]), np.ones(X.shape[1]))


def through_origin(beta: Floats) -> Floats:
    """The θ that stands for Xβ."""
    return paired(np.append(0.0, beta))


@kernel
def _reach(X: Floats, centre: Floats) -> Floats:
    """Each column's largest distance from its centre; NaN if the column holds one."""
    reach = np.zeros(len(centre))
    for i in range(len(X)):
        for j in range(len(centre)):
            reach[j] = np.maximum(reach[j], abs(X[i, j] - centre[j]))
    return reach


def standardised(
    name: str, X: Floats, weights: Floats, *, centred: bool = True, least_reach: float = 0.0
) -> Design:
    """The design whose columns lie in [−1, 1] about their weighted medians.

    A median is one of the column's values, so a constant column becomes exactly 0, and no outlier
    pulls it away from the other rows. This pass also refuses an X that is not finite.
    """
    n, d = X.shape
    centre = np.zeros(d)
    if centred:
        running = np.cumsum(weights)
        sample = X[np.searchsorted(running, running[-1] * (np.arange(_SAMPLE) + 0.5) / _SAMPLE)]
        centre = np.partition(sample, _SAMPLE // 2, axis=0)[_SAMPLE // 2].copy()
    parts = threads.over_blocks(lambda a, b: _reach(readonly(X[a:b]), centre), n, d)
    reach = np.max(parts, axis=0)
    if not np.isfinite(reach).all():
        validate.finite(name, X)
        in_range(f"the range of {name}", reach)
    return Design(X, centre, unit_for(np.maximum(reach, least_reach)))


def weighted_rows(X: Floats, y: Floats, weights: Floats) -> tuple[Floats, Floats, Floats, float]:
    """The rows that have weight, their weights brought below 1, and the factor that did that."""
    factor = float(unit_for(weights.max()))
    weights = weights * factor
    kept = weights > 0
    if kept.all():
        return X, y, weights, factor
    validate.finite("X", X)
    return X[kept], y[kept], weights[kept], factor


@dataclass(frozen=True, eq=False)
class Plane(Frozen):
    """A fitted linear function, kept about the data's centre, where no offset can cancel."""

    centre: Floats
    terms: Floats
    """In pairs: the value at the centre, and then the coefficients."""

    @classmethod
    def of(cls, design: Design, theta: Floats, level: float = 0.0, unit: float = 1.0) -> "Plane":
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
        value = float(self.at(np.zeros((1, len(self.centre))), "the intercept")[0])
        # What pairs cannot resolve is what is left of an exact 0.
        resolution = (4 * EPS**2 * np.abs(self.terms[0] * np.append(1.0, self.centre))).sum()
        return value if abs(value) > resolution else 0.0

    def at(self, query: Matrix, result: str = "a prediction") -> Floats:
        rows = validate.matrix("query", query, columns=len(self.centre))
        design = Design(rows, self.centre, np.ones(len(self.centre)))
        return in_range(result, design.times(self.terms)[0].copy())
