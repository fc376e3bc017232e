"""Fitting k-means from given centres."""

from typing import Any

import numpy as np
from sympy import Expr, S

from mlcanon.spec.catalogue.conditions import Condition, Test
from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import X, labels, query, sample_weight, weights_ignored
from mlcanon.spec.catalogue.judged import Cost, Variant
from mlcanon.spec.kmeans.fixed_point import (
    centres_are_means,
    least_square,
    nearest,
    no_worse_than_the_start,
    objective_is,
)
from mlcanon.spec.kmeans.formulas import centers, clusters
from mlcanon.spec.language.draw import Draw, Numbers
from mlcanon.spec.language.nodes import Sum
from mlcanon.spec.language.symbols import d, i, n, scalar
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import Matrix, Scalar, Vector

# How far a remote row lies, as a multiple of the others' range.
_REMOTE = 64


def _either_way(
    name: str, statement: str, needs: tuple[str, ...], test: Test, **kind: Any
) -> list[Condition]:
    """A condition that stands on the centres, or without them on the assignment."""
    without = f"{statement}; without centres, they are the means of the assignment"
    others = tuple(dict.fromkeys((*needs, "assignment")))
    return [
        Condition(name, statement, (*needs, "centers"), test, **kind),
        Condition(name, without, others, test, unless=("centers",), **kind),
    ]


def _conditions(weight: Expr = sample_weight[i], divisor: Expr = S.One) -> list[Condition]:
    return [
        Condition(
            "centers",
            "each centre is the weighted mean of its rows; an empty one is any finite point",
            ("centers",),
            centres_are_means,
            also=("assignment",),
            sharp=True,
        ),
        *_either_way(
            "assignment",
            "each row is assigned a nearest centre",
            ("assignment",),
            nearest("assignment"),
            discrete=True,
        ),
        *_either_way(
            "descent", "the centres are no worse than the start", (), no_worse_than_the_start
        ),
        *_either_way(
            "objective",
            "the weighted sum of squared distances to the nearest centres",
            ("objective",),
            objective_is(Sum(weight * least_square, i < n) / divisor),
            sharp=True,
        ),
        *_either_way(
            "labels",
            "a nearest centre of each query",
            ("labels",),
            nearest("labels"),
            discrete=True,
        ),
    ]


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


fit = Problem(
    "kmeans.fit",
    "A fixed point of assigning and updating that is no worse than the start",
    inputs=[X.with_traits("close_fit"), centers, query, sample_weight],
    outputs=[Matrix("centers", clusters, d), Vector("assignment", n), Scalar("objective"), labels],
    conditions=_conditions,
    build=_choose_start,
    suits=_enough_points,
    conventions={"mean objective": Variant({"divisor": Sum(sample_weight[i], i < n)})},
    mistakes={
        "weights ignored": weights_ignored,
        "objective not weighted": Variant({"weight": S.One}),
    },
    assumptions=[
        "Clusters are round, and of like spread.",
        "The features are in comparable units.",
    ],
    cost=Cost(
        time=n * clusters * d * scalar("t"),
        space=n * d + clusters * d,
        prediction=clusters * d,
        parameters=clusters * d,
        where="t is the number of iterations",
    ),
    note="The input `centers` is the start. Any way of breaking ties is right.",
)
