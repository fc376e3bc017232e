"""Tests of trees that max_depth may have stopped. Their leaves show only as equal votes."""

import numpy as np

from mlcanon.conformance.conditions.choice import mislabelled, possible
from mlcanon.conformance.conditions.evidence import HELD, OPEN, Evidence, Outcome, broken
from mlcanon.conformance.families.forest.bootstrap import masses
from mlcanon.conformance.families.ladders import SMALL_ROWS
from mlcanon.conformance.families.tree.cuts import Numbers, sum_reach
from mlcanon.conformance.families.tree.points import points
from mlcanon.spec.language.values import Array


def is_limited(evidence: Evidence) -> bool:
    return bool(evidence.inputs["max_depth"] < evidence.inputs["n"])


def _commonest(evidence: Evidence) -> int:
    return int(np.unique(evidence.inputs["y"], return_counts=True)[1].max())


def rounding(evidence: Evidence, rows: Numbers | None = None) -> Array | float:
    """How far a mean of targets may be from its value. A label is exact.

    It is over so many rows, or else over rows whose targets are equal.
    """
    if "K" in evidence.inputs:
        return 0.0
    y, precision, most = evidence.inputs["y"], evidence.precision, evidence.once(_commonest)
    terms, size = most if rows is None else rows, np.abs(y - evidence.offsets.get("y", 0)).max()
    reach = sum_reach(precision, terms, np.minimum(terms, most))
    return np.asarray(reach * np.abs(y).max() + precision.tolerance * size)


def few_enough(evidence: Evidence) -> Outcome:
    inputs = evidence.inputs
    if not is_limited(evidence):
        return OPEN
    most = 2 ** inputs["max_depth"]
    for tree, votes in enumerate(evidence.answer["votes"]):
        if (count := len(np.unique(votes))) > most:
            note = f"The values count the different votes of tree {tree}, and so its leaves."
            return broken(count, f"at most {most}", note)
    return HELD if most < min(inputs["m"], inputs.get("K", inputs["m"])) else OPEN


def _nearest_right(evidence: Evidence, votes: Array, leaf: Numbers, y: Array, mass: Array) -> Array:
    """Each leaf's mean, or its vote if that is a mode, or else its first mode."""
    totals, precision = np.bincount(leaf, mass), evidence.precision
    if not (classes := evidence.inputs.get("K")):
        return np.asarray(np.bincount(leaf, mass * y) / totals)
    counts = np.bincount(leaf * classes + y, mass, len(votes) * classes).reshape(-1, classes)
    shares, doubt = counts / totals[:, None], sum_reach(precision, np.bincount(leaf)[:, None])
    modes = possible(shares, shares + doubt + precision.tolerance)
    is_mode = (modes & (votes[:, None] == np.arange(classes))).any(axis=1)
    return np.where(is_mode, votes, modes.argmax(axis=1))


def summarise_their_rows(evidence: Evidence) -> Outcome:
    """Leaves that give one vote are taken together: it is a mode or the mean of their union too."""
    inputs, table = evidence.inputs, evidence.once(masses)
    if table is None or not is_limited(evidence):
        return OPEN
    asked, outcome = evidence.once(points).asked, OPEN
    for tree, mass in enumerate(table):
        rows = np.flatnonzero(mass)
        if not len(rows) or (asked[rows] < 0).any():
            continue
        votes, leaf = np.unique(evidence.answer["votes"][tree, asked[rows]], return_inverse=True)
        right = _nearest_right(evidence, votes, leaf, inputs["y"][rows], mass[rows])
        for at in np.flatnonzero(np.abs(right - votes) > rounding(evidence, np.bincount(leaf))):
            own = rows[leaf == at]
            which = f"drawn rows {own.tolist()}"
            if len(own) > SMALL_ROWS:
                which = f"{len(own):,} drawn rows, of which the first is {own[0]}"
            note = f"Tree {tree} gives it to its {which}."
            return (mislabelled if "K" in inputs else broken)(votes[at], right[at], note)
        outcome = HELD
    return outcome
