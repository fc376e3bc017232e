"""Two derivatives of each loss in the scores, times the weights. Its values would cancel.

Scores are K×m, where K is 1 but for the softmax. They come in two parts, high + low, so that a
residual keeps its digits however near the score is to its target. `out` takes the slopes, the
diagonal of each row's Hessian, and for the softmax the p of that Hessian, diag(p) − ppᵀ.
"""

import numpy as np

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.exp import exp_in_place

SQUARED_ERROR, SQUARED_HINGE, LOG_LOSS, TWEEDIE, CROSS_ENTROPY = range(5)
# A row far on the wrong side pulls with its whole weight and has no curvature. It gets this much,
# so that the Hessian still sees the direction of the pull.
LEAST_CURVATURE = 1e-12


@kernel
def _squared(
    hinged: bool, y: Floats, weights: Floats, high: Floats, low: Floats, out: Floats
) -> None:
    for i in range(len(y)):
        residual = (high[0, i] - y[i]) + low[0, i]
        weight = 0.0 if hinged and y[i] * residual > 0 else weights[i]
        out[0, 0, i], out[1, 0, i] = weight * residual if weight else 0.0, weight


@kernel
def _log_loss(y: Floats, weights: Floats, high: Floats, low: Floats, out: Floats) -> None:
    odds = out[1, 0, : len(y)]
    for i in range(len(y)):
        odds[i] = abs(high[0, i] + low[0, i])
    exp_in_place(odds, -1.0)
    for i in range(len(y)):
        likelier = 1 / (1 + odds[i])
        wrong, right = odds[i] * likelier, likelier
        if y[i] * (high[0, i] + low[0, i]) < 0:
            wrong, right = right, wrong
        out[0, 0, i] = -y[i] * weights[i] * wrong
        odds[i] = weights[i] * wrong * max(right, LEAST_CURVATURE)


@kernel
def _tweedie(
    power: float, y: Floats, weights: Floats, high: Floats, low: Floats, out: Floats
) -> None:
    """The slope is μ^(2 − power) − y·μ^(1 − power)."""
    ups, downs = out[0, 0, : len(y)], out[1, 0, : len(y)]
    for i in range(len(y)):
        ups[i] = downs[i] = high[0, i] + low[0, i]
    exp_in_place(ups, 2 - power)
    exp_in_place(downs[: len(y) * (power > 1)], 1 - power)
    for i in range(len(y)):
        up, down = ups[i], y[i] * downs[i] if y[i] and power > 1 else y[i]
        bend = max((2 - power) * up + (power - 1) * down, LEAST_CURVATURE * (up + down))
        ups[i], downs[i] = weights[i] * (up - down), weights[i] * bend


@kernel
def _cross_entropy(y: Floats, weights: Floats, high: Floats, low: Floats, out: Floats) -> None:
    """Where a share may be near 1, its complement is the others' sum."""
    classes, m = len(high), len(y)
    sums = np.zeros((4, m))
    top, total, wrong, small = sums[0], sums[1], sums[2], sums[3]
    for k in range(classes):
        for i in range(m):
            score = high[k, i] + low[k, i]
            top[i] = max(top[i], score) if k else score
    for k in range(classes):
        shares = out[2, k, :m]
        for i in range(m):
            shares[i] = (high[k, i] + low[k, i]) - top[i]
        exp_in_place(shares, 1.0)
        for i in range(m):
            total[i] += shares[i]
            wrong[i] += shares[i] * (y[i] != k)
            small[i] += shares[i] * (shares[i] < 1)
    for i in range(m):
        total[i] = 1 / total[i]
    for k in range(classes):
        slopes, curvatures, shares = out[0, k], out[1, k], out[2, k]
        for i in range(m):
            share, own = shares[i] * total[i], y[i] == k
            slopes[i] = weights[i] * (-wrong[i] * total[i] if own else share)
            shares[i] = share = max(share, LEAST_CURVATURE * own)
            rest = max(small[i] * total[i], LEAST_CURVATURE * (not own))
            curvatures[i] = weights[i] * share * (rest if share > 0.75 else 1 - share)


@kernel
def derive(
    form: tuple[int, float], y: Floats, weights: Floats, high: Floats, low: Floats, out: Floats
) -> None:
    """`form` is the kind of loss, and its power. Rows of `out` may be longer than y."""
    kind, power = form
    if kind == LOG_LOSS:
        _log_loss(y, weights, high, low, out)
    elif kind == TWEEDIE:
        _tweedie(power, y, weights, high, low, out)
    elif kind == CROSS_ENTROPY:
        _cross_entropy(y, weights, high, low, out)
    else:
        _squared(kind == SQUARED_HINGE, y, weights, high, low, out)
