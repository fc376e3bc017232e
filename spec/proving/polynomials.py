"""Arithmetic on normal forms: sums of rational multiples of products of whole powers of atoms.

A sum of terms is itself an atom only as a divisor. Whatever has a negative power is known not to
be 0 at any index, because `unfold` has checked it, and so powers cancel freely.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, reduce

from sympy import Add, Expr, Mul, S

from mlcanon.spec.language.rewrite import free
from mlcanon.spec.proving.atoms import LENGTHS, IsPositive, IsZero, Modulus, Root, in_order
from mlcanon.spec.proving.claims import Malformed

Powers = Mapping[Expr, int]


@dataclass(frozen=True)
class Arrays:
    """What is known of the variables by their kind, each under its symbol."""

    shapes: dict[Expr, tuple[Expr, ...]] = field(default_factory=dict)
    labels: dict[Expr, Expr] = field(default_factory=dict)
    """Arrays of whole numbers from 0, with how many such numbers there are."""
    signs: set[Expr] = field(default_factory=set)
    symmetric: set[Expr] = field(default_factory=set)

    def length(self, atom: Expr) -> Expr | None:
        """L, where the atom is known to be one of 0 … L − 1."""
        if isinstance(atom, IsZero | IsPositive):
            return S(2)
        return self.labels.get(atom.base) if atom.is_Indexed else LENGTHS.get(atom)

    def is_sign(self, atom: Expr) -> bool:
        return bool(atom.is_Indexed and atom.base in self.signs)


@cache
def factors(term: Expr) -> tuple[Expr, Powers]:
    """A term's coefficient, and the power of each atom."""
    coefficient, rest = term.as_coeff_Mul()
    pairs = (part.args if part.is_Pow else (part, 1) for part in Mul.make_args(rest) if part != 1)
    return coefficient, {atom: int(power) for atom, power in pairs}


@cache
def _divisors(value: Expr) -> frozenset[Expr]:
    """The sums that a normal form's terms are divided by."""
    return frozenset(a for term in Add.make_args(value) for a in factors(term)[1] if a.is_Add)


def product(powers: Powers) -> Expr:
    return Mul(*(atom**power for atom, power in powers.items()))


class Polynomials:
    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays

    def term(self, coefficient: Expr, *parts: Powers) -> Expr:
        """Multiply powers of atoms, by the rules that their kinds obey."""
        powers: Counter[Expr] = Counter()
        for part in parts:
            powers.update(part)
        plain, spelled_out = [coefficient], []
        for atom, power in powers.items():
            if power in (0, 1) and not atom.is_Add:
                pass
            elif self.arrays.length(atom) == 2:
                power = 1
            elif self.arrays.is_sign(atom):
                power %= 2
            elif isinstance(atom, Root):
                whole, power = divmod(power, int(atom.args[1]))
                spelled_out.append(self.power(atom.args[0], whole))
            elif isinstance(atom, Modulus):
                spelled_out.append(self.power(atom.args[0], power - power % 2))
                power %= 2
            elif atom.is_Add and power > 0:
                spelled_out.append(self.power(atom, power))
                power = 0
            plain.append(atom**power)
        return self.times(Mul(*plain), *(part for part in spelled_out if part != 1))

    def times(self, *values: Expr) -> Expr:
        # Divisors go first, so that a factor can cancel one before it is multiplied out.
        ordered = sorted(values, key=lambda value: not _divisors(value))
        return reduce(self._times, ordered) if values else S.One

    def _times(self, left: Expr, right: Expr) -> Expr:
        lefts, rights = ([*map(factors, Add.make_args(side))] for side in (left, right))
        if right.is_Add and _divisors(left):
            number, common, rest = self.content(right)
            if rest in _divisors(left):
                return Add(*(self.term(a * number, own, common, {rest: 1}) for a, own in lefts))
        return Add(*(self.term(a * b, these, those) for a, these in lefts for b, those in rights))

    def power(self, value: Expr, power: int) -> Expr:
        if power >= 0:
            return self.times(*[value] * power)
        if value == 0:
            raise Malformed("it divides by 0")
        coefficient, common, rest = self.content(value)
        raised = {atom: own * power for atom, own in common.items()}
        return self.term(coefficient**power, raised, {} if rest == 1 else {rest: power})

    def content(
        self, value: Expr, indices: frozenset[Expr] = frozenset()
    ) -> tuple[Expr, Powers, Expr]:
        """A value other than 0 as a number, common factors free of `indices`, and the rest.

        The rest is the same for all multiples of the value: its first term has the coefficient 1.
        """
        terms = [*map(factors, Add.make_args(value))]
        common = {}
        for atom in sorted({atom for _, powers in terms for atom in powers}, key=in_order):
            # Clearing a divisor that is a sum would multiply the terms out, so it must be shared.
            power = (max if atom.is_Add else min)(powers.get(atom, 0) for _, powers in terms)
            if power and free(atom).isdisjoint(indices):
                common[atom] = power
        divisor = {atom: -power for atom, power in common.items()}
        rest = [
            self.term(coefficient, powers, divisor).as_coeff_Mul() for coefficient, powers in terms
        ]
        first = min(rest, key=lambda pair: in_order(pair[1]))[0]
        return first, common, Add(*(coefficient / first * atoms for coefficient, atoms in rest))

    def vanishes(self, value: Expr) -> bool:
        """Whether a normal form is 0 once it is brought over a common denominator."""
        while value != 0:
            terms = [*map(factors, Add.make_args(value))]
            if not (divisors := _divisors(value)):
                return False
            # Multiplying one divisor out can only bring back those that lie within it.
            outer = (a for a in divisors if not any(a in b.atoms(Add) for b in divisors - {a}))
            divisor = min(outer, key=in_order)
            cleared = {divisor: -min(powers.get(divisor, 0) for _, powers in terms)}
            value = Add(*(self.term(coefficient, powers, cleared) for coefficient, powers in terms))
        return True
