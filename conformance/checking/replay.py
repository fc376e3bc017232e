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
from mlcanon.conformance.judging.ask import Asker, ask_and_check
from mlcanon.conformance.judging.checks import Checked, check_again, finite_outputs
from mlcanon.conformance.judging.declared import entry_for
from mlcanon.conformance.judging.diagnosis import Diagnosis, candidates, diagnose, diagnosed
from mlcanon.conformance.judging.ratios import with_ratios
from mlcanon.conformance.judging.results import Finding, Result, Tested, Verdict
from mlcanon.conformance.judging.verdict import Fault, finding_of, result_of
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
        send: Callable[[Values], Reply],
        mark: Callable[[Finding], Finding],
        *,
        measuring: bool = False,
    ) -> Result:
        entry = entry_for(offer)
        cases = [_case(entry, old, self.dtype) for old in self.findings]
        checked = ask_and_check(offer, Asker(send), cases)
        pairs, diagnoses = list(zip(self.findings, checked, strict=False)), diagnose(offer, checked)

        remaining, instead = {}, {}
        for old, one in pairs:
            # A fix may trade one fault for another. While the first remains, the others are left
            # out: shrinking can reach inputs that trip checks which the run itself never did.
            for check in [old.check] if old.check in one.failures else one.failures:
                kept = _convention_kept(offer, old, one) if check == old.check else {}
                failure = diagnosed(offer, one, check, kept or diagnoses)
                hint = "" if kept or failure.verdict == "error" else one.case.input_class.hint
                now = finding_of(offer, checked, Fault(failure, failure), hint)
                if check == old.check:
                    # Shrinking can inflate a relative error, which would then seem to have grown.
                    error = old.error and now.error and min(old.error, now.error)
                    remaining[check, old.input_class] = replace(now, error=error)
                else:
                    instead[check, old.input_class] = replace(now, error=None)
        found = [*remaining.values(), *(instead[key] for key in instead if key not in remaining)]
        result = result_of(offer, checked, list(map(mark, found)), len(cases) - len(checked))

        whole = [(old, one) for old, one in pairs if one.answer.keys() >= set(old.outputs)]
        # To refuse a hard input earns no credit in a run. It does end a finding.
        ended = [old for old, one in pairs if one.is_refused]
        ended += [old for old, one in whole if old.check in one.held]
        held = frozenset((old.check, old.input_class) for old in ended)
        result = replace(result, _tested=Tested(held))
        if not found:
            # A shrunk input may be too small to confirm a right answer, which is no reason to fail.
            is_made = ended or any(_is_made(offer, old.check, one) for old, one in whole)
            result = replace(result, verdict="pass" if is_made else "unchecked")
        return with_ratios(offer, checked, result) if measuring else result


def _is_made(offer: Offer, check: str, checked: Checked) -> bool:
    entry = entry_for(offer)
    answer = finite_outputs(entry, checked.answer)
    conditions = families.checks(entry, offer.conventions)
    return any(one.name == check and one.applies(answer) for one in conditions)


def _convention_kept(offer: Offer, old: Finding, checked: Checked) -> dict[str, Diagnosis]:
    """So few cases cannot establish a convention. They can show that the run's one still fits."""
    if old.verdict != "convention":
        return {}
    conventions = (match for match in candidates(offer) if match.is_convention)
    for match in sorted(conventions, key=lambda one: not set(old.variants) <= set(one.variants)):
        if not check_again(offer, checked, match.variants, only=old.check).fails(old.check):
            return {old.check: Diagnosis(match)}
    return {}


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
    variants: tuple[str, ...] = ()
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
        given = msgspec.structs.asdict(item)
        finding = Finding(**given, diagnosis="", got=None, expected=None, failures=1)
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
