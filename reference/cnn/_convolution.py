"""Convolution, and the convolutional layer with its derivatives.

The layer copies each window into a row of a matrix, which makes all its sums matrix products.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mlcanon.reference._core import threads, validate
from mlcanon.reference._core.frozen import Frozen
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Array3, Array4, Floats, Matrix, Vector, Whole
from mlcanon.reference._numerics.scales import in_range
from mlcanon.reference.cnn._sizes import size, windows

# Numbers in one block of windows. All of them at once would take u·v times the image's memory.
BLOCK_SIZE = 1 << 16


@dataclass(frozen=True, eq=False)
class Gradients(Frozen):
    """The derivatives by a layer's input, filters and biases, each in the shape of its subject."""

    X_gradient: Floats
    W_gradient: Floats
    b_gradient: Floats


@kernel
def _convolve(f: Floats, g: Floats) -> Floats:
    result = np.zeros((f.shape[0] + g.shape[0] - 1, f.shape[1] + g.shape[1] - 1))
    for i in range(f.shape[0]):
        for u in range(g.shape[0]):
            for v in range(g.shape[1]):
                weight, target = g[u, v], result[i + u, v:]
                for j in range(f.shape[1]):
                    target[j] += weight * f[i, j]
    return result


@kernel
def _gather(patches: Floats, X: Floats, first: int, across: int, stride: int, padding: int) -> None:
    """Copy the windows from number `first` on into patches (windows×u×v×c), which holds zeros."""
    for k in range(len(patches)):
        top = (first + k) // across * stride - padding
        left = (first + k) % across * stride - padding
        for u in range(max(0, -top), min(patches.shape[1], X.shape[0] - top)):
            for v in range(max(0, -left), min(patches.shape[2], X.shape[1] - left)):
                for c in range(X.shape[2]):
                    patches[k, u, v, c] = X[top + u, left + v, c]


@kernel
def _scatter(
    patches: Floats, X: Floats, first: int, across: int, stride: int, padding: int
) -> None:
    """The transpose of `_gather`: add each patch to its window of X."""
    for k in range(len(patches)):
        top = (first + k) // across * stride - padding
        left = (first + k) % across * stride - padding
        for u in range(max(0, -top), min(patches.shape[1], X.shape[0] - top)):
            for v in range(max(0, -left), min(patches.shape[2], X.shape[1] - left)):
                for c in range(X.shape[2]):
                    X[top + u, left + v, c] += patches[k, u, v, c]


class _Layer:
    """Checked arguments. The output's positions are numbered row by row."""

    def __init__(self, X: Array3, W: Array4, b: Vector, stride: Whole, padding: Whole) -> None:
        self.X = validate.array("X", X, (None, None, None))
        self.W = validate.array("W", W, (None, None, self.X.shape[2], None))
        self.b = validate.vector("b", b, self.W.shape[3])
        self.stride, self.padding = size("stride", stride), size("padding", padding, at_least=0)
        (height, width), (u, v) = self.X.shape[:2], self.W.shape[:2]
        self.down = windows(height, u, self.padding, self.stride)
        self.across = windows(width, v, self.padding, self.stride)
        if min(self.down, self.across) < 1:
            raise ValueError(
                f"W must fit in X, but its filters are {u}×{v}, and "
                f"X is {height}×{width} with padding {self.padding}"
            )

    def patches(self) -> Iterator[tuple[slice, Floats]]:
        """Each block of positions, and its windows as the rows of a matrix."""
        total, step = self.down * self.across, max(1, BLOCK_SIZE * len(self.b) // self.W.size)
        for block in threads.chunks(0, total, step):
            patches = np.zeros((block.stop - block.start, *self.W.shape[:3]))
            _gather(patches, self.X, block.start, self.across, self.stride, self.padding)
            yield block, patches.reshape(len(patches), -1)


def convolve(f: Matrix, g: Matrix) -> Floats:
    """The full convolution: entry i, j is Σ f[u, v]·g[i − u, j − v], with zeros outside.

    The sums are direct, since a Fourier transform would lose the digits of the small entries.
    """
    first, second = validate.matrix("f", f), validate.matrix("g", g)
    if first.shape[1] < second.shape[1]:  # the inner loop is faster along the longer rows
        first, second = second, first
    with np.errstate(all="ignore"):
        return in_range("the convolution of f and g", _convolve(first, second))


def layer(X: Array3, W: Array4, b: Vector, stride: Whole = 1, padding: Whole = 0) -> Floats:
    """Entry i, j, f is Σ W[u, v, c, f]·X[stride·i + u − padding, stride·j + v − padding, c] + b[f].

    X is height×width×channels and zero outside, and W is u×v×channels×filters. This is a
    cross-correlation: the filter is not flipped. No activation is applied.
    """
    given = _Layer(X, W, b, stride, padding)
    filters = given.W.reshape(-1, len(given.b))
    result = np.empty((given.down * given.across, len(given.b)))
    with np.errstate(all="ignore"):
        for block, patches in given.patches():
            result[block] = patches @ filters + given.b
    return in_range("the layer's output", result.reshape(given.down, given.across, -1))


def backward(
    X: Array3, W: Array4, b: Vector, stride: Whole, padding: Whole, upstream: Array3
) -> Gradients:
    """The derivatives of Σ upstream·`layer` by X, W and b. upstream has the output's shape."""
    given = _Layer(X, W, b, stride, padding)
    shape = (given.down, given.across, len(given.b))
    deltas = validate.array("upstream", upstream, shape).reshape(-1, len(given.b))
    filters = given.W.reshape(-1, len(given.b))
    by_X, by_W = np.zeros(given.X.shape), np.zeros(given.W.shape)
    with np.errstate(all="ignore"):
        for block, patches in given.patches():
            by_W += (patches.T @ deltas[block]).reshape(by_W.shape)
            by_patch = (deltas[block] @ filters.T).reshape(-1, *by_W.shape[:3])
            _scatter(by_patch, by_X, block.start, given.across, given.stride, given.padding)
        by_b = deltas.sum(axis=0)
    return Gradients(
        in_range("X_gradient", by_X), in_range("W_gradient", by_W), in_range("b_gradient", by_b)
    )
