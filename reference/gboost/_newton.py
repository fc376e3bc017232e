"""Newton boosting: each tree minimises the loss's second-order model, and a penalty."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeAlias, get_args

import numpy as np

from mlcanon.reference._core import threads, validate
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.progress import Progress
from mlcanon.reference._core.types import Floats, Matrix, Real, Vector, Whole
from mlcanon.reference._numerics.scales import scale_of
from mlcanon.reference._shared.tree.columns import sort_columns
from mlcanon.reference._shared.tree.grow import grow
from mlcanon.reference._shared.tree.impurity import rescaled
from mlcanon.reference._shared.tree.inputs import checked_rows
from mlcanon.reference._shared.tree.nodes import Tree
from mlcanon.reference.gboost._curvature import of_log_loss, of_softmax
from mlcanon.reference.gboost._ensemble import Additive, bounded
from mlcanon.reference.gboost._losses import LOSSES, targets
from mlcanon.reference.gboost._search import best_constant

Loss: TypeAlias = Literal["squared_error", "log_loss", "softmax"]


@dataclass(frozen=True, eq=False, repr=False)
class NewtonModel(Additive):
    """F(x) = initial + Σ rate·hₜ(x), where hₜ is the tree of round t.

    Under softmax each class has its own score, tree and entry of `initial`, and the classes are the
    last axis of `stages` and `predictions`. Otherwise `initial` is a float.
    """


def _truth(y: Vector, loss: Loss, n: int) -> Floats:
    if loss != "softmax":
        return targets(y, loss, n)[0]
    values, classes = validate.targets(y, n, True, "loss='squared_error'")
    if classes < 2:
        raise ValueError("y must hold two classes or more for softmax, but holds only 0")
    return values


def best_start(y: Vector, loss: Loss, weights: Floats) -> tuple[Floats, float | Floats]:
    """y, validated, and the constant scores with the least loss."""
    values = _truth(y, loss, len(weights))
    if loss != "softmax":
        return values, best_constant(values, weights, LOSSES.index(loss))
    totals = np.bincount(values.astype(np.int64), rescaled(weights))
    if not totals.all():
        raise ValueError(
            f"y must hold every class on rows with weight, but lacks {totals.argmin()}: "
            "no finite constant is best"
        )
    return values, np.log(totals / totals.sum())


def fit_newton(
    X: Matrix,
    y: Vector,
    loss: Loss = "squared_error",
    rounds: Whole = 100,
    max_depth: Whole | None = 3,
    rate: Real = 0.1,
    l2: Real = 1.0,
    min_child_weight: Real = 1.0,
    initial: Real | Vector | None = None,
    sample_weight: Vector | None = None,
    min_leaf_rows: Whole = 1,
    missing: Whole = False,
    *,
    progress: bool = False,
) -> NewtonModel:
    """In each round add rate × a tree whose leaves are −G/(H + l2), as XGBoost and LightGBM do.

    G and H are a node's weighted sums of the loss's first and second derivatives. A node takes the
    split with the largest Σ G²/(H + l2) over its sides, if that exceeds its own. Each side needs
    H ≥ `min_child_weight`, and `min_leaf_rows` rows with weight. Nothing is binned, and `missing`
    is as in `tree.fit`.

    For log_loss y is 0 or 1. For softmax it holds 0 … K−1, `initial` has K entries, and a round
    grows a tree for each class, with the second derivative p·(1 − p). `initial` defaults to the
    constant with the least loss. Without l2 and min_child_weight, a leaf whose rows are confidently
    wrong takes a vast step, which is cut off at 2³⁰⁰. Time is O(d·n·(log n + K·rounds·max_depth)).

    Raises ValueError for invalid input, on overflow, or without `initial` if a class has no weight.
    """
    validate.word("loss", loss, get_args(Loss))
    takes_nan = bool(validate.whole("missing", missing, at_most=1))
    rows = checked_rows("X", X, takes_nan)
    count = validate.whole("rounds", rounds, at_least=1)
    shrinkage = validate.positive("rate", rate)
    weights = validate.sample_weight(sample_weight, len(rows))
    if initial is None:
        values, start = best_start(y, loss, weights)
    elif loss == "softmax":
        values = _truth(y, loss, len(rows))
        start = validate.vector("initial", initial, int(values.max()) + 1)
    else:
        values, start = _truth(y, loss, len(rows)), validate.real("initial", initial)
    # In this unit no weight times a second derivative underflows for being a small weight.
    unit = scale_of(weights)
    limited = partial(
        grow,
        max_depth=None if max_depth is None else validate.whole("max_depth", max_depth),
        l2=min(validate.real("l2", l2, at_least=0) * unit, sys.float_info.max),
        min_child_weight=validate.real("min_child_weight", min_child_weight, at_least=0) * unit,
        min_leaf_rows=validate.whole("min_leaf_rows", min_leaf_rows, at_least=1),
    )
    if not weights.all():
        rows, values, weights = (readonly(part[weights > 0]) for part in (rows, values, weights))

    columns, weights = sort_columns(rows, takes_nan), readonly(rescaled(weights))
    F = readonly(np.full((len(rows), np.size(start)), start))
    wanted, masses = np.empty((2, *F.T.shape))
    steps, grown = np.empty_like(F), []

    def one(k: int) -> Tree:
        tree, leaf = limited(columns, wanted[k], masses[k], "squared_error")
        steps[:, k] = tree.value.take(leaf)
        return tree

    with Progress("gboost.fit_newton", enabled=progress, total=count) as shown:
        for round in range(1, count + 1):
            if loss == "softmax":
                of_softmax(values, F, weights, wanted, masses)
            elif loss == "log_loss":
                of_log_loss(values, F.ravel(), weights, wanted[0], masses[0])
            else:
                with np.errstate(over="ignore"):
                    wanted[0], masses[0] = bounded(values - F.ravel(), round), weights
            grown.append(tuple(threads.run(one, range(len(wanted)))))
            with np.errstate(over="ignore"):
                F = bounded(F + shrinkage * steps, round)
            shown.update(round, "rounds")
    return NewtonModel(start, tuple(grown), shrinkage, loss, rows.shape[1])
