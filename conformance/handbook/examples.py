"""Finds a worked example for an entry, and a witness for each of its variants.

The suite's generator draws the inputs, and its shrinker makes them small. An example stops
shrinking while it still shows what the formula does. A formula's witness shrinks all the way.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import chain, combinations

import numpy as np

from mlcanon.conformance.cases.generate import Case, Slot, draw_case, generate, slots
from mlcanon.conformance.cases.shrink import complexity, shrink
from mlcanon.conformance.handbook.display import given, shaped
from mlcanon.conformance.handbook.recorded import Rejected, recorded
from mlcanon.conformance.handbook.values import Example, Witness, departure, solved
from mlcanon.spec import Formula, Problem
from mlcanon.spec.catalogue.judged import Judged
from mlcanon.spec.language.draw import seeded
from mlcanon.spec.language.symbols import EXTENTS
from mlcanon.spec.language.variables import sizes_of

_FORMULA_DRAWS, _PROBLEM_DRAWS, _OTHER_DRAWS = 16, 3, 2
_TRIES, _BUDGET = 30, 200
Illustrated = tuple[Example, dict[str, Witness | Rejected]]


@cache
def _floors(entry: Judged) -> dict[str, int]:
    """The least sizes at which an example still shows what each index does."""
    shapes = [one.shape for one in entry.inputs]
    names = [name for name in sizes_of(entry.inputs) if name in EXTENTS]
    # A page has two dimensions, so the third axis of an image may have one place.
    drawn = {str(axis) for shape in shapes if len(shape) > 1 for axis in shape[:2]}
    deep = {str(axis) for shape in shapes for axis in shape[2:]} - drawn
    floors = {name: 1 if name in deep else 3 if len(names) == 1 else 2 for name in names}
    images = {str(axis) for shape in shapes if len(shape) == 3 for axis in shape[:2]}
    floors |= {name: max(2, min(EXTENTS[name].low, 4)) for name in names if name in images}
    if "n" in names:
        has_labels = any("labels" in one.domain.traits for one in entry.inputs)
        floors["n"] = 5 if isinstance(entry, Problem) else 4 if has_labels else 3
    return {name: max(floor, EXTENTS[name].least) for name, floor in floors.items()}


def _drawn(entry: Judged, slot: Slot, number: int) -> Iterator[Case]:
    """Later tries may be larger, since an entry's requirements can rule the least sizes out."""
    kind, floors = slot.input_class, _floors(entry)
    integer = seeded("handbook", entry.id, kind.name, *slot.words.values())

    def attempt(tried: int) -> Case | None:
        room = tried // 4
        sizes = {name: (floor, floor + room) for name, floor in floors.items()}
        small = replace(slot, input_class=replace(kind, sizes={**sizes, **kind.sizes}))
        return draw_case(entry, small, integer)

    for turn in range(number):
        if case := next(filter(None, map(attempt, range(turn % 4 * 2, _TRIES))), None):
            yield case


def _dullness(value: object) -> int:
    """How far zeros, ones and repeats hide what a formula does with an array."""
    if isinstance(value, str | list):
        return 0 if isinstance(value, str) else sum(map(_dullness, value))
    numbers = np.round(np.asarray(value), 3)
    if numbers.size == 1:
        return int(abs(numbers.item()) < 0.05 or abs(numbers.item()) == 1) + (numbers.ndim > 0)
    kinds = len(np.unique(numbers))
    if numbers.dtype.kind == "i":
        return int(kinds == 1)
    twins = 0
    if numbers.ndim == 2:  # equal rows, and columns that hardly vary
        twins += len(numbers) - len(np.unique(numbers, axis=0))
        twins += sum(len(set(column)) < len(column) - 1 for column in numbers.T.tolist())
    zeros = int((numbers == 0).sum()) - numbers.size // 4
    return max(0, min(numbers.size, 4) - kinds) + max(0, zeros) + twins


