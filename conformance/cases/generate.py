"""Cases from an entry's domains and a seed, the same on every machine."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count, islice, product
from typing import Any

import numpy as np

from mlcanon.conformance import families
from mlcanon.conformance.cases import forms
from mlcanon.conformance.cases.classes import CLASSES, InputClass
from mlcanon.conformance.cases.edits import Sketch, tables
from mlcanon.spec.catalogue.judged import Judged
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.language.draw import Draw, seeded
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import Variable, applicable, sample

_LEAST_ROUNDS, _LEAST_CASES = 5, 64
_TRIES_FOR_A_RUNG, _TRIES = 6, 30
# With this many settings of its words, an entry takes fewer turns, and they share the ladders out.
_MANY_SETTINGS, _FEWER_ROUNDS = 8, 2


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """With the entry, the input class and the dtype, all that a large case depends on."""

    seed: int
    size: int
    """Of what its ladder counts."""
    words: Mapping[str, str]
    optional: tuple[str, ...]
    turn: int = 0


@dataclass(frozen=True)
class Case:
    input_class: InputClass
    inputs: Values
    """What the target is sent."""
    values: Values
    """The same, with the sizes and the defaults of optional inputs."""
    offsets: Mapping[str, float] = field(default_factory=dict)
    recipe: Recipe | None = None
    forms: Mapping[str, str] = field(default_factory=dict)
    """How the target is to hold some of the inputs."""
    worked_out: dict[object, Any] = field(default_factory=dict, init=False, compare=False)
    """What its judges keep."""


@dataclass(frozen=True)
class Slot:
    """An input class with one value for each word input."""

    input_class: InputClass
    words: Mapping[str, str]


def _met(entry: Judged, optional: Collection[str] | None) -> list[Variable]:
    """An input that a target has not asked for leaves no trace in its cases."""
    return [
        one for one in entry.inputs if not one.asked_for or optional is None or one.name in optional
    ]


def _settings(inputs: Sequence[Variable]) -> list[dict[str, str]]:
    worded = {one.name: one.domain.words for one in inputs if one.domain.words}
    return [dict(zip(worded, words, strict=True)) for words in product(*worded.values())]


def slots(entry: Judged, optional: Collection[str] | None = None) -> list[Slot]:
    inputs = _met(entry, optional)
    settings = [(words, applicable(inputs, words)) for words in _settings(inputs)]
    return [
        Slot(input_class, words)
        for input_class in CLASSES.values()
        for words, active in settings
        if input_class.suits(active)
    ]


def settings_for(entry: Judged, optional: Collection[str]) -> list[dict[str, str]]:
    """The values of the word inputs. One that may not be sent stays at its default."""
    withheld = [one for one in entry.inputs if one.domain.words and one.name not in optional]
    fixed = {one.name: one.default({}) for one in withheld if one.default}
    settings = _settings(_met(entry, optional))
    return [words for words in settings if all(fixed.get(k, v) == v for k, v in words.items())]


def _rounded(value: Any, dtype: str) -> Any:
    if isinstance(value, list) and all(isinstance(part, np.ndarray) for part in value):
        return [_rounded(part, dtype) for part in value]
    if np.asarray(value).dtype.kind != "f":
        return value
    return np.asarray(value).astype(dtype).astype(np.float64) + 0.0


def finish(
    entry: Judged,
    input_class: InputClass,
    inputs: Mapping[str, Any],
    offsets: Mapping[str, float],
    dtype: str,
) -> Case | None:
    """Round the inputs to the target's type. None if they are then no fair case."""
    with np.errstate(over="ignore"):
        exact = {name: _rounded(value, dtype) for name, value in inputs.items()}
    try:
        values = families.bind(entry, exact)
        ladder = families.ladders_of(entry)[input_class.name] if input_class.large else None
        if (not ladder or ladder.filtered) and not families.suits(entry, values):
            return None
        given, form = {name: values[name] for name in inputs}, input_class.form
        held = forms.assigned(form, applicable(entry.inputs, values), given) if form else {}
    except (ValueError, Undecided):
        return None
    return Case(input_class, given, values, offsets, forms=held)


