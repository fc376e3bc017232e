"""Evaluates the KKT conditions where the answer lacks a part of them: b, or α."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions.comparisons import TELLING, holds
from mlcanon.conformance.conditions.evidence import HELD, OPEN, Check, Evidence, Outcome
from mlcanon.conformance.conditions.judges import evaluated
from mlcanon.conformance.families import Checks
from mlcanon.conformance.families.svm import outputs
from mlcanon.conformance.families.svm.intercepts import with_intercept
from mlcanon.conformance.families.svm.optimum import margins_of, neighbourhoods
from mlcanon.spec.catalogue.entries import Problem
from mlcanon.spec.catalogue.statement import Condition, Statement
from mlcanon.spec.language.rewrite import with_known
from mlcanon.spec.language.symbols import n
from mlcanon.spec.language.variables import Vector
from mlcanon.spec.svm.formulas import signed_margins
from mlcanon.spec.svm.problems import fit, fit_hard

_ALPHA, _PLANE = ("alpha",), ("w", "b")


def _at_best_b(condition: Condition) -> Check:
    check = replace(holds(condition, ("alpha", "b")), needs=_ALPHA, sharp=False)
    return check.on(lambda evidence: with_intercept(evidence, (condition.claim,)))


@cache
def _on_margins(condition: Condition) -> Check:
    known = replace(condition, claim=with_known(condition.claim, M=Vector("M", n).whole))
    return holds(known, ("alpha", "M"))


def _blurred(condition: Condition, tries: Iterator[tuple[Evidence, float]]) -> Outcome:
    """The first outcome that is not broken, as ever more of the margins' rounding is worked out.

    A solver's errors in the margins need not cancel, so that rounding counts as more tolerance.
    """

    def outcome_of(evidence: Evidence, rounding: float) -> Outcome:
        precision = evidence.precision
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
    margins = evidence.expect(margins_of(evidence.inputs))
    known = evidence.given(M=margins.value)
    return _blurred(condition, ((known, 2 * float(one.max())) for one in margins.allowances()))


def _of_plane(condition: Condition, evidence: Evidence) -> Outcome:
    """With the optimum's α, and the returned plane's margins."""
    margins = evidence.expect(signed_margins.value)

    def tries() -> Iterator[tuple[Evidence, float]]:
        for near in neighbourhoods(evidence):
            own = margins.allowance if near.rounding else next(margins.allowances())
            known = evidence.given(alpha=near.best.alpha, M=margins.value)
            yield known, float(np.max(own)) + near.rounding

    return _blurred(condition, tries())


def _checks(problem: Problem, statement: Statement) -> Iterator[Check]:
    margins = [one for one in statement.conditions if one.name == "margins"]
    slackness, gap = statement["complementary_slackness"], statement["duality_gap"]
    kkt = tuple(one.claim for one in (slackness, *margins))
    yield replace(evaluated(problem, statement["box"]), sharp=True)
    yield replace(_at_best_b(slackness), also=("b",))
    yield Check(gap, _ALPHA, partial(_of_multipliers, gap, kkt))
    yield from map(_at_best_b, margins)
    for condition in gap, *margins:
        yield Check(condition, _PLANE, partial(_of_plane, condition), unless=_ALPHA)
    yield from outputs.checks(statement, kkt)


CHECKS: Checks = {one.id: partial(_checks, one) for one in (fit_hard, fit)}
