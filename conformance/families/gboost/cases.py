"""The structure that drawn data get."""

from typing import Any

import numpy as np

from mlcanon.conformance.families import Builders, Filters
from mlcanon.conformance.families.logistic.cases import in_the_tails
from mlcanon.spec.gboost.formulas import classifies
from mlcanon.spec.language.domains import reals
from mlcanon.spec.language.draw import Draw
from mlcanon.spec.language.values import Values

_MOST_POINTS = 6


def _to_extremes(values: dict[str, Any], draw: Draw) -> None:
    """Put log-odds in the tails, or add the same large numbers to the targets and to their fit."""
    count = draw.sizes["n"]
    if "large_exponents" in draw.traits:
        values["F"] = in_the_tails(values, draw, count)
    if "close_fit" in draw.traits:
        shared = reals.draw(draw, (count,)) * 2.0**draw.depth
        values.update({name: values[name] + shared for name in values.keys() - {"loss"}})


def _overlap(values: dict[str, Any], draw: Draw) -> None:
    """Repeat each point with both labels. Then no leaf is pure, and every step is finite."""
    rows, outcomes = [], []
    for row, label in enumerate(values["y"][:_MOST_POINTS]):
        own = [1 - label] + [label] * draw.integer(1, 4)
        rows += [row] * len(own)
        outcomes += own
    values["X"], values["y"] = values["X"][rows], np.array(outcomes)
    if "sample_weight" in values:
        factors = draw.fill((len(rows),), lambda: draw.pick([0.5, 1, 1, 2]))
        values["sample_weight"] = values["sample_weight"][rows] * factors


def _one_round(values: dict[str, Any], draw: Draw) -> None:
    """One shallow round from a single median. Its kinks leave later rounds open without stages."""
    values["rounds"] = np.array(1)
    values["max_depth"] = np.array(draw.integer(1, 2)) * np.sign(values["max_depth"])
    odd = (len(values["y"]) - 1) | 1
    for name in values.keys() & {"X", "y", "sample_weight"}:
        values[name] = values[name][:odd]


def _fit(values: dict[str, Any], draw: Draw) -> None:
    if classifies(values):
        _overlap(values, draw)
    elif values["loss"] == "absolute_error" and draw.integer(0, 1):
        _one_round(values, draw)


def _classes_overlap(values: Values) -> bool:
    if not classifies(values):
        return True
    kept = (values["X"][(values["sample_weight"] > 0) & (values["y"] == k)] for k in (0, 1))
    zeros, ones = ({*map(tuple, points.tolist())} for points in kept)
    return zeros == ones


BUILD: Builders = {
    "gboost.loss": _to_extremes,
    "gboost.residuals": _to_extremes,
    "gboost.learner_objective": _to_extremes,
    "gboost.fit": _fit,
}
SUITS: Filters = {
    "gboost.step_size": lambda values: bool(values["h"].any()),
    "gboost.fit": _classes_overlap,
}
