"""w, b, the scores of the queries and their labels, against the returned α or else the optimum."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions.choice import mislabelled
from mlcanon.conformance.conditions.comparisons import TELLING
from mlcanon.conformance.conditions.evidence import HELD, OPEN, Check, Evidence, Outcome, broken
from mlcanon.conformance.conditions.regions import Region, among, around, between
from mlcanon.conformance.families.svm.intercepts import intercepts
from mlcanon.conformance.families.svm.optimum import (
    Neighbourhood,
    margins,
    neighbourhoods,
    without_b,
)
from mlcanon.conformance.families.svm.solver import is_solvable
from mlcanon.spec.catalogue.statement import Condition, Statement
from mlcanon.spec.language.values import Array


def _tells(evidence: Evidence, rounding: float) -> bool:
    return rounding < TELLING * margins(evidence).unit


def _spread(parts: list[Array]) -> Array:
    """How far the others lie from the first."""
    return np.asarray(np.abs(np.subtract(parts, parts[0])).max(axis=0))


def _w(evidence: Evidence, near: Neighbourhood) -> Region:
    radius = np.ptp(evidence.inputs["X"], axis=0).max()
    slack = evidence.precision.tolerance * max(np.abs(near.best.w).max(), radius and 1 / radius)
    return around(near.best.w, _spread([one.w for one in near.optima]) + slack + near.of_w)


def _b(evidence: Evidence, near: Neighbourhood) -> Region:
    ends = np.array([one.b for one in near.optima])
    size = max(margins(evidence).unit, *np.abs(near.best.b - margins(evidence).centre))
    slack = evidence.precision.tolerance * size + near.rounding
    return between(ends.min() - slack, ends.max() + slack)


def _optimal(condition: Condition, region: Callable[[Evidence, Neighbourhood], Region]) -> Check:
    """A parameter that is returned without α."""

    def test(evidence: Evidence) -> Outcome:
        got = evidence.answer[condition.name]
        for near in neighbourhoods(evidence):
            if not _tells(evidence, near.rounding):
                return OPEN
            if region(evidence, near).holds(got):
                return HELD
        if condition.name == "w":
            return broken(got, near.best.w)
        low, high = near.best.b
        note = f"Every b from {low:.10g} to {high:.10g} is optimal." if high > low else ""
        return broken(got, np.clip(got, low, high), note)

    def widest(evidence: Evidence) -> Region | None:
        *_, near = neighbourhoods(evidence)
        return region(evidence, near) if _tells(evidence, near.rounding) else None

    return Check(condition, (condition.name,), test, unless=("alpha",), region=widest)


@dataclass(frozen=True)
class Band:
    """Decisions within `slack` of `scores` + t, for one t from `low` to `high`."""

    scores: Array
    slack: Array
    low: float
    high: float
    middle: float
    rounding: float


Bands = Callable[[Evidence], Iterator[Band]]
Report = Callable[[Array, str], Outcome]


def _from_optimum(evidence: Evidence) -> Iterator[Band]:
    for near in neighbourhoods(evidence):
        best, optima, rounding = near.best, near.optima, near.rounding
        if "b" in evidence.answer:
            middle = float(evidence.answer["b"]) + best.shift
            play = max(abs(one.shift - best.shift) for one in optima) + rounding
            low, high = middle - play, middle + play
        else:
            middle = (best.low + best.high) / 2
            low = min(one.low for one in optima) - rounding
            high = max(one.high for one in optima) + rounding
        slack = _spread([one.scores for one in optima]) + near.of_scores
        slack += evidence.precision.tolerance * max(margins(evidence).unit, *np.abs(best.scores))
        slack += evidence.precision.reach * abs(margins(evidence).centre)  # each is rounded there
        slack = np.where(_tells(evidence, rounding), slack, np.inf)
        yield Band(best.scores, slack, low, high, middle, rounding)


def _bands(value: Expr, kkt: Sequence[Expr], evidence: Evidence) -> Iterator[Band]:
    """Ever wider ones. `value` is the statement's decision, of α and b."""
    if "alpha" not in evidence.answer:
        yield from _from_optimum(evidence)
        return
    scores, precision = evidence.expect(without_b(value)), evidence.precision
    found, b = intercepts(evidence, kkt), evidence.answer.get("b")
    for rounding in scores.allowances():
        low, high = sorted(next(found)) if b is None else (float(b), float(b))
        middle = (low + high) / 2 if np.isfinite(high - low) else 0.0
        size = max(margins(evidence).unit, np.ptp(scores.value))
        slack = (precision.tolerance + precision.reach) * size
        slack += precision.reach * abs(middle)
        yield Band(scores.value, rounding + slack, low, high, middle, float(rounding.max()))


