"""Statements as the prover reads them: one comparison, for all indices in some ranges."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import sympy
from sympy import Expr

from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.evaluation.oracle import evaluate
from mlcanon.spec.language.nodes import Determinant, Each, Indicator, Named, limits
from mlcanon.spec.language.statements import ForAll, Scaled, Universal
from mlcanon.spec.language.values import Values
from mlcanon.spec.proving.claims import Malformed

Signs = frozenset[int]
"""The signs, of −1, 0 and 1, that a value may have."""

ANY, ZERO, NONZERO = Signs({-1, 0, 1}), Signs({0}), Signs({-1, 1})
POSITIVE, NONNEGATIVE = Signs({1}), Signs({0, 1})
NEGATIVE, NONPOSITIVE = Signs({-1}), Signs({-1, 0})
WORDS = {ZERO: "0", NONZERO: "other than 0", POSITIVE: "positive", NONNEGATIVE: "at least 0"}
_SIGNS = {"==": ZERO, "!=": NONZERO, ">": POSITIVE, "<": POSITIVE}


@dataclass(frozen=True)
class Statement:
    relation: Expr
    """A comparison, or `Implies` of two."""
    limits: tuple[Expr, ...]

    @property
    def form(self) -> Expr:
        return ForAll(*self.limits, self.relation) if self.limits else self.relation

    @property
    def _comparison(self) -> Expr:
        return self.relation if self.relation.is_Relational else self.relation.args[1]

    @property
    def signs(self) -> Signs:
        """Those that the first of the `sides` less the second may have."""
        return _SIGNS.get(self._comparison.rel_op, NONNEGATIVE)

    @property
    def sides(self) -> tuple[Expr, Expr]:
        """The greater one first. Where an implication's premise fails, both are 0."""
        left, right = self._comparison.args[:: -1 if "<" in self._comparison.rel_op else 1]
        if self.relation.is_Relational:
            return left, right
        if 0 not in self.signs:
            raise Malformed(f"the prover takes no strict comparison in {self.relation}")
        return Indicator(self.relation.args[0]) * (left - right), sympy.S.Zero

    @cached_property
    def gap(self) -> Expr:
        """The greater side less the other, kept in one piece for use in a certificate."""
        difference = self.sides[0] - self.sides[1]
        return Named("gap", Each(difference, *self.limits) if self.limits else difference)

    def holds(self, values: Values) -> bool | None:
        """By the oracle. None where it finds no value."""
        try:
            return set(np.sign(evaluate(self.gap, values)).flat) <= self.signs
        except Undecided:
            return None


def split(claim: Expr, ranges: tuple[Expr, ...] = ()) -> Iterator[Statement]:
    """A problem's condition as statements that together say the same, with no tolerance."""
    if isinstance(claim, Universal):
        yield from split(claim.function, ranges + claim.limits)
    elif isinstance(claim, sympy.And):
        for part in claim.args:
            yield from split(part, ranges)
    else:
        yield Statement(claim.xreplace({one: one.args[0] for one in claim.atoms(Scaled)}), ranges)


def _relation(kind: type) -> Callable[..., Statement]:
    def state(left: Any, right: Any, *ranges: Any) -> Statement:
        # Evaluated, sympy's relations try to decide themselves.
        return Statement(kind(left, right, evaluate=False), tuple(limits(*ranges)))

    return state


equal, differs = _relation(sympy.Eq), _relation(sympy.Ne)
above, below = _relation(sympy.Gt), _relation(sympy.Lt)
at_least, at_most = _relation(sympy.Ge), _relation(sympy.Le)


def invertible(matrix: Expr) -> Statement:
    return differs(Determinant(matrix), 0)
