"""The backward pass through a convolutional layer."""

from sympy import Expr, floor

from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.judged import Cost, Variant
from mlcanon.spec.catalogue.statement import Statement, equals
from mlcanon.spec.cnn.formulas import (
    W,
    X,
    across,
    b,
    channels,
    down,
    filter_fits,
    filters,
    height,
    inside,
    padded,
    padding,
    places,
    stride,
    tall,
    wide,
    width,
)
from mlcanon.spec.language.nodes import Each, Is, Named, Sum
from mlcanon.spec.language.symbols import i, j, k, r, u, v
from mlcanon.spec.language.variables import Tensor

upstream = Tensor("upstream", down, across, filters)


def _tap(row: Expr, column: Expr, flipped: bool) -> tuple[Expr, Expr]:
    return (tall - 1 - row, wide - 1 - column) if flipped else (row, column)


def _placed() -> Expr:
    """upstream by the last pixel of its window, and 0 where no window ends."""
    top, left = i + padding + 1 - tall, j + padding + 1 - wide
    row, column = floor(top / stride), floor(left / stride)
    is_window = Is(stride * row, top) * Is(stride * column, left)
    element = is_window * inside(row, down) * inside(column, across) * upstream[row, column, k]
    return Named(
        "D", Each(element, (i, 0, height + tall - 2), (j, 0, width + wide - 2), k < filters)
    )


def _by_image(flipped: bool) -> Expr:
    """Pixel i, j meets the filter's element u, v in the window that ends this much further on."""
    term = _placed()[i + tall - 1 - u, j + wide - 1 - v, k] * W[(*_tap(u, v, flipped), r, k)]
    return Each(Sum(term, k < filters, u < tall, v < wide), i < height, j < width, r < channels)


def _by_filters(flipped: bool, divisor: Expr) -> Expr:
    row, column = _tap(u, v, flipped)
    term = upstream[i, j, k] * padded[stride * i + row, stride * j + column, r]
    return Each(Sum(term, *places) / divisor, u < tall, v < wide, r < channels, k < filters)


def _backward(
    flips_for_image: bool = False, flips_for_filters: bool = False, divisor: Expr = 1
) -> Statement:
    by_biases = Each(Sum(upstream[i, j, k], *places) / divisor, k < filters)
    text = "the derivative of Σ upstream·cnn.layer by {}".format
    conditions = [
        equals("X_gradient", text("X"), _by_image(flips_for_image)),
        equals("W_gradient", text("W"), _by_filters(flips_for_filters, divisor)),
        equals("b_gradient", text("b"), by_biases),
    ]
    return Statement(conditions)


_parameters = (tall * wide * channels + 1) * filters

backward = Problem(
    "cnn.backward",
    "The derivatives by a convolutional layer's input, filters and biases",
    inputs=[X, W, b, stride, padding, upstream],
    outputs=[Tensor(f"{one.name}_gradient", *one.shape) for one in (X, W, b)],
    statement=_backward,
    requires=[filter_fits],
    mistakes={
        "filter flipped": Variant({"flips_for_image": True, "flips_for_filters": True}),
        "filter flipped for X alone": Variant({"flips_for_image": True}),
        "mean over positions": Variant({"divisor": down * across}),
    },
    assumptions=[
        "What matters in the input is local.",
        "A pattern means the same wherever it is, so all positions share the filters.",
    ],
    cost=Cost(
        time=height * width * _parameters,
        space=height * width * (channels + filters) + _parameters,
        prediction=height * width * _parameters,
        parameters=_parameters,
        where="the costs are for one image and a stride of 1; a stride s divides the times by s²",
    ),
    note="upstream has the shape of cnn.layer's output, and is the cost's derivative by it.",
)
