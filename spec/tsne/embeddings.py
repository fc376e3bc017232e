"""Judges an embedding. The cost is not convex, so no one case can condemn the optimiser."""

from itertools import pairwise

import numpy as np

from mlcanon.spec.catalogue.conditions import HELD, OPEN, Evidence, Outcome, broken, compare
from mlcanon.spec.evaluation.tolerance import ITERATIVE
from mlcanon.spec.language.draw import Numbers
from mlcanon.spec.language.values import Array
from mlcanon.spec.tsne import formulas
from mlcanon.spec.tsne.affinities import bands
from mlcanon.spec.tsne.search import whole_squares

# Well-separated clusters: their least size, the least ratio of a distance between them to one
# within them, and the least share of each row's probabilities that stays in its own.
LEAST_ROWS, SEPARATION, KEPT = 3, 3, 0.9

_COSTS = {False: formulas.cost.value, True: formulas.divergence(formulas.P, formulas.Q_free)}
_ROW_COSTS = {
    free: formulas.divergence(formulas.P, formulas.by_row(weights))
    for free, weights in ((False, formulas.w), (True, formulas.w_free))
}


def _log_similarities(Y: Array, free: bool) -> Array:
    """ln q in floats, for what needs only a few digits. The diagonal is 0."""
    freedom = max(Y.shape[1] - 1, 1) if free else 1
    distances = np.hypot.reduce(np.abs(Y[:, None] - Y), axis=-1)
    logs = -(freedom + 1) * np.log(np.hypot(1, distances / np.sqrt(freedom)))
    apart = ~np.eye(len(Y), dtype=bool)
    return np.where(apart, logs - np.logaddexp.reduce(logs[apart]), 0)


def cost(squared: bool, free: bool, by_row: bool, evidence: Evidence) -> Outcome:
    got, Y, precision = evidence.answer["cost"], evidence.answer["embedding"], evidence.precision
    form, logs = (_ROW_COSTS if by_row else _COSTS)[free], _log_similarities(Y, free)
    for rows in bands(evidence, squared):
        band = rows if by_row else rows.joint()
        expected = evidence.expect(form, P=band.value, Y=Y, d=Y.shape[1])
        # The cost moves with P by ln(p/q) + 1. As a mean of logarithms, its own scale is 1.
        highest = np.maximum(band.value + band.allowance, np.finfo(float).tiny)
        moved = float((band.allowance * (np.abs(np.log(highest) - logs) + 1)).sum())
        slack = (precision.tolerance + precision.reach) * max(1.0, expected.magnitude)
        outcome = compare(got, expected, 0.0, moved + slack)
        if outcome.state != "broken":
            return OPEN if band.is_vague or moved > max(1.0, expected.magnitude) else outcome
    return outcome


def not_negative(evidence: Evidence) -> Outcome:
    """Any other cost may be that of some embedding, so this earns no credit."""
    got, precision = evidence.answer["cost"], evidence.precision
    return OPEN if got >= -precision.tolerance - precision.reach else broken(got, 0.0)


def _mates(evidence: Evidence) -> Numbers | None:
    """Which rows share a cluster, for the coarsest well-separated clusters if there are any."""
    squares = np.array(whole_squares(evidence.inputs["X"])[0], object)
    levels = sorted(set(squares.flat), reverse=True)
    for between, within in pairwise(levels):
        # With a ratio above 2, the triangle inequality makes this relation transitive.
        if between >= SEPARATION**2 * within:
            mates = np.asarray(squares <= within, bool)
            return mates if mates.sum(axis=1).min() >= LEAST_ROWS else None
    return None


def _clustered(evidence: Evidence, squared: bool) -> tuple[Numbers, Array] | None:
    """The clusters and P, on a case where an optimiser is expected to succeed."""
    if evidence.inputs["dimensions"] < 2 or (mates := evidence.once(_mates)) is None:
        return None
    rows = next(bands(evidence, squared))
    return (mates, rows.joint().value) if (rows.value * mates).sum(axis=1).min() >= KEPT else None


def descends(squared: bool, free: bool, evidence: Evidence) -> Outcome:
    if (found := _clustered(evidence, squared)) is None:
        return OPEN
    P, Y = found[1], evidence.answer["embedding"]
    used = P > 0
    reached, collapsed = (
        float(P[used] @ (np.log(P[used]) - _log_similarities(points, free)[used]))
        for points in (Y, 0 * Y)
    )
    if reached < collapsed - ITERATIVE:
        return HELD
    return broken(reached, collapsed, "The values are its cost and that of all points equal.")


def keeps_neighbours(squared: bool, evidence: Evidence) -> Outcome:
    if (found := _clustered(evidence, squared)) is None:
        return OPEN
    mates, Y = found[0], evidence.answer["embedding"]
    distances = np.hypot.reduce(np.abs(Y[:, None] - Y), axis=-1)
    np.fill_diagonal(distances, np.inf)
    own, other = (np.where(side, distances, np.inf).min(axis=1) for side in (mates, ~mates))
    strays = np.flatnonzero(own >= other)
    if not strays.size:
        return HELD
    note = f"Row {strays[0]} lies no nearer to its own cluster than to another. Expected is each "
    return broken(
        Y, np.unique(mates.argmax(axis=1), return_inverse=True)[1], note + "row's cluster."
    )
