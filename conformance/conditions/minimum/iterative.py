"""How far from a model's minimisers a solver's tolerance can lead.

A whole answer has a subgradient within the tolerance times the size of the gradient's terms. A part
of one lies no farther from a minimiser than such a subgradient can put it, by the Hessian's
inverse. Gradients are taken about the rows' centre, where no offset cancels.

A solver may leave a tiny number where a corner holds the minimiser at 0. So a parameter counts as
0 while it moves no score by more than the tolerance.
"""

from dataclasses import replace
from functools import cache

import numpy as np
from flint import arb_mat, fmpq, fmpq_mat
from sympy import Expr

from mlcanon.conformance.conditions.evidence import HELD, Evidence, Outcome, broken
from mlcanon.conformance.conditions.minimum.design import Design
from mlcanon.conformance.conditions.minimum.minimisers import Minimisers
from mlcanon.conformance.conditions.minimum.newton import (
    BITS,
    Balls,
    Surface,
    balls,
    entries,
    matrix,
    minimiser,
)
from mlcanon.conformance.conditions.minimum.rational import exact, rounded
from mlcanon.spec.catalogue.penalised import Loss, Penalised, squared_error
from mlcanon.spec.evaluation.arithmetic import Undecided, working_at
from mlcanon.spec.evaluation.tolerance import Precision
from mlcanon.spec.language.nodes import Each, Indicator, Is
from mlcanon.spec.language.symbols import array, d, j, u
from mlcanon.spec.language.values import Array, Mask

# Each slope counts as at least this share of a large one. Solvers stop on an absolute gradient, and
# without a floor no such rule would do on classes that are far apart, or on a close fit.
LEAST_SLOPE = 2.0**-5
# Scores that may be off by more than this change the curvatures too much for the Hessian to bound.
LINEAR = 0.5
# A parameter that moves the scores by less than this is what Newton's method has left of a 0.
_NOISE = 2.0**-90


def _rational(values: Balls) -> fmpq_mat:
    parts = (value.man_exp() for value in values)
    return fmpq_mat([[fmpq(mantissa) * fmpq(2) ** int(exponent)] for mantissa, exponent in parts])


def _floats(values: arb_mat) -> Array:
    return entries(values).astype(float)


class Optimum:
    """One minimiser, with what does not depend on the tolerance."""

    @working_at(BITS)
    def __init__(self, design: Design, loss: Loss) -> None:
        rows, weights, ones = design.rows, design.weights, design.rows[0, 0]
        self.design, self.surface = design, Surface(design, loss)
        spread = ones * np.ptp(design.y) or np.abs(design.y).max()
        unit = float(spread or 1) if loss == squared_error else 1.0
        theta = minimiser(self.surface, unit)
        self.scores = self.surface.scores(theta)
        self.gradient = self.surface.gradient(theta).astype(float)
        self.slopes = self.surface.derivative(1, self.scores).astype(float)
        self.bends = self.surface.derivative(2, self.scores)
        self._bends = np.abs(self.bends.astype(float))
        # A large slope is 1 for labels, and for other targets what a large change of score makes.
        self._large = np.ones(1) if design.y.dtype.kind == "i" else unit * self._bends[:, 0]

        is_level_free = ones * (not design.has_corner[0])
        self.centre = is_level_free * (rows[0] + np.average(rows - rows[0], 0, weights))
        # A penalty on the intercept holds the score at x = 0, as a row of that weight would.
        self.centre *= weights.sum() / (weights.sum() + design.penalties[0])
        self.centre[0] = 0
        uncentre = np.eye(len(theta))
        uncentre[design.owners, np.arange(len(theta))] -= self.centre[design.features]
        self.uncentre = arb_mat(uncentre.tolist())
        """From the parameters about the centre to θ."""

        mass = (weights @ np.maximum(abs(self.slopes), LEAST_SLOPE * self._large))[design.owners]
        radii = np.abs(rows - self.centre).max(axis=0)[design.features]
        terms = [mass * radii, np.sqrt(mass * unit * design.penalties), design.high]
        self.scale: Array = np.hypot.reduce(terms)
        """The size of the gradient's terms. A constant column has none but the penalty's."""
        self.scale = np.where(design.has_corner & (self.scale == 0), mass, self.scale)
        self.stiffness = self.scale / mass * self.scale / unit
        """It makes a gradient of `scale` from a parameter that moves the scores by a unit."""
        is_noise = np.abs(theta.astype(float)) * self.stiffness < _NOISE * self.scale
        self.point = _rational(theta * ~is_noise)
        self._near: dict[Precision, Near] = {}

    def slack(self, precision: Precision, sizes: Array) -> Array:
        """The gradient of a sound answer. Rounding moves each score, each mean and each feature."""
        design, weights = self.design, self.design.weights[:, None]
        scores = (np.abs(design.scoring(design.rows)) @ sizes).reshape(len(weights), -1, 1)
        moved = weights * (self._large + (self._bends @ scores)[:, :, 0])
        by_score = moved.T @ np.abs(design.rows - self.centre)
        by_feature = (weights * np.abs(self.slopes)).T @ np.abs(design.rows)
        rounding = (by_score + by_feature)[design.owners, design.features]
        return np.asarray(precision.tolerance * self.scale + precision.reach * rounding)

    def near(self, precision: Precision) -> "Near":
        """Loosening keeps it: another set of non-zero coefficients is not imprecise."""
        precision = replace(precision, tolerance=precision.tie_tolerance)
        if precision not in self._near:
            self._near[precision] = Near(self, precision)
        return self._near[precision]


