"""A name of its own for everything in an expression. A prime tells namesakes apart."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count

import sympy
from sympy import Expr

from mlcanon.spec.language.nodes import BINDERS, Named, Notation
from mlcanon.spec.language.rewrite import free, parts

Name = tuple[str, int]
"""With its number of primes."""


def _form(expression: Expr, bound: tuple[Expr, ...]) -> Hashable:
    """The same for expressions that differ only in the names of their indices."""
    if expression in bound:
        return len(bound) - bound[::-1].index(expression)
    if isinstance(expression, BINDERS):
        bound += tuple(limit[0] for limit in expression.limits)
    args = expression.args
    written = (args[0], *args[2:]) if isinstance(expression, Notation) else args
    inner = tuple(_form(arg, bound) for arg in written)
    if not inner:
        return (expression,)  # in a tuple, or the number 1 would equal an index's depth
    is_unordered = isinstance(expression, sympy.Add | sympy.Mul)
    return type(expression).__name__, frozenset(inner) if is_unordered else inner


def _unused(stem: str, taken: set[Name]) -> Name:
    return next((stem, primes) for primes in count() if (stem, primes) not in taken)


class Names:
    def __init__(self, whole: Expr) -> None:
        self._inputs = free(whole)
        self._given = {(symbol.name, 0) for symbol in self._inputs}
        self._reserved = self._given | {(one.args[0].name, 0) for one in parts(whole, Named)}
        self._labels: dict[Hashable, Name] = {}
        self._scope: list[tuple[Expr, Name]] = []
        self.defined: list[Expr] = []
        """The named values, in the order in which they are met."""

    def of(self, symbol: Expr) -> Name:
        return dict(self._scope).get(symbol, (symbol.name, 0))

    def outer_indices(self, named: Expr) -> list[Expr]:
        """Those that a named value depends on, which its symbol must carry."""
        return sorted(free(named) - self._inputs, key=str)

    def label(self, named: Expr) -> Name:
        form = _form(named, tuple(self.outer_indices(named)))
        if form not in self._labels:
            self._labels[form] = _unused(named.args[0].name, {*self._given, *self._labels.values()})
            self.defined.append(named)
        return self._labels[form]

    @contextmanager
    def binding(self, indices: Sequence[Expr]) -> Iterator[None]:
        depth = len(self._scope)
        for index in indices:
            taken = self._reserved | {name for _, name in self._scope}
            self._scope.append((index, _unused(index.name.rstrip("0123456789"), taken)))
        yield
        del self._scope[depth:]
