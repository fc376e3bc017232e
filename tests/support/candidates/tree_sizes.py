"""Trees, forests and AdaBoost with faults that only a large input shows."""

from functools import partial

import numpy as np

from support.adaboost import adaboost, edited, samme
from support.candidate import FaultyAtSize, changed
from support.candidates.forest import drawing
from support.candidates.tree import ANSWERS, FIT, SPLIT
from support.forest import fair, forest
from support.tree import best_split, by_running_sums, tree

binned = partial(by_running_sums, allowed=lambda cut, rows: cut % -(-rows // 1024) == 0)


def on_a_sample(X, y, criterion):
    every = slice(None, None, -(-len(X) // 50_000))
    return best_split(X[every], y[every], criterion)


def in_a_byte(values, inputs):
    return np.where(values > 255, values % 256, values)


def of_the_first_trees(X, y, task, trees, seed, query):
    answer = forest(X, y, task, trees, seed, query)
    if task == "classification":
        answer["probabilities"] = (answer["votes"][:64, :, None] == np.unique(y)).mean(axis=0)
    return answer


def without_the_last_block(answer):
    labels = answer["labels"]
    return np.where(np.arange(len(labels)) < (len(labels) // 4096 * 4096 or 4096), labels, 0)


def weights_of_65536_rows(weights, y, h, alpha):
    return weights * np.exp(-alpha * y * h * (np.arange(len(y)) < 2**16))


CANDIDATES = [
    FaultyAtSize(SPLIT, "1,024 bins", partial(best_split, splits=binned), "many_rows"),
    FaultyAtSize(SPLIT, "a sample of 50,000 rows", on_a_sample, "many_rows", keep=["threshold"]),
    FaultyAtSize(
        SPLIT, "the feature in a byte", changed(best_split, feature=in_a_byte), "many_columns"
    ),
    FaultyAtSize(FIT, "1,024 bins", partial(tree, splits=binned), "many_rows"),
    FaultyAtSize(
        FIT,
        "1,024 bins, seen in the answers alone",
        partial(tree, splits=binned),
        "many_rows",
        ANSWERS,
    ),
    FaultyAtSize(
        FIT,
        "never deeper than 16",
        changed(tree, lambda v: {"max_depth": min(v["max_depth"], 16)}),
        "many_rows",
    ),
    FaultyAtSize(FIT, "the label in a byte", changed(tree, labels=in_a_byte), "many_classes"),
    FaultyAtSize(
        "forest.fit", "draws of 15 bits", drawing(lambda *given: fair(*given) % 2**15), "many_rows"
    ),
    FaultyAtSize(
        "forest.fit",
        "votes in a byte",
        changed(forest, votes=in_a_byte),
        "many_classes",
        ["votes", "samples"],
    ),
    FaultyAtSize("forest.fit", "only 64 trees vote", of_the_first_trees, "many_steps"),
    FaultyAtSize(
        "adaboost.fit",
        "at most 50 rounds",
        changed(adaboost, lambda v: {"rounds": min(v["rounds"], 50)}),
        "many_steps",
    ),
    FaultyAtSize(
        "adaboost.fit",
        "only 65,536 rows are reweighted",
        partial(adaboost, update=weights_of_65536_rows),
        "many_rows",
    ),
    FaultyAtSize(
        "adaboost.fit_multiclass",
        "votes in a byte",
        changed(samme, votes=in_a_byte),
        "many_classes",
    ),
    FaultyAtSize(
        "adaboost.fit_multiclass",
        "the last block of queries is dropped",
        edited(samme, labels=without_the_last_block),
        "many_rows",
    ),
]
