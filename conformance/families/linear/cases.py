"""The structure that drawn data get."""

from dataclasses import replace
from typing import Any

import numpy as np

from mlcanon.conformance.families import Builders, Filters, Ladders
from mlcanon.conformance.families.ladders import USUAL_ROWS, Ladder, sparse
from mlcanon.conformance.families.linear import penalised
from mlcanon.spec.language.domains import targets
from mlcanon.spec.language.draw import Draw, Numbers

_BY_ROW = {"X", "y", "sample_weight"}


def _sometimes_square(values: dict[str, Any], draw: Draw) -> None:
    """Only on a square X does a product with the transpose raise no error."""
    rows, columns = values["X"].shape
    if columns < rows <= 3 * columns and draw.integer(0, 1):
        values["X"] = values["X"][:columns]


def _dozens_of_rows(values: dict[str, Any], draw: Draw) -> None:
    """Lengthen a tall table, for code that takes rows in blocks of 32 or 64 and then the rest."""
    if len(values["X"]) >= 20 and "full_mantissa" not in draw.traits:
        rows = [draw.integer(0, len(values["X"]) - 1) for _ in range(draw.integer(33, 72))]
        values.update({name: values[name][rows] for name in ("X", "y")})


def _fit_closely(values: dict[str, Any], draw: Draw) -> None:
    """Make the coefficients large, and the drawn targets the residuals."""
    if "close_fit" in draw.traits:
        values["beta"] = values["beta"] * 2.0 ** (draw.depth - 2)
        values["y"] = values["y"] + [sum(row * values["beta"]) for row in values["X"]]


def _cost_case(values: dict[str, Any], draw: Draw) -> None:
    _dozens_of_rows(values, draw)
    _fit_closely(values, draw)


def _overlap(values: dict[str, Any], draw: Draw) -> None:
    """If every term of Xᵀy is 0, nothing in the formula is rounded, but QR still leaves residue."""
    if not (values["X"] * values["y"][:, None]).any():
        values["y"] = values["y"] + 1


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


def _code_as_missing(values: dict[str, Any], draw: Draw) -> None:
    """After three categories and a constant come two numbers, of which the last has the code.

    Either that column is repeated, or a category settles y, so that the code must have no effect.
    """
    X = values["X"]
    X[:, :3], X[:, 3] = np.eye(3)[np.arange(len(X)) % 3], 2
    X[: draw.integer(1, 2), -1] = draw.pick([999, -999])
    is_wide = "unit_settings" in draw.traits  # in one turn of five
    if is_wide or draw.integer(0, 2):
        values["y"] = np.where(X[:, 0], *values["y"][:2])
    else:
        X[:, -2] = X[:, -1]
    if is_wide:
        values.update({name: values[name][:5] for name in values.keys() & _BY_ROW})


def _fill_cells(values: dict[str, Any], draw: Draw) -> None:
    """In one row or in two. Some tables are wide, and repeat a row as well."""
    X = values["X"]
    X[0, 0] = X[draw.integer(0, 1), 2] = draw.pick([1, -1]) * (2.0**draw.depth - 1)
    X[:, 1], X[:, 4] = X[:, 0] / 2, -X[:, 2]
    if "full_mantissa" in draw.traits:
        values["X"], values["y"] = X[[0, 1, 2, 3, 4, 4]], values["y"][:6]


def _remote_rows(values: dict[str, Any], draw: Draw) -> None:
    """They were taken down in another unit, and are too few to span the columns."""
    values["X"][: draw.integer(1, 2)] *= 2.0**draw.depth
    values["X"][:, 2] = -values["X"][:, 0]
    _without_residuals(values, draw)


