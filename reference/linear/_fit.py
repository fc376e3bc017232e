"""Fitting a linear model, directly or by gradient descent."""

from __future__ import annotations

import sys
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import scipy

from mlcanon.reference._core import convergence, sparse, validate
from mlcanon.reference._core.frozen import Frozen
from mlcanon.reference._core.jit import reordering_kernel
from mlcanon.reference._core.progress import Progress
from mlcanon.reference._core.types import Floats, Matrix, Real, Sparse, Vector, Whole
from mlcanon.reference._numerics.bulk import FAR, Bulk
from mlcanon.reference._numerics.rounding import EPS
from mlcanon.reference._numerics.scales import in_range
from mlcanon.reference._shared.linear.compensated import paired
from mlcanon.reference._shared.linear.design import Plane, as_given
from mlcanon.reference._shared.linear.solve import System
from mlcanon.reference._shared.penalised.fit import Data, Stop, minimise
from mlcanon.reference.linear._drowned import least_squares, weighted_rows

# Descent looks at its progress, and can be interrupted, after this many operations at most.
_WORK_BETWEEN_LOOKS = 1 << 24


@dataclass(frozen=True, eq=False)
class Model(Frozen):
    """The function `intercept` + x·`coef`.

    `rank` is that of the centred features. Below d, other coefficients fit equally well. It is −1
    for a sparse X that was too large to factorise.
    """

    coef: Floats
    intercept: float
    rank: int
    _plane: Plane = field(repr=False)

    def predictions(self, query: Matrix | Sparse) -> Floats:
        """The value at each row. It does not lose the digits that a large intercept cancels."""
        return self._plane.at(query)


@dataclass(frozen=True, eq=False)
class DescentModel(Model):
    """A model that `iterations` steps at `rate` have reached.

    `stationarity` is the largest projection of the residuals on the ones or on a centred feature,
    relative to the spread of y, or to less if a row is far from the others. It is 0 at a minimiser.
    """

    converged: bool
    iterations: int
    rate: float
    stationarity: float


def fit(
    X: Matrix | Sparse,
    y: Vector,
    sample_weight: Vector | None = None,
    fit_intercept: Whole = True,
    *,
    shortest: Literal["standardised", "raw"] = "standardised",
) -> Model:
    """Minimise Σ weightᵢ·(intercept + xᵢ·coef − yᵢ)², by a factorisation with iterative refinement.

    The answer is that of the exact data to about the last bit, whatever the columns' offsets and
    units. The factor is Cholesky's where a bound on its rounding promises that, and otherwise that
    of QR. A feature counts as dependent only if rounding explains all that it adds to the others:
    that of float64, or of float32 or float16 if the column comes in that type. With deficient
    rank, the minimiser is the shortest when every feature has variance 1: equal columns share
    equally, and a constant one gets 0. Time is O(nd²). A float64 X in C order is copied only to
    leave out rows of weight 0, and where far or heavy rows drown the others.

    That happens with a fill value such as 1e20. The sums are then exact and the solve is in long
    decimals, which takes far longer, and far values count as clipped in those variances.

    With `shortest="raw"` it is the shortest in X's own units, as the pseudo-inverse gives it; but
    not beside far rows, nor where conjugate gradients solve a tall X. A column's unit then counts
    up to a factor of 10,000 from the median column's.

    Without `fit_intercept` the intercept is 0, and the rank and the variances are not centred.
    A sparse X stays sparse. From 256 columns on it is mostly solved by conjugate gradients, which
    warn with ConvergenceWarning if they fail.

    Raises ValueError for invalid input, for a coefficient beyond float64, and where that slow solve
    is needed but X is sparse or min(n, d)²·d is above 500³.
    """
    ones = validate.whole("fit_intercept", fit_intercept, at_most=1)
    raw = validate.word("shortest", shortest, ["standardised", "raw"]) == "raw"
    if validate.is_sparse(X):
        rows = sparse.matrix("X", X)
        data = Data.of(X, rows, validate.sample_weight(sample_weight, rows.shape[0]), ones)
        loss = data.squared_error(validate.vector("y", y, rows.shape[0]))
        found = minimise("linear.fit", replace(data, raw=raw), loss, Stop(), l1=0.0, l2=0.0)
        plane, rank = found.planes[0], -1 if found.rank is None else found.rank - ones
    else:
        given = weighted_rows(X, y, sample_weight)[:4]
        plane, rank = least_squares(*given, intercept=bool(ones), raw=raw)
    return Model(plane.coef, plane.intercept, rank, plane)


