"""Terms and factors in the order in which a textbook writes them."""

from dataclasses import dataclass
from functools import cache

import sympy
from sympy import Expr

from mlcanon.spec.language.nodes import BINDERS, At, Cases, Indicator, Named, XLogY
from mlcanon.spec.printing._styles import GREEK


@dataclass(frozen=True)
class Term:
    coefficient: Expr
    factors: tuple[Expr, ...]


def term(expression: Expr) -> Term:
    """A sum of negative terms gives its sign to the coefficient."""
    coefficient, factors = sympy.S.One, []
    for factor in sympy.Mul.make_args(expression):
        if factor.is_Rational:
            coefficient *= factor
        elif isinstance(factor, sympy.Sum) and factor.function.as_coeff_Mul()[0] < 0:
            coefficient = -coefficient
            factors.append(sympy.Sum(-factor.function, *factor.limits))
        else:
            factors.append(factor)
    return Term(coefficient, tuple(sorted(factors, key=_rank)))


def terms(total: Expr) -> list[Term]:
    """What is added comes before what is subtracted, and the short before the long."""
    # 1 + exp(z), but d + 1.
    numbers_lead = any(isinstance(one, sympy.exp) for one in total.args)

    def place(one: Term) -> tuple[bool, bool, int]:
        trails = not one.factors and not numbers_lead
        return bool(one.coefficient < 0), trails, sum(map(_length, one.factors))

    return sorted(map(term, total.args), key=place)


def name_of(expression: Expr) -> str:
    """The name of a symbol, of an element or of a power of either. Nothing else has one."""
    if isinstance(expression, sympy.Indexed | sympy.Pow | At | Named):
        return name_of(expression.args[0])
    return str(getattr(expression, "name", ""))


@cache
def _length(expression: Expr) -> int:
    if name_of(expression) and not expression.is_Pow:
        return 1
    return 1 + sum(map(_length, expression.args))


_LATE = (sympy.Add, (sympy.Function, sympy.Max, sympy.Min, XLogY), Indicator, BINDERS, Cases)


def _rank(factor: Expr) -> tuple[int, int, bool, str]:
    base = factor.base if factor.is_Pow else factor
    kind = next((place for place, kinds in enumerate(_LATE, 1) if isinstance(base, kinds)), 0)
    indices = len(base.args) - 1 if isinstance(base, sympy.Indexed | At) else 0
    name = name_of(base)
    return kind, indices, name not in GREEK, "" if name == "n" else name  # O(nd), not O(dn)


def over_and_under(product: Term) -> tuple[Term, Term]:
    """The numerator and the denominator of its absolute value, with one root in the second."""
    over, under, roots = [], [], []
    top, bottom = abs(product.coefficient.p), product.coefficient.q
    has_root = any(one.is_Pow and one.exp == -sympy.S.Half for one in product.factors)
    for factor in product.factors:
        base, exponent = factor.args if factor.is_Pow else (factor, sympy.S.One)
        if exponent == -sympy.S.Half:
            roots.append(base)
        elif has_root and exponent == sympy.S.Half and base.is_Integer and bottom % base == 0:
            roots.append(base)  # sympy writes 1/√2 as √2/2
            bottom //= int(base)
        elif exponent.is_Rational and exponent < 0:
            under.append(base if exponent == -1 else sympy.Pow(base, -exponent, evaluate=False))
        else:
            over.append(factor)
    if roots:
        under.append(sympy.Pow(sympy.Mul(*roots, evaluate=False), sympy.S.Half, evaluate=False))
    return Term(sympy.Integer(top), tuple(over)), Term(sympy.Integer(bottom), tuple(under))
