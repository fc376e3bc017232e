"""A descent from a given start determines every output, unless rounding can switch a ReLU."""

from functools import partial
from itertools import pairwise
from math import prod

import numpy as np

from mlcanon.conformance.conditions.regions import Region, Regions, around
from mlcanon.spec.catalogue.conditions import Evidence
from mlcanon.spec.mlp.comparison import _CLEAR
from mlcanon.spec.mlp.descent import Descent
from mlcanon.spec.mlp.problems import fit
from mlcanon.spec.mlp.rehearsal import rehearse


def _part(position: int, evidence: Evidence, **settings: bool) -> Region | None:
    values, precision = evidence.inputs, evidence.precision
    relu = values["activation"] == "relu"
    if relu and rehearse(values, values["steps"]).clearance <= _CLEAR * precision.reach:
        return None
    expected = evidence.expect(Descent(**settings).procedure())
    sizes = [sum(prod(part.lengths(values)) for part in one.members(values)) for one in fit.outputs]
    own = slice(*list(pairwise(np.cumsum([0, *sizes])))[position])
    right = expected.value[own]
    return around(right, expected.allowance[own] + precision.tolerance * np.abs(right).max())


REGIONS: Regions = {(fit.id, one.name): partial(_part, at) for at, one in enumerate(fit.outputs)}
