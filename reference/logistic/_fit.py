"""Fitting logistic regression by Newton's method with a line search."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from mlcanon.reference import ConvergenceWarning
from mlcanon.reference._core import validate
from mlcanon.reference._core.frozen import Frozen
from mlcanon.reference._core.progress import Progress
from mlcanon.reference._core.sigmoid import squash
from mlcanon.reference._core.types import Floats, Ints, Matrix, Real, Vector, Whole
from mlcanon.reference.linear._design import Plane, standardised, weighted_rows
from mlcanon.reference.linear._qr import Factor
from mlcanon.reference.logistic._formulas import signs_of
from mlcanon.reference.logistic._objective import Objective, Point
from mlcanon.reference.logistic._separation import separated_rows

# A large fit starts from a sample with about this many rows for each coefficient.
_SAMPLE_ROWS = 128
_SAMPLE_STEPS, _SAMPLE_TOLERANCE = 12, 0.05
# A costly Hessian serves while the steps shrink fast, until some score has moved this far.
_STALE = 1.0
# Steps between searches for a separating plane, and without progress before rounding is blamed.
_PATIENCE = 6
_HIDDEN = 20.0


@dataclass(frozen=True, eq=False)
class Model(Frozen):
    """P(y = 1) = σ(`intercept` + x·`coef`).

    `last_change` is the most by which the last of the `iterations` moved a training row's score,
    relative to 1 + |score|, or the coefficients likewise, in units of their features' ranges.
    """

    coef: Floats
    intercept: float
    converged: bool
    iterations: int
    last_change: float
    _plane: Plane = field(repr=False)

    def decision(self, query: Matrix) -> Floats:
        """The score of each row: the log-odds of class 1."""
        return self._plane.at(query, "a score")

    def probabilities(self, query: Matrix) -> Floats:
        """The probabilities of classes 0 and 1, m×2. Each keeps its digits, however small."""
        scores = self.decision(query)
        return np.column_stack([squash(-scores), squash(scores)])

    def labels(self, query: Matrix) -> Ints:
        """The likelier class of each row; 0 on a tie."""
        return (self.decision(query) > 0).astype(np.int64)


def _newton(objective: Objective, point: Point) -> Iterator[tuple[Point, float, Factor]]:
    """Each iterate, with the relative change that Newton's step asked for, and its Hessian."""
    drift, change = math.inf, math.inf
    while True:
        if drift > _STALE:
            factor, anchor = objective.hessian(point.scores), point.scores
        step = -factor.step(factor.whiten(point.gradient))
        point, changes = objective.advance(point, step)
        in_scores = (np.abs(changes) / (1 + np.abs(point.scores))).max()
        in_theta = np.abs(step).max() / (1 + np.abs(point.theta[0]).max())
        before, change = change, float(max(in_scores, in_theta))
        serves = objective.costly and change < before / 8
        drift = float(np.abs(point.scores - anchor).max()) if serves else math.inf
        yield point, change, factor


def _start(objective: Objective) -> Point:
    """The optimum of a sample, if the data are many and it has one; else the best constant."""
    theta = np.zeros((2, len(objective.penalty)))
    zeros, ones = (objective.weights[objective.signs == sign].sum() for sign in (-1, 1))
    theta[0, 0] = math.log(ones) - math.log(zeros)
    stride = len(objective.signs) // (_SAMPLE_ROWS * max(theta.shape[1], 16))
    if stride >= 4:
        sample = objective.thinned(stride | 1)  # an odd stride does not follow alternating rows
        iterates = _newton(sample, sample.at(theta))
        for _, (point, change, factor) in zip(range(_SAMPLE_STEPS), iterates, strict=False):
            if factor.basis is not None:
                break
            if change <= _SAMPLE_TOLERANCE:
                warm = objective.at(point.theta)
                # Rows that the sample has missed may lie far on the wrong side.
                if (objective.signs * warm.scores).min() > -20:
                    return warm
                break
    return objective.at(theta)


def _refuse_separable(objective: Objective, point: Point) -> None:
    if count := separated_rows(objective, point):
        n = len(objective.signs)
        how = (
            "a plane separates the classes"
            if count == n
            else f"the classes are quasi-separable: a plane has {count} of the {n} rows strictly "
            "on their own side, and passes through the rest to within rounding"
        )
        raise ValueError(
            f"no optimum exists with l2=0, because {how}. The loss keeps falling as the "
            "coefficients grow: set l2 above 0"
        )


def _objective(X: Matrix, y: Vector, l2: float, sample_weight: Vector | None) -> Objective:
    rows = validate.matrix("X", X, scan=False)
    signs = signs_of(validate.vector("y", y, len(rows)))
    if signs.min() == signs.max():
        raise ValueError(f"y must hold both classes, but every label is {int(signs[0] > 0)}")
    weights = validate.sample_weight(sample_weight, len(rows))
    rows, signs, weights, factor = weighted_rows(rows, signs, weights)
    if signs.min() == signs.max():
        raise ValueError(f"sample_weight must leave class {int(signs[0] < 0)} some weight")
    root = math.sqrt(l2) * math.sqrt(factor)
    design = standardised("X", rows, weights, least_reach=root)
    return Objective(design, signs, weights, np.append(0.0, (root * design.scale) ** 2))


def fit(
    X: Matrix,
    y: Vector,
    l2: Real = 1.0,
    sample_weight: Vector | None = None,
    *,
    tolerance: Real = 1e-9,
    max_iterations: Whole = 500,
    progress: bool = False,
) -> Model:
    """Minimise Σ weightᵢ·lossᵢ + ½·l2·‖coef‖², for labels 0 and 1. The intercept is free.

    So l2 is 1/C, and l2=0 is maximum likelihood, where dependent features are treated as in
    `linear.fit`. A step costs O(nd), and O(nd² + d³) if it renews the Hessian.

    It has converged once the `last_change` is within `tolerance`, which means the same in any
    units and far into the tails. Otherwise it warns with ConvergenceWarning.

    Raises ValueError for invalid input, and with l2=0 if no optimum exists: some plane has every
    row on its own side or on the plane, and not all of them on it.
    """
    strength = validate.real("l2", l2, at_least=0)
    goal = validate.real("tolerance", tolerance, at_least=0)
    most = validate.whole("max_iterations", max_iterations, at_least=1)
    objective = _objective(X, y, strength, sample_weight)
    rank, least, idle = 0, math.inf, 0
    with Progress("logistic.fit", enabled=progress) as report:
        for steps, (point, change, factor) in enumerate(_newton(objective, _start(objective)), 1):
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
    if not converged:
        advice = "raise max_iterations" if steps == most else "rounding allows no more here"
        cause = (
            f"the last change was {change:.1e}, above tolerance={goal:g}: {advice}"
            if factor.rank == rank
            else "the objective is flat to within rounding in some direction: raise l2"
        )
        message = f"logistic.fit stopped after {steps} steps, and {cause}"
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    plane = Plane.of(objective.design, point.theta)
    return Model(plane.coef, plane.intercept, converged, steps, change, plane)
