"""Whether some minimiser extends a part of an answer.

The minimisers θ = (intercept, coef) are one point plus the design's null space, and every output
is linear in θ. The null space leaves some of the returned numbers free. Each of the others, less a
combination of the free ones, has one value at all minimisers, and is held to that.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from flint import fmpq_mat

from mlcanon.spec.catalogue.conditions import HELD, OPEN, Evidence, Outcome, broken
from mlcanon.spec.language.values import Array
from mlcanon.spec.linear.exact import dependence, exact, rounded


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


def extends(
    evidence: Evidence,
    minimisers: Minimisers,
    rows: Array,
    got: Array,
    sizes: Array,
    allowed: Callable[[fmpq_mat], Array],
) -> Outcome:
    """Judge numbers that should be rows·θ. `allowed` bounds the errors of pinned forms in θ."""
    pinned, precision = pin(minimisers, rows, got), evidence.precision
    if not pinned.positions:
        return OPEN
    own = np.abs(rows) @ sizes + (0 if minimisers.unique else np.abs(got.ravel()))
    floor = precision.units * float(np.finfo(precision.dtype).tiny)
    allowance = allowed(pinned.forms) + precision.reach * (np.abs(pinned.mix) @ own) + floor
    values = rounded(pinned.forms * minimisers.point)[:, 0]
    sides = np.abs(pinned.errors), allowance
    if np.greater(*sides).any():
        if minimisers.unique:
            return broken(got, values.reshape(got.shape)).measured(lambda: sides)
        note = "The rank is deficient, so the expected values keep those that are free."
        return broken(got, pinned.expected, note).measured(lambda: sides)
    swallowed = values.any() and not (np.abs(values) > allowance).any()
    return OPEN if swallowed or not np.isfinite(allowance).all() else HELD.measured(lambda: sides)
