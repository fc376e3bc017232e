"""The steps of EM, the fit that takes a given number of them, and the model."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias, get_args

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.frozen import Frozen, readonly
from mlcanon.reference._core.progress import Progress
from mlcanon.reference._core.types import Array3, Floats, Ints, Matrix, Vector, Whole
from mlcanon.reference.gmm._expectation import Posterior, expect
from mlcanon.reference.gmm._maximisation import mixing_weights, moments, transposed
from mlcanon.reference.gmm._mixture import Mixture, as_matrices, factorise, given

CovarianceType: TypeAlias = Literal["full", "diagonal"]
# An M step: from the responsibilities and its number, to a mixture and `flat`.
Maximise: TypeAlias = Callable[[Floats, int], tuple[Mixture, Ints]]

# The default gain for each row, in nats, below which EM has converged.
TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Model(Frozen):
    """A mixture's `weights`, `means` (k×d) and `covariances` (k×d×d), and its `log_likelihood`.

    `last_change` is what the last of the `iterations` added to the log-likelihood, for each row,
    and `converged` says that it is within the tolerance. `collapsed_components` lists those that
    `train` holds at its floor, and `empty_components` those with a weight of 0.
    """

    weights: Floats
    means: Floats
    log_likelihood: float
    converged: bool
    last_change: float
    iterations: int
    collapsed_components: Ints
    empty_components: Ints
    _mixture: Mixture = field(repr=False)

    @property
    def covariances(self) -> Floats:
        """k×d×d, whatever their type. Raises MemoryError if they cannot fit."""
        return readonly(as_matrices(self._mixture.spreads))

    @property
    def variances(self) -> Floats:
        """The diagonals of the covariances, k×d."""
        spreads = self._mixture.spreads
        return spreads if spreads.ndim == 2 else spreads.diagonal(0, 1, 2)

    def probabilities(self, query: Matrix) -> Floats:
        """The responsibility of each component for each row, m×k."""
        return self._posterior(query).defined("query").shares.T.copy()

    def labels(self, query: Matrix) -> Ints:
        """The likeliest component of each row; of tied ones the smallest."""
        return self._posterior(query).defined("query").labels

    def log_densities(self, query: Matrix) -> Floats:
        """ln of the mixture's density at each row, also where the density itself underflows."""
        return self._posterior(query).log_densities.copy()

    def _posterior(self, query: Matrix) -> Posterior:
        rows = validate.matrix("query", query, columns=self.means.shape[1])
        return expect(rows, self._mixture)


@dataclass(frozen=True, eq=False)
class Run:
    """Where EM stands. `flat` counts each component's directions that rest on the floor."""

    mixture: Mixture
    flat: Ints
    log_likelihood: float
    gain: float
    iterations: int


def climb(rows: Floats, mixture: Mixture, flat: Ints, maximise: Maximise) -> Iterator[Run]:
    """The start, and then each step of EM for ever."""
    before, posterior = -math.inf, None
    for step in itertools.count():
        posterior = expect(rows, mixture, posterior).defined("X")
        value = posterior.log_likelihood()
        gain = (value - before) / len(rows) if step else math.inf
        yield Run(mixture, flat, value, gain, step)
        (mixture, flat), before = maximise(posterior.shares, step + 1), value


def model_of(rows: Floats, run: Run, tolerance: float) -> Model:
    # The model answers for the parameters that it shows, whose means are rounded.
    mixture = replace(run.mixture, remainders=np.zeros(run.mixture.means.shape))
    return Model(
        weights=mixture.weights,
        means=mixture.means,
        log_likelihood=expect(rows, mixture).log_likelihood(),
        converged=abs(run.gain) < tolerance,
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
    columns, flat = transposed(rows), np.zeros(len(mixture.weights), dtype=np.int64)
    guesses = mixture.means.copy()
    advice = "Choose another start, or use gmm.train, which survives this"

    def maximise(shares: Floats, step: int) -> tuple[Mixture, Ints]:
        masses = mixing_weights(shares)
        if not masses.all():
            raise ValueError(f"component {masses.argmin()} has no weight in step {step}. {advice}")
        refusal = f"component {{j}} collapses in step {step} ({{cause}}). {advice}"
        return factorise(masses, *moments(columns, shares, covariance_type, guesses), refusal), flat

    with Progress("gmm.fit", enabled=progress, total=count) as report:
        runs = climb(rows, mixture, flat, maximise)
        run = next(runs)
        while run.iterations < count:
            run = next(runs)
            report.update(run.iterations, f"log-likelihood {run.log_likelihood:.8g}")
    return model_of(rows, run, TOLERANCE)
