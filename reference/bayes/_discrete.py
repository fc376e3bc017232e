"""Multinomial and Bernoulli naive Bayes. In both, a class's log-likelihood is linear in the row.

At α = 0 a model is the limit of those with a small α. A probability α/N is held as ln(1/N) and one
power of α. Of the classes, those with the lowest power share a row's probability. Where some class
allows the row that power is 0, and this is plain Bayes' rule.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.types import Bools, Counts, Floats, Real, Vector
from mlcanon.reference.bayes._counts import Table, table_of
from mlcanon.reference.bayes._formulas import smoothed
from mlcanon.reference.bayes._model import Classes, Model, classes_of

Linear = tuple[Floats, Floats]
"""Slopes (K×d) and intercepts (K)."""


@dataclass(frozen=True, eq=False)
class DiscreteModel(Model[Counts]):
    """`feature_probabilities` is K×d. A query may be a scipy sparse matrix."""

    feature_probabilities: Floats
    # Each class's weighted sum of each feature. A pickle of format 0 has none.
    _counts: Floats | None = field(repr=False)
    _binary: bool = field(repr=False)
    _logs: Linear = field(repr=False)
    # The classes that have a probability of 0, and their powers of α.
    _lacking: Bools = field(repr=False)
    _powers: Linear = field(repr=False)

    def _scores(self, query: Counts) -> Floats:
        d = self.feature_probabilities.shape[1]
        rows = table_of("query", query, binary=self._binary, columns=d)
        scores = rows.times(self._logs[0])
        scores += self._logs[1]
        if self._lacking.any():
            powers = np.zeros(scores.shape, order="F")
            powers[:, self._lacking] = rows.times(self._powers[0]) + self._powers[1]
            scores[powers > powers.min(axis=1, keepdims=True)] = -np.inf
        # Only counts near the top of float64 can do this.
        scores[~(scores < np.inf).all(axis=1)] = -np.inf
        return scores


def _logs(parts: Floats, totals: Floats) -> Floats:
    """ln(parts/totals), with a part of 0 taken as α, and that α left out."""
    # The quotient itself can underflow, and a difference of logarithms would cancel.
    above, up = np.frexp(np.where(parts > 0, parts, 1))
    below, down = np.frexp(totals)
    logs: Floats = np.log(above / below) + (up - down) * math.log(2)
    return logs


def fit_multinomial(
    X: Counts, y: Vector, alpha: Real = 1.0, sample_weight: Vector | None = None
) -> DiscreteModel:
    """Fit p = (N_cv + α)/(N_c + αd), for a posterior in proportion to prior·Πp^x.

    X holds counts, which need not be whole, and may be a scipy sparse matrix. y holds the labels
    0 … K−1, and a weight counts like that many copies of its row. The priors are not smoothed.
    α = 0 gives the limit as α falls to 0, also for a query that no class allows.

    Raises ValueError for invalid input, a negative count or alpha, or a class without weight.
    """
    table = table_of("X", X, binary=False)
    classes = classes_of(y, sample_weight, table.shape[0])
    added = validate.real("alpha", alpha, at_least=0)
    sums = table.by_class(classes.y, classes.weights, len(classes.priors))
    counts = readonly(sums[:, :-1].copy())
    parts, totals = smoothed("X", counts, added)
    logs = _logs(parts, totals), np.log(classes.priors)
    lacking = np.asarray(~parts.all(axis=1))
    never = (parts[lacking] == 0).astype(float)
    powers = never, np.zeros(len(never))
    return DiscreteModel(classes.priors, parts / totals, counts, False, logs, lacking, powers)


def _ones_and_zeros(table: Table, classes: Classes) -> tuple[Floats, Floats]:
    """The weight of the rows that have each feature, and of those that lack it.

    The second is a difference, which would lose a light row among heavy ones. So the weights are
    taken in slices of their bits, whose sums are exact. Whole weights need one slice.
    """
    ones, zeros = np.zeros((2, len(classes.priors), table.shape[1]))
    rest = classes.each_weight()
    while rest.any():
        grid = 2 * np.bincount(classes.y, np.abs(rest))[classes.y]
        coarse = (rest + grid) - grid
        rest = rest - coarse
        sums = table.by_class(classes.y, readonly(coarse), len(classes.priors))
        ones += sums[:, :-1]
        zeros += sums[:, -1:] - sums[:, :-1]
    return ones, zeros


def fit_bernoulli(
    X: Counts, y: Vector, alpha: Real = 1.0, sample_weight: Vector | None = None
) -> DiscreteModel:
    """Fit p = (ones + α)/(nₖ + 2α), for a posterior in proportion to prior·Πp^x·(1 − p)^(1 − x).

    X holds only 0 and 1, and may be a scipy sparse matrix. y holds the labels 0 … K−1, and a weight
    counts like that many copies of its row. The priors are not smoothed. α = 0 gives the limit as α
    falls to 0, also for a query that no class allows.

    Raises ValueError for invalid input, a negative alpha, or a class without weight.
    """
    table = table_of("X", X, binary=True)
    classes = classes_of(y, sample_weight, table.shape[0])
    added = validate.real("alpha", alpha, at_least=0, at_most=1e307)
    counts, absences = _ones_and_zeros(table, classes)
    ones, zeros = counts + added, absences + added
    totals = ones + zeros
    present, absent = _logs(ones, totals), _logs(zeros, totals)
    logs = present - absent, np.log(classes.priors) + absent.sum(axis=1)
    lacking = np.asarray(~(ones.all(axis=1) & zeros.all(axis=1)))
    never, always = ((weight[lacking] == 0).astype(float) for weight in (ones, zeros))
    powers = never - always, always.sum(axis=1)
    return DiscreteModel(classes.priors, ones / totals, counts, True, logs, lacking, powers)
