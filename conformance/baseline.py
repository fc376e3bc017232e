"""Baselines: the findings that a project knows of, so that its runs fail only on news."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from types import NoneType

from mlcanon.conformance.errors import UsageError
from mlcanon.conformance.files import place, read_json, require_fields, require_schema, write_json
from mlcanon.conformance.report import SEVERITY, Finding, Known, Report

SCHEMA = 1
Key = tuple[str, str, str, str]
_WORSE = " The baseline knows this only as "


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
        # It may have been marked by another baseline: before an update, or in a replayed report.
        finding = replace(finding, diagnosis=finding.diagnosis.partition(_WORSE)[0])
        if known is None:
            return finding
        if SEVERITY[finding.verdict] > SEVERITY[known.verdict]:
            return replace(finding, diagnosis=f"{finding.diagnosis}{_WORSE}{known.verdict}.")
        return replace(finding, known=True, reason=known.reason)

    def gone(self, report: Report) -> tuple[Known, ...]:
        """Only the baseline's own cases can show that a finding has gone."""
        if (report.seed, report.cases) != (self.seed, self.cases):
            return ()
        whole = _tested(report)
        met = _findings(report)
        return tuple(
            known
            for key, known in self.known.items()
            if key[:2] in whole and key not in met and not known.intermittent
        )

    def updated(self, report: Report) -> "Baseline":
        """This run's findings, with the reasons and the entries that it could not test kept."""
        whole = _tested(report)
        known = {k: one for k, one in self.known.items() if k[:2] not in whole or one.intermittent}
        for key, new in _findings(report).items():
            old = self.known.get(key, new)
            verdicts = [new.verdict, old.verdict] if key in known else [new.verdict]
            known[key] = replace(old, verdict=max(verdicts, key=SEVERITY.__getitem__))
        return Baseline(known, report.target_version, report.seed, report.cases)

    def write(self, path: Path) -> None:
        findings = [asdict(self.known[key]) for key in sorted(self.known)]
        for finding in findings:
            if not finding["intermittent"]:
                del finding["intermittent"]
        header = {"target_version": self.target_version, "seed": self.seed, "cases": self.cases}
        write_json(path, {"schema": SCHEMA, **header, "findings": findings}, "baseline")


def _tested(report: Report) -> set[tuple[str, str]]:
    """The implementations whose lack of a finding means something."""
    return {(r.id, r.label) for r in report.results if not r.not_run and r.verdict != "unchecked"}


def _findings(report: Report) -> dict[Key, Known]:
    every = (
        Known(id=r.id, label=r.label, check=f.check, input_class=f.input_class, verdict=f.verdict)
        for r in report.results
        for f in r.findings
    )
    return {_key(known): known for known in every}


def _known(data: object, where: str) -> Known:
    """An unknown key is refused, because an update would lose it."""
    types = {**{one.name: (str,) for one in fields(Known)}, "intermittent": (bool,)}
    given = require_fields(data, where, types, ("id", "check", "input_class", "verdict"))
    verdicts = [name for name in SEVERITY if name not in ("pass", "unchecked")]
    if given["verdict"] not in verdicts:
        raise ValueError(
            f'"verdict" of {where} should be one of {", ".join(verdicts)}, not {given["verdict"]!r}'
        )
    return Known(**{"label": "default", **given})


def _baseline(data: object) -> Baseline:
    if "results" in require_schema(data, SCHEMA, '"findings": []'):
        raise ValueError("it is a report. --update-baseline writes a baseline")
    header = {"target_version": (str, NoneType), "seed": (int,), "cases": (int, NoneType)}
    given = require_fields(data, "the file", {"schema": (int,), **header, "findings": (list,)})
    known: dict[Key, Known] = {}
    places: dict[Key, str] = {}
    for number, item in enumerate(given.get("findings", []), start=1):
        where = place(f"finding {number}", item)
        one = _known(item, where)
        if (first := places.setdefault(_key(one), where)) != where:
            raise ValueError(f"{where} repeats {first}, {' '.join(_key(one))}: keep one of the two")
        known[_key(one)] = one
    return Baseline(known, **{name: given[name] for name in header if name in given})


def read(path: Path) -> Baseline:
    if not path.exists():
        raise UsageError(f"the baseline {path} does not exist: add --update-baseline to write it")
    data = read_json(path, "baseline")
    try:
        return Baseline() if data in (None, {}) else _baseline(data)
    except ValueError as error:
        raise UsageError(f"the baseline {path} cannot be used: {error}") from None
