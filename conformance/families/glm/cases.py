"""The structure that drawn data get, and whether their objective has a minimum."""

from typing import Any

import numpy as np

from mlcanon.conformance.conditions.minimum.design import is_large
from mlcanon.conformance.conditions.minimum.rational import rounded, with_ones
from mlcanon.conformance.conditions.minimum.scores import optimum
from mlcanon.conformance.families import Builders, Deciders, Filters, Ladders
from mlcanon.conformance.families.ladders import Ladder
from mlcanon.conformance.families.linear import penalised
from mlcanon.spec.glm.problems import free_intercept, minimum_exists
from mlcanon.spec.language.domains import positive
from mlcanon.spec.language.draw import Draw
from mlcanon.spec.language.values import Values

# A query's score stays within this of the targets' scale, so that its mean is far from overflow.
_MOST_SCORE = 40


def _suit_the_power(values: dict[str, Any], draw: Draw) -> None:
    """Poisson's targets are counts, as many libraries insist, and the Gamma's are positive."""
    if values["power"] == 1 and "full_mantissa" not in draw.traits:
        values["y"] = np.ceil(values["y"])
    elif values["power"] == 2:
        values["y"] = values["y"] + 0.25


def _has_minimum(values: Values) -> bool:
    return penalised.has_minimum(values, rising=values["y"] < 0, falling=values["y"] == 0)


def _large_case(values: dict[str, Any], draw: Draw) -> None:
    """The targets double with each unit of a plane, or for many steps with each half of one."""
    is_slow = "many_steps" in draw.traits
    octaves = np.rint(penalised.plane_of(values["X"], draw) * (2 if is_slow else 0.5))
    values["y"] = np.ldexp(values["y"] + 0.25 * (values["power"] == 2), octaves.astype(int))
    values["y"] = np.ceil(values["y"]) if values["power"] == 1 else values["y"]
    if is_slow:
        penalised.chain(values)
    penalised.weigh_penalties(values, draw)
    if "large_csr" in draw.traits:  # a word that no row has, and no ridge to settle it
        values["X"][:, -1] = values["query"][:, -1] = 0
        values["l2"] = 0 * values["l2"]
    elif is_slow and "sample_weight" not in values:
        penalised.repeat_columns(values)
        values["l2"] = 0 * values["l2"]


def _fit_case(values: dict[str, Any], draw: Draw) -> None:
    if "large" in draw.traits:
        _large_case(values, draw)
        return
    _suit_the_power(values, draw)
    penalised.harden(values, draw)
    if not _has_minimum(values):
        values["l2"] = positive.draw(draw, ())
    # The loss has the targets' unit to the power 2 − power, and the penalty must keep up with it.
    octaves = round(penalised.target_octaves(draw) * (2 - float(values["power"])))
    values["l2"] = np.ldexp(values["l2"], octaves)


def _has_tame_queries(values: Values) -> bool:
    if is_large(values):  # its queries are like its rows
        return True
    terms = with_ones(values["query"]) * rounded(optimum(free_intercept, values).point)[:, 0]
    level = np.frexp(values["y"].max())[1] * 0.693
    return all(abs(sum(row) - level) <= _MOST_SCORE for row in terms.tolist())


BUILD: Builders = {"glm.deviance": _suit_the_power, "glm.fit": _fit_case}
# On so tall a table, a sparse solver finds QR too dear.
_SPARSE = Ladder(
    "n",
    {301: 1, 2_687: 1},
    lambda n: {"d": max(2, min(2 * n // 15, 163)), "m": 53},
    queries_repeat_rows=False,
)
LADDERS: Ladders = {"glm.fit": penalised.ladders() | {"large_csr": _SPARSE}}
SUITS: Filters = {"glm.fit": _has_tame_queries}
REQUIRES: Deciders = {minimum_exists: _has_minimum}
