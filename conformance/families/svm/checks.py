"""Evaluates the KKT conditions where the answer lacks a part of them: b, or α."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions.comparisons import TELLING, comparisons, holds
from mlcanon.conformance.conditions.evidence import HELD, OPEN, Check, Evidence, Outcome
from mlcanon.conformance.conditions.judges import evaluated
from mlcanon.conformance.families import Checks
from mlcanon.conformance.families.svm import outputs
from mlcanon.conformance.families.svm.intercepts import with_intercept
from mlcanon.conformance.families.svm.large import at_size
from mlcanon.conformance.families.svm.optimum import margins, neighbourhoods
from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.statement import Condition, Statement
from mlcanon.spec.language.rewrite import with_known
from mlcanon.spec.language.symbols import n
from mlcanon.spec.language.variables import Vector
from mlcanon.spec.svm.formulas import signed_margins
from mlcanon.spec.svm.problems import fit, fit_hard, fit_regression

_ALPHA, _PLANE = ("alpha",), ("w", "b")


def _at_best_b(condition: Condition) -> Check:
    check = replace(holds(condition, ("alpha", "b")), needs=_ALPHA, sharp=False)
    return check.on(lambda evidence: with_intercept(evidence, (condition.claim,)))


def _with_margins(condition: Condition) -> Condition:
    levels = Vector("M", n).whole
    return replace(condition, claim=with_known(condition.claim, M=levels, R=levels))


@cache
def _on_margins(condition: Condition) -> Check:
    return holds(_with_margins(condition), ("alpha", "M"))


def _blurred(condition: Condition, tries: Iterator[tuple[Evidence, float]]) -> Outcome:
    """The first outcome that is not broken, as ever more of the margins' rounding is worked out.

    A solver's errors in the margins need not cancel, so that rounding counts as more tolerance.
    """

    def outcome_of(evidence: Evidence, rounding: float) -> Outcome:
        precision, rounding = evidence.precision, rounding / margins(evidence).unit
        wider = replace(precision, tolerance=precision.tolerance + precision.reach + rounding)
        outcome = _on_margins(condition).test(replace(evidence, precision=wider))
        return OPEN if outcome == HELD and rounding >= TELLING else outcome

    outcomes = (outcome_of(*one) for one in tries)
    for outcome in outcomes:
        if outcome.state != "broken":
            break

    @cache
    def ratio() -> float:
        return min(one.ratio() for one in (outcome, *outcomes) if one.ratio)

    return replace(outcome, ratio=ratio) if outcome.ratio else outcome


def _of_multipliers(condition: Condition, kkt: tuple[Expr, ...], evidence: Evidence) -> Outcome:
    evidence = with_intercept(evidence, kkt)
    levels = evidence.expect(margins(evidence).levels)
    known = evidence.given(M=levels.value)
    return _blurred(condition, ((known, 2 * float(one.max())) for one in levels.allowances()))


def _of_plane(condition: Condition, evidence: Evidence) -> Outcome:
    """With the optimum's α, and the returned plane's margins."""
    levels = evidence.expect(signed_margins.value)

    def tries() -> Iterator[tuple[Evidence, float]]:
        for near in neighbourhoods(evidence):
            own = levels.allowance if near.rounding else next(levels.allowances())
            known = evidence.given(alpha=near.best.alpha, M=levels.value)
            yield known, float(np.max(own)) + near.rounding

    return _blurred(condition, tries())


def _with_distance(slackness: Check, gap: Condition) -> Check:
    """Where the KKT conditions fail, it says by how much."""
    (no_gap,) = comparisons(_with_margins(gap).claim, _ALPHA)
    claim = slackness.condition.claim

    def test(evidence: Evidence) -> Outcome:
        if (outcome := slackness.test(evidence)).state != "broken" or outcome.got is None:
            return outcome
        evidence = with_intercept(evidence, (claim,))
        levels = evidence.expect(margins(evidence).levels).value
        parts = comparisons(claim, ("alpha", "b"))
        worst = max(np.abs(one.nearest(evidence) - levels).max() for one in parts)
        excess = evidence.given(M=levels).expect(no_gap.subject).value
        note = f"The worst KKT violation is {worst:.2g}, and the duality gap is {excess:.2g}."
        return replace(outcome, note=f"{outcome.note} {note}")

    return replace(slackness, test=test)


def _checks(problem: Problem, statement: Statement) -> Iterator[Check]:
    hard = [one for one in statement.conditions if one.name == "margins"]
    slackness, gap = statement["complementary_slackness"], statement["duality_gap"]
    kkt = tuple(one.claim for one in (slackness, *hard))
    yield replace(evaluated(problem, statement["box"]), sharp=True)
    yield evaluated(problem, statement["balance"])
    yield _with_distance(replace(_at_best_b(slackness), also=("b",)), gap)
    yield Check(gap, _ALPHA, partial(_of_multipliers, gap, kkt))
    yield from map(_at_best_b, hard)
    for condition in () if problem is fit_regression else (gap, *hard):
        yield Check(condition, _PLANE, partial(_of_plane, condition), unless=_ALPHA)
    yield from outputs.checks(statement, kkt)


def _at_any_size(problem: Problem, statement: Statement) -> Iterator[Check]:
    return (check.on(at_size) for check in _checks(problem, statement))


CHECKS: Checks = {one.id: partial(_at_any_size, one) for one in (fit_hard, fit, fit_regression)}
