"""Fitting logistic regression by Newton's method with a line search."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from mlcanon.reference._core import convergence, memory, sparse, validate
from mlcanon.reference._core.frozen import Frozen
from mlcanon.reference._core.progress import Progress
from mlcanon.reference._core.types import Bools, Floats, Ints, Matrix, Real, Sparse, Vector, Whole
from mlcanon.reference._numerics.bulk import FAR, Bulk
from mlcanon.reference._numerics.sigmoid import both_classes
from mlcanon.reference._shared.linear.design import Design, Plane, standardised
from mlcanon.reference._shared.linear.solve import System, refine
from mlcanon.reference._shared.penalised.fit import Data, Stop, minimise
from mlcanon.reference._shared.penalised.losses import LogLoss
from mlcanon.reference._shared.penalised.refusals import no_optimum, separated_rows
from mlcanon.reference.logistic._classes import ClassWeight, class_weighted
from mlcanon.reference.logistic._formulas import signs_of
from mlcanon.reference.logistic._guess import guess
from mlcanon.reference.logistic._newton import Objective, Point, newton

# Steps between searches for a separating plane, and without progress before rounding is blamed.
_PATIENCE = 6
_HIDDEN = 20.0
# With more columns than this and than rows, a penalised fit forms no d×d matrix.
_WIDE = 128


@dataclass(frozen=True, eq=False)
class Model(Frozen):
    """P(y = 1) = σ(`intercept` + x·`coef`).

    `last_change` is the most by which the last of the `iterations` moved a training row's score,
    relative to 1 + |score|, or the coefficients likewise, in units of their features' ranges.
    A large fit may give a bound on what one more step would change instead.
    """

    coef: Floats
    intercept: float
    converged: bool
    iterations: int
    last_change: float
    _plane: Plane = field(repr=False)

    def decision(self, query: Matrix | Sparse) -> Floats:
        """The score of each row: the log-odds of class 1."""
        return self._plane.at(query, "a score")

    def probabilities(self, query: Matrix | Sparse) -> Floats:
        """The probabilities of classes 0 and 1, m×2. Each keeps its digits, however small."""
        return both_classes(self.decision(query))

    def labels(self, query: Matrix | Sparse) -> Ints:
        """The likelier class of each row; 0 on a tie."""
        return (self.decision(query) > 0).astype(np.int64)


def _best_constant(objective: Objective) -> Floats:
    theta = np.zeros((2, len(objective.penalty)))
    zeros, ones = ((objective.weights * (objective.signs == sign)).sum() for sign in (-1, 1))
    theta[0, 0] = math.log(ones) - math.log(zeros)
    return theta


def _refuse_separable(objective: Objective, point: Point) -> None:
    def regress(near: Bools) -> Floats:
        system = System.of(X[near], point.scores[near], np.ones(near.sum()))
        return point.scores if system.factor.basis is None else system.plane(refine(system)).at(X)

    X = objective.design.X
    if count := separated_rows(objective.signs, point.scores, point.theta[0], regress):
        raise no_optimum(count, len(X), classes=True)


def _refuse_drowned(design: Design, rank: int) -> None:
    """Raise if the Hessian owes its low rank to far rows."""
    bulk = Bulk.of(design.X)
    if bulk.beyond(FAR):
        even = np.square(bulk.shrinkage(design.X))
        if System.of(design.X, np.zeros(len(even)), even, design.eps).factor.rank > rank:
            raise bulk.refusal(design.X)


def _objective(data: Data, signs: Floats, l2: float) -> Objective:
    if l2 > 0:  # otherwise no matrix is much larger than X
        d = data.X.shape[1]
        memory.require("logistic.fit", f"{d:,} features", 8 * d * d, "reduce them with pca.fit")
    root = math.sqrt(l2) * math.sqrt(data.factor)
    # A penalty settles what the data leave open, so their rounding is no reason to drop it.
    design = standardised("X", data.X, data.typical, root, None if l2 else data.eps)
    return Objective(design, signs, data.weights, np.append(0.0, (root * design.scale) ** 2))


def _model(
    objective: Objective, theta: Floats, converged: bool, steps: int, change: float
) -> Model:
    plane = Plane.of(objective.design, theta)
    return Model(plane.coef, plane.intercept, converged, steps, change, plane)


def _first_point(objective: Objective, constant: Floats, guessed: Floats) -> Point:
    """The guess, unless it may be much the worse: by convexity, a slope bounds the rise to it."""
    point = objective.at(guessed)
    is_low = point.gradient @ (guessed - constant)[0] < objective.weights.sum()
    return point if is_low else objective.at(constant)


def _fit_tall(objective: Objective, strength: float, stop: Stop) -> Model:
    """The commonest case, tuned: dense rows, an intercept and no l1 penalty."""
    goal, most = stop.tolerance, stop.max_iterations
    theta = constant = _best_constant(objective)
    taken, rank, least, idle = 0, 0, math.inf, 0
    with Progress("logistic.fit", enabled=stop.progress) as report:
        if objective.large:  # half the steps are kept for Newton's method
            with np.errstate(all="ignore"):  # a guess that overflows is given up
                theta, taken, confirmed = guess(objective, theta, goal, most // 2, report)
            if confirmed is not None:
                return _model(objective, theta, True, taken, confirmed)
        iterates = newton(objective, _first_point(objective, constant, theta))
        for steps, (point, change, factor) in enumerate(iterates, taken + 1):
            report.update(steps, f"change {change:.1e}")
            rank = max(rank, factor.rank)
            idle, least = idle + 1 if least <= change < 1e-6 else 0, min(least, change)
            done = change <= goal or steps == most or idle == _PATIENCE
            # Where no optimum exists, every step raises some margin by about 1, until rounding
            # hides that row.
            doubt = change > 1e-6 or (done and (objective.signs * point.scores).max() > _HIDDEN)
            if strength == 0 and doubt and (done or steps % _PATIENCE == 0):
                _refuse_separable(objective, point)
            if done:
                break
    converged = change <= goal and factor.rank == rank
    if converged and factor.basis is not None:
        _refuse_drowned(objective.design, rank)
    if not converged:
        advice = "raise max_iterations" if steps == most else "rounding allows no more here"
        cause = (
            f"the last change was {change:.1e}, above tolerance={goal:g}: {advice}"
            if factor.rank == rank
            else "the objective is flat to within rounding in some direction: raise l2"
        )
        message = f"logistic.fit stopped after {steps} steps, and {cause}"
        convergence.warn(message)
    return _model(objective, point.theta, converged, steps, change)


def fit(
    X: Matrix | Sparse,
    y: Vector,
    l2: Real = 1.0,
    sample_weight: Vector | None = None,
    l1: Real = 0.0,
    fit_intercept: Whole = True,
    class_weight: ClassWeight = "none",
    *,
    tolerance: Real = 1e-9,
    max_iterations: Whole = 500,
    progress: bool = False,
) -> Model:
    """Minimise Σ weightᵢ·lossᵢ + l1·‖coef‖₁ + ½·l2·‖coef‖², for labels 0 and 1.

    So l2 is 1/C, and without a penalty it is maximum likelihood, where dependent features are
    treated as in `linear.fit`. The intercept is free, or 0 without `fit_intercept`. With
    `class_weight="balanced"`, each class gets half of the total weight.

    A step costs O(nd), and O(nd·min(n, d)) if it renews the Hessian. A large fit takes quasi-Newton
    steps first, and needs no full Hessian if a sample's, or the penalty, confirms them. With
    hundreds of features it may hold a float32 copy of X for those. An l1 penalty and a sparse X
    are treated as in `linear.fit_elastic_net`.

    It has converged once the `last_change` is within `tolerance`, which means the same in any
    units and far into the tails. Otherwise it warns with ConvergenceWarning.

    Raises ValueError for invalid input, and without a penalty if no optimum exists: some plane has
    every row on its own side or on the plane, and not all of them on it. Raises it too where a far
    row, such as one of fill values, hides the others from float64.
    """
    rows = sparse.matrix("X", X)
    on_sizes, on_squares = validate.real("l1", l1, at_least=0), validate.real("l2", l2, at_least=0)
    stop = Stop.of(tolerance, max_iterations, progress)
    signs = signs_of(validate.vector("y", y, rows.shape[0]))
    if signs.min() == signs.max():
        raise ValueError(f"y must hold both classes, but every label is {int(signs[0] > 0)}")
    data = class_weighted(
        X, rows, (signs > 0).astype(np.int64), sample_weight, class_weight, fit_intercept
    )
    signs, (n, d) = signs[data.kept], data.X.shape
    wide = on_squares > 0 and d > max(n, _WIDE)
    if isinstance(rows, np.ndarray) and data.intercept and not on_sizes and not wide:
        return _fit_tall(_objective(data, signs, on_squares), on_squares, stop)
    found = minimise("logistic.fit", data, LogLoss(signs), stop, on_sizes, on_squares)
    (plane,) = found.planes
    return Model(plane.coef, plane.intercept, *found.outcome, plane)
