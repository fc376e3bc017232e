"""The inputs of whatever is built on splits, with the kinds of data that test a search for them."""

from dataclasses import replace
from typing import Any

import numpy as np

from mlcanon.spec.catalogue import fitting
from mlcanon.spec.language.domains import positions, whole
from mlcanon.spec.language.draw import Draw, Numbers, Shape
from mlcanon.spec.language.variables import Scalar, Variable


def _points(draw: Draw, shape: Shape) -> Numbers:
    """Between adjacent floats, the lower one is the only threshold."""
    if "adjacent_floats" in draw.traits:
        levels = draw.integer(2, 4)
        return 1 + draw.fill(shape, lambda: draw.integer(1, levels)) * 2.0**-draw.depth
    return positions.draw(draw, shape)


def _data(draw: Draw, shape: Shape) -> Numbers:
    """One feature in three takes only two or three values, as a category does."""
    table = _points(draw, shape)
    for column in table.T:
        if "adjacent_floats" not in draw.traits and draw.integer(0, 2) == 0:
            levels = column[: draw.integer(2, 3)].tolist()
            column[:] = [draw.pick(levels) for _ in column]
    return table


query = fitting.query.within(replace(fitting.query.domain, draw=_points))


def rows(*traits: str) -> Variable:
    """X, for cases with these traits too. "checkerboard" needs the builder of that name."""
    every = positions.traits | {"adjacent_floats", *traits}
    return fitting.X.within(replace(positions, draw=_data, traits=every))


def checkerboard(values: dict[str, Any], draw: Draw) -> None:
    """A square whose opposite corners share a target, so that no first split gains."""
    if "checkerboard" in draw.traits:
        corners = np.array(draw.shuffled([(0, 0), (0, 1), (1, 0), (1, 1)]))
        values["X"] = values["X"][0] + corners * draw.number(0.5, 2)
        values["y"] = np.where(corners.sum(axis=1) == 1, values["y"].min(), values["y"].max())


def max_depth(most_drawn: int) -> Variable:
    """A depth of 0 is hard, since many libraries refuse it."""
    depths = whole(0, drawn=(1, most_drawn))

    def depth(draw: Draw, shape: Shape) -> Numbers:
        return depths.draw(draw, shape) * ("domain_edge" not in draw.traits)

    domain = replace(depths, draw=depth, traits=frozenset({"domain_edge"}))
    return Scalar("max_depth", domain=domain)
