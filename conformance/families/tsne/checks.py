"""Judges an embedding. The cost is not convex, so no one case can condemn the optimiser."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions.evidence import HELD, OPEN, Check, Evidence, Outcome, broken
from mlcanon.conformance.conditions.judges import evaluated
from mlcanon.conformance.conditions.values import compare
from mlcanon.conformance.families import Checks
from mlcanon.conformance.families.tsne.affinities import leeways, probabilities, solved, widths
from mlcanon.conformance.families.tsne.search import squares_of
from mlcanon.spec.catalogue.statement import Statement
from mlcanon.spec.evaluation.tolerance import ITERATIVE
from mlcanon.spec.language.draw import Numbers
from mlcanon.spec.language.values import Array
from mlcanon.spec.tsne.problems import KEPT, LEAST_ROWS, SEPARATION, fit


def _distances(Y: Array) -> Array:
    squares, shift = squares_of(Y)
    return np.ldexp(np.sqrt(squares), -shift)


def _log_similarities(Y: Array, free: bool) -> Array:
    """ln q in floats, for what needs only a few digits. The diagonal is 0."""
    freedom = max(Y.shape[1] - 1, 1) if free else 1
    logs = -(freedom + 1) * np.log(np.hypot(1, _distances(Y) / np.sqrt(freedom)))
    apart = ~np.eye(len(Y), dtype=bool)
    top = logs[apart].max()
    return np.where(apart, logs - top - np.log(np.exp(logs[apart] - top).sum()), 0)


def _cost(
    statement: Statement, squared: bool, free: bool, by_row: bool, evidence: Evidence
) -> Outcome:
    """Against the exact probabilities, whichever the answer holds."""
    got, precision = evidence.answer["cost"], evidence.precision
    shares = evidence.once(solved, squared, not by_row)
    expected = evidence.expect(statement["cost"].value, P=shares, conditional=shares)
    logs = _log_similarities(evidence.answer["embedding"], free)
    scale = max(1.0, expected.magnitude)  # as a mean of logarithms, its own scale is 1
    slack = (precision.tolerance + precision.reach) * scale
    for leeway in leeways(evidence, squared, joint=not by_row):
        # The cost moves with P by ln(p/q) + 1.
        highest = np.maximum(shares + leeway, np.finfo(float).tiny)
        moved = float((leeway * (np.abs(np.log(highest) - logs) + 1)).sum())
        outcome = compare(got, expected, 0.0, moved + slack)
        if outcome.state != "broken":
            is_vague = (leeway >= shares).all() or moved > scale
            return OPEN if is_vague else HELD.measured_by([outcome])
    return outcome


def _mates(evidence: Evidence) -> Numbers | None:
    """Which rows share a cluster, for the coarsest well-separated clusters if there are any."""
    squares = squares_of(evidence.inputs["X"])[0]
    levels = np.unique(squares)
    # With a ratio above 2, the triangle inequality makes this relation transitive.
    within = levels[:-1][levels[1:] >= SEPARATION**2 * levels[:-1]]
    if not within.size:
        return None
    mates: Numbers = squares <= within[-1]
    return mates if mates.sum(axis=1).min() >= LEAST_ROWS else None


def _clusters(evidence: Evidence, squared: bool) -> Numbers | None:
    """The same, on a case where an optimiser is expected to succeed."""
    if evidence.inputs["dimensions"] < 2 or (mates := evidence.once(_mates)) is None:
        return None
    kept = (evidence.once(solved, squared, False) * mates).sum(axis=1)
    return mates if kept.min() >= KEPT else None


def _descends(statement: Statement, squared: bool, evidence: Evidence) -> Outcome:
    if _clusters(evidence, squared) is None:
        return OPEN
    claim: Expr = statement["descent"].claim
    P = evidence.once(solved, squared, True)
    reached, collapsed = (float(evidence.expect(side, P=P).value) for side in claim.args)
    if reached < collapsed - ITERATIVE:
        return HELD
    return broken(reached, collapsed, "The values are its cost and that of all points equal.")


def _keeps_neighbours(squared: bool, evidence: Evidence) -> Outcome:
    if (mates := _clusters(evidence, squared)) is None:
        return OPEN
    Y = evidence.answer["embedding"]
    distances = _distances(Y)
    np.fill_diagonal(distances, np.inf)
    own, other = (np.where(side, distances, np.inf).min(axis=1) for side in (mates, ~mates))
    strays = np.flatnonzero(own >= other)
    if not strays.size:
        return HELD
    note = f"Row {strays[0]} lies no nearer to its own cluster than to another. Expected is each "
    return broken(
        Y, np.unique(mates.argmax(axis=1), return_inverse=True)[1], note + "row's cluster."
    )


def _bandwidths(statement: Statement, squared: bool = True) -> Iterator[Check]:
    yield widths(statement["sigma"], squared)
    yield probabilities(statement["conditional"], squared)
    yield probabilities(statement["P"], squared)


def _fit(
    statement: Statement, squared: bool = True, free: bool = False, by_row: bool = False
) -> Iterator[Check]:
    cost = partial(_cost, statement, squared, free, by_row)
    descends = partial(_descends, statement, squared)
    keeps_neighbours = partial(_keeps_neighbours, squared)
    yield probabilities(statement["P"], squared)
    yield Check(statement["cost"], ("cost", "embedding"), cost, sharp=True)
    # Any cost that is not negative may be that of some embedding.
    yield replace(evaluated(fit, statement["cost_sign"]).without_credit(), unless=("embedding",))
    yield Check(statement["descent"], ("embedding",), descends, mostly=True)
    yield Check(statement["neighbours"], ("embedding",), keeps_neighbours, mostly=True)


CHECKS: Checks = {"tsne.bandwidths": _bandwidths, "tsne.fit": _fit}
