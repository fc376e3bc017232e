"""The nodes of unfolded expressions, and their indices.

They are inert, so that sympy rewrites nothing in them by rules of its own. An index carries its
range, which is never empty, so an expression means the same wherever it stands.
"""

from collections.abc import Iterable, Iterator
from functools import cache, cmp_to_key
from itertools import count

import sympy
from sympy import Expr

from mlcanon.spec.language.nodes import Binder, Node
from mlcanon.spec.language.rewrite import free, substitute
from mlcanon.spec.language.symbols import index


class Group(Node):
    """Brackets that keep a named value in one piece, so that a fact about it is recognised."""


class Total(Binder):
    """A sum."""


class Greatest(Binder):
    """The greatest value over one range."""


class Larger(Node):
    """The greater of two values."""


class Modulus(Node):
    """An absolute value."""


class Power(Node):
    """A base to an exponent."""


class Root(Node):
    """The root of a whole order, of a value that is not negative."""


class Exp(Node):
    """The exponential."""


class Log(Node):
    """The logarithm of a positive value."""


class Tanh(Node):
    """The hyperbolic tangent."""


class XLogX(Node):
    """x·ln x for x ≥ 0, and 0 at 0."""


class IsZero(Node):
    """1 where the value is 0, and otherwise 0."""


class IsPositive(Node):
    """1 where the value is positive, and otherwise 0."""


in_order = cmp_to_key(sympy.Basic.compare)
LENGTHS: dict[Expr, Expr] = {}


@cache
def ranged(name: str, length: Expr) -> Expr:
    """The index of this name that runs over 0 … length − 1."""
    symbol = index(f"{name}⟨{length}⟩")
    LENGTHS[symbol] = length
    return symbol


def indices_in(expression: Expr) -> frozenset[Expr]:
    return frozenset(symbol for symbol in free(expression) if symbol in LENGTHS)


def fresh(lengths: Iterable[Expr], taken: Iterable[Expr], stem: str = "·") -> list[Expr]:
    """For each length, the first index of the stem that is still unused."""
    used, chosen = set(taken), []
    for length in lengths:
        names: Iterator[Expr] = (ranged(f"{stem}{number}", length) for number in count())
        chosen.append(next(name for name in names if name not in used))
        used.add(chosen[-1])
    return chosen


def bound(kind: type[Binder], body: Expr, indices: Iterable[Expr]) -> Expr:
    return kind(body, *((symbol, 0, LENGTHS[symbol] - 1) for symbol in indices))


def renamed(expression: Expr, old: Iterable[Expr], new: Iterable[Expr]) -> Expr:
    """Put values in the place of free indices, all at once."""
    return _renamed(expression, frozenset((a, b) for a, b in zip(old, new, strict=True) if a != b))


@cache
def _renamed(expression: Expr, pairs: frozenset[tuple[Expr, Expr]]) -> Expr:
    # Normal forms share most of their factors, so each is looked up by itself.
    if expression.is_Add or expression.is_Mul:
        parts = ((a, frozenset(p for p in pairs if p[0] in free(a))) for a in expression.args)
        return expression.func(*(_renamed(part, own) if own else part for part, own in parts))
    return substitute(expression, dict(pairs))


def opened(binder: Expr, taken: Iterable[Expr] = ()) -> tuple[Expr, list[Expr]]:
    """A binder's body, and the fresh indices that now stand in it."""
    indices = fresh((high + 1 for _, _, high in binder.limits), {*taken, *free(binder)})
    return renamed(binder.function, (limit[0] for limit in binder.limits), indices), indices


@cache
def _height(expression: Expr) -> int:
    return max(map(_height, expression.args), default=0) + isinstance(expression, Binder)


def canonical(body: Expr, indices: list[Expr]) -> list[Expr]:
    """Names to bind the indices by. They follow from how deeply the body's own binders nest."""
    others = free(body) - set(indices)
    return fresh((LENGTHS[symbol] for symbol in indices), others, f"{_height(body)}·")
