"""A layer, the equations of backpropagation, and the steps of training. Weights are out×in."""

from dataclasses import replace

import numpy as np
from sympy import Expr, S, exp, log, sqrt, tanh

from mlcanon.spec.catalogue.entries import Formula
from mlcanon.spec.catalogue.fitting import sample_weight
from mlcanon.spec.catalogue.judged import Requirement
from mlcanon.spec.language.domains import (
    exponents,
    flag,
    nonnegative,
    one_of,
    positive,
    reals,
    simplex,
    whole,
)
from mlcanon.spec.language.frequencies import chances
from mlcanon.spec.language.nodes import Between, Cases, Each, Indicator, Max, Named, Sum, XLogY
from mlcanon.spec.language.processes import fraction
from mlcanon.spec.language.symbols import Extent, i, j, k, n, r, size
from mlcanon.spec.language.variables import Matrix, Scalar, Vector

units = size("units", Extent("units", 2, 6))
fan_in = size("fan_in", Extent("inputs of the layer", 1, 4))
fan_out = size("fan_out", Extent("outputs of the layer", 1, 4))
levels = size("levels", Extent("layers, with that of the inputs", 2, 5, least=2))

ACTIVATIONS = ("relu", "sigmoid", "tanh", "identity")
activation = Scalar("activation", domain=one_of(*ACTIVATIONS))
signals = reals.measured(1)

z = Vector("z", units, domain=exponents)
cost_gradient = Vector("cost_gradient", units)
W = Matrix("W", fan_out, fan_in)
a = Vector("a", fan_in, domain=signals)
b = Vector("b", fan_out, domain=exponents)
delta = Vector("delta", fan_out)
z_before = Vector("z", fan_in, domain=exponents)


def sigmoid(value: Expr) -> Expr:
    return 1 / (1 + exp(-value))


def activated(value: Expr, **instead: Expr) -> Expr:
    """σ of one number. `instead` replaces some activations' forms."""
    forms = {"relu": Max(0, value), "sigmoid": sigmoid(value), "tanh": tanh(value)}
    return Cases(activation, **{**forms, "identity": value, **instead})


def slope(value: Expr, **instead: Expr) -> Expr:
    """σ′ of one number."""
    forms = {
        "relu": Between(Indicator(value > 0), Indicator(value >= 0)),
        "sigmoid": sigmoid(value) * (1 - sigmoid(value)),
        "tanh": 1 - tanh(value) ** 2,
        "identity": S.One,
    }
    return Cases(activation, **{**forms, **instead})


def _slope_from_output(value: Expr) -> Expr:
    """The short forms, which are right for σ(z), given z itself."""
    return slope(value, sigmoid=value * (1 - value), tanh=1 - value**2)


activate = Formula(
    "mlp.activate",
    "The activation of each weighted input",
    inputs=[z, activation],
    value=Each(activated(z[i]), i < units),
    mistakes={
        "sigmoid's sign reversed": activated(z[i], sigmoid=sigmoid(-z[i])),
        "ReLU as a step": activated(z[i], relu=Indicator(z[i] > 0)),
    },
)

activation_derivative = Formula(
    "mlp.activation_derivative",
    "The derivative of the activation at each weighted input",
    inputs=[z, activation],
    value=Each(slope(z[i]), i < units),
    mistakes={
        "z taken for the activation": _slope_from_output(z[i]),
        "tanh not squared": slope(z[i], tanh=1 - tanh(z[i])),
    },
    note="For ReLU at 0, every value from 0 to 1 is right.",
)

_product = Sum(W[k, j] * a[j], j < fan_in)
weighted = Named("z", Each(_product + b[k], k < fan_out))
_unbiased = Named("z", Each(_product, k < fan_out))

layer = Formula(
    "mlp.layer",
    "A dense layer's output",
    inputs=[W, a, b, activation],
    value=Each(activated(weighted[k]), k < fan_out),
    mistakes={
        "no bias": activated(_unbiased[k]),
        "bias after the activation": activated(_unbiased[k]) + b[k],
    },
)

output_delta = Formula(
    "mlp.output_delta",
    "The derivative of the cost by the last layer's weighted inputs",
    inputs=[cost_gradient, z, activation],
    value=Each(cost_gradient[i] * slope(z[i]), i < units),
    mistakes={
        "no slope": cost_gradient[i],
        "z taken for the activation": cost_gradient[i] * _slope_from_output(z[i]),
    },
)

_back = Sum(W[k, j] * delta[k], k < fan_out)

hidden_delta = Formula(
    "mlp.hidden_delta",
    "The derivative of the cost by a hidden layer's weighted inputs",
    inputs=[W, delta, z_before, activation],
    value=Each(_back * slope(z_before[j]), j < fan_in),
    mistakes={
        "no slope": _back,
        "z taken for the activation": _back * _slope_from_output(z_before[j]),
    },
    note="W and delta are those of the next layer, and z is this one's.",
)

weight_gradient = Formula(
    "mlp.weight_gradient",
    "The derivative of the cost by a layer's weights",
    inputs=[delta, a],
    value=Each(delta[k] * a[j], k < fan_out, j < fan_in),
    mistakes={"sign reversed": -delta[k] * a[j]},
)

bias_gradient = Formula(
    "mlp.bias_gradient",
    "The derivative of the cost by a layer's biases",
    inputs=[delta],
    value=Each(delta[k], k < fan_out),
    mistakes={"summed over units": Sum(delta[i], i < fan_out)},
)

sizes = Vector("sizes", levels, domain=whole(1, drawn=(1, 40)))
_weights = sizes[i + 1] * sizes[i]

