"""Fitting a support vector machine: with a hard margin, with a soft one, or for regression."""

from dataclasses import replace

import numpy as np
from sympy import Expr, Implies, Symbol

from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import (
    X,
    labels,
    predictions,
    query,
    sample_weight,
    weighted_classes,
    weights_ignored,
)
from mlcanon.spec.catalogue.judged import Cost, Requirement, Variant
from mlcanon.spec.catalogue.statement import Condition, Statement, at_minimum, equals
from mlcanon.spec.language.domains import both_signs, positive
from mlcanon.spec.language.nodes import Abs, Each, Max, Named, Sign, Sum
from mlcanon.spec.language.statements import Eq, Equals, ForAll, Scaled
from mlcanon.spec.language.symbols import d, i, m, n, q
from mlcanon.spec.language.values import Array, Values
from mlcanon.spec.language.variables import Vector
from mlcanon.spec.svm import formulas, regression, squared_hinge
from mlcanon.spec.svm.expansion import (
    C,
    Expansion,
    is_linear,
    kernel,
    kernel_settings,
    kernelised,
    largest,
    linear,
    linear_C,
)
from mlcanon.spec.svm.formulas import alpha, b, w, weights

y = formulas.y.within(both_signs)
decision = Vector("decision", m)
outputs = [alpha, w.only(is_linear), b, decision, labels]
separable = Requirement("a plane separates the classes")
balance = Scaled(Eq(Sum(alpha[i] * y[i], i < n), 0), Sum(Abs(alpha[i]), i < n))
# A multiplier is at a bound when it is within the tolerance times the largest one. Margins have no
# unit, so the tolerance applies to them as it is.
supports = Scaled(alpha[i] > 0, largest)


_INTERVAL = (
    "These are the b that meet complementary slackness at an optimal α. Any row whose α is "
    "strictly inside the box fixes b, by M[i] = 1."
)


def _no_gap(M: Expr, price: Expr) -> Expr:
    """Primal − dual, as the sum of non-negative terms that svm.duality shows it to be.

    An error of ε in one margin costs up to its price times ε, however small the objective is.
    """
    gap = Named("gap", Sum(alpha[i] * (M[i] - 1) + price * Max(0, 1 - M[i]), i < n))
    return Scaled(gap <= 0, Sum(Abs(alpha[i]) + price + largest * Abs(M[i] - 1), i < n))


def _conditions(box: Condition, slackness: Condition, gap: Expr, of: Expansion) -> list[Condition]:
    signs = Each(Sign(decision[q]), q < m)
    return [
        box,
        Condition("balance", "Σαy = 0", balance),
        slackness,
        Condition("duality_gap", "there is no duality gap", gap),
        equals("w", "w = Σαyx", weights.value),
        at_minimum("w", "w is the optimum's", w.whole),
        replace(at_minimum("b", "b lies in the optimal interval", b.symbol), detail=_INTERVAL),
        equals("decision", "Σαy·K(x, query) + b", of.decisions),
        at_minimum("labels", "the sign of the decision", signs),
        Condition("agreement", "each label is the sign of its decision", Equals("labels", signs)),
    ]


def _dual(of: Expansion, box: Expr) -> Statement:
    objective = formulas.dual_objective.of(gram=of.gram)
    return Statement([], maximise=objective, over=[alpha], subject_to=[box, balance])


def _hard() -> Statement:
    M = linear.margins
    box = Condition("box", "the box α ≥ 0", ForAll(i < n, Scaled(alpha[i] >= 0, largest)))
    slackness = Condition(
        "complementary_slackness",
        "complementary slackness: α > 0 only where the signed margin is 1",
        ForAll(i < n, Implies(supports, Scaled(Eq(M[i], 1), 1))),
    )
    margins = ForAll(i < n, Scaled(M[i] >= 1, 1))
    return Statement(
        minimise=formulas.hard_objective.value,
        over=[w, b],
        subject_to=[ForAll(i < n, formulas.signed_margins[i] >= 1)],
        dual=_dual(linear, box.claim),
        conditions=[
            *_conditions(box, slackness, _no_gap(M, Abs(alpha[i])), linear),
            Condition("margins", "every signed margin is at least 1", margins),
        ],
    )


