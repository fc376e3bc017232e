"""The structure that drawn episodes get."""

from typing import Any

import numpy as np

from mlcanon.conformance.families import Builders, Ladders
from mlcanon.conformance.families.ladders import Ladder
from mlcanon.conformance.families.qlearning.cases import MANY_ACTIONS, MANY_MOVES, MOST_MOVES
from mlcanon.spec.language.domains import reals
from mlcanon.spec.language.draw import Draw


def _long_episode(values: dict[str, Any], draw: Draw) -> None:
    """With so mild a discount that the last reward still counts at the first step."""
    if "large" in draw.traits:
        values["gamma"] = np.array(255 / 256)
    elif "large_exponents" in draw.traits:
        values["rewards"] = reals.draw(draw, (draw.integer(56, 64),))
        values["gamma"] = np.array(draw.number(60 / 64, 63 / 64, 1 / 64))


def _far_sighted(values: dict[str, Any], draw: Draw) -> None:
    """A reward counts for hundreds of steps, and the steps are short enough for such returns."""
    if "large" in draw.traits:
        values.update(gamma=np.array(255 / 256), rate=values["rate"] / 16)


BUILD: Builders = {"reinforce.fit": _far_sighted, "reinforce.returns": _long_episode}
_STATES = Ladder("S", {37: 1, 259: 1}, lambda _: {"A": 3}, least=2)
LADDERS: Ladders = {
    **{
        f"reinforce.{name}": {"large_arrays": _STATES}
        for name in ("action_values", "objective", "policy_gradient")
    },
    "reinforce.returns": {"large_arrays": None, "many_steps": Ladder("T", {301: 1, 1_031: 1})},
    "reinforce.fit": {"many_steps": MANY_MOVES, "large_arrays": MANY_ACTIONS},
}
MOST_ROWS = {"reinforce.fit": MOST_MOVES}
