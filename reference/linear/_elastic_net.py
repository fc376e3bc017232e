"""The lasso and the elastic net."""

from dataclasses import dataclass, field

from mlcanon.reference._core import validate
from mlcanon.reference._core.frozen import Frozen
from mlcanon.reference._core.types import Floats, Matrix, Real, Sparse, Vector, Whole
from mlcanon.reference._shared.linear.design import Plane
from mlcanon.reference._shared.penalised import columns
from mlcanon.reference._shared.penalised.fit import Data, Stop, minimise


@dataclass(frozen=True, eq=False)
class ElasticNetModel(Frozen):
    """The function `intercept` + x·`coef`. A coefficient that the penalty removes is exactly 0.

    `last_change` is the most by which the last of the `iterations` moved a fitted value or a
    coefficient, in units of the ranges of y and of the features.
    """

    coef: Floats
    intercept: float
    converged: bool
    iterations: int
    last_change: float
    _plane: Plane = field(repr=False)

    def predictions(self, query: Matrix | Sparse) -> Floats:
        """The value at each row. It does not lose the digits that a large intercept cancels."""
        return self._plane.at(query)


def fit_elastic_net(
    X: Matrix | Sparse,
    y: Vector,
    l1: Real,
    l2: Real = 0.0,
    sample_weight: Vector | None = None,
    fit_intercept: Whole = True,
    positive: Whole = False,
    *,
    tolerance: Real = 1e-11,
    max_iterations: Whole = 500,
    progress: bool = False,
) -> ElasticNetModel:
    """Minimise ½·Σ weightᵢ·(intercept + xᵢ·coef − yᵢ)² + l1·‖coef‖₁ + ½·l2·‖coef‖².

    The intercept is free, or 0 without `fit_intercept`. With `positive`, no coefficient is below
    0. Of the lasso's minimisers, at l2 = 0, it gives one whose features in use are independent.

    Each step reads X once, and works on the s features that are in use or nearly so. Coordinate
    descent and an active-set method choose among them, and a factorisation solves for the chosen
    exactly, in O(nd + ns·min(n, s)) where few change. A sparse X stays sparse, and is fastest by
    columns. Where both n and s are above 256, conjugate gradients then replace the factorisation
    unless they are slow, and of two equal columns both may be in use.

    It has converged once the `last_change` is within `tolerance`, or rounding hides the rest.
    Otherwise it warns with ConvergenceWarning. Raises ValueError for invalid input, for a
    coefficient beyond float64, and where a far row hides the others from float64.
    """
    rows = columns.matrix(X)
    targets = validate.vector("y", y, rows.shape[0])
    penalties = validate.real("l1", l1, at_least=0), validate.real("l2", l2, at_least=0)
    bounded = bool(validate.whole("positive", positive, at_most=1))
    stop = Stop.of(tolerance, max_iterations, progress)
    data = Data.of(X, rows, validate.sample_weight(sample_weight, len(targets)), fit_intercept)
    loss = data.squared_error(targets)
    found = minimise("linear.fit_elastic_net", data, loss, stop, *penalties, positive=bounded)
    (plane,) = found.planes
    return ElasticNetModel(plane.coef, plane.intercept, *found.outcome, plane)
