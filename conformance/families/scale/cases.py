"""Columns that are constant, though their mean rounds or a row without weight differs."""

from typing import Any

from mlcanon.conformance.families import Builders, Filters
from mlcanon.spec.language.draw import Draw


def _constant(values: dict[str, Any], draw: Draw) -> None:
    X = values["X"]
    column = X[:, draw.integer(0, X.shape[1] - 1)]
    if {"large", "unit_settings"} <= draw.traits:  # the second try, for a target that declines one
        return
    if "full_mantissa" in draw.traits and X.shape[1] > 1:
        column[:] = draw.number(-4, 4)
    if "zero_weights" in draw.traits:
        column[values["sample_weight"] > 0] = draw.number(-4, 4)


BUILD: Builders = {"scale.standard": _constant, "scale.min_max": _constant}
# The divisor n − 1 needs more than one row's worth of weight.
SUITS: Filters = {"scale.standard": lambda v: v["sample_weight"].sum() > 1}
