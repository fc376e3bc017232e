"""The structure that drawn data get."""

from dataclasses import replace
from typing import Any

import numpy as np

from mlcanon.conformance.families import Builders, Filters, Ladders
from mlcanon.conformance.families.gboost.rounds import keys_of
from mlcanon.conformance.families.ladders import USUAL_ROWS, Ladder
from mlcanon.conformance.families.logistic.cases import in_the_tails
from mlcanon.conformance.families.tree.cases import checkerboard
from mlcanon.spec.gboost.formulas import classifies
from mlcanon.spec.gboost.newton import LIGHT, regresses
from mlcanon.spec.language.domains import reals
from mlcanon.spec.language.draw import Draw
from mlcanon.spec.language.values import Values

_MOST_POINTS, _ROWS_FOR_A_UNIT = 6, 16
# By large class: the rounds, the depth, and the steps of a unit to which the features are cut, if
# any. Such a feature has under 255 values, so a histogram can be held to the exact search.
_PLANS = {
    "many_rows": (2, 3, 0),
    "many_raw_rows": (2, 3, 8),
    "many_columns": (2, 2, 8),
    "many_classes": (1, 1, 8),
    "many_queries": (2, 3, 0),
    "many_steps": (None, 1, 0),
}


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


def _take(values: dict[str, Any], rows: Any) -> None:
    for name in values.keys() & {"X", "y", "sample_weight"}:
        values[name] = values[name][rows]


def _one_round(values: dict[str, Any], draw: Draw) -> None:
    """One shallow round from a single median. Its kinks leave later rounds open without stages."""
    values["rounds"] = np.array(1)
    values["max_depth"] = np.array(draw.integer(1, 2)) * np.sign(values["max_depth"])
    _take(values, slice((len(values["y"]) - 1) | 1))


def _enlarge(values: dict[str, Any], draw: Draw) -> None:
    """Every level of a tree finds something to gain, and the last feature is needed."""
    kind = next((kind for kind in _PLANS if kind in draw.traits), "many_columns")
    (rounds, depth, steps), X = _PLANS[kind], values["X"]
    values.update(rounds=np.array(rounds or draw.sizes["rounds"]), max_depth=np.array(depth))
    values["rate"] = values["rate"] / (1 if rounds else 16)
    if values["loss"] in ("log_loss", "softmax"):
        X[:, -1] += values["y"] / values["y"].max() * 2
        X[:, 0] += values["y"] % 2 * 2
    else:
        values["y"] = values["y"] / 2 + np.abs(X[:, -1]) + X[:, 0] * X[:, -1] / 2
    if steps:
        values["X"] = np.floor(X * steps) / steps


