"""Friedman's TreeBoost: a least-squares tree of the residuals, and a step for each leaf."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import get_args

import numpy as np

from mlcanon.reference import metric
from mlcanon.reference._core import threads, validate
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.progress import Progress
from mlcanon.reference._core.types import Floats, Ints, Matrix, Real, Vector, Whole
from mlcanon.reference._numerics.sigmoid import both_classes
from mlcanon.reference._shared.tree.impurity import rescaled
from mlcanon.reference._shared.tree.learner import Learner, learner
from mlcanon.reference._shared.tree.limits import NO_LIMITS, Limits
from mlcanon.reference._shared.tree.nodes import Tree, importances
from mlcanon.reference.gboost._ensemble import Additive, bounded
from mlcanon.reference.gboost._newton import best_start
from mlcanon.reference.gboost._objectives import Loss, Round, round_at


@dataclass(frozen=True, eq=False, repr=False)
class TrainedModel(Additive):
    """A sum of trees, as a `NewtonModel` is, with the mean loss after each round.

    `losses` are on the rows that the round's trees saw. With a subsample, `out_of_bag_losses` are
    on the other rows, and begin with one from before the first round; otherwise there are none.
    """

    losses: Floats
    out_of_bag_losses: Floats

    @property
    def importances(self) -> Floats:
        """Each feature's share of what the splits took off the residuals' squared error."""
        return importances([tree for trees in self._rounds for tree in trees], self._width)

    def probabilities(self, query: Matrix) -> Floats:
        """As for a `NewtonModel`, but that under the exponential loss the log-odds are 2F."""
        if self._loss == "exponential":
            return both_classes(2 * self.predictions(query))
        return super().probabilities(query)

    def leaves(self, query: Matrix) -> Ints:
        """The number of each row's leaf in each tree: rounds × scores × rows."""
        rows = self._rows(query)
        return np.array([[tree.leaves(rows) for tree in trees] for trees in self._rounds])


def _start(y: Vector, loss: Loss, share: float, weights: Floats) -> tuple[Floats, float | Floats]:
    if loss == "squared_error" or loss == "log_loss" or loss == "softmax":
        values, start = best_start(y, loss, weights)
        return values, start - np.mean(start) if loss == "softmax" else start
    if loss == "exponential":
        values, start = best_start(y, "log_loss", weights)
        return values, start / 2
    values, part = validate.vector("y", y, len(weights)), share if loss == "quantile" else 0.5
    low, high = metric.quantile(values, part, weights), -metric.quantile(-values, 1 - part, weights)
    return values, low if low == high else low / 2 + high / 2


def _grown(
    grow: Learner, X: Floats, now: Round, bag: Floats, seeds: list[int], steps: Floats
) -> tuple[Tree, ...]:
    """A tree for each score, from the rows that weigh in the bag. All rows' `steps` are filled."""

    def one(k: int) -> Tree:
        tree, leaf = grow(now.residuals[k], bag, seeds[k])
        if not bag.all():
            leaf = tree.leaves(X)
        if now.steps:
            tree = replace(tree, value=now.steps(k, leaf, bag))
        steps[:, k] = tree.value.take(leaf)
        return tree

    blocks = threads.over_blocks(lambda *ends: [*map(one, range(*ends))], len(seeds), 32 * X.size)
    return tuple(tree for block in blocks for tree in block)


def _mean(values: Floats, weights: Floats) -> float:
    """NaN if there is no weight."""
    return float((values * weights)[weights > 0].sum() / weights.sum())


