"""What is true or false of expressions, and steps that follow one another.

Comparisons are sympy's own, joined with `&` and `Implies`:
`ForAll(i < n, Implies(alpha[i] > 0, margin[i] <= 1))`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import sympy
from sympy import Expr
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean

from mlcanon.spec.language.nodes import Binder, Node, limits


class Universal(Binder, Boolean):  # type: ignore[misc]
    """What `ForAll` builds."""


def ForAll(*ranges_and_claim: Any) -> Expr:
    *ranges, claim = ranges_and_claim
    return Universal(claim, *ranges)


def Eq(left: Any, right: Any) -> Expr:
    """sympy's own would first try to decide it, which is slow."""
    return sympy.Eq(left, right, evaluate=False)


class Scaled(Node, Boolean):  # type: ignore[misc]
    """`Scaled(comparison, scale)`: the comparison, with the size that a tolerance is a share of."""


class Definition(Node, Boolean):  # type: ignore[misc]
    """Gives a scalar or a whole array by its name. Further arguments pick a row or an element."""

    sign: ClassVar[str]

    def __new__(cls, name: Any, value: Any, *place: Any) -> Expr:
        return super().__new__(cls, Str(name) if isinstance(name, str) else name, value, *place)

    @property
    def subject(self) -> str:
        return str(self.args[0].name)

    @property
    def value(self) -> Expr:
        return self.args[1]

    @property
    def place(self) -> tuple[Expr, ...]:
        return tuple(self.args[2:])


class Equals(Definition):
    """The output is the value. For an `ArgMax`, `Sign` or `Between`, it is any that they allow."""

    sign = "="


class AtMinimum(Equals):
    """The output is the value at some minimiser of the objective."""


class Parallel(Definition):
    """The output is a non-zero multiple of the value."""

    sign = "parallel"


class Becomes(Definition):
    """One step of a recurrence: `Becomes("Q", learned, states[t], actions[t])`."""

    sign = "becomes"


@dataclass(frozen=True)
class Repeat:
    """The steps in turn, for each index of the range."""

    limit: Expr
    steps: "tuple[Step, ...]"
    backwards: bool = False


@dataclass(frozen=True)
class Routine:
    """Steps under a name, such as a forward pass. They are printed where they first occur."""

    name: str
    steps: "tuple[Step, ...]"


Step = Becomes | Repeat | Routine


def For(bound: Any, *steps: Step, backwards: bool = False) -> Repeat:
    return Repeat(limits(bound)[0], steps, backwards)


def every_step(steps: Iterable[Step]) -> Iterator[Step]:
    """With those inside loops and routines."""
    for step in steps:
        yield step
        yield from every_step(() if isinstance(step, Becomes) else step.steps)
