"""The classifiers' fits and their model."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.frozen import Frozen
from mlcanon.reference._core.types import Floats, Ints, Matrix, Real, Vector, Whole
from mlcanon.reference._numerics.choices import sign
from mlcanon.reference._shared.kernel import pairwise
from mlcanon.reference.svm._active_set import Unbounded
from mlcanon.reference.svm._course import Kernel, form_of, limits_of, normal, scores, solved
from mlcanon.reference.svm._dual import Dual
from mlcanon.reference.svm._rules import Rule
from mlcanon.reference.svm._solver import Settings


@dataclass(frozen=True, eq=False)
class Model(Frozen):
    """A fitted support vector machine.

    `alpha` has one multiplier for each training row. `kkt_violation` is the largest distance of a
    signed margin from where its multiplier requires it to be, and `duality_gap` is (primal −
    dual)/primal; both are those of this model's own `decision`, but for rounding far below the
    tolerance. `converged` says that both are within it. `iterations` counts SMO steps,
    interior-point steps and pivots.
    """

    alpha: Floats = field(repr=False)
    b: float
    kernel: Kernel
    converged: bool
    kkt_violation: float
    duality_gap: float
    iterations: int
    _rule: Rule = field(repr=False)
    _columns: int = field(repr=False)

    @property
    def w(self) -> Floats:
        """The normal of the plane, Σαᵢyᵢxᵢ. Raises AttributeError unless the kernel is linear."""
        return normal(self.kernel, self._rule)

    def decision(self, query: Matrix) -> Floats:
        """Σᵢαᵢyᵢ·K(xᵢ, q) + b for each row q of the query.

        It stays accurate where that sum, or w·q + b, would cancel. Raises ValueError for a query
        of the wrong width, or so large that the result overflows.
        """
        return scores(self._rule, query, self._columns, "decision")

    def labels(self, query: Matrix) -> Ints:
        """The sign of the decision. A decision of exactly 0 gives −1."""
        return sign(self.decision(query))


def _solve(
    kernel: Kernel,
    form: pairwise.Form,
    X: Floats,
    y: Floats,
    limits: Floats,
    settings: Settings,
    progress: bool,
) -> Model:
    kept = limits > 0
    dual = Dual.of(form, X if kept.all() else X[kept], y[kept], limits[kept])
    solution, converged, iterations = solved(dual, settings, progress=progress)
    alpha = np.zeros(len(X))
    alpha[kept] = np.abs(solution.beta)
    return Model(
        alpha=alpha,
        b=solution.rule.b,
        kernel=kernel,
        converged=converged,
        kkt_violation=solution.violation,
        duality_gap=solution.gap,
        iterations=iterations,
        _rule=solution.rule,
        _columns=X.shape[1],
    )


def fit(
    X: Matrix,
    y: Vector,
    C: Real = 1.0,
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
) -> Model:
    """The soft margin: minimise ½‖w‖² + CΣ weightᵢ·max(0, 1 − yᵢ(w·φ(xᵢ) + b)), for y = ±1.

    The kernels are those of `mlcanon.reference.kernel`. The default gamma is one over the weighted
    mean of ‖x − mean‖² for "rbf" and of ‖x‖² for "polynomial". Where b may be anywhere in an
    interval, it is the midpoint.

    The fit has converged when its KKT violation and its relative duality gap are within
    `tolerance`; otherwise it warns with ConvergenceWarning. The fit holds the kernel matrix of some
    rows at a time. `cache_megabytes` bounds that, as does half of the available memory, but it may
    always take 8 MB. An ill-conditioned fit also factorises it, in twice as much again.

    Rounding α alone moves a margin by about 10⁻¹⁶·Σα·K. Beyond that, the linear kernel and small
    polynomial kernels solve for w itself, so `decision` is more accurate than a sum over `alpha`;
    the RBF kernel, on overlapping classes with C above 10⁶ or so, stops there and warns.

    Raises ValueError for a bad argument, a class without weight, or numbers that overflow; and
    MemoryError if that factor cannot fit.
    """
    rows = validate.matrix("X", X)
    labels = validate.both_signs(y, len(rows))
    weights = validate.sample_weight(sample_weight, len(rows))
    limits = limits_of(C, weights)
    for label in (-1, 1):
        if not limits[labels == label].any():
            raise ValueError(f"sample_weight must leave class {label:+d} some weight")
    form = form_of(kernel, gamma, coef0, degree, rows, weights)
    settings = Settings(tolerance, cache_megabytes, max_iterations)
    return _solve(kernel, form, rows, labels, limits, settings, progress=progress)


def fit_hard(
    X: Matrix,
    y: Vector,
    *,
    tolerance: Real = 1e-8,
    cache_megabytes: Real = 256,
    max_iterations: Whole = 100_000_000,
    progress: bool = False,
) -> Model:
    """The hard margin: minimise ½‖w‖² where every yᵢ(w·xᵢ + b) ≥ 1, for y = ±1.

    The settings are those of `fit`. A slanting margin that is 10⁻ᵏ of the data's width leaves
    about 16 − k digits in w·x, so from k = 7 or so the plane may come with a ConvergenceWarning.

    Raises ValueError for a bad argument, and if the classes cannot be separated: their convex
    hulls meet, or miss by no more than a few roundings of each feature.
    """
    rows = validate.matrix("X", X)
    labels = validate.both_signs(y, len(rows))
    limits = np.full(len(rows), math.inf)
    settings = Settings(tolerance, cache_megabytes, max_iterations)
    try:
        return _solve(
            "linear", pairwise.LINEAR_FORM, rows, labels, limits, settings, progress=progress
        )
    except Unbounded:
        raise ValueError(
            "the classes in X cannot be separated by a plane: their convex hulls touch or overlap, "
            "to within rounding. Use svm.fit, whose soft margin needs no separable data"
        ) from None
