"""A kernel's matrices: their domain, and what must hold among them."""

from dataclasses import replace

import numpy as np

from mlcanon.spec.language.domains import rational, symmetric
from mlcanon.spec.language.draw import Numbers
from mlcanon.spec.language.values import Values

# A kernel that was computed in float32 is positive semidefinite only this nearly.
_ROUNDING = 1e-6


def _is_semidefinite(matrices: Numbers) -> bool:
    """Whether all of a stack of symmetric matrices are, up to rounding and whatever their units."""
    variances = np.diagonal(matrices, axis1=-2, axis2=-1)
    if (variances < 0).any() or matrices[variances == 0].any():
        return False
    roots = np.sqrt(np.where(variances > 0, variances, 1))
    with np.errstate(over="ignore"):
        correlations = matrices / roots[..., None] / roots[..., None, :]
    spectra = np.linalg.eigvalsh(np.clip(correlations, -2, 2))
    return bool((spectra[..., 0] >= -_ROUNDING * spectra[..., -1]).all())


grams = replace(
    symmetric,
    text="symmetric and positive semidefinite",
    contains=lambda value: symmetric.contains(value) and _is_semidefinite(value),
    traits=frozenset({"ties", "near_singular"}),
)


def from_one_kernel(values: Values) -> bool:
    """The rows and any one query have a joint covariance. One for all queries at once follows."""
    n, cross = values["n"], values["cross"].T
    joint = np.empty((values["m"], n + 1, n + 1))
    joint[:, :n, :n], joint[:, n, n] = values["gram"], values["prior_variance"]
    joint[:, n, :n] = joint[:, :n, n] = cross
    return _is_semidefinite(joint)


def definite_with_noise(values: Values) -> bool:
    gram, noise = values["gram"], values["noise_variance"]
    if noise > 2 * _ROUNDING * len(gram) * gram.max():  # more than rounding can have taken
        return True
    noisy = rational(gram) + rational(noise * np.eye(len(gram)))
    # Real roots are all positive just when the coefficients alternate in sign.
    return all(c * (-1) ** a > 0 for a, c in enumerate(noisy.charpoly().coeffs()[::-1]))
