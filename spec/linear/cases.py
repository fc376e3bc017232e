"""The structure that drawn data get before they are fitted."""

from dataclasses import replace
from typing import Any

import numpy as np

from mlcanon.spec.core import fitting
from mlcanon.spec.core.domains import positions
from mlcanon.spec.core.draw import Draw

X = fitting.X.within(replace(positions, traits=positions.traits | {"redundant_column"}))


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


def build(values: dict[str, Any], draw: Draw) -> None:
    if "redundant_column" in draw.traits:
        _redundant_column(values, draw)
    elif draw.traits >= {"ties", "unit_settings"}:  # in one turn of five, no feature varies
        values["X"][:] = values["X"][0]
    elif draw.integer(0, 2) == 0:
        _without_residuals(values, draw)
