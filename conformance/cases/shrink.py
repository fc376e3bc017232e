"""Makes a failing case small and simple, within the entry's domains and the case's input class."""

import math
from collections.abc import Callable, Iterator
from itertools import filterfalse
from typing import Any

import numpy as np

from mlcanon.conformance.cases.edits import tables
from mlcanon.conformance.cases.generate import Case, finish
from mlcanon.spec.catalogue.judged import Judged
from mlcanon.spec.language.domains import Domain
from mlcanon.spec.language.symbols import EXTENTS
from mlcanon.spec.language.variables import Variable, applicable, sizes_of

Inputs = dict[str, Any]
_MOST_TO_WEIGH = 5_000


def _intricacy(value: float) -> float:
    if value == 0:
        return 0
    if math.isnan(value):  # more than any number's, so a gap stays only where it matters
        return 256
    mantissa, exponent = math.frexp(value)
    return mantissa.as_integer_ratio()[1].bit_length() + abs(exponent - 1) / 8 + (value < 0) / 16


def count_numbers(case: Case) -> int:
    lists = (value if isinstance(value, list) else [value] for value in case.inputs.values())
    return sum(np.size(part) for parts in lists for part in parts if not isinstance(part, str))


def complexity(case: Case) -> tuple[int, float]:
    if (count := count_numbers(case)) > _MOST_TO_WEIGH:
        return count, 0
    arrays = [
        np.ravel(part - case.offsets.get(name, 0))
        for name, value in case.inputs.items()
        if not isinstance(value, str)
        for part in (value if isinstance(value, list) else [value])
    ]
    return count, sum(_intricacy(x) for array in arrays for x in array.tolist())


def _variables(entry: Judged, case: Case) -> list[Variable]:
    active = applicable(entry.inputs, case.values)
    given = [one for one in active if one.name in case.inputs and not one.domain.words]
    return [member for one in given for member in one.members(case.values)]


def _lists(entry: Judged, case: Case) -> list[Variable]:
    return [one for one in entry.inputs if one.member and one.name in case.inputs]


def _members(entry: Judged, case: Case) -> Inputs:
    """The inputs, and beside each list its arrays by their own names, which the moves edit."""
    inputs = dict(case.inputs)
    for one in _lists(entry, case):
        names = (member.name for member in one.members(case.values))
        inputs.update(zip(names, inputs[one.name], strict=True))
    return inputs


def _cropped(variables: list[Variable], inputs: Inputs) -> Inputs:
    """Cut each axis whose length depends on whole-number inputs down to what they now give."""
    known = {name: int(value) for name, value in inputs.items() if np.ndim(value) == 0}
    for one in variables:
        for axis, length in zip(one.shape, np.shape(inputs[one.name]), strict=True):
            if axis.is_Symbol:
                known[axis.name] = length
    return {
        one.name: inputs[one.name][tuple(slice(max(0, end)) for end in one.lengths(known))]
        for one in variables
        if _is_derived(one)
    }


def _is_derived(variable: Variable) -> bool:
    return any(not symbol.is_positive for axis in variable.shape for symbol in axis.free_symbols)


def _assembled(entry: Judged, case: Case, edited: Inputs) -> Inputs:
    """Inputs as a target gets them, after a move on `_members`."""
    inputs = dict(edited)
    variables = [one for one in _variables(entry, case) if one.name in inputs]
    if any(map(_is_derived, variables)):
        inputs |= _cropped(variables, {one.name: inputs[one.name] for one in variables})
    for one in _lists(entry, case):
        names = [member.name for member in one.members(case.values)]
        inputs[one.name] = [inputs.pop(name) for name in names if name in inputs]
    return inputs


def _without(variables: list[Variable], inputs: Inputs, size: str, gone: range) -> Inputs:
    """Delete these positions along every axis of one size."""
    smaller = dict(inputs)
    for one in variables:
        value = inputs[one.name]
        for axis, length in enumerate(one.shape):
            if length.is_Symbol and length.name == size:
                value = np.delete(value, gone, axis)
        if one.domain.numbers is not None and one.domain.numbers.name == size:
            value = np.where(np.isin(value, gone), (gone[0] - 1) % (np.max(value) + 1), value)
            value = np.where(value > gone[-1], value - len(gone), value)
        smaller[one.name] = value if value is inputs[one.name] else one.domain.repair(value)
    return smaller


