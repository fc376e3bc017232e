"""The structure that drawn values and processes get."""

from itertools import pairwise
from typing import Any

import numpy as np

from mlcanon.conformance.families import Builders, Ladders
from mlcanon.conformance.families.ladders import Ladder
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
    is_long = "large" in draw.traits  # then no state but the last is worth a toll to stay in
    values["rewards"] = -np.abs(values["rewards"]) / (2048 if is_long else 16)
    values["rewards"][order[-1]] += 4
    toll = 0.25 if is_long else draw.pick([0.25, 4])
    for state, following in pairwise(order):
        onward = draw.integer(0, draw.sizes["A"] - 1)
        values["transition"][state, onward] = stay[following]
        values["rewards"][state, onward] -= toll


def _likely_moves(values: dict[str, Any], draw: Draw) -> None:
    """Where all of many states were about as likely to follow, the future would decide nothing."""
    count = draw.sizes["S"]
    likeliest = draw.fill(values["rewards"].shape, lambda: draw.integer(0, count - 1))
    values["transition"] = (values["transition"] + 7 * np.eye(count)[likeliest]) / 8


def _with_structure(values: dict[str, Any], draw: Draw) -> None:
    if "large" in draw.traits:
        values["gamma"] = np.array(63 / 64)
        (_corridor if "many_steps" in draw.traits else _likely_moves)(values, draw)
    elif draw.integer(0, 2) == 0:
        _corridor(values, draw)
    if "ties" in draw.traits:
        _twin_actions(values, draw)


BUILD: Builders = {
    "qlearning.epsilon_greedy": _tie_at_the_top,
    "qlearning.optimal_values": _with_structure,
}
# A table has a cell for every few moves, so that it still shows the first of them at the end.
MANY_MOVES = Ladder("T", {301: 1, 4_999: 1}, lambda T: {"S": T // 16 + 2, "A": 3})
MANY_ACTIONS = Ladder("A", {301: 1}, lambda _: {"S": 5, "T": 75}, least=2)
MOST_MOVES = 20_000
LADDERS: Ladders = {
    "qlearning.fit": {"many_steps": MANY_MOVES, "large_arrays": MANY_ACTIONS},
    "qlearning.optimal_values": {
        "large_arrays": Ladder("S", {37: 1, 259: 1}, lambda _: {"A": 3}, least=2),
        "many_steps": Ladder("S", {131: 1}, lambda _: {"A": 2}, least=2),
    },
}
MOST_ROWS = {"qlearning.fit": MOST_MOVES}
