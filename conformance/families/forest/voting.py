"""Tests of what the trees and the forest give the queries.

All that is known of a fully grown tree is that it gives y to the rows that it drew.
"""

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions import choice
from mlcanon.conformance.conditions.evidence import HELD, OPEN, Evidence, Outcome, broken
from mlcanon.conformance.conditions.values import compare
from mlcanon.conformance.families.forest.bootstrap import copies
from mlcanon.conformance.families.forest.chance import in_bag, unlikely
from mlcanon.conformance.families.forest.known import (
    chances_to_count,
    conflicting,
    drawn_queries,
    grown,
    known_queries,
    miss_inside_a_class,
)
from mlcanon.conformance.families.forest.leaves import is_limited, rounding
from mlcanon.conformance.families.ladders import SMALL_ROWS
from mlcanon.conformance.families.tree.cuts import Numbers
from mlcanon.conformance.families.tree.points import points
from mlcanon.spec.forest import formulas
from mlcanon.spec.forest.problems import LEVEL
from mlcanon.spec.language.rewrite import free
from mlcanon.spec.language.values import Array


def _ballots(evidence: Evidence) -> Numbers | None:
    """The votes, if they are classes."""
    votes, last = evidence.answer.get("votes"), evidence.inputs["K"] - 1
    if votes is None or not (votes == np.clip(votes.round(), 0, last)).all():
        return None
    return votes.astype(np.intp)


def _often_enough(
    evidence: Evidence, support: Array, least: int = 0, miss: Array | float = 1
) -> Outcome:
    """Whether `support` trees can be all that drew each known query.

    `least` is the support that the worst answer shows. `miss` bounds the chance that a tree does
    not give a query its y, where more is known than that it may not have drawn it.
    """
    known, trees = evidence.once(known_queries, True), evidence.inputs["trees"]
    if not len(known.queries) or is_limited(evidence):
        return OPEN
    drawn = in_bag(known.summed(chances_to_count(evidence)), evidence.inputs["n"])
    likely = np.maximum(drawn, 1 - miss)

    def rejected(counts: Array) -> int | None:
        return unlikely(counts, likely, trees, too_many=False, total=drawn)

    if rejected(support) is None:
        return OPEN if rejected(np.full(len(support), least)) is None else HELD
    which = known.queries.tolist() if len(support) <= SMALL_ROWS else f"from {known.queries[0]} on"
    note = (
        f"The values count the trees that give y to the queries {which}, which are training rows; "
        f"the first is an upper bound. A right forest fails this test with a chance below "
        f"{LEVEL:g}."
    )
    return broken(np.floor(support).astype(int), np.round(trees * likely, 1), note)


def fully_grown(evidence: Evidence) -> Outcome:
    votes, drawn = evidence.answer["votes"], evidence.once(drawn_queries)
    if "K" in evidence.inputs and evidence.once(_ballots) is None:
        return choice.mislabelled(votes, f"labels from 0 to {evidence.inputs['K'] - 1}")
    known = evidence.once(known_queries, drawn is None)
    right = np.abs(votes[:, known.queries] - known.y) <= rounding(evidence)
    if drawn is None:
        return _often_enough(evidence, right.sum(axis=0))
    for tree, position in np.argwhere(drawn & ~right):
        query = known.queries[position]
        note = f"Tree {tree} drew the row that is query {query}."
        return choice.mislabelled(votes[tree, query], known.y[position], note)
    return HELD if drawn.any() else OPEN


def predictions(mean: Expr, evidence: Evidence) -> Outcome:
    got = evidence.answer["predictions"]
    if "votes" in evidence.answer:
        return compare(got, evidence.expect(mean), evidence.precision.tolerance)
    known, drawn = evidence.once(known_queries, False), evidence.once(drawn_queries)
    if drawn is not None:
        is_off = np.abs(got[known.queries] - known.y) > rounding(evidence)
        for position in np.flatnonzero(drawn.all(axis=0) & is_off):
            note = f"Every tree drew the row that is query {(query := known.queries[position])}."
            return broken(got[query], known.y[position], note)
    return OPEN


def _may_be_stunted(evidence: Evidence) -> bool:
    """Whether some tree may be cut short, or have no row with weight."""
    return is_limited(evidence) or not evidence.inputs["mass"].all()


