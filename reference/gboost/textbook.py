"""Friedman's gradient boosting: fit a tree to the negative gradient, and search along it."""

import numpy as np

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference.logistic.textbook import sigmoid
from mlcanon.reference.tree import textbook as tree

LOSSES = ("squared_error", "absolute_error", "log_loss")
SQUARED_ERROR, ABSOLUTE_ERROR, LOG_LOSS = range(3)


@kernel
def residual(y: float, F: float, loss: int) -> float:
    """−∂loss/∂F."""
    if loss == LOG_LOSS:
        return y - sigmoid(F)
    return y - F if loss == SQUARED_ERROR else float(np.sign(y - F))


@kernel
def descent(y: Floats, F: Floats, h: Floats, weights: Floats, loss: int, step: float) -> float:
    """How fast the loss of F + step·h falls as the step grows."""
    total = 0.0
    for i in range(len(y)):
        total += weights[i] * h[i] * residual(y[i], F[i] + step * h[i], loss)
    return total


@kernel
def line_search(y: Floats, F: Floats, h: Floats, weights: Floats, loss: int) -> float:
    """The step with the least loss. Every loss is convex, so bisection finds where it turns."""
    way = np.sign(descent(y, F, h, weights, loss, 0.0))
    low, high = 0.0, way
    while way * descent(y, F, h, weights, loss, high) > 0:
        low, high = high, 2 * high
    while True:
        middle = (low + high) / 2
        if middle in (low, high):  # they are adjacent floats
            return float(high)
        if way * descent(y, F, h, weights, loss, middle) > 0:
            low = middle
        else:
            high = middle


def initial(y: Floats, loss: str, sample_weight: Floats) -> dict[str, float]:
    """The best constant: a step from 0 along h = 1."""
    F, h = np.zeros(len(y)), np.ones(len(y))
    return {"initial": line_search(1.0 * y, F, h, sample_weight, LOSSES.index(loss))}


def step_size(y: Floats, F: Floats, h: Floats, loss: str) -> dict[str, float]:
    return {"step": line_search(1.0 * y, F, h, np.ones(len(y)), LOSSES.index(loss))}


def fit(
    X: Floats,
    y: Floats,
    loss: str,
    rounds: int,
    max_depth: int,
    rate: float,
    query: Floats,
    sample_weight: Floats,
) -> dict[str, object]:
    y, kind, start = 1.0 * y, LOSSES.index(loss), initial(y, loss, sample_weight)["initial"]
    F, scores, stages = np.full(len(y), start), np.full(len(query), start), []
    for _ in range(rounds):
        residuals = np.array([[residual(y[i], F[i], kind)] for i in range(len(y))])
        root = tree.grow(X, residuals, sample_weight, tree.SQUARED_ERROR, max_depth)
        h = tree.predict(root, X)[:, 0]
        step = rate * line_search(y, F, h, sample_weight, kind)
        F, scores = F + step * h, scores + step * tree.predict(root, query)[:, 0]
        stages.append(scores)
    answer: dict[str, object] = {"initial": start, "stages": stages, "predictions": scores}
    if kind == LOG_LOSS:
        answer["probabilities"] = [[sigmoid(-z), sigmoid(z)] for z in scores]
        answer["labels"] = np.where(scores > 0, 1, 0)
    return answer
