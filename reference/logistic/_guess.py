"""A first guess for a large fit, from steps that read X once and need no Hessian of all its rows.

The guess is made in plain floating point, and nothing rests on it. `confirmed` accepts it by the
compensated gradient, or else Newton's method goes on from it.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TypeAlias

import numpy as np
from numpy.linalg import norm

from mlcanon.reference._core import threads
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import reordering_kernel
from mlcanon.reference._core.progress import Progress
from mlcanon.reference._core.types import Floats
from mlcanon.reference._shared.linear.compensated import paired
from mlcanon.reference._shared.linear.qr import Factor
from mlcanon.reference.logistic._newton import Iterate, Objective, Point, newton, relative_change

Solve: TypeAlias = Callable[[Floats], Floats]
"""The product with the inverse of something like the Hessian."""

# Rows for each coefficient: in a sample whose optimum is the start, and at least in one whose
# Hessian steers the steps or confirms their end.
_STARTING_ROWS, _STEERING_ROWS, _CONFIRMING_ROWS = 64, 32, 2
_SAMPLE_STEPS = 12
# After a change this small, the Hessian is nearly that of the optimum.
_NEAR = 0.1
# The steps that limited-memory BFGS remembers, and the change at which rounding may stop it.
_MEMORY, _LEAST_CHANGE = 12, 1e-13


@dataclass(frozen=True, eq=False)
class Sample:
    """The Hessian as every so-manyth row estimates it, with the scores that those rows had."""

    stride: int
    scores: Floats
    factor: Factor

    def longest_step(self, point: Point) -> Floats:
        """A step no shorter than Newton's, in the Hessian's norm.

        Leaving rows out only lowers the Hessian, and a score that moves by Δ changes its row's
        curvature by e^Δ at most.
        """
        drift = np.abs(point.scores[:: self.stride] - self.scores).max()
        return self.factor.solve(point.gradient) * float(self.stride * np.exp(drift))


@reordering_kernel
def _sweep(
    X: Floats, centre: Floats, signs: Floats, weights: Floats, beta: Floats, scores: Floats
) -> Floats:
    """Fill in the scores [1, X − centre]·β, and return the gradient of the losses in β.

    The quarters of X advance together, since memory serves four streams faster than one.
    """
    n, d = X.shape
    gradient, pulls = np.zeros(d + 1), np.empty(4)
    quarter, last = (n + 3) // 4, n - 1
    for i in range(quarter):
        x0, x1 = X[i], X[min(i + quarter, last)]
        x2, x3 = X[min(i + 2 * quarter, last)], X[min(i + 3 * quarter, last)]
        z0 = z1 = z2 = z3 = beta[0]
        for j in range(d):
            c, b = centre[j], beta[j + 1]
            z0, z1 = z0 + (x0[j] - c) * b, z1 + (x1[j] - c) * b
            z2, z3 = z2 + (x2[j] - c) * b, z3 + (x3[j] - c) * b
        for k, z in enumerate((z0, z1, z2, z3)):
            row, pulls[k] = i + k * quarter, 0.0
            if row < n:
                scores[row], odds = z, math.exp(min(signs[row] * z, 700.0))
                pulls[k] = -signs[row] * weights[row] / (1.0 + odds)
        p0, p1, p2, p3 = pulls
        gradient[0] += p0 + p1 + p2 + p3
        for j in range(d):
            c = centre[j]
            gradient[j + 1] += (
                p0 * (x0[j] - c) + p1 * (x1[j] - c) + p2 * (x2[j] - c) + p3 * (x3[j] - c)
            )
    return gradient


@reordering_kernel
def _squares(X: Floats, centre: Floats, scale: Floats, weights: Floats) -> Floats:
    """The weighted sum of squares of each feature."""
    sums = np.zeros(len(centre))
    for i in range(len(X)):
        for j in range(len(centre)):
            value = (X[i, j] - centre[j]) * scale[j]
            sums[j] += weights[i] * (value * value)
    return sums


class _Rough(Objective):
    """The objective without compensation, which takes a quarter of the time."""

    def at(self, theta: Floats) -> Point:
        n, d = self.design.X.shape
        scores, units = np.empty(n), np.append(1.0, self.design.scale)

        def block(start: int, stop: int) -> Floats:
            rows = slice(start, stop)
            X, centre = self.design.block(rows)[0], readonly(self.design.centre)
            signs, weights = readonly(self.signs[rows]), readonly(self.weights[rows])
            return _sweep(X, centre, signs, weights, readonly(beta), scores[rows])

        beta = units * theta[0]
        gradient = np.sum(threads.over_blocks(block, n, d + 32), axis=0)
        return Point(theta, scores, units * gradient + self.penalty * theta[0])

    def diagonal(self, score: float) -> Solve:
        """The solve with the Hessian's diagonal, where every row has this score."""

        def block(start: int, stop: int) -> Floats:
            rows = slice(start, stop)
            return _squares(
                self.design.block(rows)[0],
                self.design.centre,
                self.design.scale,
                readonly(self.weights[rows]),
            )

        squares = np.sum(threads.over_blocks(block, *self.design.X.shape), axis=0)
        curvature = math.exp(-abs(score)) / (1 + math.exp(-abs(score))) ** 2
        diagonal = curvature * np.append(self.weights.sum(), squares) + self.penalty
        return lambda gradient: gradient / diagonal


