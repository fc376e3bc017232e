"""Laws: statements about the entries, each with an argument that a machine checks."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import ClassVar, Literal, Protocol, get_args

from mlcanon.spec.core import registry

Label = Literal["all sizes", "fixed sizes", "numerical"]
_STRONGEST_FIRST: tuple[Label, ...] = get_args(Label)


class Claim(Protocol):
    """One step of an argument."""

    @property
    def name(self) -> str: ...
    @property
    def label(self) -> Label: ...
    def fault(self) -> str | None:
        """Why the step fails, or None where it holds. A malformed step raises."""


Argument = Callable[[bool], Iterable[Claim]]
"""Gives the steps for a law, or with True, the same steps for its false twin."""


@dataclass(frozen=True)
class Proof:
    """What checking a law found. `label` is what was really shown: that of the weakest step."""

    holds: bool
    twin_rejected: bool
    label: Label
    detail: str


class Law:
    """A statement about formulas.

    `proof` is the declared strength, `method` says what is shown and how, and `twin` is a false
    statement, close to the law, that the same argument must fail on.
    """

    kind: ClassVar[str] = "law"

    def __init__(
        self, id: str, title: str, *, proof: Label, method: str, twin: str, argument: Argument
    ) -> None:
        self.id, self.title, self.method, self.twin = id, title, method, twin
        self.proof: Label = proof
        self._argument = argument
        registry.register(self)

    def __repr__(self) -> str:
        return f"<{self.kind} {self.id}: {self.title}>"

    def prove(self) -> Proof:
        """Check every step of the law, and then of its twin."""
        claims = list(self._argument(False))
        if not claims:
            raise ValueError(f"{self.id} makes no claim")
        label = max((claim.label for claim in claims), key=_STRONGEST_FIRST.index)
        faults = [fault] if (fault := _first_fault(claims)) else []
        if _STRONGEST_FIRST.index(label) > _STRONGEST_FIRST.index(self.proof):
            faults.append(f'it is declared "{self.proof}", but a step is only "{label}"')
        holds = not faults
        rejected = _first_fault(self._argument(True)) is not None
        if not rejected:
            faults.append(f"the false twin passes too: {self.twin}")
        return Proof(holds, rejected, label, "; ".join(faults))


def _first_fault(claims: Iterable[Claim]) -> str | None:
    for claim in claims:
        if (fault := claim.fault()) is not None:
            return f"{claim.name}: {fault}"
    return None


def law(id: str, title: str, *, proof: Label, method: str, twin: str) -> Callable[[Argument], Law]:
    """Make a law of the argument below it."""
    return lambda argument: Law(id, title, proof=proof, method=method, twin=twin, argument=argument)
