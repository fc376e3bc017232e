"""What the boosted models share: their outputs follow from the scores after each round."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy

from mlcanon.reference._core import threads
from mlcanon.reference._core.frozen import Frozen, readonly
from mlcanon.reference._core.types import Floats, Ints, Matrix
from mlcanon.reference._numerics.scales import in_range
from mlcanon.reference._numerics.sigmoid import both_classes
from mlcanon.reference._shared.tree.inputs import checked_rows
from mlcanon.reference._shared.tree.nodes import Tree


def bounded(values: Floats, round: int) -> Floats:
    """The scores or residuals of a round, unless they have overflowed."""
    return readonly(in_range(f"round {round}", values, "lower the rate, or rescale y"))


class Ensemble(Frozen, ABC):
    """A row has one score F, or under softmax one for each class, along a last axis."""

    _loss: str

    def stages(self, query: Matrix) -> Floats:
        """F after each round, with a row for each round and a column for each query."""
        return np.array(list(self._stages(self._rows(query))))

    def staged(self, query: Matrix) -> Iterator[Floats]:
        """The rows of `stages`, one at a time."""
        return map(np.copy, self._stages(self._rows(query)))

    def predictions(self, query: Matrix) -> Floats:
        """F after the last round. For log_loss these are log-odds."""
        rows = self._rows(query)

        def block(start: int, stop: int) -> Floats:
            return deque(self._stages(rows[start:stop]), maxlen=1).pop()

        # The work of one tree sizes the blocks, since each block calls each tree from Python.
        return np.concatenate(threads.over_blocks(block, len(rows), 128))

    def probabilities(self, query: Matrix) -> Floats:
        """The columns 1 − σ(F) and σ(F), or the softmax of F. Raises ValueError for regression."""
        F = self._class_scores(query, "probabilities")
        return both_classes(F) if F.ndim == 1 else np.asarray(scipy.special.softmax(F, axis=1))

    def labels(self, query: Matrix) -> Ints:
        """The most probable class; of several, the smallest. Raises ValueError for regression."""
        F = self._class_scores(query, "labels")
        return np.asarray(F > 0 if F.ndim == 1 else F.argmax(axis=1), dtype=np.int64)

    def _class_scores(self, query: Matrix, output: str) -> Floats:
        if self._loss not in ("log_loss", "exponential", "softmax"):
            raise ValueError(
                f"a model fitted with {self._loss} has no {output}: call predictions, "
                "or fit with loss='log_loss'"
            )
        return self.predictions(query)

    @abstractmethod
    def _rows(self, query: Matrix) -> Floats:
        """The query, validated."""

    @abstractmethod
    def _stages(self, rows: Floats) -> Iterator[Floats]:
        """The rows' scores after each round."""


@dataclass(frozen=True, eq=False, repr=False)
class Additive(Ensemble):
    """Each round has a tree for each score, whose leaves hold the steps."""

    initial: float | Floats
    _rounds: tuple[tuple[Tree, ...], ...]
    _rate: float
    _loss: str
    _width: int

    def __repr__(self) -> str:
        sizes = f"{len(self._rounds)} rounds, {self._width} features"
        return f"<gboost.{type(self).__name__}: {sizes}, {self._loss}>"

    def _rows(self, query: Matrix) -> Floats:
        missing = self._rounds[0][0].missing_left is not None
        return checked_rows("query", query, missing, self._width)

    def _stages(self, rows: Floats) -> Iterator[Floats]:
        F = np.asarray(self.initial)
        for trees in self._rounds:
            steps = [(self._rate * tree.value)[tree.leaves(rows)] for tree in trees]
            F = F + (np.column_stack(steps) if self._loss == "softmax" else steps[0])
            yield F
