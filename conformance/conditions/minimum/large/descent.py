"""One minimiser of a large case, by the method of `newton` in float64."""

from collections.abc import Iterator

import numpy as np

from mlcanon.conformance.conditions.minimum.design import Design
from mlcanon.conformance.conditions.minimum.large.landscape import Spot
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.language.values import Array

_MOST_STEPS, _MOST_HALVINGS, _MOST_WORK = 60, 60, 2e10
_DAMPING, _NOISE = 2.0**-42, 2.0**-40
# The greatest change of a score after which a Hessian serves again, and that which ends the steps.
_SMALL_CHANGE, _LAST_CHANGE = 2.0**-6, 2.0**-30


def in_units(hessian: Array) -> tuple[Array, Array]:
    """With a diagonal of 1 or 0, and the roots of the diagonal that it had."""
    if not np.isfinite(hessian).all():
        raise Undecided("the Hessian overflows float64")
    units = np.sqrt(np.where(hessian.diagonal() > 0, hessian.diagonal(), 1))
    return hessian / units / units[:, None], units


def _lowest(design: Design, start: Array, slope: Array, hessian: Array) -> Array:
    """The minimum of a parabola about `start`, plus the corners' terms, by active sets.

    Several parameters leave their corners at once. At least one of them then moves the right way.
    """
    hessian, units = in_units(hessian)
    hessian[np.diag_indices_from(hessian)] += _DAMPING
    start, slope, low, high = start * units, slope / units, design.low / units, design.high / units
    corners, point, work = design.has_corner, start.copy(), 0.0
    sides = corners * np.sign(start)
    while work < _MOST_WORK:
        active, move = design.movable & (~corners | (sides != 0)), np.zeros(len(start))
        pull = slope + hessian @ (point - start) + sides * high
        move[active] = -np.linalg.solve(hessian[np.ix_(active, active)], pull[active])
        work += float(active.sum()) ** 3 + _MOST_WORK / 2000
        if (crossing := sides * (point + move) < 0).any():
            reaches = np.where(crossing, -point / np.where(crossing, move, 1), np.inf)
            point += reaches.min() * move
            point[reaches == reaches.min()] = sides[reaches == reaches.min()] = 0
            continue
        point += move
        pull = slope + hessian @ (point - start)
        noise = _NOISE * (np.abs(hessian) @ np.abs(point - start) + np.abs(slope) + high)
        excess = np.where(corners & ~active, np.maximum(-pull - high, pull + low) - noise, 0)
        if not (excess > 0).any():
            return np.asarray(point / units)
        entering = np.argsort(-excess)[: min(np.count_nonzero(excess > 0), 1 + active.sum() // 2)]
        sides[entering] = -np.sign(pull[entering])
    raise Undecided("the active set has not settled")


def steps(spot: Spot, stale: float = _SMALL_CHANGE) -> Iterator[tuple[Spot, Array]]:
    """Each iterate, with how Newton's whole step toward it would have moved the scores.

    A Hessian serves again after a step that moved none by more than `stale`, if the steps shrink.
    """
    land, design, loss = spot.landscape, spot.landscape.design, spot.landscape.loss
    hessian, change = land.hessian(spot), np.inf
    for _ in range(_MOST_STEPS):
        ahead = land.at(_lowest(design, spot.phi, spot.gradient, hessian))
        step, moves = ahead.phi - spot.phi, ahead.scores - spot.scores
        moves -= loss.is_relative * moves[:, :1]
        before, change = change, np.abs(moves).max()
        # By convexity, the corners' terms rise along the step no faster than this.
        rise = (np.abs(ahead.phi) - np.abs(spot.phi)) @ design.high
        share = 1 if loss.is_quadratic else min(1, (16 + np.abs(spot.scores).max()) / (change or 1))
        safe = _LAST_CHANGE if loss.has_pieces else np.inf if loss.is_quadratic else 0.5
        for _ in range(_MOST_HALVINGS):
            ahead = ahead if share == 1 else land.at(spot.phi + share * step)
            if share * change <= safe or ahead.gradient @ step + rise <= 0:
                break
            if ahead.objective < spot.objective + share * (spot.gradient @ step + rise) / 4:
                break
            share /= 2
        yield (spot := ahead), moves
        if change > min(stale, before / 4) and (loss.has_pieces or not loss.is_quadratic):
            hessian = land.hessian(spot)


def minimiser(start: Spot, *, is_rough: bool = False) -> Spot:
    """Callers allow for the `residual` that is left. A rough one has about four digits."""
    before, last = np.inf, _SMALL_CHANGE / 4 if is_rough else _LAST_CHANGE
    for spot, moves in steps(start, 1 if is_rough else _SMALL_CHANGE):
        change = np.abs(moves).max() / start.landscape.unit
        if change <= last or before / 2 < change < _LAST_CHANGE**0.5:
            return spot
        before = change
    raise Undecided("Newton's method has not converged")
