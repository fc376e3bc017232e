"""Backpropagation through a whole network, for many rows at once.

Parameters and their derivatives are flat: each layer's weights, and then its biases. `a[l]` holds
what enters layer l, and `z[l]` its weighted input, row after row. A share of the rows passes
through all the layers, a block at a time, with no return to Python.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._numerics.products import A_B, A_BT, AT_B, add_product
from mlcanon.reference.mlp._layers import (
    OVERFLOWS,
    Activation,
    Overflow,
    add_bias,
    add_rows,
    apply,
    apply_slope,
    kind_of,
)
from mlcanon.reference.mlp._losses import Loss, loss_and_delta, number_of
from mlcanon.reference.mlp._steps import penalise

# X, Y and the rows' weights, all read-only.
Data: TypeAlias = tuple[Floats, Floats, Floats]
# The layers' sizes, their parameters, and the number of the activation.
_Layers: TypeAlias = tuple[Ints, Floats, int]

# Rows that pass through together: enough to outweigh the calls, and few enough for the cache.
BLOCK_ROWS = 128


@kernel
def _matrix(flat: Floats, rows: int, columns: int) -> Floats:
    return flat[: rows * columns].reshape(rows, columns)


@kernel
def _forward(X: Floats, rows: Ints, layers: _Layers, a: Floats, z: Floats) -> bool:
    """Fill `a` and `z`, and say whether every weighted input is finite."""
    sizes, rest, kind = layers
    m, d, finite = len(rows), X.shape[1], True
    for i in range(m):
        for j in range(d):
            a[0, i * d + j] = X[rows[i], j]
    for layer in range(len(z)):
        inputs, outputs = sizes[layer], sizes[layer + 1]
        if layer > 0:
            apply(z[layer - 1, : m * inputs], kind, a[layer, : m * inputs])
        W, rest = _matrix(rest, outputs, inputs), rest[outputs * inputs :]
        z[layer, : m * outputs] = 0.0
        weighted = _matrix(z[layer], m, outputs)
        add_product(_matrix(a[layer], m, inputs), W, weighted, A_BT)
        finite &= add_bias(weighted, rest)
        rest = rest[outputs:]
    return finite


@kernel
def _backward(m: int, layers: _Layers, a: Floats, z: Floats, gradient: Floats) -> None:
    """Add to the gradient, from the last layer's δ in `z`. The earlier ones overwrite `a`."""
    sizes, parameters, kind = layers
    deltas, start = z[-1], len(parameters)
    for layer in range(len(z) - 1, -1, -1):
        inputs, outputs = sizes[layer], sizes[layer + 1]
        delta, entering = _matrix(deltas, m, outputs), _matrix(a[layer], m, inputs)
        start -= outputs
        add_rows(gradient[start:], delta)
        start -= outputs * inputs
        add_product(delta, entering, _matrix(gradient[start:], outputs, inputs), AT_B)
        if layer > 0:
            deltas = a[layer, : m * inputs]
            deltas[:] = 0.0
            add_product(delta, _matrix(parameters[start:], outputs, inputs), entering, A_B)
            apply_slope(z[layer - 1, : m * inputs], kind, deltas)


@kernel
def _sweep(
    data: Data, rows: Ints, layers: _Layers, loss: int, total: float, room: Floats, gradient: Floats
) -> tuple[float, bool]:
    """These rows' part of a mean cost, and whether no layer overflows. Adds to the gradient."""
    X, Y, weights = data
    a, z, cost = room[0], room[1], 0.0
    for first in range(0, len(rows), BLOCK_ROWS):
        block, part = rows[first : first + BLOCK_ROWS], 0.0
        if not _forward(X, block, layers, a, z):
            return cost, False
        last = _matrix(z[-1], len(block), Y.shape[1])
        for i, row in enumerate(block):
            share = weights[row] / total
            part += share * loss_and_delta(last[i], Y[row], loss)
            for k in range(last.shape[1]):
                last[i, k] *= share
        cost += part
        _backward(len(block), layers, a, z, gradient)
    return cost, True


class Network:
    """Layers of these `sizes`, whose `parameters` change in place. It may raise Overflow."""

    def __init__(
        self,
        weights: Sequence[Floats],
        biases: Sequence[Floats],
        activation: Activation,
        loss: Loss,
    ) -> None:
        self.activation, self.loss, self._loss = activation, loss, number_of(loss)
        self.sizes = np.array([weights[0].shape[1], *map(len, biases)], dtype=np.int64)
        arrays = [array for layer in zip(weights, biases, strict=True) for array in layer]
        self.parameters = np.concatenate(arrays, axis=None)
        self._layers = self.sizes, self.parameters, kind_of(activation)
        self._widest = int(self.sizes.max())

    def layers(self) -> Iterator[tuple[Floats, Floats]]:
        """The weights and the biases of each."""
        rest = self.parameters
        for inputs, outputs in pairwise(self.sizes):
            W, b, rest = np.split(rest, [outputs * inputs, outputs * (inputs + 1)])
            yield W.reshape(outputs, inputs), b

    def last_inputs(self, X: Floats) -> Floats:
        """The last layer's weighted input for each row."""
        result = np.empty((len(X), self.sizes[-1]))

        def run(share: slice) -> None:
            a, z = self._room(share)
            for block in threads.chunks(share.start, share.stop, BLOCK_ROWS):
                if not _forward(X, np.arange(block.start, block.stop), self._layers, a, z):
                    raise Overflow(OVERFLOWS)
                result[block].reshape(-1)[:] = z[-1, : result[block].size]

        threads.run(run, self._shares(len(X)))
        return result

    def backpropagate(self, data: Data, rows: Ints, l2: float = 0.0) -> tuple[float, Floats]:
        """The cost of these rows, (Σw·loss + ½·l2·Σ‖W‖²)/Σw, and its gradient."""
        total, gradient = float(data[2][rows].sum()), np.zeros(len(self.parameters))
        costs = [penalise(self.sizes, self.parameters, l2 / total, gradient) if l2 else 0.0]

        def run(share: slice) -> tuple[float, Floats]:
            part, room = np.zeros(len(gradient)) if share.start else gradient, self._room(share)
            cost, finite = _sweep(data, rows[share], self._layers, self._loss, total, room, part)
            if not finite:
                raise Overflow(OVERFLOWS)
            return cost, part

        def take(share: slice, result: tuple[float, Floats]) -> None:
            costs.append(result[0])
            if share.start:
                np.add(gradient, result[1], out=gradient)

        threads.fold(run, self._shares(len(rows)), take)
        if not math.isfinite(cost := sum(costs)):
            raise Overflow("the cost overflows float64: use smaller units")
        return cost, gradient

    def _shares(self, n: int) -> list[slice]:
        return threads.shares(n, n * len(self.parameters) // 2, -(-n // BLOCK_ROWS))

    def _room(self, share: slice) -> Floats:
        size = min(share.stop - share.start, BLOCK_ROWS) * self._widest
        return np.empty((2, len(self.sizes) - 1, size))
