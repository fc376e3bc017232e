"""Keeps drawn descents calm, and away from ReLU's kink."""

from typing import Any

from mlcanon.conformance.families import Builders, Deciders, Filters
from mlcanon.conformance.families.mlp.rehearsal import rehearse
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


BUILD: Builders = {"mlp.fit": _build}
SUITS: Filters = {"mlp.fit": _does_not_diverge}
REQUIRES: Deciders = {off_the_kink: _is_off_the_kink}
