"""Images of shapes and signs that chance would seldom give."""

from functools import partial
from math import isqrt
from typing import Any

import numpy as np

from mlcanon.conformance.families import Builders, Ladders
from mlcanon.conformance.families.ladders import USUAL_ROWS, Ladder
from mlcanon.spec.cnn.problems import upstream
from mlcanon.spec.language.draw import Draw


def _sometimes_thin(name: str, values: dict[str, Any], draw: Draw) -> None:
    """Cut one image in three down to a strip, which a filter may overhang on both sides."""
    if "large" not in draw.traits and draw.integer(0, 2) == 0:
        values[name] = values[name].take(range(draw.integer(1, 2)), axis=draw.integer(0, 1))


def _thin_with_upstream(values: dict[str, Any], draw: Draw) -> None:
    _sometimes_thin("X", values, draw)
    sizes = {**draw.sizes, **{name: int(values[name]) for name in ("stride", "padding")}}
    sizes["height"], sizes["width"] = values["X"].shape[:2]
    rows, columns, _ = upstream.lengths(sizes)
    values["upstream"] = values["upstream"][:rows, :columns]


def _sometimes_negative(values: dict[str, Any], draw: Draw) -> None:
    """By chance alone, few windows would have a maximum below 0."""
    if "large" in draw.traits:  # with ties, as after a ReLU
        values["X"] = np.maximum(values["X"], 0) - 1
    elif draw.integer(0, 2) == 0:
        values["X"] = values["X"] - 4


BUILD: Builders = {
    "cnn.convolve": partial(_sometimes_thin, "f"),
    "cnn.layer": partial(_sometimes_thin, "X"),
    "cnn.backward": _thin_with_upstream,
    "cnn.max_pool": _sometimes_negative,
    "cnn.max_pool_backward": _sometimes_negative,
}


def _image(pixels: int) -> dict[str, int]:
    side = isqrt(pixels)
    return {"height": side - 1, "width": side + 1, "filter_height": 3, "filter_width": 2}


_PIXELS = Ladder(
    "n",
    {4_999: 1, USUAL_ROWS: 1},
    lambda n: _image(n) | {"channels": 4, "filters": 2},
    least=16,
    noun="pixels",
)
_CHANNELS = Ladder("channels", {19: 1, 259: 1}, lambda c: _image(64) | {"filters": c + 2}, least=1)
# Libraries convolve by Fourier transforms once the filter is large.
_FILTER = Ladder(
    "filter_width", {19: 1}, lambda w: _image(4 * w * w) | {"filter_height": w // 2 + 2}, least=1
)
LADDERS: Ladders = {
    "cnn.convolve": {"many_rows": _PIXELS, "large_arrays": _FILTER},
    **{
        id: {"many_rows": _PIXELS, "large_arrays": _CHANNELS}
        for id in ("cnn.layer", "cnn.backward", "cnn.max_pool", "cnn.max_pool_backward")
    },
}
