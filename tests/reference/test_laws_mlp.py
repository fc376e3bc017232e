"""Backpropagation, as a property of the reference."""

import numpy as np
from hypothesis import assume, given

from mlcanon.reference import mlp
from mlcanon.spec import entries
from support.laws import assert_equal
from support.strategies import cases

# These take complex numbers, and Im f(x + ih)/h is f′(x) with no subtraction to lose digits.
FORWARD = {
    "relu": lambda z: z * (z.real > 0),
    "sigmoid": lambda z: 1 / (1 + np.exp(-z)),
    "tanh": np.tanh,
    "identity": lambda z: z,
}
STEP = 2.0**-100


def slopes(cost, point):
    nudges = 1j * STEP * np.eye(point.size).reshape(-1, *point.shape)
    return np.reshape([cost(point + nudge).imag / STEP for nudge in nudges], point.shape)


@given(cases(entries["mlp.fit"]))
def test_backpropagation(case):
    weights, biases, word = case["weights"], case["biases"], case["activation"]
    a, z, y = [case["X"][0]], [], case["Y"][0]
    for W, b in zip(weights, biases, strict=True):
        z.append(mlp.layer(W, a[-1], b, "identity"))
        a.append(mlp.layer(W, a[-1], b, word))
    assume(word != "relu" or np.abs(np.concatenate(z)).min() > 1e-9)

    def cost(at, W, b):
        signal = FORWARD[word](W @ a[at] + b)
        for later, bias in zip(weights[at + 1 :], biases[at + 1 :], strict=True):
            signal = FORWARD[word](later @ signal + bias)
        return ((signal - y) ** 2).sum() / 2

    delta = mlp.output_delta(a[-1] - y, z[-1], word)
    for at, (W, b) in reversed(list(enumerate(zip(weights, biases, strict=True)))):
        by_weights = slopes(lambda moved, at=at, b=b: cost(at, moved, b), W)
        assert_equal(mlp.weight_gradient(delta, a[at]), by_weights, *a)
        by_biases = slopes(lambda moved, at=at, W=W: cost(at, W, moved), b)
        assert_equal(mlp.bias_gradient(delta), by_biases, *a)
        if at:
            delta = mlp.hidden_delta(W, delta, z[at - 1], word)
