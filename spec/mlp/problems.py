"""Training a network from a given start."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sympy import Expr, Symbol

from mlcanon.spec.catalogue.conditions import Condition
from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import X, query
from mlcanon.spec.catalogue.judged import Cost, Requirement, Variant
from mlcanon.spec.language.domains import Domain, positive, whole
from mlcanon.spec.language.draw import Draw, Numbers, Shape
from mlcanon.spec.language.symbols import Extent, d, m, n, size
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import Arrays, Matrix, Scalar
from mlcanon.spec.mlp.comparison import follows
from mlcanon.spec.mlp.descent import Descent, loss
from mlcanon.spec.mlp.formulas import activation
from mlcanon.spec.mlp.rehearsal import rehearse

layers = size("layers", Extent("layers of weights", 1, 4))
outputs = size("outputs", Extent("outputs", 1, 3))


def _width(level: int, count: int) -> Expr:
    if level in (0, count):
        return outputs if level else d
    return size(f"hidden{level}", Extent("hidden units", 1, 3))


_starts = Domain(
    "real; one matrix for each layer, out×in",
    lambda draw, shape: draw.fill(shape, lambda: draw.number(-1.25, 1.25, 0.25)),
)
# Odd multiples of 1/64, which no weighted sum of plain rows cancels.
_offsets = Domain(
    "real; one vector for each layer",
    lambda draw, shape: draw.fill(shape, lambda: draw.number(-0.5, 1) + 1 / 64),
)


def _outcomes(draw: Draw, shape: Shape) -> Numbers:
    """0 or 1, since many libraries take nothing else. Only a hard class smooths them."""
    doubt = 2.0**-draw.depth if "tails" in draw.traits else 0.0
    return draw.fill(shape, lambda: abs(draw.integer(0, 1) - doubt))


_chances = Domain(
    "from 0 to 1 under the log-loss",
    _outcomes,
    lambda value: bool(((value >= 0) & (value <= 1)).all()),
    frozenset({"tails", "large_exponents"}),
)
_rates = replace(positive, draw=lambda draw, _: np.array(draw.number(0.125, 0.5)))

Y = Matrix("Y", n, outputs)
weights = Arrays(
    "weights", layers, lambda at, count: (_width(at + 1, count), _width(at, count)), domain=_starts
)
biases = Arrays("biases", layers, lambda at, count: (_width(at + 1, count),), domain=_offsets)
_OUTPUTS = [weights, biases, Scalar("cost"), Matrix("predictions", m, outputs)]


def _conditions(**settings: bool) -> list[Condition]:
    descent = Descent(**settings)
    statements = [
        "the weights after exactly `steps` steps of W − rate·∂cost/∂W",
        "the biases after the same steps",
        "the mean over rows of ½‖output − y‖², or of the log-loss summed over outputs, after them",
        "the last layer's output after them: a sigmoid under the log-loss, otherwise the identity",
    ]
    return [
        Condition(
            one.name, text, (one.name,), partial(follows, descent, _OUTPUTS[:at], one), sharp=True
        )
        for at, (one, text) in enumerate(zip(_OUTPUTS, statements, strict=True))
    ]


def _off_the_kink(values: Values) -> bool:
    return values["activation"] != "relu" or rehearse(values, values["steps"]).clearance > 0


def _calm(values: dict[str, Any], draw: Draw) -> None:
    """Keep ordinary scores within ±5 throughout. The hard classes stretch them into the tails."""
    while rehearse(values, 0).score > 3:
        values["weights"][-1] = values["weights"][-1] / 2
    while not rehearse(values, int(values["steps"])).score <= 5:
        values["rate"] = values["rate"] / 2


def _build(values: dict[str, Any], draw: Draw) -> None:
    """The last biases take every output into a tail, or to targets that are as large."""
    _calm(values, draw)
    biases = values["biases"]
    if "large_exponents" in draw.traits:
        biases[-1] = biases[-1] + draw.fill(biases[-1].shape, draw.exponent)
        values["Y"] = values["Y"] * (draw.depth > 0)
    if "close_fit" in draw.traits:
        level = draw.fill(biases[-1].shape, lambda: draw.number(1, 4)) * 2.0**draw.depth
        biases[-1], values["Y"] = biases[-1] + level, values["Y"] + level


def _does_not_diverge(values: Values) -> bool:
    course = rehearse(values, values["steps"])
    start = rehearse(values, 0).parameter
    return course.parameter <= max(2**8, 2 * start) and course.score <= 2**48


epochs, parameters, neurons = (Symbol(name, positive=True) for name in ("t", "p", "h"))

fit = Problem(
    "mlp.fit",
    "A multilayer perceptron, by full-batch gradient descent from a given start",
    inputs=[
        X,
        Y.with_traits("close_fit").only(lambda words: words["loss"] == "squared_error"),
        Y.within(_chances).only(lambda words: words["loss"] == "log_loss"),
        weights,
        biases,
        activation,
        loss,
        Scalar("rate", domain=_rates),
        Scalar("steps", domain=whole(0, drawn=(1, 3))),
        query,
    ],
    outputs=_OUTPUTS,
    conditions=_conditions,
    requires=[Requirement("no ReLU input is 0 in any step", _off_the_kink)],
    build=_build,
    suits=_does_not_diverge,
    conventions={
        "sum over rows": Variant({"mean_of_rows": False}),
        "squared error not halved": Variant({"halved": False}),
        "mean over outputs": Variant({"mean_of_outputs": True, "cost_mean_of_outputs": False}),
        "squared error reported per output": Variant({"cost_mean_of_outputs": True}),
    },
    mistakes={
        "one step too few": Variant(inputs=lambda v: {"steps": max(0, v["steps"] - 1)}),
        "cost before the last step": Variant({"cost_lags": True}),
        "biases not trained": Variant({"trains_biases": False}),
        "deltas through the updated weights": Variant({"updates_first": True}),
        "slope taken at the activation": Variant({"slope_at_activation": True}),
    },
    assumptions=[
        "The rows are independent, and there are enough of them for the parameters.",
        "The features are on like scales, since one rate serves every weight.",
        "The cost is not convex, so where descent ends depends on the start.",
    ],
    cost=Cost(
        time=epochs * n * parameters,
        space=parameters + n * neurons,
        prediction=parameters,
        parameters=parameters,
        where="t is the number of steps or epochs, p is mlp.parameter_count, h counts the units",
    ),
    note="`activation` is that of the hidden layers, of which there may be none. Where rounding "
    "could put a ReLU input on the other side of 0, an answer that differs is not judged.",
)
