"""Turns the spec's nodes into the prover's, and refuses what may be undefined.

Every divisor, root, logarithm, inverse and index is checked for all values of the indices. The
one exception is a factor beside an indicator that is known to be 0.
"""

from collections.abc import Iterator, Mapping
from functools import reduce
from itertools import product as combinations

import sympy
from sympy import Add, Expr, Mul, S

from mlcanon.spec.evaluation.codegen import is_whole
from mlcanon.spec.language import nodes
from mlcanon.spec.language.rewrite import element, free
from mlcanon.spec.language.symbols import EXTENTS
from mlcanon.spec.proving import atoms
from mlcanon.spec.proving.atoms import Group, bound, fresh, indices_in
from mlcanon.spec.proving.claims import Malformed
from mlcanon.spec.proving.signs import Reasoner
from mlcanon.spec.proving.statements import NONNEGATIVE, NONZERO, POSITIVE, WORDS, Signs

Scope = Mapping[Expr, Expr]
"""What each index of the spec stands for."""
Guards = frozenset[Expr]
"""Indicators that multiply the expression, so that inside it they count as 1."""

_FUNCTIONS = {sympy.exp: atoms.Exp, sympy.tanh: atoms.Tanh, sympy.Abs: atoms.Modulus}
_SIDES = {sympy.Max: 1, nodes.MaxOver: 1, sympy.Min: -1, nodes.MinOver: -1}


def _taken(scope: Scope, guards: Guards = frozenset()) -> set[Expr]:
    return {symbol for value in (*scope.values(), *guards) for symbol in free(value)}


