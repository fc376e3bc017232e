"""Convolution, the convolutional layer and pooling, for one height×width×channels image."""

from dataclasses import replace

import numpy as np
from sympy import Expr, floor

from mlcanon.spec.catalogue.entries import Formula
from mlcanon.spec.catalogue.judged import Requirement
from mlcanon.spec.language.domains import positions, reals, whole
from mlcanon.spec.language.nodes import Each, Indicator, Max, MaxOver, Named, Sum
from mlcanon.spec.language.symbols import Extent, i, j, k, r, size, u, v
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import Matrix, Scalar, Tensor, Vector

height = size("height", Extent("rows of the image", 3, 6))
width = size("width", Extent("columns of the image", 3, 6))
tall = size("filter_height", Extent("rows of a filter", 1, 3))
wide = size("filter_width", Extent("columns of a filter", 1, 3))
channels = size("channels", Extent("channels", 1, 3))
filters = size("filters", Extent("filters", 1, 3))

_margins = replace(
    whole(0, drawn=(0, 2)),
    draw=lambda draw, _: np.array(0 if "zeros" in draw.traits else draw.integer(0, 2)),
    traits=frozenset({"zeros"}),
)
stride = Scalar("stride", domain=whole(1, drawn=(1, 3)))
padding = Scalar("padding", domain=_margins)

X = Tensor("X", height, width, channels, domain=positions)
W = Tensor("W", tall, wide, channels, filters)
b = Vector("b", filters, domain=reals.measured(1))


def inside(position: Expr, length: Expr) -> Expr:
    return Indicator(position >= 0) * Indicator(position < length)


f, g = Matrix("f", height, width, domain=reals.measured(1)), Matrix("g", tall, wide)


def _full(weight: Expr) -> Expr:
    term = inside(i - u, height) * inside(j - v, width) * f[i - u, j - v] * weight
    return Each(Sum(term, u < tall, v < wide), i < height + tall - 1, j < width + wide - 1)


convolve = Formula(
    "cnn.convolve",
    "The full two-dimensional convolution, with zeros outside",
    inputs=[f, g],
    value=_full(g[u, v]),
    mistakes={
        "cross-correlation": _full(g[tall - 1 - u, wide - 1 - v]),
        "flipped along the rows only": _full(g[u, wide - 1 - v]),
    },
)

input_size = Scalar("input_size", domain=whole(1, drawn=(1, 24)))
filter_size = Scalar("filter_size", domain=whole(1, drawn=(1, 7)))
_room = input_size - filter_size + 2 * padding

output_size = Formula(
    "cnn.output_size",
    "The number of positions of a filter along one side",
    inputs=[input_size, filter_size, padding, stride],
    value=floor(_room / stride) + 1,
    mistakes={
        "not rounded": _room / stride + 1,
        "rounded up": floor((_room + stride - 1) / stride) + 1,
        "padding on one side": floor((_room - padding) / stride) + 1,
        "one too few": floor(_room / stride),
    },
    requires=[
        Requirement(
            "the filter fits: filter_size ≤ input_size + 2·padding",
            lambda v: v["filter_size"] <= v["input_size"] + 2 * v["padding"],
        )
    ],
)

down = output_size.of(input_size=height, filter_size=tall)
across = output_size.of(input_size=width, filter_size=wide)
places = (i, 0, down - 1), (j, 0, across - 1)


def _padded(before: Expr) -> Expr:
    row, column = i - before, j - before
    element = inside(row, height) * inside(column, width) * X[row, column, r]
    rows, columns = (i, 0, height + 2 * padding - 1), (j, 0, width + 2 * padding - 1)
    return Named("P", Each(element, rows, columns, r < channels))


padded = _padded(padding.symbol)
flipped = W[tall - 1 - u, wide - 1 - v, r, k]


