"""A condition on each of very many rows: all are sifted, and the most doubtful ones are judged.

The sieve is the statement in plain float64, with no bounds and no trials. A row that it lets
through is nearer to that value than every row that is judged.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from mlcanon.conformance.conditions.choice import mislabelled
from mlcanon.conformance.conditions.evidence import Check, Evidence, Outcome
from mlcanon.conformance.conditions.regions import Region
from mlcanon.spec.evaluation.choices import choices
from mlcanon.spec.language.draw import Numbers
from mlcanon.spec.language.values import Array

JUDGED = 1_601
_AT_A_TIME = 2**14
_BY_ROW = {"m": ("query", "probabilities", "labels", "projections"), "n": ("X", "assignment")}
Doubts = Callable[[Evidence], Array]


def on_rows(evidence: Evidence, size: str, rows: Numbers | slice) -> Evidence:
    """As if there were only these queries, or with the size "n", only these rows of X."""
    table, *outputs = _BY_ROW[size]
    kept = evidence.inputs[table][rows]
    answer = {name: got[rows] if name in outputs else got for name, got in evidence.answer.items()}
    inputs = {**evidence.inputs, table: kept, size: len(kept)}
    return replace(evidence, inputs=inputs, answer=answer, _memo={})


def by_blocks(measure: Doubts, evidence: Evidence, size: str) -> Array:
    starts = range(0, evidence.inputs[size], _AT_A_TIME)
    blocks = (on_rows(evidence, size, slice(start, start + _AT_A_TIME)) for start in starts)
    return np.concatenate([measure(block) for block in blocks])


def greatest(doubts: Array) -> Numbers:
    """The rows to judge, in their order. NaN counts as the greatest."""
    return np.sort(np.argpartition(doubts, -min(JUDGED, len(doubts)))[-JUDGED:])


def _errors(check: Check, evidence: Evidence) -> Array:
    got, value = evidence.answer[check.needs[0]], check.condition.value
    if not check.discrete:
        return np.asarray(np.abs(got - evidence.estimate(value)).max(axis=1))
    shortfalls, _ = choices(value, evidence.estimate)
    chosen = got[:, None] == np.arange(shortfalls.shape[1])
    return np.asarray(np.where(chosen, shortfalls, np.inf).min(axis=1))


def sifted(check: Check, size: str = "m", doubts: Doubts | None = None) -> Check:
    """By default a row is as doubtful as it is far off, or as its choice falls short."""
    measure = doubts or partial(by_blocks, partial(_errors, check), size=size)

    def test(evidence: Evidence) -> Outcome:
        if evidence.inputs[size] <= JUDGED:
            return check.test(evidence)
        # The variants are tried on the rows that the declared conventions leave in doubt.
        got, *others = (evidence.answer[name] for name in check.needs)
        rows = evidence.for_case(lambda: greatest(measure(evidence)), check.name, got, *others)
        outcome = check.test(on_rows(evidence, size, rows))
        if outcome.state != "broken":
            return outcome
        right = got.copy()
        right[rows] = outcome.expected
        note = f"{outcome.note} Only the {JUDGED:,} rows that are furthest off were compared."
        if check.discrete:
            return mislabelled(got, right.astype(np.int64), note.strip())
        return replace(outcome, got=got, expected=right, note=note.strip())

    def region(evidence: Evidence) -> Region | None:
        return check.region(evidence) if check.region and evidence.inputs[size] <= JUDGED else None

    return replace(check, test=test, region=region)
