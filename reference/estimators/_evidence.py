"""The search for the hyperparameters that make a Gaussian process's targets likeliest."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from sklearn.gaussian_process.kernels import Kernel

from mlcanon.reference import gp
from mlcanon.reference._core import convergence
from mlcanon.reference._core.types import Floats
from mlcanon.reference._numerics.scales import unit_for

# scipy's own default, for the slope by the logarithm of a hyperparameter.
_LEAST_SLOPE = 1e-5
# A simplex ends within this much of the logarithm of each hyperparameter and of the likelihood.
_SIMPLEX_TOLERANCE = 1e-3
_FITS_FOR_EACH_HYPERPARAMETER = 400


@dataclass(frozen=True)
class Evidence:
    """Its methods take the logarithms of the kernel's free hyperparameters."""

    kernel: Kernel
    rows: Floats
    condition: Callable[[Kernel], gp.Model]

    def surprise(self, theta: Floats) -> float:
        try:
            return -self.condition(self.kernel.clone_with_theta(theta)).log_marginal_likelihood
        except ValueError:  # a singular covariance
            return math.inf

    def _with_slopes(self, theta: Floats) -> tuple[float, Floats]:
        kernel = self.kernel.clone_with_theta(theta)
        try:
            model = self.condition(kernel)
            by_entry = model.likelihood_gradient()
        except ValueError:
            return math.inf, np.zeros_like(theta)
        changes = kernel(self.rows, eval_gradient=True)[1]
        return -model.log_marginal_likelihood, -np.tensordot(by_entry, changes)

    def by_gradient(self, start: Floats) -> Floats:
        """L-BFGS-B stops where a step meets a singular covariance, so the simplex then goes on.

        Its first step is the whole gradient. That would leap past the maximum to a length scale at
        which no rows are alike, and where no slope leads back. In this `unit` the step is below 1.
        """
        steepness = math.hypot(*self._with_slopes(start)[1])
        unit = min(1.0, float(unit_for(math.sqrt(steepness))))
        heights: list[float] = []

        def noted(place: Floats) -> tuple[float, Floats]:
            height, slopes = self._with_slopes(place * unit)
            heights.append(height)
            return height, slopes * unit

        found = minimize(
            noted,
            start / unit,
            method="L-BFGS-B",
            jac=True,
            bounds=self.kernel.bounds / unit,
            options={"gtol": _LEAST_SLOPE * unit},
        )
        if math.inf in heights:
            return self.by_simplex(found.x * unit)
        return _settled(found.x * unit, found.nfev, bool(found.success))

    def by_simplex(self, start: Floats) -> Floats:
        """Slower, but it needs no slopes, and steps back from a singular covariance."""
        low, high = self.kernel.bounds.T

        # Folding at the bounds, where clipping would flatten the simplex against them for good.
        def folded(theta: Floats) -> Floats:
            inside = np.where(
                theta < low, 2 * low - theta, np.where(theta > high, 2 * high - theta, theta)
            )
            return np.clip(inside, low, high)

        simplex = np.vstack([start, start - np.eye(len(start))])
        if all(self.surprise(folded(theta)) == math.inf for theta in simplex):
            return start  # whose fit says why
        with np.errstate(invalid="ignore"):
            found = minimize(  # type: ignore[call-overload]
                lambda theta: self.surprise(folded(theta)),
                start,
                method="Nelder-Mead",
                options={
                    "initial_simplex": simplex,
                    "xatol": _SIMPLEX_TOLERANCE,
                    "fatol": _SIMPLEX_TOLERANCE,
                    "maxfev": _FITS_FOR_EACH_HYPERPARAMETER * len(start),
                    "adaptive": len(start) > 3,
                },
            )
        return _settled(folded(found.x), found.nfev, bool(found.success))


def _settled(theta: Floats, fits: int, has_settled: bool) -> Floats:
    if not has_settled:
        convergence.warn(
            f"the search for the kernel's hyperparameters had not settled after {fits} fits: "
            "raise alpha, or fix some of them"
        )
    return theta
