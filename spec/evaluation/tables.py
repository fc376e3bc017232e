"""Enclosures whose axes go by the names of indices, and so align themselves."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from math import prod
from types import ModuleType

import numpy as np
from sympy import Expr

from mlcanon.spec.evaluation.enclosures import UNIT, Enclosure, Floats


@dataclass(frozen=True)
class Table:
    """A value for each setting of some indices. An array's own axes follow theirs."""

    axes: tuple[Expr, ...]
    value: Enclosure

    def along(self, axes: Sequence[Expr]) -> Enclosure:
        """With these axes, which include its own."""
        if tuple(axes) == self.axes:
            return self.value
        order = [self.axes.index(axis) for axis in axes if axis in self.axes]
        absent = [at for at, axis in enumerate(axes) if axis not in self.axes]
        return self.value.map(lambda a: np.expand_dims(np.transpose(a, order), absent))


def number(value: float, radius: float | None = None) -> Table:
    return Table((), Enclosure(np.array(float(value)), np.array(radius) if radius else None))


def axes_of(*tables: Table) -> tuple[Expr, ...]:
    widest = sorted(tables, key=lambda one: -one.value.mid.size)  # keep the largest one's layout
    return tuple(dict.fromkeys(axis for one in widest for axis in one.axes))


def joined(combine: Callable[..., Enclosure], *tables: Table) -> Table:
    axes = axes_of(*tables)
    return Table(axes, combine(*(one.along(axes) for one in tables)))


def guarded(guard: Enclosure, value: Enclosure) -> Enclosure:
    """0 where the guard is, even if the value is undefined there."""
    mid = np.where(guard.mid != 0, value.mid, 0.0)
    if guard.radius is None and value.radius is None:
        return Enclosure(mid)
    either = (np.abs(value.mid) + value.width) * (1 + 4 * UNIT)
    return Enclosure(mid, np.where(guard.width, either, np.where(guard.mid, value.width, 0.0)))


def zero_at_zero(base: Enclosure, exponent: Enclosure, power: Enclosure) -> Enclosure:
    is_zero = (np.abs(base.mid) + base.width == 0) & (exponent.ends[0] > 0)
    return guarded(Enclosure(1.0 - is_zero), power)


def size_of(table: Table) -> Table:
    return Table(table.axes, Enclosure(np.abs(table.value.mid)))


def stacked(axis: Expr, lengths: Sequence[int], tables: Iterable[Table]) -> Table:
    """The tables of consecutive stretches of an axis, as one. Each is let go once it is copied."""
    start, radius = 0, None
    for length, table in zip(lengths, tables, strict=True):
        if not start:
            axes = (axis, *(one for one in table.axes if one != axis))
            mid = np.empty((sum(lengths), *table.along(axes).mid.shape[1:]))
        value = table.along(axes)
        mid[start : start + length] = value.mid
        if value.radius is not None:
            radius = np.zeros(mid.shape) if radius is None else radius
            radius[start : start + length] = value.radius
        start += length
    return Table(axes, Enclosure(mid, radius))


def contracted(floats: ModuleType, left: Table, right: Table, index: Expr, block: int) -> Table:
    """The sum of their products over an index that both have, so many terms at a time."""
    shared = [axis for axis in left.axes if axis in right.axes and axis != index]
    rows = [axis for axis in left.axes if axis not in right.axes]
    columns = [axis for axis in right.axes if axis not in left.axes]
    lengths = {a: n for t in (left, right) for a, n in zip(t.axes, t.value.mid.shape, strict=True)}
    kept, length = (*shared, *rows, *columns), lengths[index]

    def as_matrices(table: Table, own: list[Expr]) -> Enclosure:
        shape = *(lengths[axis] for axis in shared), prod(lengths[axis] for axis in own), length
        return table.along([*shared, *own, index]).map(lambda a: a.reshape(shape))

    def quick(a: Floats, b: Floats) -> Floats:
        sums = a @ b.swapaxes(-1, -2) if rows or columns else np.einsum("...i,...i", a, b)
        return np.reshape(sums, [lengths[axis] for axis in kept])

    def sum_of(a: Floats, b: Floats) -> Floats:
        cuts = (slice(start, start + block) for start in range(0, length or 1, block))
        return reduce(np.add, (quick(a[..., cut], b[..., cut]) for cut in cuts))

    first, terms = as_matrices(left, rows), min(length, block) + length // block
    if right is left:
        return Table(kept, floats.squared(sum_of, terms, first, quick))
    return Table(kept, floats.contracted(sum_of, terms, first, as_matrices(right, columns), quick))
