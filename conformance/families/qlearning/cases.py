"""The structure that drawn values and processes get."""

from itertools import pairwise
from typing import Any

import numpy as np

from mlcanon.conformance.families import Builders
from mlcanon.conformance.families.qlearning.optimal import best_policy
from mlcanon.spec.language.draw import Draw


def _tie_at_the_top(values: dict[str, Any], draw: Draw) -> None:
    if "ties" in draw.traits:
        for position in draw.shuffled(range(len(values["q"])))[:2]:
            values["q"][position] = values["q"].max()


def _twin_actions(values: dict[str, Any], draw: Draw) -> None:
    """Give some states a second best action."""
    for state, best in enumerate(best_policy({**values, **draw.sizes})):
        other = draw.integer(0, draw.sizes["A"] - 1)
        for name in ("transition", "rewards"):
            values[name][state, other] = values[name][state, best]


def _corridor(values: dict[str, Any], draw: Draw) -> None:
    """Put a prize at the end of a row of states, in each of which the costliest action leads on.

    Among random moves the first guess is nearly always one improvement from the best policy. Here
    word of the prize travels one state at a time, and a high toll takes many sweeps to repay.
    """
    stay, order = np.eye(draw.sizes["S"]), draw.shuffled(range(draw.sizes["S"]))
    values["transition"][:] = stay[:, None]
    values["rewards"] = -np.abs(values["rewards"]) / 16
    values["rewards"][order[-1]] += 4
    toll = draw.pick([0.25, 4])
    for state, following in pairwise(order):
        onward = draw.integer(0, draw.sizes["A"] - 1)
        values["transition"][state, onward] = stay[following]
        values["rewards"][state, onward] -= toll


def _with_structure(values: dict[str, Any], draw: Draw) -> None:
    if draw.integer(0, 2) == 0:
        _corridor(values, draw)
    if "ties" in draw.traits:
        _twin_actions(values, draw)


BUILD: Builders = {
    "qlearning.epsilon_greedy": _tie_at_the_top,
    "qlearning.optimal_values": _with_structure,
}
