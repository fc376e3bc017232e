"""Finds the centres or the assignment that an answer lacks, whichever way it broke its ties.

A cluster without weight is left out, since its centre may be anywhere.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
from sympy import Expr, S

from mlcanon.conformance.conditions.choice import chooses, mislabelled, tied
from mlcanon.conformance.conditions.evidence import OPEN, Check, Evidence, Outcome, broken
from mlcanon.conformance.conditions.judges import evaluated
from mlcanon.conformance.conditions.sifting import by_blocks, doubts_of, greatest, on_rows, sifted
from mlcanon.conformance.conditions.summaries import Summary, summarised, with_summaries
from mlcanon.conformance.conditions.values import compare
from mlcanon.conformance.families import Checks
from mlcanon.conformance.families.kmeans.costs import cost, detours, nearness, with_saving
from mlcanon.conformance.families.moments import Groups
from mlcanon.spec.catalogue.statement import Condition, Statement
from mlcanon.spec.evaluation.array_oracle import growth
from mlcanon.spec.evaluation.choices import choices
from mlcanon.spec.evaluation.tolerance import Expected
from mlcanon.spec.kmeans.problems import column_sizes, fit, means
from mlcanon.spec.language.draw import Numbers
from mlcanon.spec.language.nodes import Named
from mlcanon.spec.language.values import Array, Mask

_MOST_TIE_BREAKS = 4096
_MEANS = Named("mu", means)


def _are_clusters(evidence: Evidence, labels: Array) -> bool:
    return bool(np.isin(labels, np.arange(evidence.inputs["clusters"])).all())


def _filled(evidence: Evidence, labels: Numbers) -> tuple[Numbers, Numbers, Expected]:
    """The clusters that have weight, their weights and their means."""
    weights = evidence.inputs["sample_weight"]
    filled = np.flatnonzero(totals := np.bincount(labels.astype(np.int64), weights))
    ranks = np.searchsorted(filled, labels)
    at = with_summaries(evidence, {"mu": lambda e: Groups(e, ranks, len(filled), weights).means()})
    return filled, totals[filled], at.expect(_MEANS, assignment=ranks, clusters=len(filled))


def _column_sizes(evidence: Evidence) -> Array:
    """The floor of the centres, which grows as a sum of all the rows does."""
    sizes = evidence.for_case(lambda: evidence.expect(column_sizes).value, "column sizes")
    return sizes * growth(evidence.inputs["n"])


def _are_means(evidence: Evidence, labels: Numbers, loose_pulls: Array | None = None) -> Outcome:
    """`loose_pulls` bounds, for each cluster, Σ w·|x − centre| over rows that may lie elsewhere."""
    got, (filled, totals, right) = evidence.answer["centers"], _filled(evidence, labels)
    floor = evidence.precision.reach * _column_sizes(evidence)
    if loose_pulls is not None:
        floor = floor + loose_pulls[filled] / totals[:, None]
    outcome = compare(got[filled], right, evidence.precision.tolerance, floor)
    if outcome.state != "broken":
        return outcome
    expected = got.copy()
    expected[filled] = right.value
    excess = totals @ np.square(got[filled] - right.value).sum(axis=1)
    note = "The expected values are the means of the answer's own clusters."
    outcome = broken(got, expected, note).measured_by([outcome])
    return with_saving(outcome, evidence, "Moving the centres there", excess)


def _tie_broken(evidence: Evidence, labels: Numbers, rows: Numbers, nearest: Mask) -> Outcome:
    """With these rows in those of their nearest clusters that bring the means closest."""
    centres, weights = evidence.answer["centers"], evidence.inputs["sample_weight"]
    gaps, shares = evidence.inputs["X"][rows] - centres[:, None], weights[rows]
    options = list(map(np.flatnonzero, nearest))
    if math.prod(map(len, options)) > _MOST_TIE_BREAKS:
        loose = np.einsum("ik,kij->kj", nearest * shares[:, None], np.abs(gaps))
        outcome = _are_means(evidence, labels, loose)
        return outcome if outcome.state == "broken" else OPEN
    settled = weights.copy()
    settled[rows] = 0
    others = Groups(evidence, labels, len(centres), settled)
    ways, totals = np.array([*product(*options)], np.int64), others.totals()[0][:, None]
    members = (ways[:, None] == np.arange(len(centres))[:, None]) * shares
    pulls = np.einsum("aki,kij->akj", members, gaps) + (others.sums()[0] - totals * centres)
    scales = (members.sum(axis=2, keepdims=True) + totals) * _column_sizes(evidence)
    errors = np.abs(pulls) / np.where(scales > 0, scales, 1)
    closest = labels.copy()
    closest[rows] = ways[errors.max(axis=(1, 2)).argmin()]
    return _are_means(evidence, closest)


def _nearest_with_leads(centres: Array, rows: Array) -> Array:
    """Each row's nearest centre, and by how much the next one falls short."""
    scores = nearness(centres)(rows)
    nearest, best = scores.argmax(axis=0), scores.max(axis=0)
    scores[nearest, np.arange(len(rows))] = -np.inf
    return np.array([nearest, best - scores.max(axis=0)])


