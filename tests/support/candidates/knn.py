"""Nearest neighbours."""

from functools import partial

import numpy as np

from support.candidate import Faulty, FaultyAtSize, Following, Sound, changed
from support.neighbours import centred, distances, expanded, fit, inverse, outputs, search

SEARCH, FIT = "knn.search", "knn.fit"


def squared(found, v):
    return found**2 if v["distance"] == "euclidean" else found


def backwards(found, v):
    return found[:, ::-1]


def all_tied(X, y, task, k, weighting, query):
    D = distances(X, query)
    chosen = np.sort(D)[:, k - 1 : k] >= D
    weights = chosen * (inverse(D) if weighting == "distance" else 1.0)
    return outputs(weights, y, task, y.max() + 1)


def unsorted(X, query, k, distance):
    """As a partition leaves them."""
    return {"indices": np.sort(search(X, query, k, distance)["indices"])}


def looked_up(X, query, k, distance):
    """Each distance is looked up in the list of all, so a tie gives one row twice."""
    D = distances(X, query, distance)
    return {"indices": (D[:, None] == np.sort(D)[:, :k, None]).argmax(axis=2)}


def without_itself(X, query, distance):
    D = distances(X, query, distance)
    return np.where(D == 0, D.max() + 1, D)


def one_side(X, query, distance):
    """A tree of two leaves that never looks across its split."""
    D, middle = distances(X, query, distance), np.median(X[:, 0])
    across = (query[:, :1] > middle) != (X[:, 0] > middle)
    return D + across * D.max() * (len(X) > 16)


def expanded_for_many(X, query, distance):
    return (expanded if len(query) >= 20 else distances)(X, query, distance)


def centred_and_expanded(X, query, distance):
    origin = X.mean(axis=0) * (distance != "cosine")
    return expanded(X - origin, query - origin, distance)


def guarded_cosine(X, query, distance):
    lengths = np.outer(np.linalg.norm(query, axis=1), np.linalg.norm(X, axis=1))
    return (
        1 - query @ X.T / (lengths + 1e-12)
        if distance == "cosine"
        else distances(X, query, distance)
    )


def first_at_zero(D):
    return np.where(D[:, :1] == 0, np.arange(D.shape[1]) == 0, 1 / D)


def nearest_label(**v):
    return fit(**v | {"k": 1})


def by_median(X, y, task, k, weighting, query):
    if task == "classification" or weighting == "distance":
        return fit(X, y, task, k, weighting, query)
    return {"predictions": np.median(y[search(X, query, k)["indices"]], axis=1)}


def measuring(solver, measure):
    return changed(partial(solver, measure=measure))


def weighing(weigh):
    return changed(partial(fit, weigh=weigh))


def whole_blocks(v):
    return {"X": v["X"][: len(v["X"]) // 1024 * 1024 or None]}


def expanded_for_thousands(X, query, distance):
    return (expanded if query.size >= 128_000 else distances)(X, query, distance)


def votes_in_a_byte(X, y, task, k, weighting, query):
    if task == "regression" or weighting == "distance":
        return fit(X, y, task, k, weighting, query)
    labels = y[search(X, query, k)["indices"]]
    votes = (labels[..., None] == np.arange(y.max() + 1)).sum(axis=1, dtype=np.uint8)
    return {"probabilities": votes / k}


CANDIDATES = [
    Sound(SEARCH, "any ties", changed(search)),
    Sound(SEARCH, "centred", measuring(search, centred)),
    Sound(FIT, "any ties", changed(fit)),
    Sound(FIT, "centred", measuring(fit, centred)),
    Following(SEARCH, "squared distances", changed(search, distances=squared)),
    Following(SEARCH, "always Euclidean", changed(search, lambda v: {"distance": "euclidean"})),
    Following(SEARCH, "farthest first", changed(search, indices=backwards, distances=backwards)),
    Following(SEARCH, "rows numbered from 1", changed(search, indices=lambda rows, v: rows + 1)),
    Following(FIT, "inverse squared distance", weighing(partial(inverse, power=2))),
    Following(FIT, "tied rows vote too", all_tied, 30),
    Following(FIT, "weighting ignored", changed(fit, lambda v: {"weighting": "uniform"})),
    Following(FIT, "one neighbour too many", changed(fit, lambda v: {"k": v["k"] + 1})),
    Faulty(SEARCH, "not sorted", unsorted, "indices"),
    Faulty(SEARCH, "a tied row twice", looked_up, "indices"),
    Faulty(SEARCH, "equal rows skipped", measuring(search, without_itself), "indices"),
    Faulty(SEARCH, "no backtracking", measuring(search, one_side), "indices"),
    *(
        Faulty(
            SEARCH, name, measuring(search, measure), "indices", "unstable", ["indices"], options
        )
        for name, measure, options in [
            ("expanded squares", expanded, {}),
            ("expanded for many queries", expanded_for_many, {"dtype": "float32"}),
            ("centred and expanded", centred_and_expanded, {}),
        ]
    ),
    Faulty(
        SEARCH,
        "a guarded cosine",
        measuring(search, guarded_cosine),
        "distances",
        "unstable",
    ),
    Faulty(FIT, "1/0", weighing(lambda D: 1 / D), "probabilities"),
    Faulty(
        FIT, "a guarded inverse", weighing(lambda D: 1 / (D + 1e-12)), "probabilities", "unstable"
    ),
    Faulty(
        FIT,
        "one row at 0 takes all",
        weighing(first_at_zero),
        "probabilities",
        keep=["probabilities"],
    ),
    Faulty(FIT, "the nearest row's label", nearest_label, "labels", keep=["labels"]),
    Faulty(FIT, "the median", by_median, "predictions"),
    Faulty(FIT, "expanded squares", measuring(fit, expanded), "labels", "unstable", ["labels"]),
    FaultyAtSize(SEARCH, "the last block dropped", changed(search, whole_blocks), "many_rows"),
    FaultyAtSize(
        SEARCH,
        "16-bit row numbers",
        changed(search, indices=lambda rows, v: rows.astype(np.uint16)),
        "many_raw_rows",
    ),
    FaultyAtSize(
        SEARCH,
        "expanded for thousands of queries",
        measuring(search, expanded_for_thousands),
        "many_raw_queries",
        ["indices"],
        {"dtype": "float32"},
    ),
    FaultyAtSize(FIT, "8-bit votes", votes_in_a_byte, "many_rows"),
    FaultyAtSize(
        FIT, "8-bit labels", changed(fit, labels=lambda y, v: y % 256), "many_classes", ["labels"]
    ),
]
