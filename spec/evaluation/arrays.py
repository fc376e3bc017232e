"""Evaluates an expression on whole arrays at once, where the ball arithmetic would take too long.

Each free index is an axis. What has too many elements is worked out in pieces that fit the cache.
A sum is taken in short blocks, each as a matrix product, and those are added in a tree, so neither
memory nor the bound on rounding grows with the number of its terms.
"""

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
from mlcanon.spec.evaluation.enclosures import UNIT, Enclosure, Floats
from mlcanon.spec.evaluation.exponentials import LogDeterminant
from mlcanon.spec.evaluation.ordering import Cuts, Running, cuts_of, running
from mlcanon.spec.evaluation.pieces import Known, Ranges, cells, cheapest_pair, own_ranges, widest
from mlcanon.spec.evaluation.tables import (
    Table,
    axes_of,
    contracted,
    guarded,
    joined,
    number,
    size_of,
    zero_at_zero,
)
from mlcanon.spec.language import nodes
from mlcanon.spec.language.rewrite import free
from mlcanon.spec.language.values import Values

Place = tuple[Expr, Ranges]
"""Where in an evaluation something is rounded."""

# The terms of one matrix product, and the most elements of a table that is built whole to be read.
_BLOCK, _WHOLE = 512, 2**22
_FUNCTIONS: Mapping[object, Any] = {sympy.exp: np.exp, sympy.log: np.log, sympy.tanh: np.tanh}
_EXTREMES: Mapping[object, Any] = {
    sympy.Max: np.maximum,
    nodes.MaxOver: np.maximum,
    sympy.Min: np.minimum,
    nodes.MinOver: np.minimum,
}
_KEPT = (*nodes.BINDERS, nodes.Inverse, nodes.Determinant, nodes.Indicator, nodes.Named)
_KEPT += (sympy.IndexedBase, sympy.Symbol, Cuts, Running, LogDeterminant)


@cache
def _bound(kind: Any, body: Expr, *limits: Expr) -> Expr:
    return kind(body, *limits)


def _laid_out(value: Any) -> Floats:
    """numpy is slow along a short axis, so a narrow table is stored by columns."""
    is_narrow = np.ndim(value) == 2 and np.shape(value)[1] <= 8 < len(value)
    return np.asarray(value, dtype=np.float64, order="F" if is_narrow else "K")


