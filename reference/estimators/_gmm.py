"""The Gaussian mixture."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Literal, Self

import numpy as np
from sklearn.base import DensityMixin
from sklearn.utils.validation import check_is_fitted

from mlcanon.reference import gmm
from mlcanon.reference._core import validate
from mlcanon.reference._core.types import Array3, Floats, Ints, Matrix, Real, Vector, Whole
from mlcanon.reference._numerics.triangles import inverted
from mlcanon.reference._shared.lda.covariance import factors_of
from mlcanon.reference.estimators import _parameters
from mlcanon.reference.estimators._base import Estimator
from mlcanon.reference.estimators._parameters import RandomState

_TYPES: Mapping[str, Literal["full", "diagonal", "tied", "spherical"]] = {
    "full": "full",
    "tied": "tied",
    "diag": "diagonal",
    "spherical": "spherical",
}
# The reference's start, and the most steps of k-means after it.
_STARTS: Mapping[str, tuple[Literal["k-means++", "random", "responsibilities"], int]] = {
    "kmeans": ("k-means++", 300),
    "k-means++": ("k-means++", 1),
    "random": ("responsibilities", 1),
    "random_from_data": ("random", 1),
}


@dataclass(eq=False, repr=False)
class _Parameters:
    n_components: Whole = 1
    _: KW_ONLY
    covariance_type: Literal["full", "tied", "diag", "spherical"] = "full"
    tol: Real = 1e-6
    reg_covar: Real = 1e-6
    max_iter: Whole = 1000
    n_init: Whole = 1
    init_params: Literal["kmeans", "k-means++", "random", "random_from_data"] = "kmeans"
    weights_init: Vector | None = None
    means_init: Matrix | None = None
    precisions_init: Vector | Matrix | Array3 | None = None
    random_state: RandomState = None
    warm_start: bool = False
    verbose: int = 0
    verbose_interval: Whole = 10
    floor: Real | None = None


def _inverses(spreads: Floats) -> tuple[Floats, Floats]:
    """Those of covariances (k×d×d) or of variances (k×d), and each one's upper factor."""
    if spreads.ndim == 2:
        return 1 / spreads, 1 / np.sqrt(spreads)
    upper = np.array([inverted(factor, lower=True).T for factor in factors_of(spreads)[0]])
    return upper @ upper.mT, upper


def _shown(spreads: Floats, kind: str) -> Floats:
    """Each component's matrix or diagonal, without what their type makes them repeat."""
    return np.array({"tied": spreads[0], "spherical": spreads[:, 0]}.get(kind, spreads))


def _from_precisions(precisions: object, kind: str, k: int, d: int) -> Floats:
    shape = {"full": (k, d, d), "tied": (d, d), "diag": (k, d), "spherical": (k,)}[kind]
    given = validate.array("precisions_init", precisions, shape)
    if kind in ("diag", "spherical"):
        validate.require("precisions_init", given, given > 0, "be positive")
        return 1 / given.reshape(k, -1) * np.ones(d)
    matrices = np.broadcast_to(given, (k, d, d)).copy()
    for matrix in matrices:
        validate.symmetric("precisions_init", matrix)
    if not factors_of(matrices)[1].all():
        raise ValueError("precisions_init must be positive definite")
    return _inverses(matrices)[0]


def _spreads(model: gmm.Model, kind: str) -> Floats:
    return model.covariances if kind in ("full", "tied") else model.variances


class GaussianMixture(_Parameters, DensityMixin, Estimator):  # type: ignore[misc]
    """`gmm.train`, with `reg_covar` as its added variance, and with no `floor` unless one is given.

    Fitted: `weights_`, `means_`, `covariances_`, `precisions_`, `precisions_cholesky_`,
    `converged_`, `n_iter_` and `lower_bound_`.
    """

    model_: gmm.Model

    _settings: ClassVar = {"added_variance": "reg_covar", "k": "n_components"}

    def fit(self, X: Matrix, y: object = None) -> Self:
        with self._fitting(X, ensure_min_samples=2) as rows:
            kind = validate.word("covariance_type", self.covariance_type, list(_TYPES))
            start, steps = _STARTS[validate.word("init_params", self.init_params, list(_STARTS))]
            k = _parameters.groups("n_components", self.n_components, rows)
            _parameters.count("verbose_interval", self.verbose_interval)
            given = self._given(kind, k, rows.shape[1])
            model = self.model_ = gmm.train(
                rows,
                k,
                _parameters.seed(self.random_state),
                covariance_type=_TYPES[kind],
                added_variance=validate.real("reg_covar", self.reg_covar, at_least=0),
                start=start,
                lloyd_steps=steps,
                weights=given[0],
                means=given[1],
                covariances=given[2],
                restarts=_parameters.count("n_init", self.n_init),
                tolerance=validate.real("tol", self.tol, at_least=0),
                floor=self.floor,
                max_iterations=validate.whole("max_iter", self.max_iter),
                progress=bool(self.verbose),
            )
        spreads = _spreads(model, kind)
        self.weights_: Floats = model.weights
        self.means_: Floats = model.means
        self.covariances_ = _shown(spreads, kind)
        inverses, factors = _inverses(spreads)
        self.precisions_, self.precisions_cholesky_ = _shown(inverses, kind), _shown(factors, kind)
        self.converged_ = model.converged
        self.n_iter_ = model.iterations
        self.lower_bound_ = model.log_likelihood / len(rows)
        return self

    def _given(self, kind: str, k: int, d: int) -> tuple[Floats | None, ...]:
        """The start's weights, means and covariances, as far as they are not to be drawn."""
        if _parameters.flag("warm_start", self.warm_start) and hasattr(self, "model_"):
            if self.means_.shape != (k, d):
                raise ValueError(f"warm_start needs means of shape {self.means_.shape}, not {k, d}")
            return self.weights_, self.means_, _spreads(self.model_, kind)
        weights, means, precisions = self.weights_init, self.means_init, self.precisions_init
        return (
            None if weights is None else validate.simplex("weights_init", weights, (k,)),
            None if means is None else validate.matrix("means_init", means, k, d),
            None if precisions is None else _from_precisions(precisions, kind, k, d),
        )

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
        entries = self.covariances_.size
        symmetric = self.covariance_type in ("full", "tied")
        return k * d + k - 1 + (entries // d * (d + 1) // 2 if symmetric else entries)