parameter_count = Formula(
    "mlp.parameter_count",
    "The number of weights and biases, where sizes[0] counts the inputs",
    inputs=[sizes],
    value=Sum(_weights + sizes[i + 1], i < levels - 1),
    mistakes={
        "no biases": Sum(_weights, i < levels - 1),
        "a bias for each input": Sum(_weights + sizes[i], i < levels - 1),
    },
    requires=[Requirement("sizes has two entries or more", lambda v: len(v["sizes"]) >= 2)],
)

# The losses. Each is paired with the output whose error is then the last layer's δ.

loss = Scalar("loss", domain=one_of("squared_error", "log_loss", "softmax", "poisson"))
y = Vector("y", units)
_scored = [
    z,
    y.with_traits("close_fit").only(loss.says("squared_error")),
    y.within(chances).only(loss.says("log_loss")),
    y.within(simplex).only(loss.says("softmax")),
    y.within(nonnegative).only(loss.says("poisson")),
    loss,
]
_odds_against = Sum(exp(z[r] - z[k]), r < units)
_losses = {
    "squared_error": (z[k] - y[k]) ** 2 / 2,
    "log_loss": y[k] * log(1 + exp(-z[k])) + (1 - y[k]) * log(1 + exp(z[k])),
    "softmax": y[k] * log(_odds_against),
    "poisson": exp(z[k]) - y[k] * z[k] + XLogY(y[k], y[k]) - y[k],
}
_outputs = {
    "squared_error": z[k],
    "log_loss": sigmoid(z[k]),
    "softmax": 1 / _odds_against,
    "poisson": exp(z[k]),
}

sample_loss = Formula(
    "mlp.sample_loss",
    "The loss of one sample, from the last layer's weighted inputs",
    inputs=_scored,
    value=Sum(Cases(loss, **_losses), k < units),
    conventions={"mean over outputs": Sum(Cases(loss, **_losses), k < units) / units},
    mistakes={
        "a sigmoid for each class": Sum(
            Cases(loss, **_losses | {"softmax": _losses["log_loss"]}), k < units
        )
    },
)

loss_delta = Formula(
    "mlp.loss_delta",
    "The derivative of that loss by the last layer's weighted inputs: the output less the target",
    inputs=_scored,
    value=Each(Cases(loss, **_outputs) - y[k], k < units),
    mistakes={
        "a sigmoid for each class": Cases(loss, **_outputs | {"softmax": sigmoid(z[k])}) - y[k]
    },
)

deltas, inputs = Matrix("deltas", n, fan_out), Matrix("inputs", n, fan_in)
l2 = Scalar("l2", domain=nonnegative)
_pull = Sum(sample_weight[i] * deltas[i, k] * inputs[i, j], i < n)
_mass = Sum(sample_weight[i], i < n)

batch_gradient = Formula(
    "mlp.batch_gradient",
    "The derivative by a layer's weights of a batch's cost, (Σw·loss + ½·l2·‖W‖²)/Σw",
    inputs=[deltas, inputs, W, l2, sample_weight],
    value=Each((_pull + l2 * W[k, j]) / _mass, k < fan_out, j < fan_in),
    conventions={"penalty added to the mean loss": _pull / _mass + l2 * W[k, j]},
    mistakes={"no half in the penalty": (_pull + 2 * l2 * W[k, j]) / _mass},
    note="The biases have no penalty.",
)

# The steps. What an optimiser remembers is a sum over the gradients so far, the latest last.

updates = size("updates", Extent("steps so far", 1, 6))
gradients, rate = Matrix("gradients", updates, units), Scalar("rate", domain=positive)
_decays = replace(
    fraction(1 / 4, 15 / 16, edges=(0.0, 1 - 2.0**-10)),
    text="at least 0, and below 1",
    contains=lambda value: bool(0 <= value < 1),
    repair=lambda value: np.where(np.isin(value, (0, 1)), 0.5, value),
)
beta_1, beta_2 = Scalar("beta_1", domain=_decays), Scalar("beta_2", domain=_decays)
epsilon = Scalar("epsilon", domain=positive)
momentum = Scalar("momentum", domain=fraction(1 / 4, 1, edges=(0.0,)))
nesterov = Scalar("nesterov", domain=flag)


def _faded(factor: Expr, power: int = 1) -> Expr:
    return Sum(factor**i * gradients[updates - 1 - i, k] ** power, i < updates)


_first = Named("m", Each((1 - beta_1) * _faded(beta_1.symbol), k < units))[k]
_second = Named("v", Each((1 - beta_2) * _faded(beta_2.symbol, 2), k < units))[k]
_first_mass, _second_mass = 1 - beta_1.symbol**updates, 1 - beta_2.symbol**updates

adam_step = Formula(
    "mlp.adam_step",
    "What Adam adds to the parameters, after these gradients",
    inputs=[gradients, rate, beta_1.with_traits("large_exponents"), beta_2, epsilon],
    value=Each(
        -rate * sqrt(_second_mass) / _first_mass * _first / (sqrt(_second) + epsilon), k < units
    ),
    conventions={
        "epsilon after the correction": (
            -rate * _first / _first_mass / (sqrt(_second / _second_mass) + epsilon)
        )
    },
    mistakes={"no bias correction": -rate * _first / (sqrt(_second) + epsilon)},
)

_velocity = Named("v", Each(-rate * _faded(momentum.symbol), k < units))[k]
_ahead = momentum * _velocity - rate * gradients[updates - 1, k]

momentum_step = Formula(
    "mlp.momentum_step",
    "What descent with momentum adds to the parameters, after these gradients",
    inputs=[gradients, rate, momentum.with_traits("large_exponents"), nesterov],
    value=Each(nesterov * _ahead + (1 - nesterov) * _velocity, k < units),
    mistakes={"no look ahead": _velocity},
)
