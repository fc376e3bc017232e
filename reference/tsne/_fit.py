"""The fit and its model."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from mlcanon.reference._core import convergence, memory, validate
from mlcanon.reference._core.frozen import Frozen
from mlcanon.reference._core.progress import Progress
from mlcanon.reference._core.types import Floats, Matrix, Real, Whole
from mlcanon.reference.tsne import _points
from mlcanon.reference.tsne._affinities import Neighbours
from mlcanon.reference.tsne._bandwidths import search
from mlcanon.reference.tsne._cost import divergence
from mlcanon.reference.tsne._descent import Descent, room_for

_USUAL_PERPLEXITY = 30.0
# Lengths in the embedding, where the Student kernel has width 1 whatever the scale of X.
_NOISE, _LEAST_SPREAD, _RUNAWAY = 1e-4, 1e-2, 1e100
# Steps between two evaluations of the cost, which takes as long as ten of them.
_WINDOW = 50


@dataclass(frozen=True, eq=False)
class Model(Frozen):
    """An `embedding` with a row for each sample, the joint `P` of the data, and their `cost`.

    `last_change` is how far the cost moved in the last 50 steps, and `converged` says that this is
    within the tolerance. It is no claim of a global minimum: the cost is not convex.
    """

    P: Floats = field(repr=False)
    embedding: Floats = field(repr=False)
    cost: float
    perplexity: float
    converged: bool
    last_change: float
    iterations: int


def _bounded(Y: Floats) -> Floats:
    if not np.abs(Y).max() < _RUNAWAY:
        raise ValueError("the embedding diverged: lower rate or exaggeration")
    return Y


def _reopened(Y: Floats, noise: Floats) -> Floats:
    """Exaggeration crushes a small data set almost to a point, where the gradient vanishes.

    Enlarging it keeps the arrangement that it has found, and noise parts points that have merged.
    """
    spread = float(np.abs(_bounded(Y)).max())
    return (Y / spread * _LEAST_SPREAD if 0 < spread < _LEAST_SPREAD else Y) + noise


def fit(
    X: Matrix,
    perplexity: Real | None = None,
    dimensions: Whole = 2,
    seed: Whole = 0,
    *,
    start: Matrix | None = None,
    rate: Real | None = None,
    exaggeration: Real = 12.0,
    exaggerated_iterations: Whole = 250,
    tolerance: Real = 2e-4,
    max_iterations: Whole = 10_000,
    progress: bool = False,
) -> Model:
    """Embed the rows of X by gradient descent on `cost`, from `start` or else at random.

    The default perplexity is (n − 1)/3, raised above any tie of nearest neighbours, and at most
    30. A row that cannot have the perplexity gets the nearest one that it can, as its bandwidth
    goes to 0 or ∞: with more duplicates than that, it picks each of them alike and no other row.
    The kernel has one degree of freedom in any number of dimensions.

    The first `exaggerated_iterations` steps multiply P by a factor that falls geometrically from
    `exaggeration` to 1. The momentum is 0.8. The default rate is n/4 over the current factor, which
    suits a dozen rows as well as thousands. The descent stops when 50 plain steps move the cost by
    no more than `tolerance`, or warns with ConvergenceWarning after `max_iterations` steps in all.
    It returns the cheapest embedding whose cost it has evaluated.

    Raises ValueError for a bad argument, such as a perplexity of n or more, or on divergence;
    and MemoryError if two n×n matrices cannot fit.
    """
    rows = _points.checked("X", X)
    n = len(rows)
    target = None if perplexity is None else validate.positive("perplexity", perplexity)
    if target is not None and target >= n:
        raise ValueError(f"perplexity must be below the number of rows, {n}, but is {target}")
    shape = validate.whole("dimensions", dimensions, at_least=1), n
    random = np.random.default_rng(validate.whole("seed", seed))
    given = None if start is None else validate.matrix("start", start, rows=n, columns=shape[0])
    factor = validate.real("exaggeration", exaggeration, at_least=1)
    early = validate.whole("exaggerated_iterations", exaggerated_iterations)
    limit = validate.whole("max_iterations", max_iterations, at_least=1)
    if limit <= early:
        raise ValueError(
            f"max_iterations must be above exaggerated_iterations={early}, but is {limit}"
        )
    tolerance = validate.real("tolerance", tolerance, at_least=0)
    # A row of P sums to about 1/n, so the attraction's curvature is about 4·exaggeration/n.
    step_size = n / 4 if rate is None else validate.positive("rate", rate)
    memory.require("tsne.fit", f"{n:,} rows", 2 * n * n + room_for(n, shape[0]), _points.FEWER_ROWS)

    neighbours = Neighbours(rows)
    if target is None:
        ties = int(neighbours.ties.max(initial=1, where=neighbours.ties < n - 1))
        target = min(_USUAL_PERPLEXITY, max((n - 1) / 3, ties + 0.5))
    P = search(neighbours, target).P
    del neighbours  # an n×n matrix

    with Progress("tsne.fit", enabled=progress) as report:
        descent = Descent(P, random.normal(0, _NOISE, shape) if given is None else given.T)
        for done in range(early):
            # A sudden release would split every cluster at once, and end in a poorer minimum.
            current = factor ** (1 - done / early)
            descent.step(current, step_size / current if rate is None else step_size)
            report.update(done + 1, f"exaggeration {current:.1f}")
        descent = Descent(P, _reopened(descent.Y, random.normal(0, _NOISE, shape)))
        best = descent.Y.T.copy()
        lowest = cost = divergence(P, best)
        done, change, converged = early, math.inf, False
        while done < limit and not converged:
            steps = min(_WINDOW, limit - done)
            for _ in range(steps):
                descent.step(1.0, step_size)
            done += steps
            embedding = _bounded(descent.Y).T.copy()
            previous, cost = cost, divergence(P, embedding)
            if cost < lowest:
                lowest, best = cost, embedding
            change = abs(previous - cost) * _WINDOW / steps
            converged = steps == _WINDOW and change <= tolerance
            report.update(done, f"cost {cost:.4f}")

    if not converged:
        convergence.warn(
            f"tsne.fit stopped short of tolerance={tolerance:g} (the cost moves by {change:.1e} in "
            f"{_WINDOW} steps): max_iterations={limit} was reached, so raise it or change the rate"
        )
    return Model(P, best, lowest, target, converged, change, done)
