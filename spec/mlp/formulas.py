"""A layer, and the equations of backpropagation, for one sample. Weights are out×in."""

from sympy import Expr, S, exp, tanh

from mlcanon.spec.catalogue.entries import Formula
from mlcanon.spec.catalogue.judged import Requirement
from mlcanon.spec.language.domains import exponents, one_of, reals, whole
from mlcanon.spec.language.nodes import Between, Cases, Each, Indicator, Max, Named, Sum
from mlcanon.spec.language.symbols import Extent, i, j, k, size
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
