"""What formulas and problems share: inputs, requirements, a statement and its named variants."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, ClassVar

from sympy import Expr

from mlcanon.spec.catalogue.statement import Statement
from mlcanon.spec.catalogue.variants import explained
from mlcanon.spec.language.values import Array, Values
from mlcanon.spec.language.variables import Variable, bind


class Bound(dict[str, Any]):
    """Inputs that have passed an entry's checks, with their sizes and defaults."""


@dataclass(frozen=True)
class Requirement:
    """Something that must hold among the inputs, beyond each one's domain."""

    text: str
    holds: Callable[[Values], bool] | None = None
    """None where it takes a solver to tell, which the suite then brings."""


@dataclass(frozen=True)
class Variant:
    """A named departure from an entry, said in whichever of three ways is simplest."""

    settings: Mapping[str, object] = field(default_factory=dict)
    """Other settings of the statement."""
    inputs: Callable[[Values], Values] = lambda inputs: {}
    """The inputs that such an implementation takes itself to have been given, where they differ."""
    outputs: Mapping[str, Callable[[Array, Values], Array]] = field(default_factory=dict)
    """How to restate each of its outputs in the catalogue's terms, given the inputs."""


@dataclass(frozen=True)
class Cost:
    """Orders of growth. The space is all that a fit holds at once, its training data included."""

    time: Expr
    space: Expr
    prediction: Expr
    parameters: Expr
    where: str = ""


class Judged:
    """A formula is judged as a problem with one output."""

    kind: ClassVar[str]
    outputs: tuple[Variable, ...]

    def __init__(
        self,
        id: str,
        title: str,
        inputs: Sequence[Variable],
        statement: Callable[..., Statement],
        mistakes: Mapping[str, Variant],
        conventions: Mapping[str, Variant],
        requires: Sequence[Requirement],
        note: str,
    ) -> None:
        self.id, self.title, self.note = id, title, note
        self.inputs, self.requires = tuple(inputs), tuple(requires)
        self.mistakes, self.conventions = dict(mistakes), dict(conventions)
        self._stated = cache(statement)
        if shared := self.mistakes.keys() & self.conventions.keys():
            raise ValueError(f"{id}: {shared} is both a mistake and a convention")

    def __repr__(self) -> str:
        return f"<{self.kind} {self.id}: {self.title}>"

    def is_iterative(self, values: Mapping[str, object]) -> bool:
        """Whether an answer to these inputs is held to a solver's tolerance."""
        return False

    def variant(self, name: str) -> Variant:
        return {**self.mistakes, **self.conventions}[name]

    def explain(self, variant: str) -> str:
        """What a convention or a mistake is, and who does it."""
        return explained(self.id, variant)

    def settings(self, variants: tuple[str, ...]) -> dict[str, object]:
        return {k: v for name in variants for k, v in self.variant(name).settings.items()}

    def statement(self, variants: tuple[str, ...] = ()) -> Statement:
        """Under the conventions or mistakes of these names."""
        return self._stated(**self.settings(variants))

    def bind(
        self, inputs: Mapping[str, object], admit: Callable[[Bound], None] | None = None
    ) -> Bound:
        """Check inputs, and return them with their sizes and defaults. Raises ValueError.

        `admit` may refuse their sizes, before the requirements take their time.
        """
        try:
            values = Bound(bind(self.inputs, inputs))
        except ValueError as error:
            raise ValueError(f"{self.id}: {error}") from None
        if admit:
            admit(values)
        for requirement in self.requires:
            if requirement.holds and not requirement.holds(values):
                raise ValueError(f"{self.id} requires that {requirement.text}")
        return values
