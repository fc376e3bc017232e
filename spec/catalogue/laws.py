"""Laws: statements about the entries, each with an argument that a machine checks."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import ClassVar, Literal, get_args

from mlcanon.spec.catalogue import notebook

Label = Literal["all sizes", "fixed sizes", "numerical"]
_STRONGEST_FIRST: tuple[Label, ...] = get_args(Label)


class Malformed(ValueError):
    """A claim is neither true nor false: it may divide by 0, say, or nothing meets its premises."""


@dataclass(frozen=True)
class Claim:
    """One checked step. `fault` says why it fails, and is empty where it holds.

    A witness has no label: one example settles that something exists, and says nothing of sizes.
    """

    name: str
    label: Label | None
    fault: str = ""


Steps = Iterable[Claim]
Argument = Callable[[bool], Steps]
"""Checks the steps of a law, or with True, the same steps for its false twin."""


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

    def __repr__(self) -> str:
        return f"<{self.kind} {self.id}: {self.title}>"

    def _repr_markdown_(self) -> str:
        return notebook.law(self)

    def prove(self) -> Proof:
        """Check the steps of the law, and then of its twin, each as far as its first fault."""
        label, fault, _ = _follow(self._argument, twin=False)
        faults = [fault] if fault else []
        if not fault and _STRONGEST_FIRST.index(label) > _STRONGEST_FIRST.index(self.proof):
            faults.append(f'it is declared "{self.proof}", but what is shown is "{label}"')
        holds = not faults
        _, fault, malformed = _follow(self._argument, twin=True)
        if malformed:
            faults.append(f"the false twin is malformed: {fault}")
        elif not fault:
            faults.append(f"the false twin passes: {self.twin}")
        return Proof(holds, bool(fault) and not malformed, label, "; ".join(faults))


def _follow(argument: Argument, *, twin: bool) -> tuple[Label, str, bool]:
    """The weakest label, the first fault, and whether that is a malformed step."""
    claims: list[Claim] = []
    fault, malformed = "", False
    try:
        for claim in argument(twin):
            claims.append(claim)
            if claim.fault:
                fault = f"{claim.name}: {claim.fault}"
                break
        if not claims:
            raise Malformed("it makes no claim")
    except Malformed as error:
        fault, malformed = str(error), True
    labels = [claim.label for claim in claims if claim.label]
    return max(labels, key=_STRONGEST_FIRST.index, default="numerical"), fault, malformed


def law(id: str, title: str, *, proof: Label, method: str, twin: str) -> Callable[[Argument], Law]:
    """Make a law of the argument below it."""
    return lambda argument: Law(id, title, proof=proof, method=method, twin=twin, argument=argument)
