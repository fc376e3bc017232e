"""Ridge regression by QR, as least squares with one more row for each coefficient's penalty."""

import math
from dataclasses import replace

import numpy as np
import scipy

from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.rounding import EPS
from mlcanon.reference._numerics.scales import unit_for
from mlcanon.reference._shared.linear.compensated import add, correlate, paired
from mlcanon.reference._shared.linear.design import Plane, standardised, typical_rows

# A step gains as many digits as the condition number leaves, so most fits take one or two.
_MOST_STEPS = 30
# Rows enough to tell a column's usual size.
_SAMPLE = 255
# Above this leverage h, the subtraction 1 − h would lose more than four bits.
HIGH = 15 / 16


class _Householder:
    """matrix[:, pivots] = Q·[R; 0], for a tall matrix. The square Q is never formed.

    With the largest rows first and the columns pivoted, each row errs only by its own rounding
    (Cox and Higham), so heavy rows do not drown light ones, nor the data a small penalty.
    """

    def __init__(self, matrix: Floats) -> None:
        self._order = np.argsort(-np.abs(matrix).max(axis=1), kind="stable")
        factors = scipy.linalg.qr(matrix[self._order], mode="raw", pivoting=True)
        self._reflectors, self.R, self.pivots = factors

    def _apply(self, transpose: str, values: Floats) -> Floats:
        columns = values.reshape(len(values), -1)
        # Without room to work in, LAPACK applies one reflection at a time, as suits a vector.
        room = 1 if values.ndim == 1 else 64 * (columns.shape[1] + 65)
        product = scipy.linalg.lapack.dormqr("L", transpose, *self._reflectors, columns, room)[0]
        return np.asarray(product).reshape(values.shape)

    def times(self, values: Floats) -> Floats:
        """Q·values."""
        product = np.empty(values.shape)
        product[self._order] = self._apply("N", values)
        return product

    def transposed_times(self, values: Floats) -> Floats:
        """Qᵀ·values."""
        return self._apply("T", values[self._order])


class Pivoted:
    """Least squares in standard units: roots·A for the rows with weight, above diag(penalties).

    With more features than rows, a rotation leaves only the first n features to factorise.
    """

    def __init__(self, X: Floats, y: Floats, l2: float, weights: Floats, ones: int) -> None:
        kept = slice(None) if weights.all() else weights > 0
        X, y, weights = X[kept], y[kept], weights[kept]
        n, d = X.shape
        unit = float(unit_for(math.sqrt(weights.max())))
        self.roots, penalty = np.sqrt(weights) * unit, min(math.sqrt(l2) * unit, 1e308)
        self.weights = readonly(weights * unit * unit)
        typical = typical_rows(self.weights) if ones else None
        self.response = standardised("y", y[:, None], typical)
        self.targets = self.response.times(paired(np.array([0.0, 1.0])))
        design = standardised("X", X, typical, least_reach=penalty)
        if d > n:  # only equal penalties are the same after a rotation
            design = replace(design, scale=np.full(d, design.scale.min()))
        self.design, self.penalties, self.ones = design, penalty * design.scale, ones

        features = (X - design.centre) * design.scale
        units = np.ones(ones + min(n, d))
        self.rotation = _Householder(features.T) if d > n else None
        if self.rotation:
            features = np.asarray(self.rotation.R.T[np.argsort(self.rotation.pivots)], np.float64)
        else:  # in units of each column's usual entry, a far row is a large row, and comes first
            usual = np.median(np.abs(features[:: 1 + n // _SAMPLE]), axis=0)
            units[ones:] = unit_for(np.where(usual > 0, np.maximum(usual, self.penalties), 0))
        matrix = np.zeros((n + min(n, d), len(units)))
        matrix[:n, :ones], matrix[:n, ones:] = 1.0, features
        matrix[:n] *= self.roots[:, None]
        np.fill_diagonal(matrix[n:, ones:], self.penalties[:n])
        matrix *= units
        self.factor = _Householder(matrix)
        self.factor.R /= units[self.factor.pivots]

    def _correction(self, f: Floats, g: Floats) -> tuple[Floats, Floats]:
        """The θ and r with Aθ + r = f, and Aᵀ(weights·r) − penalties²·θ = g."""
        factor, n, size = self.factor, len(f), len(self.factor.R)
        used, theta = 1 - self.ones + factor.pivots, np.zeros(len(g))
        if self.rotation:
            g = np.append(g[0], self.rotation.transposed_times(g[1:]))
            theta[n + 1 :] = -g[n + 1 :] / self.penalties[n:] / self.penalties[n:]
        parts = factor.transposed_times(np.append(self.roots * f, np.zeros(size - self.ones)))
        whitened = scipy.linalg.lapack.dtrtrs(factor.R, g[used], trans=1)[0]
        theta[used] = scipy.linalg.lapack.dtrtrs(factor.R, parts[:size] - whitened)[0]
        parts[:size] = whitened
        if self.rotation:
            theta[1:] = self.rotation.times(theta[1:])
        return theta, factor.times(parts)[:n] / self.roots

    def solve(self, targets: Floats) -> tuple[Floats, Floats]:
        """The minimiser θ in pairs, and its residuals targets − Aθ.

        Björck's refinement corrects both from compensated sums. So a residual keeps its digits
        even where it is far below the rounding of its target, as at a leverage near 1.
        """
        design, penalties = self.design, np.append(0.0, self.penalties)
        theta, r = map(paired, self._correction(targets[0], np.zeros(len(penalties))))
        for count in range(_MOST_STEPS):
            f = add(add(targets, -design.times(theta)), -r)[0]
            pull = correlate(*design.block(slice(None)), self.weights, r)
            g = add(paired(penalties * (penalties * theta[0])), -pull)[0]
            step, change = self._correction(f, g)
            theta, r = add(theta, paired(step)), add(r, paired(change))
            error = np.abs(step).max() / max(np.abs(theta[0]).max(), EPS)
            # A coefficient far below the others takes longer, and one that is 0 never settles.
            settled = count >= 3 or (np.abs(step) <= 256 * EPS * np.abs(theta[0])).all()
            if error <= 256 * EPS and settled:
                break
        if not error <= math.sqrt(EPS):
            raise ValueError(
                "l2 is lost in the rounding of X, whose columns are dependent or drowned by far or "
                "heavy rows: raise l2, or use linear.fit"
            )
        return theta, r[0]

    def plane(self) -> Plane:
        level, unit = self.response.centre[0], self.response.scale[0]
        return Plane.of(self.design, self.solve(self.targets)[0], level, unit)

    def pulls(self) -> Floats:
        """How far each row pulls its own prediction: its residual times h/(1 − h), at leverage h.

        1 − h is also the row's residual when its target is 1 and the others' are 0. Leverages sum
        to at most the number of columns, so about that many rows can need such a solve.
        """
        n, size = len(self.roots), len(self.factor.R)
        Q = self.factor.times(np.eye(n + size - self.ones, size, order="F"))[:n]
        h = np.einsum("ij,ij->i", Q, Q)
        rest = 1 - h
        for i in np.flatnonzero(h > HIGH):
            rest[i] = self.solve(paired(np.eye(1, n, int(i))[0]))[1][i]
        return np.asarray(self.solve(self.targets)[1] / rest * h / self.response.scale[0])
