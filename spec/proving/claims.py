"""A step of an argument, as data. Building one proves nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from sympy import Expr

from mlcanon.spec.language.values import Values
from mlcanon.spec.language.variables import Variable

Label = Literal["all sizes", "fixed sizes", "numerical"]


class Malformed(ValueError):
    """A claim is neither true nor false: it may divide by 0, say, or nothing meets its premises."""


@dataclass(frozen=True, eq=False)
class Claim:
    """The conclusions hold for all values of the variables that meet the hypotheses."""

    name: str
    label: Label | None
    """A witness has none: one example settles that something exists, and says nothing of sizes."""
    check: Callable[[], str]
    variables: tuple[Variable, ...] = ()
    hypotheses: tuple[Expr, ...] = ()
    """Among them, a range (r, 0, n − 1) brings in any one index for the rest to be about."""
    conclusions: tuple[Expr, ...] = ()
    earlier: "tuple[Claim, ...]" = ()
    """The steps that it may use."""
    recalled: tuple[str, ...] = ()
    """The classical lemmas that it may use."""
    witness: Values | None = None
    """The only values that it speaks of."""

    @cached_property
    def fault(self) -> str:
        """Why it fails, and empty where it holds. Raises `Malformed`."""
        try:
            return self.check()
        except Malformed as error:
            raise Malformed(f"{self.name}: {error}") from None
