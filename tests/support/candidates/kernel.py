"""Kernels."""

import numpy as np

from support.candidate import Faulty, FaultyAtSize, Sound
from support.svm import FORMULAS, squared_distance

DISTANCE, POLYNOMIAL, RBF = "kernel.squared_distance", "kernel.polynomial", "kernel.rbf"
EXPANDED = "https://github.com/scikit-learn/scikit-learn/issues/9354"
rbf, polynomial = FORMULAS[RBF], FORMULAS[POLYNOMIAL]


def expanded(X, Z):
    return np.maximum((X * X).sum(axis=1)[:, None] + (Z * Z).sum(axis=1) - 2 * X @ Z.T, 0)


def mirrored_when_square(X, Z):
    products = X @ Z.T
    return np.triu(products) + np.triu(products, 1).T if len(X) == len(Z) else products


def by_logarithms(X, Z, gamma, coef0, degree):
    return np.exp(degree * np.log(np.abs(gamma * X @ Z.T + coef0)))


def whole_blocks_of_8(X, Z):
    width = X.shape[1] // 8 * 8 or X.shape[1]
    return X[:, :width] @ Z[:, :width].T


CANDIDATES = [
    Sound(RBF, "the square of a root", rbf),
    Sound(POLYNOMIAL, "gamma before the product", polynomial),
    Faulty(RBF, "gamma of 1 only", lambda X, Z, gamma: rbf(X, Z, gamma**2), "value"),
    Faulty(RBF, "gamma from the batch", lambda X, Z, gamma: rbf(X, Z, gamma / Z.var()), "value"),
    Faulty(
        RBF,
        "one feature only",
        lambda X, Z, gamma: np.exp(-gamma * np.abs(X[:, None] - Z).sum(axis=2) ** 2),
        "value",
    ),
    Faulty(
        RBF,
        "squares before differences",
        lambda X, Z, gamma: np.exp(-gamma * expanded(X, Z)),
        "value",
        "unstable",
        report=EXPANDED,
    ),
    Faulty(
        DISTANCE,
        "squares before differences, in float32",
        expanded,
        "value",
        "unstable",
        options={"dtype": "float32"},
        report=EXPANDED,
    ),
    Faulty(
        DISTANCE,
        "a floor of 1e-12",
        lambda X, Z: np.maximum(squared_distance(X, Z), 1e-12),
        "value",
        "unstable",
    ),
    Faulty(POLYNOMIAL, "no negative base only", by_logarithms, "value"),
    Faulty(
        POLYNOMIAL,
        "degrees up to 3 only",
        lambda degree, **v: polynomial(degree=min(degree, 3), **v),
        "value",
    ),
    Faulty(
        POLYNOMIAL,
        "a coef0 of 0 is the default of 1",
        lambda coef0, **v: polynomial(coef0=coef0 or 1, **v),
        "value",
    ),
    Faulty("kernel.linear", "a square matrix is mirrored", mirrored_when_square, "value"),
    Faulty("kernel.linear", "no loop for the rest", whole_blocks_of_8, "value", "unstable"),
    FaultyAtSize(
        RBF,
        "an 8-bit count of features",
        lambda X, Z, gamma: rbf(X[:, :255], Z[:, :255], gamma),
        "many_columns",
    ),
    FaultyAtSize(
        POLYNOMIAL,
        "a 12-bit index of queries",
        lambda Z, **v: polynomial(Z=Z[np.arange(len(Z)) % 4096], **v),
        "many_queries",
    ),
]
