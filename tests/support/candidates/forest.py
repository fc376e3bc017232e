"""Random forests."""

import math
from functools import partial

import numpy as np

from support.candidate import Faulty, Following, Sound, changed
from support.forest import cuts, fair, forest
from support.tree import ranked_splits

FIT = "forest.fit"


def drawing(draw):
    """Only the samples, which costs no trees."""
    return lambda y, trees, seed: {"samples": draw(np.random.default_rng(seed), y, trees)}


def stratified(random, y, trees):
    return np.array([[random.choice(np.flatnonzero(y == own)) for own in y] for _ in range(trees)])


def redrawn_in_part(random, y, trees):
    samples = random.integers(len(y), size=(trees, len(y)))
    samples[:, 3:] = samples[0, 3:]
    return samples


def drifting(random, y, trees):
    """Each tree's draws are those of the tree before, moved on by three."""
    stream = random.integers(len(y), size=len(y) + 3 * trees)
    return np.array([stream[3 * tree :][: len(y)] for tree in range(trees)])


def never_the_last_row(random, y, trees):
    return fair(random, y, trees) % (len(y) - 1)


def one_for_all(random, y, trees):
    return fair(random, y, 1).repeat(trees, 0)


UNEVEN = {
    "never the last row": never_the_last_row,
    "only the first half": lambda r, y, trees: fair(r, y, trees) // 2,
    "never the first row": lambda r, y, trees: np.maximum(fair(r, y, trees), 1),
    "a lean to early rows": lambda r, y, t: (r.random((t, len(y))) ** 2 * len(y)).astype(int),
}
DEPENDENT = {
    "one sample for all": (one_for_all, "https://github.com/mljs/random-forest/issues/17"),
    "one sample, shuffled": (lambda r, y, t: r.permuted(one_for_all(r, y, t), axis=1), ""),
    "one seed for each of 8 threads": (
        lambda r, y, trees: fair(r, y, 8)[np.arange(trees) % 8],
        "https://github.com/mlpack/mlpack/issues/3503",
    ),
    "stratified": (stratified, ""),
    "redrawn in part": (redrawn_in_part, ""),
    "overlapping streams": (drifting, "https://github.com/JuliaAI/DecisionTree.jl/issues/194"),
}


def stopping(stops):
    return partial(forest, grow=partial(cuts, stops=stops))


def nothing_gains(X, y):
    criterion = "gini" if y.dtype.kind == "i" else "squared_error"
    return ranked_splits(X, y, criterion, np.ones(len(y)))[0].gain < 1e-7


def from_the_votes(name, combine):
    def implementation(**inputs):
        answer = forest(**inputs)
        return answer | ({name: combine(answer["votes"])} if name in answer else {})

    return implementation


def needs_a_row_out_of_bag(y, trees, seed):
    samples = fair(np.random.default_rng(seed), y, trees)
    for rows in samples:
        np.setdiff1d(range(len(y)), rows).max()
    return {"samples": samples}


def last_mode(votes):
    counts = (votes[..., None] == np.arange(votes.max() + 1)).sum(axis=0)
    return votes.max() - counts[:, ::-1].argmax(axis=1)


CANDIDATES = [
    Sound(
        FIT,
        "random cuts, or anything out of bag",
        forest,
        slips={
            # One draw, vote or label among many can be anything, so these slips are systematic.
            "samples": lambda rows, v: np.minimum(rows, len(v["y"]) - 2),
            "votes": lambda votes, v: votes * (1 + 1e-3 * (v["task"] == "regression")),
            "labels": lambda labels, v: np.minimum(labels, v["y"].max() - 1),
        },
        company={"predictions": ["votes"]},
    ),
    Sound("forest.average", "a running sum", lambda votes: sum(votes[::-1] / len(votes))),
    Sound("forest.in_bag_probability", "as written", lambda n: 1 - (1 - 1 / n) ** n),
    Following(FIT, "soft voting", partial(forest, soft=True), cases=12),
    Following(FIT, "rows numbered from 1", drawing(lambda *given: fair(*given) + 1)),
    *(Faulty(FIT, name, drawing(draw), "uniform") for name, draw in UNEVEN.items()),
    *(
        Faulty(FIT, name, drawing(draw), "independent", report=report)
        for name, (draw, report) in DEPENDENT.items()
    ),
    Faulty(
        FIT,
        "no bootstrap",
        drawing(lambda r, y, trees: np.array([r.permutation(len(y)) for _ in range(trees)])),
        "replacement",
        report="https://github.com/mlpack/mlpack/pull/1891",
    ),
    *(
        Faulty(
            FIT,
            f"{name}, seen in the votes alone",
            partial(forest, draw=draw),
            "fully_grown",
            keep=["votes"],
        )
        for name, draw in [("never the last row", never_the_last_row), ("one sample", one_for_all)]
    ),
    Faulty(
        FIT,
        "no row out of bag raises",
        needs_a_row_out_of_bag,
        "exception",
        "error",
        report="https://github.com/mljs/random-forest/issues/47",
    ),
    Faulty(FIT, "three rows to split", stopping(lambda X, y: len(y) < 3), "fully_grown"),
    Faulty(FIT, "no split where none gains", stopping(nothing_gains), "fully_grown"),
    Faulty(
        FIT,
        "trees that never split",
        stopping(lambda X, y: True),
        "labels",
        keep=["labels"],
        report="https://github.com/mljs/random-forest/issues/32",
    ),
    Faulty(
        FIT,
        "the query is centred by itself",
        changed(
            partial(forest, grow=cuts), lambda v: {k: v[k] - v[k].mean(0) for k in ("X", "query")}
        ),
        "fully_grown",
    ),
    Faulty(
        FIT,
        "samples of other trees",
        changed(forest, samples=lambda rows, v: np.roll(rows, 1, axis=0)),
        "fully_grown",
    ),
    Faulty(
        FIT,
        "two classes only",
        from_the_votes("labels", lambda votes: np.round(votes.mean(axis=0))),
        "labels",
    ),
    Faulty(
        FIT,
        "the median of the trees",
        from_the_votes("predictions", partial(np.median, axis=0)),
        "predictions",
    ),
    Faulty(
        FIT,
        "labels from the first tree",
        from_the_votes("labels", lambda votes: votes[0]),
        "agreement",
        keep=["labels", "probabilities"],
    ),
    Faulty(
        "forest.vote",
        "a majority, or else class 0",
        lambda votes: last_mode(votes) * (2 * (votes == last_mode(votes)).sum(0) > len(votes)),
        "value",
    ),
    Faulty(
        "forest.average", "in float32", lambda votes: votes.mean(0, np.float32), "value", "unstable"
    ),
    Faulty(
        "forest.features_classification",
        "the logarithm",
        lambda d: max(1, int(math.log2(d))),
        "value",
    ),
]
