"""A kind of input, with the entries that it suits and the edits that make it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from mlcanon.conformance.cases.edits import Edit
from mlcanon.spec.language.variables import Variable

Needs = Callable[[Sequence[Variable]], bool]


@dataclass(frozen=True)
class InputClass:
    name: str
    """Also the trait that domains and builders answer to."""
    text: str
    """Completes "on inputs with …"."""
    needs: Needs | None = None
    """By default, an input whose domain has the trait."""
    hard: bool = False
    sizes: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    shapes: tuple[Mapping[str, tuple[int, int]], ...] = ()
    """Other sizes for the first of every five cases of a hard class."""
    shape: Edit | None = None
    """Gives the drawn data a structure, before the entry's own builder sees it."""
    move: Edit | None = None
    """Shifts or scales the finished case."""
    ladder: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    """For each dtype, the powers of two to go through, the most telling first."""
    optional: bool = False
    """Whether the optional inputs are sent."""
    hint: str = ""
    large: bool = False
    """Its cases climb a ladder of sizes, and are stored as recipes."""
    form: str = ""
    """Its cases go only to an offer that names this form."""

    @property
    def is_basic(self) -> bool:
        """Whether conventions and mistakes are told on it."""
        return not (self.hard or self.large or self.form)

    def suits(self, variables: Sequence[Variable]) -> bool:
        return (self.needs or has_trait(self.name))(variables)


def always(variables: Sequence[Variable]) -> bool:
    return True


def has_trait(name: str) -> Needs:
    return lambda variables: any(name in variable.domain.traits for variable in variables)
