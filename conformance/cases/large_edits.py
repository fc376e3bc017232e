"""Edits that make a large table like real data. Each gives the same bits on every machine."""

import numpy as np

from mlcanon.conformance.cases.edits import Sketch, in_group, mix_scales, points
from mlcanon.spec.language.domains import reals
from mlcanon.spec.language.symbols import n

_LEVEL = 16


def give_signal(sketch: Sketch) -> None:
    """Rows lie in overlapping groups, which their labels name. Targets follow a bent plane."""
    values, draw, tabled = sketch.values, sketch.draw, points(sketch.variables)
    if not tabled or tabled[0].shape[0] != n:
        return
    labelled = [one for one in sketch.variables if "labels" in one.domain.traits]
    labels = [values[one.name] for one in labelled if one.shape == (n,)]
    data = values[tabled[0].name]
    ranks = np.unique(labels[0], return_inverse=True)[1] if labels else None
    count = draw.sizes.get("clusters", draw.sizes.get("G", 3)) if ranks is None else ranks.max() + 1
    # Many columns would else set the groups far apart.
    centres = reals.draw(draw, (count, data.shape[1])) * min(0.5, 4 / data.shape[1])
    for one in tabled:
        rows = values[one.name]
        groups = draw.fill((len(rows),), lambda: draw.integer(0, count - 1))
        rows[:] = (rows + reals.draw(draw, rows.shape)) / 2
        rows += centres[ranks if rows is data and ranks is not None else groups]
        rows[:, 1:] += rows[:, :1] / 4
    slopes = reals.draw(draw, data.shape[1:]) / 4
    plane = sum(column * slope for column, slope in zip(data.T, slopes, strict=True))
    for one in in_group(sketch.variables, "targets"):
        if one.shape == (n,) and one.domain.measure and one.domain.measure.shifts:
            values[one.name] = values[one.name] / 2 + plane / len(slopes) ** 0.5 + (data[:, 0] > 1)


def make_raw(sketch: Sketch) -> None:
    """Sort the rows, move them off 0 by several spreads, and give the columns other units."""
    values = sketch.values
    by_row = [one for one in sketch.variables if n in one.shape and not one.member]
    lead = values[by_row[0].name]
    order = np.argsort(lead.reshape(len(lead), -1)[:, 0], kind="stable")
    for one in by_row:
        for axis in (axis for axis, length in enumerate(one.shape) if length == n):
            values[one.name] = np.take(values[one.name], order, axis)
    for one in sketch.variables:
        if one.domain.measure and one.domain.measure.shifts:
            values[one.name] = values[one.name] + _LEVEL
        if "query" in one.domain.traits and len(values[one.name]) > len(order):
            values[one.name][: len(order)] = values[one.name][order]
    if any("d" in map(str, one.shape) for one in sketch.variables):
        mix_scales(sketch)
