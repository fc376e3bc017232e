"""The spans of scores that right fits can reach. A tie or a kink widens them from then on."""

from functools import partial
from typing import Any

import numpy as np

from mlcanon.conformance.conditions.regions import Region, Regions, among, between
from mlcanon.spec.catalogue.conditions import Evidence
from mlcanon.spec.gboost.objective import Objective, sigmoid
from mlcanon.spec.gboost.rounds import Round, Rule, right_starts
from mlcanon.spec.gboost.spans import ANYTHING, Span, exactly


def _within(span: Span, allowance: float = 0.0) -> Region:
    return between(span.low, span.high, allowance)


def _initial(evidence: Evidence, **settings: Any) -> Region:
    objective = Objective.of(evidence)
    return _within(objective.tolerated(right_starts(Rule(**settings), evidence, objective)))


def _step(evidence: Evidence) -> Region | None:
    objective, inputs = Objective.of(evidence), evidence.inputs
    steps = objective.best_steps(objective.rounded(exactly(inputs["F"])), exactly(inputs["h"]))
    scale = objective.size / np.abs(inputs["h"]).max() + np.abs(np.clip(0, steps.low, steps.high))
    return _within(steps, evidence.precision.tolerance * scale) if steps.width <= scale else None


def _scores(evidence: Evidence, rule: Rule) -> Span:
    """The queries' scores, with a row for each round."""
    objective, inputs = Objective.of(evidence), evidence.inputs
    F = objective.tolerated(right_starts(rule, evidence, objective))
    F += exactly(np.zeros(inputs["n"] + inputs["m"]))
    low, high = (np.full((inputs["rounds"], inputs["m"]), end) for end in (-np.inf, np.inf))
    for number in range(inputs["rounds"]):
        # A returned stage may be off by the tolerance, and the judge grants that again from there.
        round = Round(rule, evidence, objective, objective.tolerated(F))
        if round.may_be_infinite:
            break
        F = objective.tolerated(round.after())
        queries = ANYTHING.where(F.empty, F)[inputs["n"] :]
        low[number], high[number] = queries.low, queries.high
    return Span(low, high)


def _stages(rounds: int | slice, evidence: Evidence, **settings: Any) -> Region:
    return _within(evidence.once(_scores, Rule(**settings))[rounds])


def _probabilities(evidence: Evidence, **settings: Any) -> Region:
    F, precision = evidence.once(_scores, Rule(**settings))[-1], evidence.precision
    ends = (sigmoid(np.column_stack(pair)) for pair in ((-F.high, F.low), (-F.low, F.high)))
    slack = np.where(np.isfinite(F.width), precision.reach + precision.tolerance, np.inf)
    return between(next(ends), next(ends), slack[:, None])


def _labels(evidence: Evidence, **settings: Any) -> Region | None:
    F = evidence.once(_scores, Rule(**settings))[-1]
    finite = np.isfinite(F.width)
    region = among(np.column_stack([F.low <= 0, F.high >= 0])[finite])
    return region and region.on_rows(finite)


REGIONS: Regions = {
    ("gboost.initial", "initial"): _initial,
    ("gboost.step_size", "step"): _step,
    ("gboost.fit", "initial"): _initial,
    ("gboost.fit", "stages"): partial(_stages, slice(None)),
    ("gboost.fit", "predictions"): partial(_stages, -1),
    ("gboost.fit", "probabilities"): _probabilities,
    ("gboost.fit", "labels"): _labels,
}
