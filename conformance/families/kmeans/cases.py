"""Starts that leave a cluster empty, or that take many steps."""

from typing import Any

import numpy as np

from mlcanon.conformance.families import Builders, Filters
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


def _enough_points(values: Values) -> bool:
    """Libraries may refuse equal centres, or more clusters than there are distinct rows."""
    points = values["X"][values["sample_weight"] > 0], values["centers"]
    return all(len(np.unique(rows, axis=0)) >= values["clusters"] for rows in points)


BUILD: Builders = {"kmeans.fit": _choose_start}
SUITS: Filters = {"kmeans.fit": _enough_points}
