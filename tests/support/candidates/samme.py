"""AdaBoost for K classes."""

from functools import partial

import numpy as np

from support.adaboost import edited, samme
from support.candidate import Faulty, Following, Sound, changed
from support.tree import chance

FIT = "adaboost.fit_multiclass"
flatter = partial(samme, sharpness=lambda alphas, K: K / ((K - 1) ** 2 * alphas.sum()))


def any_learners(X, y, rounds, query):
    random = chance(X, y)
    return samme(
        X,
        y,
        rounds,
        query,
        best=random.integers(2),
        perfect=[np.inf, 20, 0.125, 0][random.integers(4)],
        oracle_at=random.integers(8),
    )


def shrunk(X, y, rounds, query, rate=1, sample_weight=None, *, in_update=lambda rate: 1):
    return samme(
        X,
        y,
        rounds,
        query,
        best=True,
        start=sample_weight,
        say=lambda error, K: rate * (np.log(K - 1) + np.log1p(-error) - np.log(error)),
        update=lambda alpha, wrong: np.exp(in_update(rate) * alpha * wrong),
    )


def additive_model(X, y, rounds, query):
    K = y.max() + 1
    return edited(samme, alphas=lambda a: a["alphas"] * (K - 1) ** 2 / K)(X, y, rounds, query)


def by_shares(of):
    """Probabilities that are the shares of the votes, each of which counts `of(answer)`."""

    def probabilities(answer):
        classes = np.arange(answer["probabilities"].shape[1])
        scores = 1e-300 + np.tensordot(of(answer), answer["votes"][:, :, None] == classes, 1)
        return scores / scores.sum(axis=1, keepdims=True)

    return edited(samme, probabilities=probabilities)


CANDIDATES = [
    Sound(
        FIT,
        "any weak learners",
        any_learners,
        slips={"votes": lambda votes, v: (votes + 1) % (v["y"].max() + 1)},
        company={name: ["votes"] for name in ("errors", "alphas", "labels", "probabilities")},
    ),
    Sound(
        FIT,
        "the best stumps, and a mean of the votes",
        partial(flatter, best=True),
        {"conventions": ("flatter probabilities",)},
    ),
    Sound(FIT, "the best stumps, with a rate and weights", shrunk),
    Faulty(
        FIT,
        "a rate in the vote, but not in the update",
        partial(shrunk, in_update=lambda rate: 1 / rate),
        "errors",
    ),
    Faulty(
        FIT,
        "weights ignored",
        lambda X, y, rounds, query, sample_weight=None: shrunk(X, y, rounds, query),
        "errors",
    ),
    Following(FIT, "flatter probabilities", flatter, cases=10),
    Following(FIT, "scaled alphas", additive_model, cases=10),
    Following(
        FIT,
        "AdaBoost.M1",
        partial(samme, say=lambda error, K: np.log(1 / error - 1), chance=lambda K: 0.5),
    ),
    Following(FIT, "stops at one half", partial(samme, chance=lambda K: 0.5)),
    Following(
        FIT,
        "right rows lowered too",
        partial(samme, update=lambda alpha, wrong: np.exp(np.where(wrong, alpha, -alpha))),
    ),
    Following(FIT, "weights never updated", partial(samme, update=lambda alpha, wrong: 1)),
    Following(
        FIT,
        "no vote against the other classes",
        partial(samme, sharpness=lambda alphas, K: 1 / ((K - 1) * alphas.sum())),
        cases=10,
    ),
    Faulty(
        FIT,
        "ln K for ln(K − 1)",
        partial(samme, say=lambda error, K: np.log((1 - error) * K / error)),
        "alphas",
    ),
    Faulty(
        FIT,
        "one round too few",
        changed(samme, lambda v: {"rounds": max(v["rounds"] - 1, 1)}),
        "stopping",
    ),
    Faulty(FIT, "keeps worse than a guess", partial(samme, chance=lambda K: 0.8), "weak_learner"),
    Faulty(
        FIT,
        "keeps a learner at chance",
        partial(samme, best=True, chance=lambda K: np.nextafter(1 - 1 / K, 1)),
        "weak_learner",
    ),
    Faulty(FIT, "shares of the alphas", by_shares(lambda a: a["alphas"]), "probabilities"),
    Faulty(
        FIT,
        "probabilities without the alphas",
        by_shares(lambda a: np.ones(len(a["alphas"]))),
        "agreement",
        keep=["labels", "probabilities"],
        report="https://github.com/scikit-learn/scikit-learn/issues/14084",
    ),
    Faulty(
        FIT,
        "scores divided by K − 1",
        partial(samme, sharpness=lambda alphas, K: 1 / (K - 1)),
        "probabilities",
    ),
    Faulty(
        FIT,
        "labels by the last learner",
        edited(samme, labels=lambda a: a["votes"][-1] if len(a["votes"]) else a["labels"]),
        "labels",
    ),
]
