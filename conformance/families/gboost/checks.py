"""The statements' conditions, on the spans of scores that right fits can reach."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions.evidence import HELD, OPEN, Check, Evidence, Outcome, broken
from mlcanon.conformance.conditions.regions import Region, among, between
from mlcanon.conformance.families import Checks
from mlcanon.conformance.families.gboost import descent, newton, rounds, scores
from mlcanon.conformance.families.gboost.objective import Objective
from mlcanon.conformance.families.gboost.spans import ANYTHING, Span, exactly
from mlcanon.spec.catalogue.statement import Condition, Statement
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.gboost.newton import Settings
from mlcanon.spec.gboost.problems import Search

_FINEST_FIRST = ("stages", "predictions", "probabilities", "labels")


def _excess(evidence: Evidence, loss: Expr, name: str, right: Span) -> str:
    """The loss at the nearest right value is no less than the least."""
    nearest = np.clip(evidence.answer[name], right.low, right.high)
    with suppress(Undecided):
        own, least = (evidence.expect(loss, **more).value for more in ({}, {name: nearest}))
        if own > least:
            return f"Its loss of {own:.6g} is at least {own - least:.2g} above the least."
    return ""


def _within(
    condition: Condition, find: Callable[[Evidence], tuple[Span, Any, bool]], loss: Expr | None
) -> Check:
    """`find` gives the right values, their scale, and whether they are few enough to tell."""

    def test(evidence: Evidence) -> Outcome:
        got, (right, scale, tells) = evidence.answer[condition.name], find(evidence)
        if (right & exactly(got)).empty:
            is_known = loss is not None and np.isfinite(right.width)
            note = _excess(evidence, loss, condition.name, right) if is_known else ""
            return broken(got, right.shown(scale), note)
        return HELD if tells else OPEN

    def region(evidence: Evidence) -> Region | None:
        """A start that rounding blurs is still bound to the targets' offset."""
        right, _, tells = find(evidence)
        return between(right.low, right.high) if tells or condition.name == "initial" else None

    return Check(condition, (condition.name,), test, sharp=True, region=region)


def _initial(statement: Statement) -> list[Check]:
    def find(evidence: Evidence) -> tuple[Span, Any, bool]:
        objective = Objective.of(evidence)
        starts = descent.right_starts(statement["initial"].value, evidence, objective)
        is_tie = objective.loss == "absolute_error"
        tells = is_tie or objective.rounded(starts).width <= objective.size
        return objective.tolerated(starts), objective.size, tells

    return [_within(statement["initial"], find, statement.minimise)]


def _best_steps(evidence: Evidence) -> tuple[Span, Any, bool]:
    objective, F, h = Objective.of(evidence), evidence.inputs["F"], evidence.inputs["h"]
    if not h.any():
        return ANYTHING, 0, False
    steps = objective.best_steps(objective.rounded(exactly(F)), exactly(h))
    scale = objective.size / np.abs(h).max() + np.abs(np.clip(0, steps.low, steps.high))
    return steps.widened(evidence.precision.tolerance * scale), scale, steps.width <= scale


def _region(rule: rounds.Rule, output: str, evidence: Evidence) -> Region | None:
    F, precision = evidence.once(rounds.reachable, rule), evidence.precision
    F = F if output == "stages" else F[-1]
    finite = np.isfinite(F.width).reshape(len(F.low), -1).all(axis=1)
    if output == "labels":
        region = among(scores.right_labels(F)[finite])
        return region and region.on_rows(finite)
    if output == "probabilities":
        shares, slack = scores.shares(F), precision.reach + precision.tolerance
        return between(shares.low, shares.high, np.where(finite, slack, np.inf)[:, None])
    return between(F.low, F.high)


def _outputs(statement: Statement, rule: rounds.Rule) -> Iterator[Check]:
    """The finest output that is returned is held to the rounds, and the others to it."""
    for place, output in enumerate(_FINEST_FIRST):
        finer = _FINEST_FIRST[:place]
        check = partial(Check, statement[output], discrete=output == "labels")
        test = partial(rounds.follows_the_rounds, rule, output)
        yield check((output,), test, unless=finer, region=partial(_region, rule, output))
        test = partial(rounds.is_not_far_off, rule, output)
        yield check((output,), test, unless=finer, discrete=True)
        for earlier, source in enumerate(finer):
            test = partial(scores.agrees_with, source, output)
            yield check((output, source), test, unless=finer[:earlier])


def _fit(statement: Statement, search: Search = "tree", **_: object) -> list[Check]:
    rule = descent.Rule(statement["initial"].value, statement.step("r").function, search)
    return [*_initial(statement), *_outputs(statement, rule)]


def _fit_newton(statement: Statement, **settings: Any) -> Iterator[Check]:
    return _outputs(statement, newton.Rule(Settings(**settings)))


CHECKS: Checks = {
    "gboost.initial": _initial,
    "gboost.step_size": lambda stated: [_within(stated["step"], _best_steps, stated.minimise)],
    "gboost.fit": _fit,
    "gboost.fit_newton": _fit_newton,
}
