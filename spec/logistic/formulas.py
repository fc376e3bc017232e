"""The logistic model, its cost, and gradient descent on it. β has no intercept."""

from dataclasses import replace

from sympy import Expr, exp, log

from mlcanon.spec.catalogue.entries import Formula
from mlcanon.spec.catalogue.fitting import X
from mlcanon.spec.language.domains import exponents, flag, two_classes
from mlcanon.spec.language.draw import Draw, Numbers, Shape
from mlcanon.spec.language.nodes import Each, Named, Sum
from mlcanon.spec.language.symbols import d, i, j, n
from mlcanon.spec.language.variables import Vector
from mlcanon.spec.linear import formulas as linear
from mlcanon.spec.linear.formulas import rate


def _outcomes(draw: Draw, shape: Shape) -> Numbers:
    """A batch may hold one class alone."""
    labels = two_classes.draw(draw, shape)
    alone = "unbalanced" in draw.traits and draw.integer(0, 3) > 0
    return labels[[0] * len(labels)] if alone else labels


binary = replace(two_classes, text=flag.text, draw=_outcomes, contains=flag.contains)
y = Vector("y", n, domain=binary)
beta = linear.beta.with_traits("large_exponents")
z = Vector("z", n, domain=exponents)


sigmoid = Formula(
    "logistic.sigmoid",
    "The logistic function of each element",
    inputs=[z],
    value=Each(1 / (1 + exp(-z[i])), i < n),
    mistakes={"sign reversed": 1 / (1 + exp(z[i]))},
)

score = Named("z", Each(Sum(X[i, j] * beta[j], j < d), i < n))

probability = Formula(
    "logistic.probability",
    "Probability of class 1 for each row",
    inputs=[X, beta],
    value=sigmoid.of(z=score),
    mistakes={"sign reversed": Each(1 / (1 + exp(score[i])), i < n)},
)

p = Named("p", probability.value)


def _softplus(value: Expr) -> Expr:
    return log(1 + exp(value))


# −ln σ(z) and −ln(1 − σ(z)). As printed, rounding 1 − σ would excuse any value in the tails.
if_one, if_zero = y[i] * _softplus(-score[i]), (1 - y[i]) * _softplus(score[i])
losses = Sum(if_one + if_zero, i < n)

cost = Formula(
    "logistic.cost",
    "The negative mean log-likelihood",
    textbook={
        losses: -Sum(y[i] * log(p[i]) + (1 - y[i]) * log(1 - p[i]), i < n),
        Sum(if_one, i < n): -Sum(y[i] * log(p[i]), i < n),
    },
    inputs=[X, y, beta],
    value=losses / n,
    conventions={"sum over rows": losses, "bits": losses / (n * log(2))},
    mistakes={
        "the log-likelihood itself": -losses / n,
        "class 0 left out": Sum(if_one, i < n) / n,
    },
    note="This is −mean[y·ln σ(z) + (1 − y)·ln(1 − σ(z))], written with no σ to subtract from 1.",
)

pull = Sum(X[i, j] * (p[i] - y[i]), i < n)

gradient = Formula(
    "logistic.gradient",
    "Gradient of the cost",
    inputs=[X, y, beta],
    value=Each(pull / n, j < d),
    conventions={"sum over rows": pull},
    mistakes={
        "sign reversed": -pull / n,
        "no sigmoid": Sum(X[i, j] * (score[i] - y[i]), i < n) / n,
        "that of the squared error": Sum(X[i, j] * (p[i] - y[i]) * p[i] * (1 - p[i]), i < n) / n,
    },
)

slope = Named("g", gradient.value)

descent_step = Formula(
    "logistic.descent_step",
    "One step of gradient descent",
    inputs=[X, y, beta, rate],
    value=Each(beta[j] - rate * slope[j], j < d),
    conventions={"sum over rows": beta[j] - n * rate * slope[j]},
    mistakes={"uphill": beta[j] + rate * slope[j]},
)
