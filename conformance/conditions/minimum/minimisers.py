"""Whether some minimiser extends a part of an answer.

The minimisers θ are one point plus the design's null space, and every output is linear in θ. The
null space leaves some of the returned numbers free. Each of the others, less a combination of the
free ones, has one value at all minimisers, and is held to that. Under a lasso or a bound, the free
ones must also leave each parameter on its own side of 0.
"""

from abc import ABC, abstractmethod

import numpy as np
from flint import fmpq_mat

from mlcanon.conformance.conditions.evidence import HELD, OPEN, Evidence, Outcome, broken
from mlcanon.conformance.conditions.minimum.design import Design
from mlcanon.conformance.conditions.minimum.rational import (
    dependence,
    exact,
    is_feasible,
    rounded,
    selection,
)
from mlcanon.conformance.conditions.regions import Region, around
from mlcanon.spec.catalogue.penalised import Penalised
from mlcanon.spec.language.values import Array

_SIDES = "No minimiser has these values: they would take a coefficient across 0. One is shown."


def underflow(evidence: Evidence) -> float:
    return evidence.precision.units * float(np.finfo(evidence.precision.dtype).tiny)


class Minimisers(ABC):
    """Those of one case, and how far from them a sound solver may end."""

    design: Design
    point: fmpq_mat
    null: fmpq_mat
    """A basis of the null space, in columns. There may be none."""
    signs: Array
    """The side of 0 that each parameter keeps to, or 0 for either."""
    sizes: Array
    """How large each parameter is in the minimisers that solvers usually pick."""
    slopes: Array
    """Those of the rows' losses, where there is no closed form."""

    @abstractmethod
    def allowance(self, evidence: Evidence, forms: fmpq_mat, sizes: Array, excuse: float) -> Array:
        """For forms·θ, in an answer of these sizes, which may add `excuse` of a form's scale."""

    @abstractmethod
    def is_stationary(self, evidence: Evidence, model: Penalised) -> Outcome: ...

    @property
    def unique(self) -> bool:
        return not self.null.ncols()

    def has_right_signs(self, theta: Array) -> bool:
        return bool((self.signs * theta >= 0).all())

    def pin(self, forms: fmpq_mat, got: Array) -> tuple[fmpq_mat, Array, Array]:
        """For numbers that should be forms·θ.

        It gives the mixes of them that no minimiser changes, the errors of those, and the right
        numbers where the free ones are as returned.
        """
        _, positions, relations = dependence((forms * self.null).transpose())
        mix, returned = relations.transpose(), exact(got.ravel())
        errors = mix * (returned - forms * self.point)
        right = rounded(returned - selection(positions, got.size) * errors)
        return mix, rounded(errors)[:, 0], right.reshape(got.shape)

    def shared(self, evidence: Evidence, rows: Array, excuse: float) -> Region:
        """Those of rows·θ that have one value at all minimisers, as `extend` judges them."""
        forms, reach, sizes = exact(rows), evidence.precision.reach, self.sizes
        values = rounded(forms * self.point)[:, 0]
        any_size = sizes if self.unique or np.isinf(excuse) else np.full_like(sizes, np.inf)
        allowance = self.allowance(evidence, forms, any_size, excuse)
        allowance = allowance + reach * (np.abs(rows) @ sizes) + underflow(evidence)
        if not self.unique:  # the answer's own size counts too
            allowance = (allowance + reach * np.abs(values)) / (1 - reach)
            allowance[rounded(forms * self.null).any(axis=1)] = np.inf
        return around(values, allowance + np.spacing(np.abs(values)))

    def scores(self, evidence: Evidence, rows: Array, excuse: float) -> Region:
        """Those of these rows, but for any shift that a row's classes share."""
        return self.shared(evidence, self.design.contrasting(rows), excuse)

    def _keeps_sides(self, evidence: Evidence, rows: Array, got: Array, sizes: Array) -> bool:
        """Whether some move in the null space gives the free numbers, and keeps to the signs."""
        if self.unique or not self.signs.any():
            return True
        free = dependence((exact(rows) * self.null).transpose())[0]
        sided = np.diag(self.signs)[self.signs != 0]
        # Each of these forms must be at least its bound, less its allowance.
        rows = np.vstack([rows[free], -rows[free], sided])
        bounds = np.hstack([got.ravel()[free], -got.ravel()[free], np.zeros(len(sided))])
        forms, terms = exact(rows), np.abs(rows) @ sizes + np.abs(bounds)
        allowance = self.allowance(evidence, forms, sizes, np.inf) + underflow(evidence)
        allowance = allowance + evidence.precision.reach * terms
        if not np.isfinite(allowance).all():
            return True
        return is_feasible(forms * self.null, exact(bounds) - exact(allowance) - forms * self.point)

    def extend(
        self, evidence: Evidence, model: Penalised, rows: Array, got: Array, excuse: float = np.inf
    ) -> Outcome:
        """Judge numbers that should be rows·θ."""
        mix, errors, right = self.pin(forms := exact(rows), got)
        sizes, any_one = self.sizes, rounded(forms * self.point).reshape(got.shape)
        terms = np.abs(rows) @ sizes + (0 if self.unique else np.abs(got.ravel()))
        # An answer may lie far out in the null space.
        if not self.unique and model.plane.coef.name in evidence.answer:
            sizes = np.maximum(sizes, np.abs(self.design.returned(evidence.answer, model)))
        if not self._keeps_sides(evidence, rows, got, sizes):
            return broken(got, any_one, _SIDES)
        if not len(errors):
            return OPEN
        forms, rounding = mix * forms, evidence.precision.reach * (np.abs(rounded(mix)) @ terms)
        allowance = self.allowance(evidence, forms, sizes, excuse) + rounding + underflow(evidence)
        sides = np.abs(errors), allowance
        if np.greater(*sides).any():
            note = "There are many minimisers, so the expected values keep those that are free."
            return broken(got, right, "" if self.unique else note).measured(lambda: sides)
        values = np.abs(rounded(forms * self.point)[:, 0])
        swallowed = values.any() and not (values > allowance).any()
        return (
            OPEN if swallowed or not np.isfinite(allowance).all() else HELD.measured(lambda: sides)
        )
