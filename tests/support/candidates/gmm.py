"""Mixtures."""

from functools import partial

import numpy as np

from support.candidate import Faulty, FaultyAtSize, Following, Sound, changed
from support.gmm import em, posterior, scores

FIT, PARAMETERS = "gmm.fit", ["weights", "covariances"]
SKLEARN = "https://github.com/scikit-learn/scikit-learn/"


def predicting(weights):
    """The fit is right, but queries are answered under other weights."""

    def solver(**v):
        answer = em(**v)
        mixture = weights(answer), answer["means"], answer["covariances"]
        shares = posterior(v["query"], *mixture)[0]
        return answer | {"probabilities": shares, "labels": shares.argmax(axis=1)}

    return solver


def stale_labels(**v):
    return em(**v) | {"labels": em(**v | {"steps": v["steps"] - 1})["labels"]}


def unrooted_precisions(v):
    """A diagonal precision stands where its root should."""
    return {"covariances": v["covariances"] ** 2} if v.get("covariance_type") == "diagonal" else {}


def transposed_factors(v):
    """The start's precision LLᵀ is taken for LᵀL."""
    factors = np.linalg.cholesky(np.linalg.inv(v["covariances"]))
    return {"covariances": np.linalg.inv(factors.transpose(0, 2, 1) @ factors)}


def second_is_the_rest(**v):
    shares = posterior(**v)[0]
    shares[:, 1:] = 1 - shares[:, :1]
    return shares


def clipped_densities(**v):
    return np.log(np.maximum(np.exp(scores(**v)).sum(axis=1), 1e-300)).sum()


def hard_counts(responsibilities):
    return np.eye(responsibilities.shape[1])[responsibilities.argmax(axis=1)].mean(axis=0)


def centred_on_all_rows(X, means, query, **v):
    centre = X.mean(axis=0)
    answer = em(X - centre, means=means - centre, query=query - centre, **v)
    return answer | {"means": answer["means"] + centre}


def mean_shares(responsibilities):
    return responsibilities.mean(axis=0)


def without_the_unused(responsibilities):
    return mean_shares(responsibilities[:, responsibilities.any(axis=0)])


def slipping(slip, check, verdict="wrong"):
    return Faulty(FIT, slip, partial(em, slip=slip), check, verdict, keep=[check])


CANDIDATES = [
    Sound(FIT, "EM in logarithms", em),
    Sound("gmm.density", "from logarithms", lambda **v: np.exp(scores(**v)).sum(axis=1)),
    Sound("gmm.responsibilities", "from logarithms", lambda **v: posterior(**v)[0]),
    Sound("gmm.update_weights", "the mean of each column", mean_shares),
    Following(
        FIT,
        "mean log-likelihood",
        changed(em, log_likelihood=lambda value, v: value / len(v["X"])),
        cases=4,
    ),
    Following(FIT, "covariances about the old means", partial(em, slip="old means"), 4, PARAMETERS),
    Following(FIT, "weights not updated", partial(em, slip="weights"), 4, PARAMETERS),
    Following(
        FIT, "log-likelihood before the last step", partial(em, slip="stale"), 4, ["log_likelihood"]
    ),
    Following(
        FIT, "one step short", changed(em, lambda v: {"steps": v["steps"] - 1}), 4, PARAMETERS
    ),
    Following(
        FIT,
        "covariance type ignored",
        changed(em, lambda v: {"covariance_type": "full"}),
        4,
        PARAMETERS,
    ),
    slipping("squares first", "covariances", "unstable"),
    slipping("no logarithms", "weights", "unstable"),
    slipping("regularised", "covariances"),
    slipping("unbiased", "covariances"),
    slipping("padded masses", "means", "unstable"),
    Faulty(
        FIT, "one centre for all clusters", centred_on_all_rows, "weights", "unstable", ["weights"]
    ),
    Faulty(FIT, "two steps at most", changed(em, lambda v: {"steps": min(v["steps"], 2)}), "means"),
    Faulty(
        FIT,
        "equal weights only",
        predicting(lambda answer: np.ones_like(answer["weights"])),
        "labels",
        keep=["labels"],
    ),
    Faulty(
        FIT,
        "weights from the query batch",
        predicting(lambda answer: answer["probabilities"].mean(axis=0)),
        "probabilities",
    ),
    Faulty(
        FIT,
        "labels of other parameters",
        stale_labels,
        "agreement",
        report=SKLEARN + "issues/13070",
    ),
    Faulty(
        FIT,
        "diagonal precisions not rooted",
        changed(em, unrooted_precisions),
        "means",
        report=SKLEARN + "pull/22058",
    ),
    Faulty(
        FIT,
        "the start's factor transposed",
        changed(em, transposed_factors),
        "means",
        report=SKLEARN + "issues/26415",
    ),
    Faulty("gmm.responsibilities", "two components only", second_is_the_rest, "value"),
    Faulty("gmm.log_likelihood", "clipped densities", clipped_densities, "value", "unstable"),
    Faulty("gmm.update_weights", "hard assignments", hard_counts, "value"),
    Faulty(
        "gmm.update_weights", "drops an unused component", without_the_unused, "answer", "unstable"
    ),
    FaultyAtSize(
        FIT,
        "100 steps at most",
        changed(em, lambda v: {"steps": min(v["steps"], 100)}),
        "many_steps",
        ["means"],
    ),
    FaultyAtSize(
        FIT,
        "the last block dropped",
        changed(em, lambda v: {"X": v["X"][: len(v["X"]) // 256 * 256 or None]}),
        "many_rows",
        PARAMETERS,
    ),
]
