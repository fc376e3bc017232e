"""SAMME, which is AdaBoost for the labels 0 … K−1."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy

from mlcanon.reference._core import threads, validate
from mlcanon.reference._core.frozen import Frozen, readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints, Matrix, Real, Vector, Whole
from mlcanon.reference._numerics.sums import kahan
from mlcanon.reference._shared.tree.limits import NO_LIMITS, Limits
from mlcanon.reference._shared.tree.nodes import Tree, importances
from mlcanon.reference.adaboost._rounds import Criterion, boost


@kernel
def _tally(votes: Floats, alpha: float, scores: Floats, lost: Floats) -> None:
    """Add α to the compensated sum of the class that each row was given."""
    for q in range(len(votes)):
        k = int(votes[q])
        scores[q, k], lost[q, k] = kahan(scores[q, k], lost[q, k], alpha)


@dataclass(frozen=True, eq=False, repr=False)
class MulticlassModel(Frozen):
    """The learners that were kept, in order, with the weighted error and the weight of each.

    A class's score at a row is Σα over the learners that vote for it.
    """

    errors: Floats
    alphas: Floats
    _learners: tuple[Tree, ...]
    _width: int
    _classes: int

    def __repr__(self) -> str:
        sizes = f"{len(self._learners)} learners, {self._width} features, {self._classes} classes"
        return f"<adaboost.MulticlassModel: {sizes}>"

    @property
    def importances(self) -> Floats:
        """Each feature's share of a learner's gains, as a mean over the learners by their α."""
        return importances(self._learners, self._width, self.alphas)

    def votes(self, query: Matrix) -> Ints:
        """The class that each learner gives each row: learners × rows."""
        rows = validate.matrix("query", query, columns=self._width)
        votes = [learner.value[learner.leaves(rows)] for learner in self._learners]
        return np.array(votes, dtype=np.int64).reshape(len(votes), len(rows))

    def labels(self, query: Matrix) -> Ints:
        """The class with the largest score; of several, the smallest."""
        return np.asarray(self.scores(query).argmax(axis=1), dtype=np.int64)

    def probabilities(self, query: Matrix) -> Floats:
        """The softmax of the scores, rows × classes."""
        return np.asarray(scipy.special.softmax(self.scores(query), axis=1))

    def scores(self, query: Matrix) -> Floats:
        """Rows × classes."""
        rows = validate.matrix("query", query, columns=self._width)

        def block(start: int, stop: int) -> Floats:
            scores = np.zeros((stop - start, self._classes))
            deque(self._tallied(rows[start:stop], scores), maxlen=0)
            return scores

        return np.concatenate(threads.over_blocks(block, len(rows), 128))

    def staged(self, query: Matrix) -> Iterator[Floats]:
        """The scores after each learner, one table at a time."""
        rows = validate.matrix("query", query, columns=self._width)
        return map(np.copy, self._tallied(rows, np.zeros((len(rows), self._classes))))

    def _tallied(self, rows: Floats, scores: Floats) -> Iterator[Floats]:
        lost = np.zeros_like(scores)
        for learner, weight in zip(self._learners, self.alphas.tolist(), strict=True):
            _tally(learner.value[learner.leaves(rows)], weight, scores, lost)
            yield scores


def fit_multiclass(
    X: Matrix,
    y: Vector,
    rounds: Whole = 50,
    rate: Real = 1.0,
    sample_weight: Vector | None = None,
    *,
    max_depth: Whole | None = 1,
    criterion: Criterion = "misclassification",
    min_leaf_rows: Whole = 1,
    features: Whole | None = None,
    limits: Limits = NO_LIMITS,
    seed: Whole = 0,
    progress: bool = False,
) -> MulticlassModel:
    """Boost by SAMME for at most `rounds` rounds. y holds labels 0 … K−1.

    A learner of error ε has α = rate·(ln((1 − ε)/ε) + ln(K − 1)), and the weights of the rows that
    it misses are multiplied by exp α. The learners are those of `fit`, and for two classes so is
    the run, with every α doubled. It ends early when the next learner's error is 1 − 1/K up to
    rounding, and with a learner that makes no error, whose α is 2 more than the sum of the others.

    `min_leaf_rows`, `features`, `limits` and `seed` are those of `tree.fit`.

    Raises ValueError for invalid input, if y holds only one class, or if a class has no weight.
    """
    rows = validate.matrix("X", X)
    labels, classes = validate.class_labels("y", y, len(rows))
    if classes < 2:
        raise ValueError("y must hold two classes or more, but holds only 0")
    values = readonly(labels.astype(np.float64))
    run = rows, values, rounds, rate, sample_weight, max_depth, criterion, progress
    found = boost("adaboost.fit_multiclass", *run, min_leaf_rows, features, limits, seed)
    return MulticlassModel(*found, rows.shape[1], classes)
