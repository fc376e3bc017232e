"""A condition on each of very many rows: all are sifted, and the most doubtful ones are judged.

The sieve is plain float64, with no bounds and no trials, so it finds no fault by itself. A row that
it lets through is nearer to its value than every row that is judged.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from mlcanon.conformance.conditions.choice import mislabelled
from mlcanon.conformance.conditions.evidence import Check, Evidence, Outcome
from mlcanon.conformance.conditions.regions import Region
from mlcanon.spec.language.draw import Numbers
from mlcanon.spec.language.values import Array

Scorer = Callable[[Evidence], Callable[[Array], Array]]
"""Gives a function of some queries, with a row of scores for each option. The greatest is best."""
JUDGED = 1_601
_AT_A_TIME = 4_096
_BY_ROW = {"m": ("query", "probabilities", "labels", "projections"), "n": ("X", "assignment")}


def on_rows(evidence: Evidence, size: str, rows: Numbers) -> Evidence:
    """As if there were only these queries, or with the size "n", only these rows of X."""
    table, *outputs = _BY_ROW[size]
    kept = evidence.inputs[table][rows]
    answer = {name: got[rows] if name in outputs else got for name, got in evidence.answer.items()}
    inputs = {**evidence.inputs, table: kept, size: len(kept)}
    return replace(evidence, inputs=inputs, answer=answer, _memo={})


def by_blocks(measure: Callable[..., Array], *tables: Array) -> Array:
    """The results are joined along their last axis."""
    starts = range(0, len(tables[0]), _AT_A_TIME)
    blocks = ([table[start : start + _AT_A_TIME] for table in tables] for start in starts)
    return np.concatenate([measure(*block) for block in blocks], axis=-1)


def greatest(doubts: Array) -> Numbers:
    """The rows to judge, in their order. NaN counts as the greatest."""
    return np.sort(np.argpartition(doubts, -min(JUDGED, len(doubts)))[-JUDGED:])


def sifted(check: Check, doubts: Callable[[Evidence], Array], size: str = "m") -> Check:
    def test(evidence: Evidence) -> Outcome:
        if evidence.inputs[size] <= JUDGED:
            return check.test(evidence)
        # The variants are tried on the rows that the declared conventions leave in doubt.
        got, *others = (evidence.answer[name] for name in check.needs)
        rows = evidence.for_case(lambda: greatest(doubts(evidence)), check.name, got, *others)
        outcome = check.test(on_rows(evidence, size, rows))
        if outcome.state != "broken":
            return outcome
        right = got.copy()
        right[rows] = np.asarray(outcome.expected)
        note = f"{outcome.note} Only the {JUDGED:,} most doubtful rows were compared.".strip()
        if check.discrete:
            return mislabelled(got, right.astype(np.int64), note)
        return replace(outcome, got=got, expected=right, note=note)

    def region(evidence: Evidence) -> Region | None:
        return check.region(evidence) if check.region and evidence.inputs[size] <= JUDGED else None

    return replace(check, test=test, region=region)


def shortfalls(scores: Array, labels: Array) -> Array:
    """How far each label's score is below the best. It is infinite for a label that has none."""
    chosen = np.arange(len(scores))[:, None] == labels
    return np.asarray(scores.max(axis=0) - np.where(chosen, scores, -np.inf).max(axis=0))


def _share_errors(scores: Array, shares: Array) -> Array:
    odds = np.exp(scores - scores.max(axis=0))
    return np.asarray(np.abs(odds / odds.sum(axis=0) - shares.T).max(axis=0))


def doubts_of(output: str, scorer: Scorer, evidence: Evidence) -> Array:
    """Of the labels, or of probabilities that are the scores' softmax."""
    score, measure = scorer(evidence), shortfalls if output == "labels" else _share_errors
    tables = evidence.inputs["query"], evidence.answer[output]
    return by_blocks(lambda rows, got: measure(score(rows), got), *tables)


def _disagreements(evidence: Evidence) -> Array:
    tables = evidence.answer["probabilities"], evidence.answer["labels"]
    return by_blocks(lambda shares, labels: shortfalls(shares.T.copy(), labels), *tables)


def sifted_decisions(checks: Mapping[str, Check], scorer: Scorer) -> dict[str, Check]:
    """A classifier's checks by name, with those of its queries sifted."""
    doubts = {name: partial(doubts_of, name, scorer) for name in ("probabilities", "labels")}
    sieves: dict[str, Callable[[Evidence], Array]] = {**doubts, "agreement": _disagreements}
    return {**checks, **{name: sifted(checks[name], sieve) for name, sieve in sieves.items()}}
