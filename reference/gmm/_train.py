"""EM from a seed, to convergence, in a way that survives a collapse."""

from __future__ import annotations

import sys
from typing import Literal, TypeAlias, get_args

import numpy as np

from mlcanon.reference._core import convergence, memory, validate
from mlcanon.reference._core.progress import Progress
from mlcanon.reference._core.types import Array3, Floats, Ints, Matrix, Real, Vector, Whole
from mlcanon.reference._shared.kmeans.lloyd import iterate
from mlcanon.reference._shared.kmeans.starts import distance_scale, draw
from mlcanon.reference._shared.lda.covariance import factors_of
from mlcanon.reference.gmm._fit import TOLERANCE, Model, Run, climb, model_of
from mlcanon.reference.gmm._floor import column_units, raise_to_floor
from mlcanon.reference.gmm._maximisation import (
    Structure,
    mixing_weights,
    moments,
    restricted,
    transposed,
)
from mlcanon.reference.gmm._mixture import Mixture, factorise

Start: TypeAlias = Literal["k-means++", "random", "responsibilities"]

_COLLAPSED = "component {j} collapses ({cause}): lower k, or raise added_variance"


def _warn(model: Model, tolerance: float) -> None:
    messages = []
    if model.iterations and not model.converged:
        messages.append(
            f"stopped short of tolerance={tolerance:g} (gain {model.last_change:.1e}): "
            f"max_iterations={model.iterations} was reached, so raise it"
        )
    if len(model.collapsed_components):
        messages.append(
            f"holds the collapsed components {model.collapsed_components.tolist()} at the floor, "
            "which sets their likelihood: lower k, drop constant or collinear columns, or lower "
            "the floor if the clusters are that tight"
        )
    if len(model.empty_components):
        messages.append(f"left the components {model.empty_components.tolist()} empty: lower k")
    for message in messages:
        convergence.warn(f"gmm.train {message}")


def _units(columns: Floats, floor: float) -> Floats:
    units = column_units(columns, floor)
    if floor * units.min() ** 2 < sys.float_info.min:
        raise ValueError(
            f"X is too small: floor times the variance of column {units.argmin()} underflows "
            "float64. Rescale it"
        )
    return units


