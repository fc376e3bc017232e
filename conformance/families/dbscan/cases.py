"""Long chains, rows that two clusters reach, and a radius at which only some rows are cores."""

from functools import partial
from typing import Any

import numpy as np

from mlcanon.conformance.families import Builders, Ladders
from mlcanon.conformance.families.knn.cases import part_clusters
from mlcanon.conformance.families.ladders import Ladder
from mlcanon.spec.language.draw import Draw
from mlcanon.spec.language.values import Array

# The input classes that give the rows no structure of their own.
_UNSHAPED = {"plain", "one_feature", "several_features", "tall", "uneven_weights", "zero_weights"}
# In radii. At min_points = 4, the middle row is on the border of both sides.
_BRIDGE = [-1.75, -1.5, -0.875, 0, 0.75, 1.25, 1.5]


def _distances(Z: Array, X: Array, values: dict[str, Any]) -> Array:
    """Under cosine, a row of zeros is at 1 from every row."""
    distance = values.get("distance")
    if distance == "cosine":
        lengths = np.outer(*(np.hypot.reduce(rows, axis=1, initial=0) for rows in (Z, X)))
        return np.asarray(1 - (Z[:, None] * X).sum(axis=2) / np.where(lengths, lengths, 1))
    if distance == "manhattan":
        return np.asarray(np.abs(Z[:, None] - X).sum(axis=2))
    return np.asarray(np.sqrt(((Z[:, None] - X) ** 2).sum(axis=2)))


def _line_up(values: dict[str, Any], draw: Draw) -> None:
    """Along one feature and in any order, with many rows just a radius apart."""
    X = values["X"]
    places = _BRIDGE[:] if len(X) >= len(_BRIDGE) and draw.integer(0, 1) else [0.0]
    values.update(radius=np.array(1.0), min_points=np.array(4 if places[0] else draw.integer(2, 3)))
    while len(places) < len(X):
        places.append(places[-1] + draw.pick([0.5, 0.75, 0.75, 1, 1, 1.25]))
    X[:] = X[0]
    X[:, draw.integer(0, X.shape[1] - 1)] += draw.shuffled(places)


def _choose_radius(values: dict[str, Any], draw: Draw) -> None:
    """One row then has just enough neighbours. Where it can be, the last is at the very radius."""
    X = values["X"]
    place = min(max(values["min_points"] - 1, 1), len(X) - 1)
    reaches = np.sort(_distances(X, X, values))[:, place]
    radii = np.maximum(np.ceil(8 * reaches), 1) / 8
    values["radius"] = np.array(draw.pick([*radii[radii == reaches]] * len(X) + [*radii]))


def _scatter(values: dict[str, Any], draw: Draw) -> None:
    """Near a plane, with one crowd, and a radius at which winding clusters lie among noise.

    On a line, over half the rows form one chain, which is over a hundred links long at the top.
    """
    X, least = values["X"], int(values["min_points"]) + 3
    n, d = X.shape
    if "many_classes" in draw.traits:
        X += 16 * np.transpose(np.divmod(np.arange(n) % draw.sizes["clusters"], 19))
    else:
        X[: n // 12] = X[0] + X[: n // 12] / 128
    slopes = draw.fill((2, d), lambda: draw.number(-1, 1)) / 2 ** (d.bit_length() // 2)
    if d > 2:
        X[:, 2:] = X[:, 2:] / 2 ** (3 + d.bit_length() // 2) + X[:, :1] * slopes[0, 2:]
        X[:, 2:] += X[:, 1:2] * slopes[1, 2:]
    if "sample_weight" in values:
        values["sample_weight"] = values["sample_weight"] / 2
    chain = X[n // 12 : 2 * n // 3 if d == 1 else 0]
    chain[:] = 8
    apart = np.vstack([_distances(row[None], X, values) for row in X[-32:]])
    reaches = np.sort(np.partition(apart, min(least, n) - 1)[:, min(least, n) - 1])
    radius = reaches[len(reaches) // 2]
    chain += np.arange(len(chain))[:, None] * radius / least
    radius *= 33 / 32
    if "many_rows" in draw.traits and "sample_weight" in values:
        # On a grid, whole boxes of rows lie at the very radius.
        step = np.ldexp(1.0, np.frexp(radius)[1] - 2)
        X[:], radius = np.round(X / step) * step, np.round(radius / step) * step
    values.update(radius=np.array(radius), min_points=np.array(least))


def _build(values: dict[str, Any], draw: Draw) -> None:
    part_clusters(values, draw)
    if "large" in draw.traits:
        _scatter(values, draw)
    elif draw.traits & _UNSHAPED and draw.integer(0, 2):
        _line_up(values, draw)
    else:
        _choose_radius(values, draw)


_ladder = partial(Ladder, words=({"distance": "euclidean"}, {"distance": "manhattan"}))

BUILD: Builders = {"dbscan.fit": _build}
LADDERS: Ladders = {
    "dbscan.fit": {
        "many_rows": _ladder("n", {301: 2, 4_999: 2}, lambda _: {"d": 2}),
        # Columns in other units would leave no radius that suits them.
        "many_raw_rows": _ladder("n", {301: 1, 2_003: 1}, lambda _: {"d": 1}),
        "many_columns": _ladder("d", {37: 2, 259: 1}, lambda _: {"n": 907}, least=2),
        "many_classes": _ladder(
            "clusters", {19: 1, 331: 1}, lambda count: {"n": 9 * count, "d": 2}, noun="groups"
        ),
    }
}
MOST_ROWS = {"dbscan.fit": 200_000}
