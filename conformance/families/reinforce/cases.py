"""The structure that drawn episodes get."""

from typing import Any

import numpy as np

from mlcanon.conformance.families import Builders
from mlcanon.spec.language.domains import reals
from mlcanon.spec.language.draw import Draw


def _long_episode(values: dict[str, Any], draw: Draw) -> None:
    """With so mild a discount that the last reward still counts at the first step."""
    if "large_exponents" in draw.traits:
        values["rewards"] = reals.draw(draw, (draw.integer(56, 64),))
        values["gamma"] = np.array(draw.number(60 / 64, 63 / 64, 1 / 64))


BUILD: Builders = {"reinforce.returns": _long_episode}
