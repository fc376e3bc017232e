"""Sound solvers in plain numpy, which make other legal choices than the reference does."""

from itertools import pairwise

import numpy as np
from scipy.special import softmax

from support import textbook


def kernel_matrix(X, Z, kernel, gamma, coef0, degree):
    if kernel == "rbf":
        return np.exp(-gamma * textbook.squared_distance(X, Z))
    return X @ Z.T if kernel == "linear" else (gamma * X @ Z.T + coef0) ** degree


def svm(
    X,
    y,
    query,
    C=np.inf,
    kernel="linear",
    gamma=1,
    coef0=0,
    degree=1,
    sample_weight=1,
    *,
    stop=5e-7,
    end=0.5,
):
    """SMO on the most violating pair. `end` places b in its interval, from 0 to 1."""
    gram = kernel_matrix(X, X, kernel, gamma, coef0, degree).astype(float)
    caps = C * np.broadcast_to(sample_weight, y.shape).astype(float)
    least, most = np.where(y > 0, 0, -caps), np.where(y > 0, caps, 0)
    signed, residual = np.zeros(len(y)), y.astype(float)
    for _ in range(200_000):
        i = np.where(signed < most, residual, -np.inf).argmax()
        j = np.where(signed > least, residual, np.inf).argmin()
        if residual[i] - residual[j] <= stop:
            break
        curvature = max(gram[i, i] + gram[j, j] - 2 * gram[i, j], 0)
        up, down = most[i] - signed[i], signed[j] - least[j]
        step = min((residual[i] - residual[j]) / curvature if curvature else np.inf, up, down)
        signed[i] = most[i] if step == up else signed[i] + step
        signed[j] = least[j] if step == down else signed[j] - step
        residual -= step * (gram[i] - gram[j])
    else:
        raise RuntimeError("no convergence")
    b = residual[i] + end * (residual[j] - residual[i])
    decision = signed @ kernel_matrix(X, query, kernel, gamma, coef0, degree) + b
    labels = np.where(decision >= 0, 1, -1)
    return {"alpha": signed * y, "w": signed @ X, "b": b, "decision": decision, "labels": labels}


def lda(X, y, query, priors=None, *, divisor=None):
    means = textbook.means(X, y)
    priors = (np.bincount(y) / len(y)).astype(X.dtype) if priors is None else priors
    covariance = textbook.scatter(X, y) / (divisor or len(y) - len(means))
    scores = textbook.discriminant(query, means, covariance, priors)
    return {
        "means": means,
        "priors": priors,
        "covariance": covariance,
        "direction": -0.3 * textbook.normal(means, covariance),
        "probabilities": softmax(scores, axis=1),
        "labels": scores.argmax(axis=1),
    }


def _shares(y, weights, classes):
    return np.bincount(y, weights, classes).astype(weights.dtype) / weights.sum()


def _impurity(y, weights, criterion):
    if criterion == "squared_error":
        return np.average((y - np.average(y, weights=weights)) ** 2, weights=weights)
    p = _shares(y, weights, 0)
    if criterion == "misclassification":
        return 1 - p.max()
    return textbook.gini(p) if criterion == "gini" else textbook.entropy(p)


def ranked_splits(X, y, criterion, weights):
    """Each split as (gain, feature, low, high): the best first, and among ties the last feature."""
    splits = []
    for feature, column in enumerate(X.T):
        levels = np.unique(column[weights > 0])
        for low, high in pairwise(levels):
            sides = [column <= low, column > low]
            parts = np.array([weights[side].sum() for side in sides]) / weights.sum()
            children = [_impurity(y[side], weights[side], criterion) for side in sides]
            gain = _impurity(y, weights, criterion) - parts @ children
            gain = gain / textbook.entropy(parts) if criterion == "gain_ratio" else gain
            splits.append((gain, feature, low, high))
    return sorted(splits, reverse=True)


def best_split(X, y, criterion, sample_weight=None):
    weights = np.ones(len(y), X.dtype) if sample_weight is None else sample_weight
    gain, feature, low, _ = ranked_splits(X, y, criterion, weights)[0]
    return {"feature": feature, "threshold": low, "gain": gain}


def tree(X, y, criterion, max_depth, query, sample_weight=None, *, rank=0, least_gain=0):
    """Breadth first, with each threshold as high as it can be, and no split of zero gain."""
    weights = np.ones(len(y), X.dtype) if sample_weight is None else sample_weight
    regresses = criterion == "squared_error"
    values = np.zeros(len(query) if regresses else (len(query), y.max() + 1))
    nodes, pending = [], [(weights > 0, np.ones(len(query), bool), 0)]
    for rows, asked, depth in pending:
        splits = ranked_splits(X[rows], y[rows], criterion, weights[rows])
        if depth < max_depth and splits and splits[0][0] > least_gain:
            _, feature, _, high = splits[min(rank, len(splits) - 1)]
            threshold = np.nextafter(high, -np.inf)
            impurity = _impurity(y[rows], weights[rows], criterion)
            nodes.append((feature, threshold, len(pending) + 1, len(pending), impurity))
            for side in (np.greater, np.less_equal):
                own = rows & side(X[:, feature], threshold)
                pending.append((own, asked & side(query[:, feature], threshold), depth + 1))
        else:
            nodes.append((np.nan, np.nan, -1, 99, np.nan))
            if regresses:
                values[asked] = np.average(y[rows], weights=weights[rows])
            else:
                values[asked] = _shares(y[rows], weights[rows], y.max() + 1)
    names = ("feature", "threshold", "left", "right", "impurity")
    arrays = {name: [float(node[at]) for node in nodes] for at, name in enumerate(names)}
    if regresses:
        return {**arrays, "predictions": values}
    return {**arrays, "probabilities": values, "labels": y.max() - values[:, ::-1].argmax(axis=1)}
