"""The structure that drawn data get."""

from typing import Any

import numpy as np

from mlcanon.conformance.families import Builders, Ladders
from mlcanon.conformance.families.ladders import USUAL_ROWS, Ladder
from mlcanon.conformance.families.tree.cases import checkerboard, like_a_table
from mlcanon.spec.language.draw import Draw


def _all_but_faultless(values: dict[str, Any], draw: Draw) -> None:
    """A large α comes with so little weight on the wrong rows that the update evens it out."""
    if "large_exponents" in draw.traits:
        doubled = draw.exponent()
        raised = doubled * values["y"] * values["h"] < 0
        shares = np.ldexp(values["weights"], raised * -int(1.4 * abs(doubled)))  # e is about 2^1.4
        values["weights"] = shares / sum(shares.tolist())
        values["alpha"] = np.array(doubled / 2)


def _one_loud_learner(values: dict[str, Any], draw: Draw) -> None:
    """It is right on every row, or else it is wrong on one."""
    if "large_exponents" in draw.traits:
        exponent = draw.exponent()
        values["alphas"] = np.append(abs(exponent), values["alphas"][1:] / 4)
        values["votes"][0] = values["y"]
        values["votes"][0, draw.integer(0, len(values["y"]) - 1)] *= -1 if exponent > 0 else 1


def _large(values: dict[str, Any], draw: Draw) -> None:
    like_a_table(values, draw)
    values["rounds"] = np.array(draw.sizes["rounds"])
    if "many_steps" in draw.traits and "sample_weight" in values:
        # Some rows start where a thousand rounds would leave those that are easy.
        light = values["sample_weight"][::3]
        light[:] = np.ldexp(light, draw.fill(light.shape, lambda: -draw.integer(900, 1_070)))


def _two_classes(values: dict[str, Any], draw: Draw) -> None:
    (_large if "large" in draw.traits else checkerboard)(values, draw)


def _any_classes(values: dict[str, Any], draw: Draw) -> None:
    """In a checkerboard each line holds every class once, so that no stump beats a guess."""
    if "large" in draw.traits:
        _large(values, draw)
    elif "checkerboard" in draw.traits:
        count = draw.integer(2, 4)
        cells = np.array(draw.shuffled(list(np.ndindex(count, count))))
        values["X"] = values["X"][0] + cells * draw.number(0.5, 2)
        values["y"] = cells.sum(axis=1) % count


BUILD: Builders = {
    "adaboost.reweight": _all_but_faultless,
    "adaboost.exponential_loss": _one_loud_learner,
    "adaboost.fit": _two_classes,
    "adaboost.fit_multiclass": _any_classes,
}


_FEW = {"d": 4, "m": 301, "K": 3, "rounds": 3}
# Every training row is a query too, so the queries need no ladder of their own.
_LADDERS: dict[str, Ladder | None] = {
    "many_rows": Ladder("n", {301: 1, USUAL_ROWS: 1}, lambda _: _FEW | {"d": 2}),
    "many_raw_rows": Ladder("n", {4_999: 1}, lambda _: _FEW | {"rounds": 7}),
    "many_columns": Ladder("d", {259: 1}, lambda _: {"n": 101, "rounds": 5}, least=2),
    "many_queries": None,
}
_MANY_ROUNDS = Ladder("rounds", {67: 2}, lambda _: _FEW | {"n": 301}, least=1)
LADDERS: Ladders = {
    "adaboost.fit": {**_LADDERS, "many_steps": _MANY_ROUNDS},
    "adaboost.fit_multiclass": {
        **_LADDERS,
        "many_steps": _MANY_ROUNDS,
        "many_classes": Ladder(
            "K", {521: 1}, lambda K: {"n": 3 * K, "d": 3, "m": 5, "rounds": 7}, least=2
        ),
    },
}
