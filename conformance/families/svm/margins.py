"""What a classifier and a regression have in common: rows that are held to margins.

A classifier's row has one margin. A regression's has two, the edges of the tube.
"""

from dataclasses import dataclass

import numpy as np
from sympy import Expr

from mlcanon.spec.evaluation.oracle import evaluate
from mlcanon.spec.language.draw import Numbers
from mlcanon.spec.language.nodes import Each
from mlcanon.spec.language.symbols import i, n
from mlcanon.spec.language.values import Array, Values
from mlcanon.spec.svm import regression
from mlcanon.spec.svm.expansion import Expansion, kernelised, linear


def expansion(values: Values) -> Expansion:
    return kernelised if "kernel" in values else linear


def pairs_of(values: Values) -> int:
    """The products of features in the kernels of the rows with each other and with the queries."""
    return int(values["n"] * (values["n"] + values["m"]) * values["d"])


def caps_of(values: Values) -> Array:
    """The upper bound of each multiplier. The hard margin has none."""
    if "C" not in values:
        return np.full(values["n"], np.inf)
    return np.asarray(values["C"] * values["sample_weight"])


@dataclass(frozen=True)
class Margins:
    """Margin v asks that the score of its row be at least, or at most, y − sign·`epsilon`."""

    rows: Numbers
    signs: Array
    epsilon: float
    levels: Expr
    """What the conditions compare, for each row: the signed margin M, or the residual R."""
    slopes: Array
    """Of the levels, in b."""
    scores: Expr
    """Of the queries."""
    unit: float = 1.0
    """Of the levels and the scores."""
    centre: float = 0.0
    """Of the targets, so that their offset is no part of b's size."""


def margins_of(values: Values) -> Margins:
    rows, y = np.arange(values["n"]), values["y"]
    if "epsilon" not in values:
        of = expansion(values)
        return Margins(rows, y, 0.0, Each(of.margins[i], i < n), y, of.decisions)
    weights = values["sample_weight"]
    weighed = rows[weights > 0]
    # The unit compares every pair of targets, and these decide it.
    ends = [weighed[y[weighed].argmin()], weighed[y[weighed].argmax()], np.abs(y).argmax()]
    extremes = {**values, "y": y[ends], "sample_weight": weights[ends], "n": len(ends)}
    return Margins(
        rows=np.tile(rows, 2),
        signs=np.repeat([1, -1], len(rows)),
        epsilon=values["epsilon"],
        levels=Each(regression.R[i], i < n),
        slopes=-np.ones(len(rows)),
        scores=regression.predicted,
        unit=float(evaluate(regression.unit, extremes)),
        centre=float(np.median(y[weighed])),
    )
