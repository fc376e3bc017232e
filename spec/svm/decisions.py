"""Tests of w, b, the decision and the labels, against the returned α or else the optimum."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from mlcanon.spec.catalogue.conditions import HELD, OPEN, Evidence, Outcome, broken, whole_numbers
from mlcanon.spec.language.values import Array
from mlcanon.spec.svm.kkt import TELLING, intercepts
from mlcanon.spec.svm.optimality import expansion, neighbourhoods


def optimal_w(evidence: Evidence) -> Outcome:
    got = evidence.answer["w"]
    for near in neighbourhoods(evidence):
        if (np.abs(got - near.best.w) <= near.w).all():
            return HELD if near.rounding < TELLING else OPEN
        if near.rounding >= TELLING:
            return OPEN
    return broken(got, near.best.w)


def optimal_b(evidence: Evidence) -> Outcome:
    got = float(evidence.answer["b"])
    for near in neighbourhoods(evidence):
        if near.rounding >= TELLING:
            return OPEN
        if near.b[0] <= got <= near.b[1]:
            return HELD
    low, high = near.best.low - near.best.shift, near.best.high - near.best.shift
    note = f"Every b from {low:.10g} to {high:.10g} is optimal." if high > low else ""
    return broken(got, min(max(got, low), high), note)


@dataclass(frozen=True)
class Band:
    """Decisions within `slack` of `scores` + t, for one t from `low` to `high`."""

    scores: Array
    slack: Array
    low: float
    high: float
    middle: float
    rounding: float


def _from_optimum(evidence: Evidence) -> Iterator[Band]:
    for near in neighbourhoods(evidence):
        low, high, middle = near.low, near.high, (near.best.low + near.best.high) / 2
        if "b" in evidence.answer:
            middle = float(evidence.answer["b"]) + near.best.shift
            low, high = middle - near.shift, middle + near.shift
        if near.rounding >= TELLING:
            low, high = -np.inf, np.inf
        slack = near.scores if near.rounding < TELLING else np.full_like(near.scores, np.inf)
        yield Band(near.best.scores, slack, low, high, middle, near.rounding)


def _from_alpha(evidence: Evidence) -> Iterator[Band]:
    scores = evidence.expect(expansion(evidence.inputs).queries)
    found, precision = intercepts(evidence), evidence.precision
    for rounding in scores.allowances():
        if "b" in evidence.answer:
            low = high = float(evidence.answer["b"])
        else:
            interval = next(found)
            low, high = sorted([interval.low, interval.high])
        middle = (low + high) / 2 if np.isfinite(high - low) else 0.0
        slack = (precision.tolerance + precision.reach) * max(1, np.ptp(scores.value))
        slack += precision.reach * abs(middle)
        yield Band(scores.value, rounding + slack, low, high, middle, float(rounding.max()))


def _bands(evidence: Evidence) -> Iterator[Band]:
    return _from_alpha(evidence) if "alpha" in evidence.answer else _from_optimum(evidence)


def _within(
    evidence: Evidence, least: Array, most: Array, report: Callable[[Array, str], Outcome]
) -> Outcome:
    """Whether one intercept puts every decision between its `least` and its `most`."""
    for band in _bands(evidence):
        low = max(band.low, (least - band.scores - band.slack).max())
        if low <= min(band.high, (most - band.scores + band.slack).min()):
            return HELD if band.rounding < TELLING else OPEN
    source = "the returned α" if "alpha" in evidence.answer else "the optimum"
    return report(band.scores + band.middle, f"The expected values follow from {source}.")


def decision(evidence: Evidence) -> Outcome:
    got = evidence.answer["decision"]

    def sides() -> tuple[Array, Array]:
        *_, band = _bands(evidence)
        errors = got - band.scores
        shift = np.clip((errors.max() + errors.min()) / 2, band.low, band.high)
        return np.abs(errors - shift), band.slack

    outcome = _within(evidence, got, got, lambda expected, note: broken(got, expected, note))
    return outcome.measured(sides)


def _wrong_labels(got: Array, decisions: Array, note: str) -> Outcome:
    return broken(whole_numbers(got), np.where(decisions > 0, 1, -1), note)


def labels(evidence: Evidence) -> Outcome:
    """A solver that is merely imprecise may flip a label near the boundary, and a wrong label is
    never called imprecise, so labels get the outer tolerance."""
    got = evidence.answer["labels"]
    least = np.select([got == 1, got == -1], [0, -np.inf], np.finfo(float).max)
    most = np.select([got == 1, got == -1], [np.inf, 0], np.finfo(float).min)
    return _within(evidence.loosened(), least, most, lambda *found: _wrong_labels(got, *found))


def labels_follow_decision(evidence: Evidence) -> Outcome:
    got, decisions = evidence.answer["labels"], evidence.answer["decision"]
    slack = evidence.precision.tolerance + evidence.precision.reach
    if (np.abs(got) == 1).all() and (got * decisions >= -slack).all():
        return HELD
    return _wrong_labels(got, decisions, "The expected labels are the returned decision's signs.")
