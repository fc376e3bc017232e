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

# A simplex ends within this much of the logarithm of each hyperparameter and of the likelihood.
_SIMPLEX_TOLERANCE = 1e-3
_FITS_FOR_EACH_HYPERPARAMETER = 400


@dataclass(frozen=True)
class Evidence:
    """Its methods take the logarithms of the kernel's free hyperparameters."""

    kernel: Kernel
    rows: Floats
    targets: Floats
    alpha: float
    condition: Callable[[Kernel], gp.Model]

    def surprise(self, theta: Floats) -> float:
        try:
            return -self.condition(self.kernel.clone_with_theta(theta)).log_marginal_likelihood
        except ValueError:  # a singular covariance
            return math.inf

    def _with_slopes(self, theta: Floats) -> tuple[float, Floats]:
        gram, changes = self.kernel.clone_with_theta(theta)(self.rows, eval_gradient=True)
        try:
            height = gp.log_marginal_likelihood(gram, self.targets, self.alpha)
            by_entry = gp.likelihood_gradient(gram, self.targets, self.alpha)
        except ValueError:
            return math.inf, np.zeros_like(theta)
        return -height, -np.tensordot(by_entry, changes)

    def by_gradient(self, start: Floats) -> Floats:
        """L-BFGS-B stops where a step meets a singular covariance, so the simplex then goes on."""
        heights: list[float] = []

        def noted(theta: Floats) -> tuple[float, Floats]:
            height, slopes = self._with_slopes(theta)
            heights.append(height)
            return height, slopes

        found = minimize(noted, start, method="L-BFGS-B", jac=True, bounds=self.kernel.bounds)
        if math.inf in heights:
            return self.by_simplex(found.x)
        return _settled(found.x, found.nfev, bool(found.success))

    def by_simplex(self, start: Floats) -> Floats:
        """Slower, but its short steps do not leap to a bound, as the gradient's first may."""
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
