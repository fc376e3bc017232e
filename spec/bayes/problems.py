"""Fitting naive Bayes: the estimates, then Bayes' rule in logarithms."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from sympy import Expr, S, exp, log, pi, sqrt

from mlcanon.conformance.conditions.regions import Region
from mlcanon.spec.bayes import cases, formulas
from mlcanon.spec.bayes.cases import y
from mlcanon.spec.bayes.formulas import alpha, multinomial
from mlcanon.spec.catalogue.conditions import (
    OPEN,
    Condition,
    Evidence,
    Outcome,
    equals,
    labels_follow_probabilities,
)
from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import (
    labels,
    probabilities,
    sample_weight,
    weighted_classes,
    weights_ignored,
)
from mlcanon.spec.catalogue.judged import Cost, Variant
from mlcanon.spec.evaluation.oracle import evaluate
from mlcanon.spec.language.nodes import ArgMax, Each, Indicator, Is, Named, Sum, half
from mlcanon.spec.language.rewrite import substitute
from mlcanon.spec.language.symbols import K, d, i, j, k, m, n, q, r
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import Matrix, Vector


def in_class(term: Expr) -> Expr:
    """The weighted sum over the rows of class k."""
    return Sum(Is(y[i], k) * sample_weight[i] * term, i < n)


W = Named("W", Each(in_class(S.One), k < K))
share = W[k] / Sum(W[r], r < K)
priors = Vector("priors", K)
cost = Cost(time=n * d, space=K * d, prediction=K * d, parameters=K * d)
INDEPENDENT = "Within a class, the features are independent."
MISTAKES = {"uniform priors": Variant({"prior": 1 / K}), "weights ignored": weights_ignored}


def _posterior(joint: Expr) -> Expr:
    odds = Named("J", Each(joint, q < m, k < K))
    return Named("P", Each(odds[q, k] / Sum(odds[q, r], r < K), q < m, k < K))


def _decisions(posterior: Expr, score: Expr) -> list[Condition]:
    return [
        equals("probabilities", "the posterior of each query", posterior, shares=True),
        equals("labels", "a most probable class", Each(ArgMax(score[q, k], k < K), q < m)),
        labels_follow_probabilities,
    ]


def _priors(prior: Expr) -> Condition:
    return equals("priors", "each class's share of the weight, unsmoothed", Each(prior, k < K))


# Gaussian features


def _gaussian(
    prior: Expr = share,
    divisor: Expr = W[k],
    used: Callable[[Expr], Expr] = lambda variance: variance,
    constant: Expr = half,
) -> list[Condition]:
    X, query = cases.points, cases.point_query
    mu = Named("mu", Each(in_class(X[i, j]) / W[k], k < K, j < d))
    variances = Named("v", Each(in_class((X[i, j] - mu[k, j]) ** 2) / divisor, k < K, j < d))
    v = used(variances[k, j])
    log_density = -constant * log(2 * pi * v) - (query[q, j] - mu[k, j]) ** 2 / (2 * v)
    score = Named("s", Each(log(prior) + Sum(log_density, j < d), q < m, k < K))
    return [
        _priors(prior),
        equals("means", "the mean of each class", mu),
        equals("variances", "the variance within each class, with divisor nₖ", variances),
        *_decisions(_posterior(exp(score[q, k])), score),
    ]


fit_gaussian = Problem(
    "bayes.fit_gaussian",
    "Gaussian naive Bayes",
    inputs=[cases.points.with_traits("close_fit"), y, cases.point_query, sample_weight],
    outputs=[priors, Matrix("means", K, d), Matrix("variances", K, d), probabilities, labels],
    conditions=_gaussian,
    requires=[weighted_classes, cases.positive_variances],
    build=cases.spread_out,
    conventions={"divisor n-1": Variant({"divisor": W[k] - 1})},
    mistakes={
        **MISTAKES,
        "deviation taken for the variance": Variant({"used": sqrt}),
        "density not normalised": Variant({"constant": S.Zero}),
    },
    assumptions=[INDEPENDENT, "Within a class, each feature is Gaussian."],
    cost=cost,
)

# Discrete features


def _on_allowed_rows(condition: Condition, allowed: Expr) -> Condition:
    """At α = 0 a row may be impossible in every class. It has no posterior, and any answer does."""

    def narrow(evidence: Evidence) -> Evidence:
        inputs: Values = evidence.inputs
        rows = evaluate(allowed, inputs).any(axis=1)
        if rows.all():
            return evidence
        answer = {k: v[rows] for k, v in evidence.answer.items() if k in condition.needs}
        kept = {**inputs, "query": inputs["query"][rows], "m": int(rows.sum())}
        return Evidence(kept, answer, evidence.precision)

    def test(evidence: Evidence) -> Outcome:
        part = evidence if evidence.inputs["alpha"] > 0 else narrow(evidence)
        if not part.inputs["m"]:
            return OPEN
        finite = all(np.isfinite(part.answer[name]).all() for name in condition.needs)
        if not finite and len(condition.needs) > 1:
            return OPEN  # the output's own condition reports it
        outcome = condition.test(part)
        notes = [
            outcome.note,
            "" if finite else "The answer is not finite, or is null.",
            "" if part is evidence else "Only the query rows that some class allows are shown.",
        ]

        def region() -> Region | None:
            narrowed = outcome.region() if outcome.region else None
            return narrowed and narrowed.on_rows(evaluate(allowed, evidence.inputs).any(axis=1))

        return replace(outcome, note=" ".join(filter(None, notes)), region=region)

    return replace(condition, test=test)


def _discrete(prior: Expr, p: Expr, *factors: tuple[Expr, Expr, Expr]) -> list[Condition]:
    """Each factor of the likelihood is a chance, its numerator, and the power that it is raised to.

    A chance of 0 rules its class out, unless its power is 0 too.
    """
    logs, clashes = S.Zero, S.Zero
    for chance, numerator, power in factors:
        possible = Named("c", Each(Indicator(numerator > 0), k < K, j < d))
        occurs = Named("o", Each(Indicator(power > 0), q < m, j < d))
        logarithm = Named("L", Each(Is(possible[k, j], 1) * log(chance), k < K, j < d))
        logs += Sum(power * logarithm[k, j], j < d)
        clashes += Sum(occurs[q, j] * (1 - possible[k, j]), j < d)
    allowed = Each(Is(clashes, 0), q < m, k < K)
    posterior = _posterior(Is(clashes, 0) * exp(log(prior) + logs))
    return [
        _priors(prior),
        equals("feature_probabilities", "the smoothed frequency of each feature in each class", p),
        *(_on_allowed_rows(condition, allowed) for condition in _decisions(posterior, posterior)),
    ]


def _multinomial(
    prior: Expr = share, power: Expr = cases.count_query[q, j], value: Expr = multinomial.value
) -> list[Condition]:
    counts = Named("C", Each(in_class(cases.counts[i, j]), k < K, j < d))
    p = Named("p", substitute(value, {formulas.counts.symbol: counts}))
    return _discrete(prior, p, (p[k, j], counts[k, j] + alpha, power))


def _bernoulli(prior: Expr = share, outcomes: Expr = 2, absent: bool = True) -> list[Condition]:
    X, x = cases.presences, cases.presence_query[q, j]
    ones = Named("C", Each(in_class(X[i, j]), k < K, j < d))
    p = Named("p", Each((ones[k, j] + alpha) / (W[k] + outcomes * alpha), k < K, j < d))
    factors = [
        (p[k, j], ones[k, j] + alpha, x),
        (1 - p[k, j], in_class(1 - X[i, j]) + alpha, 1 - x),
    ]
    return _discrete(prior, p, *(factors if absent else factors[:1]))


DISCRETE_OUTPUTS = [
    priors,
    Matrix("feature_probabilities", K, d),
    replace(probabilities, padded=True),
    replace(labels, padded=True),
]
DISCRETE_CONVENTIONS = {
    "smoothed priors": Variant({"prior": (W[k] + alpha) / (Sum(W[r], r < K) + K * alpha)})
}
DISCRETE_MISTAKES = {**MISTAKES, "alpha is always 1": Variant(inputs=lambda v: {"alpha": 1.0})}
AT_ZERO = "alpha = 0 is a hard input, and is judged on the query rows that some class allows."

fit_multinomial = Problem(
    "bayes.fit_multinomial",
    "Multinomial naive Bayes",
    inputs=[cases.counts, y, alpha, cases.count_query, sample_weight],
    outputs=DISCRETE_OUTPUTS,
    conditions=_multinomial,
    requires=[weighted_classes, cases.something_counted],
    build=cases.unseen_word,
    conventions=DISCRETE_CONVENTIONS,
    mistakes={
        **DISCRETE_MISTAKES,
        "not raised to the count": Variant({"power": S.One}),
        "presence only": Variant({"power": Indicator(cases.count_query[q, j] > 0)}),
        "alpha once in the divisor": multinomial.variant("alpha once in the divisor"),
    },
    assumptions=["Within a class, a row counts independent draws from one distribution of words."],
    cost=cost,
    note=AT_ZERO,
)

fit_bernoulli = Problem(
    "bayes.fit_bernoulli",
    "Bernoulli naive Bayes",
    inputs=[cases.presences, y, alpha, cases.presence_query, sample_weight],
    outputs=DISCRETE_OUTPUTS,
    conditions=_bernoulli,
    requires=[weighted_classes],
    build=cases.unseen_features,
    conventions=DISCRETE_CONVENTIONS,
    mistakes={
        **DISCRETE_MISTAKES,
        "absent features ignored": Variant({"absent": False}),
        "alpha times d in the divisor": Variant({"outcomes": d}),
    },
    assumptions=[INDEPENDENT, "Each feature is present or absent."],
    cost=cost,
    note=AT_ZERO,
)