def _dull_inputs(case: Case) -> list[int]:
    """For each input, and last for the numbers in which two of them agree."""
    arrays = [one for one in case.inputs.values() if isinstance(one, np.ndarray)]
    pairs = [(a, b) for a, b in combinations(arrays, 2) if (a.shape, a.dtype) == (b.shape, b.dtype)]
    agreements = sum(max(0, int((a == b).sum()) - a.size // 2) for a, b in pairs)
    return [*map(_dullness, case.inputs.values()), agreements]


def _rank(entry: Judged, found: Example) -> tuple[float, ...]:
    """The best example has the least."""
    case, outputs = found.case, found.outputs.values()
    size, intricacy = complexity(case)
    size += sum(one.size for one in outputs)
    size += sum(min(one, 50) for one in case.inputs.values() if isinstance(one, int))
    copies = sum(
        np.array_equal(a, b)
        for a in outputs
        for b in case.inputs.values()
        if not isinstance(b, list)
    )
    dullness = sum(_dull_inputs(case)) + sum(map(_dullness, outputs)) + 2 * copies
    dullness += 3 * sum(case.values.get(name, low) < low for name, low in _floors(entry).items())
    return -len(outputs), dullness, size, intricacy


def _gaps(case: Case) -> int:
    return sum(np.isnan(one).sum() for one in case.inputs.values() if isinstance(one, np.ndarray))


def _simplified(entry: Judged, first: Case, also: Callable[[Case], bool] | None = None) -> Case:
    floors = {name: min(low, first.values.get(name, 0)) for name, low in _floors(entry).items()}
    dull = _dull_inputs(first)

    def is_telling(case: Case) -> bool:
        return (
            case.inputs.keys() == first.inputs.keys()
            and _gaps(case) >= min(_gaps(first), 3)
            and all(case.values.get(name, 0) >= low for name, low in floors.items())
            and all(now <= before for now, before in zip(_dull_inputs(case), dull, strict=True))
            and (also is None or also(case))
        )

    return shrink(entry, first, "float64", is_telling, _BUDGET)[0]


def _of_formula(entry: Formula) -> Illustrated:
    drawn = list(_drawn(entry, slots(entry)[0], _FORMULA_DRAWS))
    best = min((solved(entry, case) for case in drawn), key=partial(_rank, entry))
    worst = _rank(entry, best)[:2]
    worked = solved(
        entry, _simplified(entry, best.case, lambda x: _rank(entry, solved(entry, x))[:2] <= worst)
    )

    def ordinary() -> Iterator[Case]:
        optional = [one.name for one in entry.inputs]
        yield from (
            x for x in generate(entry, 0, None, "float64", optional) if not x.input_class.hard
        )

    def smallest(name: str) -> Witness | None:
        def on(case: Case) -> Witness | None:
            return departure(entry, name, solved(entry, case))

        first = next(filter(on, chain([worked.case], drawn, ordinary())), None)
        if first is None:
            return None
        return on(shrink(entry, first, "float64", lambda x: bool(on(x)), _BUDGET)[0])

    found = {name: smallest(name) for name in (*entry.conventions, *entry.mistakes)}
    return worked, {name: one for name, one in found.items() if one}


def _of_problem(entry: Problem) -> Illustrated:
    """A problem's answer is dear, so cases are simplified before the oracle sees them."""

    def examples(slot: Slot, number: int) -> Iterator[Example]:
        return (solved(entry, _simplified(entry, case)) for case in _drawn(entry, slot, number))

    first, *others = (
        x for x in slots(entry) if x.input_class.name == "plain" or x.input_class.optional
    )
    ranked = sorted(examples(first, _PROBLEM_DRAWS), key=partial(_rank, entry))
    names = [*entry.conventions, *entry.mistakes]
    found = dict[str, Witness | Rejected](recorded(entry))
    rest = (
        one for slot in others if not slot.input_class.hard for one in examples(slot, _OTHER_DRAWS)
    )
    for one in chain(ranked, rest) if ranked[0].outputs else ():
        for name in names:
            if name not in found and (witness := departure(entry, name, one)):
                found[name] = witness
        if len(found) == len(names):
            break
    return ranked[0], found


def compared(entry: Judged, witness: Witness | Rejected) -> dict[str, dict[str, object]]:
    """Its values, by the words that lead them."""
    case = witness.case
    if isinstance(witness, Rejected):
        return {"On": given(entry, case), "it gives": shaped(entry, witness.answer, case)}
    got, right = (shaped(entry, {witness.output: x}, case) for x in (witness.got, witness.right))
    return {"On": given(entry, case), "it gives": got, "and not": right}


def illustrate(entry: Formula | Problem) -> Illustrated:
    """A variant that shows only in outputs with many right values needs a recorded witness."""
    with np.errstate(all="ignore"):  # a mistake may overflow
        return _of_formula(entry) if isinstance(entry, Formula) else _of_problem(entry)
