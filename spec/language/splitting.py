"""The domains of whatever is built on splits, with the data that test a search for them."""

from dataclasses import replace
from functools import partial

from mlcanon.spec.language.domains import Domain, positions, queries, whole
from mlcanon.spec.language.draw import Draw, Numbers, Shape
from mlcanon.spec.language.variables import Scalar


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
            column[:] = draw.fill(column.shape, partial(draw.pick, levels))
    return table


split_rows = replace(positions, draw=_data, traits=positions.traits | {"adjacent_floats"})
split_queries = replace(queries, draw=_points)
min_leaf_rows = Scalar("min_leaf_rows", domain=whole(1, drawn=(1, 3)))
"""A split is allowed only if each side has that many rows of positive weight. 1 is no limit."""


def depths(most_drawn: int) -> Domain:
    """A depth of 0 is hard, since many libraries refuse it."""
    plain = whole(0, drawn=(1, most_drawn))

    def depth(draw: Draw, shape: Shape) -> Numbers:
        return plain.draw(draw, shape) * ("domain_edge" not in draw.traits)

    return replace(plain, draw=depth, traits=frozenset({"domain_edge"}))
