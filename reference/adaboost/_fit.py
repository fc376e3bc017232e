"""AdaBoost over small trees, which share one sort of the columns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np

from mlcanon.reference._core import threads, validate
from mlcanon.reference._core.frozen import Frozen, readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.progress import Progress
from mlcanon.reference._core.types import Floats, Ints, Matrix, Vector, Whole
from mlcanon.reference._numerics.choices import sign
from mlcanon.reference._numerics.sigmoid import both_classes
from mlcanon.reference._shared.tree.columns import sort_columns
from mlcanon.reference._shared.tree.grow import grow
from mlcanon.reference._shared.tree.impurity import LEAST_WEIGHT
from mlcanon.reference._shared.tree.nodes import Tree
from mlcanon.reference.adaboost._formulas import add_votes, alpha, initial_weights, missed_and_hit

Criterion: TypeAlias = Literal["misclassification", "gini", "entropy"]

# An error from here on is ½ up to rounding, as the last learner's is after every round.
_CHANCE = 0.5 - 2.0**-51


def _votes(learner: Tree, leaves: Ints) -> Floats:
    return readonly((2 * learner.value - 1)[leaves])


@dataclass(frozen=True, eq=False, repr=False)
class Model(Frozen):
    """The learners that were kept, in order, with the weighted error and the weight of each."""

    errors: Floats
    alphas: Floats
    _learners: tuple[Tree, ...]
    _width: int

    def __repr__(self) -> str:
        return f"<adaboost.Model: {len(self._learners)} learners, {self._width} features>"

    def votes(self, query: Matrix) -> Ints:
        """The label, −1 or +1, that each learner gives each row: learners × rows."""
        rows = validate.matrix("query", query, columns=self._width)
        votes = np.empty((len(self._learners), len(rows)), dtype=np.int64)
        for t, learner in enumerate(self._learners):
            votes[t] = _votes(learner, learner.leaves(rows))
        return votes

    def decision(self, query: Matrix) -> Floats:
        """Σ αₜ·hₜ for each row."""
        rows = validate.matrix("query", query, columns=self._width)
        totals, lost = np.zeros(len(rows)), np.zeros(len(rows))

        def block(start: int, stop: int) -> None:
            for learner, weight in zip(self._learners, self.alphas.tolist(), strict=True):
                votes = _votes(learner, learner.leaves(rows[start:stop]))
                add_votes(votes, weight, totals[start:stop], lost[start:stop])

        threads.over_blocks(block, len(rows), 128)
        return totals

    def labels(self, query: Matrix) -> Ints:
        """The sign of the decision, which is −1 at 0."""
        return sign(self.decision(query))

    def probabilities(self, query: Matrix) -> Floats:
        """σ(−2·decision) and σ(2·decision): the columns are for the labels −1 and +1."""
        return both_classes(2 * self.decision(query))


@kernel
def _balance(weights: Floats, y: Floats, h: Floats, missed: float, hit: float) -> None:
    """Give the missed rows half of the weight, which is what exp(−α·y·h) does at the best α.

    No weight reaches 0, so that only a learner without a miss has no error.
    """
    for i in range(len(weights)):
        weights[i] = max(0.5 * weights[i] / (missed if y[i] != h[i] else hit), LEAST_WEIGHT)


def fit(
    X: Matrix,
    y: Vector,
    rounds: Whole = 50,
    *,
    max_depth: Whole = 1,
    criterion: Criterion = "misclassification",
    progress: bool = False,
) -> Model:
    """Boost for at most `rounds` rounds. y holds −1 and +1.

    By default each learner is a stump of least weighted error, whose two sides may share a label.
    Deeper learners do better with the criterion gini or entropy. The run ends early when the next
    learner's error is ½ up to rounding; on XOR no stump is kept, and every decision is 0. It also
    ends with a learner that makes no error. Its α would be infinite, and is 1 more than the sum of
    the others, so that it decides alone.

    Raises ValueError for invalid input, or if y lacks one of the two labels.
    """
    rows = validate.matrix("X", X)
    labels = validate.signs("y", y, (len(rows),))
    if labels.min() == labels.max():
        raise ValueError(f"y must hold both -1 and +1, but holds only {labels[0]:+g}")
    most = validate.whole("rounds", rounds, at_least=1)
    depth = validate.whole("max_depth", max_depth, at_least=1)
    validate.word("criterion", criterion, get_args(Criterion))

    columns, classes, weights = sort_columns(rows), (labels + 1) / 2, initial_weights(len(rows))
    learners: list[Tree] = []
    errors: list[float] = []
    alphas: list[float] = []
    with Progress("adaboost.fit", enabled=progress, total=most) as shown:
        while len(learners) < most:
            learner, leaf = grow(columns, classes, weights, criterion, max_depth=depth)
            h = _votes(learner, leaf)
            missed, hit = missed_and_hit(readonly(weights), labels, h)
            if (error := missed / (missed + hit)) >= _CHANCE:
                break
            learners.append(learner)
            errors.append(error)
            alphas.append(alpha(error) if error else 1 + sum(alphas))
            shown.update(len(learners), f"error {error:.4f}")
            if not error:
                break
            _balance(weights, labels, h, missed, hit)
    return Model(np.array(errors), np.array(alphas), tuple(learners), rows.shape[1])
