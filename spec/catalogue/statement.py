"""What a problem asks, in sympy: an objective, the steps of a recurrence, and named conditions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sympy import Expr

from mlcanon.spec.language.rewrite import rebuild
from mlcanon.spec.language.statements import AtMinimum, Becomes, Equals, Repeat, Step
from mlcanon.spec.language.variables import Variable


@dataclass(frozen=True)
class Condition:
    """Something that a right answer meets. It is tested where the outputs in it are returned."""

    name: str
    text: str
    claim: Expr | None = None
    """None where no expression can say it, as for a test of chance."""
    floor: Expr | None = None
    """A size at which sound code may round every element, however small that element is.

    It is 1 for probabilities, of which a fit may give one as 1 minus the others.
    """
    own_size: bool = False
    """A tolerance is a share of the value that is left, and not of the terms that cancel in it."""
    detail: str = ""
    """What a page adds to the text, so that it can be built from. One without a claim needs it."""

    @property
    def value(self) -> Expr:
        """What a claim such as `Equals` gives its output."""
        claim: Expr = self.claim
        return claim.value


def equals(
    output: str, text: str, value: Expr, *, floor: Expr | None = None, own_size: bool = False
) -> Condition:
    return Condition(output, text, Equals(output, value), floor, own_size)


def at_minimum(output: str, text: str, value: Expr) -> Condition:
    return Condition(output, text, AtMinimum(output, value))


@dataclass(frozen=True)
class Statement:
    conditions: Sequence[Condition]
    minimise: Expr | None = None
    maximise: Expr | None = None
    over: Sequence[Variable | Expr] = ()
    """What the objective is a function of."""
    subject_to: Sequence[Expr] = ()
    dual: "Statement | None" = None
    steps: Sequence[Step] = ()
    """The conditions speak of the values that these leave."""
    textbook: Mapping[Expr, Expr] = field(default_factory=dict)
    """How a textbook writes some parts. It is only printed: a form sets its allowance."""

    def written(self, expression: Expr) -> Expr:
        """As a textbook writes it."""
        if not self.textbook or expression in self.textbook:
            return self.textbook.get(expression, expression)
        args = [self.written(arg) for arg in expression.args]
        return expression if tuple(args) == expression.args else rebuild(expression, args)

    def __getitem__(self, name: str) -> Condition:
        """The first condition of this name."""
        return next(one for one in self.conditions if one.name == name)

    def step(self, name: str) -> Expr:
        """The value that the first step in the loop to write this name gives it."""
        (loop,) = (one for one in self.steps if isinstance(one, Repeat))
        return next(
            one.value for one in loop.steps if isinstance(one, Becomes) and one.subject == name
        )
