"""Baselines: the findings that a project knows of, so that its runs fail only on news."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from mlcanon.conformance.errors import UsageError
from mlcanon.conformance.files import read_json, write_json
from mlcanon.conformance.report import SEVERITY, Finding, Known, Report
from mlcanon.spec.core.variables import suggestion

SCHEMA = 1
Key = tuple[str, str, str, str]


def _key(known: Known) -> Key:
    return known.id, known.label, known.check, known.input_class


@dataclass(frozen=True)
class Baseline:
    known: Mapping[Key, Known] = field(default_factory=dict)
    target_version: str | None = None
    seed: int = 0
    cases: int | None = None

    def mark(self, id: str, label: str, finding: Finding) -> Finding:
        known = self.known.get((id, label, finding.check, finding.input_class))
        if known is None:
            return finding
        if SEVERITY[finding.verdict] > SEVERITY[known.verdict]:
            worse = f"{finding.diagnosis} The baseline knows this only as {known.verdict}."
            return replace(finding, diagnosis=worse)
        return replace(finding, known=True, reason=known.reason)

    def gone(self, report: Report) -> tuple[Known, ...]:
        """Only the baseline's own cases can show that a finding has gone."""
        if (report.seed, report.cases) != (self.seed, self.cases):
            return ()
        whole = {(one.id, one.label) for one in report.results if not one.not_run}
        met = _findings(report)
        return tuple(
            known
            for key, known in self.known.items()
            if key[:2] in whole and key not in met and not known.intermittent
        )

    def updated(self, report: Report) -> "Baseline":
        """This run's findings, with the reasons and the entries that it could not test kept."""
        whole = {(one.id, one.label) for one in report.results if not one.not_run}
        known = {k: one for k, one in self.known.items() if k[:2] not in whole or one.intermittent}
        for key, new in _findings(report).items():
            old = self.known.get(key, new)
            verdicts = [new.verdict, old.verdict] if old.intermittent else [new.verdict]
            known[key] = replace(old, verdict=max(verdicts, key=SEVERITY.__getitem__))
        return Baseline(known, report.target_version, report.seed, report.cases)

    def write(self, path: Path) -> None:
        findings = [asdict(self.known[key]) for key in sorted(self.known)]
        for finding in findings:
            if not finding["intermittent"]:
                del finding["intermittent"]
        header = {"target_version": self.target_version, "seed": self.seed, "cases": self.cases}
        write_json(path, {"schema": SCHEMA, **header, "findings": findings}, "baseline")


def _findings(report: Report) -> dict[Key, Known]:
    every = (
        Known(id=r.id, label=r.label, check=f.check, input_class=f.input_class, verdict=f.verdict)
        for r in report.results
        for f in r.findings
    )
    return {_key(known): known for known in every}


def _typed(data: Mapping[str, Any], types: Mapping[str, tuple[type, ...]], where: str) -> None:
    """An unknown key is refused, because an update would lose it."""
    words = {str: "text", int: "a whole number", bool: "true or false", list: "an array"}
    for name, value in data.items():
        if name not in types:
            raise ValueError(f"{where} has the unknown key {name!r}.{suggestion(name, types)}")
        if type(value) not in types[name]:
            raise ValueError(f'"{name}" of {where} should be {words[types[name][0]]}')


def _known(data: object, where: str) -> Known:
    if not isinstance(data, dict):
        raise ValueError(f"{where} should be an object")
    _typed(data, {**{one.name: (str,) for one in fields(Known)}, "intermittent": (bool,)}, where)
    for name in ("id", "check", "input_class", "verdict"):
        if name not in data:
            raise ValueError(f'{where} lacks "{name}"')
    verdicts = [name for name in SEVERITY if name not in ("pass", "unchecked")]
    if data["verdict"] not in verdicts:
        raise ValueError(f'"verdict" of {where} should be one of {", ".join(verdicts)}')
    return Known(**{"label": "default", **data})


def _baseline(data: object) -> Baseline:
    if not isinstance(data, dict):
        raise ValueError('it should be an object such as {"schema": 1, "findings": []}')
    schema = data.get("schema")
    if type(schema) is int and schema > SCHEMA:
        raise ValueError(
            f"its format is {schema}, and this mlcanon reads {SCHEMA}: upgrade mlcanon"
        )
    if schema != SCHEMA:
        raise ValueError(f'it should have "schema": {SCHEMA}')
    if "results" in data:
        raise ValueError("it is a report. --update-baseline writes a baseline")
    nothing = type(None)
    header = {"target_version": (str, nothing), "seed": (int,), "cases": (int, nothing)}
    _typed(data, {"schema": (int,), **header, "findings": (list,)}, "the file")
    known: dict[Key, Known] = {}
    for number, item in enumerate(data.get("findings", []), start=1):
        one = _known(item, f"finding {number}")
        if known.setdefault(_key(one), one) != one:
            raise ValueError(f"finding {number} repeats {' '.join(_key(one))}: keep one of the two")
    return Baseline(known, **{name: data[name] for name in header if name in data})


def read(path: Path) -> Baseline:
    if not path.exists():
        raise UsageError(f"the baseline {path} does not exist: add --update-baseline to write it")
    data = read_json(path, "baseline")
    try:
        return Baseline() if data in (None, {}) else _baseline(data)
    except ValueError as error:
        raise UsageError(f"the baseline {path} cannot be used: {error}") from None
