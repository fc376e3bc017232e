"""Fitting k-means from given centres."""

from typing import Any

import numpy as np
from sympy import Expr, S

from mlcanon.spec.core.conditions import Condition, Test
from mlcanon.spec.core.draw import Draw
from mlcanon.spec.core.entries import Cost, Problem, Variant
from mlcanon.spec.core.fitting import X, labels, query, sample_weight, weights_ignored
from mlcanon.spec.core.nodes import Sum
from mlcanon.spec.core.oracle import Values
from mlcanon.spec.core.symbols import d, i, n, scalar
from mlcanon.spec.core.variables import Matrix, Scalar, Vector
from mlcanon.spec.kmeans.fixed_point import (
    centres_are_means,
    least_square,
    nearest,
    no_worse_than_the_start,
    objective_is,
)
from mlcanon.spec.kmeans.formulas import centers, clusters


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
            "each centre is the weighted mean of its rows; that of an empty cluster is free",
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


def _start_at_rows(values: dict[str, Any], draw: Draw) -> None:
    """Half of the starts are rows. The rest lie anywhere, and often leave a cluster empty."""
    count = len(values["centers"])
    if count <= len(values["X"]) and draw.integer(0, 1):
        values["centers"] = np.array(draw.shuffled(values["X"])[:count])


def _enough_points(values: Values) -> bool:
    """Libraries may refuse equal centres, or more clusters than there are distinct rows."""
    points = values["X"][values["sample_weight"] > 0], values["centers"]
    return all(len(np.unique(rows, axis=0)) >= values["clusters"] for rows in points)


fit = Problem(
    "kmeans.fit",
    "A fixed point of assigning and updating that is no worse than the start",
    inputs=[X, centers, query, sample_weight],
    outputs=[Matrix("centers", clusters, d), Vector("assignment", n), Scalar("objective"), labels],
    conditions=_conditions,
    build=_start_at_rows,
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
