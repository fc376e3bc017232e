"""What the cases of every penalised linear model share."""

from typing import Any

import numpy as np

from mlcanon.conformance.conditions.minimum.design import is_large
from mlcanon.conformance.conditions.minimum.large.separation import is_separated
from mlcanon.conformance.conditions.minimum.rational import are_balanced, remembered, with_ones
from mlcanon.conformance.families.ladders import USUAL_ROWS, Ladder
from mlcanon.spec.language.domains import positive
from mlcanon.spec.language.draw import Draw, Numbers
from mlcanon.spec.language.values import Mask, Values

_are_balanced = remembered(are_balanced)


def has_minimum(values: Values, rising: Mask, falling: Mask) -> bool:
    """Where the loss of some rows falls for ever as their score rises, and of some as it falls."""
    if values["l2"] > 0 or values.get("l1", 0) > 0:
        return True
    kept, ones = (
        values.get("sample_weight", np.ones(len(rising))) > 0,
        values.get("fit_intercept", 1),
    )
    if is_large({"X": values["X"]}):
        some: Any = slice(None) if kept.all() else kept
        return not is_separated(values["X"][some], ones, (1.0 * rising - falling)[some])
    rows = with_ones(values["X"])
    rows[:, 0] = ones
    return _are_balanced(np.vstack([rows[kept & ~falling], -rows[kept & ~rising]]))


def target_octaves(draw: Draw) -> int:
    """The power of two by which the case's input class is going to scale y."""
    return draw.depth * (
        ("target_huge_scale" in draw.traits) - ("target_tiny_scale" in draw.traits)
    )


def _spread_over_octaves(rows: Numbers, draw: Draw) -> Numbers:
    exponents = draw.shuffled([a * draw.depth // (len(rows) - 1) for a in range(len(rows))])
    return np.asarray(np.ldexp(rows.T, exponents).T)


def harden(values: dict[str, Any], draw: Draw) -> None:
    """Give rows leverage, and a lasso with every option twin columns to choose between."""
    if "leverage" in draw.traits:
        for name in ("X", "sample_weight"):
            if name in values:
                values[name] = _spread_over_octaves(values[name], draw)
    elif "optional_inputs" in draw.traits and "l1" in values and draw.integer(0, 1):
        values["X"][:, -1] = draw.pick([1, -1]) * values["X"][:, 0]


# Large cases


def ladders(columns: int = 5, widest: int = 259, **sizes: int) -> dict[str, Ladder | None]:
    """The raw rows come back as queries, which then need no ladder of their own."""

    def ladder(size: str, rungs: dict[int, int], beside: Any, least: int = 2) -> Ladder:
        def others(at: int) -> dict[str, int]:
            return {"m": 301, **sizes, **beside(at)}

        return Ladder(size, rungs, others, least=least, queries_repeat_rows=False)

    return {
        "many_rows": ladder("n", {4_999: 2, USUAL_ROWS: 1}, lambda _: {"d": columns}, least=8),
        "many_raw_rows": Ladder("n", {2_003: 1, USUAL_ROWS: 1}, lambda _: {"d": 4, **sizes}),
        "many_columns": ladder("d", {widest: 1}, lambda d: {"n": 3 * d + 2, "m": 83}),
        "wide_table": Ladder("d", {301: 2}, lambda _: {"n": 37, **sizes}, least=2),
        "many_steps": ladder("n", {1_601: 2}, lambda _: {"d": 23, "m": 901}, least=47),
        "many_queries": None,
    }


# An iterative solver is slowest where a sparse table is nearly square.
NEARLY_SQUARE = Ladder(
    "n",
    {331: 1},
    lambda n: {"d": max(2, min(n * 16 // 17, 1_201)), "m": 53},
    queries_repeat_rows=False,
)


def plane_of(rows: Numbers, draw: Draw) -> Numbers:
    """Scores to which every feature adds, about as widely spread as one of them."""
    signs = draw.fill(rows.shape[1:], lambda: draw.pick([-1.0, 1.0])) / np.sqrt(rows.shape[1])
    return np.asarray(sum(column * sign for column, sign in zip(rows.T, signs, strict=True)))


def chain(values: dict[str, Any]) -> None:
    """Each feature is nearly the one before it, which slows every method of first order."""
    for rows in values["X"], values["query"]:
        for j in range(1, rows.shape[1]):
            rows[:, j] = rows[:, j - 1] + rows[:, j] / 8


def repeat_columns(values: dict[str, Any], *, mixed: bool = False) -> None:
    """The last third of the features repeat the first. If `mixed`, most are a mean of two."""
    for rows in values["X"], values["query"]:
        for j in range(rows.shape[1] // 3):
            rows[:, -1 - j] = (rows[:, j] + rows[:, j + mixed * (j % 3)]) / 2


def nearly_apart(values: dict[str, Any], draw: Draw, count: int) -> Numbers:
    """Labels from 0 that planes separate, but for a few rows beside them."""
    heights = plane_of(values["X"], draw)
    heights += draw.fill(heights.shape, lambda: draw.number(-1, 1)) / 64
    chain(values)
    return np.asarray(heights.argsort(kind="stable").argsort() * count // len(heights))


def weigh_penalties(values: dict[str, Any], draw: Draw) -> float:
    """They keep up with the losses, or many rows would hide them. It gives the ridge's factor."""
    rows, columns = values["X"].shape
    factor = 2.0**-6 if "many_steps" in draw.traits else max(1, rows / 256)
    if "l1" in values:
        values["l1"] = values["l1"] * factor * 8 / np.sqrt(columns)
    if "l2" in values:
        # Without a ridge, so many features would separate the classes.
        is_needed = values["y"].dtype.kind == "i" or "power" in values
        if is_needed and not values["l2"] and rows < 16 * columns:
            values["l2"] = positive.draw(draw, ())
        values["l2"] = values["l2"] * factor
    return factor
