"""Targets that rise, so that there are many pools, and x that are equal, close or sorted."""

from typing import Any

import numpy as np

from mlcanon.conformance.families import Builders, Ladders
from mlcanon.conformance.families.ladders import USUAL_ROWS, Ladder
from mlcanon.spec.language.draw import Draw


def _long_pools(values: dict[str, Any], draw: Draw) -> None:
    """The targets fall over a quarter of the range. In raw units, about three rows share an x.

    At the end they rise with no noise, and one row pools hundreds of those, one after another.
    """
    x = values["x"]
    if "many_raw_rows" in draw.traits:
        x = np.round(x * (steps := 2 ** max(1, len(x).bit_length() - 5))) / steps
    y = np.where(x > 3, 8 * x - 16, values["y"] / 2 + x - 2 * np.clip(x, -1, 1))
    y[x.argmax()] -= len(x) / 1024
    values.update(x=x, y=y)


def _build(values: dict[str, Any], draw: Draw) -> None:
    if "large" in draw.traits:
        _long_pools(values, draw)
        return
    if draw.integer(0, 2) == 0:
        values["x"] = np.round(values["x"])
    if draw.integer(0, 2) == 0:  # for which libraries skip their sort
        values["x"] = np.sort(values["x"])
    values["y"] = values["y"] + draw.pick([0.25, 1, 1, 2]) * values["x"]
    if "adjacent_floats" in draw.traits:
        values["x"] = 1 + np.unique(values["x"], return_inverse=True)[1] * 2.0**-draw.depth


BUILD: Builders = {"isotonic.fit": _build}
LADDERS: Ladders = {
    "isotonic.fit": {"many_rows": Ladder("n", {301: 1, 4_999: 1, USUAL_ROWS: 1})},
}