def _within(bands: Bands, evidence: Evidence, least: Array, most: Array, report: Report) -> Outcome:
    """Whether one intercept puts every decision between its `least` and its `most`."""
    for band in bands(evidence):
        low = max(band.low, (least - band.scores - band.slack).max())
        if low <= min(band.high, (most - band.scores + band.slack).min()):
            return HELD if _tells(evidence, band.rounding) else OPEN
    source = "the returned α" if "alpha" in evidence.answer else "the optimum"
    return report(band.scores + band.middle, f"The expected values follow from {source}.")


def _decision(output: str, bands: Bands, evidence: Evidence) -> Outcome:
    got = evidence.answer[output]

    def sides() -> tuple[Array, Array]:
        *_, band = bands(evidence)
        errors = got - band.scores
        shift = np.clip((errors.max() + errors.min()) / 2, band.low, band.high)
        return np.abs(errors - shift), band.slack

    return _within(bands, evidence, got, got, partial(broken, got)).measured(sides)


def _labels(bands: Bands, evidence: Evidence) -> Outcome:
    got = evidence.answer["labels"]
    least = np.select([got == 1, got == -1], [0, -np.inf], np.finfo(float).max)
    most = np.select([got == 1, got == -1], [np.inf, 0], np.finfo(float).min)
    return _within(bands, evidence, least, most, partial(_wrong_labels, got))


def _decision_region(evidence: Evidence) -> Region | None:
    *_, band = _from_optimum(evidence)
    if not _tells(evidence, band.rounding):
        return None
    return between(band.scores + band.low, band.scores + band.high, band.slack)


def _labels_region(evidence: Evidence) -> Region | None:
    if (decision := _decision_region(evidence)) is None:
        return None
    middle, allowance = decision.expected, decision.allowance
    return among(np.column_stack([middle <= allowance, middle >= -allowance]), [-1, 1])


def _wrong_labels(got: Array, decisions: Array, note: str) -> Outcome:
    return mislabelled(got, np.where(decisions > 0, 1, -1), note)


def _signs(evidence: Evidence) -> Outcome:
    """A decision has no unit, so the tolerance applies to it as it is."""
    got, decisions = evidence.answer["labels"], evidence.answer["decision"]
    slack = evidence.precision.tolerance + evidence.precision.reach
    if (np.abs(got) == 1).all() and (got * decisions >= -slack).all():
        # Alone, this would pass a large answer of which nothing else can be judged.
        return HELD if "alpha" in evidence.answer or is_solvable(evidence.inputs) else OPEN
    return _wrong_labels(got, decisions, "The expected labels are the returned decision's signs.")


def checks(statement: Statement, kkt: Sequence[Expr]) -> Iterator[Check]:
    last = {one.name: one for one in statement.conditions}
    scores = last.get("predictions") or last["decision"]
    bands = partial(_bands, scores.value, kkt)
    decision, labels = partial(_decision, scores.name, bands), partial(_labels, bands)
    yield _optimal(last["b"], _b)
    yield Check(scores, (scores.name,), decision, region=_decision_region)
    if "labels" not in last:
        return
    yield _optimal(last["w"], _w)
    # A solver that is merely imprecise may flip a label near the boundary, and a wrong label is
    # never called imprecise, so labels get the outer tolerance.
    strict = Check(statement["labels"], ("labels",), labels, discrete=True, region=_labels_region)
    yield strict.on(Evidence.loosened)
    yield Check(statement["agreement"], ("labels", "decision"), _signs, discrete=True)
