"""Support vector regression, by the classifier's solver on one multiplier for each row."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.frozen import Frozen
from mlcanon.reference._core.types import Floats, Matrix, Real, Vector, Whole
from mlcanon.reference._numerics.scales import unit_scales
from mlcanon.reference.svm._course import Kernel, form_of, limits_of, normal, scores, solved
from mlcanon.reference.svm._dual import OVERFLOW, Dual
from mlcanon.reference.svm._rules import Rule
from mlcanon.reference.svm._solver import Settings


@dataclass(frozen=True, eq=False)
class RegressionModel(Frozen):
    """A fitted support vector regression.

    `alpha` has one multiplier for each training row: positive above the tube, negative below it,
    and 0 inside. `kkt_violation` is the largest distance of a residual from where its multiplier
    requires it to be, as a share of the targets' spread; the fit is the exact optimum for targets
    that differ by so much. `converged` says that it is within the tolerance. `iterations` counts
    SMO steps, interior-point steps and pivots.
    """

    alpha: Floats = field(repr=False)
    b: float
    kernel: Kernel
    converged: bool
    kkt_violation: float
    iterations: int
    _rule: Rule = field(repr=False)
    _columns: int = field(repr=False)

    @property
    def w(self) -> Floats:
        """The slopes, Σαᵢxᵢ. Raises AttributeError unless the kernel is linear."""
        return normal(self.kernel, self._rule)

    def predictions(self, query: Matrix) -> Floats:
        """Σᵢαᵢ·K(xᵢ, q) + b for each row q of the query.

        Raises ValueError for a query of the wrong width, or so large that the result overflows.
        """
        return scores(self._rule, query, self._columns, "prediction")


def _own_units(y: Floats, epsilon: float) -> tuple[float, float]:
    """A centre, and a power of two that brings the usual target near 1. Far ones move neither."""
    centre = float(np.quantile(y, 0.5, method="lower"))
    distances = np.abs(y[y != centre] - centre)
    spread = np.quantile(distances, 0.5, method="lower") if distances.size else 0.0
    return centre, float(unit_scales(np.asarray(max(spread, epsilon))))


def fit_regression(
    X: Matrix,
    y: Vector,
    C: Real = 1.0,
    epsilon: Real = 0.1,
    kernel: Kernel = "linear",
    gamma: Real | None = None,
    coef0: Real = 1.0,
    degree: Whole = 3,
    sample_weight: Vector | None = None,
    *,
    tolerance: Real = 1e-8,
    cache_megabytes: Real = 256,
    max_iterations: Whole = 100_000_000,
    progress: bool = False,
) -> RegressionModel:
    """Minimise ½‖w‖² + CΣ weightᵢ·max(0, |yᵢ − w·φ(xᵢ) − b| − epsilon).

    C and epsilon are in the units of y. The kernels, the default gamma and the settings are those
    of `fit`, and so are the limits of a large C. Where b may be anywhere in an interval, as when
    the tube holds every row, it is the midpoint.

    The fit has converged when its KKT violation is within `tolerance`; otherwise it warns with
    ConvergenceWarning. That is a share of the targets' spread: their median distance from their
    median, or epsilon or the fitted values' mean distance if that is larger, to within a factor
    of two. So neither the units of y nor an outlier changes what it means.

    Raises ValueError for a bad argument or numbers that overflow, and MemoryError as `fit` does.
    """
    rows = validate.matrix("X", X)
    targets = validate.vector("y", y, len(rows))
    weights = validate.sample_weight(sample_weight, len(rows))
    limits, tube = limits_of(C, weights), validate.real("epsilon", epsilon, at_least=0)
    form = form_of(kernel, gamma, coef0, degree, rows, weights)
    settings = Settings(tolerance, cache_megabytes, max_iterations)

    kept = weights > 0
    with np.errstate(all="ignore"):
        centre, scale = _own_units(targets[kept], tube)
        limits, targets = limits[kept] * scale, (targets[kept] - centre) * scale
    if not (limits.any() and np.isfinite(limits).all() and np.isfinite(targets).all()):
        raise ValueError("y, as a share of its spread or of C * sample_weight, is beyond float64")
    dual = Dual.of(form, rows if kept.all() else rows[kept], targets, limits, tube * scale)
    solution, converged, iterations = solved(dual, settings, progress=progress)

    alpha = np.zeros(len(rows))
    with np.errstate(all="ignore"):
        alpha[kept], rule = solution.beta / scale, solution.rule.scaled(1 / scale)
        rule = replace(rule, offset=rule.offset + centre)
    if not math.isfinite(rule.b):
        raise ValueError(OVERFLOW)
    return RegressionModel(
        alpha=alpha,
        b=rule.b,
        kernel=kernel,
        converged=converged,
        kkt_violation=solution.violation / solution.scale,
        iterations=iterations,
        _rule=rule,
        _columns=rows.shape[1],
    )
