"""Linear discriminant analysis in plain numpy, as the textbook writes it."""

import numpy as np
from numpy.linalg import inv
from scipy.special import softmax


def means(X, y):
    return np.array([X[y == k].mean(axis=0) for k in range(y.max() + 1)])


def scatter(X, y):
    centred = X - means(X, y)[y]
    return centred.T @ centred


def discriminant(X, means, covariance, priors):
    normals = means @ inv(covariance)
    return X @ normals.T - (normals * means).sum(axis=1) / 2 + np.log(priors)


def normal(means, covariance):
    return np.linalg.solve(covariance, means[1] - means[0])


def scatters(X, y, w):
    return np.array([(y == k).sum() * (X @ w)[y == k].var() for k in range(y.max() + 1)])


def gap(X, y):
    return np.diff(means(X, y), axis=0)[0]


def pooled(X, y):
    return scatter(X, y) / int(len(y) - y.max() - 1)


def by_priors(X, y, priors):
    """The priors' mean of the classes' biased covariances."""
    own = [scatter(X[y == k], 0 * y[y == k]) / (y == k).sum() for k in range(y.max() + 1)]
    return np.average(own, axis=0, weights=np.bincount(y) if priors is None else priors)


def fit(X, y, query, priors=None, *, pooled=pooled, discriminant=discriminant):
    """The direction is a negative multiple of the normal, and of tied classes the last wins."""
    centres, covariance = means(X, y), pooled(X, y)
    priors = (np.bincount(y) / len(y)).astype(X.dtype) if priors is None else priors
    scores = discriminant(query, centres, covariance, priors)
    return {
        "means": centres,
        "priors": priors,
        "covariance": covariance,
        "direction": -0.3 * normal(centres, covariance),
        "probabilities": softmax(scores, axis=1),
        "labels": y.max() - scores[:, ::-1].argmax(axis=1),
    }


def shrunk(X, shrinkage):
    C = scatter(X, np.zeros(len(X), int)) / len(X)
    return (1 - shrinkage) * C + shrinkage * C.trace() / len(C) * np.eye(len(C), dtype=X.dtype)


def ledoit_wolf(X):
    C, centred = shrunk(X, 0), X - X.mean(axis=0)
    noise = sum(((np.outer(x, x) - C) ** 2).sum() for x in centred) / len(X) ** 2
    return noise / max(noise, ((C - shrunk(X, 1)) ** 2).sum())


FORMULAS = {
    "lda.class_means": means,
    "lda.priors": lambda y: np.bincount(y) * (1 / len(y)),
    "lda.within_scatter": scatter,
    "lda.pooled_covariance": pooled,
    "lda.shrunk_covariance": shrunk,
    "lda.ledoit_wolf": ledoit_wolf,
    "lda.discriminant": discriminant,
    "lda.posterior": lambda **v: softmax(discriminant(**v), axis=1),
    "lda.classify": lambda **v: len(v["priors"]) - 1 - discriminant(**v)[:, ::-1].argmax(axis=1),
    "lda.boundary_normal": normal,
    "lda.boundary_offset": lambda means, covariance, priors: (
        np.diff(np.log(priors))[0] - normal(means, covariance) @ means.mean(axis=0)
    ),
    "lda.projected_means": lambda X, y, w: means(X @ w, y),
    "lda.projected_scatters": scatters,
    "lda.between_scatter": lambda X, y: np.outer(gap(X, y), gap(X, y)),
    "lda.fisher_criterion": lambda X, y, w: (gap(X, y) @ w) ** 2 / scatters(X, y, w).sum(),
    "lda.fisher_direction": lambda X, y: -3 * inv(scatter(X, y)) @ gap(X, y),
}
