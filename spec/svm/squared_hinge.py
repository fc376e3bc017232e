"""The linear machine whose slack is squared, which LIBLINEAR fits by default."""

from sympy import Expr, S, Symbol

from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import (
    X,
    labels,
    query,
    sample_weight,
    weighted_classes,
    weights_ignored,
)
from mlcanon.spec.catalogue.judged import Cost, Variant
from mlcanon.spec.catalogue.penalised import Loss, Penalised, Plane, minimising, z
from mlcanon.spec.catalogue.penalties import fit_intercept
from mlcanon.spec.catalogue.statement import Condition, Statement, at_minimum
from mlcanon.spec.language.domains import both_signs
from mlcanon.spec.language.nodes import Each, Indicator, Max, Sign
from mlcanon.spec.language.statements import Equals
from mlcanon.spec.language.symbols import d, i, m, n, q
from mlcanon.spec.language.variables import Vector
from mlcanon.spec.svm import formulas
from mlcanon.spec.svm.formulas import C, b, w

y = formulas.y.within(both_signs)
decision = Vector("decision", m)
slack = Max(0, 1 - y[i] * z[i])
squared_hinge = Loss(slack**2, slope=-2 * y[i] * slack, bend=2 * Indicator(y[i] * z[i] < 1))


def _fit(intercept_l2: Expr = S.Zero) -> Statement:
    model = Penalised(
        squared_hinge,
        l2=S.One,
        intercept_l2=intercept_l2,
        has_intercept=fit_intercept.symbol,
        weight=C * sample_weight[i],
        plane=Plane(w, b),
    )
    s = model.plane.query_scores
    scores, signs = Each(s[q], q < m), Each(Sign(s[q]), q < m)
    by_decision = Equals("labels", Each(Sign(decision[q]), q < m))
    conditions = [
        Condition("stationarity", "the objective's gradient vanishes", model.stationary),
        at_minimum("w", "w is the minimiser's", w.whole),
        at_minimum("b", "b is the minimiser's", b.symbol),
        at_minimum("decision", "w·query + b at the minimiser", scores),
        at_minimum("labels", "the sign of the minimiser's decision", signs),
        Condition("agreement", "the decision is w·query + b", Equals("decision", scores)),
        Condition("agreement", "each label is the sign of w·query + b", Equals("labels", signs)),
        Condition("agreement", "each label is the sign of its decision", by_decision),
    ]
    return minimising(model, conditions)


problem = Problem(
    "svm.fit_squared_hinge",
    "The linear support vector machine with the squared hinge loss",
    inputs=[X, y, C, query, sample_weight, fit_intercept],
    outputs=[w, b, decision, labels],
    statement=_fit,
    iterative=True,
    requires=[weighted_classes],
    conventions={
        "intercept penalised": Variant({"intercept_l2": S.One}),
        "first label positive": Variant(
            outputs=dict.fromkeys(["w", "b", "decision"], lambda value, v: value * v["y"][0])
        ),
    },
    mistakes={
        "no half in the objective": Variant(inputs=lambda v: {"C": v["C"] / 2}),
        "mean loss": Variant(inputs=lambda v: {"C": v["C"] / v["sample_weight"].sum()}),
        "C taken for lambda": Variant(inputs=lambda v: {"C": 1 / v["C"]}),
        "weights ignored": weights_ignored,
    },
    assumptions=[
        "The classes are nearly separable by a plane, with a wide margin.",
        "No row lies far on the wrong side, where its loss grows as a square.",
    ],
    cost=Cost(
        time=Symbol("t", positive=True) * n * d,
        space=n * d,
        prediction=d,
        parameters=d + 1,
        where="t is the number of descent steps",
    ),
    note="The minimiser is unique, in b too.",
)
