"""Judges one implementation, from its cases to its result."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from mlcanon.conformance.cases.generate import Case
from mlcanon.conformance.cases.recipes import Climb
from mlcanon.conformance.judging.ask import Asker, ask_and_check
from mlcanon.conformance.judging.checks import Failure
from mlcanon.conformance.judging.climbing import climb
from mlcanon.conformance.judging.diagnosis import diagnose
from mlcanon.conformance.judging.forms import against_dense, check_forms
from mlcanon.conformance.judging.grouping import grouped
from mlcanon.conformance.judging.ratios import with_ratios
from mlcanon.conformance.judging.results import Finding, Result
from mlcanon.conformance.judging.shrinking import hinted, shrunk
from mlcanon.conformance.judging.verdict import faults_of, finding_of, result_of
from mlcanon.conformance.transport.protocol import Offer, Reply
from mlcanon.spec.language.values import Values

# Questions spent on shrinking: for each finding that is shown in full, and for all other
# new ones together. A known finding is met in every run, so it gets few.
_FOR_EACH, _FOR_THE_REST, _FOR_A_KNOWN_ONE, _FOR_A_CRASH = 250, 400, 12, 6


def _budget(finding: Finding, leads: bool, spare: int) -> int:
    """The questions to spend on shrinking. A finding that `leads` its group is shown in full."""
    if finding.check in ("crash", "hang"):
        return _FOR_A_CRASH if leads and finding.check == "crash" else 0
    if finding.known:
        return _FOR_A_KNOWN_ONE if leads else 0
    return _FOR_EACH if leads else min(spare, _FOR_EACH)


def _is_telling(finding: Finding, mark: Callable[[Finding], Finding], failure: Failure) -> bool:
    """A finding that is new for its size alone needs an input that has such an error."""
    return finding.known or not mark(replace(finding, error=failure.error)).known


def _is_hard_only(failure: Failure, ordinary: Sequence[Failure]) -> bool:
    """A mere imprecision on ordinary inputs does not explain a gross error on hard ones."""
    verdicts = {one.verdict for one in ordinary if one.check == failure.check}
    is_explained = failure.verdict in verdicts or bool(verdicts - {"imprecise"})
    return not is_explained and failure.verdict not in ("error", "convention")


def run(
    offer: Offer,
    send: Callable[[Values], Reply],
    cases: Sequence[Case],
    mark: Callable[[Finding], Finding] = lambda finding: finding,
    *,
    climbs: Sequence[Climb] = (),
    shrinking: bool = True,
    measuring: bool = False,
) -> Result:
    """`mark` says which findings are known, so that the new ones are shrunk first."""
    ask = Asker(send)
    small = ask_and_check(offer, ask, [case for case in cases if not case.forms])
    small += check_forms(offer, ask, [case for case in cases if case.forms], small)
    checked, reached = list(small), {}
    for way in () if ask.has_given_up else climbs:
        large, reached[way.input_class.name] = climb(offer, ask, way, small)
        checked += large
    diagnoses = diagnose(offer, checked)
    faults = faults_of(offer, checked, diagnoses)
    findings = [mark(finding_of(offer, checked, fault)) for fault in faults]

    leading = [group[0] for group in grouped(findings)]
    ordinary = [one.example for one in faults if one.example.case.input_class.is_basic]
    spare = _FOR_THE_REST
    for position, (fault, finding) in enumerate(zip(faults, findings, strict=True)):
        if fault.is_tally:
            continue
        leads, is_telling = finding in leading, partial(_is_telling, finding, mark)
        budget = _budget(finding, leads, spare) if shrinking else 0
        start = fault.example if is_telling(fault.example) else fault.farthest
        example, asked, size, least = shrunk(
            offer, ask, start, diagnoses, budget, is_telling, finding._recalled.size
        )
        spare -= 0 if leads else asked
        hard_only = _is_hard_only(example, ordinary)
        remark, hint = hinted(offer, ask, example) if hard_only else ("", "")
        remark, hint = against_dense(offer, ask, example) if example.case.forms else (remark, hint)
        fault = replace(fault, example=example, size=size)
        remark = f"{least} {remark}".strip()
        findings[position] = mark(finding_of(offer, checked, fault, remark, hint))

    result = result_of(offer, checked, findings, not_run=len(cases) - len(small))
    result = replace(result, reached=reached)
    return with_ratios(offer, checked, result) if measuring else result
