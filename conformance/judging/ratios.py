"""How far each case was from its allowance, on the checks that have findings.

Ratios are taken apart from the verdicts, and only when a report will draw them. A whole allowance
costs a dozen evaluations, which a failing case has had. A passing one gets the first two if they
suffice, and so is measured against a lower bound of its allowance.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import inf

import numpy as np

from mlcanon.conformance import families
from mlcanon.conformance.conditions.evidence import Outcome
from mlcanon.conformance.judging.checks import (
    NO_ANSWER,
    Checked,
    evidence_of,
    finite_outputs,
    outcome_of,
    precision_of,
)
from mlcanon.conformance.judging.declared import entry_for
from mlcanon.conformance.judging.results import Ratio, Result, State
from mlcanon.conformance.transport.protocol import Offer
from mlcanon.spec.evaluation.arithmetic import Undecided


def _largest(outcomes: list[Outcome]) -> float | None:
    """Of the conditions that decide the check: the broken ones, if there are any."""
    state = "broken" if any(one.state == "broken" for one in outcomes) else "held"
    try:
        with np.errstate(all="ignore"):
            ratios = [one.ratio() for one in outcomes if one.ratio and one.state == state]
    except Undecided:
        return None
    return max(ratios) if ratios and all(ratio < inf for ratio in ratios) else None


def _state(checked: Checked, check: str, outcomes: list[Outcome]) -> State:
    if failure := checked.failures.get(check) or checked.tallied.get(check):
        if failure.not_finite:
            return "not finite"
        return "imprecise" if failure.verdict == "imprecise" else "broken"
    if checked.reply.kind == "declined":
        return "declined"
    if checked.reply.kind != "answer":
        return "refused" if checked.is_refused else "unanswered"
    # An output that is no condition of its own is only held to be finite.
    is_met = check in NO_ANSWER.values() or (not outcomes and check in checked.answer)
    return "held" if is_met or any(one.state == "held" for one in outcomes) else "undecided"


def _of_case(offer: Offer, checked: Checked, checks: list[str]) -> dict[str, Ratio]:
    entry, case, variants = entry_for(offer), checked.case, offer.conventions
    answer, precision = (
        finite_outputs(entry, case, checked.answer),
        precision_of(entry, offer, case),
    )
    whole = evidence_of(entry, case, answer, precision, variants)
    brief = evidence_of(entry, case, answer, replace(precision, trials=1), variants)
    applied = [one for one in families.checks(entry, variants) if answer and one.applies(answer)]

    def of_check(check: str) -> Ratio:
        conditions = [one for one in applied if one.name == check]
        outcomes = [outcome_of(one, whole) for one in conditions]
        state, ratio = _state(checked, check, outcomes), None
        if state == "held" and any(one.ratio for one in outcomes):
            ratio = _largest([outcome_of(one, brief) for one in conditions])
        if state in ("held", "imprecise", "broken") and (ratio is None or ratio > 1):
            ratio = _largest(outcomes)
        # The verdict has the last word, where a measure is only close to the condition's own test.
        agrees = ratio is not None and (ratio <= 1) == (state == "held")
        return Ratio(case.input_class.name, state, ratio if agrees else None)

    return {check: of_check(check) for check in checks}


def with_ratios(offer: Offer, checked: Sequence[Checked], result: Result) -> Result:
    checks = list(dict.fromkeys(finding.check for finding in result.findings))
    drawn = [one for one in checked if one.failures or not one.case.input_class.large]
    rows = [_of_case(offer, one, checks) for one in drawn] if checks else []
    return replace(result, _ratios={check: [row[check] for row in rows] for check in checks})
