"""Derivatives by a scalar or by an array's element. sympy's `diff` misses some and calls them 0."""

from functools import cache
from itertools import count, islice
from typing import Any

import sympy
from sympy import Add, Expr, Mul, S

from mlcanon.spec.language import nodes
from mlcanon.spec.language.nodes import Indicator, Is
from mlcanon.spec.language.rewrite import free, substitute
from mlcanon.spec.language.symbols import index
from mlcanon.spec.proving.claims import Malformed


def derivative(expression: Expr, by: Any, *, away_from_kinks: bool = False) -> Expr:
    """∂expression/∂by, where `by` is such as `b` or `X[r, u]`, and all else is held fixed.

    An absolute value, or the greater of two values, is refused without `away_from_kinks`. With it,
    the result is the derivative wherever no such value is at its kink.
    """
    by = sympy.sympify(by, strict=True)
    variable, positions = (by.base, by.indices) if by.is_Indexed else (by, ())
    # No binder uses these names, and `substitute` then renames any that would capture a position.
    slots = [index(f"slot{axis}") for axis in range(len(positions))]

    @cache
    def of(part: Expr) -> Expr:
        args = part.args
        if variable not in free(part):
            return S.Zero
        if part == variable and not slots:
            return S.One
        if part.is_Indexed and not any(variable in free(position) for position in part.indices):
            return Mul(*(Is(*pair) for pair in zip(part.indices, slots, strict=True)))
        if isinstance(part, nodes.At) and not any(variable in free(arg) for arg in args[1:]):
            return nodes.At(of(args[0]), *args[1:])
        if isinstance(part, nodes.Named):
            return nodes.Named(f"{args[0].name}'", of(args[1]))
        if isinstance(part, sympy.Sum | nodes.Each):
            return part.func(of(part.function), *part.limits)
        if isinstance(part, nodes.Inverse):
            return _of_inverse(part, of(args[0]))
        if part.is_Add:
            return Add(*map(of, args))
        if part.is_Mul:
            return Add(*(Mul(*args[:at], of(arg), *args[at + 1 :]) for at, arg in enumerate(args)))
        if isinstance(part, sympy.Pow) and variable not in free(part.exp):
            return part.exp * part.base ** (part.exp - 1) * of(part.base)
        if isinstance(part, sympy.exp | sympy.log | sympy.tanh):
            return part.fdiff() * of(args[0])
        if isinstance(part, nodes.XLogY):
            return of(args[0]) * sympy.log(args[1]) + args[0] * of(args[1]) / args[1]
        if away_from_kinks and isinstance(part, sympy.Abs):
            return (2 * _above(args[0], S.Zero) - 1) * of(args[0])
        if away_from_kinks and isinstance(part, sympy.Max | sympy.Min) and len(args) == 2:
            first, second = sorted(args, key=lambda arg: variable not in free(arg))
            wins = _above(first, second) if isinstance(part, sympy.Max) else _above(second, first)
            return wins * of(first) + (1 - wins) * of(second)
        raise Malformed(f"there is no rule for the derivative of {type(part).__name__} by {by}")

    value = substitute(of(expression), dict(zip(slots, positions, strict=True)))
    return nodes.Derivative("slope", value, expression, by)


def _of_inverse(inverse: Expr, change: Expr) -> Expr:
    """−M⁻¹·M′·M⁻¹, in indices that are free in neither."""
    taken = free(inverse) | free(change)
    names = (index(f"side{number}") for number in count())
    a, b, c, d = islice((name for name in names if name not in taken), 4)
    order = inverse.shape[0]
    element = nodes.Sum(inverse[a, b] * change[b, c] * inverse[c, d], b < order, c < order)
    return nodes.Each(-element, a < order, d < order)


def _above(left: Expr, right: Expr) -> Expr:
    return Indicator(sympy.Gt(left, right, evaluate=False))
