"""A single minimiser determines every output; several, only the queries on which they agree."""

from functools import partial

import numpy as np

from mlcanon.conformance.conditions.regions import Region, Regions, among, around
from mlcanon.spec.catalogue.conditions import Evidence
from mlcanon.spec.linear.determined import shared
from mlcanon.spec.linear.minimisers import parameter_rows
from mlcanon.spec.logistic.optimality import allowed_error, class_shares, exact_fit, query_scores


def _parameter(name: str, evidence: Evidence, penalised: int = 0) -> Region | None:
    fit = evidence.once(exact_fit, penalised)
    minimisers, rows = fit.optimum.minimisers, parameter_rows(name, evidence.inputs["d"])
    allowed = partial(allowed_error, evidence, fit, sizes=minimisers.sizes)
    return shared(evidence, minimisers, rows, allowed) if minimisers.unique else None


def _probabilities(evidence: Evidence, penalised: int = 0) -> Region:
    scores, allowance = evidence.once(query_scores, penalised)
    shares, slack = class_shares(scores), evidence.precision.reach + evidence.precision.tolerance
    moved = np.maximum(
        *(np.abs(class_shares(scores + side * allowance) - shares) for side in (1, -1))
    )
    return around(shares, np.where(np.isinf(allowance)[:, None], np.inf, moved + slack))


def _labels(evidence: Evidence, penalised: int = 0) -> Region | None:
    scores, allowance = evidence.once(query_scores, penalised)
    return among(np.column_stack([scores <= allowance, scores >= -allowance]))


REGIONS: Regions = {
    ("logistic.fit", "coef"): partial(_parameter, "coef"),
    ("logistic.fit", "intercept"): partial(_parameter, "intercept"),
    ("logistic.fit", "probabilities"): _probabilities,
    ("logistic.fit", "labels"): _labels,
}
