"""PyTorch as a target, in float64 and float32. Every derivative comes from autograd.

It moves axes into the library's order and back, and repairs no result.
"""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mlcanon.conformance.adapter import _LAYOUTS, describe, implements

Array = np.ndarray[Any, Any]
Function = Callable[..., Any]

describe("torch", torch.__version__.partition("+")[0])
torch.set_num_threads(1)  # the cases are tiny

ACTIVATIONS = {"relu": nn.ReLU, "sigmoid": nn.Sigmoid, "tanh": nn.Tanh, "identity": nn.Identity}


def in_both_types(id: str) -> Callable[[Function], Function]:
    """The arrays come in the declared type, and torch computes in the type of its arguments."""
    double = implements(id, forms=_LAYOUTS)
    single = implements(id, label="float32", dtype="float32", forms=_LAYOUTS)
    return lambda function: single(double(function))


def leaf(array: Array) -> Tensor:
    return torch.tensor(array, requires_grad=True)


def gradient(output: Tensor, by: Tensor, upstream: Array) -> Tensor:
    return torch.autograd.grad(output, by, torch.tensor(upstream))[0]


def count(layers: Iterable[nn.Module]) -> int:
    return sum(parameter.numel() for layer in layers for parameter in layer.parameters())


# Dense layers


@in_both_types("mlp.activate")
def activate(z: Array, activation: str) -> Any:
    return ACTIVATIONS[activation]()(torch.tensor(z))


@in_both_types("mlp.output_delta")
def output_delta(cost_gradient: Array, z: Array, activation: str) -> Any:
    inputs = leaf(z)
    return gradient(ACTIVATIONS[activation]()(inputs), inputs, cost_gradient)


@in_both_types("mlp.activation_derivative")
def activation_derivative(z: Array, activation: str) -> Any:
    return output_delta(np.ones_like(z), z, activation)


@in_both_types("mlp.layer")
def dense_layer(W: Array, a: Array, b: Array, activation: str) -> Any:
    return ACTIVATIONS[activation]()(functional.linear(*map(torch.tensor, (a, W, b))))


@in_both_types("mlp.hidden_delta")
def hidden_delta(W: Array, delta: Array, z: Array, activation: str) -> Any:
    inputs = leaf(z)
    after = functional.linear(ACTIVATIONS[activation]()(inputs), torch.tensor(W))
    return gradient(after, inputs, delta)


@in_both_types("mlp.weight_gradient")
def weight_gradient(delta: Array, a: Array) -> Any:
    weights = leaf(np.ones((len(delta), len(a)), a.dtype))
    return gradient(functional.linear(torch.tensor(a), weights), weights, delta)


@in_both_types("mlp.bias_gradient")
def bias_gradient(delta: Array) -> Any:
    bias = leaf(np.ones_like(delta))
    weights = bias.new_ones(len(delta), 1)
    return gradient(functional.linear(bias.new_ones(1), weights, bias), bias, delta)


@implements("mlp.parameter_count")
def dense_parameters(sizes: Array) -> int:
    return count(nn.Linear(inputs, outputs) for inputs, outputs in pairwise(sizes.tolist()))


@in_both_types("mlp.fit")
def fit(
    X: Array,
    Y: Array,
    weights: list[Array],
    biases: list[Array],
    activation: str,
    loss: str,
    rate: float,
    steps: int,
    query: Array,
) -> dict[str, Any]:
    layers = [nn.Linear(*W.shape[::-1]) for W in weights]
    network = nn.Sequential()
    for layer, W, b in zip(layers, weights, biases, strict=True):
        layer.weight, layer.bias = nn.Parameter(torch.tensor(W)), nn.Parameter(torch.tensor(b))
        network.extend([layer] if layer is layers[-1] else [layer, ACTIVATIONS[activation]()])

    def cost() -> Any:
        scores, targets = network(torch.tensor(X)), torch.tensor(Y)
        if loss == "squared_error":
            return functional.mse_loss(scores, targets, reduction="sum") / (2 * len(X))
        total = functional.binary_cross_entropy_with_logits(scores, targets, reduction="sum")
        return total / len(X)

    optimiser = torch.optim.SGD(network.parameters(), lr=rate)
    for _ in range(steps):
        optimiser.zero_grad()
        cost().backward()
        optimiser.step()
    scores = network(torch.tensor(query))
    return {
        "weights": [layer.weight for layer in layers],
        "biases": [layer.bias for layer in layers],
        "cost": cost(),
        "predictions": scores if loss == "squared_error" else torch.sigmoid(scores),
    }


# Convolution and pooling


def correlate(X: Tensor, W: Tensor, b: Tensor, stride: int, padding: int) -> Tensor:
    planes = functional.conv2d(X.permute(2, 0, 1), W.permute(3, 2, 0, 1), b, stride, padding)
    return planes.permute(1, 2, 0)


@in_both_types("cnn.convolve")
def convolve(f: Array, g: Array) -> Any:
    """The transpose of a cross-correlation is the full convolution."""
    return functional.conv_transpose2d(torch.tensor(f)[None], torch.tensor(g)[None, None])[0]


@in_both_types("cnn.layer")
def convolutional_layer(X: Array, W: Array, b: Array, stride: int, padding: int) -> Any:
    return correlate(torch.tensor(X), torch.tensor(W), torch.tensor(b), stride, padding)


@in_both_types("cnn.backward")
def backward(
    X: Array, W: Array, b: Array, stride: int, padding: int, upstream: Array
) -> dict[str, Any]:
    image, filters, bias = leaf(X), leaf(W), leaf(b)
    output = correlate(image, filters, bias, stride, padding)
    found = torch.autograd.grad(output, (image, filters, bias), torch.tensor(upstream))
    return dict(zip(("X_gradient", "W_gradient", "b_gradient"), found, strict=True))


def pool(X: Tensor, pool_size: int, stride: int) -> Any:
    return functional.max_pool2d(X.permute(2, 0, 1), pool_size, stride).permute(1, 2, 0)


@in_both_types("cnn.max_pool")
def max_pool(X: Array, pool_size: int, stride: int) -> Any:
    return pool(torch.tensor(X), pool_size, stride)


@in_both_types("cnn.max_pool_backward")
def max_pool_backward(X: Array, pool_size: int, stride: int, upstream: Array) -> Any:
    image = leaf(X)
    return gradient(pool(image, pool_size, stride), image, upstream)


@implements("cnn.output_size")
def output_size(input_size: int, filter_size: int, padding: int, stride: int) -> int:
    return len(nn.Conv1d(1, 1, filter_size, stride, padding)(torch.zeros(1, input_size))[0])


@implements("cnn.parameter_count")
def convolutional_parameters(filter_size: int, channels: int, filters: int) -> int:
    return count([nn.Conv2d(channels, filters, filter_size)])
