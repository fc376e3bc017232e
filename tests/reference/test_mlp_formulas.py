"""The equations of a layer: values derived by hand, the tails, and bad input."""

import math
from decimal import Decimal, localcontext

import numpy as np
import pytest

from mlcanon.reference import mlp

LN3 = math.log(3)


def close(expected):
    return pytest.approx(np.array(expected), rel=1e-15, abs=0)


@pytest.mark.parametrize(
    ("activation", "values", "slopes"),
    [
        ("relu", [0, 0, LN3], [0, 0, 1]),
        ("sigmoid", [1 / 4, 1 / 2, 3 / 4], [3 / 16, 1 / 4, 3 / 16]),
        ("tanh", [-4 / 5, 0, 4 / 5], [9 / 25, 1, 9 / 25]),
        ("identity", [-LN3, 0, LN3], [1, 1, 1]),
    ],
)
def test_the_activations_by_hand(activation, values, slopes):
    z = np.array([-LN3, 0, LN3])
    assert mlp.activate(z, activation) == close(values)
    assert not np.shares_memory(mlp.activate(z, activation), z)
    assert mlp.activation_derivative(z, activation) == close(slopes)
    assert mlp.output_delta([2, 3, -4], z, activation) == close(np.multiply([2, 3, -4], slopes))
    image = np.tile(z, (4, 4, 1))[::2]
    assert mlp.activate(image, activation) == close(np.tile(values, (2, 4, 1)))
    assert mlp.output_delta(image, image, activation) == close(np.tile(z * slopes, (2, 4, 1)))


@pytest.mark.parametrize("size", [1e-200, 1e-9, 0.7, 19.1, 37.3, 350.9, 700.1])
@pytest.mark.parametrize("sign", [-1, 1])
def test_the_tails_keep_their_digits(size, sign):
    z = [sign * size]
    with localcontext(prec=700):
        power = Decimal(z[0]).exp()
        sigmoid, tanh = power / (1 + power), (power**2 - 1) / (power**2 + 1)
        exact = {"sigmoid": (sigmoid, sigmoid * (1 - sigmoid)), "tanh": (tanh, 1 - tanh**2)}
    for activation, (value, slope) in exact.items():
        assert mlp.activate(z, activation) == close([float(value)])
        assert mlp.activation_derivative(z, activation) == close([float(slope)])


def test_the_largest_numbers_saturate():
    z = [-1.7e308, 1.7e308]
    for activation, low in (("sigmoid", 0), ("tanh", -1)):
        assert mlp.activate(z, activation).tolist() == [low, 1]
        assert mlp.activation_derivative(z, activation).tolist() == [0, 0]


def test_the_layer_equations_by_hand():
    W, a, b = np.array([[1.0, 2, 3], [-4, 5, -6]]), np.array([1.0, -1, 2]), np.array([0.5, 1])
    assert mlp.layer(W, a, b, "identity").tolist() == [5.5, -20]
    assert mlp.layer(W, a, b, "relu").tolist() == [5.5, 0]
    assert mlp.hidden_delta(W, b, a, "relu").tolist() == [-3.5, 0, -4.5]
    assert mlp.output_delta(a, a, "relu").tolist() == [1, 0, 2]
    assert mlp.weight_gradient(b, a).tolist() == [[0.5, -0.5, 1], [1, -1, 2]]
    assert mlp.bias_gradient(b).tolist() == [0.5, 1]
    assert not np.shares_memory(mlp.bias_gradient(b), b)
    assert (a.tolist(), b.tolist()) == ([1, -1, 2], [0.5, 1])


def test_the_parameter_count_includes_the_biases():
    count = mlp.parameter_count([784, 30, 10])
    assert (count, type(count)) == (785 * 30 + 31 * 10, int)
    assert mlp.parameter_count([5]) == 0
    assert mlp.parameter_count([2**26, 2**26 + 1]) == (2**26 + 1) ** 2


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (mlp.activate, ([1], "softmax"), "activation must be one of"),
        (mlp.activate, ([[1], [2, 3]], "relu"), "z must be a rectangular"),
        (mlp.activate, ("12", "relu"), "z must hold real numbers"),
        (mlp.activation_derivative, ([math.nan], "relu"), "z must be finite"),
        (mlp.layer, ([[1, 2]], [1], [1], "relu"), "a must have shape"),
        (mlp.layer, ([[1, 2]], [1, 2], [1, 2], "relu"), "b must have shape"),
        (mlp.layer, ([[1e200, 1e200]], [1e200, -1e200], [0], "tanh"), "overflows"),
        (mlp.output_delta, ([1], [1, 2], "relu"), "cost_gradient must have shape"),
        (mlp.hidden_delta, ([[1, 2]], [1, 2], [1, 2], "relu"), "delta must have shape"),
        (mlp.hidden_delta, ([[1, 2]], [1], [1], "relu"), "z must have shape"),
        (mlp.hidden_delta, ([[1e200]], [1e200], [1], "relu"), "overflows"),
        (mlp.weight_gradient, ([1e200], [1e200]), "overflows"),
        (mlp.bias_gradient, ([],), "delta must not be empty"),
        (mlp.parameter_count, ([3, 0],), r"sizes\[1\] is 0"),
        (mlp.parameter_count, ([3, 1.5],), "sizes must hold whole numbers"),
        (mlp.parameter_count, ([2**32, 2**32],), "the limit is"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_bad_input_is_named(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)
