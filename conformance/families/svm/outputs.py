"""w, b, the decision and the labels, against the returned α or else the optimum."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions.comparisons import TELLING
from mlcanon.conformance.conditions.evidence import (
    HELD,
    OPEN,
    Check,
    Evidence,
    Outcome,
    broken,
    decided,
    whole_numbers,
)
from mlcanon.conformance.conditions.regions import Region, among, around, between
from mlcanon.conformance.families.svm.intercepts import intercepts
from mlcanon.conformance.families.svm.optimum import Neighbourhood, neighbourhoods, without_b
from mlcanon.spec.catalogue.statement import Condition, Statement
from mlcanon.spec.language.values import Array


def _optimal(condition: Condition, region: Callable[[Neighbourhood], Region]) -> Check:
    """A parameter that is returned without α."""

    def test(evidence: Evidence) -> Outcome:
        got = evidence.answer[condition.name]
        for near in neighbourhoods(evidence):
            if near.rounding >= TELLING:
                return OPEN
            if (np.abs(got - region(near).expected) <= region(near).allowance).all():
                return HELD
        if condition.name == "w":
            return broken(got, near.best.w)
        low, high = near.best.low - near.best.shift, near.best.high - near.best.shift
        note = f"Every b from {low:.10g} to {high:.10g} is optimal." if high > low else ""
        return broken(got, np.clip(got, low, high), note)

    def widest(evidence: Evidence) -> Region | None:
        *_, near = neighbourhoods(evidence)
        return region(near) if near.rounding < TELLING else None

    return decided(condition, (condition.name,), test, unless=("alpha",), region=widest)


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


@dataclass(frozen=True)
class Decisions:
    value: Expr
    """The statement's, of α and b."""
    kkt: Sequence[Expr]

    def _from_alpha(self, evidence: Evidence) -> Iterator[Band]:
        scores, precision = evidence.expect(without_b(self.value)), evidence.precision
        found, b = intercepts(evidence, self.kkt), evidence.answer.get("b")
        for rounding in scores.allowances():
            low, high = sorted(next(found)) if b is None else (float(b), float(b))
            middle = (low + high) / 2 if np.isfinite(high - low) else 0.0
            slack = (precision.tolerance + precision.reach) * max(1, np.ptp(scores.value))
            slack += precision.reach * abs(middle)
            yield Band(scores.value, rounding + slack, low, high, middle, float(rounding.max()))

    def _bands(self, evidence: Evidence) -> Iterator[Band]:
        return self._from_alpha(evidence) if "alpha" in evidence.answer else _from_optimum(evidence)

    def _within(
        self, evidence: Evidence, least: Array, most: Array, report: Callable[[Array, str], Outcome]
    ) -> Outcome:
        """Whether one intercept puts every decision between its `least` and its `most`."""
        for band in self._bands(evidence):
            low = max(band.low, (least - band.scores - band.slack).max())
            if low <= min(band.high, (most - band.scores + band.slack).min()):
                return HELD if band.rounding < TELLING else OPEN
        source = "the returned α" if "alpha" in evidence.answer else "the optimum"
        return report(band.scores + band.middle, f"The expected values follow from {source}.")

    def decision(self, evidence: Evidence) -> Outcome:
        got = evidence.answer["decision"]

        def sides() -> tuple[Array, Array]:
            *_, band = self._bands(evidence)
            errors = got - band.scores
            shift = np.clip((errors.max() + errors.min()) / 2, band.low, band.high)
            return np.abs(errors - shift), band.slack

        return self._within(evidence, got, got, partial(broken, got)).measured(sides)

    def labels(self, evidence: Evidence) -> Outcome:
        """A solver that is merely imprecise may flip a label near the boundary, and a wrong label
        is never called imprecise, so labels get the outer tolerance."""
        got = evidence.answer["labels"]
        least = np.select([got == 1, got == -1], [0, -np.inf], np.finfo(float).max)
        most = np.select([got == 1, got == -1], [np.inf, 0], np.finfo(float).min)
        return self._within(evidence.loosened(), least, most, partial(_wrong_labels, got))


def _decision_region(evidence: Evidence) -> Region | None:
    *_, band = _from_optimum(evidence)
    if band.rounding >= TELLING:
        return None
    return between(band.scores + band.low, band.scores + band.high, band.slack)


def _labels_region(evidence: Evidence) -> Region | None:
    if (decision := _decision_region(evidence.loosened())) is None:
        return None
    middle, allowance = decision.expected, decision.allowance
    return among(np.column_stack([middle <= allowance, middle >= -allowance]), [-1, 1])


def _wrong_labels(got: Array, decisions: Array, note: str) -> Outcome:
    return broken(whole_numbers(got), np.where(decisions > 0, 1, -1), note)


def _signs(evidence: Evidence) -> Outcome:
    """A decision has no unit, so the tolerance applies to it as it is."""
    got, decisions = evidence.answer["labels"], evidence.answer["decision"]
    slack = evidence.precision.tolerance + evidence.precision.reach
    if (np.abs(got) == 1).all() and (got * decisions >= -slack).all():
        return HELD
    return _wrong_labels(got, decisions, "The expected labels are the returned decision's signs.")


def checks(statement: Statement, kkt: Sequence[Expr]) -> Iterator[Check]:
    *_, optimal_w = (one for one in statement.conditions if one.name == "w")
    decisions = Decisions(statement["decision"].claim.value, kkt)
    yield _optimal(optimal_w, lambda near: around(near.best.w, near.w))
    yield _optimal(statement["b"], lambda near: between(*near.b))
    yield decided(statement["decision"], ("decision",), decisions.decision, region=_decision_region)
    yield decided(
        statement["labels"], ("labels",), decisions.labels, discrete=True, region=_labels_region
    )
    yield decided(statement["agreement"], ("labels", "decision"), _signs, discrete=True)
