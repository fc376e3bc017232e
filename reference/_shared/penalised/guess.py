"""A first guess for a tall, dense and smooth fit, by quasi-Newton steps that read X once each.

The Hessian of a sample steers them. They are taken in plain floats, and nothing rests on them: the
compensated gradient confirms the guess, or shows that it is little worse than the start, or else it
is dropped. Newton's method goes on from any that is not confirmed.
"""

import math
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import TypeAlias

import numpy as np

from mlcanon.reference._core.types import Floats
from mlcanon.reference._shared.linear.design import Design
from mlcanon.reference._shared.penalised import sweep
from mlcanon.reference._shared.penalised.hessian import Hessian, Solve
from mlcanon.reference._shared.penalised.inverses import Inverses
from mlcanon.reference._shared.penalised.objective import Objective, Point

_Step: TypeAlias = tuple[Floats, Floats, bool]
"""θ, the step from it, and whether that leads far."""

# A fit with fewer products of an entry of X and a score takes no guess.
_LEAST_WORK = 1 << 15
# A sample has so many scores, and so many rows for each coefficient at least.
_SCORES, _ROWS = 1 << 15, 32
# The steps that limited-memory BFGS remembers, and all those that may be taken.
_MEMORY, _MOST_STEPS = 24, 96
# The steps must halve within so many.
_PATIENCE = 6
# A step that moves the scores by more than this, in the mean, renews the sample's Hessian.
_FAR = 0.25
# Plain floats serve for a goal of this size, and for steps of that.
_LEAST_GOAL, _SHORTEST = 1e-9, 1e-13
# Of the solve that gives the bound.
_ACCURACY = 1e-3


def _suits(objective: Objective, classes: int) -> bool:
    n, size = len(objective.weights), len(objective.l2)
    smooth = isinstance(objective.design, Design) and not objective.kinked.any()
    return smooth and n >= 2 * size and n * size * classes >= _LEAST_WORK


def _size(step: Floats) -> float:
    """No score moves by more, since no entry of A is above 1."""
    return float(np.abs(step).sum(axis=1).max())


class _Model:
    """The inverse Hessian of limited-memory BFGS. It holds for steps whose bend is within reach."""

    def __init__(self, solve: Solve, reach: float) -> None:
        self._solve, self._stretch, self.reach = solve, 1.0, reach
        self._memory: deque[tuple[Floats, Floats, float]] = deque(maxlen=_MEMORY)

    def step(self, gradient: Floats) -> Floats:
        slope, shares = -gradient, []
        for move, rise, bend in reversed(self._memory):
            shares.append(np.vdot(move, slope) / bend)
            slope -= shares[-1] * rise
        step = self._stretch * self._solve(slope)
        for move, rise, bend in self._memory:
            step += (shares.pop() - np.vdot(rise, step) / bend) * move
        return step

    def learn(self, move: Floats, rise: Floats) -> bool:
        """From a move and the gradient's rise along it. Gives whether the model still holds."""
        bend = float(np.vdot(move, rise))
        self._memory.append((move, rise, bend))
        self._stretch = float(bend / np.vdot(rise, self._solve(rise.copy())))
        return bend <= self.reach


