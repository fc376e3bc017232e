"""Rows that no one origin suits, and now and then as many neighbours as there are rows."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mlcanon.conformance.families import Builders, Ladders
from mlcanon.conformance.families.ladders import USUAL_ROWS, Ladder
from mlcanon.spec.language.draw import Draw, Numbers


def part_clusters(values: dict[str, Any], draw: Draw) -> None:
    """Rows go far off on opposite sides. Centring then loses nothing, and saves no expansion."""
    if "uneven_clusters" in draw.traits:
        for name in values.keys() & {"X", "query"}:
            values[name] += np.resize([1, -1], (len(values[name]), 1)) * 2.0**draw.depth


def add_twins(rows: Numbers, draw: Draw) -> None:
    """The last rows all but repeat the first, so that estimates in float32 cannot order them."""
    first = rows[: len(rows) // 3]
    rows[len(rows) - len(first) :] = (
        first + draw.fill(first.shape, lambda: draw.number(-1, 1)) / 2**21
    )


def ask_near_the_ends(values: dict[str, Any]) -> None:
    """A few queries among many rows would miss those of a last block, or of a last class."""
    X, query = values["X"], values["query"]
    rows = [-1, 0, X[:, 0].argmax(), X[:, 0].argmin(), np.argmax(values.get("y", 0))][: len(query)]
    query[: len(rows)] = X[rows] + query[: len(rows)] / (8 + len(X) // 1024)


def _put_on_a_grid(values: dict[str, Any]) -> None:
    """As ratings and counts are. Whole boxes of rows are then tied for a query's last place."""
    for name in "X", "query":
        values[name] = np.round(values[name])


def _build(values: dict[str, Any], draw: Draw) -> None:
    part_clusters(values, draw)
    if "large" in draw.traits:
        if "many_columns" in draw.traits and "y" not in values:
            add_twins(values["X"], draw)
        ask_near_the_ends(values)
        if (
            "many_rows" in draw.traits
            and values.get("distance") == "manhattan"
            and "y" not in values
        ):
            _put_on_a_grid(values)
        if "many_rows" in draw.traits:  # more votes than a byte counts
            values["k"] = np.array(min(len(values["X"]) // 7, 1_031))
        elif draw.traits.isdisjoint({"many_queries", "many_raw_queries"}):
            values["k"] = values["k"] + 2
    elif draw.integer(0, 15) == 0:
        values["k"] = np.array(len(values["X"]))


def _ladders(*words: dict[str, str]) -> dict[str, Ladder]:
    """The first of the settings is the one that libraries tune most."""
    ladder, every = partial(Ladder, words=words, queries_repeat_rows=False), len(words)
    return {
        # In three features, even a search that is slow to grow a tree has one.
        "many_rows": ladder(
            "n",
            {301: every, 4_999: every, USUAL_ROWS: 1},
            lambda n: _FEW | {"d": 3 + 2 * (n < 999)},
        ),
        "many_raw_rows": ladder("n", {301: 1, USUAL_ROWS: 1}, lambda _: _FEW | {"d": 3}),
        "many_columns": ladder(
            "d", {37: every, 259: 1}, lambda d: {"n": 2 * d + 263, "m": 203}, least=2
        ),
        "many_queries": ladder("m", {301: 1, USUAL_ROWS: 1}, lambda _: {"n": 53, "d": 2}, least=1),
    }


_FEW = {"d": 5, "m": 33}
_SEARCH = _ladders(*({"distance": one} for one in ("euclidean", "manhattan", "cosine")))
_VOTE = {"task": "classification", "weighting": "uniform"}
_FIT = _ladders(_VOTE, {"task": "regression", "weighting": "distance"})

BUILD: Builders = {"knn.search": _build, "knn.fit": _build}
LADDERS: Ladders = {
    "knn.search": {
        **_SEARCH,
        "many_raw_queries": replace(
            _SEARCH["many_queries"], rungs={301: 1, 40_003: 1}, beside=lambda _: {"n": 53, "d": 4}
        ),
    },
    "knn.fit": {
        **_FIT,
        # Along one feature, as a curve is drawn. There the cosine would tie all rows of one sign.
        "many_queries": replace(
            _FIT["many_queries"],
            beside=lambda _: {"n": 53, "d": 1},
            words=({**_VOTE, "distance": "euclidean"}, _VOTE),
        ),
        "many_classes": Ladder(
            "K",
            {19: 1, 259: 1},
            lambda K: _FEW | {"n": 7 * K},
            ({"task": "classification", "weighting": "distance"},),
            least=2,
            queries_repeat_rows=False,
        ),
    },
}
