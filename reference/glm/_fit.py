"""The fit and its model."""

from dataclasses import dataclass, field

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.frozen import Frozen
from mlcanon.reference._core.types import Floats, Matrix, Real, Sparse, Vector, Whole
from mlcanon.reference._numerics.scales import in_range
from mlcanon.reference._shared.linear.design import Plane
from mlcanon.reference._shared.penalised import columns
from mlcanon.reference._shared.penalised.fit import Data, Stop, minimise
from mlcanon.reference._shared.penalised.losses import Tweedie
from mlcanon.reference.glm._formulas import above_zero, amounts, total_deviance


@dataclass(frozen=True, eq=False)
class Model(Frozen):
    """The mean of y is exposure·exp(`intercept` + x·`coef`).

    `deviance` is the weighted sum over the training rows. `last_change` is the most by which the
    last of the `iterations` moved a training row's score, relative to 1 + |score|, or the
    coefficients likewise, in units of their features' ranges. A large fit may give a bound on what
    one more step would change instead.
    """

    coef: Floats
    intercept: float
    deviance: float
    converged: bool
    iterations: int
    last_change: float
    _plane: Plane = field(repr=False)

    def predictions(self, query: Matrix | Sparse) -> Floats:
        """The mean at each row, for an exposure of 1."""
        with np.errstate(over="ignore"):
            means = np.exp(self._plane.at(query, "a score"))
        return in_range("a prediction", means, "a row of query is too far from those of X")


def fit(
    X: Matrix | Sparse,
    y: Vector,
    power: Real = 1.0,
    l2: Real = 0.0,
    l1: Real = 0.0,
    sample_weight: Vector | None = None,
    exposure: Vector | None = None,
    fit_intercept: Whole = True,
    *,
    tolerance: Real = 1e-9,
    max_iterations: Whole = 500,
    progress: bool = False,
) -> Model:
    """Minimise half the Tweedie deviance + l1·‖coef‖₁ + ½·l2·‖coef‖².

    The `power` is 1 for Poisson's counts, 2 for Gamma's positive amounts, and between them for
    amounts that may be 0. The intercept is free, or 0 without `fit_intercept`. Without a penalty,
    dependent features are treated as in `linear.fit`.

    The method is Newton's with a line search, and each step is solved as in
    `linear.fit_elastic_net`. A large, dense fit without l1 takes quasi-Newton steps first, which
    count as one. It has converged once the `last_change` is within `tolerance`, or rounding hides
    the rest. Otherwise it warns with ConvergenceWarning.

    Raises ValueError for invalid input, and without a penalty if no optimum exists, as for a
    category whose y are all 0. Raises it too where a far row hides the others from float64.
    """
    rows = columns.matrix(X)
    n = rows.shape[0]
    values, exponent = amounts(y, power, n)
    spans = None if exposure is None else above_zero("exposure", exposure, n)
    penalties = validate.real("l1", l1, at_least=0), validate.real("l2", l2, at_least=0)
    stop = Stop.of(tolerance, max_iterations, progress)
    weights = validate.sample_weight(sample_weight, n)
    data = Data.of(X, rows, weights, fit_intercept)
    offsets = np.empty(0) if spans is None else np.log(data.with_weight(spans))
    loss = Tweedie(data.with_weight(values), offsets, exponent)
    if not loss.y.any():
        raise ValueError("y must be above 0 in some row that has weight")
    found = minimise("glm.fit", data, loss, stop, *penalties)
    (plane,), means = found.planes, np.exp(found.scores[0] + (0.0 if spans is None else offsets))
    deviance = total_deviance(loss.y, means, exponent, data.with_weight(weights))
    return Model(plane.coef, plane.intercept, deviance, *found.outcome, plane)
