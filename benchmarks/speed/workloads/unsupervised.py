"""k-means, Gaussian mixtures and t-SNE."""

from functools import cache

import numpy as np
from scipy.optimize import brentq
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.special import entr, logsumexp, rel_entr, softmax
from scipy.stats import multivariate_normal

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
from benchmarks.speed.data import Floats
from mlcanon.reference import gmm, kmeans, tsne

_ROUNDING = 1e-12


def kmeans_fit(n: int, d: int = 20, k: int = 32, weighted: bool = False) -> Contest:
    (X, _), w = data.blobs(n, d, k, 1), data.weights(n, weighted)

    def objective(centers: Floats) -> float:
        return float(data.or_ones(w, n) @ cdist(X, centers, "sqeuclidean").min(axis=1))

    ours = Runner(
        OURS,
        lambda: kmeans.fit(X, X[:k], w),
        lambda model: objective(model.centers),
        lambda model: model.labels(X),
    )
    solvers = [(SKLEARN, "lloyd"), (SKLEARN, "elkan")] + [(INTEL, "lloyd")] * (not weighted)
    settings = {"n_clusters": k, "init": X[:k], "n_init": 1, "tol": 0, "max_iter": 10_000}
    peers = [
        runner
        for library, algorithm in solvers
        for runner in estimators(
            (library,),
            "cluster.KMeans",
            {**settings, "algorithm": algorithm},
            lambda model: model.fit(X, sample_weight=w),
            lambda model: objective(model.cluster_centers_),
            lambda model: model.predict(X),
        )
    ]

    def sizes(model: kmeans.Model) -> dict[str, float]:
        return {"n": n, "d": d, "clusters": k, "t": model.iterations}

    return Contest("objective", ours, peers, sizes, margin=_ROUNDING)


def mixture(n: int, d: int = 10, k: int = 8, steps: int = 20, diagonal: bool = False) -> Contest:
    X, _ = data.blobs(n, d, k, 1)
    shares, means, identities = np.full(k, 1 / k), X[:k], np.array([np.eye(d)] * k)

    def loss(weights: Floats, centres: Floats, covariances: Floats) -> float:
        logs = [multivariate_normal(centres[c], covariances[c]).logpdf(X) for c in range(k)]
        return -float(logsumexp(np.log(weights)[:, None] + logs, axis=0).mean())

    ours = Runner(
        OURS,
        lambda: gmm.fit(X, shares, means, identities, steps, "diagonal" if diagonal else "full"),
        lambda model: loss(model.weights, model.means, model.covariances),
        lambda model: model.probabilities(X),
    )
    start = {"weights_init": shares, "means_init": means, "init_params": "random_from_data"}
    peers = estimators(
        (SKLEARN,),
        "mixture.GaussianMixture",
        {
            **start,
            "precisions_init": np.ones((k, d)) if diagonal else identities,
            "covariance_type": "diag" if diagonal else "full",
            "n_components": k,
            "max_iter": steps,
            "tol": 0,
            "reg_covar": 0,
        },
        lambda model: model.fit(X),
        lambda model: loss(model.weights_, model.means_, model.covariances_),
        lambda model: model.predict_proba(X),
    )
    sizes = {"n": n, "d": d, "G": k, "steps": steps}
    return Contest("−log-likelihood", ours, peers, lambda _: sizes, margin=_ROUNDING)


def _affinities(X: Floats, perplexity: float) -> Floats:
    """The joint P, with each pair once."""

    def row(squares: Floats) -> Floats:
        def excess(log_beta: float) -> float:
            return float(entr(softmax(-np.exp(log_beta) * squares)).sum() - np.log(perplexity))

        shares: Floats = softmax(-np.exp(brentq(excess, -20, 20)) * squares)
        return shares

    conditional = np.array([*map(row, squareform(pdist(X, "sqeuclidean")) + 1e9 * np.eye(len(X)))])
    joint: Floats = squareform(conditional + conditional.T, checks=False) / (2 * len(X))
    return joint


def tsne_fit(n: int, d: int = 20, steps: int = 500) -> Contest:
    X, _ = data.blobs(n, d, 5, 1)
    P = cache(lambda: _affinities(X, 30))

    def cost(Y: Floats) -> float:
        Q = 1 / (1 + pdist(Y, "sqeuclidean"))
        return 2 * float(rel_entr(P(), Q / (2 * Q.sum())).sum())

    ours = Runner(
        OURS,
        lambda: tsne.fit(X, 30, tolerance=0, max_iterations=steps),
        lambda model: cost(model.embedding),
    )
    peers = estimators(
        (SKLEARN,),
        "manifold.TSNE",
        {"method": "exact", "max_iter": steps, "min_grad_norm": 0, "random_state": 0},
        lambda model: model.fit(X),
        lambda model: cost(model.embedding_),
    )
    return Contest("cost", ours, peers, lambda _: {"n": n, "d": d, "T": steps, "dimensions": 2})


WORKLOADS = (
    Workload(
        "kmeans",
        "kmeans.fit",
        kmeans_fit,
        100_000,
        3,
        100_000,
        {
            **WEIGHTS,
            "20000 rows, 256 clusters": {"n": 20_000, "k": 256},
            "20000 × 200": {"n": 20_000, "d": 200},
        },
        standing=True,
    ),
    Workload(
        "mixture",
        "gmm.fit",
        mixture,
        30_000,
        5,
        30_000,
        {"diagonal": {"diagonal": True}, "5000 × 60": {"n": 5000, "d": 60}},
        standing=True,
    ),
    Workload("tsne", "tsne.fit", tsne_fit, 350, 12, 350, {"600 rows": {"n": 600}}, standing=True),
)
