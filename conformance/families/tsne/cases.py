"""Clustered data, and a perplexity that a search can reach."""

import math
from typing import Any

import numpy as np

from mlcanon.conformance.families import Builders, Deciders, Filters, Ladders
from mlcanon.conformance.families.ladders import Ladder
from mlcanon.conformance.families.tsne.search import rows_of
from mlcanon.spec.language.domains import positions
from mlcanon.spec.language.draw import Draw
from mlcanon.spec.language.values import Array, Values
from mlcanon.spec.tsne.problems import attainable

# Perplexities are drawn on this grid, and stay this far inside their range.
_STEP = 0.125
# In an ordinary case the nearest neighbour's weight is at least e⁻³⁰, which float32 can hold.
_ORDINARY_EXPONENT = 30
_NEARLY_TIED = 2.0**-10
# With these traits one cluster is 2^depth times as wide as another.
_UNEVEN, _ORDINARY_DEPTH = frozenset({"unbalanced", "uneven_clusters"}), 6


def _is_attainable(values: Values) -> bool:
    wanted = values["perplexity"]
    return bool(1 < wanted < values["n"] - 1 and rows_of(values["X"]).ties.max() < wanted)


def _suits(values: Values) -> bool:
    """No search has to part neighbours whose distances rounding may merge."""
    rows = rows_of(values["X"])
    close = (rows.gaps <= _NEARLY_TIED * rows.nearest[:, None]).sum(axis=1)
    return bool(close.max() + _STEP <= values["perplexity"] <= values["n"] - 1 - _STEP)


def _choose_perplexity(values: dict[str, Any], draw: Draw, cluster: float = math.inf) -> None:
    """Below the size of a cluster, if that can be had."""
    rows, others = rows_of(values["X"]), len(values["X"]) - 1
    if "domain_edge" in draw.traits:
        values["perplexity"] = np.array(rows.ties.max() + _STEP)
        return
    steepest = _ORDINARY_EXPONENT / np.maximum(rows.nearest, 1e-200)
    # The margin keeps a last bit of exp from deciding the case.
    low = _STEP * (math.floor(rows.perplexities(steepest).max() / _STEP + 1e-6) + 1)
    high = cluster - 1 if low <= cluster - 1 < others else others - 2 * _STEP
    if cluster > others and draw.integer(0, 1):
        high = min(high, low + 1)  # in practice it is far below n
    values["perplexity"] = np.array(draw.number(low, max(low, high), _STEP))


def _usual_perplexity(values: dict[str, Any], draw: Draw, cluster: int) -> None:
    values["perplexity"] = np.array(min(draw.number(10, 50), 1 + cluster / 4))


def _build_search(values: dict[str, Any], draw: Draw) -> None:
    """A small, sparse cluster beside a dense one needs bandwidths of another order."""
    if "large" in draw.traits:
        _usual_perplexity(values, draw, len(values["X"]))
        return
    if draw.traits.isdisjoint(_UNEVEN):
        _choose_perplexity(values, draw)
        return
    sparse = positions.draw(draw, (draw.integer(4, 6), values["X"].shape[1]))
    data = np.vstack([values["X"], (sparse + 32) * 2.0 ** (draw.depth or _ORDINARY_DEPTH)])
    values["X"] = data[draw.shuffled(range(len(data)))]
    _choose_perplexity(values, draw, len(sparse))


def _clusters(data: Array) -> tuple[Array, int]:
    """The rows in clusters along their widest direction, and the least cluster's size.

    Rows move only within their own span, so constant and collinear columns stay so.
    """
    if len(data) < 8:
        data = np.vstack([data, 2 * data[0] - data])
    count = 3 if len(data) >= 12 else 2
    differences = (data[:, None] - data).reshape(-1, data.shape[1])
    widest = differences[np.argmax([sum(row) for row in (differences**2).tolist()])]
    cluster = np.arange(len(data)) % count
    return (data + 5 * (cluster[:, None] - 1) * widest) / 8, len(data) // count


def _build(values: dict[str, Any], draw: Draw) -> None:
    rows, features = values["X"].shape
    if "large" in draw.traits:  # no cluster is wider than 16 in any feature
        values["X"] = values["X"] / 8 + 8 * (np.arange(rows)[:, None] % 3 - 1)
        values["dimensions"] = np.maximum(values["dimensions"], 2)
        _usual_perplexity(values, draw, rows // 3)
        return
    if values["dimensions"] == 1 or rows <= features:
        _choose_perplexity(values, draw)
        return
    data, least = _clusters(values["X"])
    values["X"] = data[draw.shuffled(range(len(data)))]
    _choose_perplexity(values, draw, least)


BUILD: Builders = {"tsne.bandwidths": _build_search, "tsne.fit": _build}
SUITS: Filters = {"tsne.bandwidths": _suits, "tsne.fit": _suits}
REQUIRES: Deciders = {attainable: _is_attainable}
LADDERS: Ladders = {
    "tsne.bandwidths": {
        "many_rows": Ladder("n", {301: 1, 1_031: 1}, lambda _: {"d": 5}),
        "many_raw_rows": Ladder("n", {301: 1}, lambda _: {"d": 3}),
    },
    # A descent takes hundreds of passes over the pairs. Raw units bear on P alone.
    "tsne.fit": {
        "many_rows": Ladder("n", {151: 1, 523: 1}, lambda _: {"d": 5}),
        "many_raw_rows": None,
        "many_columns": Ladder("d", {67: 1}, lambda _: {"n": 61}, least=2),
    },
}
MOST_ROWS = {"tsne.fit": 3_000}
