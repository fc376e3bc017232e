"""An active-set method, which ends at the exact optimum however ill-conditioned the problem is.

It keeps a basis of affinely independent rows whose residuals are equal: they lie on the margin.
Every other multiplier rests, at a bound or wherever SMO left it. The row that violates most moves,
and the basis moves with it so as to stay on the margin, until the row reaches the margin and joins
or reaches its bound. A member that reaches a bound first leaves. No step divides by a small
curvature without a bound to stop it, so a singular kernel matrix needs no regularisation.

In a regression a row keeps to one side of 0 while it moves, and its toll counts in its residual.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol, TypeAlias

import numpy as np

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference.svm._dual import OVERFLOW, Dual, moved

Box: TypeAlias = tuple[Floats, Floats]


class Unbounded(Exception):
    """The dual rises for ever along some direction: the classes' hulls meet, to within rounding."""


@dataclass(frozen=True)
class Direction:
    """A change of beta[rows] that sums to zero, and the multiple of it that is best."""

    rows: Ints
    change: Floats
    best: float
    effect: Floats  # what the space needs in order to follow the change


class Space(Protocol):
    """The algebra of the basis, whose first member is the reference for all differences."""

    basis: Ints

    def excess(self, beta: Floats) -> tuple[Floats, Floats]:
        """Each residual minus the reference's, and the rounding error of that."""

    def newton(self, excess: Floats) -> Direction:
        """The change of the basis that makes its residuals equal."""

    def approach(self, j: int, sign: float, tolls: Floats) -> Direction:
        """A unit change of row j, which comes last, that keeps the basis's residuals equal."""

    def follow(self, direction: Direction, step: float) -> None:
        """Update the residuals for this step."""

    def add(self, direction: Direction) -> None:
        """Let the row that has approached join the basis."""

    def drop(self, position: int) -> None:
        """Remove a member, which is not the only one."""

    def restart(self, rows: Ints) -> None:
        """Make an independent subset of these rows the basis."""


def balanced(change: Floats) -> Floats:
    """The change, preceded by the reference's share, which makes the sum zero."""
    return np.concatenate(([-change.sum()], change))


@kernel
def _worst(
    excess: Floats, noise: Floats, beta: Floats, lower: Floats, upper: Floats, basis: Ints
) -> tuple[int, bool]:
    """The resting row that violates most beyond its noise, or −1; and whether the basis is off."""
    off = False
    for i in basis:
        off |= abs(excess[i]) > noise[i]
        noise[i] = math.inf
    worst, largest = -1, 0.0
    for i in range(beta.size):
        size = abs(excess[i])
        if size > largest and size > noise[i]:  # noqa: SIM102  the rare test comes second
            if beta[i] < upper[i] if excess[i] > 0 else beta[i] > lower[i]:
                worst, largest = i, size
    return worst, off


@kernel
def _advance(
    beta: Floats, lower: Floats, upper: Floats, rows: Ints, change: Floats, step: float
) -> tuple[float, int]:
    """Move by `step` or to the first bound. Give the step, and the position that blocks or −1."""
    blocker = -1
    for p in range(rows.size):
        i = rows[p]
        if change[p] != 0:
            room = ((upper[i] if change[p] > 0 else lower[i]) - beta[i]) / change[p]
            if room < step:
                step, blocker = room, p
    if step < math.inf:
        for p in range(rows.size):
            i = rows[p]
            amount = step * change[p]
            beta[i] = moved(beta[i], amount, lower[i], upper[i])
            if p == blocker:
                beta[i] = upper[i] if change[p] > 0 else lower[i]
    return step, blocker


def _take(box: Box, space: Space, beta: Floats, direction: Direction) -> int:
    if not np.isfinite(direction.change).all():
        raise ValueError(OVERFLOW)
    step, blocker = _advance(beta, *box, direction.rows, direction.change, direction.best)
    if step == math.inf:
        raise Unbounded
    space.follow(direction, step)
    return blocker


def _enter(
    box: Box, space: Space, beta: Floats, j: int, sign: float, tolls: Floats
) -> Iterator[None]:
    while True:
        direction = space.approach(j, sign, tolls)
        blocker = _take(box, space, beta, direction)
        members = direction.rows.size - 1
        if blocker < 0:
            space.add(direction)
        elif blocker < members == 1:
            space.restart(direction.rows[1:])
        elif blocker < members:
            space.drop(blocker)
            yield
            continue
        yield
        return


def _charge(epsilon: float, basis: Ints, beta: Floats, excess: Floats, tolls: Floats) -> None:
    """Give each resting row the toll of the side that it is on or drawn to. Subtract all."""
    members = tolls[basis]
    tolls[:] = np.copysign(epsilon, np.where(beta == 0, excess + members[0], beta))
    tolls[basis] = members
    excess -= tolls - members[0]


def pivots(dual: Dual, space: Space, beta: Floats) -> Iterator[None]:
    """Improve beta in place, and yield after each step. Raises Unbounded.

    It ends when no violation can be told from rounding.
    """
    free = dual.free(beta)
    space.restart(free if free.size else np.argmin(dual.diagonal, keepdims=True).astype(np.int64))
    corrections, tolls = 0, np.where(beta < 0, -dual.epsilon, dual.epsilon)
    while True:
        excess, noise = space.excess(beta)
        if dual.epsilon:
            _charge(dual.epsilon, space.basis, beta, excess, tolls)
        box = dual.box(tolls)
        j, off = _worst(excess, noise, beta, *box, space.basis)
        # Two Newton steps remove all that can be removed; more would only stir the rounding.
        if off and corrections < 2:
            blocker = _take(box, space, beta, space.newton(excess))
            corrections += 1
            if blocker >= 0:
                space.drop(blocker)
                corrections = 0
            yield
        elif j >= 0:
            yield from _enter(box, space, beta, j, math.copysign(1.0, excess[j]), tolls)
            corrections = 0
        else:
            return
