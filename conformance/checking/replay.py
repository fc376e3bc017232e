"""Asks a target again about the inputs that a report's findings hold."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

import msgspec

from mlcanon.conformance import families
from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.base.files import read_json, require_schema
from mlcanon.conformance.cases.classes import CLASSES
from mlcanon.conformance.cases.generate import Case, finish
from mlcanon.conformance.judging.declared import entry_for
from mlcanon.conformance.judging.examination import Examination
from mlcanon.conformance.judging.ratios import measured
from mlcanon.conformance.judging.results import Finding, Result, Tested, Verdict
from mlcanon.conformance.judging.run import Questioner
from mlcanon.conformance.judging.trials import Trial, Witness
from mlcanon.conformance.judging.variants import explain
from mlcanon.conformance.reporting.baseline_file import Count, Error
from mlcanon.conformance.reporting.report import SCHEMA, listed
from mlcanon.conformance.transport.protocol import Handshake, Offer, Reply
from mlcanon.spec.catalogue.judged import Judged
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import suggestion

Findings: TypeAlias = "Mapping[tuple[str, str], Stored]"
_Finite: TypeAlias = Annotated[float, msgspec.Meta(ge=-sys.float_info.max, le=sys.float_info.max)]


@dataclass(frozen=True)
class Stored:
    """One implementation's findings, as a report has them."""

    id: str
    label: str
    dtype: Literal["float64", "float32"]
    findings: tuple[Finding, ...]

    def is_offered(self, handshake: Handshake) -> bool:
        return any((one.id, one.label) == (self.id, self.label) for one in handshake.offers)

    def obstacle(self, offer: Offer) -> str | None:
        """Why the stored inputs cannot tell, so that all of the entry's cases must be run."""
        entry = entry_for(offer)
        if (self.dtype, offer.dtype) == ("float64", "float32"):
            return "its stored inputs are float64, and it now takes float32"
        tallied = {one.name for one in families.checks(entry, offer.conventions) if one.mostly}
        for finding in self.findings:
            if finding.check in tallied:
                return f"{finding.check} is tallied over many cases"
            for one in entry.inputs:
                taken = offer.any_inputs or one.name in offer.inputs
                if taken or not one.default or one.name not in finding.input:
                    continue
                if not one.domain.words or finding.input[one.name] != one.default({}):
                    return f"it no longer takes {one.name}"
        return None

    def replay(
        self,
        offer: Offer,
        ask: Callable[[Values], Reply],
        mark: Callable[[Finding], Finding],
        *,
        measuring: bool = False,
    ) -> Result:
        exam, question = Examination(offer), Questioner(ask)
        for old in self.findings:
            if not question.exhausted:
                case = _case(exam.entry, old, self.dtype)
                exam.add(case, question(case))

        remaining, instead = {}, {}
        for old, trial in zip(self.findings, exam.trials, strict=False):
            if old.check in trial.assessment.failures:
                now = _finding(exam, trial, old.check, old)
                # Shrinking can inflate a relative error, which would then seem to have grown.
                error = old.error and now.error and min(old.error, now.error)
                remaining[old.check, old.input_class] = replace(now, error=error)
                continue
            # A fix may trade one fault for another. While the first remains, the others are left
            # out: shrinking can reach inputs that trip checks which the run itself never did.
            for check in trial.assessment.failures:
                now = _finding(exam, trial, check, old)
                instead[check, old.input_class] = replace(now, error=None)
        found = [*remaining.values(), *(instead[key] for key in instead if key not in remaining)]
        not_run = len(self.findings) - len(exam.trials)
        result = exam.result([mark(finding) for finding in found], not_run)
        # To refuse a hard input earns no credit in a run. It does end a finding.
        pairs = [
            (old, trial)
            for old, trial in zip(self.findings, exam.trials, strict=False)
            if trial.is_refused or trial.assessment.returned.issuperset(old.outputs)
        ]
        ended = frozenset(
            (old.check, old.input_class)
            for old, trial in pairs
            if trial.is_refused or old.check in trial.assessment.held
        )
        result = replace(result, _tested=Tested(ended))
        if not found:
            is_made = ended or any(old.check in trial.assessment.made for old, trial in pairs)
            result = replace(result, verdict="pass" if is_made else "unchecked")
        return measured(exam, result) if measuring else result


def _finding(exam: Examination, trial: Trial, check: str, old: Finding) -> Finding:
    case, reply, failure = trial.case, trial.reply, trial.assessment.failures[check]

    def passes(_: Trial, variants: tuple[str, ...]) -> bool:
        left = exam.failure(check, case, reply, variants)
        return left is None or left.verdict == "imprecise"

    # So few cases cannot establish a convention. They can show that the run's one still fits.
    if (old.check, old.verdict) == (check, "convention"):
        fit = explain(exam.entry, exam.offer.conventions, [trial], [], passes)
        if fit and fit.is_convention:
            found = exam.finding(Witness(check, case, failure, True, 1))
            return replace(found, verdict="convention", diagnosis=old.diagnosis or fit.text)
    failure, explained = exam.classify(check, case, reply, failure)
    hint = "" if failure.verdict == "error" else case.input_class.hint
    return exam.finding(Witness(check, case, failure, explained, 1), hint)


