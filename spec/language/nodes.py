"""The expression nodes that the spec adds to sympy's, and the notation that builds them.

A range is written as a bound: `Sum(p[k] ** 2, k < K)` sums over k = 0 … K − 1.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import sympy
from sympy import Expr, Tuple
from sympy.core.symbol import Str

half = sympy.Rational(1, 2)


class Node(Expr):  # type: ignore[misc]
    is_commutative = True
    is_real = True
    is_number = False
    _iterable = False  # sympy would take anything with __getitem__ for a container
    __iter__ = None

    def __new__(cls, *args: Any) -> Expr:
        return Expr.__new__(cls, *(sympy.sympify(arg, strict=True) for arg in args))

    def __getitem__(self, indices: Any) -> Expr:
        return At(self, *(indices if isinstance(indices, tuple) else (indices,)))

    @property
    def shape(self) -> tuple[Expr, ...]:
        return ()


def limits(*ranges: Any) -> list[Expr]:
    """Turn each `i < n` into sympy's (i, 0, n − 1), and keep a triple as it is."""
    return [
        Tuple(bound.lhs, 0, bound.rhs - 1)
        if isinstance(bound, sympy.StrictLessThan)
        else Tuple(*bound)
        for bound in ranges
    ]


class Binder(Node):
    """A node that binds indices, with the `function` and `limits` that sympy's Sum has."""

    def __new__(cls, body: Any, *ranges: Any) -> Expr:
        return super().__new__(cls, body, *limits(*ranges))

    @property
    def function(self) -> Expr:
        return self.args[0]

    @property
    def limits(self) -> tuple[Expr, ...]:
        return tuple(self.args[1:])

    @property
    def free_symbols(self) -> set[Expr]:
        return set(self._free_symbols)

    @cached_property
    def _free_symbols(self) -> set[Expr]:
        """sympy asks again and again while it builds on an expression."""
        inner: set[Expr] = set().union(*(arg.free_symbols for arg in self.args))
        return inner - {limit[0] for limit in self.limits}


class Each(Binder):
    """An array, given by its element: `Each(X[i, j] ** 2, i < n, j < d)`."""

    @property
    def shape(self) -> tuple[Expr, ...]:
        return tuple(high + 1 for _, _, high in self.limits)


class MaxOver(Binder):
    """The greatest value over a range."""


class MinOver(Binder):
    """The least value over a range."""


class Greatest(Node):
    """`Greatest(objective, *over)`: its maximum over these variables. It takes a search."""


class Least(Node):
    """`Least(objective, *over)`: its minimum over these variables. It takes a search."""


class Minimiser(Node):
    """`Minimiser(objective, variable)`: any value at which it is least. It takes a search."""


class ArgMax(Binder):
    """Any index at which the greatest value is reached. It can only be a formula's element."""


class Sign(Node):
    """−1 or +1, and either of them at 0. It can only be a formula's element."""


class At(Node):
    """One element of an array expression."""


class Named(Node):
    """A scalar or an array that prints as a symbol, with its definition beside the formula."""

    def __new__(cls, label: Any, *parts: Any) -> Expr:
        return super().__new__(cls, Str(label) if isinstance(label, str) else label, *parts)

    @property
    def shape(self) -> tuple[Expr, ...]:
        return tuple(getattr(self.args[1], "shape", ()))


class Solution(Named):
    """A named A⁻¹B, given as an array of sums, that must be as accurate as a stable solve makes it.

    Those sums do not count as rounded, so the allowance does not cover an explicit inverse.
    """


class Notation(Named):
    """A value that prints as the further arguments that it was made from, with no definition."""


class Applied(Notation):
    """A formula's value: its id, then a name and an argument for each input that is replaced."""


class Derivative(Notation):
    """A derivative's value, then what was differentiated, and by what."""


class Inverse(Node):
    """The inverse of a square array expression."""

    @property
    def arg(self) -> Expr:
        """sympy's printers go by a class's name, and read this of an Inverse."""
        return self.args[0]

    @property
    def shape(self) -> tuple[Expr, ...]:
        return tuple(self.args[0].shape)


class Eigenvalues(Node):
    """Those of a symmetric array expression, the largest first. It takes a solver."""

    @property
    def shape(self) -> tuple[Expr, ...]:
        return tuple(self.args[0].shape[:1])


class Determinant(Node):
    """The determinant of a square array expression."""


class Indicator(Node):
    """1 where a relation holds. Elsewhere it is 0, even times a factor that is undefined there."""


class XLogY(Node):
    """x·ln y, and 0 where x is 0."""


class Cases(Node):
    """A value for each word of an input: `Cases(loss, squared_error=…, absolute_error=…)`.

    Once the input is replaced by a word, as `Formula.of` does, the node is that word's value.
    """

    def __new__(cls, word: Any, *pairs: Expr, **branches: Any) -> Expr:
        pairs += tuple(Tuple(Str(name), value) for name, value in branches.items())
        if isinstance(word, Str):
            return {name.name: value for name, value in pairs}[word.name]
        return super().__new__(cls, word, *pairs)

    @property
    def word(self) -> Expr:
        return self.args[0]

    @property
    def branches(self) -> dict[str, Expr]:
        return {name.name: value for name, value in self.args[1:]}

    @property
    def shape(self) -> tuple[Expr, ...]:
        first = self.args[1][1]
        return first.shape if isinstance(first, Node) else ()

    def map(self, change: Callable[[Expr], Expr]) -> Expr:
        return Cases(self.word, **{name: change(one) for name, one in self.branches.items()})


class Between(Node):
    """Any value from the first to the second, such as a subgradient at a kink.

    Where one value is needed, it is the one nearest 0. An element of a formula may hold one such
    node, as a term or a factor.
    """


def Is(left: Any, right: Any) -> Expr:
    return Indicator(sympy.Eq(left, right, evaluate=False))


def Sum(body: Any, *ranges: Any) -> Expr:
    return sympy.Sum(body, *limits(*ranges))


def Product(body: Any, *ranges: Any) -> Expr:
    return sympy.Product(body, *limits(*ranges))


# sympy's own constructors spend milliseconds on trying to decide signs, which slows every start.
def Abs(value: Any) -> Expr:
    return sympy.Abs(value, evaluate=False)


def Max(*values: Any) -> Expr:
    return sympy.Max(*values, evaluate=False)


def Min(*values: Any) -> Expr:
    return sympy.Min(*values, evaluate=False)


BINDERS = (Binder, sympy.Sum, sympy.Product)
