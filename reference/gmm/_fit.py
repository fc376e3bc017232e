"""The fits and their model."""

from __future__ import annotations

import itertools
import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias, get_args

import numpy as np

from mlcanon.reference._core import convergence, memory, validate
from mlcanon.reference._core.frozen import Frozen
from mlcanon.reference._core.progress import Progress
from mlcanon.reference._core.types import Array3, Floats, Ints, Matrix, Real, Vector, Whole
from mlcanon.reference._shared.kmeans.lloyd import iterate
from mlcanon.reference._shared.kmeans.starts import Start, distance_scale, draw
from mlcanon.reference.gmm._expectation import Posterior, expect
from mlcanon.reference.gmm._floor import column_units, raise_to_floor
from mlcanon.reference.gmm._maximisation import mixing_weights, moments
from mlcanon.reference.gmm._mixture import Mixture, factorise, given

CovarianceType: TypeAlias = Literal["full", "diagonal"]
# An M step: from the responsibilities, the present means and its number, to a mixture and `flat`.
Maximise: TypeAlias = Callable[[Floats, Floats, int], tuple[Mixture, Ints]]

# The default gain for each row, in nats, below which EM has converged.
TOLERANCE = 1e-6
# Lloyd's steps before EM. They shape the clusters, and are too few to make all restarts alike.
_LLOYD_STEPS = 10


@dataclass(frozen=True, eq=False)
class Model(Frozen):
    """A mixture's `weights`, `means` (k×d) and `covariances` (k×d×d), and its `log_likelihood`.

    `last_change` is what the last of the `iterations` added to the log-likelihood, for each row,
    and `converged` says that it is within the tolerance. `collapsed_components` lists those that
    `train` holds at its floor, and `empty_components` those with a weight of 0.
    """

    weights: Floats
    means: Floats
    covariances: Floats
    log_likelihood: float
    converged: bool
    last_change: float
    iterations: int
    collapsed_components: Ints
    empty_components: Ints
    _mixture: Mixture = field(repr=False)

    def probabilities(self, query: Matrix) -> Floats:
        """The responsibility of each component for each row, m×k."""
        return self._posterior(query).defined("query").shares.T.copy()

    def labels(self, query: Matrix) -> Ints:
        """The likeliest component of each row; of tied ones the smallest."""
        return self._posterior(query).defined("query").labels

    def log_densities(self, query: Matrix) -> Floats:
        """ln of the mixture's density at each row, also where the density itself underflows."""
        return self._posterior(query).log_densities()

    def _posterior(self, query: Matrix) -> Posterior:
        rows = validate.matrix("query", query, columns=self.means.shape[1])
        return expect(rows, self._mixture)


@dataclass(frozen=True, eq=False)
class _Run:
    """Where EM stands. `flat` counts each component's directions that rest on the floor."""

    mixture: Mixture
    flat: Ints
    log_likelihood: float
    gain: float
    iterations: int


def _climb(rows: Floats, mixture: Mixture, flat: Ints, maximise: Maximise) -> Iterator[_Run]:
    """The start, and then each step of EM for ever."""
    before = -math.inf
    for step in itertools.count():
        posterior = expect(rows, mixture).defined("X")
        value = posterior.log_likelihood()
        gain = (value - before) / len(rows) if step else math.inf
        yield _Run(mixture, flat, value, gain, step)
        (mixture, flat), before = maximise(posterior.shares, mixture.means, step + 1), value


def _model(rows: Floats, run: _Run, tolerance: float) -> Model:
    # The model answers for the parameters that it shows, whose means are rounded.
    mixture = replace(run.mixture, remainders=np.zeros(run.mixture.means.shape))
    return Model(
        weights=mixture.weights,
        means=mixture.means,
        covariances=mixture.covariances(),
        log_likelihood=expect(rows, mixture).log_likelihood(),
        converged=abs(run.gain) <= tolerance,
        last_change=run.gain,
        iterations=run.iterations,
        collapsed_components=np.flatnonzero((run.flat > 0) & (mixture.weights > 0)),
        empty_components=np.flatnonzero(mixture.weights == 0),
        _mixture=mixture,
    )