def train(
    X: Matrix,
    y: Vector,
    loss: Loss = "squared_error",
    seed: Whole = 0,
    *,
    rounds: Whole = 100,
    max_depth: Whole | None = 3,
    rate: Real = 0.1,
    sample_weight: Vector | None = None,
    share: Real = 0.9,
    subsample: Real = 1.0,
    min_leaf_rows: Whole = 1,
    features: Whole | None = None,
    limits: Limits = NO_LIMITS,
    held_out: Vector | None = None,
    patience: Whole = 10,
    tolerance: Real = 1e-4,
    progress: bool = False,
) -> TrainedModel:
    """Boost as `fit` does, but with a step for each leaf, as Friedman and scikit-learn do.

    ============== ======================= ====================================================
    loss           of a row                a leaf's step
    ============== ======================= ====================================================
    squared_error  ½(y − F)²               the mean of y − F
    absolute_error its distance from F     the lowest median of y − F
    quantile       the pinball loss        the lowest quantile `share` of y − F
    huber          ½(y − F)², then linear  `huber_step`; delta is the distances' quantile `share`
    log_loss       ln(1 + exp F) − yF      Newton's, which may overshoot; y is 0 or 1
    exponential    exp((1 − 2y)·F)         Newton's; y is 0 or 1, and F is half the log-odds
    softmax        −ln p of its class      `softmax_step`, with a tree for each of 0 … K−1
    ============== ======================= ====================================================

    The start is the best constant, or for huber the median; of an interval, it is the middle. Each
    round sees the share `subsample` of the rows with weight, and each split `features` features,
    all drawn with `seed`. `min_leaf_rows` and `limits` are those of `tree.fit`.

    The rows that `held_out` lists are not fitted. The run ends with a round whose mean loss on them
    is not `tolerance` below that of any of the `patience` rounds before it.

    Raises ValueError for invalid input, on overflow, or if a class has no weight.
    """
    validate.word("loss", loss, get_args(Loss))
    rows = validate.matrix("X", X)
    count = validate.whole("rounds", rounds, at_least=1)
    shrinkage = validate.real("rate", rate, at_least=0)
    part = validate.real("share", share, above=0, below=1)
    drawn = validate.real("subsample", subsample, above=0, at_most=1)
    waits = validate.whole("patience", patience, at_least=1)
    least = validate.real("tolerance", tolerance, at_least=0)
    random = np.random.default_rng(validate.whole("seed", seed))
    given = rescaled(validate.sample_weight(sample_weight, len(rows)))
    weights = given.copy()
    if held_out is not None:
        weights[validate.indices("held_out", held_out, below=len(rows))] = 0
        if not (weights.any() and (given - weights).any()):
            raise ValueError("held_out must take some of the rows with weight, and leave some")
    values, start = _start(y, loss, part, readonly(weights))

    grow = learner(rows, "squared_error", max_depth, min_leaf_rows, features, limits)
    F = readonly(np.full((len(rows), np.size(start)), start))
    grown, steps, fitted = [], np.empty_like(F), np.flatnonzero(weights)
    inside, outside, held = [], [], []
    with (
        Progress("gboost.train", enabled=progress, total=count) as shown,
        np.errstate(all="ignore"),
    ):
        for round in range(1, count + 1):
            bag, now = weights, round_at(F, values, weights, loss, part)
            bounded(now.residuals, round)
            if drawn < 1:
                bag = weights.copy()
                bag[random.permutation(fitted)[max(1, int(drawn * len(fitted))) :]] = 0
                if round == 1:
                    outside.append(_mean(now.losses(F), weights - bag))
            seeds = random.integers(2**63, size=F.shape[1]).tolist()
            grown.append(_grown(grow, rows, now, bag, seeds, steps))
            F = bounded(F + shrinkage * steps, round)
            mean = partial(_mean, now.losses(F))
            inside.append(mean(bag))
            shown.update(round, f"loss {inside[-1]:.4g}")
            if drawn < 1:
                outside.append(mean(weights - bag))
            if held_out is not None:
                held.append(mean(given - weights))
                if round > waits and held[-1] + least >= max(held[-1 - waits : -1]):
                    break
    history = np.array(inside), np.array(outside)
    return TrainedModel(start, tuple(grown), shrinkage, loss, rows.shape[1], *history)
