"""What `train` takes from a loss in one round: the residuals, and the step of each leaf."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeAlias

import numpy as np

from mlcanon.reference import metric
from mlcanon.reference._core import validate
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.types import Floats, Ints, Matrix, Real, Vector
from mlcanon.reference._numerics.weighted import Weights, mean
from mlcanon.reference._shared.tree.impurity import rescaled
from mlcanon.reference.gboost._curvature import of_log_loss, of_softmax

Loss: TypeAlias = Literal[
    "squared_error", "absolute_error", "huber", "quantile", "log_loss", "exponential", "softmax"
]


@dataclass(frozen=True)
class Round:
    """From the scores F, which are rows × scores. `residuals` has a row for each score.

    ``steps(k, leaf, weights)`` gives the values of the tree of score k, from each row's leaf and
    weight. None keeps the residuals' means. `losses` gives each row's loss, at any scores.
    """

    residuals: Floats
    steps: Callable[[int, Ints, Floats], Floats] | None
    losses: Callable[[Floats], Floats]


def _newton(
    residuals: Floats, bends: Floats, factor: float, losses: Callable[[Floats], Floats]
) -> Round:
    def steps(k: int, leaf: Ints, weights: Floats) -> Floats:
        pull, bend = (np.bincount(leaf, weights * one[k]) for one in (residuals, bends))
        return np.asarray(factor * pull / np.where(bend > 0, bend, np.inf))

    return Round(residuals, steps, losses)


def _log_loss(y: Floats, F: Floats) -> Round:
    (targets, bends), signs = np.empty((2, 1, len(y))), 2 * y - 1
    of_log_loss(y, F.ravel(), readonly(np.ones(len(y))), targets[0], bends[0])
    return _newton(targets * bends, bends, 1, lambda F: np.logaddexp(0, -signs * F[:, 0]))


def _exponential(y: Floats, F: Floats, weights: Floats) -> Round:
    def losses(F: Floats) -> Floats:
        return np.asarray(np.exp((1 - 2 * y) * F[:, 0]))

    # Nothing holds the loss of a row without weight down, so it may overflow.
    bends = np.where(weights > 0, losses(F), 0)[None]
    return _newton((2 * y - 1) * bends, bends, 1, losses)


def _softmax(y: Floats, F: Floats) -> Round:
    (n, K), labels = F.shape, y.astype(np.int64)[:, None]
    targets, bends = np.empty((2, K, n))
    of_softmax(y, F, readonly(np.ones(n)), targets, bends)

    def losses(F: Floats) -> Floats:
        return np.asarray(np.logaddexp.reduce(F - np.take_along_axis(F, labels, 1), axis=1))

    return _newton(targets * bends, bends, (K - 1) / K, losses)


def softmax_step(y: Vector, F: Matrix, sample_weight: Vector | None = None) -> Floats:
    """Friedman's step for each class in a leaf: (K − 1)/K·Σ w·([y = k] − p)/Σ w·p·(1 − p).

    p is the softmax of the scores F, which are rows × classes. A step is cut off at 2³⁰⁰. Raises
    ValueError for invalid input.
    """
    scores = validate.matrix("F", F)
    n, K = scores.shape
    labels = readonly(validate.indices("y", y, (n,), below=K).astype(np.float64))
    weights, leaf = rescaled(validate.sample_weight(sample_weight, n)), np.zeros(n, np.int64)
    steps = _softmax(labels, scores).steps
    assert steps is not None
    return np.concatenate([steps(k, leaf, weights) for k in range(K)])


def huber_step(
    residuals: Vector, median: Real, delta: Real, sample_weight: Vector | None = None
) -> float:
    """Friedman's step for a leaf under Huber's loss, from the residuals y − F and their median.

    It is the median plus the mean distance from it, with each distance cut off at ±delta. Raises
    ValueError for invalid input.
    """
    gaps, centre = validate.vector("residuals", residuals), validate.real("median", median)
    reach, weights = validate.real("delta", delta, at_least=0), Weights(sample_weight, len(gaps))
    return centre + mean(weights.rows(np.clip(gaps - centre, -reach, reach)), weights.values)


def _each_leaf(
    step: Callable[[Floats, Floats], float], gaps: Floats, k: int, leaf: Ints, weights: Floats
) -> Floats:
    values, order = np.zeros(leaf.max() + 1), np.flatnonzero(weights)
    order = order[leaf[order].argsort()]
    for rows in np.split(order, np.flatnonzero(np.diff(leaf[order])) + 1):
        values[leaf[rows[0]]] = step(gaps[rows], weights[rows])
    return values


def _huber(y: Floats, gaps: Floats, delta: float) -> Round:
    def step(own: Floats, weights: Floats) -> float:
        return huber_step(own, metric.quantile(own, 0.5, weights), delta, weights)

    def losses(F: Floats) -> Floats:
        distances = np.abs(y - F[:, 0])
        near = np.minimum(distances, delta)
        return np.asarray(near * (distances - near / 2))

    return Round(np.clip(gaps, -delta, delta)[None], partial(_each_leaf, step, gaps), losses)


def _pinball(y: Floats, gaps: Floats, share: float, slope: float) -> Round:
    """The absolute error is twice the pinball loss of the median. At the kink a residual is 0."""

    def pull(gaps: Floats) -> Floats:
        return np.asarray(slope * (share * (gaps > 0) - (1 - share) * (gaps < 0)))

    steps = partial(_each_leaf, lambda own, weights: metric.quantile(own, share, weights), gaps)
    return Round(pull(gaps)[None], steps, lambda F: pull(y - F[:, 0]) * (y - F[:, 0]))


def round_at(F: Floats, y: Floats, weights: Floats, loss: Loss, share: float) -> Round:
    """Huber's loss turns linear at the quantile `share` of the distances |y − F|."""
    if loss == "exponential":
        return _exponential(y, F, weights)
    if loss in ("log_loss", "softmax"):
        return (_log_loss if loss == "log_loss" else _softmax)(y, F)
    gaps = y - F[:, 0]
    if loss == "squared_error":
        return Round(gaps[None], None, lambda F: (y - F[:, 0]) ** 2 / 2)
    if loss == "huber":
        return _huber(y, gaps, metric.quantile(np.abs(gaps), share, weights))
    return _pinball(y, gaps, *((share, 1) if loss == "quantile" else (0.5, 2)))
