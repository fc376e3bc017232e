"""Fitting a Poisson, Gamma or Tweedie regression with the log link."""

from dataclasses import replace

import numpy as np
from sympy import Expr, Symbol, exp

from mlcanon.spec.catalogue import fitting, penalties
from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import predictions, query, sample_weight
from mlcanon.spec.catalogue.judged import Cost, Requirement, Variant
from mlcanon.spec.catalogue.penalised import (
    Loss,
    Penalised,
    coef,
    intercept,
    minimising,
    query_scores,
    z,
)
from mlcanon.spec.catalogue.penalties import fit_intercept, l1
from mlcanon.spec.catalogue.statement import Condition, Statement, at_minimum
from mlcanon.spec.glm.formulas import gamma_is_positive, power, unit_deviance, y
from mlcanon.spec.language.domains import positive
from mlcanon.spec.language.nodes import Each, Named, Sum
from mlcanon.spec.language.statements import Equals
from mlcanon.spec.language.symbols import d, i, m, n, q
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import Scalar, Vector

X = fitting.X.with_traits("leverage")
l2 = penalties.l2.within(penalties.strength(0, 1).measured(2))
exposure = Vector("exposure", n, domain=positive).optional(lambda v: np.ones(v["n"]))
minimum_exists = Requirement(
    "a minimum exists: with no penalty, no change of the plane lowers some rows where y = 0, "
    "raises none of them, and leaves all other rows as they are"
)

mu = Named("mu", Each(exposure[i] * exp(z[i]), i < n))[i]
tweedie = Loss(
    value=unit_deviance(mu) / 2,
    slope=(mu - y[i]) * mu ** (1 - power),
    bend=((2 - power) * mu + (power - 1) * y[i]) * mu ** (1 - power),
)


free_intercept = Penalised(tweedie, l1=l1.symbol, l2=l2.symbol, has_intercept=fit_intercept.symbol)


def _fit(**on_intercept: Expr) -> Statement:
    model = replace(free_intercept, **on_intercept)
    means = Each(exp(query_scores[q]), q < m)
    deviance = Sum(sample_weight[i] * model.on_rows(unit_deviance(mu)), i < n)
    vanishes = "0 is a subgradient of ½Σ weight·deviance + l1·‖coef‖₁ + ½·l2·‖coef‖²"
    conditions = [
        Condition("stationarity", vanishes, model.stationary),
        at_minimum("coef", "coef is a minimiser's", coef.whole),
        at_minimum("intercept", "intercept is a minimiser's", intercept.symbol),
        at_minimum("predictions", "the means are a minimiser's, at an exposure of 1", means),
        at_minimum("deviance", "the deviance is a minimiser's", deviance),
        Condition("agreement", "a mean is exp(intercept + x·coef)", Equals("predictions", means)),
    ]
    return minimising(model, conditions)


def _as_rates(values: Values) -> Values:
    """For Poisson's loss this poses the same problem, and for no other."""
    weights = values["sample_weight"] * values["exposure"]
    rates = values["y"] / values["exposure"]
    return {"y": rates, "sample_weight": weights, "exposure": np.ones(values["n"])}


fit = Problem(
    "glm.fit",
    "Poisson, Gamma and Tweedie regression with the log link",
    inputs=[X, y, power, l2, query, l1, sample_weight, exposure, fit_intercept],
    outputs=[coef, intercept, predictions, Scalar("deviance")],
    statement=_fit,
    iterative=True,
    requires=[
        gamma_is_positive,
        Requirement("Σ weight·y > 0", lambda v: v["y"][v["sample_weight"] > 0].any()),
        minimum_exists,
    ],
    conventions={"intercept penalised": penalties.intercept_penalised},
    mistakes={
        **penalties.objective_misread,
        "no half in the loss": penalties.penalties_times(lambda v: 0.5),
        "weights ignored": fitting.weights_ignored,
        "exposure ignored": Variant(inputs=lambda v: {"exposure": np.ones(v["n"])}),
        "rates, weighted by exposure": Variant(inputs=_as_rates),
        "mean deviance": Variant(
            outputs={"deviance": lambda got, v: got * v["sample_weight"].sum()}
        ),
    },
    assumptions=[
        "The logarithm of the mean is linear in the features.",
        "The rows are independent, with variances ∝ mean^power/weight.",
    ],
    cost=Cost(
        time=Symbol("t", positive=True) * (n * d**2 + d**3),
        space=n * d + d**2,
        prediction=d,
        parameters=d + 1,
        where="t is the number of Newton's steps",
    ),
    note="An offset is ln exposure. Fitting y/exposure is the same problem if the weights are "
    "multiplied by exposure^(2 − power). With l2 = 0 and deficient rank, every minimiser is right.",
)
