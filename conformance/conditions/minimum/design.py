"""A model on one case, in numbers. θ holds the intercepts, and then each class's coefficients."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq_mat

from mlcanon.conformance.conditions.minimum.rational import dependence, exact, selection
from mlcanon.spec.catalogue.penalised import Penalised
from mlcanon.spec.evaluation.oracle import evaluate
from mlcanon.spec.language.nodes import Each
from mlcanon.spec.language.rewrite import free
from mlcanon.spec.language.symbols import i, n
from mlcanon.spec.language.values import Array, Mask, Values

Places = np.ndarray[Any, np.dtype[np.intp]]
MOST_PARAMETERS = 2048
"""Of a large case whose Hessian is formed."""


def is_large(inputs: Values) -> bool:
    """Whether exact arithmetic would take more than about a second."""
    (rows, columns), classes = inputs["X"].shape, inputs.get("K", 1)
    if max(rows, len(inputs.get("query", ()))) > 160 or rows * columns * classes > 1000:
        return True
    return bool(min(rows, columns) > 10 or columns > 20 or classes > 6)


@dataclass(frozen=True, eq=False)
class Design:
    """Of the rows that have weight."""

    X: Array
    ones: float
    """The intercept's feature, which is 0 where there is none."""
    y: Array
    weights: Array
    kept: Mask
    """Which of the case's rows they are."""
    data: dict[str, Any]
    """What the loss reads, beside the scores."""
    per_row: tuple[int, ...]
    """The shape of one row's scores."""
    is_relative: bool
    features: Places
    """For each of θ, as are the rest: the column that it multiplies."""
    owners: Places
    """The score that it adds to."""
    penalties: Array
    """The strength of the ridge."""
    low: Array
    high: Array
    """The lasso's slopes to the left and to the right of 0. A bound at 0 is a slope of −∞."""

    @classmethod
    def of(cls, model: Penalised, inputs: Values) -> "Design":
        weights, d = evaluate(Each(model.weight, i < n), inputs), inputs["d"]
        kept, per_row = weights > 0, model.plane.intercept.lengths(inputs)
        settings = model.l1, model.l2, model.intercept_l1, model.intercept_l2, model.positive
        ones, l1, l2, level_l1, level_l2, positive = (
            float(evaluate(one, inputs)) for one in (model.has_intercept, *settings)
        )
        rows: Any = slice(None) if kept.all() else kept
        read = sorted(inputs.keys() & {one.name for one in free(model.loss.slope)})
        data = {one: inputs[one][rows] if np.ndim(inputs[one]) else inputs[one] for one in read}

        scores = np.arange(np.prod(per_row, dtype=int))
        features = np.append(0 * scores, np.tile(np.arange(1, d + 1), len(scores)))
        high = np.where(features, l1, ones * level_l1)
        low = np.where(features * positive, -np.inf, -high)
        layout = features, np.append(scores, scores.repeat(d)), np.where(features, l2, level_l2)
        table = inputs["X"][rows], ones, inputs["y"][rows], weights[rows], kept, data
        return cls(*table, per_row, model.loss.is_relative, *layout, low, high)

    @cached_property
    def rows(self) -> Array:
        return np.column_stack([np.full(len(self.X), self.ones), self.X])

    @property
    def count(self) -> int:
        """Of one row's scores."""
        return int(self.owners[-1]) + 1

    @property
    def layout(self) -> str:
        return f"The values are the intercept{'s' * (self.count > 1)} and then the coefficients."

    @property
    def has_corner(self) -> Mask:
        return self.low < self.high

    @property
    def movable(self) -> Mask:
        """An intercept that is left out is 0, and not free."""
        return np.asarray((self.features > 0) | (self.ones != 0))

    @cached_property
    def extremes(self) -> Array:
        """Each feature's least value, above its greatest."""
        # numpy is slow along short rows, so whole runs of them are taken as one.
        whole = len(self.X) // 64 * 64
        runs, rest = self.X[:whole].reshape(-1, 64 * self.X.shape[1]), self.X[whole:]
        ends = [runs.min(axis=0), runs.max(axis=0)] if whole else []
        few = np.vstack([rest, *(one.reshape(64, -1) for one in ends)])
        return np.array([few.min(axis=0), few.max(axis=0)])

    def blocks(self, width: int = 0) -> list[slice]:
        """Of so few rows that they stay in the cache, unless their products are larger still."""
        width = width or self.X.shape[1] + 1
        step = max(2**16 // width, min(4 * width, 2**22 // width), 1)
        return [slice(start, start + step) for start in range(0, len(self.X), step)]

    def returned(self, answer: Mapping[str, Array], model: Penalised) -> Array:
        """θ as in the answer, which must hold the coefficients. Absent intercepts are 0."""
        coef, intercept = model.plane.names
        return np.append(answer.get(intercept, np.zeros(self.count)), answer[coef])

    def scoring(self, rows: Array) -> Array:
        """The forms that take θ to the scores of these rows, one row after another."""
        adds = self.owners == np.arange(self.count)[:, None]
        return np.asarray(rows[:, None, self.features] * adds).reshape(-1, len(self.owners))

    def contrasting(self, rows: Array) -> Array:
        """The same, less each row's first score where only their differences count."""
        forms = self.scoring(rows)
        return forms - self.is_relative * forms[:: self.count].repeat(self.count, axis=0)

    def with_penalty_rows(self) -> tuple[Array, Array, Array]:
        """The rows, targets and weights, with each penalty as the squared error of one more row."""
        held = self.penalties > 0
        rows = np.vstack([self.rows, np.eye(len(held))[held]])
        y = np.append(self.y, np.zeros(held.sum()))
        return rows, y, np.append(self.weights, self.penalties[held])

    def independent(self, among: Sequence[int]) -> tuple[list[int], fmpq_mat]:
        """Those of these parameters that add to the rank, and the directions that are free.

        One with a ridge always does, and has no part in such a direction.
        """
        bare = [int(one) for one in among if not self.penalties[one]]
        basis, _, null = dependence(exact(self.contrasting(self.rows)[:, bare]))
        held = [int(one) for one in among if self.penalties[one]]
        return sorted(held + [bare[one] for one in basis]), selection(bare, len(self.low)) * null