class _Guess:
    def __init__(self, objective: Objective, classes: int) -> None:
        n, size = len(objective.weights), len(objective.l2)
        self._objective = objective
        # An odd stride does not follow alternating rows.
        self._stride = min(n // max(_SCORES // classes, _ROWS * size * math.isqrt(classes)), 63) | 1
        self._sample = objective.thinned(self._stride)
        self._inverses = [Inverses(self._sample, classes) for _ in range(classes)]
        self._face = np.ones((classes, size), bool)
        self._face[:, 0] = objective.intercept
        self._model: _Model | None = None

    def _hessian(self, high: Floats) -> Hessian | None:
        """That of the sample at these scores, unless its rank may differ from the whole one's."""
        sample = self._sample
        found = sample.loss.derivatives(sample.weights, high, np.zeros_like(high))
        hessian = Hessian(sample, found, self._inverses)
        return hessian if all(one.is_clear for one in hessian.inverses(self._face)) else None

    def _steps(self, objective: Objective, theta: Floats, gradient: Floats) -> Iterator[_Step]:
        """Each is yielded before it is tried. They end if they stop shrinking."""
        sizes = deque([np.inf], maxlen=_PATIENCE)
        while True:
            if not (model := self._model):
                if not (hessian := self._hessian(self._sample.scores(_paired(theta))[0])):
                    return
                reach = _FAR**2 * hessian.curvatures.sum()
                model = self._model = _Model(hessian.preconditioner(self._face), reach)
            step = model.step(gradient)
            if not (fall := -np.vdot(gradient, step)) > 0 or not _size(step) <= max(sizes) / 2:
                return
            sizes.append(_size(step))
            yield theta, step, bool(fall > model.reach)
            ahead = _gradient(objective, theta + step)
            while not (slope := np.vdot(ahead, step)) <= fall / 2:  # far beyond the lowest point
                length = np.fmax(fall / (fall + slope), 1 / 16)
                step, fall = length * step, length * fall
                if not _size(step) > _SHORTEST:
                    return
                ahead = _gradient(objective, theta + step)
            self._model = model if model.learn(step, ahead - gradient) else None
            theta, gradient = theta + step, ahead

    def _start(self, theta: Floats) -> tuple[Floats, Floats]:
        """Nearly the sample's optimum if that suits all the rows, or else θ. And the gradient."""
        if self._stride > 1:
            first, nearer = _gradient(self._sample, theta), theta
            for nearer, _, far in islice(self._steps(self._sample, theta, first), _PATIENCE):  # noqa: B007
                if not far:
                    break
            gradient = _gradient(self._objective, nearer)
            if np.vdot(gradient + first / 2, nearer - theta) <= 0:
                return nearer, gradient
        self._model = None
        return theta, _gradient(self._objective, theta)

    def improve(self, theta: Floats, goal: float) -> Floats:
        """θ in pairs, after the steps that are likely to bring it well within the goal."""
        aim, sizes = max(goal, _LEAST_GOAL) / (4 * self._stride), deque[float](maxlen=5)
        steps = self._steps(self._objective, *self._start(theta))
        for reached, step, _ in islice(steps, _MOST_STEPS):
            theta = reached
            sizes.append(_size(step))
            rate = (sizes[-1] / sizes[0]) ** (1 / len(sizes))
            if rate * max(sizes[-1], rate * list(sizes)[-2:][0]) <= aim:  # the next step's size
                return _paired(theta + step)
        return _paired(theta)

    def longest_change(self, point: Point) -> float:
        """A bound on that of Newton's step: leaving rows out only lowers the Hessian."""
        if self._stride == 1 or self._objective.loss.piecewise_quadratic:
            return np.inf
        if not (hessian := self._hessian(point.scores[0][:, :: self._stride])):
            return np.inf
        step, left = hessian.solve(point.gradient, self._face, _ACCURACY)
        return self._stride * _size(step) if left <= _ACCURACY else np.inf


def improved(objective: Objective, theta: Floats, goal: float) -> tuple[Point, float] | None:
    """A guess from θ, and a bound on the change that Newton's step would make there."""
    if not _suits(objective, len(theta)):
        return None
    guess = _Guess(objective, len(theta))
    pairs = guess.improve(theta, goal)
    point = objective.at(pairs, objective.scores(pairs))
    # The steps never saw the objective's value. By convexity, this slope bounds its rise.
    if not np.vdot(point.gradient, point.theta - theta) < np.abs(point.slopes).sum():
        return None
    return point, guess.longest_change(point)


def _gradient(objective: Objective, theta: Floats) -> Floats:
    assert isinstance(objective.design, Design)
    losses = sweep.gradient(objective.design, objective.loss, objective.weights, theta)
    return losses + objective.l2 * theta


def _paired(theta: Floats) -> Floats:
    return np.stack([theta, np.zeros_like(theta)], axis=1)