def _fit(values: dict[str, Any], draw: Draw) -> None:
    if "large" in draw.traits:
        _enlarge(values, draw)
        if classifies(values):  # each point has both labels, and its own for its other rows
            count = len(values["y"])
            point, copy = np.divmod(np.arange(count), count // 5)[::-1]
            values["X"], values["y"] = (
                values["X"][point],
                np.where(copy < 2, copy, values["y"][point]),
            )
    elif classifies(values):
        _overlap(values, draw)
    elif values["loss"] == "absolute_error" and draw.integer(0, 1):
        _one_round(values, draw)


def _hidden_interaction(values: dict[str, Any], draw: Draw) -> None:
    """A checkerboard, and its corners again with the targets of one feature.

    The other feature then gains nothing at the root, and all that is left below it.
    """
    checkerboard(values, draw)
    column, y = draw.pick(list(values["X"].T)), values["y"]
    _take(values, [*range(len(y))] * 2)
    values["y"][len(y) :] = np.where(column > column.min(), y.max(), y.min())
    values["max_depth"] = np.array(2)


def _telling_gaps(values: dict[str, Any], draw: Draw) -> None:
    """At times the rows that lack a feature stand apart, and at times every row lacks one."""
    X, y, query = values["X"], values["y"], values["query"]
    values["max_depth"] = np.maximum(values["max_depth"], 2)
    if draw.integer(0, 1):
        lacks = max(np.isnan(X).T, key=sum)
        last_class = np.where(lacks, y.max(), y * (y < y.max()))
        values["y"] = y + 8 * lacks if regresses(values) else last_class
    elif draw.integer(0, 1):
        values["X"] = np.column_stack([X, np.full(len(X), np.nan)])
        values["query"] = np.column_stack([query, query[:, 0]])


def _large_newton(values: dict[str, Any], draw: Draw) -> None:
    """The limits are the libraries' usual ones, but for a least leaf that grows with the rows."""
    _enlarge(values, draw)
    X = values["X"]
    values["min_child_weight"] = np.array(1e-3)
    if "min_leaf_rows" in values:
        values["min_leaf_rows"] = np.array(1 + len(X) // 256)
    if "missing" in values:
        values["missing"] = np.array(1)
        for table in X, values["query"]:
            table[draw.fill((len(table),), lambda: draw.integer(0, 7)) == 0, -1] = np.nan


def _fit_newton(values: dict[str, Any], draw: Draw) -> None:
    if "large" in draw.traits:
        _large_newton(values, draw)
        return
    if "checkerboard" in draw.traits:
        _hidden_interaction(values, draw)
    if "large_leaves" in draw.traits:  # as LightGBM and scikit-learn have it by default
        values.update(
            min_leaf_rows=np.array(20), l2=np.array(0.0), min_child_weight=np.array(LIGHT)
        )
        if draw.integer(0, 2):
            values.pop("sample_weight", None)
    elif "min_leaf_rows" in values and "zero_weights" in draw.traits and draw.integer(0, 3):
        # The least leaf decides, toward which the rows without weight must not count.
        values.update(min_leaf_rows=np.array(draw.integer(2, 3)), min_child_weight=np.array(LIGHT))
    elif "min_leaf_rows" in values and draw.integer(0, 1):
        values["min_leaf_rows"] = np.array(1)  # a larger one hides what a few rows decide
    if "ties" in draw.traits and regresses(values) and draw.integer(0, 1):
        # Targets that are nearly tied leave splits that gain little.
        values["y"] += draw.fill(values["y"].shape, lambda: draw.integer(0, 1)) * 2.0**-11
        values.update(l2=np.array(0.0), min_child_weight=np.array(0.0), max_depth=np.array(3))
    if "missing" in draw.traits:
        _telling_gaps(values, draw)
    count = len(values["y"])
    # A row of a classification adds at most 1/4 to H, so a few rows could not be split.
    is_light = not regresses(values) and values["min_child_weight"] * _ROWS_FOR_A_UNIT > count
    if is_light and draw.integer(0, 3):
        copies = [3 if "checkerboard" in draw.traits else draw.integer(1, 4) for _ in range(count)]
        _take(values, np.repeat(range(count), copies))


def _classes_overlap(values: Values) -> bool:
    if not classifies(values):
        return True
    kept = (values["X"][(values["sample_weight"] > 0) & (values["y"] == k)] for k in (0, 1))
    zeros, ones = ({*keys_of(points)} for points in kept)
    return zeros == ones


def _step_size(values: dict[str, Any], draw: Draw) -> None:
    """Among many rows, a direction that is drawn by chance has a best step of nearly 0.

    The scores start far back along it, so that a search has to widen its bracket.
    """
    if "large" in draw.traits:
        wanted = 4 * values["y"] - 2 if classifies(values) else values["y"] - values["F"]
        values["h"] = values["h"] / 2 + wanted * draw.pick([-0.5, 0.5])
        values["F"] = values["F"] - 4 * values["h"]


def _one_certain_row(values: dict[str, Any], draw: Draw) -> None:
    """Its class leads by more than an exponential can hold, so it adds next to nothing."""
    if "large_exponents" in draw.traits:
        values["F"][0, values["y"][0]] += 4 * abs(draw.exponent())


BUILD: Builders = {
    "gboost.step_size": _step_size,
    "gboost.softmax_step": _one_certain_row,
    "gboost.loss": _to_extremes,
    "gboost.residuals": _to_extremes,
    "gboost.learner_objective": _to_extremes,
    "gboost.fit": _fit,
    "gboost.fit_newton": _fit_newton,
}
SUITS: Filters = {
    "gboost.step_size": lambda values: bool(values["h"].any()),
    "gboost.fit": _classes_overlap,
}
_SQUARED, _BINARY = ({"loss": "squared_error"},), ({"loss": "log_loss"},)
_OF_A_FIT = {
    "many_rows": Ladder("n", {1_201: 1, USUAL_ROWS: 1}, lambda _: {"d": 2}, _SQUARED),
    # Every loss takes the first rung, and the one that is named goes on.
    "many_raw_rows": Ladder(
        "n", {1_201: 3, USUAL_ROWS: 1}, lambda _: {"d": 2, "K": 3}, ({"loss": "absolute_error"},)
    ),
    "many_columns": Ladder("d", {259: 1}, lambda _: {"n": 301}, _SQUARED, least=2),
    "many_queries": Ladder("m", {4_999: 1}, lambda _: {"n": 53}, _BINARY, least=1),
    "many_steps": Ladder("rounds", {103: 1}, lambda _: {"n": 41}, _SQUARED, least=1, noun="rounds"),
}
_EACH_LOSS = Ladder("n", {301: 3, USUAL_ROWS: 3})
LADDERS: Ladders = {
    "gboost.initial": {"many_rows": _EACH_LOSS},
    "gboost.step_size": {"many_rows": _EACH_LOSS},
    "gboost.fit": _OF_A_FIT,
    "gboost.fit_newton": {
        **_OF_A_FIT,
        "many_raw_rows": replace(_OF_A_FIT["many_raw_rows"], words=_BINARY),
        "many_classes": Ladder(
            "K", {19: 1, 259: 1}, lambda K: {"n": 2 * K, "d": 2}, ({"loss": "softmax"},), least=2
        ),
    },
}
