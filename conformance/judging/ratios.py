"""How far each case was from its allowance, on the checks that have findings.

Readings are taken apart from the verdicts, and only when a report will draw them. A whole allowance
costs a dozen evaluations, which a failing case has had. A passing one gets the first two if they
suffice, and so is measured against a lower bound of its allowance.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import inf
from typing import Literal

import numpy as np

from mlcanon.conformance.conditions.evidence import Outcome
from mlcanon.conformance.judging.checks import NO_ANSWER, NOT_FINITE, Assessor, precision_of
from mlcanon.conformance.judging.examination import Examination
from mlcanon.conformance.judging.results import Result
from mlcanon.conformance.judging.trials import Trial
from mlcanon.spec.evaluation.arithmetic import Undecided

State = Literal[
    "held", "imprecise", "broken", "not finite", "undecided", "declined", "refused", "unanswered"
]


@dataclass(frozen=True)
class Reading:
    """One check on one case."""

    input_class: str
    state: State
    ratio: float | None = None
    """The largest error over its allowance, where the check has one and it is finite."""


@dataclass(frozen=True, kw_only=True)
class Measured(Result):
    """Only the command makes these, so readings are in no public object and in no JSON."""

    readings: Mapping[str, tuple[Reading, ...]]
    """By check."""


def _ratio(outcomes: list[Outcome]) -> float | None:
    """Of the conditions that decide the check: the broken ones, if there are any."""
    state = "broken" if any(one.state == "broken" for one in outcomes) else "held"
    try:
        with np.errstate(all="ignore"):
            ratios = [one.ratio() for one in outcomes if one.ratio and one.state == state]
    except Undecided:
        return None
    return max(ratios) if ratios and all(ratio < inf for ratio in ratios) else None


def _state(trial: Trial, check: str) -> State | None:
    """As far as the trial tells. None where the check held, or could not be decided."""
    found = trial.assessment
    if failure := found.failures.get(check) or found.tallied.get(check):
        if failure.note == NOT_FINITE:
            return "not finite"
        return "imprecise" if failure.verdict == "imprecise" else "broken"
    if trial.reply.kind == "declined":
        return "declined"
    if trial.reply.kind != "answer":
        return "unanswered" if found.failures else "refused"
    return "held" if check in NO_ANSWER.values() else None


def _readings(exam: Examination, trial: Trial, checks: list[str]) -> dict[str, Reading]:
    entry, offer, case = exam.entry, exam.offer, trial.case
    fewer = replace(precision_of(entry, offer, case), trials=1)
    whole = exam.assessor(case, trial.reply)
    brief = Assessor(entry, case, trial.reply, fewer, offer.conventions)

    def reading(check: str) -> Reading:
        outcomes, state = whole.outcomes(check), _state(trial, check)
        if state is None:
            # An output that is no condition of its own is only held to be finite.
            is_finite = not outcomes and check in trial.assessment.returned
            held = is_finite or any(one.state == "held" for one in outcomes)
            state = "held" if held else "undecided"
        ratio = None
        if state == "held" and any(one.ratio for one in outcomes):
            ratio = _ratio(brief.outcomes(check))
        if state in ("held", "imprecise", "broken") and (ratio is None or ratio > 1):
            ratio = _ratio(outcomes)
        # The verdict has the last word, where a measure is only close to the condition's own test.
        agrees = ratio is not None and (ratio <= 1) == (state == "held")
        return Reading(case.input_class.name, state, ratio if agrees else None)

    return {check: reading(check) for check in checks}


def measured(exam: Examination, result: Result) -> Measured:
    checks = list(dict.fromkeys(finding.check for finding in result.findings))
    rows = [_readings(exam, trial, checks) for trial in exam.trials] if checks else []
    readings = {check: tuple(row[check] for row in rows) for check in checks}
    return Measured(**vars(result), readings=readings)
