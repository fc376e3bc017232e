"""Backpropagation through a whole network, for many rows at once.

Parameters and their derivatives are flat: each layer's weights, and then its biases. `a[l]` holds
what enters layer l, and `z[l]` its weighted input, row after row. A block of rows passes through
all the layers with no return to Python.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Literal, TypeAlias, TypeVar

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.frozen import readonly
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

R = TypeVar("R")
Loss: TypeAlias = Literal["squared_error", "log_loss"]

# Rows that pass through together: enough to outweigh the calls, and few enough for the cache.
BLOCK_ROWS = 256
# The threads' parts of a gradient hold at most this many numbers, or else are two.
MAX_PARTS_SIZE = 1 << 22


@kernel
def _matrix(flat: Floats, rows: int, columns: int) -> Floats:
    return flat[: rows * columns].reshape(rows, columns)


@kernel
def forward(X: Floats, sizes: Ints, parameters: Floats, kind: int, a: Floats, z: Floats) -> bool:
    """Fill `a` and `z`, and say whether every weighted input is finite."""
    m, d = X.shape
    for i in range(m):
        for j in range(d):
            a[0, i * d + j] = X[i, j]
    rest, finite = parameters, True
    for layer in range(len(z)):
        inputs, outputs = sizes[layer], sizes[layer + 1]
        if layer > 0:
            apply(z[layer - 1, : m * inputs], kind, a[layer])
        W, rest = _matrix(rest, outputs, inputs), rest[outputs * inputs :]
        z[layer, : m * outputs] = 0.0
        weighted = _matrix(z[layer], m, outputs)
        add_product(_matrix(a[layer], m, inputs), W, weighted, A_BT)
        finite &= add_bias(weighted, rest)
        rest = rest[outputs:]
    return finite


@kernel
def cost_and_delta(z: Floats, y: Floats, logistic: bool, rows: int) -> float:
    """These outputs' part of a mean cost over so many rows. z becomes its derivative by z."""
    cost = 0.0
    for i in range(len(y)):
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
def backward(
    m: int, sizes: Ints, parameters: Floats, kind: int, a: Floats, z: Floats, gradient: Floats
) -> None:
    """Add to the gradient, from the last layer's δ in `z`. The earlier ones overwrite `a`."""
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
def _descend(parameters: Floats, gradient: Floats, rate: float) -> bool:
    """Take a step, and say whether every parameter is still finite."""
    finite = True
    for i in range(len(parameters)):
        parameters[i] -= rate * gradient[i]
        finite &= abs(parameters[i]) < math.inf
    return finite


class Network:
    """Layers of these `sizes`, whose arrays change in place. Its methods may raise Overflow.

    Each run of rows leaves its part of the gradient in a row of `parts`.
    """

    def __init__(
        self,
        weights: Sequence[Floats],
        biases: Sequence[Floats],
        activation: Activation,
        loss: Loss,
    ) -> None:
        self.activation, self.kind, self.loss = activation, kind_of(activation), loss
        self.sizes = np.array([weights[0].shape[1], *map(len, biases)], dtype=np.int64)
        arrays = [array for layer in zip(weights, biases, strict=True) for array in layer]
        self.parameters = np.concatenate(arrays, axis=None)
        size = self.parameters.size
        runs = min(threads.MAX_BLOCKS, max(2, MAX_PARTS_SIZE // size))
        self.gradient, self.parts = np.empty(size), np.empty((runs, size))

    def layers(self) -> Iterator[tuple[Floats, Floats]]:
        """The weights and the biases of each."""
        rest = self.parameters
        for inputs, outputs in pairwise(self.sizes):
            W, b, rest = np.split(rest, [outputs * inputs, outputs * (inputs + 1)])
            yield W.reshape(outputs, inputs), b

    def last_inputs(self, X: Floats) -> Floats:
        """The last layer's weighted input for each row."""
        result = np.empty((len(X), self.sizes[-1]))

        def run(_: int, rows: slice) -> None:
            for block, _a, z in self._forward(X, rows):
                result[block].reshape(-1)[:] = z[-1, : result[block].size]

        self._share(run, len(X))
        return result

    def backpropagate(self, X: Floats, Y: Floats) -> float:
        """Return the mean cost of these rows, and leave its derivatives in `gradient`."""
        X, Y = readonly(X), readonly(Y)
        kind, logistic = self.kind, self.loss == "log_loss"

        def run(index: int, rows: slice) -> float:
            cost, part = 0.0, self.parts[index]
            part.fill(0.0)
            for block, a, z in self._forward(X, rows):
                cost += cost_and_delta(z[-1], Y[block].reshape(-1), logistic, len(X))
                backward(block.stop - block.start, self.sizes, self.parameters, kind, a, z, part)
            return cost

        costs = self._share(run, len(X))
        np.add.reduce(self.parts[: len(costs)], out=self.gradient)
        cost = sum(costs)
        if not math.isfinite(cost):
            raise Overflow("the cost overflows float64: use smaller units")
        return cost

    def descend(self, rate: float) -> None:
        """Step against the gradient that `backpropagate` left."""
        if not _descend(self.parameters, self.gradient, rate):
            raise Overflow("a parameter overflows float64")

    def _share(self, run: Callable[[int, slice], R], n: int) -> list[R]:
        """Call ``run(index, rows)`` on runs of rows that do not depend on the threads."""
        most = min(-(-n // BLOCK_ROWS), len(self.parts))
        shares = threads.shares(n, n * self.parameters.size, most)
        return threads.run(lambda share: run(*share), enumerate(shares))

    def _forward(self, X: Floats, rows: slice) -> Iterator[tuple[slice, Floats, Floats]]:
        room = min(rows.stop - rows.start, BLOCK_ROWS) * max(self.sizes.tolist())
        a, z = np.empty((2, len(self.sizes) - 1, room))
        for block in threads.chunks(rows.start, rows.stop, BLOCK_ROWS):
            if not forward(X[block], self.sizes, self.parameters, self.kind, a, z):
                raise Overflow(OVERFLOWS)
            yield block, a, z
