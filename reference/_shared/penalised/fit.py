"""From a family's arguments to its planes: standard units, when to stop, and what to report."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from mlcanon.reference._core import convergence, validate
from mlcanon.reference._core.progress import Progress
from mlcanon.reference._core.sparse import Rows
from mlcanon.reference._core.types import Bools, Floats, Ints, Matrix, Real, Sparse, Whole
from mlcanon.reference._numerics import rounding
from mlcanon.reference._numerics.scales import unit_for
from mlcanon.reference._shared.linear.compensated import paired
from mlcanon.reference._shared.linear.design import Design, Plane, standardised, typical_rows
from mlcanon.reference._shared.penalised import refusals
from mlcanon.reference._shared.penalised.columns import SparseDesign
from mlcanon.reference._shared.penalised.losses import Loss, SquaredError
from mlcanon.reference._shared.penalised.newton import iterates
from mlcanon.reference._shared.penalised.objective import Objective, Point

# A longer step whose slope is lost in rounding shows that the data leave the answer open.
_FLAT = 1e-4
# Steps between searches for a separating plane, and failed solves before the fit gives up.
_PATIENCE = 6


@dataclass(frozen=True)
class Stop:
    tolerance: float = 1e-13
    max_iterations: int = 100
    progress: bool = False

    @classmethod
    def of(cls, tolerance: Real, max_iterations: Whole, progress: bool) -> "Stop":
        goal = validate.real("tolerance", tolerance, at_least=0)
        return cls(goal, validate.whole("max_iterations", max_iterations, at_least=1), progress)


@dataclass(frozen=True, eq=False)
class Data:
    """The rows that have weight. Their weights are brought below 1 by `factor`."""

    X: Rows
    eps: Floats
    weights: Floats
    factor: float
    kept: Bools
    intercept: bool
    raw: bool = False
    """Of equally good coefficients, whether the shortest in X's own units are wanted."""

    @classmethod
    def of(cls, given: Matrix | Sparse, X: Rows, weights: Floats, fit_intercept: Whole) -> "Data":
        """X is what `sparse.matrix` has made of the `given` one."""
        intercept = bool(validate.whole("fit_intercept", fit_intercept, at_most=1))
        factor = float(unit_for(weights.max()))
        scaled, eps = weights * factor, rounding.epsilons(given, X.shape[1])
        if (kept := scaled > 0).all():
            return cls(X, eps, scaled, factor, kept, intercept)
        if isinstance(X, np.ndarray):
            validate.finite("X", X)
        return cls(X[kept], eps, scaled[kept], factor, kept, intercept)

    def with_weight(self, values: Floats) -> Floats:
        """Of a number for each of the given rows, those of the rows that are kept."""
        return values if len(values) == len(self.weights) else values[self.kept]

    @cached_property
    def typical(self) -> Ints | None:
        weights = self.weights
        if weights.min() == weights.max():  # which saves their running sum
            weights = np.broadcast_to(1.0, len(weights))
        return typical_rows(weights) if self.intercept else None

    def design(self, least_reach: float) -> Design | SparseDesign:
        if isinstance(self.X, np.ndarray):
            (n, d), typical = self.X.shape, self.typical
            if typical is not None and d > n:  # sorting them all would take as long as the fit
                typical = typical[3::8]
            return standardised("X", self.X, typical, least_reach, self.eps)
        return SparseDesign.of(self.X, self.typical, least_reach, self.eps)

    def squared_error(self, y: Floats) -> SquaredError:
        response = standardised("y", self.with_weight(y)[:, None], self.typical)
        high, low = response.times(paired(np.array([0.0, 1.0])))
        level, unit = float(response.centre[0]), float(response.scale[0])
        return SquaredError(high, -low, level=level, unit=unit)

    def objective(self, loss: Loss, l1: float, l2: float, positive: bool = False) -> Objective:
        root = min(math.sqrt(l2) * math.sqrt(self.factor), 1e308)
        design = self.design(root)
        # Beyond these ends a penalty is as good as infinite, or as 0, but must stay a number.
        with np.errstate(over="ignore"):
            on_sizes = np.minimum(l1 * self.factor * design.scale * loss.units()[1], 1e300)
        on_sizes = np.append(0.0, on_sizes)
        on_squares = np.append(0.0, np.maximum((root * design.scale) ** 2, 1e-280 * (l2 > 0)))
        terms = self.weights, on_sizes, on_squares
        return Objective(design, loss, *terms, self.intercept, positive, self.raw)


def _planes(objective: Objective, point: Point) -> tuple[Plane, ...]:
    return tuple(Plane.of(objective.design, one, *objective.loss.units()) for one in point.pairs)


def _regress(data: Data, scores: Floats, near: Bools) -> Floats:
    """The least-squares fit to some rows' scores, on all the rows."""
    part = replace(data, X=data.X[near], weights=np.ones(near.sum()), kept=near)
    objective = part.objective(part.squared_error(scores), 0.0, 0.0)
    for steps, iterate in enumerate(iterates(objective, Stop.tolerance)):
        if iterate.last or steps == _PATIENCE:
            break
    return _planes(objective, iterate.point)[0].at(data.X)


@dataclass(frozen=True, eq=False)
class Solution:
    planes: tuple[Plane, ...]
    scores: Floats
    """Of the rows that have weight, in the loss's units."""
    rank: int | None
    outcome: tuple[bool, int, float]
    """Whether it has converged, the number of steps, and the last one's relative change."""


def minimise(
    name: str, data: Data, loss: Loss, stop: Stop, l1: float, l2: float, positive: bool = False
) -> Solution:
    """Warns in the name of the public call if it stops short."""
    objective, failures = data.objective(loss, l1, l2, positive), 0
    sides = None if l1 or l2 else loss.sides()
    # A trial step may overflow, and the search then shortens it.
    with Progress(name, enabled=stop.progress) as report, np.errstate(all="ignore"):
        for steps, iterate in enumerate(iterates(objective, stop.tolerance), 1):
            point, change = iterate.point, iterate.change
            report.update(steps, f"change {change:.1e}")
            failures = 0 if iterate.solved else failures + 1
            done = iterate.last or steps == stop.max_iterations or failures == _PATIENCE
            if sides is not None and (done or (change > 1e-6 and steps % _PATIENCE == 0)):
                scores = point.scores[0][0]
                regress = partial(_regress, data, scores)
                if count := refusals.separated_rows(sides, scores, point.theta, regress):
                    raise refusals.no_optimum(count, len(sides), bool(sides.all()))
            if done:
                break
        lost = l2 > 0 and iterate.rank not in (None, iterate.size)
        is_open = lost or refusals.is_blurred(objective, point)
        converged = iterate.last and change <= max(stop.tolerance, _FLAT) and not is_open
        if not converged or iterate.rank != iterate.size or objective.kinked.any():
            refusals.refuse_drowned(objective, point, stalled=iterate.last and not converged)
    if not converged:
        if iterate.last:
            cause = "the objective is flat to within rounding in some direction: raise the penalty"
        elif iterate.solved:
            cause = f"the last change was {change:.1e}: raise max_iterations"
        else:
            cause = "X is too ill-conditioned for conjugate gradients: standardise it, or penalise"
        convergence.warn(f"{name} stopped after {steps} steps, and {cause}")
    return Solution(
        _planes(objective, point), point.scores[0], iterate.rank, (converged, steps, change)
    )
