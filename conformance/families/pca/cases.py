"""Data with equal eigenvalues, and with many features."""

from typing import Any

import numpy as np

from mlcanon.conformance.families import Builders, Filters, Ladders
from mlcanon.conformance.families.ladders import USUAL_ROWS
from mlcanon.conformance.families.moment_ladders import by_group, ladder
from mlcanon.spec.language.domains import positions
from mlcanon.spec.language.draw import Draw, Numbers

# Solvers change their method at an order of two or three dozen. Some cases with so many features
# grow beyond it, but only those in short fractions, whose exact eigenvalues stay cheap.
_MANY, _LARGE = 14, (33, 36)


def _with_equal_eigenvalues(draw: Draw, rows: int, columns: int) -> Numbers:
    """Pairs of opposite points along oblique axes, at least two of which are equally long."""
    normal = draw.fill((columns,), lambda: draw.pick([-2, -1, 1, 2]))
    axes = (normal @ normal * np.eye(columns) - 2 * np.outer(normal, normal)) / 8  # a reflection
    count = min(columns, rows // 2)
    lengths = np.array([2, 2, *(draw.integer(1, 3) for _ in range(count - 2))])
    arms = lengths[:, None] * axes[:count]
    points = [*arms, *-arms, *np.zeros((rows - 2 * count, columns))]
    return np.asarray(draw.shuffled(points) + draw.fill((columns,), lambda: draw.number(-2, 2)))


def _build(values: dict[str, Any], draw: Draw) -> None:
    if "large" in draw.traits:
        values["dimensions"] = np.array(min(draw.sizes["dimensions"], *values["X"].shape))
        return
    if values["X"].shape[1] >= _MANY and "full_mantissa" not in draw.traits and draw.integer(0, 1):
        rows, columns = draw.integer(*_LARGE), draw.integer(*_LARGE)
        values["X"] = positions.draw(draw, (rows, columns))
        values["query"] = positions.draw(draw, (1, columns))
    rows, columns = values["X"].shape
    values["dimensions"] = np.array(draw.integer(1, min(rows, columns)))
    if "ties" in draw.traits and rows >= 4 and columns >= 2:
        values["X"] = _with_equal_eigenvalues(draw, rows, columns)


BUILD: Builders = {"pca.fit": _build}
# A thin SVD has no more components than rows.
SUITS: Filters = {"pca.fit": lambda v: v["dimensions"] <= v["n"]}
# Libraries choose a solver by the shape: the covariance for ten rows to a feature, a random sketch
# for few components of over 500 rows or features, and the rows' Gram matrix for a wide table.
LADDERS: Ladders = {
    "pca.fit": {
        **by_group(d=9, dimensions=3),
        "many_classes": None,
        "many_raw_rows": ladder("n", {USUAL_ROWS: 1}, lambda _: {"d": 33, "dimensions": 33}),
        "many_columns": ladder(
            "d", {419: 1}, lambda d: {"n": d + 60, "m": 2 * d + 1, "dimensions": 41}, least=2
        ),
        "many_queries": ladder(
            "m", {4_999: 1}, lambda _: {"n": 1_031, "d": 67, "dimensions": 1}, least=1
        ),
        "wide_table": ladder(
            "d", {521: 1, 1_031: 1}, lambda d: {"n": 67, "dimensions": 7 if d <= 521 else 67}
        ),
    }
}
