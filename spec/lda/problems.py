"""Fitting LDA: the estimates, then the decision rule with them."""

import numpy as np
from sympy import Expr, S

from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import labels, labels_follow_probabilities, probabilities, query
from mlcanon.spec.catalogue.judged import Cost, Variant
from mlcanon.spec.catalogue.statement import Condition, Statement, equals
from mlcanon.spec.language.nodes import Each, Inverse, MaxOver, Named, Sum
from mlcanon.spec.language.rewrite import parts
from mlcanon.spec.language.statements import Parallel
from mlcanon.spec.language.symbols import K, d, i, j, k, n, u
from mlcanon.spec.language.values import Array, Values
from mlcanon.spec.language.variables import Matrix, Vector
from mlcanon.spec.lda import formulas
from mlcanon.spec.lda.formulas import S_W, N, classify, mu, posterior, priors, spread, y

# Each class counts as n times its prior. At the class shares, that is S_W.
S_prior = Named("S", Each(Sum(n * priors[y[i]] / N[y[i]] * spread, i < n), j < d, u < d))


def _class_shares(values: Values) -> Array:
    """The class shares."""
    return np.asarray(np.bincount(values["y"]) / values["n"])


def _fit(divisor: Expr = n - K, scatter: Expr = S_W, reported: Expr | None = None) -> Statement:
    covariance = Named("Sigma", Each(scatter[j, u] / divisor, j < d, u < d))
    direction = Each(Sum(Inverse(scatter)[j, u] * (mu[1, u] - mu[0, u]), u < d), j < d)
    fisher = Parallel("direction", direction)
    model = {"X": query, "means": mu, "covariance": covariance}
    conditions = [
        equals("means", "the mean of each class", mu),
        equals("priors", "the given priors, or else the class shares", Each(priors[k], k < K)),
        equals("covariance", "the pooled covariance", covariance if reported is None else reported),
        Condition("direction", "a non-zero multiple of Fisher's direction", fisher),
        equals("probabilities", "the posterior of each query", posterior.of(**model), floor=S.One),
        equals("labels", "a class with the largest discriminant", classify.of(**model)),
        labels_follow_probabilities(),
    ]
    shifts = parts(posterior.of(**model), MaxOver)
    return Statement(conditions, textbook=dict.fromkeys(shifts, S.Zero))


fit = Problem(
    "lda.fit",
    "Linear discriminant analysis",
    inputs=[formulas.grouped, y, query, priors.optional(_class_shares)],
    outputs=[
        Matrix("means", K, d),
        Vector("priors", K),
        Matrix("covariance", d, d),
        Vector("direction", d).only(lambda v: v["K"] == 2),
        probabilities,
        labels,
    ],
    statement=_fit,
    requires=[formulas.invertible_scatter],
    conventions={
        "divisor n": Variant({"divisor": n}),
        "divisor n-1": Variant({"divisor": n - 1}),
        "priors weight the covariance": Variant({"scatter": S_prior}),
        "priors weight the reported covariance": Variant(
            {"reported": Each(S_prior[j, u] / n, j < d, u < d)}
        ),
    },
    mistakes={
        "given priors ignored": Variant(inputs=lambda v: {"priors": _class_shares(v)}),
        "uniform priors": Variant(inputs=lambda v: {"priors": np.full(v["K"], 1 / v["K"])}),
    },
    assumptions=["Each class is Gaussian.", "All classes have one covariance."],
    cost=Cost(
        time=n * d**2 + d**3, space=(n + K) * d + d**2, prediction=K * d, parameters=K * d + d**2
    ),
    note="Classes are pooled by their sizes, whatever the priors are.",
)
