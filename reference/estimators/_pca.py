"""Principal component analysis."""

from __future__ import annotations

import dataclasses
import numbers
from typing import Literal, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from mlcanon.reference import pca
from mlcanon.reference._core import validate
from mlcanon.reference._core.types import Bools, Floats, Matrix, Real
from mlcanon.reference._numerics import rounding
from mlcanon.reference.estimators import _parameters
from mlcanon.reference.estimators._base import Transformer
from mlcanon.reference.estimators._parameters import RandomState

_METHODS: dict[str, Literal["auto", "svd", "eigen"]] = {
    "auto": "auto",
    "arpack": "auto",
    "randomized": "auto",
    "full": "svd",
    "covariance_eigh": "eigen",
}


def _explaining(model: pca.Model, share: float) -> pca.Model:
    """The fewest leading components that explain more than this share of all the model's."""
    sums = np.cumsum(model.variances)
    k = 1 + int(np.searchsorted(sums, share * sums[-1], side="right")) if sums[-1] else 1
    return dataclasses.replace(
        model,
        components=model.components[:k],
        variances=model.variances[:k],
        singular_values=model.singular_values[:k],
    )


def _only_rounding(model: pca.Model, rows: Floats, eps: Floats) -> Bools:
    """The components that vary by no more than the rounding of the data or of the method."""
    spreads = np.sqrt(model.variances @ np.square(model.components))
    blur = rounding.mean_errors(rows, eps, np.ones(len(rows)))
    noise = np.abs(model.components) @ (
        blur + rounding.EPS * (64 * spreads + np.abs(model.mean) / 2)
    )
    least = 64 * rounding.EPS * model.variances[0] if model.method == "eigen" else 0.0
    return np.asarray(np.sqrt(model.variances) <= np.maximum(noise, least**0.5))


@dataclasses.dataclass(eq=False, repr=False)
class _Parameters:
    n_components: Real | None = None
    _: dataclasses.KW_ONLY
    copy: bool = True
    whiten: bool = False
    svd_solver: Literal["auto", "full", "covariance_eigh", "arpack", "randomized"] = "auto"
    random_state: RandomState = None


class PCA(_Parameters, Transformer):
    """`pca.fit`. `n_components` is a number, a share of the variance to explain, or None for all.

    Every `svd_solver` is exact. `whiten` leaves a component as it is if its variance is 0, or only
    rounding.

    Fitted: `components_`, `explained_variance_`, `explained_variance_ratio_`, `singular_values_`,
    `mean_`, `noise_variance_`, `n_components_` and `n_samples_`.
    """

    model_: pca.Model

    _flat: Bools | bool = False

    def fit(self, X: Matrix, y: object = None) -> Self:
        method = _METHODS[validate.word("svd_solver", self.svd_solver, list(_METHODS))]
        _parameters.flag("whiten", self.whiten)
        _parameters.flag("copy", self.copy)
        with self._fitting(X, ensure_min_samples=2) as rows:
            k, share = min(rows.shape), None
            if isinstance(self.n_components, numbers.Integral):
                k = validate.whole("n_components", self.n_components, at_least=1, at_most=k)
            elif self.n_components is not None:
                share = validate.real("n_components", self.n_components, above=0, below=1)
            model = pca.fit(rows, k, method=method)
            model = self.model_ = model if share is None else _explaining(model, share)
            eps = rounding.epsilons(X, rows.shape[1])
            self._flat = bool(self.whiten) and _only_rounding(model, rows, eps)
        self.components_: Floats = model.components
        self.explained_variance_: Floats = model.variances
        self.explained_variance_ratio_: Floats = model.variances / (model.total_variance or 1.0)
        self.singular_values_: Floats = model.singular_values
        self.mean_: Floats = model.mean
        self.n_components_ = self._n_features_out = len(model.components)
        left = max(float(model.total_variance - model.variances.sum()), 0.0)
        others = min(rows.shape) - self.n_components_
        self.noise_variance_ = left / others if others else 0.0
        self.n_samples_ = len(rows)
        return self

    def transform(self, X: Matrix) -> Floats:
        """The coordinates of each row along the components."""
        with self._querying(X) as rows:
            coordinates = self.model_.projections(rows)
        return coordinates / self._deviations() if self.whiten else coordinates

    def inverse_transform(self, X: Matrix) -> Floats:
        """The points that have these coordinates."""
        check_is_fitted(self)
        coordinates = validate.matrix("X", X, columns=self.n_components_)
        if self.whiten:
            coordinates = coordinates * self._deviations()
        return coordinates @ self.model_.components + self.model_.mean

    def _deviations(self) -> Floats:
        variances = self.model_.variances
        return np.sqrt(np.where((variances == 0) | self._flat, 1.0, variances))
