"""Reads what a replay needs of a stored report. Its other fields are ignored."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

import msgspec

from mlcanon.conformance import families
from mlcanon.conformance.base.errors import UsageError
from mlcanon.conformance.base.files import read_json, require_schema
from mlcanon.conformance.cases.classes import CLASSES, FINDING_CLASSES, GIVEN, LARGE, InputClass
from mlcanon.conformance.cases.generate import Case, Recipe, finish, settings_for
from mlcanon.conformance.cases.recipes import case_of, checksum
from mlcanon.conformance.families.ladders import MOST_ROWS, SMALL_ROWS
from mlcanon.conformance.judging.declared import entry_for
from mlcanon.conformance.judging.results import Verdict, is_relation
from mlcanon.conformance.relations.data import stored as related
from mlcanon.conformance.reporting.baseline_file import Count, Error
from mlcanon.conformance.reporting.report import SCHEMA
from mlcanon.conformance.transport.protocol import Offer, from_json
from mlcanon.spec.catalogue.judged import Judged
from mlcanon.spec.language.variables import suggestion

_Finite: TypeAlias = Annotated[float, msgspec.Meta(ge=-sys.float_info.max, le=sys.float_info.max)]


class Outdated(ValueError):
    """A stored large case cannot be made again."""


class _Recipe(msgspec.Struct):
    seed: int
    size: Annotated[int, msgspec.Meta(ge=1, le=2**62)]
    words: dict[str, str]
    optional: tuple[str, ...]
    turn: int
    checksum: int


class StoredFinding(msgspec.Struct):
    check: str
    input_class: str
    verdict: Verdict
    input: dict[str, Any]
    variants: tuple[str, ...] = ()
    error: Error | None = None
    outputs: tuple[str, ...] = ()
    offsets: dict[str, _Finite] = msgspec.field(default_factory=dict)
    size: Count | None = None
    recipe: _Recipe | None = None

    def __post_init__(self) -> None:
        if self.input_class not in FINDING_CLASSES or self.input_class == GIVEN.name:
            hint = suggestion(self.input_class, CLASSES)
            raise ValueError(f"there is no input class {self.input_class!r}.{hint}")
        if not all(isinstance(self.input.get(name), list | int | float) for name in self.offsets):
            raise ValueError('"offsets" should map numeric inputs to numbers')


class StoredResult(msgspec.Struct):
    id: str
    findings: list[StoredFinding]
    label: str = "default"
    dtype: Literal["float64", "float32"] = "float64"

    def case(self, finding: StoredFinding) -> Case:
        """Raises ValueError for an input that no run could have stored."""
        entry = entry_for(Offer(self.id))
        if finding.recipe:
            return self._large_case(entry, LARGE.get(finding.input_class), finding.recipe)
        values = families.bind(entry, {name: from_json(x) for name, x in finding.input.items()})
        inputs = {name: values[name] for name in finding.input if name in values}
        case = finish(
            entry, FINDING_CLASSES[finding.input_class], inputs, finding.offsets, self.dtype
        )
        if case is None:
            raise ValueError(f"it is no case that a sound {self.id} in {self.dtype} has to solve")
        return case

    def _large_case(self, entry: Judged, kind: InputClass | None, stored: _Recipe) -> Case:
        fields = msgspec.structs.asdict(stored)
        recipe = Recipe(**{name: fields[name] for name in fields.keys() - {"checksum"}})
        is_known = kind and kind.name in families.ladders_of(entry) and recipe.size <= MOST_ROWS
        is_known = is_known and recipe.words in settings_for(entry, [*recipe.words])
        case = case_of(entry, kind, recipe, self.dtype) if kind and is_known else None
        if case is None or checksum(case) != stored.checksum:
            raise Outdated("its recipe gives other inputs in this release")
        return case


class _Report(msgspec.Struct):
    results: list[StoredResult]
    seed: int = 0
    cases: Count | None = None
    rows: Annotated[int, msgspec.Meta(ge=SMALL_ROWS, le=MOST_ROWS)] = SMALL_ROWS


Stored: TypeAlias = dict[tuple[str, str], StoredResult]


def _read(data: object) -> tuple[Stored, int, int | None, int]:
    outer = require_schema(data, SCHEMA, '"results": []')
    if "findings" in outer and "results" not in outer:
        raise ValueError("it is a baseline, which holds no inputs. --json writes a report")
    report = msgspec.convert(outer, _Report)
    results: Stored = {}
    for one in report.results:
        if results.setdefault((one.id, one.label), one) is not one:
            raise ValueError(f"it lists {one.id} ({one.label}) twice: join their findings")
        for number, finding in enumerate(one.findings, start=1):
            try:
                if is_relation(one.id):
                    related(finding.input_class, finding.input)
                elif not finding.recipe:
                    one.case(finding)
            except ValueError as error:
                raise ValueError(f"finding {number} of {one.id} does not fit: {error}") from None
    stored = {key: one for key, one in results.items() if one.findings}
    if not stored:
        raise ValueError("it has no findings. Run the check without --replay")
    return stored, report.seed, report.cases, report.rows


def read(path: Path) -> tuple[Stored, int, int | None, int]:
    """The results that have findings, by id and label, and the report's seed, cases and rows."""
    data = read_json(path, "report")
    try:
        return _read(data)
    except ValueError as error:
        raise UsageError(f"the report {path} cannot be replayed: {error}") from None
