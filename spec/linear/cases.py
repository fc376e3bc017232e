"""The structure that drawn data get before they are fitted."""

from typing import Any

import numpy as np

from mlcanon.spec.catalogue import fitting
from mlcanon.spec.language.domains import targets
from mlcanon.spec.language.draw import Draw

X = fitting.X.with_traits("redundant_column")


def _without_residuals(values: dict[str, Any], draw: Draw) -> None:
    """Residuals widen the allowance by the condition number, and would hide normal equations."""
    slopes = [draw.number(-2, 2, step=0.5) for _ in values["X"][0]]
    level = draw.number(-2, 2, step=0.5)
    values["y"] = np.array([level + sum(row * slopes) for row in values["X"]])


def _redundant_column(values: dict[str, Any], draw: Draw) -> None:
    """The last column is a multiple of the first. The second nearly is, or is nearly constant."""
    close = "full_mantissa" in draw.traits
    for rows in values["X"], values["query"]:
        if close:
            rows[:, -1] = -rows[:, 0]
            rows[:, 1] = rows[:, 0] + rows[:, 1] * 2.0 ** -(draw.depth // 2)
        else:
            rows[:, -1] = 3 * rows[:, 0]  # exact for short fractions, but it rounds in a solver
            rows[:, 1] += 2.0**draw.depth
    if close:
        _without_residuals(values, draw)


def _dozens_of_categorised_rows(values: dict[str, Any], draw: Draw) -> None:
    """Rounding lifts a zero singular value above eps only in a long table, with uneven counts."""
    pool = [*range(len(values["X"])), *[0] * draw.integer(0, 2 * len(values["X"]))]
    values["X"] = values["X"][[draw.pick(pool) for _ in range(draw.integer(30, 60))]]
    values["y"] = targets.draw(draw, (len(values["X"]),))


def build(values: dict[str, Any], draw: Draw) -> None:
    if "redundant_column" in draw.traits:
        _redundant_column(values, draw)
    elif "one_hot" in draw.traits:
        _dozens_of_categorised_rows(values, draw)
    elif "shifted_copy" in draw.traits:
        return  # a direction that is taken for signal does harm only by fitting the residuals
    elif draw.traits >= {"ties", "unit_settings"}:  # in one turn of five, no feature varies
        values["X"][:] = values["X"][0]
    elif draw.integer(0, 2) == 0:
        _without_residuals(values, draw)
