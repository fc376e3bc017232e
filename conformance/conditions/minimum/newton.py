"""One minimiser of any model, by Newton's method with the statement's own derivatives.

Each step goes to the minimum of the loss's parabola plus the penalty, corners included. All is
done in the midpoints of balls, with so many bits that no offset or conditioning of a case matters.
"""

import math
from functools import cache
from typing import Any

import numpy as np
from flint import arb, arb_mat
from sympy import Expr

from mlcanon.conformance.conditions.minimum.design import Design
from mlcanon.spec.catalogue.penalised import Loss
from mlcanon.spec.evaluation.arithmetic import ZERO, Exact, Undecided, working_at
from mlcanon.spec.evaluation.codegen import Compiled, compiled
from mlcanon.spec.language.nodes import Each
from mlcanon.spec.language.symbols import K, i, k, n, u
from mlcanon.spec.language.values import Array

Balls = np.ndarray[Any, np.dtype[Any]]
BITS, _MOST_STEPS, _MOST_HALVINGS = 320, 400, 80
# Newton's method ends with a step that moves no score by more than this, and leaves its square.
_LAST_CHANGE = 2.0**-50
# This share is added to the Hessian's diagonal. Along dependent columns a step is then so long
# that it ends at the nearest corner. A pull below the second share of its terms is only noise.
_DAMPING, _NOISE = 2.0**-200, 2.0**-150


def balls(values: Array) -> Balls:
    return np.fromiter(map(arb, values.ravel().tolist()), object).reshape(values.shape)


def matrix(values: Balls) -> arb_mat:
    """A vector becomes a column."""
    return arb_mat(len(values), math.prod(values.shape[1:]), values.ravel().tolist())


def entries(values: arb_mat) -> Balls:
    return np.fromiter(values.mid().entries(), object).reshape(values.nrows(), values.ncols())


def _times(left: arb_mat, vector: Balls) -> Balls:
    return entries(left * matrix(vector))[:, 0]


def _largest(values: Balls) -> float:
    return float(np.abs(values.astype(float)).max())


@cache
def _compiled(derivative: Expr, class_axes: int) -> Compiled:
    return compiled(Each(derivative, i < n, *(k < K, u < K)[:class_axes]))


class Surface:
    """The objective without its corners. Use it at BITS."""

    def __init__(self, design: Design, loss: Loss) -> None:
        self.design, self.loss = design, loss
        self._forms = arb_mat(design.scoring(design.rows).tolist())
        self._transposed, self._weights = self._forms.transpose(), balls(design.weights)[:, None]
        self._weighted = (self._weights * balls(design.rows))[:, None, design.features]
        self._data = {name: np.asarray(value).tolist() for name, value in design.data.items()}

    def scores(self, theta: Balls) -> Balls:
        return _times(self._forms, theta)

    def derivative(self, order: int, scores: Balls) -> Balls:
        """Each row's, with an axis of its scores for each order."""
        design = self.design
        run = _compiled((self.loss.slope, self.loss.bend)[order - 1], order * len(design.per_row))
        z = scores.reshape(-1, *design.per_row).tolist()
        found = run(Exact(), {**self._data, "n": len(z), "K": design.count, "z": z})
        return np.array(found, dtype=object).reshape(-1, *[design.count] * order)

    def gradient(self, theta: Balls) -> Balls:
        pulls = self._weights * self.derivative(1, self.scores(theta))
        return np.asarray(_times(self._transposed, pulls.ravel()) + theta * self.design.penalties)

    def hessian(self, bends: Balls) -> Balls:
        bent = bends[:, :, self.design.owners] * self._weighted
        hessian = entries(self._transposed * matrix(bent.reshape(-1, bent.shape[-1])))
        hessian[np.diag_indices_from(hessian)] += self.design.penalties
        return hessian


def _lowest(design: Design, smooth: list[int], start: Balls, slope: Balls, hessian: Balls) -> Balls:
    """The minimum of a parabola about `start`, plus the corners' terms, by active sets."""
    corners, (low, high) = np.flatnonzero(design.has_corner).tolist(), (design.low, design.high)
    hessian[np.diag_indices_from(hessian)] = [
        (one + one * _DAMPING).mid() if one > 0 else arb(1) for one in hessian.diagonal()
    ]
    whole, point, pull = matrix(hessian), start.copy(), slope
    sides = {one: 1 if start[one] > 0 else -1 for one in corners if not start[one].is_zero()}
    for _ in range(_MOST_STEPS):
        active, move = [*smooth, *sides], np.full(len(start), ZERO)
        tilt = [0.0] * len(smooth) + [side * high[one] for one, side in sides.items()]
        block = matrix(hessian[np.ix_(active, active)])
        right = matrix(-(pull[active] + np.array(tilt)))
        move[active] = entries(block.solve(right, algorithm="approx", nonstop=True))[:, 0]
        crossing = {
            one: (-point[one] / move[one]).mid()
            for one, side in sides.items()
            if side * (point[one] + move[one]) < 0
        }
        first = min(crossing, key=crossing.__getitem__, default=None)
        point = entries(matrix(point + move * (1 if first is None else crossing[first])))[:, 0]
        if not corners:
            return point
        if first is not None:
            point[first] = ZERO
            del sides[first]
        pull = slope + _times(whole, point - start)
        if first is None:
            terms = np.abs(hessian.astype(float)) @ np.abs((point - start).astype(float))
            excess = np.maximum((-pull - high).astype(float), (pull + low).astype(float))
            excess -= _NOISE * (terms + np.abs(slope.astype(float)) + high)
            waiting = [one for one in corners if one not in sides and excess[one] > 0]
            if not waiting:
                return point
            entering = max(waiting, key=excess.__getitem__)
            sides[entering] = 1 if pull[entering] < 0 else -1
    raise Undecided("the active set has not settled")


@working_at(BITS)
def minimiser(surface: Surface, unit: float) -> Balls:
    """`unit` is what counts as a large change of a score."""
    design, is_curved = surface.design, not surface.loss.is_quadratic
    smooth, _ = design.independent(np.flatnonzero(design.movable & ~design.has_corner).tolist())
    theta = np.full(len(design.owners), ZERO)
    gradient = surface.gradient(theta)
    for _ in range(_MOST_STEPS):
        scores = surface.scores(theta)
        hessian = surface.hessian(surface.derivative(2, scores))
        target = _lowest(design, smooth, theta, gradient, hessian)
        step = target - theta
        change = _largest(surface.scores(step))
        if change <= _LAST_CHANGE * unit:
            return target
        if not np.isfinite(change):
            break
        # By convexity, the corners' terms rise along the step no faster than this.
        rise = (abs(target) - abs(theta)) @ design.high
        level = -(gradient @ step + rise) * _LAST_CHANGE
        # Where every row is in a tail, the parabola's minimum is absurdly far off.
        share = min(1, (16 + _largest(scores)) / change) if is_curved else 1
        # A step descends if the slope at its end does, or if it changes no curvature by much.
        for _ in range(_MOST_HALVINGS):
            moved = target if share == 1 else entries(matrix(theta + step * share))[:, 0]
            gradient = surface.gradient(moved)
            if (is_curved and share * change <= 0.5) or gradient @ step + rise <= level:
                break
            share /= 2
        theta = moved
    raise Undecided("Newton's method has not converged")
