"""The Gaussian mixture."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, dataclass
from typing import Literal, Self

import numpy as np
from sklearn.base import DensityMixin
from sklearn.utils.validation import check_is_fitted

from mlcanon.reference import gmm
from mlcanon.reference._core import validate
from mlcanon.reference._core.types import Floats, Ints, Matrix, Real, Whole
from mlcanon.reference.estimators import _parameters
from mlcanon.reference.estimators._base import Estimator
from mlcanon.reference.estimators._parameters import RandomState


@dataclass(eq=False, repr=False)
class _Parameters:
    n_components: Whole = 1
    _: KW_ONLY
    covariance_type: Literal["full", "diag"] = "full"
    tol: Real = 1e-6
    floor: Real = 1e-8
    max_iter: Whole = 1000
    n_init: Whole = 1
    random_state: RandomState = None
    verbose: int = 0


class GaussianMixture(_Parameters, DensityMixin, Estimator):  # type: ignore[misc]
    """`gmm.train`. Nothing is added to a covariance.

    In place of `reg_covar`, a variance may not fall below `floor` times the columns' own, which no
    far row inflates. The fit warns of a component that it holds there.

    Fitted: `weights_`, `means_`, `covariances_`, `converged_`, `n_iter_` and `lower_bound_`.
    """

    model_: gmm.Model

    def fit(self, X: Matrix, y: object = None) -> Self:
        full = validate.word("covariance_type", self.covariance_type, ["full", "diag"]) == "full"
        with self._fitting(X, ensure_min_samples=2) as rows:
            model = self.model_ = gmm.train(
                rows,
                _parameters.groups("n_components", self.n_components, rows),
                _parameters.seed(self.random_state),
                covariance_type="full" if full else "diagonal",
                restarts=_parameters.count("n_init", self.n_init),
                tolerance=validate.positive("tol", self.tol),
                floor=self.floor,
                max_iterations=_parameters.count("max_iter", self.max_iter),
                progress=bool(self.verbose),
            )
        self.weights_: Floats = model.weights
        self.means_: Floats = model.means
        self.covariances_: Floats = (
            model.covariances if full else model.covariances.diagonal(0, 1, 2).copy()
        )
        self.converged_ = model.converged
        self.n_iter_ = model.iterations
        self.lower_bound_ = model.log_likelihood / len(rows)
        return self

    def fit_predict(self, X: Matrix, y: object = None) -> Ints:
        return self.fit(X).predict(X)

    def predict(self, X: Matrix) -> Ints:
        """The likeliest component of each row."""
        with self._querying(X) as rows:
            return self.model_.labels(rows)

    def predict_proba(self, X: Matrix) -> Floats:
        """The responsibility of each component for each row."""
        with self._querying(X) as rows:
            return self.model_.probabilities(rows)

    def score_samples(self, X: Matrix) -> Floats:
        """The logarithm of the density at each row, also where the density is out of range."""
        with self._querying(X) as rows:
            return self.model_.log_densities(rows)

    def score(self, X: Matrix, y: object = None) -> float:
        """The mean log-likelihood of a row."""
        return float(self.score_samples(X).mean())

    def aic(self, X: Matrix) -> float:
        """Akaike's information criterion, of which less is better."""
        return -2 * float(self.score_samples(X).sum()) + 2 * self._free_parameters()

    def bic(self, X: Matrix) -> float:
        """The Bayesian information criterion, of which less is better."""
        logs = self.score_samples(X)
        return -2 * float(logs.sum()) + self._free_parameters() * math.log(len(logs))

    def sample(self, n_samples: Whole = 1) -> tuple[Floats, Ints]:
        """Rows drawn from the mixture by `random_state`, and the component of each, in order."""
        check_is_fitted(self)
        model, random = self.model_, np.random.default_rng(_parameters.seed(self.random_state))
        sizes = random.multinomial(_parameters.count("n_samples", n_samples), model.weights)
        rows = [
            random.multivariate_normal(mean, covariance, size, method="cholesky")
            for mean, covariance, size in zip(model.means, model.covariances, sizes, strict=True)
        ]
        return np.vstack(rows), np.repeat(np.arange(len(sizes)), sizes)

    def _free_parameters(self) -> int:
        k, d = self.means_.shape
        spreads = d * (d + 1) // 2 if self.covariances_.ndim == 3 else d
        return k * (d + spreads) + k - 1
