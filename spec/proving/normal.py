"""The normal form of an unfolded expression. Equal forms mean equal values, for all sizes.

Products are multiplied out, and a sum over an index is taken term by term. What does not depend on
the index comes out of it, inner sums that do are merged with it, Kronecker deltas are resolved,
and the bound indices get the names under which the summand comes first in a fixed order.
"""

from collections.abc import Callable
from itertools import permutations
from itertools import product as combinations
from typing import Any

from sympy import Add, Expr, Rational, S, factorrat

from mlcanon.spec.evaluation.codegen import is_whole
from mlcanon.spec.language.nodes import At, Determinant, Each, Inverse
from mlcanon.spec.language.rewrite import element, free
from mlcanon.spec.proving import atoms
from mlcanon.spec.proving.atoms import LENGTHS, bound, canonical, in_order, opened, renamed
from mlcanon.spec.proving.polynomials import Arrays, Polynomials, factors, product
from mlcanon.spec.proving.statements import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Signs,
)


class Normaliser(Polynomials):
    def __init__(self, arrays: Arrays, sign: Callable[[Expr], Signs]) -> None:
        super().__init__(arrays)
        self.sign = sign
        self._forms: dict[Expr, Expr] = {}
        self._inverses: dict[Expr, tuple[Expr, Expr, bool]] = {}
        self.memos: list[dict[Expr, Any]] = [self._forms, self._inverses]
        self._functions: dict[type, Callable[..., Expr]] = {
            atoms.Group: lambda value: value,
            atoms.Larger: lambda a, b: (a + b + self._modulus(a - b)) / 2,
            atoms.Modulus: self._modulus,
            atoms.Power: self._raised,
            atoms.Root: lambda value, order: self._raised(value, 1 / order),
            atoms.Exp: self._exp,
            atoms.Log: self._log,
            atoms.Tanh: atoms.Tanh,
            atoms.XLogX: self._xlogx,
            atoms.IsZero: self._is_zero,
            atoms.IsPositive: self._is_positive,
        }

    def __call__(self, expression: Expr) -> Expr:
        if expression not in self._forms:
            form = self._forms[expression] = self._form(expression)
            self._forms.setdefault(form, form)
        return self._forms[expression]

    def within(self, position: Expr, length: Expr) -> bool:
        """Whether a normal form is one of 0 … length − 1."""
        return (
            is_whole(position)
            and self.sign(position) <= NONNEGATIVE
            and self.sign(length - position) <= POSITIVE
        )

    def _form(self, expression: Expr) -> Expr:
        args = expression.args
        if expression.is_Indexed:
            positions = [*map(self, expression.indices)]
            if expression.base in self.arrays.symmetric:
                positions.sort(key=in_order)
            return element(expression.base, *positions)
        if not args:
            return expression
        if expression.is_Add:
            return Add(*map(self, args))
        if expression.is_Mul:
            return self.times(*map(self, args))
        if expression.is_Pow:
            return self._raised(self(args[0]), args[1])
        if isinstance(expression, atoms.Total | atoms.Greatest):
            body, indices = opened(expression)
            fold = self._total if isinstance(expression, atoms.Total) else self._greatest
            return fold(self(body), indices)
        if isinstance(expression, Determinant):
            return Determinant(bound(Each, *self._matrix(args[0])))
        if isinstance(expression, At):
            if args[0] not in self._inverses:
                self._inverses[args[0]] = self._scaled_inverse(args[0].args[0])
            scale, inverse, symmetric = self._inverses[args[0]]
            positions = [*map(self, args[1:])]
            if symmetric:
                positions.sort(key=in_order)
            return self.times(scale, At(inverse, *positions))
        return self._functions[type(expression)](*map(self, args))

    # Sums, maxima and matrices

    def _total(self, body: Expr, indices: list[Expr]) -> Expr:
        for symbol in indices:
            body = Add(*(self._term_total(term, symbol) for term in Add.make_args(body)))
        return body

    def _term_total(self, term: Expr, symbol: Expr) -> Expr:
        coefficient, powers = factors(term)
        outside = {atom: power for atom, power in powers.items() if symbol not in free(atom)}
        if len(outside) == len(powers):
            return self.times(term, LENGTHS[symbol])
        summand, indices = S.One, [symbol]
        for atom in sorted(powers.keys() - outside.keys(), key=in_order):
            if isinstance(atom, atoms.Total) and powers[atom] > 0:
                for _ in range(powers[atom]):
                    body, more = opened(atom, {*free(term), *indices})
                    summand, indices = summand * body, indices + more
            else:
                summand *= atom ** powers[atom]
        return self.times(self.term(coefficient, outside), self._joint_total(summand, indices))

    def _joint_total(self, summand: Expr, indices: list[Expr]) -> Expr:
        deltas = (atom for atom in factors(summand)[1] if isinstance(atom, atoms.IsZero))
        for delta, symbol in combinations(deltas, indices):
            slope = delta.args[0].as_coefficients_dict().get(symbol)
            position = symbol - delta.args[0] / slope if slope else symbol
            if symbol not in free(position) and self.within(position, LENGTHS[symbol]):
                others = [other for other in indices if other != symbol]
                return self._total(self(renamed(summand, [symbol], [position])), others)
        indices = sorted(indices, key=lambda symbol: in_order(LENGTHS[symbol]))
        names, lengths = canonical(summand, indices), [LENGTHS[symbol] for symbol in indices]
        spellings = (
            self(renamed(summand, order, names))
            for order in permutations(indices)
            if [LENGTHS[symbol] for symbol in order] == lengths
        )
        first = min(spellings, key=lambda spelling: in_order(spelling.as_coeff_Mul()[1]))
        terms = (term.as_coeff_Mul() for term in Add.make_args(first))
        return Add(*(number * bound(atoms.Total, rest, names) for number, rest in terms))

    def _greatest(self, body: Expr, indices: list[Expr]) -> Expr:
        constant = Add(*(term for term in Add.make_args(body) if free(term).isdisjoint(indices)))
        if body == constant:
            return body
        scales, rest = self._positive_factors(body - constant, frozenset(indices))
        names = canonical(rest, indices)
        rest = self(renamed(rest, indices, names))
        scale = (self.power(base, power) for base, power in scales)
        return constant + self.times(bound(atoms.Greatest, rest, names), *scale)

    def _matrix(self, each: Expr) -> tuple[Expr, list[Expr]]:
        body, indices = opened(each)
        names = canonical(self(body), indices)
        return self(renamed(self(body), indices, names)), names

    def _scaled_inverse(self, each: Expr) -> tuple[Expr, Expr, bool]:
        """(cA)⁻¹ as 1/c and A⁻¹, and whether A is symmetric, as A⁻¹ then is."""
        body, (row, column) = self._matrix(each)
        number, common, rest = self.content(body, frozenset([row, column]))
        symmetric = self.vanishes(rest - self(renamed(rest, [row, column], [column, row])))
        scale = self.power(number * product(common), -1)
        return scale, Inverse(bound(Each, rest, [row, column])), symmetric

    # Functions of normal forms

    def _positive_factors(
        self, value: Expr, indices: frozenset[Expr] = frozenset()
    ) -> tuple[list[tuple[Expr, int]], Expr]:
        """A value other than 0 as powers of positive bases, free of `indices`, and the rest."""
        number, common, rest = self.content(value, indices)
        scales = [(S(prime), power) for prime, power in factorrat(abs(number)).items()]
        rest *= number / abs(number)
        for atom, power in common.items():
            if self.sign(atom) == POSITIVE:
                scales.append((atom, power))
            elif self.sign(atom) == NEGATIVE:
                scales.append((-atom, power))
                rest *= S.NegativeOne**power
            else:
                rest = self.times(rest, atom**power)
        return scales, rest

    def _raised(self, base: Expr, exponent: Expr) -> Expr:
        if exponent.is_Integer:
            return self.power(base, int(exponent))
        if not exponent.is_Rational:
            return atoms.Power(base, exponent)
        if base == 0:
            return base
        scales, rest = self._positive_factors(base)
        scales += [] if rest == 1 else [(rest, 1)]
        roots = ({atoms.Root(part, exponent.q): power * exponent.p} for part, power in scales)
        return self.term(S.One, *roots)

    def _modulus(self, value: Expr) -> Expr:
        if (signs := self.sign(value)) <= NONNEGATIVE or signs <= NONPOSITIVE:
            return value if signs <= NONNEGATIVE else -value
        number, common, rest = self.content(value)
        if rest == value or common == {value: 1}:
            return S.One if self.arrays.is_sign(value) else atoms.Modulus(value)
        parts = (self.power(self._modulus(atom), power) for atom, power in common.items())
        return self.times(abs(number), self._modulus(rest), *parts)

    def _exp(self, value: Expr) -> Expr:
        parts = []
        for term in Add.make_args(value):
            number, rest = term.as_coeff_Mul()
            base = rest.args[0] if isinstance(rest, atoms.Log) else atoms.Exp(rest)
            parts.append(self._raised(base, number))
        return self.times(*parts)

    def _log(self, value: Expr) -> Expr:
        scales, rest = self._positive_factors(value)
        total = S.Zero if rest == 1 else atoms.Log(rest)
        for base, power in scales:
            if isinstance(base, atoms.Root):
                total += Rational(power, base.args[1]) * self._log(base.args[0])
            else:
                total += power * (base.args[0] if isinstance(base, atoms.Exp) else atoms.Log(base))
        return total

    def _xlogx(self, value: Expr) -> Expr:
        if self.times(value, value) == value:  # 0 or 1
            return S.Zero
        if self.sign(value) == POSITIVE:
            return self.times(value, self._log(value))
        return atoms.XLogX(value)

    def _is_zero(self, value: Expr) -> Expr:
        if (signs := self.sign(value)) <= ZERO or signs <= NONZERO:
            return S(int(signs <= ZERO))
        at_zero, rest = value.as_coeff_Add()
        slope, atom = rest.as_coeff_Mul()
        if self.arrays.length(atom) == 2:
            return int(at_zero == 0) * (1 - atom) + int(at_zero + slope == 0) * atom
        return atoms.IsZero(value / self.content(value)[0])

    def _is_positive(self, value: Expr) -> Expr:
        if (signs := self.sign(value)) <= POSITIVE or signs <= NONPOSITIVE:
            return S(int(signs <= POSITIVE))
        return atoms.IsPositive(self._positive_factors(value)[1])