def _too_small(entry: Judged, case: Case) -> bool:
    """Deleting rows can also take a class away."""
    return any(
        case.values[size] < EXTENTS[size].least for size in sizes_of(_variables(entry, case))
    )


def _is_one_point(entry: Judged, case: Case) -> bool:
    """Rows that are all the same trip other faults than the one that is being shrunk."""
    data = [case.inputs[one.name] for one in tables(_variables(entry, case))[:1]]
    return any(len(rows) > 1 and (rows == rows[0]).all() for rows in data)


def _deletions(entry: Judged, case: Case) -> Iterator[tuple[object, Inputs]]:
    variables, inputs = _variables(entry, case), _members(entry, case)
    lists = _lists(entry, case)
    # The arrays at one position can go where those on either side of them then fit together.
    for names in zip(*([m.name for m in one.members(case.values)] for one in lists), strict=False):
        yield names, {name: value for name, value in inputs.items() if name not in names}
    for one in variables:
        if one.default:
            yield one.name, {name: value for name, value in inputs.items() if name != one.name}
    for share in (2, 4, math.inf):
        for size in sizes_of(variables):
            length = case.values[size]
            chunk = max(1, int(length / share))
            if length - chunk >= EXTENTS[size].least:
                for start in range(0, length - chunk + 1, chunk):
                    gone = range(start, start + chunk)
                    yield (size, length, gone), _without(variables, inputs, size, gone)


def _simpler(value: float, domain: Domain, hard: bool) -> list[float]:
    if domain.integer:
        if value == 1 and "zeros" in domain.traits:
            return [0]
        return [1, value - 1] if value > 1 else []
    mantissa, exponent = math.frexp(value)
    rounded = [math.ldexp(round(mantissa * 2**bits), exponent - bits) for bits in (1, 3, 8)]
    # A hard case keeps its scale.
    options = [0, *rounded] if hard else [0, 1, -1, round(value), *rounded[:2]]
    return [one for one in dict.fromkeys(options) if _intricacy(one) < _intricacy(value)]


def _simplifications(entry: Judged, case: Case) -> Iterator[tuple[object, Inputs]]:
    """Replace a number everywhere in an input and in those that share its origin: ties stay."""
    variables = [one for one in _variables(entry, case) if "labels" not in one.domain.traits]
    inputs = _members(entry, case)
    for one in variables:
        measure, shift = one.domain.measure, case.offsets.get(one.name, 0)
        alike = [o for o in variables if measure and measure.shifts and o.domain.measure == measure]
        for old in dict.fromkeys(filterfalse(math.isnan, np.ravel(inputs[one.name]).tolist())):
            for new in _simpler(old - shift, one.domain, case.input_class.hard):
                edited = dict(inputs)
                for other in alike or [one]:
                    value = np.asarray(edited[other.name])
                    value = np.where(value == old, new + shift, value).astype(value.dtype)
                    edited[other.name] = other.domain.repair(value)
                yield (one.name, old, new), edited


def _fillings(entry: Judged, case: Case) -> Iterator[tuple[object, Inputs]]:
    """Put a number in the place of one missing value."""
    inputs = _members(entry, case)
    for name in (one.name for one in _variables(entry, case) if "missing" in one.domain.traits):
        for place in np.flatnonzero(np.isnan(inputs[name])):
            for new in 0, 1:
                filled = inputs[name].copy()
                filled.flat[place] = new + case.offsets.get(name, 0)
                yield (name, place, new), {**inputs, name: filled}


def shrink(
    entry: Judged, case: Case, dtype: str, still_fails: Callable[[Case], bool], budget: int
) -> tuple[Case, int]:
    """The smallest failing case that `budget` questions find, and how many were asked."""
    asked, improved = 0, True
    while improved:
        improved = False
        for moves in (_deletions, _fillings, _simplifications):
            tried: set[object] = set()
            candidates = moves(entry, case)
            while asked < budget and (move := next(candidates, None)):
                key, inputs = move
                if key in tried:
                    continue
                tried.add(key)
                inputs = _assembled(entry, case, inputs)
                smaller = finish(entry, case.input_class, inputs, case.offsets, dtype)
                if smaller is None or _too_small(entry, smaller):
                    continue
                if _is_one_point(entry, smaller) and not _is_one_point(entry, case):
                    continue
                if complexity(smaller) >= complexity(case):
                    continue
                asked += 1
                if still_fails(smaller):
                    case, improved, candidates = smaller, True, moves(entry, smaller)
    return case, asked
