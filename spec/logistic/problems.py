"""Fitting logistic regression, with a ridge penalty or with none."""

from dataclasses import replace

import numpy as np
from sympy import Expr, S, Symbol, exp, log

from mlcanon.spec.catalogue import fitting
from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import labels, query, sample_weight, weighted_classes
from mlcanon.spec.catalogue.judged import Cost, Requirement, Variant
from mlcanon.spec.catalogue.penalised import Penalised, coef, intercept, minimising, query_scores, z
from mlcanon.spec.catalogue.statement import Condition, Statement, at_minimum
from mlcanon.spec.language.domains import nonnegative, positive, two_classes
from mlcanon.spec.language.draw import Draw, Numbers, Shape
from mlcanon.spec.language.nodes import ArgMax, Each
from mlcanon.spec.language.statements import Equals
from mlcanon.spec.language.symbols import d, i, k, m, n, q
from mlcanon.spec.language.values import Array, Values
from mlcanon.spec.language.variables import Matrix, Scalar
from mlcanon.spec.logistic import formulas


def _strength(draw: Draw, shape: Shape) -> Numbers:
    """Mostly 0, since the many separable cases are then given a penalty after all."""
    return positive.draw(draw, shape) * draw.pick([0, 0, 0, 1])


X = fitting.X.with_traits("leverage", "rare_class")
y = formulas.y.within(two_classes)
l2 = Scalar("l2", domain=replace(nonnegative, draw=_strength, traits=frozenset()).measured(2))
minimum_exists = Requirement(
    "a minimum exists: with l2 = 0, no plane separates the classes, even with rows on it"
)


def _fit(intercept_l2: Expr = S.Zero) -> Statement:
    """The loss is that of logistic.cost, and its slope is σ(z) − y."""
    model = Penalised(log(1 + exp(z[i])) - y[i] * z[i], l2.symbol, intercept_l2)
    shares = Each(1 / (1 + exp((1 - 2 * k) * query_scores[q])), q < m, k < 2)
    likelier = Each(ArgMax(k * query_scores[q], k < 2), q < m)
    vanishes = "the gradient of Σ weight·loss + ½·l2·‖coef‖² vanishes"
    signs = "each label follows the sign of intercept + x·coef"
    conditions = [
        Condition("stationarity", vanishes, model.stationary),
        at_minimum("coef", "coef is a minimiser's", coef.whole),
        at_minimum("intercept", "intercept is a minimiser's", intercept.symbol),
        at_minimum(
            "probabilities", "the probabilities of classes 0 and 1 are a minimiser's", shares
        ),
        at_minimum("labels", "the likelier class at a minimiser", likelier),
        Condition(
            "agreement",
            "P(1) = σ(intercept + x·coef)",
            Equals("probabilities", shares),
            floor=S.One,
        ),
        Condition("agreement", signs, Equals("labels", likelier)),
        fitting.labels_follow_probabilities(2),
    ]
    return minimising(model, conditions)


def _from_first_label(value: Array, values: Values) -> Array:
    return np.asarray(value * (2 * values["y"][0] - 1))


steps = Symbol("t", positive=True)

fit = Problem(
    "logistic.fit",
    "Logistic regression for two classes, with a ridge penalty",
    inputs=[X, y, l2, query, sample_weight],
    outputs=[coef, intercept, Matrix("probabilities", m, 2), labels],
    statement=_fit,
    iterative=True,
    requires=[weighted_classes, minimum_exists],
    conventions={
        "first label positive": Variant(
            outputs=dict.fromkeys(["coef", "intercept"], _from_first_label)
        ),
        "intercept penalised": Variant({"intercept_l2": l2.symbol}),
    },
    mistakes={
        "l2 taken for C": Variant(inputs=lambda v: {"l2": v["l2"] and 1 / v["l2"]}),
        "no half in the penalty": Variant(inputs=lambda v: {"l2": 2 * v["l2"]}),
        "mean loss": Variant(inputs=lambda v: {"l2": v["l2"] * v["sample_weight"].sum()}),
        "weights ignored": fitting.weights_ignored,
    },
    assumptions=["The log-odds are linear in the features.", "The rows are independent."],
    cost=Cost(
        time=steps * n * d,
        space=n * d,
        prediction=d,
        parameters=d + 1,
        where="t is the number of descent steps; one of Newton's costs O(nd² + d³)",
    ),
    note="C is 1/l2, and the intercept is free. With l2 = 0 and deficient rank, every minimiser is "
    "right.",
)