def fit(
    X: Matrix,
    weights: Vector,
    means: Matrix,
    covariances: Array3,
    steps: Whole,
    covariance_type: CovarianceType = "full",
    *,
    progress: bool = False,
) -> Model:
    """Exactly `steps` steps of EM from the given mixture, with no regularisation.

    The covariances are k×d×d, and diagonal for a "diagonal" run. A step takes O(k(nd² + d³)) time,
    or O(knd) if diagonal. `converged` is judged by the default tolerance of `train`, with no
    warning, since the number of steps is the caller's choice.

    Raises ValueError for a bad argument, and if a component loses all its weight or its covariance
    becomes singular, naming the component and the step.
    """
    rows = validate.matrix("X", X)
    diagonal = validate.word("covariance_type", covariance_type, get_args(CovarianceType)) != "full"
    count = validate.whole("steps", steps)
    mixture = given(weights, means, covariances, rows.shape[1], diagonal=diagonal)
    columns, flat = rows.T.copy(), np.zeros(len(mixture.weights), dtype=np.int64)
    advice = "Choose another start, or use gmm.train, which survives this"

    def maximise(shares: Floats, _: Floats, step: int) -> tuple[Mixture, Ints]:
        masses = mixing_weights(shares)
        if not masses.all():
            raise ValueError(f"component {masses.argmin()} has no weight in step {step}. {advice}")
        refusal = f"component {{j}} collapses in step {step} ({{cause}}). {advice}"
        return factorise(masses, *moments(columns, shares, covariance_type), refusal), flat

    with Progress("gmm.fit", enabled=progress, total=count) as report:
        runs = _climb(rows, mixture, flat, maximise)
        run = next(runs)
        while run.iterations < count:
            run = next(runs)
            report.update(run.iterations, f"log-likelihood {run.log_likelihood:.8g}")
    return _model(rows, run, TOLERANCE)


def _warn(model: Model, tolerance: float) -> None:
    messages = []
    if not model.converged:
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


def train(
    X: Matrix,
    k: Whole,
    seed: Whole = 0,
    *,
    covariance_type: CovarianceType = "full",
    start: Start = "k-means++",
    restarts: Whole = 5,
    tolerance: Real = TOLERANCE,
    floor: Real = 1e-8,
    max_iterations: Whole = 1000,
    progress: bool = False,
) -> Model:
    """Fit k Gaussians: the best of `restarts` runs of EM, each from a few steps of k-means.

    A run ends when a step changes the mean log-likelihood of a row by at most `tolerance`. With
    each column of X in its own unit, no component's variance in any direction may fall below
    `floor`, nor may its correlations be singular in float64; one that would has collapsed. The unit
    is the column's standard deviation, or less if its values lie much closer together than that
    suggests, so that neither a far row nor a wide gap between clusters raises the floor.

    A collapse inflates the likelihood, so the best run is the likeliest of those with the fewest
    collapsed directions. It warns with ConvergenceWarning if it has a collapsed or empty
    component, or reached `max_iterations`.

    Raises ValueError for a bad argument, such as a k above the number of rows, and if the
    variances of X are out of float64's range.
    """
    rows = validate.matrix("X", X)
    count = validate.whole("k", k, at_least=1, at_most=len(rows))
    random = np.random.default_rng(validate.whole("seed", seed))
    diagonal = validate.word("covariance_type", covariance_type, get_args(CovarianceType)) != "full"
    start = validate.word("start", start, get_args(Start))
    runs = validate.whole("restarts", restarts, at_least=1)
    tolerance = validate.positive("tolerance", tolerance)
    floor = validate.real("floor", floor, above=0, below=1)
    limit = validate.whole("max_iterations", max_iterations, at_least=1)
    d = rows.shape[1]
    size = (2 if diagonal else 12) * count * d * d
    memory.require(
        "gmm.train", f"{count:,} covariances of {d:,} columns", size, "use fewer columns"
    )
    columns, ones = rows.T.copy(), np.ones(len(rows))
    units, scale = column_units(columns, floor), distance_scale(rows, ones)
    if floor * units.min() ** 2 < sys.float_info.min:
        raise ValueError(
            f"X is too small: floor times the variance of column {units.argmin()} underflows "
            "float64. Rescale it"
        )

    def maximise(shares: Floats, previous: Floats, _: int) -> tuple[Mixture, Ints]:
        weights = mixing_weights(shares)
        means, remainders, spreads = moments(columns, shares, covariance_type)
        flat = np.array([raise_to_floor(spread, units, floor) for spread in spreads])
        means = np.where(weights[:, None] > 0, means, previous)
        return factorise(weights, means, remainders, spreads, "in component {j}, {cause}"), flat

    with Progress("gmm.train", enabled=progress, total=runs) as report:

        def attempt(index: int) -> _Run:
            centers = draw(rows, ones, count, start, scale, random)
            clusters = iterate(rows, ones, centers, _LLOYD_STEPS, relocation_scale=scale)
            shares = (clusters.labels == np.arange(count)[:, None]).astype(np.float64)
            steps = _climb(rows, *maximise(shares, clusters.centers, 0), maximise)
            run = next(steps)
            # Rounding at the floor can cause a loss, which is no sign of convergence.
            while abs(run.gain) > tolerance and run.iterations < limit:
                run = next(steps)
                report.update(index + 1, f"iteration {run.iterations}, gain {run.gain:.1e}")
            return run

        best = min(map(attempt, range(runs)), key=lambda run: (run.flat.sum(), -run.log_likelihood))
    model = _model(rows, best, tolerance)
    _warn(model, tolerance)
    return model
