"""Gradient boosting of regression trees, with an exact line search."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mlcanon.reference._core import convergence, validate
from mlcanon.reference._core.frozen import readonly
from mlcanon.reference._core.progress import Progress
from mlcanon.reference._core.types import Floats, Matrix, Real, Vector, Whole
from mlcanon.reference._shared.tree.columns import sort_columns
from mlcanon.reference._shared.tree.grow import grow
from mlcanon.reference._shared.tree.nodes import Tree
from mlcanon.reference.gboost._ensemble import Ensemble, bounded
from mlcanon.reference.gboost._losses import LOG, SQUARED, Loss, fill_residuals, targets
from mlcanon.reference.gboost._search import best_constant, line_search

# What stands in for an infinite step moves log-odds of 0 to where σ rounds to 1.
_CERTAINTY = 54 * math.log(2)


@dataclass(frozen=True, eq=False, repr=False)
class Model(Ensemble):
    """F(x) = initial + Σ rate·steps[t]·hₜ(x), where hₜ is the tree of round t.

    `converged` is False if some round had no finite best step.
    """

    initial: float
    steps: Floats
    converged: bool
    _trees: tuple[Tree, ...]
    _rate: float
    _loss: Loss
    _width: int

    def __repr__(self) -> str:
        return f"<gboost.Model: {len(self.steps)} rounds, {self._width} features, {self._loss}>"

    def _rows(self, query: Matrix) -> Floats:
        return validate.matrix("query", query, columns=self._width)

    def _stages(self, rows: Floats) -> Iterator[Floats]:
        F: Floats = np.full(len(rows), self.initial)
        for tree, step in zip(self._trees, self.steps, strict=True):
            F = F + (self._rate * step * tree.value)[tree.leaves(rows)]
            yield F


def fit(
    X: Matrix,
    y: Vector,
    loss: Loss = "squared_error",
    rounds: Whole = 100,
    max_depth: Whole | None = 3,
    rate: Real = 0.1,
    sample_weight: Vector | None = None,
    *,
    progress: bool = False,
) -> Model:
    """Start from the best constant, and in each round add rate × step × a tree of the residuals.

    The tree is `tree.fit` with squared_error, and the step minimises the loss along the whole
    tree. So for a rate of at most 1 no round raises the training loss. For log_loss, y is 0 or 1.
    A weight counts like that many copies of its row. Time is O(d·n·(log n + rounds·max_depth)),
    and absolute_error adds a sort to each round.

    Where a tree separates the classes, log_loss has no best step. The round then takes the step
    that moves no F by more than 37.4, and the fit warns with ConvergenceWarning.

    Raises ValueError for invalid input, for log_loss if a class has no weight, or on overflow.
    """
    rows = validate.matrix("X", X)
    values, kind = targets(y, loss, len(rows))
    count = validate.whole("rounds", rounds, at_least=1)
    depth = None if max_depth is None else validate.whole("max_depth", max_depth)
    shrinkage = validate.positive("rate", rate)
    weights = validate.sample_weight(sample_weight, len(rows))
    if not weights.all():
        rows, values, weights = (readonly(part[weights > 0]) for part in (rows, values, weights))

    start, columns = best_constant(values, weights, kind), sort_columns(rows)
    F, wanted = readonly(np.full(len(rows), start)), np.empty(len(rows))
    trees, steps, converged = [], [], True
    with Progress("gboost.fit", enabled=progress, total=count) as shown:
        for round in range(1, count + 1):
            fill_residuals(values, F, kind, wanted)
            tree, leaf = grow(
                columns, bounded(wanted, round), weights, "squared_error", max_depth=depth
            )
            h = tree.value.take(leaf)
            # The leaves' means already minimise the squared error.
            step = 1.0 if kind == SQUARED else line_search(values, F, h, weights, kind)
            if kind == LOG and math.isinf(step):
                # Residuals that have almost underflowed would make this step infinite too.
                step, converged = _CERTAINTY / max(np.abs(h).max(), 1e-300), False
            with np.errstate(over="ignore", invalid="ignore"):
                F = bounded(F + shrinkage * step * h, round)
            trees.append(tree)
            steps.append(step)
            shown.update(round, "rounds")
    if not converged:
        convergence.warn(
            "gboost.fit: a tree separates the classes, so no finite step is best, and the "
            "probabilities are overconfident. Lower max_depth or rounds."
        )
    return Model(start, np.array(steps), converged, tuple(trees), shrinkage, loss, rows.shape[1])
