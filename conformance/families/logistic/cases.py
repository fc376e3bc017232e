"""The structure that drawn data get, and whether their objective has a minimum."""

from typing import Any

import numpy as np

from mlcanon.conformance.families import Builders, Deciders, Ladders
from mlcanon.conformance.families.ladders import Ladder
from mlcanon.conformance.families.linear import penalised
from mlcanon.spec.language.domains import positive
from mlcanon.spec.language.draw import Draw, Numbers
from mlcanon.spec.language.values import Values
from mlcanon.spec.logistic.problems import minimum_exists


def in_the_tails(values: dict[str, Any], draw: Draw, count: int) -> Numbers:
    """Large log-odds: all low, with labels of 0 that they fit, or else all against their labels."""
    scores = draw.fill((count,), draw.exponent)
    if "y" in values and draw.depth < 0:
        values["y"] = 0 * values["y"]
    return np.asarray(scores * (1 - 2 * values.get("y", 0)))


def _place_the_scores(values: dict[str, Any], draw: Draw) -> None:
    """Keep ordinary scores within ±4. The hard classes then stretch them into the tails."""
    while np.abs((values["X"] * values["beta"]).cumsum(axis=1)[:, -1]).max() > 4:
        values["beta"] = values["beta"] / 2
    if "large_exponents" in draw.traits:
        values["X"][:, 0], values["beta"][0] = in_the_tails(values, draw, len(values["X"])), 1
        if "rate" in values and draw.depth < 0:  # so long a step that a tiny gradient shows
            values["rate"] = np.ldexp(values["rate"], int(1.4 * 2**-draw.depth))


def _make_rare(values: dict[str, Any], draw: Draw) -> None:
    """One class has a single row outside a small group, which the first feature marks."""
    count, small = len(values["y"]), draw.integer(3, 5)
    place = np.array(draw.shuffled(range(count)))
    values["X"][:, 0] = place < small
    last = values["y"].max()
    others = values["y"] % last
    values["y"] = np.where((place > 0) & (place <= small), last, others)
    values["y"] = np.array(draw.shuffled(range(last + 1))[::-1])[values["y"]]
    if "sample_weight" in values:
        values["sample_weight"][place > small] *= 2.0**draw.depth


def _has_minimum(values: Values) -> bool:
    return penalised.has_minimum(values, rising=values["y"] == 1, falling=values["y"] == 0)


def _softmax_case(values: dict[str, Any], draw: Draw) -> None:
    if "many_steps" in draw.traits:
        values["y"] = penalised.nearly_apart(values, draw, values["y"].max() + 1)
    if "large" in draw.traits:
        penalised.weigh_penalties(values, draw)
        return
    if "rare_class" in draw.traits:
        _make_rare(values, draw)
    penalised.harden(values, draw)


def _with_weights_at_size(values: dict[str, Any], draw: Draw) -> None:
    """A penalty that is too weak to steady a solver, or features that repeat."""
    if "many_columns" in draw.traits:
        values["l2"] = values["l2"] / 1024
        usual = {"l1": np.array(0.0), "fit_intercept": np.array(1)}
        values.update({name: usual[name] for name in usual if name in values})
    elif "many_rows" in draw.traits:
        penalised.repeat_columns(values)


def _fit_case(values: dict[str, Any], draw: Draw) -> None:
    _softmax_case(values, draw)
    if "large" not in draw.traits and not _has_minimum(values):
        values["l2"] = positive.draw(draw, ())
    elif "large" in draw.traits and "sample_weight" in values:
        _with_weights_at_size(values, draw)


BUILD: Builders = {
    "logistic.probability": _place_the_scores,
    "logistic.cost": _place_the_scores,
    "logistic.gradient": _place_the_scores,
    "logistic.descent_step": _place_the_scores,
    "logistic.fit": _fit_case,
    "logistic.fit_multinomial": _softmax_case,
}
LADDERS: Ladders = {
    # From some 2²⁴ operations for a Hessian on, solvers take a sample's or none. A sample needs
    # several rows for each feature.
    "logistic.fit": {
        **penalised.ladders(columns=17),
        "many_columns": Ladder(
            "d",
            {131: 2, 259: 1},
            lambda d: {"n": 4 * d + 5, "m": 83},
            least=2,
            queries_repeat_rows=False,
        ),
    },
    "logistic.fit_multinomial": {
        **penalised.ladders(columns=3, widest=131, K=3),
        "many_classes": Ladder(
            "K",
            {19: 1, 259: 1},
            lambda K: {"n": 5 * K, "d": 2, "m": 83},
            least=2,
            queries_repeat_rows=False,
        ),
    },
}
REQUIRES: Deciders = {minimum_exists: _has_minimum}
