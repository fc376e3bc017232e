"""Fitting logistic regression: for two classes, and by the softmax for any number."""

import numpy as np
from sympy import Expr, S, Symbol, exp, log

from mlcanon.spec.catalogue import fitting, penalties
from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import labels, query, sample_weight, weighted_classes
from mlcanon.spec.catalogue.judged import Cost, Requirement, Variant
from mlcanon.spec.catalogue.penalised import Loss, Penalised, Plane, minimising, plane, z
from mlcanon.spec.catalogue.penalties import class_weight, class_weighted, fit_intercept, l1
from mlcanon.spec.catalogue.statement import Condition, Statement, at_minimum
from mlcanon.spec.language.domains import classes, two_classes
from mlcanon.spec.language.nodes import ArgMax, Each, Is, Sum
from mlcanon.spec.language.statements import Equals
from mlcanon.spec.language.symbols import K, d, i, k, m, n, q, r, u
from mlcanon.spec.language.values import Array, Values
from mlcanon.spec.language.variables import Matrix, Vector
from mlcanon.spec.logistic import formulas

X = fitting.X.with_traits("leverage", "rare_class")
y = formulas.y.within(two_classes)
# Mostly 0, since the many separable cases are then given a penalty after all.
l2 = penalties.l2.within(penalties.strength(0, 0, 0, 1).measured(2))
minimum_exists = Requirement(
    "a minimum exists: with no penalty, no plane separates the classes, even with rows on it"
)
mistakes = {
    "l2 taken for C": Variant(inputs=lambda v: {"l2": v["l2"] and 1 / v["l2"]}),
    **penalties.objective_misread,
    "weights ignored": fitting.weights_ignored,
    **penalties.classes_misweighted,
}
steps = Symbol("t", positive=True)


def _classifier(
    loss: Loss, weight: Expr, plane: Plane, shares: Expr, best: Expr, **on_intercept: Expr
) -> Statement:
    model = Penalised(
        loss,
        l1=l1.symbol,
        l2=l2.symbol,
        has_intercept=fit_intercept.symbol,
        weight=weight,
        plane=plane,
        **on_intercept,
    )
    vanishes = "0 is a subgradient of Σ weight·loss + l1·‖coef‖₁ + ½·l2·‖coef‖²"
    intercept = plane.intercept.whole if plane.classes else plane.intercept.symbol
    from_scores = "the probabilities follow from the scores, intercept + x·coef"
    conditions = [
        Condition("stationarity", vanishes, model.stationary),
        at_minimum("coef", "coef is a minimiser's", plane.coef.whole),
        at_minimum("intercept", "intercept is a minimiser's", intercept),
        at_minimum("probabilities", "the probabilities are a minimiser's", shares),
        at_minimum("labels", "a likeliest class at a minimiser", best),
        Condition("agreement", from_scores, Equals("probabilities", shares), floor=S.One),
        Condition("agreement", "each label follows intercept + x·coef", Equals("labels", best)),
        fitting.labels_follow_probabilities(shares.shape[1]),
    ]
    return minimising(model, conditions)


def _fit(**on_intercept: Expr) -> Statement:
    """The loss is that of logistic.cost, and its slope is σ(z) − y."""
    loss, s = Loss.of(log(1 + exp(z[i])) - y[i] * z[i]), plane.query_scores
    shares = Each(1 / (1 + exp((1 - 2 * k) * s[q])), q < m, k < 2)
    likelier = Each(ArgMax(k * s[q], k < 2), q < m)
    return _classifier(loss, class_weighted(y, 2), plane, shares, likelier, **on_intercept)


def _from_first_label(value: Array, values: Values) -> Array:
    return np.asarray(value * (2 * values["y"][0] - 1))


fit = Problem(
    "logistic.fit",
    "Logistic regression for two classes, with a ridge and a lasso penalty",
    inputs=[
        X,
        y,
        l2,
        query,
        sample_weight,
        l1.on_request(lambda v: 0.0),
        fit_intercept.on_request(lambda v: 1),
        class_weight.on_request(lambda v: "none"),
    ],
    outputs=[plane.coef, plane.intercept, Matrix("probabilities", m, 2), labels],
    statement=_fit,
    iterative=True,
    requires=[weighted_classes, minimum_exists],
    conventions={
        "first label positive": Variant(outputs=dict.fromkeys(plane.names, _from_first_label)),
        "intercept penalised": penalties.intercept_penalised,
    },
    mistakes=mistakes,
    assumptions=["The log-odds are linear in the features.", "The rows are independent."],
    cost=Cost(
        time=steps * n * d,
        space=n * d,
        prediction=d,
        parameters=d + 1,
        where="t is the number of descent steps; one of Newton's costs O(nd² + d³)",
    ),
    note="C is 1/(l1 + l2), and the intercept is free. With l2 = 0 and deficient rank, every "
    "minimiser is right.",
)

label = Vector("y", n, domain=classes(K))
planes = Plane(Matrix("coef", K, d), Vector("intercept", K))
_total, _is_own = Sum(exp(z[i, r]), r < K), Is(label[i], k)
_share = exp(z[i, k]) / _total
softmax = Loss(
    value=log(_total) - z[i, label[i]],
    slope=_share - _is_own,
    bend=_share * (Is(k, u) - exp(z[i, u]) / _total),
    shares=_share,
)
each_alone = Loss(
    value=Sum(log(1 + exp(z[i, r])), r < K) - z[i, label[i]],
    slope=1 / (1 + exp(-z[i, k])) - _is_own,
    bend=Is(k, u) * exp(z[i, k]) / (1 + exp(z[i, k])) ** 2,
)


def _multinomial(loss: Loss = softmax, **on_intercept: Expr) -> Statement:
    s = planes.query_scores

    def odds(score: Expr) -> Expr:
        return exp(score) if loss == softmax else 1 / (1 + exp(-score))

    shares = Each(odds(s[q, k]) / Sum(odds(s[q, r]), r < K), q < m, k < K)
    likeliest = Each(ArgMax(s[q, k], k < K), q < m)
    return _classifier(loss, class_weighted(label, K), planes, shares, likeliest, **on_intercept)


fit_multinomial = Problem(
    "logistic.fit_multinomial",
    "Softmax regression for K classes, with a ridge and a lasso penalty",
    inputs=[X, label, penalties.l2, query, l1, sample_weight, class_weight, fit_intercept],
    outputs=[planes.coef, planes.intercept, fitting.probabilities, labels],
    statement=_multinomial,
    iterative=True,
    requires=[Requirement("there are two classes or more", lambda v: v["K"] > 1), weighted_classes],
    conventions={
        "intercept penalised": penalties.intercept_penalised,
        "one score for two classes": Variant(
            inputs=lambda v: {"l2": v["l2"] * (1 + (v["K"] == 2))}
        ),
    },
    mistakes={"one against the rest": Variant({"loss": each_alone}), **mistakes},
    assumptions=[
        "The log-odds between any two classes are linear in the features.",
        "The rows are independent.",
    ],
    cost=Cost(
        time=steps * n * d * K,
        space=n * (d + K) + d * K,
        prediction=d * K,
        parameters=(d + 1) * K,
        where="t is the number of descent steps; one of Newton's costs O(nd²K² + d³K³)",
    ),
    note="The coefficients are unique, and a common shift of the intercepts is free.",
)
