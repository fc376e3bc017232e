"""Gaussian process regression, from scikit-learn's kernel objects."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Literal, Self, overload

import numpy as np
from sklearn.base import clone
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Kernel, Product, Sum, WhiteKernel

from mlcanon.reference import gp
from mlcanon.reference._core import validate
from mlcanon.reference._core.types import Floats, Matrix, Real, Vector, Whole
from mlcanon.reference._numerics.bulk import centres
from mlcanon.reference.estimators import _parameters
from mlcanon.reference.estimators._base import Regressor
from mlcanon.reference.estimators._evidence import Evidence
from mlcanon.reference.estimators._parameters import RandomState
from mlcanon.reference.estimators._units import Units
from mlcanon.reference.kernel import rbf_gamma


def _terms(kernel: Kernel) -> tuple[float, Floats, float]:
    """The signal's variance, the length scales and the noise's variance."""
    kind = type(kernel)  # Matern is a subclass of RBF
    if kind is RBF:
        lengths = validate.vector("length_scale", np.atleast_1d(kernel.length_scale))
        validate.require("length_scale", lengths, lengths > 0, "be above 0")
        return 1.0, lengths, 0.0
    for rest, last in (
        [(kernel.k1, kernel.k2), (kernel.k2, kernel.k1)] if kind in (Sum, Product) else []
    ):
        if kind is Sum and type(last) is WhiteKernel:
            signal, lengths, noise = _terms(rest)
            return (
                signal,
                lengths,
                noise + validate.real("noise_level", last.noise_level, at_least=0),
            )
        if kind is Product and type(last) is ConstantKernel:
            signal, lengths, noise = _terms(rest)
            factor = validate.positive("constant_value", last.constant_value)
            return factor * signal, lengths, factor * noise
    raise ValueError(
        f"kernel must be an RBF, perhaps times a ConstantKernel and plus a WhiteKernel, but holds "
        f"{kernel!r}"
    )


@dataclass(eq=False, repr=False)
class _Parameters:
    kernel: Kernel | None = None
    _: KW_ONLY
    alpha: Real = 1e-10
    optimizer: Literal["fmin_l_bfgs_b", "nelder_mead"] | None = "fmin_l_bfgs_b"
    n_restarts_optimizer: Whole = 0
    normalize_y: bool = False
    copy_X_train: bool = True
    random_state: RandomState = None


class GaussianProcessRegressor(_Parameters, Regressor):
    """`gp.fit`, for a `kernel` of the form ``ConstantKernel() * RBF() + WhiteKernel()``.

    The constant and the white noise are optional, and None leaves out the noise.
    `alpha` is one number. Hyperparameters whose bounds are not "fixed" climb to a local maximum of
    the marginal likelihood, unless `optimizer` is None.

    Fitted: `kernel_` and `log_marginal_likelihood_value_`. With a length scale for each column,
    `model_` takes (X − origin)/length_scale, where the origin has each column's training value
    nearest 0.
    """

    model_: gp.Model

    _settings: ClassVar = {"noise_variance": "alpha", "gamma": "1/(2·length_scale²)"}

    def fit(self, X: Matrix, y: Vector) -> Self:
        alpha = validate.real("alpha", self.alpha, at_least=0)
        if self.optimizer is not None:
            validate.word("optimizer", self.optimizer, ["fmin_l_bfgs_b", "nelder_mead"])
        restarts = validate.whole("n_restarts_optimizer", self.n_restarts_optimizer)
        _parameters.flag("copy_X_train", self.copy_X_train)
        kernel = ConstantKernel() * RBF() if self.kernel is None else self.kernel
        scales = len(_terms(kernel)[1])
        with self._fitting(X, y, y_numeric=True) as (rows, given):
            validate.finite("X", rows)  # the search would take a refusal for a poor kernel
            if scales not in (1, rows.shape[1]):
                raise ValueError(
                    f"kernel has {scales} length scales, but n_features={rows.shape[1]}"
                )
            targets = validate.vector("y", given)
            self._origin: Floats = centres(rows)
            normalizes = _parameters.flag("normalize_y", self.normalize_y)
            self._units = Units.of(targets) if normalizes else Units(np.zeros(()), np.ones(()))
            targets = self._units.standardised(targets)

            def condition(kernel: Kernel) -> gp.Model:
                signal, lengths, noise = _terms(kernel)
                gamma = rbf_gamma(lengths[0]) if scales == 1 else 0.5
                return gp.fit(self._scaled(rows, lengths), targets, gamma, signal, noise + alpha)

            self.kernel_: Kernel = clone(kernel)
            if self.optimizer is not None and kernel.n_dims:
                evidence = Evidence(kernel, rows - self._origin, condition)
                self.kernel_.theta = self._likeliest(evidence, restarts)
            _, self._lengths, self._noise = _terms(self.kernel_)
            self.model_ = condition(self.kernel_)
            self.log_marginal_likelihood_value_ = self.model_.log_marginal_likelihood
        return self

    def _likeliest(self, evidence: Evidence, restarts: int) -> Floats:
        kernel = evidence.kernel
        climb = evidence.by_simplex if self.optimizer == "nelder_mead" else evidence.by_gradient
        if not restarts:
            return climb(kernel.theta)
        validate.finite("with n_restarts_optimizer, the kernel's bounds", kernel.bounds)
        random = np.random.default_rng(_parameters.seed(self.random_state))
        low, high = kernel.bounds.T
        starts = [kernel.theta, *random.uniform(low, high, (restarts, kernel.n_dims))]
        return min(map(climb, starts), key=evidence.surprise)

    def _scaled(self, rows: Floats, lengths: Floats) -> Floats:
        return rows if len(lengths) == 1 else (rows - self._origin) / lengths

    @overload
    def predict(self, X: Matrix, return_std: Literal[False] = False) -> Floats: ...
    @overload
    def predict(self, X: Matrix, return_std: Literal[True]) -> tuple[Floats, Floats]: ...
    def predict(self, X: Matrix, return_std: bool = False) -> Floats | tuple[Floats, Floats]:
        """The mean, and if asked the deviation. That has the WhiteKernel's noise, but not alpha."""
        with self._querying(X) as rows:
            query = self._scaled(rows, self._lengths)
            mean = self._units.restored(self.model_.mean(query))
            if not return_std:
                return mean
            return mean, self._units.deviations * np.sqrt(self.model_.variance(query) + self._noise)
