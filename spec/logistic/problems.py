"""Fitting logistic regression, with a ridge penalty or with none."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sympy import Expr, Symbol, exp

from mlcanon.spec.catalogue import fitting
from mlcanon.spec.catalogue.conditions import Condition, equals, labels_follow_probabilities
from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import (
    labels,
    query,
    sample_weight,
    weighted_classes,
    weights_ignored,
)
from mlcanon.spec.catalogue.judged import Cost, Requirement, Variant
from mlcanon.spec.language.domains import nonnegative, positions, positive, two_classes
from mlcanon.spec.language.draw import Draw, Numbers, Shape
from mlcanon.spec.language.nodes import ArgMax, Each, Indicator, Is, Named, Sum
from mlcanon.spec.language.symbols import d, i, j, k, m, n, q
from mlcanon.spec.language.values import Array, Values
from mlcanon.spec.language.variables import Matrix, Scalar, Vector
from mlcanon.spec.linear.exact import with_ones
from mlcanon.spec.linear.formulas import coef, intercept, predict
from mlcanon.spec.logistic import formulas, optimality
from mlcanon.spec.logistic.solver import classes_overlap


def _strength(draw: Draw, shape: Shape) -> Numbers:
    """Mostly 0, since the many separable cases are then given a penalty after all."""
    return positive.draw(draw, shape) * draw.pick([0, 0, 0, 1])


X = fitting.X.within(replace(positions, traits=positions.traits | {"leverage", "rare_class"}))
y = formulas.y.within(two_classes)
l2 = Scalar("l2", domain=replace(nonnegative, draw=_strength, traits=frozenset()).measured(2))
centre = Vector("centre", d)

p = Named("p", formulas.sigmoid.of(z=Named("z", predict.value)))
pull = Named("r", Each(sample_weight[i] * (p[i] - y[i]), i < n))
score = Named("z", predict.of(X=query))


def _gradient(penalised: int) -> Expr:
    """By the intercept, and then by each coefficient with the score at the centre held fixed."""
    on_intercept = penalised * l2 * intercept
    by_coef = Each(
        Sum(pull[i] * (X[i, j] - centre[j]), i < n) + l2 * coef[j] - on_intercept * centre[j], j < d
    )
    by_intercept = Sum(pull[i], i < n) + on_intercept
    return Each(Is(k, 0) * by_intercept + Indicator(k > 0) * by_coef[k - 1], k < d + 1)


def _conditions(penalised: int = 0) -> list[Condition]:
    def alone(name: str, other: str) -> Condition:
        test = partial(optimality.parameter, name, penalised)
        return Condition(name, f"{name} is a minimiser's", (name,), test, (other,), sharp=True)

    def follows(condition: Condition) -> Condition:
        return replace(condition, name="agreement", needs=(*both, *condition.needs))

    both = ("coef", "intercept")
    shares = Each(1 / (1 + exp((1 - 2 * k) * score[q])), q < m, k < 2)
    likelier = Each(ArgMax(k * score[q], k < 2), q < m)
    return [
        Condition(
            "stationarity",
            "the gradient of Σ weight·loss + ½·l2·‖coef‖² vanishes",
            both,
            partial(optimality.stationary, penalised, _gradient(penalised)),
            sharp=True,
        ),
        alone("coef", "intercept"),
        alone("intercept", "coef"),
        Condition(
            "probabilities",
            "the probabilities of classes 0 and 1 are a minimiser's",
            ("probabilities",),
            partial(optimality.probabilities, penalised),
            sharp=True,
        ),
        Condition(
            "labels",
            "the likelier class at a minimiser",
            ("labels",),
            partial(optimality.labels, penalised),
            discrete=True,
        ),
        follows(equals("probabilities", "P(1) = σ(intercept + x·coef)", shares, shares=True)),
        follows(equals("labels", "each label follows the sign of intercept + x·coef", likelier)),
        labels_follow_probabilities,
    ]


def _has_minimum(values: Values) -> bool:
    kept = values.get("sample_weight", np.ones(len(values["y"]))) > 0
    return bool(values["l2"] > 0) or classes_overlap(
        with_ones(values["X"][kept]), values["y"][kept]
    )


def _spread_over_octaves(rows: Numbers, draw: Draw) -> Numbers:
    exponents = draw.shuffled([a * draw.depth // (len(rows) - 1) for a in range(len(rows))])
    return np.asarray(np.ldexp(rows.T, exponents).T)


def _make_rare(values: dict[str, Any], draw: Draw) -> None:
    """One class has a single row outside a small group, which the first feature marks."""
    count, small = len(values["y"]), draw.integer(3, 5)
    place = np.array(draw.shuffled(range(count)))
    values["X"][:, 0] = place < small
    values["y"] = np.where((place > 0) & (place <= small), *draw.shuffled([0, 1]))
    if "sample_weight" in values:
        values["sample_weight"][place > small] *= 2.0**draw.depth


def _build(values: dict[str, Any], draw: Draw) -> None:
    if "rare_class" in draw.traits:
        _make_rare(values, draw)
    if "leverage" in draw.traits:
        for name in ("X", "sample_weight"):
            if name in values:
                values[name] = _spread_over_octaves(values[name], draw)
    if not _has_minimum(values):
        values["l2"] = positive.draw(draw, ())


def _from_first_label(value: Array, values: Values) -> Array:
    return np.asarray(value * (2 * values["y"][0] - 1))


steps = Symbol("t", positive=True)

fit = Problem(
    "logistic.fit",
    "Logistic regression for two classes, with a ridge penalty",
    inputs=[X, y, l2, query, sample_weight],
    outputs=[coef, intercept, Matrix("probabilities", m, 2), labels],
    conditions=_conditions,
    iterative=True,
    requires=[
        weighted_classes,
        Requirement(
            "a minimum exists: with l2 = 0, no plane separates the classes, even with rows on it",
            _has_minimum,
        ),
    ],
    build=_build,
    conventions={
        "first label positive": Variant(
            outputs=dict.fromkeys(["coef", "intercept"], _from_first_label)
        ),
        "intercept penalised": Variant({"penalised": 1}),
    },
    mistakes={
        "l2 taken for C": Variant(inputs=lambda v: {"l2": v["l2"] and 1 / v["l2"]}),
        "no half in the penalty": Variant(inputs=lambda v: {"l2": 2 * v["l2"]}),
        "mean loss": Variant(inputs=lambda v: {"l2": v["l2"] * v["sample_weight"].sum()}),
        "weights ignored": weights_ignored,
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
