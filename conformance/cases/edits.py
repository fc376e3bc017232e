"""Edits that give drawn inputs the structure, offset or scale of an input class."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mlcanon.spec.language.domains import classes, reals
from mlcanon.spec.language.draw import Draw
from mlcanon.spec.language.symbols import K, d, m
from mlcanon.spec.language.variables import Variable


@dataclass(frozen=True)
class Sketch:
    """A case in the making. Edits change its `values` and `offsets`."""

    variables: Sequence[Variable]
    values: dict[str, Any]
    draw: Draw
    offsets: dict[str, float] = field(default_factory=dict)


Edit = Callable[[Sketch], None]


def in_group(variables: Sequence[Variable], group: str) -> list[Variable]:
    return [one for one in variables if one.domain.measure and one.domain.measure.group == group]


def _shifts(variable: Variable) -> bool:
    return bool(variable.domain.measure and variable.domain.measure.shifts)


def _power(variable: Variable) -> int:
    return variable.domain.measure.power if variable.domain.measure else 0


def points(variables: Sequence[Variable]) -> list[Variable]:
    """The inputs with a point in each row, which may be moved about."""
    return [one for one in in_group(variables, "features") if _shifts(one) and len(one.shape) == 2]


def tables(variables: Sequence[Variable]) -> list[Variable]:
    """The inputs with a sample in each row: points, or else such as counts. The data come first."""
    return points(variables) or [one for one in variables if "samples" in one.domain.traits]


def _data(sketch: Sketch) -> Any:
    return sketch.values[tables(sketch.variables)[0].name]


def duplicate_rows(sketch: Sketch) -> None:
    for table in tables(sketch.variables):
        rows = sketch.values[table.name]
        source = _data(sketch)[sketch.draw.integer(0, len(_data(sketch)) - 1)]
        rows[sketch.draw.integer(0, len(rows) - 1)] = source


def separate(sketch: Sketch) -> None:
    """Put the classes in a row along one feature, with a gap between neighbours."""
    labelled = [one for one in sketch.variables if "labels" in one.domain.traits]
    if labelled and points(sketch.variables):
        data = _data(sketch)
        ranks = np.unique(sketch.values[labelled[0].name], return_inverse=True)[1]
        places = np.array(sketch.draw.shuffled(range(ranks.max() + 1)))
        column = sketch.draw.integer(0, data.shape[1] - 1)
        data[:, column] = np.round(2 * data[:, column]) / 8 + 3 * places[ranks] - 3


def blur(sketch: Sketch) -> None:
    """Make the features binary, and deal the classes out in turn among equal rows."""
    data = _data(sketch)
    data[:] = data > 0
    labelled = next(one for one in sketch.variables if "labels" in one.domain.traits)
    labels = sketch.values[labelled.name]
    labels[np.lexsort(data.T)] = np.resize(np.unique(labels), len(labels))


def constant_column(sketch: Sketch) -> None:
    data = _data(sketch)
    data[:, sketch.draw.integer(0, data.shape[1] - 1)] = sketch.draw.number(-2, 2, step=1)


def collinear(sketch: Sketch) -> None:
    data = _data(sketch)
    data[:, -1] = sketch.draw.pick([1, -1, 0.5]) * data[:, 0]


def one_hot(sketch: Sketch) -> None:
    """The columns sum to 1, but for the last of three or more, which may stay as it is."""
    data, draw = _data(sketch), sketch.draw
    count = draw.integer(max(2, data.shape[1] - 1), data.shape[1])
    categories = classes(K).draw(replace(draw, sizes={K.name: count}), (len(data),))
    data[:, :count] = np.eye(count)[categories]


def shifted_copy(sketch: Sketch) -> None:
    shift = sketch.draw.pick([1, 0.75, -1]) * 2.0**sketch.draw.depth
    for table in points(sketch.variables):
        rows = sketch.values[table.name]
        rows[:, 0] = np.round(rows[:, 0] * 2**10) / 2**10  # so that the copy is exact in any type
        rows[:, -1] = rows[:, 0] + shift


def spread_groups(sketch: Sketch) -> None:
    """Move each class, or each centre with some rows, far from the others.

    Any other entry's builder makes its own close fit.
    """
    values, tabled = sketch.values, points(sketch.variables)
    labels = [values[one.name] for one in sketch.variables if "labels" in one.domain.traits]
    centres = [values[one.name] for one in tabled[1:] if "query" not in one.domain.traits]
    if tabled and (labels or centres):
        data = _data(sketch)
        count = len(centres[0]) if centres else labels[0].max() + 1
        places = reals.draw(sketch.draw, (count, data.shape[1])) * 2.0**sketch.draw.depth
        data += places[labels[0] if labels else np.arange(len(data)) % count]
        for rows in centres:
            rows += places


def nearly_collinear(sketch: Sketch) -> None:
    for table in points(sketch.variables):
        rows = sketch.values[table.name]
        rows[:, -1] = rows[:, 0] + rows[:, -1] * 2.0**-sketch.draw.depth


def square_query(sketch: Sketch) -> None:
    """Keep as many query rows as there are features, and `depth` more."""
    rows = sketch.draw.sizes[m.name] = sketch.draw.sizes[d.name] + sketch.draw.depth
    for variable in sketch.variables:
        if "query" in variable.domain.traits:
            sketch.values[variable.name] = sketch.values[variable.name][:rows]


def leave_gaps(sketch: Sketch) -> None:
    """About a quarter of the values go missing."""
    draw, values = sketch.draw, sketch.values
    values["missing"] = np.array(1)
    for one in sketch.variables:
        if "missing" in one.domain.traits:
            rows = values[one.name]
            rows[draw.fill(rows.shape, lambda: draw.integer(0, 3)) == 0] = np.nan


def offset(group: str) -> Edit:
    def edit(sketch: Sketch) -> None:
        shift = sketch.draw.pick([1, 1, -1]) * 2.0**sketch.draw.depth
        for variable in filter(_shifts, in_group(sketch.variables, group)):
            sketch.values[variable.name] = sketch.values[variable.name] + shift
            sketch.offsets[variable.name] = shift

    return edit


def scale(group: str, direction: int) -> Edit:
    """Change the group's unit. Whatever is measured in it follows, so the problem is the same."""

    def edit(sketch: Sketch) -> None:
        for variable in in_group(sketch.variables, group):
            factor = 2.0 ** (direction * sketch.draw.depth * _power(variable))
            sketch.values[variable.name] = sketch.values[variable.name] * factor

    return edit


def mix_scales(sketch: Sketch) -> None:
    """Change the unit of some features and not of the others."""
    draw, count = sketch.draw, sketch.draw.sizes[d.name]
    changed = np.array(draw.shuffled([0, 1, *(draw.integer(0, 1) for _ in range(count))][:count]))
    exponents = changed * draw.pick([1, -1]) * draw.depth
    for variable in in_group(sketch.variables, "features"):
        scale_columns(variable, sketch.values, exponents * _power(variable))


def scale_columns(variable: Variable, values: dict[str, Any], exponents: Any) -> None:
    """By a power of two for each feature, which its axes over the features share out."""
    axes = [axis for axis, length in enumerate(variable.shape) if length == d]
    for axis in axes:
        along = [-1 if other == axis else 1 for other in range(len(variable.shape))]
        steps = (exponents // len(axes)).reshape(along)
        values[variable.name] = np.ldexp(values[variable.name], steps)


def stretch(sketch: Sketch) -> None:
    """Spread the points out, and leave the widths and weights that act on them as they are."""
    for variable in in_group(sketch.variables, "features"):
        if _power(variable) == 1:
            sketch.values[variable.name] = sketch.values[variable.name] * 2.0**sketch.draw.depth
