"""A run of AdaBoost or of SAMME, with whatever learners it chooses."""

from dataclasses import replace

import numpy as np
from sympy import Expr, Implies, S, exp, log

from mlcanon.spec.adaboost import formulas
from mlcanon.spec.adaboost.formulas import reweight, rounds, t, votes, weights
from mlcanon.spec.catalogue import fitting
from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import labels
from mlcanon.spec.catalogue.judged import Cost, Requirement, Variant
from mlcanon.spec.catalogue.statement import Condition, Statement, equals
from mlcanon.spec.language.domains import both_signs, classes, positive, whole
from mlcanon.spec.language.nodes import (
    Abs,
    ArgMax,
    Each,
    Indicator,
    Is,
    Least,
    Named,
    Sign,
    Sum,
    half,
)
from mlcanon.spec.language.rewrite import substitute
from mlcanon.spec.language.splitting import split_queries, split_rows
from mlcanon.spec.language.statements import Becomes, Eq, For, ForAll, Step
from mlcanon.spec.language.symbols import K, array, d, i, j, k, m, n, q, scalar, u
from mlcanon.spec.language.variables import Matrix, Scalar, Size, Vector

X = fitting.X.within(split_rows).with_traits("weak_signal", "checkerboard")
learners = scalar("learners", integer=True)
epsilon, alpha = array("epsilon"), array("alpha")


theta, c = scalar("theta"), scalar("c")
rounds_at_most = Size(rounds, domain=whole(1, (1, 7)))
query = fitting.query.within(split_queries)
# From 2 on, the rounds overshoot by ever more.
_rates = replace(positive, draw=lambda draw, _: np.array(draw.number(0.25, 1.5, 0.25)))
rate = Scalar("rate", domain=_rates).on_request(lambda v: 1.0)
sample_weight = fitting.sample_weight.on_request(lambda v: np.ones(v["n"]))
# A learner without error may have an infinite α.
of_learners = [
    Matrix("votes", learners, m),
    Vector("errors", learners),
    replace(Vector("alphas", learners), padded=True),
]
_ANY_LEARNERS = (
    "Any learners are right, so the other outputs are judged with `votes`, on cases whose "
    "queries hold the training rows. A learner without error decides alone, with any α."
)
_LETTERS = {
    "learners": "the number of learners that the run ends with",
    "row": "for each row of X, the number of a query that equals it",
    "weights": "the weight of each row in this round",
    "epsilon": "each learner's weighted error",
    "alpha": "each learner's say in the vote",
    "j": "the feature that a stump tests",
    "theta": "a stump's threshold",
}


def _boosting(say: Expr, update: Expr) -> list[Step]:
    """From a learner's α by its error, and the next weights by its α."""
    h = Each(votes[t, array("row", integer=True)[i]], i < n)
    boost = For(
        t < learners,
        Becomes("epsilon", formulas.error.of(h=h), t),
        Becomes("alpha", rate * substitute(say, {formulas.epsilon.symbol: epsilon[t]}), t),
        Becomes(
            "weights", substitute(update, {formulas.h.symbol: h, formulas.step.symbol: alpha[t]})
        ),
    )
    shares = Each(sample_weight[i] / Sum(sample_weight[u], u < n), i < n)
    return [Becomes("weights", shares), boost]


def _weak(chance: Expr, said: str, stump: Expr, *sides: Expr) -> list[Condition]:
    """Each learner beats `chance`. `stump` is what one gives row i, with these labels."""
    is_early = (learners < rounds) & ForAll(t < learners, epsilon[t] > 0)
    error = formulas.error.of(h=Named("stump", Each(stump, i < n)))
    no_stump = Least(error, j, theta, *sides) >= chance
    goes_on = ForAll(t < learners - 1, epsilon[t] > 0)
    return [
        Condition(
            "weak_learner",
            f"each learner has ε < {said}",
            ForAll(t < learners, epsilon[t] < chance),
        ),
        Condition(
            "stopping",
            "the run ends after `rounds` learners, after one without error, or when no stump has "
            f"ε < {said}",
            (learners <= rounds) & goes_on & Implies(is_early, no_stump),
        ),
        equals("errors", "each learner's weighted error ε", Each(epsilon[t], t < learners)),
    ]


def _fit(update: Expr = reweight.value, factor: int | None = 1, scaled: bool = False) -> Statement:
    """A factor of None is any positive one."""
    F = Named("F", Each(Sum(alpha[t] * votes[t, q], t < learners), q < m))
    sign, times, p = scalar("sign", integer=True), factor or c, array("probabilities")
    shares = Eq(Sum(p[q, k], k < 2), 1) & ForAll(k < 2, p[q, k] >= 0)
    lead, decision = Named("lead", p[q, 1] - p[q, 0]), array("decision")[q]
    conditions = [
        Condition(
            "votes",
            "each learner gives −1 or +1",
            ForAll(t < learners, q < m, Eq(Abs(votes[t, q]), 1)),
        ),
        *_weak(half, "½", sign * (2 * Indicator(X[i, j] > theta) - 1), sign),
        equals("alphas", "rate × ½·ln((1 − ε)/ε)", Each(times * alpha[t], t < learners)),
        equals("decision", "Σαh", Each((scalar("b") if scaled else times) * F[q], q < m)),
        equals("labels", "the sign of Σαh", Each(Sign(F[q]), q < m)),
        Condition(
            "probabilities",
            "those of −1 and +1 sum to 1, and favour the label",
            ForAll(q < m, shares & (lead * F[q] >= 0)),
        ),
        Condition(
            "agreement",
            "the labels, the decision and the probabilities favour one label",
            ForAll(q < m, (labels[q] * lead >= 0) & (labels[q] * decision >= 0)),
        ),
    ]
    return Statement(conditions, steps=_boosting(formulas.alpha.value, update))


