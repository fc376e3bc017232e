"""Fits that are sums over the rows: LDA, naive Bayes and PCA."""

from functools import cache

import numpy as np

from benchmarks.speed import data
from benchmarks.speed.contest import (
    INTEL,
    OURS,
    SKLEARN,
    WEIGHTS,
    Contest,
    Runner,
    Workload,
    estimators,
)
from benchmarks.speed.data import Floats, Ints
from mlcanon.reference import bayes, lda, pca

# An error is measured on this many columns, in extended precision where the machine has it.
_COLUMNS = 3
_ROUNDING = 1e-14
_QUERIES = 100_000


def _error(got: Floats, exact: Floats) -> float:
    return float(np.abs(got - exact).max() / np.abs(exact).max())


def _deviations(X: Floats, y: Ints, k: int, w: Floats | None = None) -> Floats:
    rows = X[y == k, :_COLUMNS].astype(np.longdouble)
    return np.asarray(rows - np.average(rows, axis=0, weights=None if w is None else w[y == k]))


def lda_fit(n: int, d: int = 100, classes: int = 5) -> Contest:
    X, y = data.blobs(n, d, classes, 0.3)

    def error(scatter: Floats) -> float:
        centred = np.concatenate([_deviations(X, y, k) for k in range(classes)])
        return _error(scatter[:_COLUMNS, :_COLUMNS], centred.T @ centred)

    ours = Runner(
        OURS,
        lambda: lda.fit(X, y),
        lambda model: error(model.covariance * (n - classes)),
        lambda model: model.probabilities(X[:_QUERIES]),
    )
    # Its other two solvers do this one's work and more.
    peers = estimators(
        (SKLEARN,),
        "discriminant_analysis.LinearDiscriminantAnalysis",
        {"solver": "lsqr"},
        lambda model: model.fit(X, y),
        lambda model: error(model.covariance_ * n),
        lambda model: model.predict_proba(X[:_QUERIES]),
    )
    sizes = {"n": n, "d": d, "K": classes}
    return Contest("covariance's error", ours, peers, lambda _: sizes, floor=_ROUNDING)


def gaussian_bayes(n: int, d: int = 50, classes: int = 5, weighted: bool = False) -> Contest:
    (X, y), w = data.blobs(n, d, classes, 0.3), data.weights(n, weighted)

    def error(variances: Floats) -> float:
        squares, shares = _deviations(X, y, 0, w) ** 2, data.or_ones(w, n)[y == 0]
        return _error(variances[0, :_COLUMNS], np.average(squares, axis=0, weights=shares))

    ours = Runner(
        OURS,
        lambda: bayes.fit_gaussian(X, y, w),
        lambda model: error(model.variances),
        lambda model: model.probabilities(X[:_QUERIES]),
    )
    peers = estimators(
        (SKLEARN,),
        "naive_bayes.GaussianNB",
        {"var_smoothing": 0},
        lambda model: model.fit(X, y, w),
        lambda model: error(model.var_),
        lambda model: model.predict_proba(X[:_QUERIES]),
    )
    sizes = {"n": n, "d": d, "K": classes}
    return Contest("variances' error", ours, peers, lambda _: sizes, floor=_ROUNDING)


def multinomial_bayes(n: int, d: int = 200, classes: int = 20, weighted: bool = False) -> Contest:
    (X, y), w = data.counts(n, d, classes), data.weights(n, weighted)

    def error(probabilities: Floats) -> float:
        totals = 1 + data.or_ones(w, n)[y == 0].astype(np.longdouble) @ X[y == 0]
        return _error(probabilities[0], totals / totals.sum())

    ours = Runner(
        OURS,
        lambda: bayes.fit_multinomial(X, y, 1.0, w),
        lambda model: error(model.feature_probabilities),
        lambda model: model.probabilities(X[:_QUERIES]),
    )
    peers = estimators(
        (SKLEARN,),
        "naive_bayes.MultinomialNB",
        {},
        lambda model: model.fit(X, y, w),
        lambda model: error(np.exp(model.feature_log_prob_)),
        lambda model: model.predict_proba(X[:_QUERIES]),
    )
    sizes = {"n": n, "d": d, "K": classes}
    return Contest("probabilities' error", ours, peers, lambda _: sizes, floor=_ROUNDING)


def pca_fit(n: int, d: int = 400, k: int = 10) -> Contest:
    X, _ = data.blobs(n, d, 10, 1)
    centred = cache(lambda: X - X.mean(axis=0))

    def residual(components: Floats, variances: Floats) -> float:
        """The largest ‖Cv − λv‖, over the largest λ."""
        left = (components @ centred().T) @ centred() / (n - 1) - variances[:, None] * components
        return float(np.linalg.norm(left, axis=1).max() / variances[0])

    ours = Runner(
        OURS,
        lambda: pca.fit(X, k),
        lambda model: residual(model.components, model.variances),
        lambda model: model.projections(X[:_QUERIES]),
    )
    # On wide data its default is the randomised solver, which is not exact.
    peers = estimators(
        (SKLEARN, INTEL) if n > d else (SKLEARN,),
        "decomposition.PCA",
        {"n_components": k, "svd_solver": "covariance_eigh" if n > d else "arpack"},
        lambda model: model.fit(X),
        lambda model: residual(model.components_, model.explained_variance_),
        lambda model: model.transform(X[:_QUERIES]),
    )
    return Contest("residual", ours, peers, lambda _: {"n": n, "d": d}, floor=_ROUNDING)


WORKLOADS = (
    Workload(
        "lda",
        "lda.fit",
        lda_fit,
        400_000,
        3,
        100_000,
        {"100 classes": {"classes": 100}, "20000 × 1000": {"n": 20_000, "d": 1000}},
        standing=True,
    ),
    Workload(
        "gaussian-bayes",
        "bayes.fit_gaussian",
        gaussian_bayes,
        1_000_000,
        8,
        200_000,
        {**WEIGHTS, "100 classes": {"classes": 100}},
        standing=True,
    ),
    Workload(
        "multinomial-bayes",
        "bayes.fit_multinomial",
        multinomial_bayes,
        500_000,
        5,
        50_000,
        {**WEIGHTS, "5000 × 10000": {"n": 5000, "d": 10_000}},
        standing=True,
    ),
    Workload(
        "pca",
        "pca.fit",
        pca_fit,
        100_000,
        1,
        30_000,
        {"1000000 × 20": {"n": 1_000_000, "d": 20}, "500 × 10000": {"n": 500, "d": 10_000}},
        standing=True,
    ),
)
