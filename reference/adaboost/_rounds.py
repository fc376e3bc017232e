"""The rounds of AdaBoost for K classes, over small trees that share one sort of the columns."""

import math
from typing import Literal, TypeAlias, get_args

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.progress import Progress
from mlcanon.reference._core.types import Floats, Real, Vector, Whole
from mlcanon.reference._numerics.sigmoid import sigmoid
from mlcanon.reference._shared.tree.impurity import LEAST_WEIGHT, rescaled
from mlcanon.reference._shared.tree.learner import learner
from mlcanon.reference._shared.tree.limits import NO_LIMITS, Limits
from mlcanon.reference._shared.tree.nodes import Tree
from mlcanon.reference.adaboost._formulas import half_log_odds, missed_and_hit

Criterion: TypeAlias = Literal["misclassification", "gini", "entropy"]

# An error this near to a guess's equals it up to rounding, as the last learner's does.
_ROUNDING = 2.0**-51


@kernel
def _balance(weights: Floats, y: Floats, h: Floats, missed: float, hit: float, odds: float) -> None:
    """Share the weight between the rows that were missed and the others, at these log-odds.

    No weight reaches 0, so that only a learner without a miss has no error.
    """
    rises, falls = sigmoid(odds) / missed, sigmoid(-odds) / hit
    for i in range(len(weights)):
        weights[i] = max(weights[i] * (rises if y[i] != h[i] else falls), LEAST_WEIGHT)


def boost(
    name: str,
    X: Floats,
    y: Floats,
    rounds: Whole,
    rate: Real,
    sample_weight: Vector | None,
    max_depth: Whole | None,
    criterion: Criterion,
    progress: bool,
    min_leaf_rows: Whole = 1,
    features: Whole | None = None,
    limits: Limits = NO_LIMITS,
    seed: Whole = 0,
) -> tuple[Floats, Floats, tuple[Tree, ...]]:
    """The errors, the weights rate·ln((K − 1)(1 − ε)/ε) and the learners, for validated X and y.

    y holds each of 0 … K−1, and K is at least 2.
    """
    most = validate.whole("rounds", rounds, at_least=1)
    shrinkage = validate.positive("rate", rate)
    weights, K = rescaled(validate.sample_weight(sample_weight, len(X))), int(y.max()) + 1
    if not weights.all():
        X, y, weights = readonly(X[weights > 0]), readonly(y[weights > 0]), weights[weights > 0]
        if len(np.unique(y)) < K:
            raise ValueError("sample_weight must leave every class of y some weight")
    if max_depth is not None:
        validate.whole("max_depth", max_depth, at_least=1)
    validate.word("criterion", criterion, get_args(Criterion))
    random = np.random.default_rng(validate.whole("seed", seed))
    grown = learner(X, criterion, max_depth, min_leaf_rows, features, limits)
    learners: list[Tree] = []
    errors: list[float] = []
    alphas: list[float] = []
    with Progress(name, enabled=progress, total=most) as shown:
        while len(learners) < most:
            tree, leaf = grown(y, weights, int(random.integers(2**63)))
            h = readonly(tree.value.take(leaf))
            missed, hit = missed_and_hit(readonly(weights), y, h)
            if (error := missed / (missed + hit)) >= (K - 1) / K - _ROUNDING:
                break
            learners.append(tree)
            errors.append(error)
            shown.update(len(learners), f"error {error:.4f}")
            if not error:
                alphas.append(2 + sum(alphas))
                break
            best = 2 * half_log_odds(error) + math.log(K - 1)
            alphas.append(shrinkage * best)
            # The best α leaves the rows that were hit 1/K of the weight.
            _balance(weights, y, h, missed, hit, math.log(K - 1) + (shrinkage - 1) * best)
    if math.isinf(sum(alphas)):
        raise ValueError("the learners' weights overflow float64: lower the rate")
    return np.array(errors), np.array(alphas), tuple(learners)