def _centres(choice: Expr, evidence: Evidence) -> Outcome:
    """Under the returned assignment, or else under some way of breaking the ties."""
    if (given := evidence.answer.get("assignment")) is not None:
        return _are_means(evidence, given) if _are_clusters(evidence, given) else OPEN
    centres = evidence.answer["centers"]
    sift = partial(by_blocks, partial(_nearest_with_leads, centres), evidence.inputs["X"])
    first, leads = evidence.for_case(sift, "nearest", centres)
    weighs = evidence.inputs["sample_weight"] > 0
    labels, close = first.astype(np.int64), greatest(np.where(weighs, -leads, -np.inf))
    gaps, _ = choices(choice, on_rows(evidence, "n", close).expect)
    labels[close] = gaps.value.argmin(axis=1)
    if (outcome := _are_means(evidence, labels)).state != "broken":
        return outcome
    *_, nearest = tied(gaps, evidence.precision.tie_tolerance)
    is_tied = (nearest.sum(axis=1) > 1) & weighs[close]
    if is_tied.all() and len(close) < len(labels):  # there may be more
        return OPEN
    return _tie_broken(evidence, labels, close[is_tied], nearest[is_tied])


def _by_row(check: Check) -> Check:
    """For the assignment or the labels. A wrong assignment is told by what it costs."""
    if check.name == "labels":
        return sifted(
            check, partial(doubts_of, "labels", lambda at: nearness(at.answer["centers"]))
        )
    by_row = sifted(check, detours, "n")

    def test(evidence: Evidence) -> Outcome:
        if (outcome := by_row.test(evidence)).state != "broken":
            return outcome
        return with_saving(outcome, evidence, "Giving each row its nearest centre")

    return replace(by_row, test=test)


def _nearest(condition: Condition, filled: Numbers, evidence: Evidence) -> Outcome:
    """A row that is given to a cluster without weight is not judged."""
    got, (gaps, _) = evidence.answer[condition.name], choices(condition.value, evidence.expect)
    free = ~np.isin(got, filled)
    favoured = free[:, None] | (got[:, None] == filled)
    rights = (right[:, filled] for right in tied(gaps, evidence.precision.tolerance))
    outcome = chooses(got, rights, [*filled], "The centres are the assignment's means.", favoured)
    return OPEN if free.any() and outcome.state == "held" else outcome


def _without_centres(check: Check) -> Check:
    """They are then the means of the assignment."""

    def test(evidence: Evidence) -> Outcome:
        if check.discrete and not _are_clusters(evidence, got := evidence.answer[check.name]):
            note = f"A cluster is a whole number below {evidence.inputs['clusters']}."
            return mislabelled(got, None, note)
        if not _are_clusters(evidence, labels := evidence.answer["assignment"]):
            return OPEN
        filled, _, right = _filled(evidence, labels)
        # The copies that stand for empty clusters change no row's least distance.
        centres = np.resize(right.value, evidence.inputs["centers"].shape)
        centres[filled] = right.value
        among_filled = replace(check, test=partial(_nearest, check.condition, filled))
        inner = _by_row(among_filled) if check.discrete else check
        return inner.test(evidence.given(centers=centres))

    needs = dict.fromkeys("assignment" if name == "centers" else name for name in check.needs)
    return replace(check, needs=tuple(needs), test=test, unless=("centers",), region=None)


def _fit(statement: Statement, weight: Expr | None = None, **_: object) -> Iterator[Check]:
    def at_the_start(evidence: Evidence) -> Summary:
        return cost(evidence, evidence.inputs["centers"], evidence.inputs["sample_weight"])

    def at_the_end(is_weighted: bool, evidence: Evidence) -> Summary:
        weights = evidence.inputs["sample_weight"] if is_weighted else np.ones(evidence.inputs["n"])
        return cost(evidence, evidence.answer["centers"], weights)

    test = partial(_centres, statement["assignment"].value)
    yield Check(statement["centers"], ("centers",), test, also=("assignment",), sharp=True)
    for name in "assignment", "descent", "objective", "labels":
        end = partial(at_the_end, name == "descent" or weight is not S.One)
        check = summarised(evaluated(fit, statement[name]), {"J_0": at_the_start, "J": end})
        yield _by_row(check) if check.discrete else check
        yield _without_centres(check)


CHECKS: Checks = {"kmeans.fit": _fit}
