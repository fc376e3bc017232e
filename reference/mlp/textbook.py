"""A multilayer perceptron, by backpropagation and full-batch gradient descent."""

import numpy as np

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats

ACTIVATIONS = ("relu", "sigmoid", "tanh", "identity")
RELU, SIGMOID, TANH, IDENTITY = range(4)


@kernel
def activate(z: float, activation: int) -> tuple[float, float]:
    """The value and the slope."""
    if activation == RELU:
        return (z, 1.0) if z > 0 else (0.0, 0.0)
    if activation == SIGMOID:
        a = 1 / (1 + np.exp(-z))
        return a, a * (1 - a)
    if activation == TANH:
        return np.tanh(z), 1 - np.tanh(z) ** 2
    return z, 1.0


@kernel
def layer(X: Floats, W: Floats, b: Floats, activation: int) -> Floats:
    """Three matrices of rows × units: z = Wx + b, its activation, and the slope there."""
    result = np.zeros((3, len(X), len(W)))
    for i in range(len(X)):
        for k in range(len(W)):
            z = b[k]
            for j in range(X.shape[1]):
                z += W[k, j] * X[i, j]
            result[0, i, k] = z
            result[1, i, k], result[2, i, k] = activate(z, activation)
    return result


def fit(
    X: Floats,
    Y: Floats,
    weights: list[Floats],
    biases: list[Floats],
    activation: str,
    loss: str,
    rate: float,
    steps: int,
    query: Floats,
) -> dict[str, object]:
    weights, biases = list(weights), list(biases)
    last = SIGMOID if loss == "log_loss" else IDENTITY
    kinds = [ACTIVATIONS.index(activation)] * (len(weights) - 1) + [last]

    def forward(rows: Floats) -> tuple[Floats, list[Floats], list[Floats]]:
        """The last layer's z; the input and every layer's output; and every layer's slopes."""
        outputs, slopes = [rows], []
        for W, b, kind in zip(weights, biases, kinds, strict=True):
            z, output, slope = layer(outputs[-1], W, b, kind)
            outputs.append(output)
            slopes.append(slope)
        return z, outputs, slopes

    for _ in range(steps):
        _, outputs, slopes = forward(X)
        delta = (outputs[-1] - Y) / len(X)  # ∂cost/∂z of the last layer, under either loss
        for k in reversed(range(len(weights))):
            W = weights[k]  # the deltas go back through the weights as they were
            weights[k] = W - rate * delta.T @ outputs[k]
            biases[k] = biases[k] - rate * delta.sum(axis=0)
            if k > 0:
                delta = delta @ W * slopes[k - 1]

    z, _, _ = forward(X)
    if loss == "log_loss":  # from z, since a sigmoid may round to 0 or 1
        losses = Y * np.logaddexp(0, -z) + (1 - Y) * np.logaddexp(0, z)
    else:
        losses = (z - Y) ** 2 / 2
    return {
        "weights": weights,
        "biases": biases,
        "cost": losses.sum() / len(X),
        "predictions": forward(query)[1][-1],
    }
