"""Rewriting of expressions that respects bound indices."""

from collections import Counter
from collections.abc import Mapping
from functools import cache, partial
from itertools import count

import sympy
from sympy import Expr
from sympy.core.relational import Relational

from mlcanon.spec.language import nodes
from mlcanon.spec.language.nodes import BINDERS, Abs, At, Each, Max, MaxOver, MinOver, Named
from mlcanon.spec.language.symbols import index


@cache
def free(expression: Expr) -> frozenset[Expr]:
    """The free scalars, sizes, indices and array bases."""
    if isinstance(expression, sympy.Symbol | sympy.IndexedBase):
        return frozenset([expression])
    inner: frozenset[Expr] = frozenset().union(*map(free, expression.args))
    if isinstance(expression, BINDERS):
        return inner - {limit[0] for limit in expression.limits}
    return inner


@cache
def parts(expression: Expr, kind: type) -> frozenset[Expr]:
    """The subexpressions of one kind."""
    inner: frozenset[Expr] = frozenset().union(*(parts(arg, kind) for arg in expression.args))
    return inner | {expression} if isinstance(expression, kind) else inner


def named(expression: Expr, label: str) -> Expr:
    """The one part that is `Named` so."""
    (found,) = (one for one in parts(expression, Named) if one.args[0].name == label)
    return found


@cache
def element(array: Expr, *positions: Expr) -> Expr:
    """Always the same object, since sympy is slow to find two that are built alike equal."""
    return array[positions]


def rebuild(expression: Expr, args: list[Expr]) -> Expr:
    if isinstance(expression, sympy.Abs | sympy.Max | sympy.Min | Relational):
        return expression.func(*args, evaluate=False)
    return expression.func(*args)


def substitute(expression: Expr, replacements: Mapping[Expr, Expr]) -> Expr:
    """Replace free symbols all at once, renaming any bound index that would capture one.

    An array base may be replaced by another base or by an array expression.
    """
    live = {old: new for old, new in replacements.items() if old in free(expression)}
    if not live:
        return expression
    if expression in live:
        return live[expression]
    if isinstance(expression, sympy.Indexed):
        base = live.get(expression.base, expression.base)
        return element(base, *(substitute(position, live) for position in expression.indices))
    if isinstance(expression, BINDERS):
        incoming = frozenset().union(*map(free, live.values()))
        bound = [limit[0] for limit in expression.limits]
        taken = {str(symbol) for symbol in (*incoming, *free(expression), *bound)}
        for symbol in bound:
            if symbol in incoming:
                name = next(f"{symbol}{k}" for k in count(1) if f"{symbol}{k}" not in taken)
                taken.add(name)
                live[symbol] = index(name)
    return rebuild(expression, [substitute(arg, live) for arg in expression.args])


def with_known(expression: Expr, **known: Expr) -> Expr:
    """The expression with other values in place of the `Named` parts that have these labels."""
    if not parts(expression, Named):
        return expression
    if isinstance(expression, Named) and expression.args[0].name in known:
        return known[expression.args[0].name]
    args = [with_known(arg, **known) for arg in expression.args]
    if isinstance(expression, At) and args[0] in known.values() and isinstance(args[0], Each):
        axes = (limit[0] for limit in args[0].limits)  # read in place, which saves a table
        return substitute(args[0].function, dict(zip(axes, args[1:], strict=True)))
    return rebuild(expression, args)


@cache
def at_end(expression: Expr, end: int) -> Expr:
    """The expression with each `Between` at its first end, 0, or at its second, 1.

    The two results bound every element, in either order. Raises TypeError where they might not.
    """
    if isinstance(expression, nodes.Between):
        return expression.args[end]
    if not parts(expression, nodes.Between):
        return expression
    if isinstance(expression, nodes.Cases):
        return expression.map(lambda branch: at_end(branch, end))
    holders = [arg for arg in expression.args if parts(arg, nodes.Between)]
    if len(holders) > 1 or not isinstance(expression, sympy.Add | sympy.Mul | Each | At | Named):
        raise TypeError(f"an element can hold one interval, as a term or a factor: {expression}")
    return rebuild(expression, [at_end(arg, end) for arg in expression.args])


def _without_indices(expression: Expr) -> object:
    if isinstance(expression, At | sympy.Indexed):
        return expression.args[0]
    if isinstance(expression, sympy.Add | sympy.Mul):
        return expression.func, frozenset(map(_without_indices, expression.args))
    return expression


@cache
def largest_term(expression: Expr, *, whole_squares: bool = False) -> Expr:
    """The size of the largest term when sums are multiplied out: the scale of what cancels.

    With `whole_squares`, a square is not multiplied out, and nor is a product such as eⱼ·eᵤ.
    """
    of = partial(largest_term, whole_squares=whole_squares)
    if isinstance(expression, nodes.Cases):
        return expression.map(of)
    if isinstance(expression, sympy.Add | sympy.Max | sympy.Min | nodes.Between):
        return Max(*map(of, expression.args))
    if isinstance(expression, MinOver) and of(body := expression.function) != largest_term(body):
        return MinOver(of(body), *expression.limits)  # the larger squares are no terms of the least
    if isinstance(expression, sympy.Sum | MaxOver | MinOver):
        return MaxOver(of(expression.function), *expression.limits)
    if isinstance(expression, Each):
        return Each(of(expression.function), *expression.limits)
    if isinstance(expression, Named | sympy.Abs):
        return of(expression.args[-1])
    if isinstance(expression, sympy.Mul):
        kinds = Counter(map(_without_indices, expression.args if whole_squares else ()))
        paired = {one for one in expression.args if kinds[_without_indices(one)] == 2}
        return sympy.Mul(*(Abs(one) if one in paired else of(one) for one in expression.args))
    if isinstance(expression, sympy.Pow) and expression.exp.is_positive:
        whole = whole_squares and expression.exp == 2
        return expression if whole else of(expression.base) ** expression.exp
    if isinstance(expression, nodes.XLogY):  # ln y is 0 at 1, where it cancels as y − 1 does
        return Max(Abs(expression.args[0]), Abs(expression))
    if isinstance(expression, At):
        source = of(expression.args[0])
        return At(source, *expression.args[1:]) if isinstance(source, Each) else Abs(expression)
    if isinstance(expression, nodes.Indicator | nodes.Inverse):
        return expression
    return abs(expression) if expression.is_Rational else Abs(expression)
