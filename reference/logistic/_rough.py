"""The objective without compensation, and for many steps on a float32 copy of the features."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import reordering_kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference.logistic._newton import Objective, Point

Solve: TypeAlias = Callable[[Floats], Floats]
"""The product with the inverse of something like the Hessian."""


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
def _moments(X: Floats, centre: Floats, units: Floats, weights: Floats) -> Floats:
    """The weighted sums of each feature, and of its squares."""
    sums = np.zeros((2, len(centre)))
    for i in range(len(X)):
        for j in range(len(centre)):
            value = (X[i, j] - centre[j]) * units[j + 1]
            sums[0, j] += weights[i] * value
            sums[1, j] += weights[i] * value * value
    return sums


def about(means: Floats, diagonal: Floats) -> Solve:
    """The solve with a matrix that is diagonal once the features have lost these means."""

    def solve(gradient: Floats) -> Floats:
        step: Floats = (gradient - means * gradient[0]) / diagonal
        step[0] -= (means * step).sum()
        return step

    return solve


@dataclass(frozen=True, eq=False)
class Rough(Objective):
    """The design is [1, X − centre]·units. The gradient's error changes little with θ."""

    X: Floats
    centre: Floats
    units: Floats
    bias: Floats
    """What is added to the gradient to make up for that error. It is changed in place."""

    @classmethod
    def of(cls, exact: Objective, narrow: bool) -> "Rough":
        """A `narrow` one takes a pass over X to make, and then half the time for each."""
        design, (n, d) = exact.design, exact.design.X.shape
        X, centre, units = design.X, design.centre, np.append(1.0, design.scale)
        if narrow:
            X, centre, units = np.empty_like(X, np.float32), np.zeros(d), np.ones(d + 1)
            ones = np.broadcast_to(1.0, n)
            threads.over_blocks(lambda a, b: design.write(ones, None, slice(a, b), 1, X[a:b]), n, d)
        given = design, readonly(exact.signs), readonly(exact.weights), exact.penalty
        return cls(*given, readonly(X), centre, units, np.zeros(d + 1))

    def at(self, theta: Floats) -> Point:
        (n, d), scores, beta = self.X.shape, np.empty(len(self.X)), self.units * theta[0]

        def block(a: int, b: int) -> Floats:
            signs, weights = self.signs[a:b], self.weights[a:b]
            return _sweep(self.X[a:b], self.centre, signs, weights, beta, scores[a:b])

        pull = self.units * sum(threads.over_blocks(block, n, d + 32))
        return Point(theta, scores, pull + self.bias + self.penalty * theta[0])

    def diagonal(self, scores: Floats) -> tuple[Floats, Floats]:
        """The features' means under the curvatures, and the Hessian's diagonal about those."""
        weights = self.curvatures(scores)

        def block(a: int, b: int) -> Floats:
            return _moments(self.X[a:b], self.centre, self.units, weights[a:b])

        (sums, squares), total = np.sum(threads.over_blocks(block, *self.X.shape), 0), weights.sum()
        spreads = np.append(total, np.maximum(squares - sums * sums / total, 0.0))
        return np.append(0.0, sums / total), spreads + self.penalty