def _well_conditioned(factor: Factor) -> bool:
    """Whether Cholesky has served. Otherwise all the rows may give another rank than a sample."""
    return factor.rounding > 0


def _start(rough: _Rough, theta: Floats) -> tuple[Point, Solve] | None:
    """The optimum of a sample and its Hessian, or else the constant θ and the diagonal."""
    stride = len(rough.signs) // (_STARTING_ROWS * max(theta.shape[1], 32))
    if stride >= 4:
        sample = rough.thinned(stride | 1)  # an odd stride does not follow alternating rows
        for point, change, factor in islice(newton(sample, sample.at(theta)), _SAMPLE_STEPS):
            if not _well_conditioned(factor):
                break
            if change <= _NEAR:
                warm = rough.at(point.theta)
                # Rows that the sample has missed may lie far on the wrong side.
                if (rough.signs * warm.scores).min() > -20:
                    return warm, factor.solve
                break
    # With no penalty, the steps could stray in directions that dependent features leave open.
    return (rough.at(theta), rough.diagonal(theta[0, 0])) if rough.penalty[1:].all() else None


def _quasi_newton(
    rough: _Rough, point: Point, solve: Solve
) -> Iterator[tuple[Point, float, Floats]]:
    """The iterates of limited-memory BFGS, each with its relative change and its step."""
    memory: deque[tuple[Floats, Floats, float]] = deque(maxlen=_MEMORY)
    stretch = 1.0
    while True:
        slope, shares = -point.gradient, []
        for move, rise, bend in reversed(memory):
            shares.append(move @ slope / bend)
            slope -= shares[-1] * rise
        step = stretch * solve(slope)
        for move, rise, bend in memory:
            step += (shares.pop() - rise @ step / bend) * move
        ahead = rough.at(paired(point.theta[0] + step))
        changes = ahead.scores - point.scores
        if ahead.gradient @ step > -(point.gradient @ step) / 2:  # far beyond the lowest point
            ahead = rough.advance(point, step)[0]
        yield ahead, relative_change(ahead, step, changes), step
        move, rise = ahead.theta[0] - point.theta[0], ahead.gradient - point.gradient
        point, bend = ahead, float(move @ rise)
        if not bend > 0:
            return
        memory.append((move, rise, bend))
        stretch = float(bend / (rise @ solve(rise)))


def guess(
    objective: Objective, theta: Floats, goal: float, most: int, report: Progress
) -> tuple[Floats, int, Sample | None]:
    """A better θ than this constant, the steps to it, and a sample that is likely to confirm it."""
    rough = _Rough(objective.design, objective.signs, objective.weights, objective.penalty)
    extreme = np.abs(np.log10(objective.design.scale)).max() > 200  # a sweep might overflow
    if extreme or (start := _start(rough, theta)) is None:
        return theta, 0, None
    n, size = len(objective.signs), theta.shape[1]
    # This sample's Hessian costs a few passes over X, and Newton's method about `budget` of them.
    stride, budget = min(max(size // 32, 3), n // (_CONFIRMING_ROWS * size)) | 1, 24 + size // 8
    theta, iterates, steps, sample = start[0].theta, _quasi_newton(rough, *start), 0, None
    while steps < most and (iterate := next(iterates, None)):
        point, change, step = iterate
        if not _LEAST_CHANGE < change <= 16 * 1e-12 ** (steps / budget):
            break
        theta, steps = point.theta, steps + 1
        report.update(steps, f"change {change:.1e}")
        if sample is None and change <= _NEAR:
            scores = point.scores[::stride].copy()
            sample = Sample(stride, scores, rough.thinned(stride).hessian(scores))
            if not _well_conditioned(sample.factor):
                return theta, steps, None
            if stride == 1 or n // stride >= _STEERING_ROWS * size:
                iterates = _quasi_newton(rough, point, sample.factor.solve)
        # The longest step is likely to move the scores as far for its length as this one has.
        if sample and 2 * change * norm(sample.longest_step(point)) <= goal * norm(step):
            break
    return theta, steps, sample


def confirmed(objective: Objective, point: Point, sample: Sample, goal: float) -> Iterate | None:
    """The point, if the change that the sample's longest step would make meets the goal."""
    step = sample.longest_step(point)
    change = relative_change(point, step, objective.design.values(paired(step)))
    return (point, change, sample.factor) if change <= goal else None
