"""At full rank the fit is determined. Otherwise only predictions within the rows' span are."""

from collections.abc import Callable
from functools import partial

import numpy as np
from flint import fmpq_mat

from mlcanon.conformance.conditions.regions import Region, Regions, around
from mlcanon.spec.catalogue.conditions import Evidence
from mlcanon.spec.evaluation.tolerance import IMPRECISE
from mlcanon.spec.language.values import Array
from mlcanon.spec.linear.exact import exact, rounded, with_ones
from mlcanon.spec.linear.minimisers import Minimisers, parameter_rows
from mlcanon.spec.linear.problems import exact_solution, tolerance_scale


def shared(
    evidence: Evidence, minimisers: Minimisers, rows: Array, allowed: Callable[[fmpq_mat], Array]
) -> Region:
    """Those of rows·θ that have one value at all minimisers, as `extends` judges them."""
    forms, precision = exact(rows), evidence.precision
    values = rounded(forms * minimisers.point)[:, 0]
    floor = precision.units * float(np.finfo(precision.dtype).tiny)
    allowance = allowed(forms) + precision.reach * (np.abs(rows) @ minimisers.sizes) + floor
    if not minimisers.unique:  # the answer's own size counts too
        allowance = (allowance + precision.reach * np.abs(values)) / (1 - precision.reach)
        allowance[rounded(forms * minimisers.null).any(axis=1)] = np.inf
    return around(values, allowance + np.spacing(np.abs(values)))


def _region(evidence: Evidence, rows: Array) -> Region:
    solution, precision = evidence.once(exact_solution, 1), evidence.precision
    minimisers = solution.minimisers
    # At deficient rank, large coefficients may excuse this much of a prediction's scale.
    share = precision.tolerance + (0 if minimisers.unique else IMPRECISE[precision.dtype])

    def allowed(forms: fmpq_mat) -> Array:
        rounding = solution.rounding(forms, minimisers.sizes, precision.reach)
        return np.asarray(rounding + (share and share * tolerance_scale(evidence, 1, forms)))

    return shared(evidence, minimisers, rows, allowed)


def _parameter(name: str, evidence: Evidence) -> Region | None:
    """At deficient rank an answer may lie far out in the null space, which widens its allowance."""
    unique = evidence.once(exact_solution, 1).minimisers.unique
    return _region(evidence, parameter_rows(name, evidence.inputs["d"])) if unique else None


def _predictions(evidence: Evidence) -> Region:
    return _region(evidence, with_ones(evidence.inputs["query"]))


REGIONS: Regions = {
    ("linear.fit", "coef"): partial(_parameter, "coef"),
    ("linear.fit", "intercept"): partial(_parameter, "intercept"),
    ("linear.fit", "predictions"): _predictions,
}