@reordering_kernel
def _descend(R: Floats, targets: Floats, beta: Floats, rate: float, steps: int) -> Floats:
    """Take steps on ½‖Rβ − targets‖² in place, and return the residuals after the last."""
    residuals = np.empty(len(targets))
    for step in range(steps + 1):
        for i in range(len(targets)):
            total = 0.0
            for j in range(len(beta)):
                total += R[i, j] * beta[j]
            residuals[i] = total - targets[i]
        for i in range(len(targets) if step < steps else 0):
            pull = rate * residuals[i]
            for j in range(len(beta)):
                beta[j] -= pull * R[i, j]
    return residuals


def _in_given_units(system: System) -> tuple[Floats, Floats]:
    """R and q such that ½‖Rβ − q‖² is the cost of [1, X] and y, less a constant."""
    design = system.design
    root = system.triangle[: design.X.shape[1] + 1] / np.sqrt(system.weights.sum())
    with np.errstate(over="ignore"):
        whole = root / np.r_[1.0, design.scale, system.targets.unit]
        whole += np.outer(root[:, 0], np.r_[0.0, design.centre, system.targets.level])
    in_range("the size of X or y", whole)
    return np.ascontiguousarray(whole[:, :-1]), whole[:, -1].copy()


def fit_descent(
    X: Matrix,
    y: Vector,
    sample_weight: Vector | None = None,
    *,
    rate: Real | None = None,
    tolerance: Real = 1e-10,
    max_iterations: Whole = 100_000,
    progress: bool = False,
) -> DescentModel:
    """The problem of `fit`, by repeating `descent_step` on [1, X] from β = 0.

    The features are taken as they are, so descent is slow unless they are centred and alike in
    scale. With λ the largest eigenvalue of [1, X]ᵀ[1, X]/n, weighted, the rate defaults to 1/λ.
    One QR factorisation makes a step cost O(d²) in place of O(nd).

    It has converged once `stationarity` is within `tolerance`; otherwise it warns with
    ConvergenceWarning. Raises ValueError for invalid input, and for a rate of 2/λ or more, at
    which descent diverges.
    """
    goal = validate.real("tolerance", tolerance, at_least=0)
    most = validate.whole("max_iterations", max_iterations, at_least=1)
    given = None if rate is None else validate.positive("rate", rate)
    rows, values, weights, eps, _ = weighted_rows(X, y, sample_weight)
    system = System.by_qr(rows, values, weights, eps, centred=True)
    R, targets = _in_given_units(system)
    limit = 2 * float(scipy.linalg.svdvals(R)[0]) ** -2
    if limit == 0:
        raise ValueError("X is so large that no rate in float64 is small enough: standardise it")
    if given is not None and given >= limit:
        raise ValueError(
            f"gradient descent diverges at rate={given:g}: on this X the rate must be below "
            f"2/λmax = {limit:.6g}. Lower it, or standardise X"
        )
    pace = limit / 2 if given is None else given

    columns = system.triangle[: len(R), :-1]
    lengths = np.hypot.reduce(columns, axis=0)
    directions = columns[:, lengths > 0] / lengths[lengths > 0]
    spread = np.linalg.norm(system.triangle[1:, -1]) / np.sqrt(system.weights.sum())
    spread = spread / system.targets.unit or abs(system.targets.level) or 1.0
    # Beside a far row every projection is small, however badly the others are fitted.
    nearness = min(Bulk.of(part).nearness() for part in (rows, values[:, None]))
    blind = EPS * spread if FAR**2 * nearness < 1 else 0.0
    spread = max(spread * min(1.0, FAR**2 * nearness), sys.float_info.min)
    beta, steps, stationarity = np.zeros(R.shape[1]), 0, np.inf
    with Progress("linear.fit_descent", enabled=progress, total=most) as report:
        while stationarity > goal and steps < most:
            count = min(most - steps, 1 + min(steps // 8, _WORK_BETWEEN_LOOKS // R.size))
            residuals = _descend(R, targets, beta, pace, count)
            steps += count
            stationarity = float(max(np.abs(residuals @ directions).max(), blind)) / float(spread)
            report.update(steps, f"stationarity {stationarity:.1e}")
    converged = bool(stationarity <= goal)
    if not converged:
        convergence.warn(
            f"linear.fit_descent stopped after {steps} steps with stationarity {stationarity:.1e}, "
            f"short of tolerance={goal:g}: standardise X, raise max_iterations or use linear.fit"
        )
    plane = Plane.of(as_given(system.design.X), paired(beta))
    outcome = converged, steps, pace, float(stationarity)
    return DescentModel(plane.coef, plane.intercept, system.factor.rank - 1, plane, *outcome)
