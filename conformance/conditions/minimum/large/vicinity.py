"""Where a sound solver may end on a large case, and whether some numbers are from there."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from mlcanon.conformance.conditions.evidence import HELD, OPEN, Evidence, Outcome, broken
from mlcanon.conformance.conditions.minimum.design import Design
from mlcanon.conformance.conditions.minimum.minimisers import underflow
from mlcanon.conformance.conditions.regions import Region, around
from mlcanon.spec.catalogue.penalised import Penalised
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.evaluation.array_oracle import growth
from mlcanon.spec.language.values import Array

# Below this share of a form's length, its part in a null direction is the judge's own rounding.
_NO_PART = 2.0**-30
_MOST_CELLS = 2**26


class Placed(NamedTuple):
    """Some linear forms of θ."""

    values: Array
    """At one minimiser."""
    allowance: Array
    free: Array
    """How each follows the null directions, along a last axis."""
    drift: Array | float = 0.0
    """What a move of 1 along one of those may add to the allowance, since rounding tilts them."""


def lengths_of(rows: Array) -> Array:
    return np.asarray(np.sqrt(np.einsum("...j,...j->...", rows, rows)))


def following(forms: Array, null: Array) -> Array:
    """`Placed.free`, where the null space has orthonormal columns in the forms' units."""
    if len(forms) * null.shape[1] > _MOST_CELLS:
        raise Undecided("there are too many null directions")
    parts = forms @ null
    return np.asarray(parts * (lengths_of(parts) > _NO_PART * lengths_of(forms))[:, None])


def excess_of(objective: float, least: float, excess: float) -> str:
    share = f", or {excess / least:.2g} of it" if least > 0 else ""
    return f"The objective is {objective:.6g}: above its minimum by {excess:.3g}{share}."


class Vicinity(ABC):
    """What `Minimisers` is to a small case. Nothing is solved until it is needed."""

    design: Design

    @abstractmethod
    def is_stationary(self, evidence: Evidence, model: Penalised) -> Outcome: ...

    @abstractmethod
    def placed(self, evidence: Evidence, forms: Array) -> Placed: ...

    @property
    def slopes(self) -> Array:
        """Those of the rows' losses, where there is no closed form."""
        raise NotImplementedError

    def reach(self, evidence: Evidence) -> float:
        """What rounding may do to a sum over the rows."""
        return evidence.precision.reach * float(growth(len(self.design.y)))

    def scores(self, evidence: Evidence, rows: Array, excuse: float) -> Region:
        values, allowance, free, _ = self.placed(evidence, rows)
        return around(values, np.where(free.any(axis=-1), np.inf, allowance))

    def extend(
        self, evidence: Evidence, model: Penalised, rows: Array, got: Array, excuse: float = np.inf
    ) -> Outcome:
        """Judge numbers that should be rows·θ, less what a move in the null space explains."""
        values, allowance, free, drift = self.placed(evidence, rows)
        allowance = allowance + self.reach(evidence) * np.abs(got.ravel()) + underflow(evidence)
        if not np.isfinite(allowance).all():
            return OPEN
        errors, loose = got.ravel() - values, free.any(axis=1)
        if loose.any():
            if excuse == np.inf:  # only parameters are excused by their own size
                move = np.linalg.lstsq(free[loose], errors[loose], rcond=None)[0]
                allowance += drift * np.abs(move).sum()
            units = allowance[loose]
            basis = np.linalg.qr(free[loose] / units[:, None])[0]
            errors[loose] -= units * (basis @ (basis.T @ (errors[loose] / units)))
            allowance[loose] *= 1 + np.abs(basis) @ np.abs(basis).sum(axis=0)
            loose &= basis.shape[0] == basis.shape[1]
        sides = np.abs(errors), allowance
        if not np.less_equal(*sides).all():
            return broken(got, got - errors.reshape(got.shape)).measured(lambda: sides)
        tells = ~loose & ((np.abs(values) > allowance) | (not values.any()))
        return HELD.measured(lambda: sides) if tells.any() else OPEN