def _layer(weight: Expr = W[u, v, r, k], bias: Expr = b[k], image: Expr = padded) -> Expr:
    term = weight * image[stride * i + u, stride * j + v, r]
    return Each(Sum(term, u < tall, v < wide, r < channels) + bias, *places, k < filters)


def _fits(values: Values) -> bool:
    room = (side + 2 * values["padding"] for side in values["X"].shape[:2])
    return all(reach <= side for reach, side in zip(values["W"].shape[:2], room, strict=True))


filter_fits = Requirement("the filters fit in the padded image", _fits)

layer = Formula(
    "cnn.layer",
    "A convolutional layer's output, before any activation",
    inputs=[X, W, b, stride, padding],
    value=_layer(),
    mistakes={
        "filter flipped": _layer(weight=flipped),
        "no bias": _layer(bias=0),
        "a bias for each channel": _layer(bias=channels * b[k]),
        "all padding at the end": _layer(image=_padded(0)),
    },
    requires=[filter_fits],
    note="This is a cross-correlation: unlike in cnn.convolve, the filter is not flipped.",
)

pool_size = Scalar("pool_size", domain=whole(1, drawn=(1, 3)))
_pooled = [
    (index, 0, output_size.of(input_size=side, filter_size=pool_size, padding=0) - 1)
    for index, side in ((i, height), (j, width))
]
_window = (u, 0, pool_size - 1), (v, 0, pool_size - 1)
_pixel = X[stride * i + u, stride * j + v, r]
_window_fits = Requirement(
    "the window fits in X", lambda v: v["pool_size"] <= min(v["X"].shape[:2])
)


max_pool = Formula(
    "cnn.max_pool",
    "The maximum of each whole window, by channel",
    inputs=[X, pool_size, stride],
    value=Each(MaxOver(_pixel, *_window), *_pooled, r < channels),
    mistakes={
        "the mean": Sum(_pixel, *_window) / pool_size**2,
        "never below zero": Max(0, MaxOver(_pixel, *_window)),
        "over all channels": Each(MaxOver(_pixel, *_window, r < channels), *_pooled, k < channels),
    },
    requires=[_window_fits],
)

_upstream = Tensor("upstream", *max_pool.value.shape)
_greatest = Named("M", max_pool.value)


def _routed(share: Expr) -> Expr:
    """Pixel u, v takes this share of the gradient of each window i, j that holds it."""
    holds = inside(u - stride * i, pool_size.symbol) * inside(v - stride * j, pool_size.symbol)
    term = holds * Named("share", share * _upstream[i, j, r])
    return Each(Sum(term, *_pooled), u < height, v < width, r < channels)


_wins = Indicator(X[u, v, r] >= _greatest[i, j, r])
_winners = Named(
    "N", Each(Sum(Indicator(_pixel >= _greatest[i, j, r]), *_window), *_pooled, r < channels)
)

max_pool_backward = Formula(
    "cnn.max_pool_backward",
    "The derivative of Σ upstream·cnn.max_pool by X",
    inputs=[X, pool_size, stride, _upstream],
    value=_routed(_wins / _winners[i, j, r]),
    mistakes={
        "spread evenly": _routed(1 / pool_size**2),
        "given to every pixel": _routed(1),
        "given in full to every tied maximum": _routed(_wins),
    },
    requires=[_window_fits],
    note="Where a window has several maxima, they may share its gradient in any way. The value "
    "that is shown shares it equally.",
)

_depth = Scalar("channels", domain=whole(1, drawn=(1, 16)))
_number = Scalar("filters", domain=whole(1, drawn=(1, 32)))

parameter_count = Formula(
    "cnn.parameter_count",
    "The number of weights and biases in a layer of square filters",
    inputs=[filter_size, _depth, _number],
    value=(filter_size**2 * _depth + 1) * _number,
    mistakes={
        "no biases": filter_size**2 * _depth * _number,
        "no channels": (filter_size**2 + 1) * _number,
        "a bias for each channel": (filter_size**2 + 1) * _depth * _number,
    },
)
