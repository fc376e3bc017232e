"""Relations: two calls of any estimator or metric that must agree. They need no formula."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from sympy import Expr

from mlcanon.spec.catalogue import notebook
from mlcanon.spec.catalogue.variants import explained


@dataclass(frozen=True, eq=False, repr=False)
class Relation:
    """A change of a call that must not change its result."""

    kind: ClassVar[str] = "relation"

    id: str
    title: str
    claims: tuple[Expr, ...]
    """Equations between two calls, whose functions the family's symbols explain."""
    checks: Mapping[str, str]
    """What each check demands, by name."""
    applies: str
    """To which estimators and metrics."""
    conventions: Mapping[str, str] = field(default_factory=dict)
    """Documented definitions under which it does not hold, by name."""

    def __repr__(self) -> str:
        return f"<{self.kind} {self.id}: {self.title}>"

    def explain(self, variant: str) -> str:
        """What a convention is, and who follows it."""
        return explained(self.id, variant, f"Here {self.conventions[variant]}.")

    def _repr_markdown_(self) -> str:
        remarks = {"check": self.checks, "convention": self.conventions}
        return notebook.relation(self.id, self.title, self.claims, self.applies, remarks)
