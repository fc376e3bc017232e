"""Covariances that come from one kernel, and data whose covariance a sound solver can factorise."""

from dataclasses import replace
from typing import Any

import numpy as np

from mlcanon.spec.catalogue.judged import Requirement
from mlcanon.spec.kernel.formulas import reaching_the_tail
from mlcanon.spec.language.domains import nonnegative, rational, reals, symmetric
from mlcanon.spec.language.draw import Draw, Numbers
from mlcanon.spec.language.values import Values

# A kernel that was computed in float32 is positive semidefinite only this nearly.
_ROUNDING = 1e-6
_LONG_DIAGONAL = 20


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
).measured(2, "targets")
covariances = replace(reals, traits=frozenset()).measured(2, "targets")
variances = replace(nonnegative, traits=frozenset()).measured(2, "targets")
# The prior mean is 0, so targets with an offset would be another problem, not a harder one.
targets = reals.measured(1, "targets")
evidence = replace(targets, traits=targets.traits | {"long_product"})
"""Targets whose density is asked for, which takes a determinant."""


def _one_kernel(values: Values) -> bool:
    """The rows and any one query have a joint covariance. One for all queries at once follows."""
    n, cross = values["n"], values["cross"].T
    joint = np.empty((values["m"], n + 1, n + 1))
    joint[:, :n, :n], joint[:, n, n] = values["gram"], values["prior_variance"]
    joint[:, n, :n] = joint[:, :n, n] = cross
    return _is_semidefinite(joint)


def _invertible(values: Values) -> bool:
    gram, noise = values["gram"], values["noise_variance"]
    if noise > 2 * _ROUNDING * len(gram) * gram.max():  # more than rounding can have taken
        return True
    noisy = rational(gram) + rational(noise * np.eye(len(gram)))
    # Real roots are all positive just when the coefficients alternate in sign.
    return all(c * (-1) ** a > 0 for a, c in enumerate(noisy.charpoly().coeffs()[::-1]))


one_kernel = Requirement("gram, cross and prior_variance come from one kernel", _one_kernel)
invertible = Requirement("gram + noise_variance·I is positive definite", _invertible)
distinct_rows = Requirement(
    "noise_variance is positive, or the rows of X are distinct",
    lambda v: v["noise_variance"] > 0 or len(np.unique(v["X"], axis=0)) == v["n"],
)


def _little_noise(values: dict[str, Any], draw: Draw) -> None:
    values["noise_variance"] = values["noise_variance"] * 4.0**-draw.depth


def _many_targets(values: dict[str, Any], draw: Draw) -> float:
    """Draw so many, in such a unit, that the determinant leaves the floats. Return the unit."""
    unit = 2.0**draw.depth
    values["y"] = unit * reals.draw(draw, (_LONG_DIAGONAL,))
    values["noise_variance"] = unit**2 * values["noise_variance"]
    return unit


def from_one_kernel(values: dict[str, Any], draw: Draw) -> None:
    """Take every covariance from the inner products of drawn feature vectors."""
    n, m, unit = draw.sizes["n"], draw.sizes.get("m", 0), 1.0
    if "long_product" in draw.traits:
        n, unit = _LONG_DIAGONAL, _many_targets(values, draw)
    # Few features give a singular gram, which the noise makes up for.
    width = n + 3 if "domain_edge" in draw.traits else draw.pick([2, n + 3])
    features = unit * draw.fill((n + m, width), lambda: draw.number(-1, 1, 0.25))
    if m:
        features[n] = features[0] if draw.integer(0, 1) else features[n]
    if "ties" in draw.traits:
        features[n - 1] = features[0]
    if "near_singular" in draw.traits:
        features[n - 1] = features[0] + features[n - 1] * 2.0**-draw.depth
        _little_noise(values, draw)
    if "wide_kernel" in draw.traits:  # all are alike, and each further feature matters far less
        features[:, 0] = 1
        features = np.ldexp(features, -np.arange(width) * (draw.depth // 2))
        _little_noise(values, draw)
    # One column at a time, because BLAS sums in an order that depends on the machine.
    joint = sum((np.outer(column, column) for column in features.T), np.zeros((n + m, n + m)))
    parts = {"gram": joint[:n, :n], "cross": joint[:n, n:], "prior_variance": joint.diagonal()[n:]}
    values.update({name: part.copy() for name, part in parts.items() if name in values})


def within_reach(values: dict[str, Any], draw: Draw) -> None:
    """Widen the kernel with the number of features, so that the rows bear on each other."""
    if "long_product" in draw.traits:
        values["signal_variance"] = _many_targets(values, draw) ** 2 * values["signal_variance"]
        values["X"] = reals.draw(draw, (_LONG_DIAGONAL, 2))
        values["query"] = values["query"][:, :2]
    if "domain_edge" not in draw.traits:
        values["gamma"] = values["gamma"] / 2 ** (2 + len(values["X"][0]).bit_length())
    if "near_singular" in draw.traits:
        values["X"][-1] = values["X"][0] + values["X"][-1] * 2.0**-draw.depth
        _little_noise(values, draw)
    if "wide_kernel" in draw.traits:
        values["gamma"] = values["gamma"] * 2.0**-draw.depth
        _little_noise(values, draw)
    if "large_exponents" in draw.traits:  # so that the mean is made of the kernel's tail alone
        values["query"] = values["query"] + 16
        values["gamma"] = reaching_the_tail(values["X"], values["query"], draw)
