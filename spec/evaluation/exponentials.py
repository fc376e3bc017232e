"""Restates logarithms and ratios of exponentials, so that float64 can hold every step."""

from functools import cache

import sympy
from sympy import Expr, S, exp, log

from mlcanon.spec.language.nodes import At, Determinant, Each, Indicator, Max, MaxOver, Named, Node
from mlcanon.spec.language.rewrite import parts, rebuild

_NO_TERM = S(-(2**900))
"""The exponent of a term that a guard rules out."""


class LogDeterminant(Node):
    """The logarithm of a determinant, which may itself be far out of range."""


def _has_exponentials(expression: Expr) -> bool:
    return bool(parts(expression, exp) or parts(expression, Determinant))


def _raised(factor: Expr, exponent: Expr) -> Expr:
    return factor if exponent == 0 else factor * exp(exponent, evaluate=False)


def _term(term: Expr) -> tuple[Expr, Expr, Expr]:
    """Its factor, its exponent, and the exponent that it has where its guards hold."""
    factor, exponent = _split(term)
    guarded = exponent
    for guard in sympy.Mul.make_args(factor):
        if isinstance(guard, Indicator):
            guarded = guard * guarded + (1 - guard) * _NO_TERM
    return factor, exponent, guarded


@cache
def _split(expression: Expr) -> tuple[Expr, Expr]:
    """As f and e in f·exp(e), with the greatest exponent taken out of each sum."""
    args = expression.args
    if not _has_exponentials(expression):
        return expression, S.Zero
    if isinstance(expression, exp):
        return S.One, rescaled(args[0])
    if isinstance(expression, Determinant):
        return S.One, LogDeterminant(rescaled(args[0]))
    if isinstance(expression, Named):
        return _split(args[1])
    if expression.is_Mul:
        factors, exponents = zip(*map(_split, args), strict=True)
        return sympy.Mul(*factors), sympy.Add(*exponents)
    if expression.is_Pow and args[1].is_Rational:
        factor, exponent = _split(args[0])
        return factor ** args[1], exponent * args[1]
    if expression.is_Add:
        terms = list(map(_term, args))
        if any(exponent != 0 for _, exponent, _ in terms):
            top = Named("top", Max(*(guarded for *_, guarded in terms)))
            return sympy.Add(*(_raised(f, e - top) for f, e, _ in terms)), top
    elif isinstance(expression, sympy.Sum):
        factor, exponent, guarded = _term(expression.function)
        if exponent != 0:
            top = MaxOver(guarded, *expression.limits[::-1])
            return sympy.Sum(_raised(factor, exponent - top), *expression.limits), top
    elif isinstance(expression, At):
        return _element(args[0], args[1:])
    return _within(expression), S.Zero


def _element(source: Expr, indices: tuple[Expr, ...]) -> tuple[Expr, Expr]:
    while isinstance(source, Named):
        source = source.args[1]
    if not isinstance(source, Each):
        return rescaled(source)[indices], S.Zero
    factor, exponent = (
        one if one.is_Number else Each(one, *source.limits)[indices]
        for one in _split(source.function)
    )
    return factor, exponent


def _within(expression: Expr) -> Expr:
    if isinstance(expression, log):
        factor, exponent = _split(expression.args[0])
        return log(factor, evaluate=factor == 1) + exponent
    return rebuild(expression, list(map(rescaled, expression.args)))


@cache
def rescaled(expression: Expr) -> Expr:
    """The same value. Exponents cancel before they are raised, as in a stable softmax."""
    if not _has_exponentials(expression):
        return expression
    if expression.is_Mul or expression.is_Pow:
        return _raised(*_split(expression))
    return _within(expression)
