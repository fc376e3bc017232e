"""Nearest neighbours and DBSCAN."""

from functools import cache
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.stats import chi2

from benchmarks.speed import data
from benchmarks.speed.contest import (
    FAISS,
    INTEL,
    OURS,
    SKLEARN,
    Contest,
    Runner,
    Workload,
    estimators,
    peer,
)
from benchmarks.speed.data import Ints
from mlcanon.reference import dbscan, knn

_ROUNDING = 1e-14


def neighbours(n: int, d: int = 50, m: int = 5000, k: int = 10) -> Contest:
    """The time is that of indexing X and answering the queries."""
    m = min(m, n)
    rows, _ = data.blobs(n + m, d, 10, 1)
    X, query = rows[:n], rows[n:]

    def mean_distance(indices: Ints) -> float:
        return float(np.linalg.norm(X[indices] - query[:, None], axis=2).mean())

    ours = Runner(OURS, lambda: knn.search(X, k).nearest(query)[0], mean_distance)
    peers = estimators(
        (SKLEARN, INTEL),
        "neighbors.NearestNeighbors",
        {"n_neighbors": k, "algorithm": "brute" if d > 15 else "kd_tree", "n_jobs": -1},
        lambda model: model.fit(X).kneighbors(query)[1],
        mean_distance,
    )
    if flat := peer(FAISS, "IndexFlatL2"):

        def by_faiss() -> Any:
            index = flat(d)
            index.add(X.astype(np.float32))
            return index.search(query.astype(np.float32), k)[1]

        peers.append(Runner(FAISS, by_faiss, mean_distance))
    sizes = {"n": n, "d": d, "m": m, "k": k}
    return Contest("mean distance", ours, peers, lambda _: sizes, margin=_ROUNDING)


def density(n: int, d: int = 5, least: int = 10) -> Contest:
    """At any n, a row has about 20 within the radius on average."""
    X, _ = data.blobs(n, d, 20, 5)
    # Two rows of one cluster differ by N(0, 2I), whose square over 2 is χ² with d degrees.
    radius = float(np.sqrt(2 * chi2.ppf(min(0.5, 20 * 20 / n), d)))

    @cache
    def right() -> Ints:
        """Clusters are numbered by their first cores, and a border row joins the first."""
        pairs = KDTree(X).query_pairs(radius, output_type="ndarray")
        rows, others = np.r_[pairs, pairs[:, ::-1], np.c_[:n, :n]].T
        core = np.bincount(rows) >= least
        rows, others = rows[core[others]], others[core[others]]
        links = csr_array((np.ones(len(rows)), (rows, others)), (n, n))
        names, labels = np.zeros(n, np.int64), np.full(n, n)
        names[core] = connected_components(links[core][:, core], directed=False)[1]
        np.minimum.at(labels, rows, names[others])
        return np.where(labels < n, labels, -1)

    def misplaced(labels: Ints) -> float:
        return float(np.count_nonzero(labels != right()))

    ours = Runner(OURS, lambda: dbscan.fit(X, radius, least).assignment, misplaced)
    peers = [
        runner
        for library, algorithm in ((SKLEARN, "kd_tree"), (INTEL, "auto"))
        for runner in estimators(
            (library,),
            "cluster.DBSCAN",
            {"eps": radius, "min_samples": least, "algorithm": algorithm, "n_jobs": -1},
            lambda model: model.fit(X).labels_,
            misplaced,
        )
    ]
    return Contest("rows misplaced", ours, peers, lambda _: {"n": n, "d": d})


WORKLOADS = (
    Workload(
        "neighbours",
        "knn.search",
        neighbours,
        100_000,
        2,
        30_000,
        {"3 features": {"d": 3, "m": 50_000}, "20000 × 500": {"n": 20_000, "d": 500, "m": 2000}},
        over_fastest=1,
    ),
    Workload(
        "dbscan",
        "dbscan.fit",
        density,
        100_000,
        3,
        30_000,
        {"2 features": {"d": 2}, "20000 × 30": {"n": 20_000, "d": 30}},
        over_fastest=1,
    ),
)
