"""Conditioning a Gaussian process with an RBF kernel on data."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.frozen import Frozen
from mlcanon.reference._core.types import Floats, Matrix, Real, Vector
from mlcanon.reference._shared.kernel import pairwise
from mlcanon.reference.gp import _factor


@dataclass(frozen=True, eq=False)
class Model(Frozen):
    """The posterior process. `log_marginal_likelihood` is ln N(y; 0, A) of the training targets."""

    log_marginal_likelihood: float
    _X: Floats = field(repr=False)
    _form: pairwise.Form = field(repr=False)
    _signal: float = field(repr=False)
    _factor: Floats = field(repr=False)
    _coefficients: Floats = field(repr=False)

    def mean(self, query: Matrix) -> Floats:
        """k*ᵀA⁻¹y for each row, in O(nd) time."""
        rows = validate.matrix("query", query, columns=self._X.shape[1])
        return _factor.finite(pairwise.expansion(self._form, self._X, self._coefficients, rows))

    def variance(self, query: Matrix) -> Floats:
        """k** − k*ᵀA⁻¹k* for each row, in O(n² + nd) time. It lies in [0, signal_variance].

        This is the variance of the latent f: add noise_variance for that of a new observation.
        """
        rows = validate.matrix("query", query, columns=self._X.shape[1])

        def cross(part: slice) -> Floats:
            return pairwise.matrix(self._form, self._X, rows[part])

        explained = _factor.explained(self._factor, cross, len(rows), self._signal)
        # Both terms come from one kernel, so only rounding can make their difference negative.
        return np.maximum(self._signal - explained, 0)

    def likelihood_gradient(self) -> Floats:
        """`gp.likelihood_gradient` at the training rows, with no second factorisation."""
        _factor.require_memory("likelihood_gradient", len(self._X), None)
        return _factor.gradient(self._factor.copy(), self._coefficients / self._signal)


def fit(X: Matrix, y: Vector, gamma: Real, signal_variance: Real, noise_variance: Real) -> Model:
    """Condition a process with mean 0 and the kernel signal_variance·exp(−gamma·‖x − z‖²) on y.

    The kernel is held fixed, y is not centred, and noise_variance, which may be 0, is all that is
    added to the diagonal. Time is O(n³ + n²d), and the model holds one n×n array.

    Raises ValueError for invalid input, and where rows of X lie so close together, for so little
    noise, that the covariance is singular in float64. Raises MemoryError if that array cannot fit.
    """
    rows = validate.matrix("X", X)
    targets = validate.vector("y", y, len(rows))
    form = pairwise.rbf_form(gamma)
    signal = validate.positive("signal_variance", signal_variance)
    noise = validate.real("noise_variance", noise_variance, at_least=0)
    _factor.require_memory("gp.fit", len(rows), 0)
    covariance = _factor.add_noise(pairwise.matrix(form, rows, rows), noise, signal)
    remedy = "that row is too close to earlier ones; raise noise_variance or gamma"
    factor = _factor.factorize(covariance, "X", remedy)
    whitened = _factor.whiten(factor, targets)
    coefficients = _factor.finite(_factor.solve(factor, whitened, signal))
    return Model(_factor.log_density(factor, whitened), rows, form, signal, factor, coefficients)