def _case(entry: Judged, finding: Finding, dtype: str) -> Case:
    """Raises ValueError for an input that no run could have stored."""
    values = families.bind(entry, finding.input)
    inputs = {name: values[name] for name in finding.input if name in values}
    case = finish(entry, CLASSES[finding.input_class], inputs, finding.offsets, dtype)
    if case is None:
        raise ValueError(f"it is no case that a sound {entry.id} in {dtype} has to solve")
    return case


def offers(stored: Findings, handshake: Handshake) -> list[Offer]:
    """In the report's order, with a stand-in for each that the target no longer makes."""
    made = {(offer.id, offer.label): offer for offer in handshake.offers}
    return [made.get(key, Offer(*key, dtype=one.dtype)) for key, one in stored.items()]


def notes(stored: Findings, handshake: Handshake, results: Sequence[Result]) -> list[str]:
    made = {(offer.id, offer.label): offer for offer in handshake.offers}
    lines, fixed, total = [], 0, 0
    for result in results:
        key, name = (result.id, result.label), f"{result.id} ({result.label})"
        old = dict.fromkeys((one.check, one.input_class) for one in stored[key].findings)
        total += len(old)
        if key not in made:
            lines.append(f"The target no longer offers {name}. --only can leave it out.")
        elif why := stored[key].obstacle(made[key]):
            lines.append(f"{name} was run in full, because {why}.")
        now = {(one.check, one.input_class) for one in result.findings}
        absent = [key for key in old if key not in now]
        if ended := [key for key in absent if key in result._tested.held]:
            lines.append(f"{name} no longer fails {listed(ended)}.")
            fixed += len(ended)
        if untested := [key for key in absent if key not in ended]:
            lines.append(f"Stored, and not tested in this run: {name} {listed(untested)}.")
    return [*lines, f"Replay: {fixed} of {total} stored findings no longer show."]


class _Finding(msgspec.Struct):
    check: str
    input_class: str
    verdict: Verdict
    input: dict[str, Any]
    diagnosis: str = ""
    error: Error | None = None
    outputs: tuple[str, ...] = ()
    offsets: dict[str, _Finite] = msgspec.field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.input_class not in CLASSES:
            hint = suggestion(self.input_class, CLASSES)
            raise ValueError(f"there is no input class {self.input_class!r}.{hint}")
        if not all(isinstance(self.input.get(name), list | int | float) for name in self.offsets):
            raise ValueError('"offsets" should map numeric inputs to numbers')
        if self.error:
            self.error = float(self.error)


class _Result(msgspec.Struct):
    id: str
    findings: list[_Finding]
    label: str = "default"
    dtype: Literal["float64", "float32"] = "float64"


class _Report(msgspec.Struct):
    results: list[_Result]
    seed: int = 0
    cases: Count | None = None


def _stored(result: _Result) -> Stored:
    findings = []
    for number, item in enumerate(result.findings, start=1):
        finding = Finding(**msgspec.structs.asdict(item), got=None, expected=None, failures=1)
        try:
            _case(entry_for(Offer(result.id)), finding, result.dtype)
        except ValueError as error:
            raise ValueError(f"finding {number} of {result.id} does not fit: {error}") from None
        findings.append(finding)
    return Stored(result.id, result.label, result.dtype, tuple(findings))


def _read_report(data: object) -> tuple[Findings, int, int | None]:
    outer = require_schema(data, SCHEMA, '"results": []')
    if "findings" in outer and "results" not in outer:
        raise ValueError("it is a baseline, which holds no inputs. --json writes a report")
    report = msgspec.convert(outer, _Report)
    results: dict[tuple[str, str], _Result] = {}
    for one in report.results:
        if results.setdefault((one.id, one.label), one) is not one:
            raise ValueError(f"it lists {one.id} ({one.label}) twice: join their findings")
    stored = {key: _stored(one) for key, one in results.items() if one.findings}
    if not stored:
        raise ValueError("it has no findings. Run the check without --replay")
    return stored, report.seed, report.cases


def read(path: Path) -> tuple[Findings, int, int | None]:
    """A report's findings, seed and case count. Fields that a replay does not need are ignored."""
    data = read_json(path, "report")
    try:
        return _read_report(data)
    except ValueError as error:
        raise UsageError(f"the report {path} cannot be replayed: {error}") from None
