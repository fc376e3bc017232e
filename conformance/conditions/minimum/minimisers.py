"""Whether some minimiser extends a part of an answer.

The minimisers θ = (intercept, coef) are one point plus the design's null space, and every output
is linear in θ. The null space leaves some of the returned numbers free. Each of the others, less a
combination of the free ones, has one value at all minimisers, and is held to that.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from flint import fmpq_mat

from mlcanon.conformance.conditions.evidence import HELD, OPEN, Evidence, Outcome, broken
from mlcanon.conformance.conditions.minimum.rational import dependence, exact, rounded, selection
from mlcanon.conformance.conditions.regions import Region, around
from mlcanon.spec.catalogue.penalised import Penalised
from mlcanon.spec.evaluation.oracle import evaluate
from mlcanon.spec.language.values import Array, Values


class Design(NamedTuple):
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
        rows = np.column_stack([np.full(kept.sum(), ones), inputs["X"][kept]])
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


def returned_parameters(answer: Mapping[str, Array]) -> Array:
    return np.append(answer["intercept"], answer["coef"])


def _floor(evidence: Evidence) -> float:
    return evidence.precision.units * float(np.finfo(evidence.precision.dtype).tiny)


class Minimisers(ABC):
    """Those of one case, and how far from them a sound solver may end."""

    design: Design
    point: fmpq_mat
    null: fmpq_mat
    """A basis of the null space, in columns. There may be none."""
    sizes: Array
    """How large each parameter is in the minimisers that solvers usually pick."""

    @abstractmethod
    def allowance(self, evidence: Evidence, forms: fmpq_mat, sizes: Array, excuse: float) -> Array:
        """For forms·θ, in an answer of these sizes, which may add `excuse` of a form's scale."""

    @abstractmethod
    def is_stationary(self, evidence: Evidence, model: Penalised) -> Outcome: ...

    @property
    def unique(self) -> bool:
        return not self.null.ncols()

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
        allowance = allowance + reach * (np.abs(rows) @ sizes) + _floor(evidence)
        if not self.unique:  # the answer's own size counts too
            allowance = (allowance + reach * np.abs(values)) / (1 - reach)
            allowance[rounded(forms * self.null).any(axis=1)] = np.inf
        return around(values, allowance + np.spacing(np.abs(values)))

    def extend(
        self, evidence: Evidence, rows: Array, got: Array, excuse: float = np.inf
    ) -> Outcome:
        """Judge numbers that should be rows·θ."""
        mix, errors, right = self.pin(forms := exact(rows), got)
        if not len(errors):
            return OPEN
        forms, answer, sizes = mix * forms, evidence.answer, self.sizes
        terms = np.abs(rows) @ sizes + (0 if self.unique else np.abs(got.ravel()))
        if not self.unique and "coef" in answer:  # an answer may lie far out in the null space
            sizes = np.maximum(sizes, np.abs(np.append(answer.get("intercept", 0), answer["coef"])))
        rounding = evidence.precision.reach * (np.abs(rounded(mix)) @ terms)
        allowance = self.allowance(evidence, forms, sizes, excuse) + rounding + _floor(evidence)
        sides = np.abs(errors), allowance
        if np.greater(*sides).any():
            note = "The rank is deficient, so the expected values keep those that are free."
            return broken(got, right, "" if self.unique else note).measured(lambda: sides)
        values = np.abs(rounded(forms * self.point)[:, 0])
        swallowed = values.any() and not (values > allowance).any()
        return (
            OPEN if swallowed or not np.isfinite(allowance).all() else HELD.measured(lambda: sides)
        )