fit = Problem(
    "adaboost.fit",
    "A weighted vote of weak learners, each fitted to what the others miss",
    inputs=[X, Vector("y", n, domain=both_signs), rounds_at_most, query, rate, sample_weight],
    outputs=[
        *of_learners,
        replace(Vector("decision", m), padded=True),
        labels,
        Matrix("probabilities", m, 2),
    ],
    statement=_fit,
    requires=[fitting.weighted_classes],
    conventions={
        "doubled alpha": Variant({"factor": 2}),
        "scaled decision": Variant({"scaled": True}),
        "scaled alphas": Variant({"factor": None}),
    },
    mistakes={
        "half the update": Variant({"update": reweight.form("half the update")}),
        "sign of the update": Variant({"update": reweight.form("sign of the update")}),
        "weights never updated": Variant({"update": weights.whole}),
    },
    assumptions=[
        "Under any weights, some learner does better than chance.",
        "Few labels are wrong: the loss grows exponentially with a row's negative margin.",
    ],
    cost=Cost(
        time=d * n * (log(n) + rounds),
        space=n * d + rounds,
        prediction=rounds,
        parameters=4 * rounds,
        where="the learners are stumps",
    ),
    letters={**_LETTERS, "sign": "what a stump says above its threshold, −1 or +1"},
    note=_ANY_LEARNERS,
)

# K classes

_total = Sum(alpha[t], t < learners)
_GUESS = Named("chance", 1 - 1 / K)


def _samme(
    say: Expr = formulas.samme_alpha,
    chance: Expr = _GUESS,
    update: Expr = formulas.samme_reweight,
    factor: int | None = 1,
    sharpness: Expr = S.One,
) -> Statement:
    """`sharpness` multiplies the scores on their way to the probabilities."""
    low, high = scalar("a", integer=True), scalar("b", integer=True)
    stump = low * Indicator(X[i, j] <= theta) + high * Indicator(X[i, j] > theta)
    scores = substitute(formulas.samme_scores, {formulas.alphas.symbol: alpha, rounds: learners})
    shares = exp(sharpness * scores[q, k]) / Sum(exp(sharpness * scores[q, u]), u < K)
    conditions = [
        Condition(
            "votes",
            "each learner gives one of the classes",
            ForAll(t < learners, q < m, Eq(Sum(Is(votes[t, q], k), k < K), 1)),
        ),
        *_weak(chance, "1 − 1/K", stump, low, high),
        equals(
            "alphas", "rate × ln((K − 1)(1 − ε)/ε)", Each((factor or c) * alpha[t], t < learners)
        ),
        equals("labels", "a class with the largest Σα", Each(ArgMax(scores[q, k], k < K), q < m)),
        equals("probabilities", "in proportion to exp Σα", Each(shares, q < m, k < K)),
        fitting.labels_follow_probabilities(),
    ]
    return Statement(conditions, steps=_boosting(say, update))


fit_multiclass = Problem(
    "adaboost.fit_multiclass",
    "SAMME: AdaBoost for any number of classes",
    inputs=[X, Vector("y", n, domain=classes(K)), rounds_at_most, query, rate, sample_weight],
    outputs=[*of_learners, labels, fitting.probabilities],
    statement=_samme,
    requires=[
        Requirement("there are two classes or more", lambda values: values["K"] > 1),
        fitting.weighted_classes,
    ],
    conventions={
        "flatter probabilities": Variant({"sharpness": K / ((K - 1) ** 2 * _total)}),
        "scaled alphas": Variant({"factor": None}),
    },
    mistakes={
        "AdaBoost.M1": Variant({"say": formulas.log_odds, "chance": half}),
        "stops at one half": Variant({"chance": half}),
        "right rows lowered too": Variant(
            {"update": formulas.normalised(formulas.step * (2 * formulas.wrong - 1))}
        ),
        "weights never updated": Variant({"update": weights.whole}),
        "no vote against the other classes": Variant({"sharpness": 1 / ((K - 1) * _total)}),
    },
    assumptions=fit.assumptions,
    cost=Cost(
        time=d * n * (log(n) + K * rounds),
        space=n * d + rounds,
        prediction=rounds + K,
        parameters=5 * rounds,
        where="the learners are stumps",
    ),
    letters={
        **_LETTERS,
        "a": "the class that a stump gives up to its threshold",
        "b": "the class that it gives above",
    },
    note=f"{_ANY_LEARNERS} The probabilities then need only favour its vote.",
)
