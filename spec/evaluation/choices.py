"""An `ArgMax` or a `Sign` has no one value, so what is evaluated is each option's shortfall."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from sympy import Expr

from mlcanon.spec.language.nodes import ArgMax, Each, MaxOver, Sign
from mlcanon.spec.language.symbols import index

Result = TypeVar("Result")


def is_choice(expression: Expr) -> bool:
    return isinstance(expression, Each) and isinstance(expression.function, ArgMax | Sign)


@cache
def _shortfalls(choice: Expr) -> Expr:
    """How far each option's score is below the best one's, along a last axis."""
    element = choice.function
    if isinstance(element, Sign):
        side = index("side")
        score, limit = (2 * side - 1) * element.args[0], (side, 0, 1)
    else:
        score, (limit,) = element.function, element.limits
    return Each(MaxOver(score, limit) - score, *choice.limits, limit)


def choices(choice: Expr, expect: Callable[[Expr], Result]) -> tuple[Result, Callable[[Any], Any]]:
    """The options' shortfalls, and the map from an option's position to its label."""
    is_sign = isinstance(choice.function, Sign)
    return expect(_shortfalls(choice)), lambda position: 2 * position - 1 if is_sign else position
