"""Starts that leave a cluster empty, or that take many steps."""

from typing import Any

import numpy as np

from mlcanon.conformance.families import Builders, Filters, Ladders
from mlcanon.conformance.families.knn.cases import add_twins
from mlcanon.conformance.families.moment_ladders import by_group, ladder
from mlcanon.spec.language.domains import reals
from mlcanon.spec.language.draw import Draw, Numbers
from mlcanon.spec.language.values import Values

# How far a remote row lies, as a multiple of the others' range.
_REMOTE = 64


def _remote_pair(rows: Numbers) -> Numbers:
    """Two far points on a line through two rows, so constant and collinear columns stay so.

    They lie on opposite sides, so that code which centres the data loses no digits by it.
    """
    steps = rows - rows[0]
    longest = steps[np.abs(steps).max(axis=1).argmax()]
    return np.asarray(rows[0] + np.outer([-_REMOTE, _REMOTE], longest))


def _choose_start(values: dict[str, Any], draw: Draw) -> None:
    """A start that lies anywhere often leaves a cluster empty, and one at an edge takes many steps.

    Beside remote rows with centres of their own, those steps are small for the data's variance.
    """
    rows, count = values["X"], len(values["centers"])
    place = draw.pick(["anywhere", "anywhere", "rows", "edge", "edge"])
    if place == "rows" and count <= len(rows):
        values["centers"] = np.array(draw.shuffled(rows)[:count])
    elif place == "edge":
        roomy = len(rows) >= max(2 * count, rows.shape[1]) and "sample_weight" not in values
        remote = _remote_pair(rows) if roomy else rows[:0]
        values["X"] = np.vstack([rows, remote])
        values["centers"] = np.array(draw.shuffled([*np.unique(rows, axis=0)[:count], *remote]))


def _set_apart(values: dict[str, Any], draw: Draw) -> None:
    """Clusters overlap only a little, and each has a start, so a run ends in dozens of steps."""
    count, columns = values["centers"].shape
    places = reals.draw(draw, (count, columns)) * min(1, 3 / columns**0.5)
    values["centers"] += places
    for rows in values["X"], values["query"]:
        rows += places[draw.fill((len(rows),), lambda: draw.integer(0, count - 1))]
    if "sample_weight" in values and "many_classes" not in draw.traits:
        values["sample_weight"][6::7] = 0
    if "many_classes" in draw.traits and count > 3:
        # Off to one side, a cluster loses both its rows to its neighbours in the second step.
        for rows, along in (values["X"], [-13, -10, 10, 13]), (values["centers"], [-22, 0, 22]):
            rows[: len(along)] = 0
            rows[: len(along), 0], rows[: len(along), 1] = along, 64


def _creep(values: dict[str, Any], draw: Draw) -> None:
    """Rows on a line, in opposite pairs. Each step of Lloyd's algorithm moves one of them.

    While the outer r on one side are a cluster, the next lies just within the means' midpoint.
    """
    rows, places, total = draw.sizes["n"], [1.0], 1.0
    for r in range(1, rows // 2):
        places.append(total / 2 * (1 / r - 1 / (rows - r)) * (1 + 1 / (8 * r + 8)))
        total += places[-1]
    line = draw.fill((draw.sizes["d"],), lambda: draw.number(1, 4))
    values["X"] = np.outer(draw.shuffled([*places, *(-place for place in places)]), line)
    values["centers"] = np.outer([1, -1 / (rows - 1)], line)
    if "sample_weight" in values:
        values["sample_weight"][:] = 2


def _build(values: dict[str, Any], draw: Draw) -> None:
    if "many_steps" in draw.traits:
        _creep(values, draw)
    else:
        (_set_apart if "large" in draw.traits else _choose_start)(values, draw)


def _close_calls(values: dict[str, Any], draw: Draw) -> None:
    if not draw.traits.isdisjoint({"many_classes", "many_columns"}):
        add_twins(values["centers"], draw)


def _enough_points(values: Values) -> bool:
    """Libraries may refuse equal centres, or more clusters than there are distinct rows."""
    first = np.flatnonzero(values["sample_weight"])[: 100 * values["clusters"]]
    points = values["X"][first], values["centers"]
    return all(len(np.unique(rows, axis=0)) >= values["clusters"] for rows in points)


BUILD: Builders = {"kmeans.assign": _close_calls, "kmeans.fit": _build}
SUITS: Filters = {"kmeans.fit": _enough_points}
_CREEPING = ladder(
    "steps", {523: 1}, lambda steps: {"n": 2 * steps, "d": 2, "clusters": 2}, least=3, noun="steps"
)
_CROWDED = ladder("clusters", {259: 1}, lambda count: {"n": 6 * count, "d": 11}, least=2)
LADDERS: Ladders = {
    "kmeans.fit": {**by_group(clusters=5), "many_classes": _CROWDED, "many_steps": _CREEPING}
}