def _soft() -> Statement:
    M, cap = kernelised.margins, C * sample_weight[i]
    within = Scaled(alpha[i] >= 0, largest) & Scaled(alpha[i] <= cap, largest)
    box = Condition("box", "the box 0 ≤ α ≤ C·weight", ForAll(i < n, within))
    slackness = Condition(
        "complementary_slackness",
        "complementary slackness (KKT): the signed margin is ≥ 1 at α = 0, ≤ 1 at α = C·weight, "
        "and 1 between",
        ForAll(
            i < n,
            Implies(supports, Scaled(M[i] <= 1, 1))
            & Implies(Scaled(alpha[i] < cap, largest), Scaled(M[i] >= 1, 1)),
        ),
    )
    return Statement(
        minimise=formulas.hard_objective.value + Sum(cap * formulas.slack[i], i < n),
        over=[w, b],
        dual=_dual(kernelised, box.claim),
        conditions=_conditions(box, slackness, _no_gap(M, cap), kernelised),
    )


def _from_first_label(value: Array, values: Values) -> Array:
    return np.asarray(value * values["y"][0])


def _unsigned(signed: Array, values: Values) -> Array:
    """The sign of a multiplier is that of its label as the library sees it."""
    return np.asarray(signed * values["y"] * values.get("positive_label", 1))


conventions = {
    "b is rho": Variant(outputs={"b": lambda rho, _: -rho}),
    "alpha times y": Variant(outputs={"alpha": _unsigned}),
    "first label positive": Variant(
        inputs=lambda v: {"positive_label": v["y"][0]},
        outputs=dict.fromkeys(["w", "b", "decision"], _from_first_label),
    ),
}
halved = {"alpha": lambda doubled, _: doubled / 2}
other_prices = {
    "no half in the objective": Variant(inputs=lambda v: {"C": v["C"] / 2}, outputs=halved),
    "C divided by n": Variant(inputs=lambda v: {"C": v["C"] / v["n"]}),
    "C taken for lambda": Variant(inputs=lambda v: {"C": 1 / v["C"]}),
    "weights ignored": weights_ignored,
}
s = Symbol("s", positive=True)

fit_hard = Problem(
    "svm.fit_hard",
    "The plane with the widest margin between separable classes",
    inputs=[X, y, query],
    outputs=outputs,
    statement=_hard,
    iterative=True,
    requires=[separable],
    conventions=conventions,
    mistakes={"no half in the objective": Variant(outputs=halved)},
    assumptions=["A plane separates the classes."],
    cost=Cost(time=n**2 * d + n**3, space=n**2 + n * d, prediction=d, parameters=d + 1),
    note="α need not be unique. Time is the worst case; it is often near n².",
)

fit = Problem(
    "svm.fit",
    "The soft-margin support vector machine with a kernel",
    inputs=[X, y, linear_C, C, kernel, *kernel_settings, query, sample_weight],
    outputs=outputs,
    statement=_soft,
    iterative=True,
    requires=[weighted_classes],
    conventions=conventions,
    mistakes=other_prices,
    assumptions=["The classes are nearly separable, with a wide margin, in the kernel's features."],
    cost=Cost(
        time=n**2 * d + n**3,
        space=n**2 + n * d,
        prediction=s * d,
        parameters=s + 1,
        where="s ≤ n is the number of support vectors",
    ),
    note="Under another kernel than the linear one, x in the objective stands for the kernel's "
    "features. α need not be unique, and b may be any point of an interval. Time is the worst "
    "case; it is often near n².",
)

fit_regression = Problem(
    "svm.fit_regression",
    "Support vector regression with a kernel",
    inputs=[
        X,
        regression.y,
        linear_C,
        C.within(positive.measured(1, "targets")),
        regression.epsilon,
        kernel,
        *kernel_settings,
        query,
        sample_weight,
    ],
    outputs=[regression.alpha, b, predictions],
    statement=regression.tube,
    iterative=True,
    conventions={"b is rho": conventions["b is rho"]},
    mistakes={
        **other_prices,
        "epsilon is the whole width": Variant(inputs=lambda v: {"epsilon": v["epsilon"] / 2}),
        "epsilon ignored": Variant(inputs=lambda v: {"epsilon": 0.0}),
    },
    assumptions=[
        "Errors up to ε do not matter, and larger ones cost in proportion to their excess.",
        "The median of y is nearly linear in the kernel's features.",
    ],
    cost=fit.cost,
    letters={
        "w": "the normal of the plane, in the kernel's features: Σαx",
    },
    note="α is signed: it is positive for a row above the tube, and negative below. C and ε are in "
    f"the units of y, and the tolerance is a share of its range. {fit.note}",
)

fit_squared_hinge = squared_hinge.problem
