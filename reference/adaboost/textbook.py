"""Freund and Schapire's AdaBoost for the labels −1 and +1, with stumps as weak learners."""

import numpy as np

from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference.logistic.textbook import sigmoid
from mlcanon.reference.tree.textbook import MISCLASSIFICATION, grow, predict

# An error from here on is ½ up to rounding, as the last learner's is after every round.
CHANCE = 0.5 - 1e-15


def fit(X: Floats, y: Ints, rounds: int, query: Floats) -> dict[str, object]:
    Y, weights = 1.0 * (y[:, None] == [-1, 1]), np.full(len(y), 1 / len(y))
    votes, errors = [], []
    alphas: list[float] = []
    for _ in range(rounds):
        stump = grow(X, Y, weights, MISCLASSIFICATION, depth=1)
        h = 2 * predict(stump, X).argmax(axis=1) - 1
        error = weights[h != y].sum()
        if error >= CHANCE:
            break
        votes.append(2 * predict(stump, query).argmax(axis=1) - 1)
        errors.append(error)
        if error == 0:  # α would be infinite; this one also outvotes all the others
            alphas.append(1 + sum(alphas))
            break
        alphas.append(np.log((1 - error) / error) / 2)
        weights = weights * np.exp(-alphas[-1] * y * h)
        weights /= weights.sum()
    decision = np.array(alphas) @ np.reshape(votes, (len(votes), len(query)))
    return {
        "votes": votes,
        "errors": errors,
        "alphas": alphas,
        "decision": decision,
        "labels": np.where(decision > 0, 1, -1),
        "probabilities": [[sigmoid(-2 * z), sigmoid(2 * z)] for z in decision],
    }
