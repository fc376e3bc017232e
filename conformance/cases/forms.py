"""Which inputs take a form, and the edits that make their data suit it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mlcanon.conformance.adapter import _SPARSE
from mlcanon.conformance.cases import edits
from mlcanon.conformance.cases.edits import Sketch
from mlcanon.spec.language.symbols import m, n
from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import Variable

_INTEGERS = ("uint8", "int8", "uint16", "int16", "uint32", "int32", "int64")
_HARMLESS = 8  # below this no product overflows, so the usual type tells most


def _tables(variables: Sequence[Variable]) -> list[Variable]:
    """Of samples. Centres and means are parameters, which libraries take dense."""
    return [one for one in edits.tables(variables) if one.shape[0] in (n, m)]


def _is_measured(one: Variable) -> bool:
    """A target, a score or a weight for each row. Labels are whole already."""
    is_free = one.domain.measure and one.domain.measure.shifts
    is_data = is_free or one.name == "y" or "uneven_weights" in one.domain.traits
    return bool(is_data) and one.shape == (n,) and not one.domain.integer


def takers(form: str, variables: Sequence[Variable]) -> list[Variable]:
    if form in _SPARSE:
        return _tables(variables)
    if form == "integer":
        return [*_tables(variables), *filter(_is_measured, variables)]
    return [one for one in variables if len(one.shape) > (form == "column_major") or one.member]


def assigned(form: str, variables: Sequence[Variable], inputs: Values) -> dict[str, str]:
    """By input, with a type for "integer". Raises ValueError if the data do not suit the form."""
    taking = [one for one in takers(form, variables) if one.name in inputs]
    if not taking:
        raise ValueError(f"no input takes the form {form}")
    if form == "integer":
        every = np.concatenate([inputs[one.name] for one in taking], axis=None)
        low, high = every.min(), every.max()
        fitting = [
            one for one in _INTEGERS if np.iinfo(one).min <= low <= high < np.iinfo(one).max + 1
        ]
        if not fitting or (every % 1).any():
            raise ValueError("the integer form needs whole numbers")
        is_harmless = max(-low, high) < _HARMLESS and not taking[0].domain.integer
        form = fitting[-1 if is_harmless else 0]
    return dict.fromkeys((one.name for one in taking), form)


def thin_out(sketch: Sketch) -> None:
    """Half of a small table becomes 0, and most of a large one.

    From a depth of 1 a row is empty, and from 2 a column too. Neither gets a stored zero.
    """
    draw, values = sketch.draw, sketch.values
    names = [one.name for one in _tables(sketch.variables)]
    data, odds = values[names[0]], 4 if "large" in draw.traits else 1
    columns = data.shape[1]
    repeating = [name for name in names[1:] if np.array_equal(values[name][: len(data)], data)]
    depth = draw.integer(0, 1) if "large" in draw.traits else draw.depth
    for name in names:
        is_kept = draw.fill(values[name].shape, lambda: draw.integer(0, odds)) == 0
        rows = len(is_kept)
        if depth:
            is_kept[draw.integer(0, rows - 1) & ~1] = False
        else:  # as a cosine requires
            is_kept[range(rows), draw.fill((rows,), lambda: draw.integer(0, columns - 1))] = True
        values[name] = values[name] * is_kept
    if depth > 1 and columns > 2:
        values[names[0]][:, draw.integer(0, columns - 1) & ~1] = 0
    for name in repeating:
        values[name][: len(data)] = values[names[0]]


def thin_out_in_raw_units(sketch: Sketch) -> None:
    """Sparse solvers iterate, so columns get many units. One that declines gets a single unit."""
    thin_out(sketch)
    draw = sketch.draw
    for depth in () if "unit_settings" in draw.traits else (1, draw.depth // 2, draw.depth):
        edits.mix_scales(replace(sketch, draw=replace(draw, depth=depth)))


def make_whole(sketch: Sketch) -> None:
    """In a unit that is |depth| octaves smaller, and at a positive depth not negative."""
    values, depth = sketch.values, sketch.draw.depth
    taking = takers("integer", sketch.variables)
    for group in sorted({one.domain.measure.group for one in taking if one.domain.measure}):
        edits.scale(group, 1)(replace(sketch, draw=replace(sketch.draw, depth=abs(depth))))
        members = edits.in_group(sketch.variables, group)
        moving = [one.name for one in members if one.domain.measure and one.domain.measure.shifts]
        least = np.floor(min((np.min(values[name]) for name in moving), default=0))
        values.update({name: values[name] - least for name in moving if depth > 0})
    values.update({one.name: np.ceil(values[one.name]) for one in taking})
