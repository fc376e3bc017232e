"""The linear machine with a squared hinge. Its loss has a slope everywhere, so it needs no dual."""

import sys
from dataclasses import dataclass, field

from mlcanon.reference._core import validate
from mlcanon.reference._core.frozen import Frozen
from mlcanon.reference._core.types import Floats, Ints, Matrix, Real, Sparse, Vector, Whole
from mlcanon.reference._numerics.choices import sign
from mlcanon.reference._shared.linear.design import Plane
from mlcanon.reference._shared.penalised import columns
from mlcanon.reference._shared.penalised.fit import Data, Stop, minimise
from mlcanon.reference._shared.penalised.losses import SquaredHinge


@dataclass(frozen=True, eq=False)
class SquaredHingeModel(Frozen):
    """The plane `w`·x + `b` = 0.

    `last_change` is the most by which the last of the `iterations` moved a training row's decision,
    relative to 1 + |decision|, or `w` likewise, in units of its features' ranges.
    """

    w: Floats
    b: float
    converged: bool
    iterations: int
    last_change: float
    _plane: Plane = field(repr=False)

    def decision(self, query: Matrix | Sparse) -> Floats:
        """w·q + b for each row q. It does not lose the digits that a large b cancels."""
        return self._plane.at(query, "a decision")

    def labels(self, query: Matrix | Sparse) -> Ints:
        """The sign of the decision. A decision of exactly 0 gives −1."""
        return sign(self.decision(query))


def fit_squared_hinge(
    X: Matrix | Sparse,
    y: Vector,
    C: Real = 1.0,
    sample_weight: Vector | None = None,
    fit_intercept: Whole = True,
    *,
    tolerance: Real = 1e-9,
    max_iterations: Whole = 500,
    progress: bool = False,
) -> SquaredHingeModel:
    """Minimise ½‖w‖² + C·Σ weightᵢ·max(0, 1 − yᵢ·(w·xᵢ + b))², for labels −1 and +1.

    b is free, or 0 without `fit_intercept`. Each of Newton's steps is a ridge regression on the
    rows inside the margin, solved as in `linear.fit_elastic_net`. So a sparse X stays sparse, and
    the answer is exact once those rows are the right ones.

    It has converged once the `last_change` is within `tolerance`, or rounding hides the rest.
    Otherwise it warns with ConvergenceWarning. Raises ValueError for invalid input, and where a
    far row hides the others from float64.
    """
    rows = columns.matrix(X)
    signs = validate.both_signs(y, rows.shape[0])
    l2 = min(0.5 / validate.positive("C", C), sys.float_info.max)
    stop = Stop.of(tolerance, max_iterations, progress)
    data = Data.of(X, rows, validate.sample_weight(sample_weight, len(signs)), fit_intercept)
    signs = data.with_weight(signs)
    if signs.min() == signs.max():
        raise ValueError(f"sample_weight must leave class {-signs[0]:+.0f} some weight")
    found = minimise("svm.fit_squared_hinge", data, SquaredHinge(signs), stop, 0.0, l2)
    (plane,) = found.planes
    return SquaredHingeModel(plane.coef, plane.intercept, *found.outcome, plane)
