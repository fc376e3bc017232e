"""Keeps drawn descents calm, and away from ReLU's kink."""

from dataclasses import replace
from math import sqrt
from typing import Any

import numpy as np

from mlcanon.conformance.families import Builders, Deciders, Filters, Ladders
from mlcanon.conformance.families.ladders import USUAL_ROWS, Ladder
from mlcanon.conformance.families.mlp.rehearsal import rehearse
from mlcanon.spec.language.domains import reals
from mlcanon.spec.language.draw import Draw
from mlcanon.spec.language.values import Values
from mlcanon.spec.mlp.problems import off_the_kink


def _is_off_the_kink(values: Values) -> bool:
    return values["activation"] != "relu" or rehearse(values, values["steps"]).clearance > 0


def _calm(values: dict[str, Any], draw: Draw) -> None:
    """Keep ordinary scores within ±5 throughout. The hard classes stretch them into the tails."""
    while rehearse(values, 0).score > 3:
        values["weights"][-1] = values["weights"][-1] / 2
    while not rehearse(values, int(values["steps"])).score <= 5:
        values["rate"] = values["rate"] / 2


def _large(values: dict[str, Any], draw: Draw) -> None:
    """Wide layers stay calm, the targets follow the rows, and a long descent does not settle."""
    X, steps = values["X"], draw.sizes.get("steps", 2)
    widest = max(max(W.shape) for W in values["weights"])
    values["weights"] = [W / sqrt(W.shape[1]) for W in values["weights"]]
    values.update(steps=np.array(steps), rate=values["rate"] / max(widest / 2, steps / 8))
    if values["loss"] == "log_loss":
        values["Y"] = 1.0 * (X[:, :1] + 4 * values["Y"] > 2)
    else:
        values["Y"] = (values["Y"] + np.abs(X[:, :1]) + X[:, -1:]) / 2


def _build(values: dict[str, Any], draw: Draw) -> None:
    """The last biases take every output into a tail, or to targets that are as large."""
    (_large if "large" in draw.traits else _calm)(values, draw)
    biases = values["biases"]
    if "large_exponents" in draw.traits:
        biases[-1] = biases[-1] + draw.fill(biases[-1].shape, draw.exponent)
        values["Y"] = values["Y"] * (draw.depth > 0)
    if "close_fit" in draw.traits:
        level = draw.fill(biases[-1].shape, lambda: draw.number(1, 4)) * 2.0**draw.depth
        biases[-1], values["Y"] = biases[-1] + level, values["Y"] + level


def _close(values: dict[str, Any], draw: Draw) -> None:
    if "close_fit" in draw.traits and values["loss"] == "squared_error":
        shared = reals.draw(draw, values["y"].shape) * 2.0**draw.depth
        values.update(y=values["y"] + shared, z=values["z"] + shared)


def _long_memory(values: dict[str, Any], draw: Draw) -> None:
    """With so slow a decay that the first of some 60 gradients still counts."""
    if "large_exponents" in draw.traits:
        values["gradients"] = reals.draw(draw, (draw.integer(56, 64), values["gradients"].shape[1]))
        for name in sorted(values.keys() & {"beta_1", "beta_2", "momentum"}):
            values[name] = np.array(draw.number(60 / 64, 63 / 64, 1 / 64))


def _does_not_diverge(values: Values) -> bool:
    course = rehearse(values, values["steps"])
    start = rehearse(values, 0).parameter
    return course.parameter <= max(2**8, 2 * start) and course.score <= 2**48


def _has_finite_mean(values: Values) -> bool:
    """Beyond this, exp(z) is no float, and no answer is right."""
    return bool(values["loss"] != "poisson" or values["z"].max() < 700)


BUILD: Builders = {
    "mlp.fit": _build,
    "mlp.sample_loss": _close,
    "mlp.loss_delta": _close,
    "mlp.adam_step": _long_memory,
    "mlp.momentum_step": _long_memory,
}
SUITS: Filters = {
    "mlp.fit": _does_not_diverge,
    "mlp.sample_loss": _has_finite_mean,
    "mlp.loss_delta": _has_finite_mean,
}
REQUIRES: Deciders = {off_the_kink: _is_off_the_kink}
_NETWORK = {"layers": 2, "d": 3, "hidden1": 5, "outputs": 2}
_LADDER = Ladder("n", {}, lambda _: _NETWORK, queries_repeat_rows=False, filtered=False)
LADDERS: Ladders = {
    "mlp.parameter_count": {"large_arrays": None},
    "mlp.fit": {
        "many_rows": replace(_LADDER, rungs={4_999: 2, USUAL_ROWS: 1}),
        "many_raw_rows": None,  # one rate cannot serve such features
        "many_columns": None,
        "many_queries": replace(
            _LADDER,
            size="m",
            rungs={4_999: 1},
            beside=lambda _: _NETWORK | {"n": 7, "hidden1": 67, "outputs": 3},
            least=1,
        ),
        "large_arrays": replace(
            _LADDER,
            size="hidden1",
            rungs={19: 1, 259: 1},
            beside=lambda h: {"n": 301, "layers": 3, "d": h + 4, "hidden2": 13, "outputs": h + 2},
            least=2,
            noun="hidden units",
        ),
        "many_steps": replace(
            _LADDER,
            size="steps",
            rungs={211: 1},
            beside=lambda _: {"layers": 2, "n": 3, "d": 1, "hidden1": 2, "outputs": 1},
            least=1,
            noun="steps",
        ),
    },
}