def _first_shares(
    rows: Floats, k: int, start: Start, steps: int, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Responsibilities, and the centres that stand for components without any."""
    if start == "responsibilities":
        shares = random.random((k, len(rows)))
        return shares / shares.sum(axis=0), rows[:k]
    ones = np.ones(len(rows))
    scale = distance_scale(rows, ones)
    centers = draw(rows, ones, k, start, scale, random)
    clusters = iterate(rows, ones, centers, steps, relocation_scale=scale)
    return (clusters.labels == np.arange(k)[:, None]).astype(np.float64), clusters.centers


def _given_parts(
    weights: Vector | None, means: Matrix | None, spreads: Array3 | Matrix | None, *shape: int
) -> tuple[Floats | None, Floats | None, Floats | None]:
    """`shape` is that of the covariances as they are held."""
    if spreads is not None:
        spreads = validate.array("covariances", spreads, shape)
        for j, spread in enumerate(spreads if len(shape) == 3 else ()):
            validate.symmetric(f"covariances[{j}]", spread)
    return (
        None if weights is None else validate.simplex("weights", weights, shape[:1]),
        None if means is None else validate.array("means", means, shape[:2]),
        spreads,
    )


def train(
    X: Matrix,
    k: Whole,
    seed: Whole = 0,
    *,
    covariance_type: Structure = "full",
    added_variance: Real = 0.0,
    start: Start = "k-means++",
    lloyd_steps: Whole = 10,
    weights: Vector | None = None,
    means: Matrix | None = None,
    covariances: Array3 | Matrix | None = None,
    restarts: Whole = 5,
    tolerance: Real = TOLERANCE,
    floor: Real | None = 1e-8,
    max_iterations: Whole = 1000,
    progress: bool = False,
) -> Model:
    """Fit k Gaussians: the best of `restarts` runs of EM, whose M step is `restrict_covariances`.

    A run starts from `lloyd_steps` steps of k-means, by default too few to make all runs alike, or
    from random "responsibilities". Given `weights`, `means` or `covariances` replace that part of
    the start; for a "diagonal" or "spherical" run the last are the diagonals, k×d. A run ends when
    a step changes the mean log-likelihood of a row by less than `tolerance`.

    With each column of X in its own unit, no component's variance in any direction may fall below
    `floor`, nor may its correlations be singular in float64; one that would has collapsed. The unit
    is the column's standard deviation, or less if its values lie much closer together than that
    suggests, so that neither a far row nor a wide gap between clusters raises the floor. With no
    floor, a component collapses only where rounding hides the added variance.

    A collapse inflates the likelihood, so the best run is the likeliest of those with the fewest
    collapsed directions. It warns with ConvergenceWarning if it has a collapsed or empty
    component, or reached `max_iterations`.

    Raises ValueError for a bad argument, such as a k above the number of rows, if the variances of
    X are out of float64's range, and at a collapse with neither a floor nor an added variance.
    """
    rows = validate.matrix("X", X)
    count, d = validate.whole("k", k, at_least=1, at_most=len(rows)), rows.shape[1]
    random = np.random.default_rng(validate.whole("seed", seed))
    kind = validate.word("covariance_type", covariance_type, get_args(Structure))
    added = validate.real("added_variance", added_variance, at_least=0)
    start = validate.word("start", start, get_args(Start))
    lloyd = validate.whole("lloyd_steps", lloyd_steps, at_least=1)
    runs = validate.whole("restarts", restarts, at_least=1)
    tolerance = validate.real("tolerance", tolerance, at_least=0)
    least = 0.0 if floor is None else validate.real("floor", floor, above=0, below=1)
    limit = validate.whole("max_iterations", max_iterations)
    if full := kind in ("full", "tied"):
        subject = f"{count:,} covariances of {d:,} columns"
        memory.require("gmm.train", subject, 12 * count * d * d, "use fewer columns")
    given = _given_parts(weights, means, covariances, count, *[d] * (1 + full))
    columns, guesses = transposed(rows), np.zeros((count, d))
    none: Ints = np.zeros(count, dtype=np.int64)
    units = _units(columns, least) if least else np.ones(d)
    if kind == "spherical":
        units[:] = units.min()

    def maximise(shares: Floats, _: int) -> tuple[Mixture, Ints]:
        masses, flat = mixing_weights(shares), none.copy()
        centres, remainders, spreads = moments(
            columns, shares, "full" if full else "diagonal", guesses
        )
        spreads = restricted(masses, spreads, kind, added)
        if least:
            flat[:] = [raise_to_floor(spread, units, least) for spread in spreads]
        elif full and added:
            for j in np.flatnonzero(~factors_of(spreads)[1]):
                flat[j] = raise_to_floor(spreads[j], units, 0.0)
        return factorise(masses, centres, remainders, spreads, _COLLAPSED), flat

    def first() -> tuple[Mixture, Ints]:
        parts, flat = list(given), none
        if any(part is None for part in given):
            shares, guesses[:] = _first_shares(rows, count, start, lloyd, random)
            drawn, flat = maximise(shares, 0)
            if all(part is None for part in given):
                return drawn, flat
            own = drawn.weights, drawn.means, drawn.spreads
            parts = [mine if part is None else part for mine, part in zip(own, given, strict=True)]
        shares, centres, spreads = map(np.asarray, parts)
        refusal, guesses[:] = "in covariances[{j}], {cause}", centres
        return factorise(shares, centres, np.zeros((count, d)), spreads, refusal), flat

    with Progress("gmm.train", enabled=progress, total=runs) as report:

        def attempt(index: int) -> Run:
            steps = climb(rows, *first(), maximise)
            run = next(steps)
            # Rounding at the floor can cause a loss, which is no sign of convergence.
            while abs(run.gain) >= tolerance and run.iterations < limit:
                run = next(steps)
                report.update(index + 1, f"iteration {run.iterations}, gain {run.gain:.1e}")
            return run

        tried = map(attempt, range(runs if any(part is None for part in given) else 1))
        best = min(tried, key=lambda run: (run.flat.sum(), -run.log_likelihood))
    model = model_of(rows, best, tolerance)
    _warn(model, tolerance)
    return model
