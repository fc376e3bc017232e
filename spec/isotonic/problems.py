"""Least squares under an order."""

import numpy as np
from sympy import Implies, log

from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.fitting import sample_weight, weights_ignored
from mlcanon.spec.catalogue.judged import Cost, Variant
from mlcanon.spec.catalogue.statement import Condition, Statement
from mlcanon.spec.isotonic.formulas import x, y
from mlcanon.spec.language.nodes import Abs, Indicator, Max, MaxOver, MinOver, Sum
from mlcanon.spec.language.statements import AtMinimum, ForAll, Scaled
from mlcanon.spec.language.symbols import i, n, r
from mlcanon.spec.language.variables import Vector

fitted = Vector("fitted", n)
spread = MaxOver(y[i], i < n) - MinOver(y[i], i < n)


def _fit() -> Statement:
    # Differences of running totals are sound, and round each mean by the size of all the targets.
    # Among many rows, that is half a unit of their sum: 1/128 of float32's reach. A fall has two.
    largest, total = MaxOver(Abs(y[i]), i < n), Sum(Abs(y[i]), i < n)
    fall = MaxOver(Indicator(x[r] <= x[i]) * (fitted[r] - fitted[i]), r < n)
    conditions = [
        Condition(
            "order",
            "the fit never falls as x rises, so equal x share a value",
            ForAll(i < n, Scaled(fall <= 0, spread)),
            floor=Max(largest, total / 64),
        ),
        Condition(
            "fitted",
            "each row with weight has the value that all minimisers give it",
            AtMinimum("fitted", fitted.whole),
            floor=Max(largest, total / 128),
        ),
    ]
    return Statement(
        conditions,
        minimise=Sum(sample_weight[i] * (fitted[i] - y[i]) ** 2, i < n),
        over=[fitted],
        subject_to=[ForAll(i < n, r < n, Implies(x[r] <= x[i], fitted[r] <= fitted[i]))],
    )


def _ranked_by(*names: str) -> Variant:
    """No two places are equal: the rows are sorted by these inputs, and then stay as they come."""
    return Variant(
        inputs=lambda v: {
            "x": np.lexsort([np.arange(v["n"]), *(v[one] for one in names[::-1])]).argsort()
        }
    )


fit = Problem(
    "isotonic.fit",
    "The least-squares fit that never falls",
    inputs=[x.with_traits("adjacent_floats"), y, sample_weight],
    outputs=[fitted],
    statement=_fit,
    conventions={"equal x may differ": _ranked_by("x", "y")},
    mistakes={
        "weights ignored": weights_ignored,
        "rows not sorted": _ranked_by(),
        "equal x not pooled": _ranked_by("x"),
    },
    assumptions=["The mean of y does not fall as x rises."],
    cost=Cost(time=n * log(n), space=n, prediction=log(n), parameters=n),
    note="A row without weight may have any value that keeps the order.",
)
