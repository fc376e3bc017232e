"""What a run found, as typed objects and as JSON."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from mlcanon.conformance.families.ladders import SMALL_ROWS
from mlcanon.conformance.judging.results import Json, Result, Verdict
from mlcanon.conformance.reporting.causes import Cause, ranked

SCHEMA = 1


@dataclass(frozen=True, kw_only=True)
class Known:
    """A finding as a baseline lists it."""

    id: str
    label: str
    check: str
    input_class: str
    verdict: Verdict
    failures: int | None = None
    error: float | None = None
    outputs: tuple[str, ...] = ()
    skipped: int = 0
    size: int | None = None
    onset: float | None = None
    """Those six are as in a `Finding`. None is not recorded."""
    cause: str = ""
    """One of the baseline's causes, whose reason it shares unless it has its own."""
    reason: str = ""
    intermittent: bool = False
    """It shows on some seeds or machines only, so its absence is no news."""


@dataclass(frozen=True, kw_only=True)
class Report:
    """What a run found, with a result for each implementation."""

    mlcanon: str
    """mlcanon's version."""
    date: str = field(compare=False)
    """When the run ended, in ISO 8601 and UTC."""
    target: str
    target_version: str | None
    seed: int
    cases: int | None
    """The number of cases that was asked for each entry; None is each entry's own default."""
    rows: int = SMALL_ROWS
    """The top for large cases."""
    strict: bool
    results: tuple[Result, ...]
    left_out: tuple[str, ...] = ()
    """The target's ids that `only` did not choose."""
    gone: tuple[Known, ...] = ()
    """Known findings whose check now holds on their input class, on the baseline's own cases."""
    notes: tuple[str, ...] = ()

    @cached_property
    def causes(self) -> tuple[Cause, ...]:
        """Those of all findings, the most harmful first."""
        return ranked(self.results)

    @property
    def passed(self) -> bool:
        """Whether `mlcanon check` exits with 0."""
        failing = any(result.fails(strict=self.strict) for result in self.results)
        is_judged = any(result.verdict != "unchecked" for result in self.results)
        return is_judged and not failing and not (self.strict and self.gone)

    def to_dict(self) -> dict[str, Json]:
        """What `--json` writes, as dicts and lists."""
        own = public_fields(self)
        head = {"schema": SCHEMA, "passed": self.passed, "mlcanon": own["mlcanon"]}
        return {**head, "causes": _data(self.causes), **own}


def public_fields(value: Any) -> dict[str, Json]:
    names = (one.name for one in fields(value) if not one.name.startswith("_"))
    return {name: _data(getattr(value, name)) for name in names}


def _data(value: object) -> Json:
    if value is None or isinstance(value, str | int | float):
        return "Infinity" if value == math.inf else value
    if isinstance(value, Mapping):
        return {key: _data(item) for key, item in value.items()}
    if isinstance(value, Sequence):
        return [_data(item) for item in value]
    return public_fields(value)


def listed(pairs: Iterable[tuple[str, str]]) -> str:
    """Checks with their input classes, for a sentence."""
    classes = defaultdict(list)
    for check, input_class in pairs:
        classes[check].append(input_class)
    return "; ".join(f"{check} on {', '.join(names)}" for check, names in classes.items())
