"""Interpolation, and Spearman's correlation."""

import math

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints, Vector
from mlcanon.reference._numerics.scales import in_range, scale_of


@kernel
def _on_lines(knots: Floats, values: Floats, places: Floats, before: Ints) -> None:
    """In place. numpy.interp takes the slope first, which overflows between very close knots."""
    for q, k in enumerate(before):
        end = min(k + 1, len(knots) - 1)
        share = (places[q] - knots[k]) / (knots[end] - knots[k]) if end > k else 0.0
        places[q] = values[k] + share * (values[end] - values[k])


def interpolate(x: Vector, y: Vector, query: Vector) -> Floats:
    """The line between the two points (x, y) around each query, and beyond the ends the nearer y.

    Raises ValueError unless x rises strictly, or if a difference of x or of y overflows.
    """
    knots = validate.vector("x", x)
    values = validate.vector("y", y, len(knots))
    with np.errstate(over="ignore"):
        steps = in_range("a step of x", np.append(np.diff(knots), 1.0))
        in_range("a step of y", np.append(np.diff(values), 0.0))
    validate.require("x", knots, np.roll(steps, 1) > 0, "rise strictly")
    places = np.clip(validate.vector("query", query), knots[0], knots[-1])
    _on_lines(knots, values, places, knots.searchsorted(places, side="right") - 1)
    return places


@kernel
def _balances(totals: Floats) -> Floats:
    """The sum of those before each, less the sum of those after it."""
    result, below, above = np.zeros(len(totals)), 0.0, 0.0
    for k in range(len(totals)):
        result[k] += below
        result[-1 - k] -= above
        below, above = below + totals[k], above + totals[-1 - k]
    return result


def _centred_ranks(name: str, values: Floats, weights: Floats) -> Floats:
    """The share of the weight below each value, less the share above it."""
    groups = np.unique(values, return_inverse=True)[1]
    totals = np.bincount(groups, weights)
    if np.count_nonzero(totals) < 2:
        raise ValueError(f"{name} is constant among the rows with weight, so it has no ranks")
    return np.asarray(_balances(totals.astype(np.float64))[groups])


def rank_correlation(x: Vector, y: Vector, sample_weight: Vector | None = None) -> float:
    """Spearman's ρ: the correlation of the ranks, of which tied rows share the middle one.

    Raises ValueError for a bad argument, or if x or y is constant among the rows with weight.
    """
    places = validate.vector("x", x)
    weights = validate.sample_weight(sample_weight, len(places))
    weights = weights * scale_of(weights)
    a = _centred_ranks("x", places, weights)
    b = _centred_ranks("y", validate.vector("y", y, len(places)), weights)
    lengths = (math.sqrt((weights * ranks * ranks).sum()) for ranks in (a, b))
    return float(np.clip((weights * a * b).sum() / math.prod(lengths), -1, 1))
