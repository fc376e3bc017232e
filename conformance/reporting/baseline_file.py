"""A baseline as a file. Format 2 only adds optional keys, so format 1 is read as it is."""

import sys
from math import inf
from pathlib import Path
from types import NoneType
from typing import Any

from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.base.files import (
    place,
    read_json,
    require_fields,
    require_schema,
    write_json,
)
from mlcanon.conformance.judging.results import SEVERITY
from mlcanon.conformance.reporting.baseline import Baseline, Key, key_of
from mlcanon.conformance.reporting.report import Known, public_fields
from mlcanon.spec.language.variables import suggestion

SCHEMA = 2
_HEADER = {"target_version": (str, NoneType), "seed": (int,), "cases": (int, NoneType)}
# A report's findings have these too.
SIZES = {"error": (float, int, str, NoneType), "outputs": (list,)}
_FINDING = {
    **dict.fromkeys(("id", "label", "check", "input_class", "verdict"), (str,)),
    "failures": (int, NoneType),
    **SIZES,
    "skipped": (int,),
    **dict.fromkeys(("cause", "reason"), (str,)),
    "intermittent": (bool,),
}


def sizes_read(given: dict[str, Any], where: str) -> dict[str, Any]:
    """With the fields of `SIZES` as a finding holds them. Raises ValueError."""
    if (error := given.get("error")) == "Infinity":
        error = inf
    elif error is not None and (isinstance(error, str) or not 0 < error <= sys.float_info.max):
        raise ValueError(f'"error" of {where} should be a positive number or "Infinity"')
    if not all(isinstance(name, str) for name in given.get("outputs", ())):
        raise ValueError(f'"outputs" of {where} should be an array of names')
    return {**given, "error": error, "outputs": tuple(given.get("outputs", ()))}


def _known(data: object, where: str, causes: dict[str, str]) -> Known:
    """An unknown key is refused, because an update would lose it."""
    given = require_fields(data, where, _FINDING, ("id", "check", "input_class", "verdict"))
    verdicts = [name for name in SEVERITY if name not in ("pass", "unchecked")]
    if given["verdict"] not in verdicts:
        raise ValueError(
            f'"verdict" of {where} should be one of {", ".join(verdicts)}, not {given["verdict"]!r}'
        )
    if (failures := given.get("failures")) is not None and failures < 1:
        raise ValueError(f'"failures" of {where} should be at least 1, not {failures}')
    if (cause := given.get("cause")) and cause not in causes:
        hint = suggestion(cause, causes)
        raise ValueError(f'{where} has the cause {cause!r}, which "causes" does not list.{hint}')
    return Known(**{"label": "default", **sizes_read(given, where)})


def _causes(items: list[object]) -> dict[str, str]:
    causes: dict[str, str] = {}
    for number, item in enumerate(items, start=1):
        where = place(f"cause {number}", item)
        given = require_fields(item, where, {"cause": (str,), "reason": (str,)}, ("cause",))
        if given["cause"] in causes:
            raise ValueError(f"{where} repeats {given['cause']!r}: keep one of the two")
        causes[given["cause"]] = given.get("reason", "")
    return causes


def _baseline(data: object) -> Baseline:
    if "results" in require_schema(data, SCHEMA, '"findings": []'):
        raise ValueError("it is a report. --update-baseline writes a baseline")
    types = {"schema": (int,), **_HEADER, "causes": (list,), "findings": (list,)}
    given = require_fields(data, "the file", types)
    causes = _causes(given.get("causes", []))
    known: dict[Key, Known] = {}
    places: dict[Key, str] = {}
    for number, item in enumerate(given.get("findings", []), start=1):
        where = place(f"finding {number}", item)
        key = key_of(one := _known(item, where, causes))
        if (first := places.setdefault(key, where)) != where:
            raise ValueError(f"{where} repeats {first}, {' '.join(key)}: keep one of the two")
        known[key] = one
    header = {name: given[name] for name in _HEADER if name in given}
    return Baseline(known, causes=causes, **header)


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
    rows = (public_fields(baseline.known[key], Known) for key in sorted(baseline.known))
    findings = [{k: v for k, v in row.items() if v or k in ("label", "reason")} for row in rows]
    causes = [{"cause": name, "reason": reason} for name, reason in baseline.causes.items()]
    header = {name: getattr(baseline, name) for name in _HEADER}
    write_json(
        path, {"schema": SCHEMA, **header, "causes": causes, "findings": findings}, "baseline"
    )
