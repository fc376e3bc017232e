"""Fitting LDA: the estimates, then the decision rule with them."""

import numpy as np
from sympy import Expr

from mlcanon.spec.core.conditions import Condition, equals, labels_follow_probabilities, parallel
from mlcanon.spec.core.entries import Cost, Problem, Variant
from mlcanon.spec.core.fitting import X, labels, probabilities, query
from mlcanon.spec.core.nodes import Each, Named
from mlcanon.spec.core.oracle import Array, Values
from mlcanon.spec.core.symbols import K, d, j, k, n, u
from mlcanon.spec.core.variables import Matrix, Vector
from mlcanon.spec.lda import formulas
from mlcanon.spec.lda.formulas import S_W, classify, fisher_direction, mu, posterior, priors, y


def _class_shares(values: Values) -> Array:
    return np.asarray(np.bincount(values["y"]) / values["n"])


def _conditions(divisor: Expr = n - K) -> list[Condition]:
    covariance = Named("Sigma", Each(S_W[j, u] / divisor, j < d, u < d))
    model = {"X": query, "means": mu, "covariance": covariance}
    return [
        equals("means", "the mean of each class", mu),
        equals("priors", "the given priors, or else the class shares", Each(priors[k], k < K)),
        equals("covariance", "the pooled covariance, whatever the priors are", covariance),
        parallel("direction", "a non-zero multiple of Fisher's direction", fisher_direction.value),
        equals("probabilities", "the posterior of each query", posterior.of(**model), shares=True),
        equals("labels", "a class with the largest discriminant", classify.of(**model)),
        labels_follow_probabilities,
    ]


fit = Problem(
    "lda.fit",
    "Linear discriminant analysis",
    inputs=[X, y, query, priors.optional(_class_shares)],
    outputs=[
        Matrix("means", K, d),
        Vector("priors", K),
        Matrix("covariance", d, d),
        Vector("direction", d).only(lambda v: v["K"] == 2),
        probabilities,
        labels,
    ],
    conditions=_conditions,
    requires=[formulas.invertible_scatter],
    conventions={
        "divisor n": Variant({"divisor": n}),
        "divisor n-1": Variant({"divisor": n - 1}),
    },
    mistakes={
        "given priors ignored": Variant(inputs=lambda v: {"priors": _class_shares(v)}),
        "uniform priors": Variant(inputs=lambda v: {"priors": np.full(v["K"], 1 / v["K"])}),
    },
    assumptions=["Each class is Gaussian.", "All classes have one covariance."],
    cost=Cost(time=n * d**2 + d**3, space=d**2 + K * d, prediction=K * d, parameters=K * d + d**2),
)
