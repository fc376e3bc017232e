"""Backpropagation through a whole network, for many rows at once."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats
from mlcanon.reference.mlp._layers import (
    Activation,
    Overflow,
    activated,
    add_rows,
    times_slope,
    weighted_inputs,
)

Loss: TypeAlias = Literal["squared_error", "log_loss"]

# Rows that pass through together: enough for BLAS, and few enough to stay in the cache.
BLOCK_ROWS = 256


@kernel
def _cost_and_delta(z: Floats, y: Floats, logistic: bool, rows: int) -> float:
    """These outputs' part of a mean cost over so many rows. z becomes its derivative by z."""
    cost = 0.0
    for i in range(len(z)):
        if logistic:
            # With the sign of z taken out, neither the loss nor σ(z) − y cancels in the tails.
            sign, against = (1.0, 1.0 - y[i]) if z[i] >= 0 else (-1.0, y[i])
            small = math.exp(-abs(z[i]))
            cost += against * abs(z[i]) + math.log1p(small)
            z[i] = sign * (against - small / (1.0 + small)) / rows
        else:
            error = z[i] - y[i]
            cost += 0.5 * error * error
            z[i] = error / rows
    return cost / rows


@kernel
def _descend(parameters: Floats, gradient: Floats, rate: float) -> bool:
    """Take a step, and say whether every parameter is still finite."""
    finite = True
    for i in range(len(parameters)):
        parameters[i] -= rate * gradient[i]
        finite &= abs(parameters[i]) < math.inf
    return finite


def blocks(n: int, size: int) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, n, size))


@dataclass(frozen=True, eq=False)
class Parameters:
    """Weights and biases, or derivatives by them, as views of one vector."""

    flat: Floats
    weights: list[Floats]
    biases: list[Floats]

    @staticmethod
    def of(weights: Sequence[Floats], biases: Sequence[Floats]) -> "Parameters":
        """A copy of these."""
        arrays = [*weights, *biases]
        flat = np.concatenate(arrays, axis=None)
        pieces = np.split(flat, np.cumsum([array.size for array in arrays[:-1]]))
        views = [piece.reshape(array.shape) for piece, array in zip(pieces, arrays, strict=True)]
        return Parameters(flat, views[: len(weights)], views[len(weights) :])


def forward(
    weights: Sequence[Floats], biases: Sequence[Floats], activation: Activation, X: Floats
) -> tuple[list[Floats], list[Floats]]:
    """What enters each layer, and each layer's weighted input."""
    a, z = [X], [weighted_inputs(weights[0], X, biases[0])]
    for W, b in zip(weights[1:], biases[1:], strict=True):
        a.append(activated(z[-1], activation))
        z.append(weighted_inputs(W, a[-1], b))
    return a, z


@dataclass(frozen=True, eq=False)
class Network:
    """A network in training, whose arrays change in place. Its methods may raise Overflow."""

    parameters: Parameters
    gradient: Parameters
    activation: Activation
    loss: Loss

    @staticmethod
    def of(
        weights: Sequence[Floats], biases: Sequence[Floats], activation: Activation, loss: Loss
    ) -> "Network":
        return Network(
            Parameters.of(weights, biases), Parameters.of(weights, biases), activation, loss
        )

    def backpropagate(self, X: Floats, Y: Floats) -> float:
        """Return the mean cost of these rows, and leave its derivatives in `gradient`."""
        weights, biases = self.parameters.weights, self.parameters.biases
        self.gradient.flat.fill(0.0)
        cost = 0.0
        for block in blocks(len(X), BLOCK_ROWS):
            a, z = forward(weights, biases, self.activation, X[block])
            delta, targets = z.pop(), readonly(Y[block].reshape(-1))
            cost += _cost_and_delta(delta.reshape(-1), targets, self.loss == "log_loss", len(X))
            for layer in reversed(range(len(weights))):
                self.gradient.weights[layer] += delta.T @ a[layer]
                add_rows(self.gradient.biases[layer], delta)
                if layer > 0:
                    delta = times_slope(delta @ weights[layer], z[layer - 1], self.activation)
        if not math.isfinite(cost):
            raise Overflow("the cost overflows float64: use smaller units")
        return cost

    def descend(self, rate: float) -> None:
        """Step against the gradient that `backpropagate` left."""
        if not _descend(self.parameters.flat, self.gradient.flat, rate):
            raise Overflow("a parameter overflows float64")
