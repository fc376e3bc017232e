"""The signs that an unfolded expression can have, from its form and from known facts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from itertools import product as combinations
from typing import Any

import sympy
from sympy import Add, Expr, S

from mlcanon.spec.language.rewrite import free
from mlcanon.spec.proving import atoms
from mlcanon.spec.proving.atoms import LENGTHS, in_order, indices_in, opened, renamed
from mlcanon.spec.proving.normal import Normaliser
from mlcanon.spec.proving.polynomials import Arrays, product
from mlcanon.spec.proving.statements import ANY, NONNEGATIVE, NONZERO, POSITIVE, ZERO, Signs


@dataclass(frozen=True)
class Fact:
    """An unfolded value has one of the signs, whatever the listed indices are."""

    value: Expr
    signs: Signs
    indices: tuple[Expr, ...]


def _times(left: Signs, right: Signs) -> Signs:
    return Signs(a * b for a in left for b in right)


def _sum(parts: Iterable[Signs]) -> Signs:
    total = ZERO
    for part in parts:
        if part == ANY or any(a * b < 0 for a in total for b in part):
            return ANY
        total = Signs(a or b for a in total for b in part)
    return total


def _is_size(atom: Expr) -> bool:
    return bool(atom.is_Symbol and atom.is_integer and atom.is_positive)


@cache
def _names(value: Expr) -> frozenset[Expr]:
    return frozenset(name for name in free(value) - indices_in(value) if not _is_size(name))


@cache
def _positions(form: Expr) -> list[Expr]:
    """What a fact's indices might stand for in a form."""
    read = (part for element in form.atoms(sympy.Indexed) for part in (element, *element.indices))
    loose = (position for position in read if free(position) <= free(form))
    return sorted({*indices_in(form), *loose}, key=in_order)


class Reasoner:
    """Signs and normal forms under some facts. Each of the two helps to find the other."""

    def __init__(self, arrays: Arrays, facts: Sequence[Fact]) -> None:
        self.arrays, self._facts = arrays, facts
        self.normal = Normaliser(arrays, self.sign)
        self._signs: dict[Expr, Signs] = {}
        self._instances: dict[Expr, tuple[Expr, Expr]] = {}
        self._asked: dict[Expr, bool] = {}
        """The open questions, and whether each has led back to itself."""

    def sign(self, expression: Expr) -> Signs:
        if expression.is_Rational:
            return Signs({int(sympy.sign(expression))})
        if expression in self._asked:
            self._asked[expression] = True
            return ANY
        if expression not in self._signs:
            self._signs[expression] = self._answer(expression)
        return self._signs[expression]

    def _answer(self, expression: Expr) -> Signs:
        memos: list[dict[Expr, Any]] = [self._signs, self._instances, *self.normal.memos]
        sizes = [*map(len, memos)]
        self._asked[expression], signs = False, ANY
        for found in self._evidence(expression):
            signs &= found
            if len(signs) < 2:
                break
        # What was worked out for want of this answer is right, but may now simplify further.
        if self._asked.pop(expression) and signs != ANY:
            for memo, size in zip(memos, sizes, strict=True):
                while len(memo) > size:
                    memo.popitem()
        return signs

    def _evidence(self, expression: Expr) -> Iterator[Signs]:
        yield self._by_form(expression)
        if (form := self.normal(expression)) != expression:
            yield self.sign(form)
            return
        yield from self._by_facts(form)
        if self.normal.vanishes(form):
            yield ZERO
        for side in (1, -1):
            if (low := self._lower_bound(side * form)) != side * form:
                signs = self.sign(self.normal(low))
                if signs <= NONNEGATIVE:
                    yield Signs({side} if signs <= POSITIVE else {side, 0})

    def _by_form(self, expression: Expr) -> Signs:
        args = expression.args
        if expression.is_Add:
            return _sum(map(self.sign, args))
        if expression.is_Mul:
            return reduce(_times, map(self.sign, args))
        if expression.is_Pow or isinstance(expression, atoms.Power):
            return self._of_power(*args)
        if isinstance(expression, atoms.Total):
            return _sum([self.sign(opened(expression)[0])] * 2)
        if isinstance(expression, atoms.Greatest):
            return self.sign(opened(expression)[0])
        if isinstance(expression, atoms.Larger):
            return Signs(max(a, b) for a in self.sign(args[0]) for b in self.sign(args[1]))
        if isinstance(expression, atoms.Group | atoms.Tanh):
            return self.sign(args[0])
        if isinstance(expression, atoms.Modulus | atoms.Root):
            return Signs(map(abs, self.sign(args[0])))
        if isinstance(expression, atoms.Log):
            return self.sign(args[0] - 1)
        if isinstance(expression, atoms.Exp) or expression == sympy.pi or _is_size(expression):
            return POSITIVE
        return NONZERO if self.arrays.is_sign(expression) else ANY

    def _of_power(self, base: Expr, exponent: Expr) -> Signs:
        signs = self.sign(base)
        if not exponent.is_Rational or exponent == 0:
            return POSITIVE if signs <= POSITIVE else ANY
        if exponent < 0:
            signs -= ZERO
        return signs if exponent.is_odd else Signs(map(abs, signs))

    def _lower_bound(self, form: Expr) -> Expr:
        """Put each index at the end of its range, or if there are none, each size at 1."""
        terms = [term.as_coeff_Mul() for term in Add.make_args(form)]
        lengths = [self.arrays.length(atom) for _, atom in terms]
        if all(length is None for length in lengths):
            return Add(*(c if c > 0 and _is_size(atom) else c * atom for c, atom in terms))
        ends = (
            c * atom if length is None else min(c, 0) * (length - 1)
            for (c, atom), length in zip(terms, lengths, strict=True)
        )
        return Add(*ends)

    def _by_facts(self, form: Expr) -> Iterator[Signs]:
        """What follows from each fact of whose value the form is a multiple."""
        scale, shape = self._split(form)
        names = _names(shape)
        counting = all(name.is_integer for name in free(form))
        positions = _positions(form)
        for fact in self._facts:
            # Passing over a fact is always safe, and saves most of the time.
            if not names <= _names(fact.value) or (names != _names(fact.value) and not form.is_Add):
                continue
            if counting and not all(name.is_integer for name in free(fact.value)):
                continue
            options = (
                [p for p in positions if self._fits(p, LENGTHS[symbol])] or [S.Zero]
                for symbol in fact.indices
            )
            for choice in combinations(*options):
                instance = renamed(fact.value, fact.indices, choice)
                if instance not in self._instances:
                    self._instances[instance] = (S.One, S.Zero)  # nothing, while it is worked out
                    self._instances[instance] = self._split(self.normal(instance))
                own_scale, own_shape = self._instances[instance]
                if own_shape != shape:
                    continue
                if own_scale == scale:
                    yield fact.signs
                elif self.sign(own_scale) <= NONZERO:
                    yield _times(fact.signs, _times(self.sign(scale), self.sign(own_scale)))

    def _fits(self, position: Expr, length: Expr) -> bool:
        if position.is_Integer:
            return self.normal.within(position, length)
        return bool(self.arrays.length(position) == length)

    def _split(self, form: Expr) -> tuple[Expr, Expr]:
        if not form.is_Add:
            number, rest = form.as_coeff_Mul()
            return number, rest
        number, common, rest = self.normal.content(form)
        return number * product(common), rest
