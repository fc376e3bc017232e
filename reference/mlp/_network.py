"""Backpropagation through a whole network, for many rows at once."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, TypeAlias, TypeVar

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference.mlp._layers import OVERFLOWS, Activation, Overflow, kind_of
from mlcanon.reference.mlp._passes import backward, cost_and_delta, forward

R = TypeVar("R")
Loss: TypeAlias = Literal["squared_error", "log_loss"]

# Rows that pass through together: enough to outweigh the calls, and few enough for the cache.
BLOCK_ROWS = 256
# The threads' parts of a gradient hold at most this many numbers, or else are two.
MAX_PARTS_SIZE = 1 << 22


@kernel
def _descend(parameters: Floats, gradient: Floats, rate: float) -> bool:
    """Take a step, and say whether every parameter is still finite."""
    finite = True
    for i in range(len(parameters)):
        parameters[i] -= rate * gradient[i]
        finite &= abs(parameters[i]) < math.inf
    return finite


def _most_runs(parameters: int) -> int:
    return min(threads.MAX_BLOCKS, max(2, MAX_PARTS_SIZE // parameters))


@dataclass(frozen=True, eq=False)
class Network:
    """Layers of these `sizes`, whose arrays change in place. Its methods may raise Overflow.

    Each run of rows leaves its part of the gradient in a row of `parts`.
    """

    sizes: Ints
    parameters: Floats
    gradient: Floats
    parts: Floats
    activation: Activation
    loss: Loss

    @staticmethod
    def of(
        weights: Sequence[Floats], biases: Sequence[Floats], activation: Activation, loss: Loss
    ) -> "Network":
        sizes = np.array([weights[0].shape[1], *map(len, biases)], dtype=np.int64)
        arrays = [array for layer in zip(weights, biases, strict=True) for array in layer]
        flat = np.concatenate(arrays, axis=None)
        parts = np.empty((_most_runs(flat.size), flat.size))
        return Network(sizes, flat, np.empty(flat.size), parts, activation, loss)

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
        kind, logistic = kind_of(self.activation), self.loss == "log_loss"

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
            if not forward(X[block], self.sizes, self.parameters, kind_of(self.activation), a, z):
                raise Overflow(OVERFLOWS)
            yield block, a, z
