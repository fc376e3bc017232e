"""The structure that drawn data get, and the cases that a sound solver can finish."""

from dataclasses import replace
from typing import Any

import numpy as np

from mlcanon.conformance.families import Builders, Deciders, Filters, Ladders
from mlcanon.conformance.families.ladders import USUAL_ROWS, Ladder
from mlcanon.conformance.families.linear import penalised
from mlcanon.conformance.families.svm.margins import caps_of, margins_of
from mlcanon.conformance.families.svm.separation import is_separable
from mlcanon.conformance.families.svm.solver import optimum
from mlcanon.spec.evaluation.oracle import evaluate
from mlcanon.spec.language.draw import Draw
from mlcanon.spec.language.values import Array, Values
from mlcanon.spec.svm.expansion import is_linear
from mlcanon.spec.svm.formulas import decision, f
from mlcanon.spec.svm.problems import separable

# SMO needs about C·K steps, for the kernel's spread K, and cannot converge at all
# once the kernel's rounding exceeds its tolerance. Neither is a fault, so small cases avoid both.
# The ladders `large_C` and `thin_margin` go there, and count a refusal or a time-out as such.

_MOST_STEPS, _MOST_ROUNDING = 2.0**8, 2.0**30


def _square_lengths(rows: Array) -> float:
    return max(sum(value * value for value in row) for row in rows.tolist())


def _within_reach(values: Values, largest_alpha: float) -> bool:
    spread, whole = _square_lengths(values["X"] - values["X"][0]), _square_lengths(values["X"])
    if is_linear(values):
        return largest_alpha * spread <= _MOST_STEPS and largest_alpha * whole <= _MOST_ROUNDING
    if values["kernel"] == "rbf":
        return True
    largest = float(values["gamma"] * whole + values["coef0"]) ** int(values["degree"])
    return bool(largest_alpha * largest <= _MOST_STEPS)


def _heights(X: Array, normal: Array) -> Array:
    return np.asarray(sum(column * slope for column, slope in zip(X.T, normal, strict=True)))


def _set_for_size(values: dict[str, Any], draw: Draw) -> None:
    """The kernel is about as wide as the data, and C·K is about 1 unless the case is to be slow."""
    columns, degree = draw.sizes["d"], int(values["degree"] % 2 + 2)
    # A narrower kernel would fit so few rows exactly, whatever C is.
    values["gamma"] = draw.number(0.5, 1) / (16 if "large_C" in draw.traits else 4) / columns
    values["coef0"], values["degree"] = draw.number(0.5, 1), degree
    usual = draw.number(2, 4) / (4 * columns if is_linear(values) else 2)
    if "many_steps" in draw.traits:  # SMO crawls, but a kernel in float32 is still enough
        usual *= 32 if is_linear(values) else 512
    values["C"] = float(draw.sizes.get("price", usual))
    if "large_C" in draw.traits:  # a small feature counts only where C is large
        for rows in values["X"], values["query"]:
            rows[:, 0] /= 256


def _soften(values: dict[str, Any], draw: Draw) -> None:
    if "large" in draw.traits:
        _set_for_size(values, draw)
    elif values["kernel"] == "polynomial":
        values["gamma"] = values["gamma"] / 16
    elif values["kernel"] == "rbf":  # most kernel values should be far from 0
        values["gamma"] = values["gamma"] / 4


def _overlap(values: dict[str, Any], draw: Draw) -> None:
    """Some labels of a large case are wrong, so that C matters however large it is."""
    _soften(values, draw)
    if "large" in draw.traits:
        values["y"][:: 5 if "large_C" in draw.traits else 19] *= -1


def _tube(values: dict[str, Any], draw: Draw) -> None:
    """Half the targets follow a plane. Most tubes are narrow, and a few hold every row."""
    _soften(values, draw)
    if "large" in draw.traits:
        values["epsilon"] = draw.number(0.25, 1)
        if "many_rows" in draw.traits and is_linear(values):  # equal rows share a multiplier
            first = np.arange(len(values["y"])) // 5
            values["X"], values["y"] = values["X"][first], values["y"][first]
        elif "many_rows" in draw.traits and values["kernel"] == "rbf":
            # Most rows lie on the tube's edge, so that they outgrow a solver's working set.
            values["gamma"], values["C"] = 32 * values["gamma"], 4 * values["C"]
        return
    if draw.integer(0, 1):
        normal = [draw.number(-1, 1, step=0.25) for _ in values["X"][0]]
        values["y"] = values["y"] / 8 + [sum(row * normal) for row in values["X"]]
    values["epsilon"] = values["epsilon"] * draw.pick([1 / 16, 1 / 8, 0, 1 / 4, 1 / 2, 1 / 2, 2])


