"""Gaussian process regression, from scikit-learn's kernel objects."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Literal, Self, overload

import numpy as np
from scipy.optimize import minimize
from sklearn.base import clone
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Kernel, Product, Sum, WhiteKernel

from mlcanon.reference import gp
from mlcanon.reference._core import convergence, validate
from mlcanon.reference._core.types import Floats, Matrix, Real, Vector
from mlcanon.reference._numerics.bulk import centres
from mlcanon.reference.estimators import _parameters
from mlcanon.reference.estimators._base import Regressor
from mlcanon.reference.estimators._units import Units
from mlcanon.reference.kernel import rbf_gamma

# The search ends within this much of the logarithm of each hyperparameter and of the likelihood.
_SEARCH_TOLERANCE = 1e-3
_FITS_FOR_EACH_HYPERPARAMETER = 400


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


def _likeliest(kernel: Kernel, condition: Callable[[Kernel], gp.Model]) -> Kernel:
    """The reference gives no gradient of the likelihood, so the search uses its values alone."""
    start, (low, high) = kernel.theta, kernel.bounds.T

    # Folding at the bounds, where clipping would flatten the simplex against them for good.
    def folded(theta: Floats) -> Kernel:
        inside = np.where(
            theta < low, 2 * low - theta, np.where(theta > high, 2 * high - theta, theta)
        )
        return kernel.clone_with_theta(np.clip(inside, low, high))

    def surprise(theta: Floats) -> float:
        try:
            return -condition(folded(theta)).log_marginal_likelihood
        except ValueError:  # a singular covariance
            return math.inf

    simplex = np.vstack([start, start - np.eye(len(start))])
    if all(surprise(theta) == math.inf for theta in simplex):
        return clone(kernel)  # whose fit says why
    with np.errstate(invalid="ignore"):
        found = minimize(
            surprise,
            start,
            method="Nelder-Mead",
            options={
                "initial_simplex": simplex,
                "xatol": _SEARCH_TOLERANCE,
                "fatol": _SEARCH_TOLERANCE,
                "maxfev": _FITS_FOR_EACH_HYPERPARAMETER * len(start),
                "adaptive": len(start) > 3,
            },
        )
    if not found.success:
        convergence.warn(
            f"the search for the kernel's hyperparameters had not settled after {found.nfev} fits: "
            "raise alpha, or fix some of them"
        )
    return folded(found.x)


@dataclass(eq=False, repr=False)
class _Parameters:
    kernel: Kernel | None = None
    _: KW_ONLY
    alpha: Real = 1e-10
    optimizer: Literal["nelder_mead"] | None = "nelder_mead"
    normalize_y: bool = False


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
            validate.word("optimizer", self.optimizer, ["nelder_mead"])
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

            searches = self.optimizer is not None and kernel.n_dims > 0
            self.kernel_: Kernel = _likeliest(kernel, condition) if searches else clone(kernel)
            _, self._lengths, self._noise = _terms(self.kernel_)
            self.model_ = condition(self.kernel_)
            self.log_marginal_likelihood_value_ = self.model_.log_marginal_likelihood
        return self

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
