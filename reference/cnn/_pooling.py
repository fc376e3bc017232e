"""Max pooling and its derivative."""

from __future__ import annotations

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Array3, Floats, Ints, Whole
from mlcanon.reference._numerics.scales import in_range
from mlcanon.reference.cnn._sizes import size, windows


@kernel
def _find_maxima(places: Ints, X: Floats, pool_size: int, stride: int) -> None:
    _, width, channels = X.shape
    for i in range(places.shape[0]):
        for j in range(places.shape[1]):
            for c in range(channels):
                best, place = -np.inf, 0
                for u in range(i * stride, i * stride + pool_size):
                    for v in range(j * stride, j * stride + pool_size):
                        if X[u, v, c] > best:
                            best, place = X[u, v, c], (u * width + v) * channels + c
                places[i, j, c] = place


def _maxima(X: Array3, pool_size: Whole, stride: Whole) -> tuple[Floats, Ints]:
    """The image, and the flat index in it of each window's first maximum."""
    image = validate.array("X", X, (None, None, None))
    pool_size, stride = size("pool_size", pool_size), size("stride", stride)
    height, width, channels = image.shape
    if pool_size > min(height, width):
        raise ValueError(f"pool_size must fit in X, which is {height}×{width}, but is {pool_size}")
    down, across = (windows(side, pool_size, 0, stride) for side in (height, width))
    places = np.empty((down, across, channels), np.int64)
    _find_maxima(places, image, pool_size, stride)
    return image, places


def max_pool(X: Array3, pool_size: Whole, stride: Whole) -> Floats:
    """The maximum of each whole square window of X (height×width×channels), by channel."""
    image, places = _maxima(X, pool_size, stride)
    return image.take(places)


def max_pool_backward(X: Array3, pool_size: Whole, stride: Whole, upstream: Array3) -> Floats:
    """The derivative of Σ upstream·`max_pool` by X. upstream has the shape of the pooled image.

    A window with a tie gives all its gradient to its first maximum, reading row by row.
    """
    image, places = _maxima(X, pool_size, stride)
    deltas = validate.array("upstream", upstream, places.shape)
    sums = np.bincount(places.reshape(-1), deltas.reshape(-1), image.size)
    return in_range("the gradient", sums.astype(np.float64, copy=False).reshape(image.shape))