class Unfolder:
    def __init__(self, reasoner: Reasoner) -> None:
        self.reasoner, self._normal = reasoner, reasoner.normal
        self._done: dict[object, Expr] = {}

    def __call__(self, expression: Expr, scope: Scope, guards: Guards = frozenset()) -> Expr:
        scope = {symbol: scope[symbol] for symbol in free(expression) if symbol in scope}
        key = (expression, frozenset(scope.items()), guards)
        if key not in self._done:
            self._done[key] = self._unfold(expression, scope, guards)
        return self._done[key]

    def length(self, limit: Expr, scope: Scope) -> Expr:
        """How many values a range holds."""
        length = self._normal(self(limit[2] - limit[1] + 1, scope))
        if indices_in(length) or not is_whole(length) or not is_whole(limit[1]):
            raise Malformed(f"the range of {limit[0]} is not fixed by the sizes alone")
        self._require(length, POSITIVE, f"the number of values of {limit[0]}")
        return length

    def cases(self, limits: tuple[Expr, ...], scope: Scope) -> Iterator[Scope]:
        """The scopes that cover some ranges: a range of a constant length is spelled out."""
        symbols, lengths = [limit[0] for limit in limits], [self.length(li, scope) for li in limits]
        if len({*symbols, *scope}) < len(symbols) + len(scope) or any(li[1] != 0 for li in limits):
            raise Malformed(f"the indices {symbols} must be new, and start at 0")
        options = [
            [*map(S, range(length))] if length.is_Integer else [symbol]
            for length, symbol in zip(lengths, fresh(lengths, _taken(scope)), strict=True)
        ]
        for choice in combinations(*options):
            yield {**scope, **dict(zip(symbols, choice, strict=True))}

    def _require(self, value: Expr, signs: Signs, what: object) -> Expr:
        if not self.reasoner.sign(value) <= signs:
            raise Malformed(f"nothing shows that {str(what)[:200]} is {WORDS[signs]}")
        return value

    def _unfold(self, expression: Expr, scope: Scope, guards: Guards) -> Expr:
        kind, args = expression.func, expression.args

        def inner(part: Expr) -> Expr:
            return self(part, scope, guards)

        if expression.is_Rational or expression == sympy.pi:
            return expression
        if expression == sympy.E:
            return atoms.Exp(1)
        if isinstance(expression, sympy.Symbol):
            return self._symbol(expression, scope)
        if isinstance(expression, sympy.Indexed | nodes.At):
            return self._element(args[0], [*map(inner, args[1:])], scope, guards)
        if isinstance(expression, nodes.Named):
            return Group(inner(args[1]))
        if kind is Add:
            return Add(*map(inner, args))
        if kind is Mul:
            return self._product(args, scope, guards)
        if kind is sympy.Pow:
            return self._power(expression, *map(inner, args))
        if kind in _FUNCTIONS:
            return _FUNCTIONS[kind](inner(args[0]))
        if kind is sympy.log:
            return atoms.Log(self._require(inner(args[0]), POSITIVE, args[0]))
        if kind is nodes.XLogY:
            x, y = map(inner, args)
            if self._normal(x) == self._normal(y):
                return atoms.XLogX(self._require(x, NONNEGATIVE, args[0]))
            return x * atoms.Log(self._require(y, POSITIVE, args[1]))
        if kind is nodes.Indicator:
            indicator = self._indicator(args[0], scope, guards)
            return S.One if self._normal(indicator) in guards else indicator
        if kind in (sympy.Max, sympy.Min):
            return _SIDES[kind] * reduce(atoms.Larger, (_SIDES[kind] * inner(a) for a in args))
        if kind in (sympy.Sum, nodes.MaxOver, nodes.MinOver):
            return self._fold(expression, len(expression.limits), scope, guards)
        if kind is nodes.Determinant:
            return nodes.Determinant(self._matrix(args[0], scope, guards))
        raise Malformed(f"the prover does not take {type(expression).__name__} here")

    def _symbol(self, symbol: Expr, scope: Scope) -> Expr:
        if symbol in scope:
            return scope[symbol]
        is_size = symbol.name in EXTENTS and symbol.is_positive
        if not is_size and self.reasoner.arrays.shapes.get(symbol) != ():
            raise Malformed(f"{symbol} is neither given nor an index with a range")
        return symbol

    def _product(self, factors: tuple[Expr, ...], scope: Scope, guards: Guards) -> Expr:
        own = [self(part, scope, guards) for part in factors if isinstance(part, nodes.Indicator)]
        guards |= {*map(self._normal, own)}
        if S.Zero in guards:
            return S.Zero
        rest = (part for part in factors if not isinstance(part, nodes.Indicator))
        return Mul(*own, *(self(part, scope, guards - {S.One}) for part in rest))

    def _power(self, original: Expr, base: Expr, exponent: Expr) -> Expr:
        whole = is_whole(self._normal(exponent))
        if self.reasoner.sign(exponent) <= POSITIVE:
            if not whole:
                self._require(base, NONNEGATIVE, original.base)
        else:
            self._require(base, NONZERO if whole else POSITIVE, original.base)
        return atoms.Power(base, self._normal(exponent))

    def _indicator(self, relation: Expr, scope: Scope, guards: Guards) -> Expr:
        if relation in (sympy.true, sympy.false):
            return S(int(bool(relation)))
        gap = self(relation.lhs, scope, guards) - self(relation.rhs, scope, guards)
        return {
            "==": atoms.IsZero(gap),
            "!=": Group(1 - atoms.IsZero(gap)),
            ">": atoms.IsPositive(gap),
            "<": atoms.IsPositive(-gap),
            ">=": Group(1 - atoms.IsPositive(-gap)),
            "<=": Group(1 - atoms.IsPositive(gap)),
        }[relation.rel_op]

    def _fold(self, binder: Expr, left: int, scope: Scope, guards: Guards) -> Expr:
        """Unfold a binder's first `left` ranges.

        A length such as m + n + 1 is taken in its parts: in alphabetical order, the number last.
        """
        if not left:
            return self(binder.function, scope, guards)
        limit, side = binder.limits[left - 1], _SIDES.get(binder.func)
        length, start = self.length(limit, scope), self(limit[1], scope)
        parts = Add.make_args(length)
        if not all(self.reasoner.sign(part) <= POSITIVE for part in parts):
            parts = (length,)
        pieces = []
        for part in sorted(parts, key=lambda part: (part.is_Integer, str(part))):
            spelled = part.is_Integer
            for offset in range(part) if spelled else fresh([part], _taken(scope, guards)):
                body = self._fold(binder, left - 1, {**scope, limit[0]: start + offset}, guards)
                body, kind = (side * body, atoms.Greatest) if side else (body, atoms.Total)
                pieces.append(body if spelled else bound(kind, body, [offset]))
            start += part
        return side * reduce(atoms.Larger, pieces) if side else Group(Add(*pieces))

    def _element(self, array: Expr, positions: list[Expr], scope: Scope, guards: Guards) -> Expr:
        while isinstance(array, nodes.Named):
            array = array.args[1]
        is_input = isinstance(array, sympy.IndexedBase)
        shape = self.reasoner.arrays.shapes.get(array) if is_input else array.shape
        if shape is None or len(shape) != len(positions):
            raise Malformed(f"{array} is not given as an array with {len(positions)} indices")
        positions = [*map(self._normal, positions)]
        for axis, (position, length) in enumerate(zip(positions, shape, strict=True)):
            if not self._normal.within(position, self._normal(self(length, scope))):
                raise Malformed(f"nothing shows that the index {position} is below {length}")
            if position.is_Indexed and self.reasoner.arrays.length(position) == 2:
                before, after = positions[:axis], positions[axis + 1 :]
                at = [self._element(array, [*before, S(k), *after], scope, guards) for k in (0, 1)]
                return Group((1 - position) * at[0] + position * at[1])
        if is_input:
            return element(array, *positions)
        if isinstance(array, nodes.Inverse):
            matrix = self._matrix(array.args[0], scope, guards)
            self._require(nodes.Determinant(matrix), NONZERO, "an inverted matrix's determinant")
            return nodes.At(nodes.Inverse(matrix), *positions)
        axes = dict(zip((limit[0] for limit in array.limits), positions, strict=True))
        return Group(self(array.function, {**scope, **axes}, guards))

    def _matrix(self, array: Expr, scope: Scope, guards: Guards) -> Expr:
        lengths = [self.length(("an axis", S.Zero, axis - 1), scope) for axis in array.shape]
        if len(lengths) != 2 or lengths[0] != lengths[1]:
            raise Malformed(f"an array of shape {array.shape} is not a square matrix")
        indices = fresh(lengths, _taken(scope, guards))
        return bound(nodes.Each, self._element(array, indices, scope, guards), indices)