def _leaf_bounds(evidence: Evidence, mass: Array | None) -> tuple[Array, Array]:
    """Votes × classes: bounds on a leaf's class shares, in a tree with these masses or with any.

    In a fully grown tree, a leaf is mixed only where equal rows differ in their labels.
    """
    classes, rows = evidence.inputs["K"], evidence.once(conflicting)
    pure = np.eye(classes)
    is_stunted = _may_be_stunted(evidence) if mass is None else not mass.any()
    low, high = (pure / classes, (1 + pure) / 2) if is_stunted else (pure, pure.copy())
    if not rows.any():
        return low, high
    groups, group = np.unique(evidence.once(points).of_rows[rows], return_inverse=True)
    cells, masses = (
        group * classes + evidence.inputs["y"][rows],
        None if mass is None else mass[rows],
    )
    weights = np.bincount(cells, masses, len(groups) * classes).reshape(-1, classes)
    present = weights > 0
    if mass is None:
        group, vote = present.nonzero()
        least, most = pure[vote] / present.sum(axis=1, keepdims=True)[group], present[group] / 2
    else:
        shares = np.nan_to_num(weights / weights.sum(axis=1, keepdims=True))
        is_mode = shares >= shares.max(axis=1, keepdims=True) - evidence.precision.reach
        group, vote = (is_mode & present).nonzero()
        least = most = shares[group]
    np.minimum.at(low, vote, least)
    np.maximum.at(high, vote, most)
    return low, high


def _mixed_leaves(evidence: Evidence, ballots: Numbers) -> tuple[Array, Array]:
    """Bounds on the mean of the leaves' class shares."""
    table, sums = evidence.once(grown), np.zeros((2, evidence.inputs["m"], evidence.inputs["K"]))
    for tree, votes in enumerate(ballots):
        sums += np.take(_leaf_bounds(evidence, None if table is None else table[tree]), votes, 1)
    return sums[0] / len(ballots), sums[1] / len(ballots)


def _is_soft(shares: Expr) -> bool:
    """Then the shares are those of the trees' leaves, which no output shows."""
    return formulas.labels.symbol not in free(shares)


def _bounds(evidence: Evidence, shares: Expr) -> tuple[Array, Array]:
    """The least and the greatest share that each class can have for each query."""
    inputs = evidence.inputs
    if (ballots := evidence.once(_ballots)) is not None:
        if _is_soft(shares):
            return _mixed_leaves(evidence, ballots)
        cells = np.arange(inputs["m"]) * inputs["K"] + ballots
        counts = np.bincount(cells.ravel(), minlength=inputs["m"] * inputs["K"])
        return (counts.reshape(-1, inputs["K"]) / len(ballots),) * 2
    low = np.zeros((inputs["m"], inputs["K"]))
    if (drawn := evidence.once(drawn_queries)) is not None:
        known = evidence.once(known_queries, False)
        low[known.queries, known.y.astype(int)] = drawn.mean(axis=0)
    return low, 1 - (low.sum(axis=1, keepdims=True) - low)


def probabilities(shares: Expr, evidence: Evidence) -> Outcome:
    got, trees = evidence.answer["probabilities"], evidence.inputs["trees"]
    slack = evidence.precision.reach + evidence.precision.tolerance
    low, high = evidence.once(_bounds, shares)
    if ((got < low - slack) | (got > high + slack)).any():
        note = "" if np.array_equal(low, high) else "These are the nearest shares that can be."
        return broken(got, np.clip(got, low, high), note)
    if (np.abs(got.sum(axis=1) - 1) > slack * got.shape[1]).any():
        return broken(got.sum(axis=1), np.ones(len(got)), "The values are the rows' sums.")
    if evidence.once(_ballots) is not None:
        return HELD
    nearest = np.round(got * trees) / trees
    is_mixed = _is_soft(shares) and (evidence.once(conflicting).any() or _may_be_stunted(evidence))
    if not is_mixed and (np.abs(got - nearest) > slack).any():
        return broken(got, nearest, f"A share of {trees} votes is a multiple of 1/{trees}.")
    known = evidence.once(known_queries, True)
    return _often_enough(evidence, trees * (got[known.queries, known.y.astype(int)] + slack))


def labels(shares: Expr, evidence: Evidence) -> Outcome:
    got, trees = evidence.answer["labels"], evidence.inputs["trees"]
    low, high = evidence.once(_bounds, shares)
    outcome = choice.chooses(got, [choice.possible(low, high + evidence.precision.reach)])
    is_shown = evidence.once(_ballots) is not None or evidence.once(copies) is not None
    if is_shown or outcome.state == "broken":
        return outcome
    # A class that does not win has at most half of the votes.
    known = evidence.once(known_queries, True)
    support = np.where(got[known.queries] == known.y, trees, trees // 2)
    return _often_enough(evidence, support, trees // 2, evidence.once(miss_inside_a_class))
