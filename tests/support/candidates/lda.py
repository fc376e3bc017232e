"""Linear discriminant analysis."""

from functools import partial

import numpy as np
from scipy.linalg import eigh
from scipy.special import expit, softmax

from support import lda as plain
from support.candidate import Faulty, FaultyAtSize, Following, Sound, changed
from support.lda import discriminant, fit, scatter

FIT = "lda.fit"
SKLEARN = "https://github.com/scikit-learn/scikit-learn"


def pooling(pooled):
    return partial(fit, pooled=pooled)


def scoring(discriminant):
    return partial(fit, discriminant=discriminant)


def uniform(v):
    return {"priors": np.ones(v["y"].max() + 1) / (v["y"].max() + 1)}


def weighted_by_priors(X, y, query, priors=None):
    unbiased = plain.by_priors(X, y, priors) * len(y) / int(len(y) - y.max() - 1)
    return fit(X, y, query, priors, pooled=lambda X, y: unbiased)


def reporting_by_priors(X, y, query, priors=None):
    return fit(X, y, query, priors) | {"covariance": plain.by_priors(X, y, priors)}


def next_class(labels, v):
    return np.append(labels[:-1], (labels[-1] + 1) % (v["y"].max() + 1))


def by_degrees_of_freedom(X, y):
    freedom = np.bincount(y) - 1
    own = [scatter(X[y == k], 0 * y[y == k]) / freedom[k] for k in range(len(freedom))]
    return np.average(own, axis=0, weights=freedom)


def each_class_alike(X, y):
    counts = np.bincount(y)
    centred = (X - plain.means(X, y)[y]) / np.sqrt(np.maximum(counts - 1, 1))[y, None]
    return centred.T @ centred / len(counts)


def one_against_the_rest(**inputs):
    answer = fit(**inputs)
    if len(answer["means"]) == 2:
        return answer
    odds = expit(discriminant(inputs["query"], *map(answer.get, ("means", "covariance", "priors"))))
    return answer | {"probabilities": odds / odds.sum(axis=1, keepdims=True)}


def with_unit_eigenvectors(X, means, covariance, priors):
    vectors = eigh(np.atleast_2d(np.cov(means.T)), covariance)[1]
    vectors /= np.linalg.norm(vectors, axis=0)
    return discriminant(X, means, np.linalg.inv(vectors @ vectors.T), priors)


def labels_without_priors(**inputs):
    return fit(**inputs) | {"labels": fit(**inputs | uniform(inputs))["labels"]}


def centred_by_itself(v):
    return {"query": v["query"] - v["query"].mean(axis=0) + v["X"].mean(axis=0)}


def uncentred_scatter(X, y):
    means = plain.means(X, y)
    return X.T @ X - means.T @ (np.bincount(y).astype(X.dtype)[:, None] * means)


def unshifted_softmax(**inputs):
    odds = np.exp(discriminant(**inputs))
    return odds / odds.sum(axis=1, keepdims=True)


def from_the_first_mean(X, means, covariance, priors):
    return softmax(discriminant(X - means[0], means - means[0], covariance, priors), axis=1)


def with_a_rank_cut_off(means, covariance):
    return np.linalg.pinv(covariance, 1e-6) @ (means[1] - means[0])


def of_whole_blocks(X, y):
    """The scatter leaves out the rows after the last whole block."""
    centred = (X - plain.means(X, y)[y])[: len(X) // 256 * 256 or None]
    return centred.T @ centred / int(len(y) - y.max() - 1)


CANDIDATES = [
    Sound(FIT, "an explicit inverse", fit, slips={"labels": next_class}),
    *(
        Sound(id, "an explicit inverse", plain.FORMULAS[id])
        for id in ("lda.posterior", "lda.fisher_direction")
    ),
    Sound("lda.class_means", "class by class", plain.means),
    Following(FIT, "divisor n", pooling(lambda X, y: scatter(X, y) / len(y)), cases=10),
    Following(FIT, "divisor n-1", pooling(lambda X, y: scatter(X, y) / (len(y) - 1)), cases=10),
    Following(FIT, "priors weight the covariance", weighted_by_priors, cases=40),
    Following(FIT, "priors weight the reported covariance", reporting_by_priors, cases=40),
    Following(FIT, "given priors ignored", changed(fit, lambda v: {"priors": None}), cases=40),
    Following(FIT, "uniform priors", changed(fit, uniform), cases=10),
    # The covariance
    Faulty(
        FIT, "two classes only", pooling(lambda X, y: scatter(X, y) / (len(y) - 2)), "covariance"
    ),
    Faulty(FIT, "balanced classes only", pooling(each_class_alike), "covariance"),
    Faulty(FIT, "a class of one row is 0/0", pooling(by_degrees_of_freedom), "covariance"),
    Faulty(
        FIT,
        "uncorrelated features only, seen in the labels alone",
        pooling(lambda X, y: plain.pooled(X, y) * np.eye(X.shape[1])),
        "labels",
        keep=["labels"],
    ),
    Faulty(
        FIT,
        "a ridge of 1e-9",
        pooling(lambda X, y: plain.pooled(X, y) + 1e-9 * np.eye(X.shape[1])),
        "covariance",
        "unstable",
    ),
    # The rule
    Faulty(
        FIT,
        "sigmoids for more than two classes",
        one_against_the_rest,
        "probabilities",
        report=f"{SKLEARN}/issues/6848",
    ),
    Faulty(
        FIT,
        "eigenvectors of unit length",
        scoring(with_unit_eigenvectors),
        "probabilities",
        report=f"{SKLEARN}/issues/11727",
    ),
    Faulty(FIT, "the labels ignore the priors", labels_without_priors, "agreement"),
    Faulty(FIT, "the query is centred by itself", changed(fit, centred_by_itself), "probabilities"),
    Faulty(
        FIT,
        "the direction joins the means",
        changed(fit, direction=lambda _, v: plain.gap(v["X"], v["y"])),
        "direction",
    ),
    # Rounding
    *(
        Faulty(id, name, function, "value", "unstable")
        for id, name, function in [
            ("lda.within_scatter", "squares before centring", uncentred_scatter),
            ("lda.posterior", "no shift before the exponential", unshifted_softmax),
            ("lda.boundary_normal", "a rank cut-off", with_a_rank_cut_off),
        ]
    ),
    Faulty("lda.posterior", "centred on the first class", from_the_first_mean, "value", "unstable"),
    # Size
    FaultyAtSize(
        FIT, "the last block dropped", pooling(of_whole_blocks), "many_rows", ["probabilities"]
    ),
    FaultyAtSize(
        FIT,
        "classes in a byte",
        changed(fit, labels=lambda value, _: value.astype(np.int8)),
        "many_classes",
        ["labels"],
    ),
]
