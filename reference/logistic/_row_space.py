"""Wide data in fewer columns. Under l2 alone, the coefficients are a combination of the rows."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from mlcanon.reference._core.types import Floats
from mlcanon.reference._shared.linear.compensated import paired
from mlcanon.reference._shared.linear.design import Plane, standardised
from mlcanon.reference._shared.penalised.fit import Data


@dataclass(frozen=True, eq=False)
class RowSpace:
    """`data` holds the coordinates of X − `centre` on n orthonormal `axes`, d×n."""

    data: Data
    centre: Floats
    axes: Floats

    @classmethod
    def of(cls, data: Data) -> "RowSpace":
        """With the largest features first and the rows pivoted, each errs by its own rounding."""
        centre = standardised("X", data.X, data.typical).centre
        order = np.argsort(-np.abs(data.X - centre).max(axis=0), kind="stable")
        Q, R, pivots = scipy.linalg.qr(
            (data.X - centre)[:, order].T, overwrite_a=True, mode="economic", pivoting=True
        )
        rows = np.ascontiguousarray(R.T[np.argsort(pivots)], np.float64)
        axes = np.asarray(Q[np.argsort(order)], np.float64)
        return cls(replace(data, X=rows, eps=np.zeros(len(rows))), centre, axes)

    def lifted(self, plane: Plane) -> Plane:
        """The same function of X."""
        return Plane(self.centre, paired(np.append(plane.intercept, self.axes @ plane.coef)))
