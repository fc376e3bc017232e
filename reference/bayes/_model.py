"""What the three fits share: weighted classes, and Bayes' rule from log-scores."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from mlcanon.reference._core import threads, validate
from mlcanon.reference._core.frozen import Frozen, readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints, Vector
from mlcanon.reference._numerics.rows import padded_zeros
from mlcanon.reference._numerics.sums import kahan
from mlcanon.reference._shared.lda.means import count_labels

Query = TypeVar("Query")

# A thread's block reads this many numbers for each that it returns, so that merging costs little.
READ_FOR_EACH_SUM = 32


@dataclass(frozen=True, eq=False)
class Classes:
    """Each row's label and weight, and each class's total weight and share.

    `weights` is empty where every weight is 1.
    """

    y: Ints
    weights: Floats
    totals: Floats
    priors: Floats

    def each_weight(self) -> Floats:
        return self.weights if len(self.weights) else np.ones(len(self.y))


@kernel
def weight_of(weights: Floats, i: int) -> float:
    return weights[i] if len(weights) else 1.0


@kernel
def _weigh(y: Ints, weights: Floats, totals: Floats, lost: Floats) -> None:
    for i in range(len(y)):
        k = y[i]
        totals[k], lost[k] = kahan(totals[k], lost[k], weights[i])


def classes_of(y: Vector, sample_weight: Vector | None, n: int) -> Classes:
    labels, count = validate.class_labels("y", y, n)
    given = sample_weight is not None
    weights = validate.sample_weight(sample_weight, n) if given else readonly(np.empty(0))
    totals = np.zeros(count)
    if given:
        _weigh(labels, weights, totals, np.zeros(count))
    else:
        count_labels(labels, sizes := np.zeros(count, dtype=np.int64))
        totals += sizes
    with np.errstate(over="ignore", invalid="ignore"):
        if not np.isfinite(4 * totals.sum()):
            raise ValueError("sample_weight is too large for float64: scale it down")
    priors = totals / totals.sum()
    if not priors.all():
        raise ValueError(f"sample_weight leaves class {priors.argmin()} no weight")
    return Classes(labels, weights, totals, priors)


def summed(add: Callable[[slice, Floats], None], n: int, read: int, *shape: int) -> Floats:
    """The total of what ``add(rows, sums)`` adds for n rows that hold `read` numbers.

    The rows of `sums` are padded to whole lanes.
    """
    total = np.zeros(shape)

    def block(rows: slice) -> Floats:
        sums = padded_zeros(*shape)
        add(rows, sums)
        return sums[..., : shape[-1]]

    @np.errstate(over="ignore", invalid="ignore")
    def take(_: slice, sums: Floats) -> None:
        np.add(total, sums, out=total)

    threads.fold(block, threads.shares(n, read, read // (READ_FOR_EACH_SUM * total.size)), take)
    return total


@kernel
def _decide(scores: Floats, labels: Ints, normalize: bool) -> None:
    """Fill the labels, with −1 where no score is finite. Turn the scores into their softmax."""
    for i in range(len(scores)):
        labels[i], best = -1, -math.inf
        for k in range(scores.shape[1]):
            if scores[i, k] > best:
                labels[i], best = k, scores[i, k]
        if normalize:
            total = 0.0
            for k in range(scores.shape[1]):
                scores[i, k] = math.exp(scores[i, k] - best)
                total += scores[i, k]
            for k in range(scores.shape[1]):
                scores[i, k] /= total


@dataclass(frozen=True, eq=False)
class Model(Frozen, ABC, Generic[Query]):
    """A naive Bayes classifier. `priors` are the classes' shares of the weight."""

    priors: Floats

    def probabilities(self, query: Query) -> Floats:
        """The posterior probability of each class for each row, m×K."""
        return self._decide(self._scores(query), normalize=True)[1]

    def labels(self, query: Query) -> Ints:
        """The likeliest class of each row; of tied ones the smallest."""
        return self._decide(self._scores(query), normalize=False)[0]

    @abstractmethod
    def _scores(self, query: Query) -> Floats:
        """ln(prior·likelihood), up to a constant for each row. It may be −∞, but never NaN."""

    def _decide(self, scores: Floats, *, normalize: bool) -> tuple[Ints, Floats]:
        labels = np.empty(len(scores), dtype=np.int64)
        threads.over_blocks(
            lambda a, b: _decide(scores[a:b], labels[a:b], normalize),
            len(scores),
            16 * len(self.priors),
        )
        if labels.min() < 0:
            raise ValueError(
                f"query[{labels.argmin()}] is too far from every class: "
                "its log-likelihood overflows float64"
            )
        return labels, scores