class Arrays:
    """One evaluation, whose every result holds the true value."""

    floats: ModuleType = enclosures

    def __init__(self, values: Values, known: Known | None = None) -> None:
        self.values, self.known = values, known or Known()

    def rounded(self, value: Enclosure, place: Place) -> Enclosure:
        """An input, or the argument of a function."""
        return value

    def summed(self, total: Table, size: Callable[[], Table], terms: int, place: Place) -> Table:
        """`size` gives the sum of the terms' sizes."""
        return total

    def factorised(self, matrices: Enclosure, place: Place) -> Enclosure:
        return matrices

    def __call__(self, expression: Expr, ranges: Ranges) -> Table:
        ranges = own_ranges(expression, ranges)
        if expression in ranges or not isinstance(expression, _KEPT):
            return self._exact_if_whole(expression, ranges)
        return self.known.table(expression, ranges, self._exact_if_whole)

    def _exact_if_whole(self, expression: Expr, ranges: Ranges) -> Table:
        found = self._evaluated(expression, ranges)
        mid, radius = found.value.mid, found.value.radius
        if radius is not None and is_whole(expression) and (radius < 0.25).all():
            return Table(found.axes, Enclosure(np.rint(mid)))
        return found

    def _evaluated(self, expression: Expr, ranges: Ranges) -> Table:
        args, kind = expression.args, expression.func
        at, place = partial(self, ranges=ranges), (expression, ranges)
        if expression in ranges:
            span = ranges[expression]
            return Table((expression,), Enclosure(np.arange(float(span.start), span.stop)))
        if isinstance(expression, sympy.Symbol | sympy.IndexedBase):
            given = Enclosure(_laid_out(self.values[expression.name]))
            return Table((), given if is_whole(expression) else self.rounded(given, place))
        if isinstance(expression, sympy.Rational | sympy.NumberSymbol):
            is_exact = expression.is_Rational and sympy.Rational(float(expression)) == expression
            return number(expression, None if is_exact else 2 * UNIT * abs(float(expression)))
        if isinstance(expression, sympy.Indexed | nodes.At):
            return self._read(args[0], args[1:], ranges)
        if isinstance(expression, nodes.Named):
            return at(args[1])
        if isinstance(expression, nodes.Each):
            own = {limit[0]: self._span(limit, ranges) for limit in expression.limits}
            return self._part(expression, {**ranges, **own})
        if isinstance(expression, nodes.BINDERS):
            return self._fold(expression, ranges)
        if kind is Running:
            return self._running(expression, ranges)
        if kind is sympy.Add:
            terms, add = list(map(at, args)), partial(joined, self.floats.add)
            total = reduce(add, terms)
            if is_whole(expression):
                return total
            return self.summed(total, lambda: reduce(add, map(size_of, terms)), len(terms), place)
        if kind is sympy.Mul:
            return self._product(args, ranges)
        if kind is sympy.Pow:
            return self._power(at(args[0]), args[1], place)
        if kind is nodes.Indicator:
            return self.holds(args[0], ranges)
        if kind is nodes.Between:
            return at(nodes.Max(args[0], nodes.Min(args[1], 0)))
        if kind is nodes.XLogY:
            is_present = nodes.Indicator(sympy.Ne(args[0], 0, evaluate=False))
            return self._product([is_present, args[0], sympy.log(args[1], evaluate=False)], ranges)
        if kind in _EXTREMES:
            pick = partial(reduce, _EXTREMES[kind])
            return joined(partial(enclosures.extreme, pick), *map(at, args))
        if kind is sympy.floor and all(
            map(is_whole, ratio := sympy.fraction(sympy.together(args[0])))
        ):
            return joined(lambda a, b: Enclosure(a.mid // b.mid), *map(at, ratio))
        inner = at(args[0])
        return replace(inner, value=self._function(inner.value, place))

    def _function(self, value: Enclosure, place: Place) -> Enclosure:
        kind = place[0].func
        if kind in _FUNCTIONS:
            return self.floats.monotone(_FUNCTIONS[kind], self.rounded(value, place))
        if kind is sympy.Abs:
            return replace(value, mid=np.abs(value.mid))
        if kind is sympy.floor:
            return enclosures.extreme(lambda arrays: np.floor(arrays[0]), value)
        if kind is nodes.Inverse:
            return self.floats.inverse(self.factorised(value, place))
        if kind is Cuts:
            return Enclosure(cuts_of(value.mid, later_first=bool(place[0].args[1])))
        if kind in (nodes.Determinant, LogDeterminant):
            found = self.floats.log_determinant(self.factorised(value, place))
            return found if kind is LogDeterminant else self.floats.monotone(np.exp, found)
        raise TypeError(f"the oracle does not take {kind.__name__}: {place[0]}")

    def holds(self, relation: Expr, ranges: Ranges) -> Table:
        if relation in (sympy.true, sympy.false):
            return number(bool(relation))
        sides = self(relation.lhs, ranges), self(relation.rhs, ranges)
        return joined(lambda a, b: enclosures.indicator(a, relation.rel_op, b), *sides)

    def sorted_by(self, cuts: Expr) -> Floats:
        return self(cuts, {}).value.mid

    def _running(self, node: Expr, ranges: Ranges) -> Table:
        terms, cuts = self(node.args[0], ranges), self.sorted_by(node.args[1])

        def of(some: Table) -> Table:
            return replace(some, value=running(self.floats, node, some.value, cuts))

        return self.summed(of(terms), lambda: of(size_of(terms)), cuts.shape[1], (node, ranges))

    def _power(self, base: Table, exponent: Expr, place: Place) -> Table:
        if exponent.is_Rational and exponent.q == 2:
            root = replace(base, value=self.floats.root(base.value))
            return self._power(root, sympy.Integer(exponent.p), place)
        power = self(exponent, place[1])
        if not is_whole(exponent) or power.axes:
            logarithm = self.floats.monotone(np.log, self.rounded(base.value, place))
            product = joined(self.floats.multiply, power, replace(base, value=logarithm))
            value = replace(product, value=self.floats.monotone(np.exp, product.value))
            return joined(zero_at_zero, base, power, value)
        times, factor = int(power.value.mid), base.value
        result = factor if times else Enclosure(np.ones_like(factor.mid))
        for digit in bin(abs(times))[3:]:
            result = self.floats.multiply(result, result)
            result = self.floats.multiply(result, factor) if digit == "1" else result
        return replace(base, value=self.floats.reciprocal(result) if times < 0 else result)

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

    def _read(self, source: Expr, indices: Sequence[Expr], ranges: Ranges) -> Table:
        """Of a large array that is given by its elements, only those that are asked for."""
        each = source
        while isinstance(each, nodes.Named):
            each = each.args[1]
        outer = own_ranges(source, ranges)
        is_plain = len({*indices} & (ranges.keys() - outer.keys())) == len(indices)
        if is_plain and isinstance(each, nodes.Each):
            own = {limit[0]: self._span(limit, ranges) for limit in each.limits}
            asked = {axis: ranges[index] for axis, index in zip(own, indices, strict=True)}
            is_inside = all(a.start >= 0 and a.stop <= own[at].stop for at, a in asked.items())
            if is_inside and cells(own, own) > max(_WHOLE, 4 * max(map(len, own.values()))):
                part = self.known.table(each, {**outer, **asked}, self._part, indices)
                return Table((*part.axes, *indices), part.value)
        return self._element(self(source, ranges), indices, ranges)

    def _element(self, source: Table, indices: Sequence[Expr], ranges: Ranges) -> Table:
        axes, lengths = (*source.axes, *indices), source.value.mid.shape[len(source.axes) :]
        spans = [ranges.get(index, range(-1, 0)) for index in indices]
        if len(set(axes)) == len(axes) and all(
            span.start >= 0 and span.stop <= length
            for span, length in zip(spans, lengths, strict=True)
        ):
            cut: Any = (..., *(slice(span.start, span.stop) for span in spans))
            return Table(axes, source.value.map(lambda a: a[cut]))
        own = [
            Table((axis,), Enclosure(np.arange(float(len(ranges[axis]))))) for axis in source.axes
        ]
        places = [*own, *(self(index, ranges) for index in indices)]
        if any(one.value.radius is not None for one in places):
            raise Undecided("an index is too close to call")
        axes = axes_of(*places)
        where = [one.along(axes).mid.astype(np.intp) for one in places]
        shape = source.value.mid.shape
        # A guard may rule out a place beyond the array. If none does, NaN remains.
        is_inside = reduce(
            np.logical_and, [(a >= 0) & (a < end) for a, end in zip(where, shape, strict=True)]
        )
        clipped = tuple(np.clip(a, 0, end - 1) for a, end in zip(where, shape, strict=True))
        found = source.value.map(itemgetter(clipped))
        if not is_inside.all():
            found = found.map(lambda a: np.where(is_inside, a, np.nan))
        return Table(axes, found)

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
        return partial(enclosures.extreme, partial(reduce, _EXTREMES[binder.func]))

    def _reduced(self, binder: Expr, index: Expr, body: Expr, ranges: Ranges) -> Table:
        table = self(body, ranges)
        kept = tuple(axis for axis in table.axes if axis != index)
        shape = [len(ranges[axis]) for axis in (index, *kept)]
        value = table.along([index, *kept]).map(lambda a: np.broadcast_to(a, shape))
        if binder.func is sympy.Product:
            factors = (value.map(itemgetter(at)) for at in range(shape[0]))
            return Table(kept, reduce(self.floats.multiply, factors, Enclosure(np.ones(shape[1:]))))
        return Table(kept, enclosures.extreme(lambda a: _EXTREMES[binder.func].reduce(a[0]), value))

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
