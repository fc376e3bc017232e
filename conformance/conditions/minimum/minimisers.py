"""Whether some minimiser extends a part of an answer.

The minimisers θ = (intercept, coef) are one point plus the design's null space, and every output
is linear in θ. The null space leaves some of the returned numbers free. Each of the others, less a
combination of the free ones, has one value at all minimisers, and is held to that.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from flint import fmpq_mat

from mlcanon.conformance.conditions.evidence import HELD, OPEN, Evidence, Outcome, broken
from mlcanon.conformance.conditions.minimum.rational import (
    dependence,
    exact,
    rounded,
    selection,
    with_ones,
)
from mlcanon.conformance.conditions.regions import Region, around
from mlcanon.spec.catalogue.penalised import Penalised
from mlcanon.spec.evaluation.oracle import evaluate
from mlcanon.spec.language.values import Array, Values

PARAMETERS = ("coef", "intercept")


@dataclass(frozen=True)
class Design:
    """The rows that have weight. The intercept's column is first, and 0 where there is none."""

    rows: Array
    y: Array
    weights: Array
    penalties: Array
    """For each of θ."""

    @classmethod
    def of(cls, model: Penalised, inputs: Values) -> "Design":
        kept = inputs["sample_weight"] > 0
        settings = model.has_intercept, model.intercept_l2, model.l2
        ones, on_intercept, l2 = (float(evaluate(one, inputs)) for one in settings)
        rows = with_ones(inputs["X"][kept])
        rows[:, 0] = ones
        penalties = np.append(on_intercept, np.full(inputs["d"], l2))
        return cls(rows, inputs["y"][kept], inputs["sample_weight"][kept], penalties)

    def with_penalty_rows(self) -> tuple[Array, Array, Array]:
        """The rows, targets and weights, with each penalty as the squared error of one more row."""
        held = self.penalties > 0
        rows = np.vstack([self.rows, np.eye(len(held))[held]])
        y = np.append(self.y, np.zeros(held.sum()))
        return rows, y, np.append(self.weights, self.penalties[held])


def independent(rows: Array) -> tuple[list[int], fmpq_mat]:
    """The columns that add to the rank, and the directions in which θ is free."""
    basis, _, null = dependence(exact(rows))
    if not rows[:, 0].any():  # an intercept that is left out is 0, and not free
        null *= selection(range(1, null.ncols()), null.ncols())
    return basis, null


@dataclass(frozen=True)
class Minimisers:
    point: fmpq_mat
    null: fmpq_mat
    """A basis of the null space, in columns. There may be none."""
    sizes: Array
    """How large each parameter is in the minimisers that solvers usually pick."""

    @property
    def unique(self) -> bool:
        return not self.null.ncols()

    def sizes_in(self, answer: Mapping[str, Array]) -> Array:
        """The sizes that rounding acts on. An answer may lie far out in the null space."""
        if self.unique or "coef" not in answer:
            return self.sizes
        own = np.abs(np.append(answer.get("intercept", 0), answer["coef"]))
        return np.asarray(np.maximum(self.sizes, own))


class Optimum(Protocol):
    """The minimum of one case, and how far from it a sound solver may end."""

    @property
    def design(self) -> Design: ...
    @property
    def minimisers(self) -> Minimisers: ...

    def allowance(self, evidence: Evidence, forms: fmpq_mat, sizes: Array, excuse: float) -> Array:
        """For forms·θ, in an answer of these sizes, which may add `excuse` of a form's scale."""

    def is_stationary(self, evidence: Evidence) -> Outcome: ...


@dataclass(frozen=True)
class Pinned:
    """The returned numbers that are not free: `mix`·(all of them) should be `forms`·θ."""

    got: Array
    positions: list[int]
    mix: Array
    forms: fmpq_mat
    errors: Array

    @property
    def expected(self) -> Array:
        """The right numbers, where the free ones are as returned."""
        right = self.got.flatten()
        right[self.positions] -= self.errors
        return right.reshape(self.got.shape)


def pin(minimisers: Minimisers, rows: Array, got: Array) -> Pinned:
    """For numbers that should be rows·θ."""
    forms = exact(rows)
    _, positions, relations = dependence((forms * minimisers.null).transpose())
    mix = relations.transpose()
    errors = mix * (exact(got.ravel()) - forms * minimisers.point)
    return Pinned(got, positions, rounded(mix), mix * forms, rounded(errors)[:, 0])


def parameter_rows(name: str, features: int) -> Array:
    """The rows that pick `intercept` or `coef` out of θ."""
    identity = np.eye(features + 1)
    return identity[:1] if name == "intercept" else identity[1:]


def returned_parameters(answer: Mapping[str, Array]) -> Array:
    return np.append(answer["intercept"], answer["coef"])


def _floor(evidence: Evidence) -> float:
    return evidence.precision.units * float(np.finfo(evidence.precision.dtype).tiny)


def shared(evidence: Evidence, optimum: Optimum, rows: Array, excuse: float) -> Region:
    """Those of rows·θ that have one value at all minimisers, as `extends` judges them."""
    minimisers, forms, reach = optimum.minimisers, exact(rows), evidence.precision.reach
    values, sizes = rounded(forms * minimisers.point)[:, 0], minimisers.sizes
    any_size = sizes if minimisers.unique or np.isinf(excuse) else np.full_like(sizes, np.inf)
    allowance = optimum.allowance(evidence, forms, any_size, excuse)
    allowance = allowance + reach * (np.abs(rows) @ sizes) + _floor(evidence)
    if not minimisers.unique:  # the answer's own size counts too
        allowance = (allowance + reach * np.abs(values)) / (1 - reach)
        allowance[rounded(forms * minimisers.null).any(axis=1)] = np.inf
    return around(values, allowance + np.spacing(np.abs(values)))


def extends(
    evidence: Evidence, optimum: Optimum, rows: Array, got: Array, excuse: float = np.inf
) -> Outcome:
    """Judge numbers that should be rows·θ."""
    minimisers = optimum.minimisers
    pinned = pin(minimisers, rows, got)
    if not pinned.positions:
        return OPEN
    own = np.abs(rows) @ minimisers.sizes + (0 if minimisers.unique else np.abs(got.ravel()))
    sizes = minimisers.sizes_in(evidence.answer)
    allowance = optimum.allowance(evidence, pinned.forms, sizes, excuse)
    allowance = allowance + evidence.precision.reach * (np.abs(pinned.mix) @ own) + _floor(evidence)
    values = rounded(pinned.forms * minimisers.point)[:, 0]
    sides = np.abs(pinned.errors), allowance
    if np.greater(*sides).any():
        if minimisers.unique:
            return broken(got, values.reshape(got.shape)).measured(lambda: sides)
        note = "The rank is deficient, so the expected values keep those that are free."
        return broken(got, pinned.expected, note).measured(lambda: sides)
    swallowed = values.any() and not (np.abs(values) > allowance).any()
    return OPEN if swallowed or not np.isfinite(allowance).all() else HELD.measured(lambda: sides)