@cache
def _gradient(model: Penalised) -> Expr:
    by_intercept, by_coef = model.gradient(array("centre")[j])
    by_intercept += (1 - model.has_intercept) * model.plane.elements[1]  # it must then be 0
    element = Is(u, 0) * by_intercept + Indicator(u > 0) * Each(by_coef, j < d)[u - 1]
    return Each(element, *model.plane.classes, u < d + 1)


class Near(Minimisers):
    """The minimisers, as far as one precision tells them apart.

    A parameter is loose if it has no corner, or if the gradient may be strong enough to pull it out
    of its corner. Where a parameter or a row may be on either side of a corner, the Hessian is not
    known, but it is at least that of the loose parameters and the rows that surely bend.
    """

    @working_at(BITS)
    def __init__(self, optimum: Optimum, precision: Precision) -> None:
        design, self._optimum = optimum.design, optimum
        self.design, self.point, self.slopes = design, optimum.point, optimum.slopes
        self.sizes = np.abs(rounded(self.point))[:, 0]
        slack, corners = optimum.slack(precision, self.sizes), design.has_corner
        loose, bends = design.movable & (~corners | (self.sizes > 0)), optimum.bends
        self._is_sure, self.signs = True, np.zeros(len(loose))
        while True:
            hessian = self._invert(loose, bends)
            if not (corners.any() or optimum.surface.loss.has_pieces):
                return
            give = slack + self._spread(hessian, slack)
            up = ~(design.high + optimum.gradient > give)
            down = ~(-optimum.gradient - design.low > give)
            self.signs = corners * (1.0 * up - down)
            wider = loose | corners & (up | down)
            small = self.sizes <= self._spread(optimum.uncentre, slack)
            sure_bends, may_cross = self._bends_within(slack, bends)
            is_sure = not (may_cross or (corners & wider & small).any())
            has_flattened = (sure_bends < bends).any()
            if (wider == loose).all() and not has_flattened and is_sure >= self._is_sure:
                return
            loose, bends, self._is_sure = wider, sure_bends, is_sure and self._is_sure

    def _invert(self, loose: Mask, bends: Balls) -> arb_mat:
        """Set the null space and the inverse, and give the Hessian. Both are about the centre."""
        optimum, corners = self._optimum, self.design.has_corner
        in_turn = np.argsort(corners * (1 + (self.sizes == 0)), kind="stable")
        basis, self.null = self.design.independent(in_turn[loose[in_turn]].tolist())
        hessian = matrix(optimum.surface.hessian(bends))
        hessian = optimum.uncentre.transpose() * hessian * optimum.uncentre
        block, identity = entries(hessian)[np.ix_(basis, basis)], np.eye(len(basis))
        own = matrix(block).solve(matrix(balls(identity)), algorithm="approx", nonstop=True)
        held = np.divide(1, optimum.stiffness, out=np.zeros(len(loose)), where=corners)
        inverse = balls(np.diag(held))
        inverse[np.ix_(basis, basis)] = entries(own)
        self._inverse, self._reaches = matrix(inverse), inverse.diagonal().astype(float) ** 0.5
        return hessian

    def _bends_within(self, slack: Array, bends: Balls) -> tuple[Balls, bool]:
        """The least as far as the scores may move, and whether that leaves some row's piece."""
        optimum = self._optimum
        if not optimum.surface.loss.has_pieces:
            return bends, False
        drift = np.fmin(self._moves(self.design.scoring(self.design.rows), slack), 2.0**64)
        below, above = (
            optimum.surface.derivative(2, optimum.scores + side * drift) for side in (-1, 1)
        )
        return np.minimum(bends, np.minimum(below, above)), bool((below != above).any())

    def _spread(self, forms: arb_mat, slack: Array) -> Array:
        """How far forms of the centred parameters move. NaN or infinite if nothing bounds it."""
        gains = forms * self._inverse
        if self._is_sure:
            return np.asarray(np.abs(_floats(gains)) @ slack)
        # By Cauchy and Schwarz, in a norm that holds for any greater Hessian and fewer parameters.
        lengths = np.abs((entries(gains) * entries(forms)).sum(axis=1).astype(float)) ** 0.5
        return np.asarray(lengths * (self._reaches @ slack))

    def _moves(self, rows: Array, slack: Array) -> Array:
        return self._spread(arb_mat(rows.tolist()) * self._optimum.uncentre, slack)

    @working_at(BITS)
    def allowance(self, evidence: Evidence, forms: fmpq_mat, sizes: Array, excuse: float) -> Array:
        optimum, precision, design = self._optimum, evidence.precision, self.design
        slack = optimum.slack(precision, sizes)
        if np.isfinite(excuse):
            slack = np.fmin(slack, optimum.slack(precision, self.sizes) + excuse * optimum.scale)
        linear = self._spread(arb_mat(forms) * optimum.uncentre, slack)
        if not optimum.surface.loss.is_quadratic:
            drift = self._moves(design.contrasting(design.rows), slack).max()
            # The outer tolerance only tells imprecise from wrong, for which that bound will do.
            if not drift <= LINEAR and precision.tolerance < precision.outer_tolerance:
                return np.full(forms.nrows(), np.inf)
            linear = linear * (1 + 2 * min(drift, LINEAR))
        return np.where(np.isnan(linear), np.inf, linear)

    def is_stationary(self, evidence: Evidence, model: Penalised) -> Outcome:
        optimum, design, scale = self._optimum, self.design, self._optimum.scale
        got, varies = design.returned(evidence.answer, model), scale > 0

        def placed(values: Array) -> Array:
            return np.asarray(values.reshape(design.count, -1)[design.owners, design.features])

        # An absurdly large answer has no gradient to speak of, but it has a distance.
        try:
            found = evidence.expect(_gradient(model), centre=optimum.centre[1:])
        except Undecided:
            return self.extend(evidence, model, np.eye(len(got)), got)
        gradient, slack = placed(found.value), evidence.precision.tolerance * scale
        nearest = np.clip(optimum.stiffness * got - gradient, design.low, design.high)
        error = np.abs(gradient + np.where(design.has_corner, nearest, 0))

        def sides() -> tuple[Array, Array]:
            return error, slack + placed(found.allowance)

        for rounding in map(placed, found.allowances()):
            if (error <= slack + rounding).all():
                if not (rounding <= scale / 8)[varies].all():
                    return self.extend(evidence, model, np.eye(len(got)), got)
                return HELD.measured(sides)
        *_, right = self.pin(exact(np.eye(len(got))), got)
        share = (error[varies] / scale[varies]).max(initial=0)
        note = f"{design.layout} The gradient is {share:.2g} of the size of its terms."
        right = right if self.has_right_signs(right) else rounded(self.point)[:, 0]
        return broken(got, right, note).measured(sides)
