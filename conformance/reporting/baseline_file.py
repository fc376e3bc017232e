"""A baseline as a file. Format 2 only adds optional keys, so format 1 is read as it is."""

import sys
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

import msgspec

from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.base.files import read_json, require_schema, write_json
from mlcanon.conformance.judging.results import SEVERITY, Account
from mlcanon.conformance.reporting.baseline import Baseline, Key, key_of
from mlcanon.conformance.reporting.report import Known, public_fields
from mlcanon.spec.language.variables import suggestion

SCHEMA = 2
_HEADER = ("target_version", "seed", "cases")

# A report has these too.
Count: TypeAlias = Annotated[int, msgspec.Meta(ge=1)]
Error: TypeAlias = Annotated[float, msgspec.Meta(gt=0, le=sys.float_info.max)] | Literal["Infinity"]


# An unknown key is refused, because an update would lose it.
class _Finding(msgspec.Struct, forbid_unknown_fields=True):
    id: str
    check: str
    input_class: str
    verdict: str
    label: str = "default"
    failures: Count | None = None
    error: Error | None = None
    outputs: tuple[str, ...] = ()
    skipped: int = 0
    size: Count | None = None
    onset: Annotated[float, msgspec.Meta(ge=1, le=1e300)] | None = None
    cause: str = ""
    reason: str = ""
    intermittent: bool = False

    def __post_init__(self) -> None:
        verdicts = [name for name in SEVERITY if name not in ("pass", "unchecked")]
        if self.verdict not in verdicts:
            raise ValueError(f"the verdict {self.verdict!r} should be one of {', '.join(verdicts)}")
        if self.error:
            self.error = float(self.error)


class _Cause(msgspec.Struct, forbid_unknown_fields=True):
    cause: Annotated[str, msgspec.Meta(min_length=1)]
    title: str = ""
    affects: tuple[str, ...] = ()
    reason: str = ""
    cure: str = ""


class _File(msgspec.Struct, forbid_unknown_fields=True):
    schema: int
    target_version: str | None = None
    seed: int = 0
    cases: int | None = None
    causes: tuple[_Cause, ...] = ()
    findings: tuple[_Finding, ...] = ()


def _baseline(data: object) -> Baseline:
    if "results" in require_schema(data, SCHEMA, '"findings": []'):
        raise ValueError("it is a report. --update-baseline writes a baseline")
    file = msgspec.convert(data, _File)
    causes: dict[str, Account] = {}
    for item in file.causes:
        if item.cause in causes:
            raise ValueError(f"it lists the cause {item.cause!r} twice: keep one of the two")
        causes[item.cause] = Account(**msgspec.structs.asdict(item))
    known: dict[Key, Known] = {}
    for finding in file.findings:
        one = Known(**msgspec.structs.asdict(finding))
        name = " ".join(key_of(one))
        if known.setdefault(key_of(one), one) is not one:
            raise ValueError(f"it lists {name} twice: keep one of the two")
        if one.cause and one.cause not in causes:
            hint = suggestion(one.cause, causes)
            raise ValueError(f'"causes" does not list {one.cause!r}, the cause of {name}.{hint}')
    return Baseline(known, file.target_version, file.seed, file.cases, causes)


def read(path: Path) -> Baseline:
    if not path.exists():
        raise UsageError(f"the baseline {path} does not exist: add --update-baseline to write it")
    data = read_json(path, "baseline")
    try:
        return Baseline() if data in (None, {}) else _baseline(data)
    except ValueError as error:
        raise UsageError(f"the baseline {path} cannot be used: {error}") from None


def write(baseline: Baseline, path: Path) -> None:
    """Empty keys are left out, but for the reason, which is there to be filled in."""
    rows = (public_fields(baseline.known[key]) for key in sorted(baseline.known))
    findings = [{k: v for k, v in row.items() if v or k in ("label", "reason")} for row in rows]
    accounts = map(public_fields, baseline.causes.values())
    causes = [{k: v for k, v in row.items() if v or k == "reason"} for row in accounts]
    header = {name: getattr(baseline, name) for name in _HEADER}
    write_json(
        path, {"schema": SCHEMA, **header, "causes": causes, "findings": findings}, "baseline"
    )
