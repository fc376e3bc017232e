"""Any model on a large case, under the rule of `iterative`.

A whole answer takes a few passes over the data, and no Hessian. For a part of one, let H be at most
the Hessian anywhere on the way from the minimiser. A subgradient within `slack` then leaves the
answer within Σ slackⱼ·√H⁻¹ⱼⱼ of it, in the norm of H.
"""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mlcanon.conformance.conditions.evidence import HELD, OPEN, Evidence, Outcome, broken
from mlcanon.conformance.conditions.minimum.design import MOST_PARAMETERS, Design
from mlcanon.conformance.conditions.minimum.iterative import LINEAR
from mlcanon.conformance.conditions.minimum.large.descent import in_units, minimiser
from mlcanon.conformance.conditions.minimum.large.landscape import Landscape, Spot
from mlcanon.conformance.conditions.minimum.large.vicinity import (
    Placed,
    Vicinity,
    excess_of,
    following,
    lengths_of,
)
from mlcanon.conformance.conditions.regions import Region, around
from mlcanon.spec.catalogue.penalised import Loss, Penalised
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.language.values import Array, Mask

# A Hessian with a diagonal of 1 hides an eigenvalue below the first in its rounding. That direction
# is null if it moves the scores by less than the second.
_FLAT, _STILL = 2.0**-38, 2.0**-34
_WIDENINGS = 6


class _Ellipsoid(NamedTuple):
    """Its radius aside."""

    loose: Mask
    """The parameters that are not held in a corner."""
    root: Array
    """H⁻¹ = root·rootᵀ."""
    null: Array
    """Orthonormal, for the parameters times their `units`."""
    units: Array


