"""AdaBoost for the labels −1 and +1."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mlcanon.reference._core import threads, validate
from mlcanon.reference._core.frozen import Frozen, readonly
from mlcanon.reference._core.types import Floats, Ints, Matrix, Real, Vector, Whole
from mlcanon.reference._numerics.choices import sign
from mlcanon.reference._numerics.sigmoid import both_classes
from mlcanon.reference._shared.tree.nodes import Tree
from mlcanon.reference.adaboost._formulas import add_votes
from mlcanon.reference.adaboost._rounds import Criterion, boost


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


def fit(
    X: Matrix,
    y: Vector,
    rounds: Whole = 50,
    rate: Real = 1.0,
    sample_weight: Vector | None = None,
    *,
    max_depth: Whole | None = 1,
    criterion: Criterion = "misclassification",
    progress: bool = False,
) -> Model:
    """Boost for at most `rounds` rounds. y holds −1 and +1.

    `rate` multiplies each α, in the vote and in the update. A weight counts like that many copies
    of its row.

    By default each learner is a stump of least weighted error, whose two sides may share a label.
    Deeper learners do better with the criterion gini or entropy. The run ends early when the next
    learner's error is ½ up to rounding; on XOR no stump is kept, and every decision is 0. It also
    ends with a learner that makes no error. Its α would be infinite, and is 1 more than the sum of
    the others, so that it decides alone.

    Raises ValueError for invalid input, or if y lacks one of the two labels on rows with weight.
    """
    rows = validate.matrix("X", X)
    classes = readonly((validate.both_signs(y, len(rows)) + 1) / 2)
    errors, doubled, learners = boost(
        "adaboost.fit", rows, classes, rounds, rate, sample_weight, max_depth, criterion, progress
    )
    return Model(errors, doubled / 2, learners, rows.shape[1])
