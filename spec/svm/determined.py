"""The optimum determines w, and up to an interval of b the decisions. α need not be unique."""

import numpy as np

from mlcanon.conformance.conditions.regions import Region, Regions, among, around, between
from mlcanon.spec.catalogue.conditions import Evidence
from mlcanon.spec.svm.kkt import TELLING
from mlcanon.spec.svm.optimality import Neighbourhood, neighbourhoods


def _widest(evidence: Evidence) -> Neighbourhood | None:
    *_, near = neighbourhoods(evidence)
    return near if near.rounding < TELLING else None


def _w(evidence: Evidence) -> Region | None:
    if (near := _widest(evidence)) is None:
        return None
    return around(near.best.w, near.w)


def _b(evidence: Evidence) -> Region | None:
    if (near := _widest(evidence)) is None:
        return None
    return between(*near.b)


def _decision(evidence: Evidence) -> Region | None:
    if (near := _widest(evidence)) is None:
        return None
    return between(near.best.scores + near.low, near.best.scores + near.high, near.scores)


def _labels(evidence: Evidence) -> Region | None:
    if (decision := _decision(evidence.loosened())) is None:
        return None
    middle, allowance = decision.expected, decision.allowance
    return among(np.column_stack([middle <= allowance, middle >= -allowance]), [-1, 1])


REGIONS: Regions = {
    (id, output): region
    for id in ("svm.fit_hard", "svm.fit")
    for output, region in {"w": _w, "b": _b, "decision": _decision, "labels": _labels}.items()
}
