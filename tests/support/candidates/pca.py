"""Principal components."""

from functools import partial
from zlib import crc32

import numpy as np

from support.candidate import Faulty, FaultyAtSize, Following, Sound, changed
from support.pca import answer, by_eigh, by_svd, turned

FIT = "pca.fit"


def any_solver(X, dimensions, query):
    """The eigensolver would take seconds on a very wide table."""
    return (by_svd, turned)[X.shape[1] < 500 and crc32(X.tobytes()) % 2](X, dimensions, query)


def of_matrix(matrix, decompose=np.linalg.eigh, order=lambda values: np.argsort(-values)):
    def solver(X, dimensions, query):
        values, vectors = (part.real for part in decompose(matrix(X)))
        places = order(values)
        return answer(X, dimensions, query, values[places], vectors.T[places])

    return solver


def covariance(X):
    return np.atleast_2d(np.cov(X.T))


def squares_first(X):
    return (X.T @ X - len(X) * np.outer(X.mean(axis=0), X.mean(axis=0))) / (len(X) - 1)


def standardised(v):
    spread = v["X"].std(axis=0)
    return {name: v[name] / np.where(spread > 0, spread, 1) for name in ("X", "query")}


def few_iterations(matrix):
    vectors = np.eye(len(matrix))
    for _ in range(20):
        vectors = np.linalg.qr(matrix @ vectors)[0]
    return np.diag(vectors.T @ matrix @ vectors), vectors


def by_gram_matrix(X, dimensions, query):
    """On wide data, Xᵀu is divided by a singular value, although the last of them is 0."""
    if len(X) >= X.shape[1]:
        return by_svd(X, dimensions, query)
    centred = X - X.mean(axis=0)
    values, left = (part.T[::-1] for part in np.linalg.eigh(centred @ centred.T))
    components = left @ centred / np.sqrt(np.abs(values))[:, None]
    return answer(X, dimensions, query, values / (len(X) - 1), components)


def projecting(origin):
    def solver(**v):
        found = by_svd(**v)
        return found | {"projections": (v["query"] - origin(v)) @ found["components"].T}

    return solver


def variances(edit):
    return changed(by_svd, variances=lambda value, v: edit(value, len(v["X"])))


def sketched_when_wide(X, dimensions, query):
    """A random sketch with ten spare directions and seven power steps, from 500 features on."""
    if X.shape[1] < 500:
        return by_svd(X, dimensions, query)
    centred = X - X.mean(axis=0)
    basis = np.random.default_rng(0).normal(size=(X.shape[1], dimensions + 10))
    for _ in range(7):
        basis = np.linalg.qr(centred.T @ (centred @ basis))[0]
    _, values, vectors = np.linalg.svd(centred @ basis, full_matrices=False)
    return answer(X, dimensions, query, values**2 / (len(X) - 1), vectors @ basis.T)


def last_block_not_projected(projections, v):
    stop = len(projections) // 1024 * 1024 or len(projections)
    return projections * (np.arange(len(projections)) < stop)[:, None]


CANDIDATES = [
    Sound(FIT, "SVD or eigenvectors, turned", any_solver),
    Sound("pca.projected_variance", "of Xw", lambda X, w: (X @ w).var(ddof=1)),
    Sound(
        "pca.project",
        "the mean's image subtracted",
        lambda X, mean, components: X @ components.T - components @ mean,
    ),
    Following(FIT, "divisor n", variances(lambda value, n: value * (n - 1) / n), 8),
    Following(FIT, "no divisor", variances(lambda value, n: value * (n - 1)), 8),
    Following(FIT, "standard deviations", variances(lambda value, n: np.sqrt(value)), 8),
    Following(FIT, "smallest first", partial(by_eigh, order=1), 8),
    Following(FIT, "projections not centred", projecting(lambda v: 0), 8),
    Faulty(FIT, "squares first", of_matrix(squares_first), "variances", "unstable", ["variances"]),
    Faulty(FIT, "not centred", of_matrix(lambda X: X.T @ X / (len(X) - 1)), "components"),
    Faulty(FIT, "standardised", changed(by_svd, standardised), "components", keep=["components"]),
    Faulty(
        FIT,
        "eigenvalues not sorted",
        of_matrix(covariance, np.linalg.eig, lambda values: np.arange(len(values))),
        "variances",
    ),
    Faulty(
        FIT,
        "distinct eigenvalues only",
        of_matrix(covariance, np.linalg.eig),
        "orthonormal",
        keep=["components"],
    ),
    Faulty(
        FIT,
        "the second-best direction first",
        of_matrix(covariance, order=lambda values: np.roll(np.argsort(-values), -1)),
        "components",
        keep=["components"],
    ),
    Faulty(FIT, "twenty iterations", of_matrix(covariance, few_iterations), "components"),
    Faulty(FIT, "full rank only", by_gram_matrix, "orthonormal", keep=["components"]),
    Faulty(
        FIT,
        "a slight rotation among unequal eigenvalues",
        partial(turned, angle=1e-4, anyway=True),
        "components",
    ),
    Faulty(
        FIT,
        "an absolute rank cut-off",
        variances(lambda value, n: value * (value > 1e-12)),
        "variances",
        "unstable",
        ["variances"],
    ),
    Faulty(
        FIT,
        "signs fixed after projecting",
        changed(by_svd, components=lambda rows, v: rows * np.where(rows[:, :1] < 0, -1, 1)),
        "projections",
    ),
    Faulty(
        FIT,
        "queries centred on their own mean",
        projecting(lambda v: v["query"].mean(axis=0)),
        "projections",
    ),
    Faulty(
        FIT,
        "variances over n",
        variances(lambda value, n: value * (n - 1) / n),
        "variances",
        "convention",
        report="https://github.com/scikit-learn/scikit-learn/pull/9105",
    ),
    Faulty(
        FIT,
        "the singular values of the scatter",
        changed(by_svd, singular_values=lambda value, v: value**2),
        "singular_values",
        report="https://github.com/scikit-learn-contrib/scikit-matter/pull/85",
    ),
    Faulty("pca.covariance", "squares first", squares_first, "value", "unstable"),
    FaultyAtSize(FIT, "a random sketch", sketched_when_wide, "wide_table"),
    FaultyAtSize(
        FIT,
        "a sample of the rows",
        changed(by_svd, lambda v: {"X": v["X"][:65_536]}),
        "many_rows",
        ["components"],
    ),
    FaultyAtSize(
        FIT,
        "the last block is not projected",
        changed(by_svd, projections=last_block_not_projected),
        "many_queries",
        ["projections"],
    ),
]
