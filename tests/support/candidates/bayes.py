"""Naive Bayes."""

from functools import partial

import numpy as np

from support import bayes
from support.bayes import FITS, FORMULAS, fit_bernoulli, fit_gaussian, fit_multinomial, log_normal
from support.candidate import Faulty, FaultyAtSize, Following, Sound, changed, unweighted

GAUSSIAN, MULTINOMIAL, BERNOULLI = FITS
# Explaining a failure is slow, so each variant gets the cheapest output that shows it.
PRIORS, CHANCES, POSTERIOR = ["priors"], ["feature_probabilities"], ["probabilities"]
SKLEARN = "https://github.com/scikit-learn/scikit-learn/"


def bernoulli_in_the_weights_type(**v):
    """No other input shows the type."""
    return fit_bernoulli(**v, dtype=v.get("sample_weight", np.ones(1)).dtype)


def uniform(totals):
    return np.ones(len(totals)) / len(totals)


def smoothed_priors(v):
    return {"priors": lambda totals: (totals + v["alpha"]) / (totals + v["alpha"]).sum()}


def unweighted_priors(v):
    return {"priors": lambda _: np.bincount(v["y"]) / len(v["y"])}


def variants_of_any(id):
    yield Following(id, "uniform priors", partial(FITS[id], priors=uniform), 3, PRIORS)
    yield Following(id, "weights ignored", changed(FITS[id], unweighted), keep=PRIORS)
    if id != GAUSSIAN:
        yield Following(id, "smoothed priors", changed(FITS[id], smoothed_priors), 3, PRIORS)
        yield Following(
            id, "alpha is always 1", changed(FITS[id], lambda _: {"alpha": 1}), 3, CHANCES
        )


def with_density(density):
    return partial(fit_gaussian, density=density)


def with_variances(edit):
    return with_density(lambda gaps, v: log_normal(gaps, edit(v)))


def squares_first(X, y, query):
    members = [X[y == k] for k in range(y.max() + 1)]
    return {"variances": [(rows**2).mean(axis=0) - rows.mean(axis=0) ** 2 for rows in members]}


def by_determinant(gaps, variances):
    volume = np.log(variances.prod(axis=1, keepdims=True)) / variances.shape[1]
    return -(volume + gaps**2 / variances) / 2


def first_two(v):
    return {"X": v["X"][:, :2], "query": v["query"][:, :2]}


def last_against_first(labels, v):
    shares = fit_gaussian(**v)["probabilities"]
    return np.where(shares[:, -1] > shares[:, 0], shares.shape[1] - 1, 0)


def without_priors(labels, v):
    return fit_multinomial(**v, priors=uniform)["labels"]


def by_columns(shares, v):
    """The sum that normalises runs over the queries first."""
    return bayes.softmax(np.log(shares / shares.sum(axis=0)))


def seen_words(v):
    """The vocabulary is that of the training rows."""
    return {"words": max(1, v["X"].any(axis=0).sum())}


def zero_times_its_log(X, y, alpha, query):
    fit = fit_multinomial(X, y, alpha, query)
    scores = np.log(fit["priors"]) + query @ np.log(fit["feature_probabilities"]).T
    return {"probabilities": bayes.softmax(scores)}


def counts_in_a_byte(X, y, alpha, query):
    counts = np.array([X[y == k].sum(axis=0) % 256 for k in range(y.max() + 1)])
    return {"feature_probabilities": FORMULAS["bayes.multinomial"](counts, alpha)}


def plain_product(priors, likelihoods):
    joint = priors * likelihoods.prod(axis=1)
    return joint / joint.sum()


def faulty(id, name, function, check, verdict="wrong", report=""):
    return Faulty(id, name, function, check, verdict, keep=[check], report=report)


def first_rows(v):
    """A 16-bit count of the rows stops at its top."""
    return {name: v[name][:65_535] for name in v.keys() & {"X", "y", "sample_weight"}}


def counts_in_16_bits(X, y, alpha, query):
    counts = np.array([X[y == k].sum(axis=0) % 2**15 for k in range(y.max() + 1)])
    return {"feature_probabilities": FORMULAS["bayes.multinomial"](counts, alpha)}


def last_query_stale(shares, v):
    """The last row of a batch of thousands repeats the one before."""
    return shares if len(shares) < 4_096 else np.vstack([shares[:-1], shares[-2]])


def first_features(v):
    """The loop that scores a query counts its features in a byte."""
    return {"X": v["X"][:, :255], "query": v["query"][:, :255]}


