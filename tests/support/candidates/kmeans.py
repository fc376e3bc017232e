"""k-means."""

from functools import partial
from zlib import crc32

import numpy as np

from support.candidate import Faulty, FaultyAtSize, Following, Sound, changed, unweighted
from support.kmeans import lloyd, nearest

FIT, SKLEARN = "kmeans.fit", "https://github.com/scikit-learn/scikit-learn/issues/"


def any_lloyd(X, centers, query, sample_weight=None):
    """Each case has its own rule for ties and for empty clusters, and some are centred."""
    choice = crc32(X.tobytes())
    ties = ("first", "last", "mixed")[choice % 3]
    empty = ("stay", "far", "farthest row")[choice // 3 % 3]
    origin = X.mean(axis=0) * (choice % 2)
    moved = X - origin, centers - origin, query - origin
    answer = lloyd(*moved, sample_weight, ties=ties, empty=empty)
    return answer | {"centers": answer["centers"] + origin}


def running_means(X, assignment):
    centers, counts = np.zeros((assignment.max() + 1, X.shape[1]), X.dtype), {}
    for row, k in zip(X[::-1], assignment[::-1], strict=True):
        counts[k] = counts.get(k, 0) + 1
        centers[k] += (row - centers[k]) / counts[k]
    return centers


def total_weight(v):
    return v["sample_weight"].sum() if "sample_weight" in v else len(v["X"])


def objective_of(cost):
    def solver(**v):
        answer = lloyd(**v)
        squares = ((v["X"] - answer["centers"][answer["assignment"]]) ** 2).sum(axis=1)
        return answer | {"objective": cost(squares, v)}

    return solver


def relabelled(labels):
    def solver(**v):
        answer = lloyd(**v)
        return answer | {"labels": labels(v["query"], answer["centers"], v["X"])}

    return solver


def by_expansion(X, centers):
    return ((centers**2).sum(axis=1) - 2 * X @ centers.T).argmin(axis=1)


def stale_after_relocation(**v):
    """The centres are right, but the assignment is that from before an empty one was moved."""
    return lloyd(**v, empty="farthest row") | {"assignment": lloyd(**v)["assignment"]}


def objective_of_old_centres(**v):
    answer = lloyd(**v)
    squares = ((v["X"] - v["centers"][answer["assignment"]]) ** 2).sum(axis=1)
    return answer | {"objective": squares.sum()}


def sorted_centres(centers, v):
    return centers[np.argsort(centers[:, 0])]


def tied_rows_dropped(X, centers):
    squares = ((X[:, None] - centers) ** 2).sum(axis=2)
    return ((squares[..., None] < squares[:, None]).sum(axis=2) == len(centers) - 1).argmax(axis=1)


def from_a_sample(**v):
    """At most 256 rows for each centre train it."""
    kept = slice(256 * len(v["centers"]))
    return lloyd(**v | {name: v[name][kept] for name in v.keys() & {"X", "sample_weight"}})


CANDIDATES = [
    Sound(FIT, "Lloyd's", any_lloyd, company={"objective": ["centers"], "labels": ["centers"]}),
    Sound("kmeans.assign", "ties either way", lambda X, centers: nearest(X, centers, "mixed")),
    Sound("kmeans.update", "running means", running_means),
    Following(FIT, "weights ignored", changed(lloyd, unweighted), 40, ["centers", "assignment"]),
    Following(FIT, "objective not weighted", objective_of(lambda squares, v: squares.sum()), 40),
    Following(
        FIT, "mean objective", changed(lloyd, objective=lambda value, v: value / total_weight(v))
    ),
    Faulty(FIT, "one step, centres", partial(lloyd, limit=1), "centers", keep=["centers"]),
    Faulty(FIT, "one step, rows", partial(lloyd, limit=1), "assignment", keep=["assignment"]),
    Faulty(FIT, "three steps", partial(lloyd, limit=3), "centers", keep=["centers"]),
    Faulty(
        FIT,
        "stops when the centres barely move",
        partial(lloyd, tolerance=1e-4),
        "centers",
        keep=["centers", "assignment"],
        report=SKLEARN + "12506",
    ),
    Faulty(
        FIT,
        "an empty cluster's mean",
        partial(lloyd, empty="0/0"),
        "centers",
        report="https://github.com/mljs/kmeans/issues/9",
    ),
    Faulty(FIT, "stale assignment", stale_after_relocation, "assignment", report=SKLEARN + "34074"),
    Faulty(FIT, "stale objective", objective_of_old_centres, "objective", report=SKLEARN + "16078"),
    Faulty(FIT, "centres sorted afterwards", changed(lloyd, centers=sorted_centres), "assignment"),
    Faulty(
        FIT,
        "a start of its own",
        changed(lloyd, lambda v: {"centers": v["X"][-len(v["centers"]) :]}),
        "descent",
        keep=["centers"],
    ),
    Faulty(
        FIT,
        "whole weights only",
        changed(lloyd, lambda v: {k: np.ceil(v[k]) for k in v.keys() & {"sample_weight"}}),
        "centers",
    ),
    Faulty(
        FIT, "two clusters only", relabelled(lambda rows, at, X: nearest(rows, at[:2])), "labels"
    ),
    Faulty(
        FIT,
        "queries centred on their own mean",
        relabelled(lambda rows, at, X: nearest(rows - rows.mean(axis=0), at - X.mean(axis=0))),
        "labels",
    ),
    Faulty("kmeans.assign", "no ties only", tied_rows_dropped, "value"),
    Faulty("kmeans.assign", "expanded squares", by_expansion, "value", "unstable"),
    Faulty(
        "kmeans.update",
        "balanced clusters only",
        lambda X, assignment: np.eye(k := assignment.max() + 1)[assignment].T @ X / (len(X) / k),
        "value",
    ),
    FaultyAtSize(FIT, "300 steps at most", partial(lloyd, limit=300), "many_steps", ["assignment"]),
    FaultyAtSize(FIT, "a sample of the rows", from_a_sample, "many_rows", ["centers"]),
    FaultyAtSize(
        FIT,
        "clusters in a byte",
        changed(lloyd, assignment=lambda value, _: value.astype(np.uint8)),
        "many_classes",
    ),
]
