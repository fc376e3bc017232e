"""What a finding keeps of a large input and of its answer, so that reports stay small."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from mlcanon.conformance.cases.generate import Case
from mlcanon.conformance.cases.recipes import checksum
from mlcanon.conformance.cases.shrink import count_numbers
from mlcanon.conformance.judging.checks import Failure
from mlcanon.conformance.judging.results import Json
from mlcanon.spec.catalogue.judged import Judged
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import sizes_of

# The most numbers that are stored: of an input that has a recipe, and of one that has none.
_WITH_A_RECIPE, _WITHOUT_ONE = 400, 20_000
_SHOWN = 12


def is_long(case: Case) -> bool:
    return count_numbers(case) > (_WITH_A_RECIPE if case.recipe else _WITHOUT_ONE)


def _start(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _start(part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_start, value[:_SHOWN]))
    is_cut = isinstance(value, np.ndarray) and value.size > _SHOWN
    return value.flat[:_SHOWN] if is_cut else value


def _at_its_worst(failure: Failure) -> Failure:
    got, expected = failure.got, failure.expected

    def part(index: object) -> str:
        return failure.compared and f"{failure.compared}[{index}]"

    if not isinstance(got, np.ndarray) or got.size <= _SHOWN:
        return replace(failure, got=_start(got), expected=_start(expected))
    is_paired = isinstance(expected, np.ndarray) and expected.shape == got.shape
    if not is_paired and not failure.not_finite:
        note = f"{failure.note} Its first {_SHOWN} values are shown.".strip()
        shown = replace(failure, got=_start(got), expected=_start(expected))
        return replace(shown, note=note, compared=part(f":{_SHOWN}"))
    with np.errstate(invalid="ignore"):
        off = np.abs(got - expected) if is_paired else ~np.isfinite(got)
    at = np.unravel_index(off.argmax(), got.shape)  # NaN counts as the largest
    note = f"{failure.note} The value at {list(map(int, at))} is shown, which is furthest off."
    right = np.asarray(expected)[at] if is_paired else None
    return replace(
        failure, got=got[at], expected=right, note=note.strip(), compared=part(off.argmax())
    )


def abridged(entry: Judged, failure: Failure) -> tuple[Failure, Values, dict[str, Json] | None]:
    """The failure and the inputs to store, and the recipe where they are not whole."""
    case = failure.case
    if not is_long(case):
        return failure, case.inputs, None
    settings = {name: value for name, value in case.inputs.items() if np.isscalar(value)}
    sizes = {name: int(case.values[name]) for name in sizes_of(entry.inputs) if name in case.values}
    made: dict[str, Any] | None = None
    if case.recipe:
        made = {**asdict(case.recipe), "checksum": checksum(case), "sizes": sizes}
    return _at_its_worst(failure), settings, made