def draw_case(
    entry: Judged,
    slot: Slot,
    integer: Callable[[int, int], int],
    *,
    round: int = 0,
    rung: int = 0,
    dtype: str = "float64",
    optional: Collection[str] | None = None,
) -> Case | None:
    """One try at a case. `optional` names the optional inputs that may be sent; None is all."""
    kind = slot.input_class
    traits, sizes = frozenset({kind.name}), kind.sizes
    if kind.hard:
        # Libraries switch algorithms with the shape, and short fractions hide some rounding.
        sizes = sizes or (kind.shapes[round % 5] if round % 5 < len(kind.shapes) else {})
        traits |= {"full_mantissa"} if round % 2 else set()
    elif round % 5 == 4:  # many libraries fix a setting at 1, and decline every other case
        traits |= {"unit_settings"}
    ladder = kind.ladder.get(dtype, (0,))
    fixed = {name: integer(*bounds) for name, bounds in sizes.items()}
    draw = Draw(integer, traits, ladder[rung % len(ladder)], fixed)
    sent = optional if kind.optional else ()
    return drawn(entry, slot, draw, dtype, sent, queries_repeat_rows="m" not in kind.sizes)


def drawn(
    entry: Judged,
    slot: Slot,
    draw: Draw,
    dtype: str,
    optional: Collection[str] | None,
    queries_repeat_rows: bool,
) -> Case | None:
    kind, active = slot.input_class, applicable(entry.inputs, slot.words)
    variables = [
        one for one in active if not one.default or optional is None or one.name in optional
    ]
    sketch = Sketch(variables, {**sample(variables, draw), **slot.words}, draw)
    if kind.shape:
        kind.shape(sketch)
    families.build(entry, sketch.values, draw)
    for one in variables:
        if "query" in one.domain.traits and queries_repeat_rows:
            data = sketch.values[tables(variables)[0].name]
            sketch.values[one.name] = np.vstack([data, sketch.values[one.name]])
    if kind.move:
        kind.move(sketch)
    return finish(entry, kind, sketch.values, sketch.offsets, dtype)


def generate(
    entry: Judged, seed: int, number: int | None, dtype: str, optional: Collection[str]
) -> list[Case]:
    """Take the slots in turn. With no `number`, take enough turns for every rung of every ladder.

    A case depends on its own slot and turn alone, so more cases only add to fewer.
    """
    worded, allowed = _settings(_met(entry, optional)), settings_for(entry, optional)
    shared = len(worded) >= _MANY_SETTINGS
    rounds = _FEWER_ROUNDS if shared else _LEAST_ROUNDS

    def usable(slot: Slot) -> bool:
        if slot.words not in allowed:
            return False
        offered = [one for one in applicable(entry.inputs, slot.words) if one.name in optional]
        required = [one for one in applicable(entry.inputs, slot.words) if not one.default]
        return slot.input_class.suits(required + offered)

    def attempt(slot: Slot, round: int) -> Case | None:
        integer = seeded(seed, entry.id, slot.input_class.name, *slot.words.values(), round)
        first = worded.index(dict(slot.words)) if shared else 0
        for tried in range(_TRIES):
            rung = first + round + tried // _TRIES_FOR_A_RUNG
            settings: dict[str, Any] = {"round": round, "rung": rung, "optional": optional}
            if case := draw_case(entry, slot, integer, dtype=dtype, **settings):
                return case
        return None

    def turns() -> Iterator[Case]:
        live, made = list(filter(usable, slots(entry, optional))), 0
        for round in count():
            if not live or (number is None and round >= rounds and made >= _LEAST_CASES):
                return
            for slot in list(live):
                if case := attempt(slot, round):
                    made += 1
                    yield case
                elif round == 0:  # the entry's requirements rule this class out
                    live.remove(slot)

    return list(islice(turns(), number))