def _weightless_outliers(values: dict[str, Any], draw: Draw) -> None:
    """The first row weighs nothing. The second is so light that it counts as one of the others."""
    for name in "X", "y":
        values[name][0] *= 2.0**draw.depth
        values[name][1] *= 2.0 ** (draw.depth // 2)
    values["sample_weight"][:2] *= 0, 2.0**-draw.depth
    if draw.integer(0, 1):
        values["X"][:, -1] = values["X"][:, 0]


def _with_options(values: dict[str, Any], fit_intercept: int) -> None:
    """Sparse code handles the options by itself, and has too few cases to leave them to chance."""
    values["sample_weight"][1] = 0
    if "fit_intercept" in values:
        values["fit_intercept"] = np.array(fit_intercept)


def _large_case(values: dict[str, Any], draw: Draw) -> None:
    """Every feature matters, but one may be a multiple of the first, or empty.

    The most rows come without weights. Least squares has its deficient rank there, since that
    brings in another factorisation.
    """
    values["y"] = values["y"] + 2 * penalised.plane_of(values["X"], draw)
    is_weighted, is_penalised = "sample_weight" in values, "l2" in values
    if "fill_value" in draw.traits:
        values["X"][draw.integer(0, len(values["X"]) - 1), 0] = 2.0**draw.depth
        values.pop("fit_intercept", None)  # which leaves it at 1, so that there is a centre to find
    if "many_steps" in draw.traits:
        penalised.chain(values)
    elif "fill_value" in draw.traits:
        for rows in values["X"], values["query"]:
            rows[:, 2] = rows[:, 0] / 2
    elif "many_rows" in draw.traits and is_weighted == is_penalised:
        for rows in values["X"], values["query"]:
            rows[:, -1] = -2 * rows[:, 0]
    elif "large_csr" in draw.traits and is_weighted and "l1" not in values:
        values["X"][:, -1] = 0
        _with_options(values, fit_intercept=0)
    penalised.weigh_penalties(values, draw)


def _fit_case(values: dict[str, Any], draw: Draw) -> None:
    if "large" in draw.traits:
        _large_case(values, draw)
    elif "redundant_column" in draw.traits:
        _redundant_column(values, draw)
    elif "missing_code" in draw.traits:
        _code_as_missing(values, draw)
    elif "filled_cells" in draw.traits:
        _fill_cells(values, draw)
    elif "remote_rows" in draw.traits:
        _remote_rows(values, draw)
    elif "weightless_outliers" in draw.traits:
        _weightless_outliers(values, draw)
    elif "one_hot" in draw.traits:
        _dozens_of_categorised_rows(values, draw)
    elif "shifted_copy" in draw.traits:
        return  # a direction that is taken for signal does harm only by fitting the residuals
    elif draw.traits >= {"ties", "unit_settings"}:  # in one turn of five, no feature varies
        values["X"][:] = values["X"][0]
    elif draw.integer(0, 2) == 0:
        _without_residuals(values, draw)


def _ridge_case(values: dict[str, Any], draw: Draw) -> None:
    """Leaving a row out is hardest where its leverage is near 1, or the table is wide."""
    _fit_case(values, draw)
    if "csr" in draw.traits and "sample_weight" in values:
        values.update({name: values[name][:4] for name in ("X", "y", "sample_weight")})
        _with_options(values, fit_intercept=1)
    elif "csr" in draw.traits:
        values["X"][1] *= 64


def _twice_in_csr(ladders: dict[str, Ladder | None]) -> dict[str, Ladder | None]:
    assert ladders["many_rows"]
    return {**ladders, "large_csr": replace(sparse(ladders["many_rows"]), rungs={301: 2})}


def _pulls(values: dict[str, Any], weights: Numbers) -> list[float]:
    """Those at the coefficients, where all are 0, in rising order. An l1 above them holds that."""
    centred = weights * (values["y"] - sum(weights * values["y"]) / sum(weights))
    return sorted(float(abs(sum(column * centred))) for column in values["X"].T)


def _large_elastic_net_case(values: dict[str, Any], draw: Draw) -> None:
    """Of many features, a lasso may use as many as there are rows, or only a few."""
    _large_case(values, draw)
    if "sample_weight" in values and "wide_table" in draw.traits:
        values["l2"] = 0 * values["l2"]
        penalised.repeat_columns(values, mixed=True)
    elif "sample_weight" in values and "many_columns" in draw.traits:
        pulls = _pulls(values, values["sample_weight"])
        values["l1"] = np.array(pulls[len(pulls) * 7 // 8 - 1] * 15 / 16)
    elif "sample_weight" in values and "large_csr" in draw.traits:  # only large units are let in
        values["l1"] = values["l1"] * 24 * len(values["X"])


def _elastic_net_case(values: dict[str, Any], draw: Draw) -> None:
    if "large" in draw.traits:
        _large_elastic_net_case(values, draw)
        return
    penalised.harden(values, draw)
    if "domain_edge" in draw.traits:  # no lasso, or the one that lets the first feature in, or none
        threshold = _pulls(values, np.ones(len(values["y"])))[-1]
        values["l1"] = np.array(threshold * draw.pick([0, 1, 1 - 2.0**-8]))
    elif values.get("positive") and draw.integer(0, 3) == 0:
        values["l1"] = np.array(0.0)
    elif draw.traits >= {"ties", "unit_settings"}:
        values["X"][:] = values["X"][0]
    # l1 is a gradient, so it has the targets' unit too.
    values["l1"] = np.ldexp(values["l1"], penalised.target_octaves(draw))


BUILD: Builders = {
    "linear.predict": _sometimes_square,
    "linear.cost": _cost_case,
    "linear.gradient": _cost_case,
    "linear.descent_step": _fit_closely,
    "linear.normal_equation": _overlap,
    "linear.fit": _fit_case,
    "linear.fit_ridge": _ridge_case,
    "linear.fit_elastic_net": _elastic_net_case,
}
LADDERS: Ladders = {
    "linear.fit": {
        **_twice_in_csr(penalised.ladders(widest=411)),
        "many_steps": None,
        "fill_value": Ladder(
            "n", {USUAL_ROWS: 1}, lambda _: {"d": 4, "m": 53}, queries_repeat_rows=False
        ),
    },
    "linear.fit_ridge": _twice_in_csr(penalised.ladders()),
    "linear.fit_elastic_net": {
        **penalised.ladders(),
        "many_columns": Ladder(
            "d", {259: 2}, lambda d: {"n": 3 * d + 2, "m": 83}, least=2, queries_repeat_rows=False
        ),
        "large_csr": replace(penalised.NEARLY_SQUARE, rungs={331: 2}),
    },
}
# A lone row leaves nothing to fit an intercept to when it is left out.
SUITS: Filters = {
    "linear.fit_ridge": lambda v: np.count_nonzero(v["sample_weight"]) > v["fit_intercept"]
}
