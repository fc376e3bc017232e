"""Evaluates an expression on whole arrays at once, where the ball arithmetic would take too long.

Each free index is an axis. What has too many elements is worked out in pieces that fit the cache.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import itemgetter
from typing import Any

import numpy as np
import sympy
from sympy import Expr

from mlcanon.spec.evaluation import enclosures
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.evaluation.codegen import is_whole
from mlcanon.spec.evaluation.enclosures import UNIT, Enclosure, Floats
from mlcanon.spec.evaluation.exponentials import LogDeterminant
from mlcanon.spec.evaluation.folds import EXTREMES, Folds, Place
from mlcanon.spec.evaluation.ordering import Cuts, Running, cuts_of, running
from mlcanon.spec.evaluation.pieces import Ranges, cells, own_ranges
from mlcanon.spec.evaluation.tables import (
    Table,
    axes_of,
    joined,
    number,
    size_of,
    zero_at_zero,
)
from mlcanon.spec.language import nodes

# The most elements of a table that is built whole to be read.
_WHOLE = 2**22
_FUNCTIONS: Mapping[object, Any] = {sympy.exp: np.exp, sympy.log: np.log, sympy.tanh: np.tanh}


_KEPT = (
    *(*nodes.BINDERS, nodes.Named, nodes.Indicator, sympy.IndexedBase, sympy.Symbol),
    *(nodes.Inverse, nodes.Determinant, LogDeterminant, Cuts, Running),
)


def _laid_out(value: Any) -> Floats:
    """numpy is slow along a short axis, so a narrow table is stored by columns."""
    is_narrow = np.ndim(value) == 2 and np.shape(value)[1] <= 8 < len(value)
    return np.asarray(value, dtype=np.float64, order="F" if is_narrow else "K")


class Arrays(Folds):
    """One evaluation, whose every result holds the true value."""

    def rounded(self, value: Enclosure, place: Place) -> Enclosure:
        """An input, or the argument of a function."""
        return value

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
        if kind in EXTREMES:
            pick = partial(reduce, EXTREMES[kind])
            return joined(partial(enclosures.extreme, pick), *map(at, args))
        if kind is sympy.floor and all(
            map(is_whole, ratio := sympy.fraction(sympy.together(args[0])))
        ):
            return joined(lambda a, b: Enclosure(a.mid // b.mid), *map(at, ratio))
        inner = at(args[0])
        return replace(inner, value=self._function(inner.value, place))

    def _function(self, value: Enclosure, place: Place) -> Any:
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
