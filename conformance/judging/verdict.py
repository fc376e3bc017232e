"""Sums an implementation's cases up: in a finding for each check and input class, and a result."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import cast

from mlcanon.conformance import families
from mlcanon.conformance.adapter import _SPARSE
from mlcanon.conformance.cases.classes import FINDING_CLASSES
from mlcanon.conformance.cases.shrink import complexity
from mlcanon.conformance.judging import coverage
from mlcanon.conformance.judging.abridging import abridged
from mlcanon.conformance.judging.checks import Checked, Failure
from mlcanon.conformance.judging.declared import entry_for
from mlcanon.conformance.judging.diagnosis import Diagnosis, diagnose, diagnosed
from mlcanon.conformance.judging.grouping import with_causes
from mlcanon.conformance.judging.results import (
    SEVERITY,
    Finding,
    Json,
    Result,
    Tested,
    Verdict,
    Wording,
    count_skipped,
)
from mlcanon.conformance.judging.tallies import tallies
from mlcanon.conformance.transport.protocol import Offer, to_json


@dataclass(frozen=True)
class Fault:
    """The failures of one check on one input class."""

    example: Failure
    """The simplest of the worst."""
    farthest: Failure
    """Of the worst, the one with the largest error, where errors can be measured."""
    count: int = 1
    is_tally: bool = False
    """Its example only illustrates a tally, so it proves nothing alone and is not shrunk."""
    size: int | None = None
    """The least on its ladder, from which its example may have shrunk further."""
    is_sometimes_silent: bool = False
    """One of the worst came with no warning."""


def _summed_up(failures: Sequence[Failure]) -> Fault:
    verdict = max((one.verdict for one in failures), key=SEVERITY.__getitem__)
    worst = [one for one in failures if one.verdict == verdict]
    example = min(worst, key=lambda one: (not one.is_explained, complexity(one.case)))
    farthest = max(worst, key=lambda one: one.error or 0)
    is_silent = any(one.warning == "" for one in worst)
    return Fault(example, farthest, len(failures), is_sometimes_silent=is_silent)


def faults_of(
    offer: Offer, checked: Sequence[Checked], diagnoses: Mapping[str, Diagnosis]
) -> list[Fault]:
    """The worst verdicts first."""
    alike = defaultdict(list)
    for one in checked:
        for check in one.failures:
            alike[check, one.case.input_class.name].append(diagnosed(offer, one, check, diagnoses))
    faults = list(map(_summed_up, alike.values()))
    for tally in tallies(checked):
        if tally.fails:
            example = tally.example()
            faults.append(Fault(example, example, len(tally.misses), is_tally=True))
    classes, checks = list(FINDING_CLASSES), [one.name for one in families.checks(entry_for(offer))]
    return sorted(
        faults,
        key=lambda one: (
            -SEVERITY[one.example.verdict],
            classes.index(one.example.case.input_class.name),
            checks.index(one.example.check) if one.example.check in checks else -1,
        ),
    )


def _held(forms: Mapping[str, str]) -> str:
    """All of a case's inputs that have a form have the same."""
    if not (form := next(iter(forms.values()), "")):
        return ""
    zeros = ", with the zeros of [1:16:2, 1:16:2] stored" * (form in _SPARSE)
    return f"It got {', '.join(forms)} as {form}{zeros}."


def finding_of(
    offer: Offer, checked: Sequence[Checked], fault: Fault, remark: str = "", hint: str = ""
) -> Finding:
    entry, failure, error = entry_for(offer), fault.example, fault.farthest.error
    case = failure.case
    failure, given, recipe = abridged(entry, failure)
    alike = {at: one for at, one in enumerate(checked) if one.case.input_class is case.input_class}
    lacking = (coverage.lacking(entry, one) for one in alike.values())
    statement = failure.statement if entry.kind == "problem" else ""
    remarks = " ".join(filter(None, [_held(case.forms), failure.note, remark]))
    wording = Wording(statement, remarks, "" if failure.variants else hint)
    warned = None if failure.warning is None else bool(failure.warning)
    return Finding(
        check=failure.check,
        input_class=case.input_class.name,
        verdict=failure.verdict,
        input={name: cast(Json, to_json(value)) for name, value in given.items()},
        got=cast(Json, to_json(failure.got)),
        expected=cast(Json, to_json(failure.expected)),
        compared=failure.compared,
        diagnosis=wording.text(),
        variants=failure.variants,
        failures=fault.count,
        error=error and float(f"{error:.2g}"),
        outputs=failure.outputs,
        warned=warned and not fault.is_sometimes_silent,
        skipped=count_skipped(lacking, failure.outputs),
        offsets={name: shift for name, shift in case.offsets.items() if name in given},
        size=fault.size or (case.recipe.size if case.recipe else None),
        recipe=recipe,
        _wording=wording,
        _raised=failure.raised,
        _cases=frozenset(at for at, one in alike.items() if failure.check in one.failures),
    )


def result_of(
    offer: Offer, checked: Sequence[Checked], findings: Sequence[Finding], not_run: int = 0
) -> Result:
    entry = entry_for(offer)
    decided = [tally for tally in tallies(checked) if tally.holds or tally.fails]
    judged = coverage.judged_cases(checked, decided)
    verdicts: list[Verdict] = ["pass" if judged else "unchecked"]
    verdicts += [finding.verdict for finding in findings]
    return Result(
        id=offer.id,
        label=offer.label,
        verdict=max(verdicts, key=SEVERITY.__getitem__),
        findings=tuple(findings),
        cases=len(checked),
        judged=len(judged),
        declined=sum(one.reply.kind == "declined" for one in checked),
        refused=sum(one.is_refused for one in checked),
        not_run=not_run,
        declined_because=coverage.declined_because(checked),
        unjudged_classes=coverage.unjudged_classes(checked, judged),
        unjudged_outputs=coverage.unjudged_outputs(entry, offer, checked, decided),
        unreturned_outputs=coverage.unreturned_outputs(entry, checked),
        unsent_inputs=coverage.unsent_inputs(entry, offer, checked),
        conventions=offer.conventions,
        dtype=offer.dtype,
        tolerance=offer.tolerance,
        names=offer.names,
        forms=tuple(dict.fromkeys(one.case.input_class.form for one in judged if one.case.forms)),
        _tested=Tested() if not_run else coverage.tested(entry, checked, decided),
    )


def verdict_on(offer: Offer, checked: Sequence[Checked]) -> Result:
    """The result of these cases alone, with no more questions to a target."""
    faults = faults_of(offer, checked, diagnose(offer, checked))
    findings = [finding_of(offer, checked, fault) for fault in faults]
    return with_causes([result_of(offer, checked, findings)])[0]
