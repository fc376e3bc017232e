"""The fits and their model."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Literal, TypeAlias, get_args

import numpy as np

from mlcanon.reference._core import convergence, validate
from mlcanon.reference._core.frozen import Frozen
from mlcanon.reference._core.progress import Progress
from mlcanon.reference._core.types import Floats, Ints, Matrix, Real, Vector, Whole
from mlcanon.reference._numerics.choices import sign
from mlcanon.reference._shared.kernel import pairwise
from mlcanon.reference.svm._active_set import Unbounded
from mlcanon.reference.svm._dual import OVERFLOW, Dual
from mlcanon.reference.svm._rules import Plane, Rule
from mlcanon.reference.svm._solver import Settings, Solver

Kernel: TypeAlias = Literal["linear", "polynomial", "rbf"]


@dataclass(frozen=True, eq=False)
class Model(Frozen):
    """A fitted support vector machine.

    `alpha` has one multiplier for each training row. `kkt_violation` is the largest distance of a
    signed margin from where its multiplier requires it to be, and `duality_gap` is (primal −
    dual)/primal; both are measured with this model's own `decision`. `converged` says that both
    are within the tolerance. `iterations` counts SMO steps, interior-point steps and pivots.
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
        if self.kernel != "linear" or not isinstance(self._rule, Plane):
            raise AttributeError(f"w exists only for the linear kernel, not for {self.kernel!r}")
        return self._rule.w

    def decision(self, query: Matrix) -> Floats:
        """Σᵢαᵢyᵢ·K(xᵢ, q) + b for each row q of the query.

        It stays accurate where that sum, or w·q + b, would cancel. Raises ValueError for a query
        of the wrong width, or so large that the result overflows.
        """
        values = self._rule(validate.matrix("query", query, columns=self._columns))
        if not np.isfinite(values).all():
            row = np.argmin(np.isfinite(values))
            raise ValueError(f"query is too large: the decision for row {row} overflows float64")
        return values

    def labels(self, query: Matrix) -> Ints:
        """The sign of the decision. A decision of exactly 0 gives −1."""
        return sign(self.decision(query))


def _classes(X: Matrix, y: Vector) -> tuple[Floats, Floats]:
    rows = validate.matrix("X", X)
    labels = validate.signs("y", y, (len(rows),))
    if labels.min() == labels.max():
        raise ValueError(f"y must hold both -1 and +1, but holds only {labels[0]:+.0f}")
    return rows, labels


def _default_gamma(X: Floats, weights: Floats, centre: bool) -> float:
    shares = weights / weights.max()
    X, shares = X[shares > 0], shares[shares > 0]
    with np.errstate(all="ignore"):
        if centre:
            X = X - X[0]  # so that a constant column has a variance of exactly zero
            X = X - np.average(X, axis=0, weights=shares)
        gamma = float(1 / np.average(np.sum(X * X, axis=1), weights=shares)) if X.any() else 1.0
    if not 0 < gamma < math.inf:
        raise ValueError("X is too large or too small for a default gamma in float64: rescale it")
    return gamma


def _solve(
    kernel: Kernel,
    form: pairwise.Form,
    X: Floats,
    y: Floats,
    limits: Floats,
    settings: Settings,
    progress: bool,
) -> Model:
    name = "svm.fit_hard" if math.isinf(limits[0]) else "svm.fit"
    kept = limits > 0
    # Overflow is found in the results, and reported once.
    with Progress(name, enabled=progress) as report, np.errstate(all="ignore"):
        dual = Dual.of(form, X if kept.all() else X[kept], y[kept], limits[kept])
        solver = Solver(dual, settings, report)
        solution = solver.solve()
        errors = f"KKT violation {solution.violation:.1e}, duality gap {solution.gap:.1e}"
        report.update(solver.iterations, errors)
    if not math.isfinite(solution.rule.b):
        raise ValueError(OVERFLOW)

    converged = solution.error <= settings.tolerance
    if not converged:
        advice = (
            f"max_iterations={settings.limit} was reached, so raise it"
            if solver.exhausted
            else "rounding in float64 allows no better, so raise the tolerance"
            + ("" if dual.hard else ", lower C or standardise X")
        )
        message = f"{name} stopped short of tolerance={settings.tolerance:g} ({errors}): {advice}"
        convergence.warn(message)
    alpha = np.zeros(len(X))
    alpha[kept] = np.abs(solution.beta)
    return Model(
        alpha=alpha,
        b=solution.rule.b,
        kernel=kernel,
        converged=converged,
        kkt_violation=solution.violation,
        duality_gap=solution.gap,
        iterations=solver.iterations,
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
    `tolerance`; otherwise it warns with ConvergenceWarning. `cache_megabytes` bounds the cache of
    kernel rows, which holds two at least and takes half of the available memory at most. An
    ill-conditioned fit also factorises the kernel matrix of the rows on the margin. That starts no
    larger than the cache or than 8 MB, and grows if more rows join them.

    Rounding α alone moves a margin by about 10⁻¹⁶·Σα·K. Beyond that, the linear kernel and small
    polynomial kernels solve for w itself, so `decision` is more accurate than a sum over `alpha`;
    the RBF kernel, on overlapping classes with C above 10⁶ or so, stops there and warns.

    Raises ValueError for a bad argument, a class without weight, or numbers that overflow; and
    MemoryError if that factor cannot fit.
    """
    rows, labels = _classes(X, y)
    weights = validate.sample_weight(sample_weight, len(rows))
    with np.errstate(over="ignore", under="ignore"):
        limits = validate.positive("C", C) * weights
    validate.require("C * sample_weight", limits, np.isfinite(limits), "be finite")
    for label in (-1, 1):
        if not limits[labels == label].any():
            raise ValueError(f"sample_weight must leave class {label:+d} some weight")
    kernel = validate.word("kernel", kernel, get_args(Kernel))
    if gamma is None:
        gamma = 1.0 if kernel == "linear" else _default_gamma(rows, weights, kernel == "rbf")
    # A parameter outside its domain is a slip even where this kernel does not use it.
    forms = {
        "linear": pairwise.LINEAR_FORM,
        "polynomial": pairwise.polynomial_form(gamma, coef0, degree),
        "rbf": pairwise.rbf_form(gamma),
    }
    settings = Settings(tolerance, cache_megabytes, max_iterations)
    return _solve(kernel, forms[kernel], rows, labels, limits, settings, progress)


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
    rows, labels = _classes(X, y)
    limits = np.full(len(rows), math.inf)
    settings = Settings(tolerance, cache_megabytes, max_iterations)
    try:
        return _solve("linear", pairwise.LINEAR_FORM, rows, labels, limits, settings, progress)
    except Unbounded:
        raise ValueError(
            "the classes in X cannot be separated by a plane: their convex hulls touch or overlap, "
            "to within rounding. Use svm.fit, whose soft margin needs no separable data"
        ) from None
