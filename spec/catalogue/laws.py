"""Laws: statements about the entries, each with an argument that a machine checks."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from mlcanon.spec.catalogue import notebook
from mlcanon.spec.catalogue.typeset import Stated, typeset_claims
from mlcanon.spec.language.nodes import Applied
from mlcanon.spec.language.rewrite import parts
from mlcanon.spec.printing import LATEX, Style
from mlcanon.spec.proving.claims import Claim, Label, Malformed

PROOFS: Mapping[Label, str] = {
    "all sizes": "Proved symbolically, with the sizes as symbols.",
    "fixed sizes": "Proved symbolically, but only at fixed sizes.",
    "numerical": "Not proved: the oracle finds no counterexample on seeded inputs.",
}
_weakness = list(PROOFS).index

Steps = Iterable[Claim]
Argument = Callable[[bool], Steps]
"""Yields what a law concludes, or with True, the same claims for its false twin."""


@dataclass(frozen=True)
class Proof:
    """What checking a law found. `label` is what was really shown: that of the weakest step."""

    holds: bool
    twin_rejected: bool
    label: Label
    detail: str


@dataclass(frozen=True, eq=False, repr=False)
class Law:
    """A statement about formulas. Its claims are both what a page shows and what is checked."""

    kind: ClassVar[str] = "law"

    id: str
    title: str
    claims: Argument
    twin: str
    """A false statement, close to the law, that the same argument must fail on."""
    proof: Label
    """The declared strength."""
    method: str
    assumes: str
    """Any theorem that it takes to get from the claims to the title."""
    about: Sequence[str] = ()
    """The ids of the entries that it speaks of, where its claims do not name them."""

    def __repr__(self) -> str:
        return f"<{self.kind} {self.id}: {self.title}>"

    def _repr_markdown_(self) -> str:
        stated = self.stated(LATEX)
        return notebook.law(self.id, self.title, stated, self.remarks(stated))

    def stated(self, style: Style) -> Stated:
        return typeset_claims(list(self.claims(False)), style)

    @cached_property
    def subjects(self) -> list[str]:
        """The ids of the formulas and problems that it speaks of."""
        forms = (x for claim in self.claims(False) for x in (*claim.hypotheses, *claim.conclusions))
        named = {one.args[0].name for form in forms for one in parts(form, Applied)}
        return [*self.about, *sorted(named)]

    def remarks(self, stated: Stated) -> dict[str, str]:
        """What is said below the statement, by heading. A text may be empty."""
        return {
            "Assumed, and not proved": self.assumes,
            f"Proof ({self.proof})": f"{PROOFS[self.proof]} {self.method}",
            "Classical lemmas, taken as known": "; ".join(stated.lemmas),
            "False twin, which the same check rejects": self.twin,
        }

    def prove(self) -> Proof:
        """Check the steps of the law, and then of its twin, each as far as its first fault."""
        label, fault, _ = _follow(self.claims, twin=False)
        faults = [fault] if fault else []
        if not fault and _weakness(label) > _weakness(self.proof):
            faults.append(f'it is declared "{self.proof}", but what is shown is "{label}"')
        holds = not faults
        _, fault, malformed = _follow(self.claims, twin=True)
        if malformed:
            faults.append(f"the false twin is malformed: {fault}")
        elif not fault:
            faults.append(f"the false twin passes: {self.twin}")
        return Proof(holds, bool(fault) and not malformed, label, "; ".join(faults))


def _follow(argument: Argument, *, twin: bool) -> tuple[Label, str, bool]:
    """The weakest label, the first fault, and whether that is a malformed step."""
    checked: list[Claim] = []
    fault, malformed = "", False
    try:
        for step in (step for claim in argument(twin) for step in (*claim.earlier, claim)):
            checked.append(step)
            if step.fault:
                fault = f"{step.name}: {step.fault}"
                break
        if not checked:
            raise Malformed("it makes no claim")
    except Malformed as error:
        fault, malformed = str(error), True
    labels = [step.label for step in checked if step.label]
    return max(labels, key=_weakness, default="numerical"), fault, malformed


def law(
    title: str,
    *,
    twin: str,
    proof: Label = "all sizes",
    method: str = "The sides of each equation have one normal form.",
    assumes: str = "",
    about: Sequence[str] = (),
) -> Callable[[Argument], Law]:
    """Make a law of the argument below it: `def duality` in svm/laws.py is svm.duality."""

    def named(argument: Argument) -> Law:
        id = f"{argument.__module__.split('.')[-2]}.{argument.__name__}"
        return Law(id, title, argument, twin, proof, method, assumes, about)

    return named
