"""A first guess for a large fit, from steps that read X once and need few Hessians or none.

The guess is made in plain floating point, and nothing rests on it. `confirmed` accepts it by the
compensated gradient, or else Newton's method goes on from it, if it is little worse than the start.
"""

from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import scipy
from numpy.linalg import norm

from mlcanon.reference._core.progress import Progress
from mlcanon.reference._core.types import Floats
from mlcanon.reference._shared.linear.compensated import add, paired
from mlcanon.reference.logistic._newton import Objective, Point, newton, relative_change
from mlcanon.reference.logistic._rough import Rough, Solve, about

# Rows for each coefficient: in a sample whose optimum is the start, and at least in one whose
# Hessian steers the steps or confirms their end.
_STARTING_ROWS, _STEERING_ROWS, _CONFIRMING_ROWS = 64, 32, 2
_SAMPLE_STEPS = 12
# A Hessian of all the rows costs about a pass over X for every half so many coefficients.
_SAMPLED = 64
# After the first change the Hessian is nearly that of the optimum, and after the second so is the
# error that float32 leaves in the gradient.
_NEAR, _NEARER = 0.1, 1e-5
# The steps that limited-memory BFGS remembers, and the change at which rounding may stop it.
_MEMORY, _LEAST_CHANGE = 12, 1e-14


@dataclass(frozen=True, eq=False)
class Floor:
    """A matrix that is at most `stride` times the Hessian where every so-manyth row has `scores`.

    It is the Hessian as those rows estimate it, or the penalty's alone.
    """

    stride: int
    scores: Floats
    solve: Solve

    def longest_step(self, point: Point) -> Floats:
        """A step no shorter than Newton's, in the Hessian's norm.

        A score that moves by Δ changes its row's curvature by e^Δ at most.
        """
        drift = np.abs(point.scores[:: self.stride] - self.scores).max()
        return self.solve(point.gradient) * float(self.stride * np.exp(drift))


class _QuasiNewton:
    """Limited-memory BFGS. Its two loops over the remembered steps are triangular solves."""

    def __init__(self, rough: Rough, point: Point, solve: Solve) -> None:
        self._rough, self.point, self._solve, self._stretch = rough, point, solve, 1.0
        self._moves = self._rises = np.empty((0, len(point.gradient)))

    def direction(self) -> Floats:
        moves, rises, slope = self._moves, self._rises, -self.point.gradient
        if not len(moves):
            return self._solve(slope)
        bends = moves @ rises.T
        shares = scipy.linalg.blas.dtrsv(bends, moves @ slope)
        step = self._stretch * self._solve(slope - shares @ rises)
        rest = bends.diagonal() * shares - rises @ step
        return np.asarray(step + scipy.linalg.blas.dtrsv(bends, rest, trans=1) @ moves)

    def advance(self) -> tuple[Floats, float]:
        """Take a step. Give it and its relative change, which is NaN after a breakdown."""
        point, step = self.point, self.direction()
        ahead = self._rough.at(paired(point.theta[0] + step))
        changes = ahead.scores - point.scores
        if ahead.gradient @ step > -(point.gradient @ step) / 2:  # far beyond the lowest point
            ahead = self._rough.searched(point, step, changes)
        move, rise = ahead.theta[0] - point.theta[0], ahead.gradient - point.gradient
        self.point, self._stretch = ahead, float(move @ rise / (rise @ self._solve(rise)))
        self._moves = np.concatenate((self._moves[1 - _MEMORY :], move[None]))
        self._rises = np.concatenate((self._rises[1 - _MEMORY :], rise[None]))
        return step, relative_change(ahead, step, changes) if self._stretch > 0 else np.nan


def _start(rough: Rough, theta: Floats) -> tuple[Point, Solve] | None:
    """The optimum of a sample and its Hessian, or the constant θ and its Hessian or diagonal."""
    stride = len(rough.signs) // (_STARTING_ROWS * max(theta.shape[1], 32))
    if stride >= 4:
        sample = rough.thinned(stride | 1)  # an odd stride does not follow alternating rows
        for point, change, factor in islice(newton(sample, sample.at(theta)), _SAMPLE_STEPS):
            if not factor.rounding:  # after QR, all the rows may give another rank than a sample
                break
            if change <= _NEAR:
                return rough.at(point.theta), factor.solve
    point = rough.at(theta)
    if not rough.costly:
        first = rough.by_cholesky(point.scores)
        return (point, first.solve) if first else None
    # With no penalty, the steps could stray in directions that dependent features leave open.
    return (point, about(*rough.diagonal(point.scores))) if rough.penalty[1:].all() else None


def _sampling(objective: Objective) -> tuple[int, bool]:
    """The stride of a sample whose Hessian costs a few passes over X, and whether it can steer."""
    n, size = len(objective.signs), len(objective.penalty)
    stride = min(size // _SAMPLED, n // (_CONFIRMING_ROWS * size)) | 1
    return stride, stride == 1 or n // stride >= _STEERING_ROWS * size


def _floor(rough: Rough, scores: Floats, goal: float) -> tuple[Floor, Solve | None] | None:
    """What can confirm an optimum near these scores, and any better solve to steer by."""
    stride, steers = _sampling(rough)
    if not steers:
        means, diagonal = rough.diagonal(scores)
        least = np.append(diagonal[0], rough.penalty[1:])
        if (16 * _LEAST_CHANGE * diagonal <= goal * least).all():
            return Floor(1, scores, about(means, least)), None
    if not (factor := rough.thinned(stride).by_cholesky(scores[::stride])):
        return None
    return Floor(stride, scores[::stride], factor.solve), factor.solve if steers else None


def guess(
    objective: Objective, theta: Floats, goal: float, most: int, report: Progress
) -> tuple[Floats, int, float | None]:
    """A better θ than this constant, the steps to it, and its last change if it is confirmed."""
    narrow = not _sampling(objective)[1]
    rough, steps, floor = Rough.of(objective, narrow), 0, None
    if (start := _start(rough, theta)) is None:
        return theta, 0, None
    # Newton's method costs about as much as so many steps.
    search, theta, budget = _QuasiNewton(rough, *start), start[0].theta, 32 + theta.shape[1] // 6
    while steps < most:
        step, change = search.advance()
        if not _LEAST_CHANGE < change <= 16 * 1e-12 ** (steps / budget):
            break
        point, theta, steps = search.point, search.point.theta, steps + 1
        report.update(steps, f"change {change:.1e}")
        if change > _NEAR:
            continue
        if floor is None:
            if (found := _floor(rough, point.scores, goal)) is None:
                break
            floor, search = found[0], _QuasiNewton(rough, point, found[1]) if found[1] else search
        # The longest step is likely to move the scores as far for its length as this one has.
        ready = 2 * change * norm(floor.longest_step(point)) <= goal * norm(step)
        if ready or (narrow and change <= _NEARER and not rough.bias.any()):
            exact = objective.at(theta)
            rough.bias[:] += exact.gradient - point.gradient
            search.point = replace(point, gradient=exact.gradient)
            if ready and (change := confirmed(objective, exact, floor)) <= goal:
                return add(theta, paired(search.direction())), steps, change  # that takes no pass
    return theta, steps, None


def confirmed(objective: Objective, point: Point, floor: Floor) -> float:
    """The change that the longest step would make."""
    step = floor.longest_step(point)
    return relative_change(point, step, objective.design.values(paired(step)))
