"""A kernel's matrices: their domain, and what must hold among them."""

from dataclasses import replace

import numpy as np

from mlcanon.spec.language.domains import MOST_IN_RATIONALS, definite, rational, symmetric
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
    gram, cross, own = values["gram"], values["cross"], values["prior_variance"]
    variances = np.diag(gram)
    if cross[variances == 0].any() or cross[:, own == 0].any():
        return False
    roots, own_roots = (np.sqrt(np.where(one > 0, one, 1)) for one in (variances, own))
    spectrum, axes = np.linalg.eigh(gram / roots / roots[:, None])
    slack = _ROUNDING * (spectrum[-1] + 1)
    with np.errstate(over="ignore"):
        along = axes.T @ np.clip(cross / roots[:, None] / own_roots, -2, 2)
    return bool(((1 / (spectrum + slack)) @ along**2 <= 1 + slack).all())


def definite_with_noise(values: Values) -> bool:
    gram, noise = values["gram"], values["noise_variance"]
    if noise > 2 * _ROUNDING * len(gram) * gram.max():  # more than rounding can have taken
        return True
    if len(gram) > MOST_IN_RATIONALS:
        return definite.contains(gram + noise * np.eye(len(gram)))
    noisy = rational(gram) + rational(noise * np.eye(len(gram)))
    # Real roots are all positive just when the coefficients alternate in sign.
    return all(c * (-1) ** a > 0 for a, c in enumerate(noisy.charpoly().coeffs()[::-1]))
