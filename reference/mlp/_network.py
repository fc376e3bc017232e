"""Backpropagation through a whole network, for many rows at once.

Parameters and their derivatives are flat: each layer's weights, in×out, and then its biases.
`a[l]` holds what enters layer l, and `z[l]` its weighted input, row after row. A share of the rows
passes through all the layers, a block at a time, with no return to Python.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._numerics.cache_lines import aligned_zeros
from mlcanon.reference._numerics.lanes import LANES, along, put
from mlcanon.reference.mlp._layers import (
    OVERFLOWS,
    Activation,
    Overflow,
    add_rows,
    all_finite,
    apply,
    apply_slope,
    kind_of,
)
from mlcanon.reference.mlp._losses import Data, Loss, cost_and_deltas, number_of
from mlcanon.reference.mlp._product import A_B, A_BT, AT_B, multiply, new_panel

# `a`, `z` and a panel for their products.
_Room: TypeAlias = tuple[Floats, Floats, Floats]
# The layers' sizes, their parameters, and the number of the activation.
_Layers: TypeAlias = tuple[Ints, Floats, int]

# Rows that pass through together: enough to outweigh the calls, and few enough for the cache.
BLOCK_ROWS = 128


@kernel
def _matrix(flat: Floats, rows: int, columns: int) -> Floats:
    return flat[: rows * columns].reshape(rows, columns)


@kernel
def _forward(X: Floats, rows: Ints, layers: _Layers, room: _Room) -> bool:
    """Fill `a` and `z`, and say whether every weighted input is finite."""
    (sizes, rest, kind), (a, z, panel) = layers, room
    m, finite = len(rows), True
    first = _matrix(a[0], m, X.shape[1])
    for i in range(m):
        for j in range(0, X.shape[1], LANES):
            put(first, i, j, along(X, rows[i], j))
    for layer in range(len(z)):
        inputs, outputs = sizes[layer], sizes[layer + 1]
        if layer > 0:
            apply(z[layer - 1, : m * inputs], kind, a[layer, : m * inputs])
        W, rest = _matrix(rest, inputs + 1, outputs), rest[(inputs + 1) * outputs :]
        entering, weighted = _matrix(a[layer], m, inputs), _matrix(z[layer], m, outputs)
        multiply(entering, W, A_B, W[inputs:], weighted, panel)
        finite &= all_finite(z[layer, : m * outputs])
    return finite


@kernel
def _predict(X: Floats, layers: _Layers, room: _Room, out: Floats) -> bool:
    for first in range(0, len(X), BLOCK_ROWS):
        rows = np.arange(first, min(first + BLOCK_ROWS, len(X)))
        if not _forward(X, rows, layers, room):
            return False
        last = _matrix(room[1][-1], len(rows), out.shape[1])
        for i, row in enumerate(rows):
            for k in range(out.shape[1]):
                out[row, k] = last[i, k]
    return True


@kernel
def _backward(m: int, layers: _Layers, room: _Room, gradient: Floats) -> None:
    """Add to the gradient, from the last layer's δ in `z`. The earlier ones overwrite `a`."""
    (sizes, parameters, kind), (a, z, panel) = layers, room
    deltas, start = z[-1], len(parameters)
    for layer in range(len(z) - 1, -1, -1):
        inputs, outputs = sizes[layer], sizes[layer + 1]
        delta, entering = _matrix(deltas, m, outputs), _matrix(a[layer], m, inputs)
        start -= outputs
        add_rows(gradient[start:], delta)
        start -= inputs * outputs
        slopes = _matrix(gradient[start:], inputs, outputs)
        multiply(entering, delta, AT_B, slopes, slopes, panel)
        if layer > 0:
            W, deltas = _matrix(parameters[start:], inputs, outputs), a[layer, : m * inputs]
            multiply(delta, W, A_BT, np.zeros((1, inputs)), entering, panel)
            apply_slope(z[layer - 1, : m * inputs], kind, deltas)


@kernel
def _sweep(
    data: Data, rows: Ints, layers: _Layers, loss: int, total: float, room: _Room, gradient: Floats
) -> tuple[float, bool]:
    """These rows' part of a mean cost, and whether no layer overflows. Adds to the gradient."""
    cost = 0.0
    for first in range(0, len(rows), BLOCK_ROWS):
        block = rows[first : first + BLOCK_ROWS]
        if not _forward(data[0], block, layers, room):
            return cost, False
        last = _matrix(room[1][-1], len(block), data[1].shape[1])
        cost += cost_and_deltas(last, data, block, total, loss)
        _backward(len(block), layers, room, gradient)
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
        arrays = [array.T for layer in zip(weights, biases, strict=True) for array in layer]
        self.parameters = np.concatenate(arrays, axis=None)
        self._layers = self.sizes, self.parameters, kind_of(activation)
        # For a row. A unit takes about as long as 20 weights, whose products run four at a time.
        self._work = (len(self.parameters) + 20 * int(self.sizes.sum())) // 4
        self._widest = int(self.sizes.max())
        self._rooms: list[_Room] = []

    def layers(self) -> Iterator[tuple[Floats, Floats]]:
        """The weights and the biases of each."""
        rest = self.parameters
        for inputs, outputs in pairwise(self.sizes):
            W, b, rest = np.split(rest, [outputs * inputs, outputs * (inputs + 1)])
            yield W.reshape(inputs, outputs).T.copy(), b

    def last_inputs(self, X: Floats) -> Floats:
        """The last layer's weighted input for each row."""
        result = np.empty((len(X), self.sizes[-1]))

        def run(share: slice) -> None:
            room = self._room(share)
            if not _predict(X[share], self._layers, room, result[share]):
                raise Overflow(OVERFLOWS)
            self._rooms.append(room)

        threads.run(run, self._shares(len(X)))
        return result

    def backpropagate(self, data: Data, rows: Ints) -> tuple[float, Floats]:
        """The weighted mean loss of these rows, and its gradient."""
        total, gradient = float(data[2][rows].sum()), np.zeros(len(self.parameters))
        costs: list[float] = []

        def run(share: slice) -> tuple[float, Floats]:
            part, room = np.zeros(len(gradient)) if share.start else gradient, self._room(share)
            cost, finite = _sweep(data, rows[share], self._layers, self._loss, total, room, part)
            self._rooms.append(room)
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
        # Each share takes the interpreter's lock a few times, so they grow in size as in number.
        blocks = -(-n // BLOCK_ROWS)
        return threads.shares(n, n * self._work, min(blocks, 2 * math.isqrt(blocks // 8) + 2))

    def _room(self, share: slice) -> _Room:
        """One that no thread is using, and that the caller gives back."""
        size = min(share.stop - share.start, BLOCK_ROWS) * self._widest
        with suppress(IndexError):
            if (room := self._rooms.pop())[0].shape[1] >= size:
                return room
        shape = 2, len(self.sizes) - 1, size
        a, z = aligned_zeros(math.prod(shape), np.float64).reshape(shape)
        return a, z, new_panel()
