"""Finds the centres or the assignment that an answer lacks, whichever way it broke its ties.

A cluster without weight is left out, since its centre may be anywhere.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from mlcanon.conformance.conditions.choice import chooses, mislabelled, tied
from mlcanon.conformance.conditions.evidence import OPEN, Check, Evidence, Outcome, broken
from mlcanon.conformance.conditions.judges import evaluated
from mlcanon.conformance.conditions.values import compare
from mlcanon.conformance.families import Checks
from mlcanon.spec.catalogue.statement import Condition, Statement
from mlcanon.spec.evaluation.choices import choices
from mlcanon.spec.evaluation.tolerance import Expected
from mlcanon.spec.kmeans.problems import column_sizes, fit, means
from mlcanon.spec.language.draw import Numbers
from mlcanon.spec.language.values import Array

_MOST_TIE_BREAKS = 4096


def _are_clusters(evidence: Evidence, labels: Array) -> bool:
    return bool(np.isin(labels, np.arange(evidence.inputs["clusters"])).all())


def _filled(evidence: Evidence, labels: Numbers) -> tuple[Numbers, Expected]:
    """The clusters that have weight, and their means."""
    filled = np.unique(labels[evidence.inputs["sample_weight"] > 0]).astype(np.int64)
    ranks = np.searchsorted(filled, labels)
    return filled, evidence.expect(means, assignment=ranks, clusters=len(filled))


def _are_means(condition: Condition, evidence: Evidence, labels: Numbers) -> Outcome:
    got, (filled, right) = evidence.answer["centers"], _filled(evidence, labels)
    outcome = compare(got[filled], right, evidence.precision.tolerance, evidence.floor(condition))
    if outcome.state != "broken":
        return outcome
    expected = got.copy()
    expected[filled] = right.value
    note = "The expected values are the means of the answer's own clusters."
    return broken(got, expected, note).measured_by([outcome])


def _closest(evidence: Evidence, assignments: Numbers) -> Numbers:
    """The assignment whose means lie closest to the returned centres."""
    X, centres = evidence.inputs["X"], evidence.answer["centers"]
    members = assignments[:, None] == np.arange(len(centres))[:, None]
    weights = members * evidence.inputs["sample_weight"]
    pulls = np.einsum("aki,kij->akj", weights, X - centres[:, None])
    scales = weights.sum(axis=2, keepdims=True) * evidence.expect(column_sizes).value
    errors = np.abs(pulls) / np.where(scales > 0, scales, 1)
    return np.asarray(assignments[errors.max(axis=(1, 2)).argmin()])


def _centres(statement: Statement, evidence: Evidence) -> Outcome:
    """Under the returned assignment, or else under some way of breaking the ties."""
    under = partial(_are_means, statement["centers"], evidence)
    if (labels := evidence.answer.get("assignment")) is not None:
        return under(labels) if _are_clusters(evidence, labels) else OPEN
    shortfalls, _ = choices(statement["assignment"].value, evidence.expect)
    first = shortfalls.value.argmin(axis=1)
    if (outcome := under(first)).state != "broken":
        return outcome
    *_, nearest = tied(shortfalls, evidence.precision.tie_tolerance)
    rows = zip(nearest, evidence.inputs["sample_weight"], first, strict=True)
    options = [np.flatnonzero(row) if weight else [label] for row, weight, label in rows]
    if math.prod(map(len, options)) > _MOST_TIE_BREAKS:
        return OPEN
    return under(_closest(evidence, np.array([*product(*options)])))


def _nearest(condition: Condition, evidence: Evidence, filled: Numbers) -> Outcome:
    """The first centres are those of the filled clusters. A row given to another is not judged."""
    got = evidence.answer[condition.name]
    shortfalls, _ = choices(condition.value, partial(evidence.expect, clusters=len(filled)))
    free, tolerance = ~np.isin(got, filled), evidence.precision.tolerance
    favoured, rights = free[:, None] | (got[:, None] == filled), tied(shortfalls, tolerance)
    outcome = chooses(got, rights, [*filled], "The centres are the assignment's means.", favoured)
    return OPEN if free.any() and outcome.state == "held" else outcome


def _without_centres(condition: Condition, check: Check) -> Check:
    """They are then the means of the assignment."""

    def test(evidence: Evidence) -> Outcome:
        if check.discrete and not _are_clusters(evidence, got := evidence.answer[check.name]):
            note = f"A cluster is a whole number below {evidence.inputs['clusters']}."
            return mislabelled(got, None, note)
        if not _are_clusters(evidence, labels := evidence.answer["assignment"]):
            return OPEN
        filled, centres = _filled(evidence, labels)
        # The copies that stand for empty clusters change no row's least distance.
        at = evidence.given(centers=np.resize(centres.value, evidence.inputs["centers"].shape))
        return _nearest(condition, at, filled) if check.discrete else check.test(at)

    needs = dict.fromkeys("assignment" if name == "centers" else name for name in check.needs)
    return replace(check, needs=tuple(needs), test=test, unless=("centers",), region=None)


def _fit(statement: Statement, **_: object) -> Iterator[Check]:
    test = partial(_centres, statement)
    yield Check(statement["centers"], ("centers",), test, also=("assignment",), sharp=True)
    for name in "assignment", "descent", "objective", "labels":
        yield (check := evaluated(fit, statement[name]))
        yield _without_centres(statement[name], check)


CHECKS: Checks = {"kmeans.fit": _fit}
