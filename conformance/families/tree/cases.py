"""The structure that drawn data get."""

from dataclasses import replace
from typing import Any

import numpy as np

from mlcanon.conformance.families import Builders, Ladders
from mlcanon.conformance.families.ladders import USUAL_ROWS, Ladder
from mlcanon.spec.language.draw import Draw
from mlcanon.spec.tree.problems import regresses

_DEEP = 12
# A tree on more rows than this is not grown in full, which would take seconds.
_FULLY_GROWN = 5_000


def checkerboard(values: dict[str, Any], draw: Draw) -> None:
    """A square whose opposite corners share a target, so that no first split gains."""
    if "checkerboard" in draw.traits:
        corners = np.array(draw.shuffled([(0, 0), (0, 1), (1, 0), (1, 1)]))
        values["X"] = values["X"][0] + corners * draw.number(0.5, 2)
        values["y"] = np.where(corners.sum(axis=1) == 1, values["y"].min(), values["y"].max())


def _recorded(table: Any, digits: int) -> Any:
    return np.ldexp(np.round(np.ldexp(table, digits)), -digits)


def like_a_table(values: dict[str, Any], draw: Draw) -> None:
    """For a large case. Some columns are small whole numbers. Of hundreds, the last tells most.

    The numbers have few digits, as measurements do. Among so many, some would else be all but
    equal, and show only what the classes of adjacent floats and of offsets show already.
    """
    y = values["y"]
    if "many_columns" in draw.traits:
        values["X"][:, -1] += 3 * (y > y.min() / 2 + y.max() / 2)
    if y.dtype.kind == "f":
        values["y"] = _recorded(y, 9)
    for name in values.keys() & {"X", "query"}:
        values[name] = _recorded(values[name], 14 if "many_raw_rows" in draw.traits else 18)
        values[name][:, 2:-1:5] = np.round(values[name][:, 2:-1:5] * 2)


def _large(values: dict[str, Any], draw: Draw) -> None:
    """Two columns have gaps, and in one of them the gaps tell of the target."""
    like_a_table(values, draw)
    if "min_leaf_rows" in values:
        values["min_leaf_rows"] = np.array(draw.integer(2, 4 + len(values["y"]) // 2_000))
    if "missing" in values:
        values["missing"] = np.array(1)
        for name in sorted(values.keys() & {"X", "query"}):
            table = values[name][:, :2]
            lots = draw.fill(table.shape, lambda: draw.integer(0, 15))
            if name == "X":
                lots[:, 0] //= 1 + 3 * (values["y"] >= np.median(values["y"]))
            table[lots == 0] = np.nan


def _targets(values: dict[str, Any], draw: Draw) -> None:
    """At times one split fits a regression exactly, as it does separated classes."""
    if "large" in draw.traits:
        _large(values, draw)
        return
    if "close_fit" in draw.traits:  # one split leaves next to nothing for the others
        column = draw.pick(list(values["X"].T))
        values["y"] = values["y"] + (column > column.min()) * 2.0**draw.depth
    elif regresses(values) and "missing" not in draw.traits and draw.integer(0, 7) == 0:
        column = draw.pick(list(values["X"].T))
        values["y"] = np.where(column <= np.median(column), *values["y"][:2])
    checkerboard(values, draw)
    # A least leaf would hide the splits that set a few light or missing rows apart.
    if "min_leaf_rows" in values and draw.traits & {"tails", "missing"} and draw.integer(0, 2):
        values["min_leaf_rows"] = np.array(1)


def _one_split(values: dict[str, Any], draw: Draw) -> None:
    """In a large tree the first column tells most, and so here it is the last."""
    _targets(values, draw)
    if "large" in draw.traits and "many_columns" not in draw.traits:
        values["X"] = values["X"][:, ::-1].copy()


def _widen(values: dict[str, Any], draw: Draw) -> None:
    """Add each column again, shuffled: what a search keeps of one's gaps may leak to the next."""
    for name in "X", "query":
        again = [draw.shuffled(column) for column in values[name].T.tolist()]
        values[name] = np.hstack([values[name], np.transpose(again)])


def _tree(values: dict[str, Any], draw: Draw) -> None:
    """Some large trees grow deep. So do those with very light rows, which are split off last."""
    _targets(values, draw)
    if "large" in draw.traits:
        shallow = 5 if "many_raw_rows" in draw.traits else 14
        values["max_depth"] = np.array(48 if len(values["X"]) <= _FULLY_GROWN else shallow)
    elif "tails" in draw.traits or (len(values["X"]) >= 20 and draw.integer(0, 1)):
        values["max_depth"] = np.array(_DEEP)
    elif "missing" in draw.traits:
        _widen(values, draw)
        values["max_depth"] = values["max_depth"] + 1


BUILD: Builders = {"tree.best_split": _one_split, "tree.fit": _tree}


def _first(*criteria: str) -> tuple[dict[str, str], ...]:
    return tuple({"criterion": one} for one in criteria)


def _ladders(width: int, rows: dict[int, int], raw_rows: dict[int, int]) -> dict[str, Ladder]:
    usual = _first("squared_error", "gini", "gain_ratio", "misclassification", "entropy")
    for_classes = _first("gini", "entropy", "squared_error")
    return {
        "many_rows": Ladder("n", rows, lambda _: {"d": width, "m": 301}, usual),
        "many_raw_rows": Ladder("n", raw_rows, lambda _: {"d": 4, "m": 301, "K": 3}, for_classes),
        "many_columns": Ladder("d", {259: 1}, lambda _: {"n": 151}, usual, least=2),
        "many_classes": Ladder(
            "K", {19: 2, 259: 1}, lambda K: {"n": 5 * K, "d": 3}, for_classes, least=2
        ),
    }


_OF_A_SPLIT = _ladders(9, {301: 5, 4_999: 5, USUAL_ROWS: 1}, {301: 3, 4_999: 3})
# The targets have a step, which a sample of the rows finds as well as all of them do.
_SMOOTH = replace(_OF_A_SPLIT["many_rows"], words=_first("gini", "squared_error"))
LADDERS: Ladders = {
    "tree.best_split": {**_OF_A_SPLIT, "many_rows": _SMOOTH},
    "tree.fit": {
        **_ladders(5, {301: 5, 2_003: 3, USUAL_ROWS: 1}, {301: 3, USUAL_ROWS: 1}),
        "many_queries": None,  # every training row is a query too
    },
}