class Sloped(Vicinity):
    def __init__(self, design: Design, loss: Loss, returned: Array | None) -> None:
        self.design, self._loss, self._returned = design, loss, returned
        self._ellipsoid: _Ellipsoid | str = ""
        """Or why there is none, which is as costly to learn."""

    @cached_property
    def _land(self) -> Landscape:
        return Landscape(self.design, self._loss)

    @cached_property
    def _answer(self) -> Spot:
        assert self._returned is not None
        return self._land.at(self._land.shifted(self._returned, 1))

    def _allowed(self, phi: Array) -> Spot:
        least = np.where(np.isinf(self.design.low), 0, -np.inf)
        return self._land.at(np.where(self.design.movable, np.maximum(phi, least), 0.0))

    @cached_property
    def _nearly(self) -> Spot:
        start = self._land.at(np.zeros(len(self.design.owners)))
        if self._returned is not None:
            near = self._allowed(self._answer.phi)
            near = self._answer if np.array_equal(near.phi, self._answer.phi) else near
            with suppress(Undecided):
                is_close = not (np.abs(near.residual) / near.scale > 1 / 8).any()
                start = near if is_close else min(start, near, key=lambda one: one.objective)
        return minimiser(start, is_rough=True)

    @cached_property
    def _optimum(self) -> Spot:
        return minimiser(self._nearly)

    @property
    def slopes(self) -> Array:
        return self._optimum.slopes

    def _slack(self, evidence: Evidence, spot: Spot) -> Array:
        return evidence.precision.tolerance * spot.scale + self.reach(evidence) * spot.rounding

    # A whole answer

    @cached_property
    def _shortfall(self) -> tuple[Array | None, str]:
        """A minimiser, if one can be found, and what the answer loses."""
        answer = self._answer
        try:
            best = self._nearly
        except Undecided:
            step = np.nan_to_num(answer.residual / answer.stiffness)
            least = min(self._allowed(answer.phi - step / 4**t).objective for t in range(-2, 10))
            fall = answer.objective - least
            note = (
                f" The objective is {answer.objective:.6g}, and could fall by {fall:.3g} or more."
            )
            return None, note * (fall > 0)
        excess = answer.objective - best.objective
        return best.theta, f" {excess_of(answer.objective, best.objective, excess)}" * (excess > 0)

    def is_stationary(self, evidence: Evidence, model: Penalised) -> Outcome:
        answer, layout = self._answer, self.design.layout
        try:
            error, varies = np.abs(answer.residual), answer.scale > 0
            is_finite = bool(np.isfinite(error + answer.scale).all())
        except Undecided:
            is_finite = False
        if not is_finite:
            _ = self._land.at(np.zeros(len(answer.phi))).gradient  # raises if the data overflow
            return broken(self._returned, None, f"{layout} Their gradient overflows.")

        def sides() -> tuple[Array, Array]:
            return error, self._slack(evidence, answer)

        if (error <= evidence.precision.tolerance * answer.scale).all():
            return HELD.measured(sides)
        if np.less_equal(*sides()).all():
            if (self.reach(evidence) * answer.rounding <= answer.scale / 8)[varies].all():
                return HELD.measured(sides)
            # An absurdly large answer has no gradient to speak of, but it has a distance.
            if len(error) > MOST_PARAMETERS:
                return OPEN
            return self.extend(evidence, model, np.eye(len(error)), np.asarray(self._returned))
        share = (error[varies] / answer.scale[varies]).max(initial=0)
        right, loss = (None, "") if evidence.is_brief else self._shortfall
        note = f"{layout} The gradient is {share:.2g} of the size of its terms.{loss}"
        return broken(self._returned, right, note).measured(sides)

    # A part of one

    def _inverted(self, loose: Mask, hessian: Array) -> _Ellipsoid:
        block, units = in_units(hessian)
        values, directions = np.linalg.eigh(block[np.ix_(loose, loose)])
        every, is_flat = np.zeros((len(loose), len(values))), values < _FLAT
        every[loose] = directions
        # One mix of the flat directions shows whether any of them moves a score.
        mix = every[:, is_flat] @ np.cos(np.arange(is_flat.sum())) / units
        moves = self._land.scores(mix)
        terms = self._land.radii @ np.abs(self._land.grid(mix)).max(axis=1)
        if np.abs(moves - self.design.is_relative * moves[:, :1]).max() > _STILL * terms:
            raise Undecided("the objective is nearly flat in some direction")
        root = every[:, ~is_flat] / np.sqrt(values[~is_flat]) / units[:, None]
        return _Ellipsoid(loose, root, every[:, is_flat], units)

    def _contrasted(self, values: Array) -> Array:
        """Columns of parameters by feature and score, less the shift that no probability sees."""
        grid = np.empty((len(self._land.centre), self.design.count, values.shape[1]))
        grid[self.design.features, self.design.owners] = values
        return grid - grid.mean(axis=1, keepdims=True) if self.design.is_relative else grid

    def _lengths(self, root: Array, rows: Array) -> Array:
        """Of the forms of these centred rows' scores, in the norm of root·rootᵀ."""
        own = (np.linalg.qr(one, mode="r") for one in self._contrasted(root).transpose(1, 2, 0))
        return np.column_stack([lengths_of(rows @ np.transpose(triangle)) for triangle in own])

    def _radius(self, root: Array, slack: Array, *, of_scores: bool) -> float:
        """Without corners, a shift that the classes share is a problem of its own."""
        if of_scores and not self.design.has_corner.any():
            return float(self._land.flat(lengths_of(self._contrasted(root))) @ slack)
        return float(lengths_of(root) @ slack)

    def _drift(self, root: Array, slack: Array) -> Array:
        """How far each training score may be from the minimiser's."""
        lengths = self._lengths(root, self.design.rows - self._land.centre)
        return lengths * self._radius(root, slack, of_scores=True)

    def _around(self, evidence: Evidence) -> _Ellipsoid:
        """It is widened until twice its size frees no further parameter, and flattens no row.

        Loosening keeps it: another set of non-zero coefficients is not imprecise.
        """
        design, best, land = self.design, self._optimum, self._land
        strict = replace(evidence.precision, tolerance=evidence.precision.tie_tolerance)
        slack = self._slack(replace(evidence, precision=strict), best) + np.abs(best.residual)
        loose = design.movable & (~design.has_corner | (best.phi != 0))
        room = np.minimum(design.high + best.gradient, -best.gradient - design.low) - slack
        hessian, bends = land.hessian(best), best.bends
        for _ in range(_WIDENINGS):
            found = self._inverted(loose, hessian)
            give = found.units * self._radius(found.root, slack, of_scores=False)
            least = [bends] * 2
            if self._loss.has_pieces:
                drift = self._drift(found.root, slack)
                sides = ([land.bends(best.scores + s * drift) for s in (-t, t)] for t in (1, 2))
                least = [np.minimum.reduce([bends, *both]) for both in sides]
            if not ((design.movable & ~loose & (room <= give)).any() or (least[0] < bends).any()):
                return found
            loose, bends = loose | design.movable & (room <= 2 * give), least[1]
            hessian = land.hessian(best, bends) if self._loss.has_pieces else hessian
        raise Undecided("the tolerance leaves too many corners open")

    def _bounds(self, evidence: Evidence, *, of_scores: bool) -> tuple[_Ellipsoid, float, Array]:
        """With its radius, and how far each parameter may be off besides."""
        try:
            found = self._ellipsoid = self._ellipsoid or self._around(evidence)
        except Undecided as reason:
            found = self._ellipsoid = str(reason)
        if isinstance(found, str):
            raise Undecided(found)
        best, precision = self._optimum, evidence.precision
        slack = self._slack(evidence, best) + np.abs(best.residual)
        radius = self._radius(found.root, slack, of_scores=of_scores)
        if not self._loss.is_quadratic:
            drift = (1 + self.design.is_relative) * self._drift(found.root, slack).max()
            # The outer tolerance only tells imprecise from wrong, for which that bound will do.
            if not drift <= LINEAR and precision.tolerance < precision.outer_tolerance:
                raise Undecided("the curvatures may change too much")
            radius *= 1 + 2 * min(drift, LINEAR)
        besides = np.where(self.design.has_corner, slack / best.stiffness, 0)
        return found, radius, besides

    def placed(self, evidence: Evidence, forms: Array) -> Placed:
        found, radius, besides = self._bounds(evidence, of_scores=False)
        rounding = self.reach(evidence) * np.abs(forms) @ np.abs(self._optimum.theta)
        forms = self._land.centred(forms)
        allowance = lengths_of(forms @ found.root) * radius + np.abs(forms) @ besides + rounding
        free = following(forms / found.units, found.null)
        return Placed(forms @ self._optimum.phi, allowance, free)

    def scores(self, evidence: Evidence, rows: Array, excuse: float) -> Region:
        if not self.design.per_row:
            return super().scores(evidence, rows, excuse)
        # A ridge holds every coefficient, so only a shift of the intercepts is free.
        (found, radius, besides), land = self._bounds(evidence, of_scores=True), self._land
        if found.null.shape[1] > self.design.is_relative * self.design.ones:
            raise Undecided("the ridge is lost in rounding")
        rounding = self.reach(evidence) * np.abs(rows) @ np.abs(land.grid(self._optimum.theta))
        rows = rows - land.centre
        allowance = self._lengths(found.root, rows) * radius + np.abs(rows) @ land.grid(besides)
        return around(rows @ land.grid(self._optimum.phi), allowance + rounding)
