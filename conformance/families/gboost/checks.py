"""The statements' conditions, on the spans of scores that right fits can reach."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from mlcanon.conformance.conditions.evidence import (
    HELD,
    OPEN,
    Check,
    Evidence,
    Outcome,
    broken,
    decided,
)
from mlcanon.conformance.conditions.regions import Region, among, between
from mlcanon.conformance.families import Checks
from mlcanon.conformance.families.gboost import rounds
from mlcanon.conformance.families.gboost.objective import Objective
from mlcanon.conformance.families.gboost.spans import Span, exactly
from mlcanon.spec.catalogue.statement import Statement
from mlcanon.spec.gboost.problems import Search

_FINEST_FIRST = ("stages", "predictions", "probabilities", "labels")


def _initial(statement: Statement) -> Iterator[Check]:
    start = statement["initial"].claim.value

    def test(evidence: Evidence) -> Outcome:
        got, objective = evidence.answer["initial"], Objective.of(evidence)
        starts = rounds.right_starts(start, evidence, objective)
        if (objective.tolerated(starts) & exactly(got)).empty:
            return broken(got, starts.shown(objective.size))
        is_tie = objective.loss == "absolute_error"
        return HELD if is_tie or objective.rounded(starts).width <= objective.size else OPEN

    def region(evidence: Evidence) -> Region:
        objective = Objective.of(evidence)
        right = objective.tolerated(rounds.right_starts(start, evidence, objective))
        return between(right.low, right.high)

    yield decided(statement["initial"], ("initial",), test, sharp=True, region=region)


def _best_steps(evidence: Evidence) -> tuple[Span, float]:
    """With the scale of a step."""
    objective, inputs = Objective.of(evidence), evidence.inputs
    steps = objective.best_steps(objective.rounded(exactly(inputs["F"])), exactly(inputs["h"]))
    scale = objective.size / np.abs(inputs["h"]).max() + np.abs(np.clip(0, steps.low, steps.high))
    return steps, scale


def _step_size(statement: Statement) -> Iterator[Check]:
    def test(evidence: Evidence) -> Outcome:
        if not evidence.inputs["h"].any():
            return OPEN
        got, (steps, scale) = evidence.answer["step"], _best_steps(evidence)
        if (steps.widened(evidence.precision.tolerance * scale) & exactly(got)).empty:
            return broken(got, steps.shown(scale))
        return HELD if steps.width <= scale else OPEN

    def region(evidence: Evidence) -> Region | None:
        steps, scale = _best_steps(evidence)
        slack = evidence.precision.tolerance * scale
        return between(steps.low, steps.high, slack) if steps.width <= scale else None

    yield decided(statement["step"], ("step",), test, sharp=True, region=region)


def _region(rule: rounds.Rule, output: str, evidence: Evidence) -> Region | None:
    F, precision = evidence.once(rounds.reachable, rule), evidence.precision
    F = F if output == "stages" else F[-1]
    finite = np.isfinite(F.width)
    if output == "labels":
        region = among(rounds.right_labels(F)[finite])
        return region and region.on_rows(finite)
    if output == "probabilities":
        shares, slack = rounds.shares(F), precision.reach + precision.tolerance
        return between(shares.low, shares.high, np.where(finite, slack, np.inf)[:, None])
    return between(F.low, F.high)


def _fit(statement: Statement, search: Search = "tree", **_: object) -> Iterator[Check]:
    """The finest output that is returned is held to the rounds, and the others to it."""
    rule = rounds.Rule(statement["initial"].claim.value, statement.step("r").function, search)
    yield from _initial(statement)
    for place, output in enumerate(_FINEST_FIRST):
        finer = _FINEST_FIRST[:place]
        check = partial(decided, statement[output], discrete=output == "labels")
        test = partial(rounds.follows_the_rounds, rule, output)
        yield check((output,), test, unless=finer, region=partial(_region, rule, output))
        test = partial(rounds.is_not_far_off, rule, output)
        yield check((output,), test, unless=finer, discrete=True)
        for earlier, source in enumerate(finer):
            test = partial(rounds.agrees_with, source, output)
            yield check((output, source), test, unless=finer[:earlier])


CHECKS: Checks = {"gboost.initial": _initial, "gboost.step_size": _step_size, "gboost.fit": _fit}