CANDIDATES = [
    Sound(GAUSSIAN, "two passes, and the last of tied classes", fit_gaussian),
    Sound(MULTINOMIAL, "NaN where no class is possible", fit_multinomial),
    Sound(BERNOULLI, "absence by subtraction", bernoulli_in_the_weights_type),
    Sound("bayes.posterior", "from logarithms", FORMULAS["bayes.posterior"]),
    Sound("bayes.gaussian", "as printed", bayes.gaussian),
    *(variant for id in FITS for variant in variants_of_any(id)),
    Following(GAUSSIAN, "divisor n-1", lambda X, y, query: fit_gaussian(X, y, query, less=1), 8),
    Following(GAUSSIAN, "deviation taken for the variance", with_variances(np.sqrt), 3, POSTERIOR),
    Following(
        GAUSSIAN,
        "density not normalised",
        with_density(lambda gaps, v: -(gaps**2) / v / 2),
        3,
        POSTERIOR,
    ),
    Following(
        MULTINOMIAL,
        "not raised to the count",
        changed(fit_multinomial, lambda v: {"query": np.ones_like(v["query"])}),
        3,
        POSTERIOR,
    ),
    Following(
        MULTINOMIAL,
        "presence only",
        changed(fit_multinomial, lambda v: {"query": np.sign(v["query"])}),
        3,
        POSTERIOR,
    ),
    Following(
        MULTINOMIAL, "alpha once in the divisor", partial(fit_multinomial, words=1), 3, CHANCES
    ),
    Following(BERNOULLI, "absent features ignored", partial(fit_bernoulli, absent=0), 3, POSTERIOR),
    Following(
        BERNOULLI,
        "alpha times d in the divisor",
        changed(fit_bernoulli, lambda v: {"outcomes": v["X"].shape[1]}),
        3,
        CHANCES,
    ),
    faulty(
        GAUSSIAN,
        "a constant added to each variance",
        changed(fit_gaussian, variances=lambda value, _: value + 1e-9),
        "variances",
        "unstable",
        SKLEARN + "issues/5314",
    ),
    faulty(
        GAUSSIAN,
        "a share of the largest variance added to each",
        with_variances(lambda v: v + 1e-9 * v.max()),
        "labels",
        "unstable",
    ),
    faulty(
        GAUSSIAN,
        "the logarithm of a determinant",
        with_density(by_determinant),
        "probabilities",
        "unstable",
        "https://github.com/mlpack/mlpack/pull/2022",
    ),
    faulty(GAUSSIAN, "squares before centring", squares_first, "variances", "unstable"),
    faulty(
        GAUSSIAN, "one variance for all classes", with_variances(lambda v: v.mean(axis=0)), "labels"
    ),
    faulty(GAUSSIAN, "two features only", changed(fit_gaussian, first_two), "labels"),
    faulty(
        GAUSSIAN, "two classes only", changed(fit_gaussian, labels=last_against_first), "labels"
    ),
    faulty(
        GAUSSIAN,
        "priors without the weights",
        changed(fit_gaussian, unweighted_priors),
        "probabilities",
    ),
    faulty(
        MULTINOMIAL,
        "0 times its logarithm",
        zero_times_its_log,
        "probabilities",
        "unstable",
        SKLEARN + "issues/5814",
    ),
    faulty(
        MULTINOMIAL,
        "a floor under alpha",
        changed(fit_multinomial, lambda v: {"alpha": max(v["alpha"], 1e-10)}),
        "probabilities",
        "unstable",
        SKLEARN + "pull/22269",
    ),
    faulty(
        MULTINOMIAL, "only the words that were seen", changed(fit_multinomial, seen_words), *CHANCES
    ),
    faulty(MULTINOMIAL, "counts that wrap around", counts_in_a_byte, *CHANCES, "unstable"),
    faulty(
        MULTINOMIAL,
        "normalised over the batch",
        changed(fit_multinomial, probabilities=by_columns),
        "probabilities",
    ),
    Faulty(
        MULTINOMIAL,
        "labels without the priors",
        changed(fit_multinomial, labels=without_priors),
        "agreement",
    ),
    faulty(BERNOULLI, "balanced classes only", partial(fit_bernoulli, priors=uniform), "labels"),
    faulty(
        BERNOULLI,
        "two classes only",
        changed(fit_bernoulli, lambda v: {"outcomes": v["y"].max() + 1}),
        *CHANCES,
    ),
    Faulty("bayes.posterior", "a plain product", plain_product, "value", "unstable"),
    Faulty(
        "bayes.multinomial_likelihood",
        "0 to the power 0 through logarithms",
        lambda x, p: np.exp(x * np.log(p)),
        "value",
        "unstable",
    ),
    FaultyAtSize(GAUSSIAN, "65,535 rows at most", changed(fit_gaussian, first_rows), "many_rows"),
    FaultyAtSize(
        GAUSSIAN,
        "a stale last row",
        changed(fit_gaussian, probabilities=last_query_stale),
        "many_queries",
        POSTERIOR,
    ),
    FaultyAtSize(MULTINOMIAL, "counts in 16 bits", counts_in_16_bits, "many_raw_rows"),
    FaultyAtSize(
        MULTINOMIAL,
        "classes in a byte",
        changed(fit_multinomial, labels=lambda value, _: value.astype(np.int8)),
        "many_classes",
        ["labels"],
    ),
    FaultyAtSize(BERNOULLI, "65,535 rows at most", changed(fit_bernoulli, first_rows), "many_rows"),
    FaultyAtSize(
        BERNOULLI,
        "255 features at most",
        changed(fit_bernoulli, first_features),
        "many_columns",
        POSTERIOR,
    ),
]
