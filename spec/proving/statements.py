"""Statements: two expressions in a relation, for all indices in some ranges.

sympy's own relations try to decide themselves when they are built, so they are not used.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import sympy
from sympy import Expr

from mlcanon.spec.evaluation.oracle import evaluate
from mlcanon.spec.language.nodes import Determinant, Each, Named, limits
from mlcanon.spec.language.values import Values

Signs = frozenset[int]
"""The signs, of −1, 0 and 1, that a value may have."""

ANY, ZERO, NONZERO = Signs({-1, 0, 1}), Signs({0}), Signs({-1, 1})
POSITIVE, NONNEGATIVE = Signs({1}), Signs({0, 1})
NEGATIVE, NONPOSITIVE = Signs({-1}), Signs({-1, 0})
WORDS = {ZERO: "0", NONZERO: "other than 0", POSITIVE: "positive", NONNEGATIVE: "at least 0"}


@dataclass(frozen=True)
class Statement:
    """left − right has one of the signs, at every index in the ranges."""

    left: Expr
    right: Expr
    signs: Signs
    limits: tuple[Expr, ...]

    @cached_property
    def gap(self) -> Expr:
        """The greater side less the other, kept in one piece for use in a certificate."""
        difference = self.left - self.right
        return Named("gap", Each(difference, *self.limits) if self.limits else difference)

    def holds(self, values: Values) -> bool:
        """By the oracle, which raises `Undecided` where there is no value."""
        return set(np.sign(evaluate(self.gap, values)).flat) <= self.signs


def _relation(signs: Signs, *, swapped: bool = False) -> Callable[..., Statement]:
    def state(left: Any, right: Any, *ranges: Any) -> Statement:
        left, right = (sympy.sympify(side, strict=True) for side in (left, right))
        if swapped:
            left, right = right, left
        return Statement(left, right, signs, tuple(limits(*ranges)))

    return state


equal, differs = _relation(ZERO), _relation(NONZERO)
above, below = _relation(POSITIVE), _relation(POSITIVE, swapped=True)
at_least, at_most = _relation(NONNEGATIVE), _relation(NONNEGATIVE, swapped=True)


def invertible(matrix: Expr) -> Statement:
    return differs(Determinant(matrix), 0)
