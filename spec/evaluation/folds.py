"""The nodes that bind indices, on whole arrays.

A sum is taken in short blocks, each as a matrix product, and those are added in a tree, so neither
memory nor the bound on rounding grows with the number of its terms.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial, reduce
from operator import itemgetter
from types import ModuleType
from typing import Any

import numpy as np
import sympy
from sympy import Expr

from mlcanon.spec.evaluation import enclosures
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.evaluation.codegen import is_whole
from mlcanon.spec.evaluation.enclosures import Enclosure
from mlcanon.spec.evaluation.pieces import Known, Ranges, cheapest_pair, own_ranges, widest
from mlcanon.spec.evaluation.tables import (
    Table,
    contracted,
    guarded,
    joined,
    number,
    size_of,
)
from mlcanon.spec.language import nodes
from mlcanon.spec.language.rewrite import free
from mlcanon.spec.language.values import Values

Place = tuple[Expr, Ranges]
"""Where in an evaluation something is rounded."""

# The terms of one matrix product.
_BLOCK = 512
EXTREMES: Mapping[object, Any] = {
    sympy.Max: np.maximum,
    nodes.MaxOver: np.maximum,
    sympy.Min: np.minimum,
    nodes.MinOver: np.minimum,
}


@cache
def _bound(kind: Any, body: Expr, *limits: Expr) -> Expr:
    return kind(body, *limits)


class Folds(ABC):
    floats: ModuleType = enclosures

    def __init__(self, values: Values, known: Known | None = None) -> None:
        self.values, self.known = values, known or Known()

    @abstractmethod
    def __call__(self, expression: Expr, ranges: Ranges) -> Table: ...

    def summed(self, total: Table, size: Callable[[], Table], terms: int, place: Place) -> Table:
        """`size` gives the sum of the terms' sizes."""
        return total

    def _product(self, factors: Sequence[Expr], ranges: Ranges) -> Table:
        guards = [self(one, ranges) for one in factors if isinstance(one, nodes.Indicator)]
        others = [self(one, ranges) for one in factors if not isinstance(one, nodes.Indicator)]
        if len(others) == 2 and factors[0] == -1:  # as in every difference, where nothing rounds
            others = [replace(others[1], value=replace(others[1].value, mid=-others[1].value.mid))]
        others.sort(key=lambda one: one.value.mid.size)
        result = reduce(partial(joined, self.floats.multiply), others or [number(1)])
        for guard in guards:
            result = joined(guarded, guard, result)
        return result

    def _span(self, limit: Expr, ranges: Ranges) -> range:
        low, high = (self(end, ranges).value.mid for end in limit[1:])
        return range(int(low.min()), int(high.max()) + 1)

    def _part(self, each: Expr, ranges: Ranges) -> Table:
        """The ranges include a stretch of each of the array's own axes."""
        own, inner = [limit[0] for limit in each.limits], own_ranges(each.function, ranges)
        with self.known.piece(own):
            body = self.known.in_pieces(partial(self, each.function), inner, inner)
        outer = tuple(axis for axis in body.axes if axis not in own)
        shape = [len(ranges[axis]) for axis in (*outer, *own)]
        return Table(outer, body.along([*outer, *own]).map(lambda a: np.broadcast_to(a, shape)))

    def _fold(self, binder: Expr, ranges: Ranges) -> Table:
        """The outermost range, with the others inside it."""
        limits, indices = binder.limits, {limit[0] for limit in binder.limits}
        if all(indices.isdisjoint(free(end)) for limit in limits for end in limit[1:]):
            # The longest range goes innermost, where it is a matrix product's.
            limits = sorted(limits, key=lambda one: -len(self._span(one, ranges)))
        *inner, limit = limits
        index, low, high = limit
        body = _bound(binder.func, binder.function, *inner) if inner else binder.function
        span, guards = self._span(limit, ranges), []
        if not (free(low) | free(high)).isdisjoint(ranges):
            bounds = sympy.Ge(index, low, evaluate=False), sympy.Le(index, high, evaluate=False)
            guards = list(map(nodes.Indicator, bounds))
        ranges = {**ranges, index: span}
        if binder.func is sympy.Sum:
            factors = [*guards, *sympy.Mul.make_args(body)]
            work = partial(self._sum, binder, index, factors, len(span))
            axes, merge = widest(factors, index, ranges), self.floats.add
        elif guards:
            raise Undecided("only a sum's range may depend on an index")
        else:
            work, axes, merge = (
                partial(self._reduced, binder, index, body),
                {*ranges},
                self._merge(binder),
            )
        return self.known.in_pieces(work, ranges, axes, (index, partial(joined, merge)))

    def _merge(self, binder: Expr) -> Any:
        if binder.func is sympy.Product:
            return self.floats.multiply
        return partial(enclosures.extreme, partial(reduce, EXTREMES[binder.func]))

    def _reduced(self, binder: Expr, index: Expr, body: Expr, ranges: Ranges) -> Table:
        table = self(body, ranges)
        kept = tuple(axis for axis in table.axes if axis != index)
        shape = [len(ranges[axis]) for axis in (index, *kept)]
        value = table.along([index, *kept]).map(lambda a: np.broadcast_to(a, shape))
        if binder.func is sympy.Product:
            factors = (value.map(itemgetter(at)) for at in range(shape[0]))
            return Table(kept, reduce(self.floats.multiply, factors, Enclosure(np.ones(shape[1:]))))
        return Table(kept, enclosures.extreme(lambda a: EXTREMES[binder.func].reduce(a[0]), value))

    def _sum(
        self, binder: Expr, index: Expr, factors: Sequence[Expr], terms: int, ranges: Ranges
    ) -> Table:
        tables: list[Table] = []
        for one in factors:
            is_square = one.is_Pow and one.exp == 2
            tables += [self(one.base, ranges)] * 2 if is_square else [self(one, ranges)]
        total = self._contracted(tables, index, ranges)
        if not np.isfinite(total.value.mid + total.value.width).all():
            tables = [self._product(factors, ranges)]  # its guards come first
            total = self._contracted(tables, index, ranges)
        if is_whole(binder):
            return total

        def size() -> Table:
            if len(tables) == 2 and tables[0] is tables[1]:
                return total
            return self._contracted(list(map(size_of, tables)), index, ranges)

        # Every piece of one sum is moved alike, and so as the whole sum would be.
        return self.summed(total, size, terms, (binder, own_ranges(binder, ranges)))

    def _contracted(self, factors: list[Table], index: Expr, ranges: Ranges) -> Table:
        multiply = partial(joined, self.floats.multiply)
        tables = [one for one in factors if index in one.axes]
        while len(tables) < 2:
            tables.append(Table((index,), Enclosure(np.ones(len(ranges[index])))))
        while len(tables) > 2:
            first, second = cheapest_pair([one.axes for one in tables], ranges)
            tables[first] = multiply(tables[first], tables.pop(second))
        total = contracted(self.floats, tables[0], tables[1], index, _BLOCK)
        return reduce(multiply, (one for one in factors if index not in one.axes), total)
