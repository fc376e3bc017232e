"""The eigenvalues are determined, and up to sign so is the direction of one that stands apart."""

from dataclasses import replace
from typing import Any

import numpy as np

from mlcanon.conformance.conditions.regions import Region, Regions, around
from mlcanon.spec.catalogue.conditions import Evidence
from mlcanon.spec.language.values import Array
from mlcanon.spec.pca.spectrum import Spectrum, error_bounds


def _variances(evidence: Evidence) -> Region:
    *_, bound = error_bounds(evidence)
    return around(Spectrum().exact_variances(evidence), bound)


def _singular_values(evidence: Evidence) -> Region:
    variances, root = _variances(evidence), np.sqrt(evidence.inputs["n"] - 1)
    value = np.sqrt(variances.expected)
    # A root is steepest near 0, so the lower end is the farther one.
    least = variances.expected - variances.allowance
    farthest = value - np.sign(least) * np.sqrt(np.abs(least))
    rounding = 4 * np.spacing(value)
    return around(root * value, root * (farthest + rounding))


def _up_to_sign(expected: Array, allowance: Any, axis: int) -> Region:
    """Each line along the axis may be negated. Its best-known element tells whether it was."""
    allowance = np.broadcast_to(np.where(np.isnan(allowance), np.inf, allowance), expected.shape)
    best = (np.abs(expected) - allowance).argmax(axis=axis, keepdims=True)

    def at_best(array: Any) -> Any:
        return np.broadcast_to(np.take_along_axis(array, best, axis), expected.shape)

    told = at_best(np.abs(expected) > allowance)
    pivots = at_best(np.arange(expected.size).reshape(expected.shape))
    region = around(expected * np.sign(at_best(expected)), np.where(told, allowance, np.inf))
    return replace(region, up_to="sign", pivots=pivots.ravel().tolist())


def _components(evidence: Evidence) -> Region:
    spectrum = Spectrum()
    return _up_to_sign(spectrum.an_answer(evidence), spectrum.turns(evidence)[:, None], axis=1)


def _projections(evidence: Evidence) -> Region:
    return _up_to_sign(*Spectrum().projections(evidence), axis=0)


REGIONS: Regions = {
    ("pca.fit", "variances"): _variances,
    ("pca.fit", "singular_values"): _singular_values,
    ("pca.fit", "components"): _components,
    ("pca.fit", "projections"): _projections,
}
