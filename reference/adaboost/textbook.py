"""AdaBoost with stumps: Zhu, Zou, Rosset and Hastie's SAMME for K classes.

For two classes it is Freund and Schapire's algorithm, whose α are half as large.
"""

from typing import Any

import numpy as np

from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference.tree.textbook import MISCLASSIFICATION, grow, predict

# An error this near to a guess's equals it up to rounding, as the last learner's does.
ROUNDING = 1e-15


def fit_multiclass(
    X: Floats, y: Ints, rounds: int, query: Floats, rate: float, sample_weight: Floats
) -> dict[str, Any]:
    K, weights = y.max() + 1, sample_weight / sample_weight.sum()
    votes, errors, scores = [], [], np.zeros((len(query), K))
    alphas: list[float] = []
    for _ in range(rounds):
        stump = grow(X, np.eye(K)[y], weights, MISCLASSIFICATION, depth=1)
        wrong = predict(stump, X).argmax(axis=1) != y
        error = weights[wrong].sum()
        if error >= 1 - 1 / K - ROUNDING:
            break
        votes.append(predict(stump, query).argmax(axis=1))
        errors.append(error)
        # Without error α would be infinite; this one also outvotes all the others.
        alphas.append(rate * np.log((K - 1) * (1 - error) / error) if error else 2 + sum(alphas))
        scores += alphas[-1] * np.eye(K)[votes[-1]]
        if error == 0:
            break
        weights = weights * np.exp(alphas[-1] * wrong)
        weights /= weights.sum()
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return {
        "votes": np.reshape(votes, (len(votes), len(query))),
        "errors": errors,
        "alphas": np.array(alphas),
        "labels": scores.argmax(axis=1),
        "probabilities": odds / odds.sum(axis=1, keepdims=True),
    }


def fit(
    X: Floats, y: Ints, rounds: int, query: Floats, rate: float, sample_weight: Floats
) -> dict[str, object]:
    """For the labels −1 and +1. The probabilities are σ(∓2·decision)."""
    run = fit_multiclass(X, np.where(y > 0, 1, 0), rounds, query, rate, sample_weight)
    votes, alphas, labels = 2 * run["votes"] - 1, run["alphas"] / 2, 2 * run["labels"] - 1
    return run | {"votes": votes, "alphas": alphas, "decision": alphas @ votes, "labels": labels}