def _part(values: dict[str, Any], draw: Draw) -> None:
    """Move the classes apart along a slanting normal. At a thin margin, half the rows line it."""
    X, y = values["X"], values["y"]
    if "large_csr" in draw.traits:  # the classes stay apart whichever values then become 0
        X[:] = (np.abs(X) + 1) * y[:, None]
        return
    normal = draw.fill(X.shape[1:], lambda: draw.number(0.5, 1) * draw.pick([1, -1]))
    square = sum((normal * normal).tolist())
    wanted = np.abs(_heights(X, normal)) + np.sqrt(square) / 2
    if "thinness" in draw.sizes:
        X[1], y[:2] = X[0], (1, -1)  # and two of them face each other
        lining = draw.fill((len(X) // 2,), lambda: draw.number(4, 8))
        wanted[: len(lining)] = lining / draw.sizes["thinness"]
    X += np.outer(y * wanted - _heights(X, normal), normal / square) + draw.number(-1, 1)


def _separate(values: dict[str, Any], draw: Draw) -> None:
    """Label the rows by a plane through one of the wider gaps between them."""
    if "large" in draw.traits:
        _part(values, draw)
        return
    normal = [draw.number(-2, 2, step=0.5) for _ in values["X"][0]]
    heights = np.array([sum(row * normal) for row in values["X"]])
    levels = np.sort(heights)
    cut = draw.pick(np.argsort(-np.diff(levels), kind="stable")[:3].tolist())
    values["y"] = np.where(heights > levels[cut], 1, -1)


def _label_by_the_plane(values: dict[str, Any], draw: Draw) -> None:
    values["y"] = np.where(evaluate(f, {**values, **draw.sizes}) > 0, 1, -1)


def _put_a_query_on_the_boundary(values: dict[str, Any], draw: Draw) -> None:
    if "ties" in draw.traits:
        values["b"] = -draw.pick(evaluate(decision.of(b=0), {**values, **draw.sizes}).tolist())


def _squared_hinge_case(values: dict[str, Any], draw: Draw) -> None:
    if draw.traits & {"many_steps", "large_C"}:
        values["y"] = 2 * penalised.nearly_apart(values, draw, 2) - 1
    if "large_C" in draw.traits:  # Newton's steps then end at the first rows that they meet
        values["C"] = np.ldexp(np.frexp(values["C"])[0], 18)
    elif "large" in draw.traits:
        values["C"] = values["C"] / penalised.weigh_penalties(values, draw)


BUILD: Builders = {
    "svm.canonical_scaling": _label_by_the_plane,
    "svm.classify": _put_a_query_on_the_boundary,
    "svm.fit_hard": _separate,
    "svm.fit": _overlap,
    "svm.fit_regression": _tube,
    "svm.fit_squared_hinge": _squared_hinge_case,
}
SUITS: Filters = {
    "svm.fit_hard": lambda v: _within_reach(v, optimum(v).alpha.max()),
    "svm.fit": lambda v: _within_reach(v, caps_of(v).max()),
    "svm.fit_regression": lambda v: _within_reach(v, caps_of(v).max() / margins_of(v).unit),
}
REQUIRES: Deciders = {separable: is_separable}


def _ladder(size: str, rungs: dict[int, int], *kernels: str, **beside: int) -> Ladder:
    words = tuple({"kernel": kernel} for kernel in kernels)
    return Ladder(size, rungs, lambda _: beside, words, queries_repeat_rows=False, filtered=False)


_EVERY = "rbf", "linear", "polynomial"
_PRICES = _ladder("price", dict.fromkeys([10**3, 10**5, 10**7, 10**9], 3), *_EVERY, n=23, d=3)
_GAPS = _ladder("thinness", {10**power: 1 for power in range(1, 6)}, n=17, d=4)
_KERNELISED = {
    "many_rows": _ladder("n", {301: 3, 2_003: 2}, *_EVERY, d=5),
    "many_raw_rows": _ladder("n", {1_201: 1}, "rbf", d=3),
    "many_columns": replace(_ladder("d", {67: 2, 259: 1}, *_EVERY, n=523), least=2),
    "many_queries": replace(_ladder("m", {4_999: 3}, *_EVERY, n=53), least=1),
    "many_steps": _ladder("n", {151: 2}, *_EVERY, d=3),
    "large_C": replace(_PRICES, least=1, queries_repeat_rows=True, noun="for C"),
}
LADDERS: Ladders = {
    "svm.canonical_scaling": {"many_raw_rows": None},  # the plane would not move with the rows
    "svm.fit_squared_hinge": penalised.ladders()
    | {"large_C": _ladder("n", {101: 2}, d=23, m=53), "large_csr": penalised.NEARLY_SQUARE},
    "svm.fit": _KERNELISED,
    "svm.fit_regression": _KERNELISED
    | {"many_rows": _ladder("n", {301: 3, 2_003: 1}, *_EVERY, d=5)},
    "svm.fit_hard": {
        "many_rows": _ladder("n", {301: 1, 4_999: 1, USUAL_ROWS: 1}, d=9),
        # Columns in other units make the margin thin, which has its own ladder.
        "many_raw_rows": None,
        "many_columns": replace(_ladder("d", {37: 1, 259: 1}, n=101), least=2),
        "many_queries": replace(_ladder("m", {4_999: 1}, n=53, d=61), least=1),
        "thin_margin": replace(_GAPS, queries_repeat_rows=True, noun="margins across the data"),
    },
}
MOST_ROWS = {"svm.fit": 50_000, "svm.fit_regression": 50_000, "svm.fit_hard": 10_000_000}
LINEAR: Filters = dict.fromkeys(MOST_ROWS, is_linear)
