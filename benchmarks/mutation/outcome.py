"""What came of one mutant."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Way: TypeAlias = Literal["wrong", "unstable", "error", "hang", "unchecked"]


@dataclass(frozen=True, kw_only=True)
class Outcome:
    caught: Way | None = None
    """The first failure that was met. A failed tally is wrong or unstable, and a crash an error."""
    by: str = ""
    """The id that failed."""
    note: str = ""
    large: bool = False
    """Whether that was on a large case."""
    cases: int = 0
    """How many cases run the line."""
    asked: int = 0
    changed: int = 0
    """How many of those got another answer, by more than its last bits."""
    largest_change: float = 0.0
    """Relative to the largest number of that output."""
    refused: int = 0
    """Hard cases that the mutant raises on, and the reference does not."""
    imprecise: int = 0
    unfinished: bool = False
    """It was given up without a verdict, and counts as not caught."""
    seconds: float = 0.0
