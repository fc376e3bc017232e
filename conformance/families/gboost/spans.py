"""Arrays of intervals: all that a right implementation might hold in some place.

Their ends are plain floats. What goes into them is widened by many roundings, which covers theirs.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from mlcanon.conformance.families.tree.cuts import sum_reach
from mlcanon.spec.evaluation.tolerance import Precision


@dataclass(frozen=True)
class Span:
    """Empty where `low` is above `high`."""

    low: Any
    high: Any

    def __getitem__(self, positions: Any) -> "Span":
        return Span(self.low[positions], self.high[positions])

    def __add__(self, other: "Span") -> "Span":
        return Span(self.low + other.low, self.high + other.high)

    def __sub__(self, other: "Span") -> "Span":
        return Span(self.low - other.high, self.high - other.low)

    def __mul__(self, other: "Span") -> "Span":
        # fmin and fmax pass over the NaN of 0·∞, beside which another corner gives the bound.
        ends = [a * b for a in self.ends for b in other.ends]
        return Span(reduce(np.fmin, ends), reduce(np.fmax, ends))

    def __and__(self, other: "Span") -> "Span":
        return Span(np.maximum(self.low, other.low), np.minimum(self.high, other.high))

    @property
    def ends(self) -> tuple[Any, ...]:
        """One, if it was made exact."""
        return (self.low,) if self.low is self.high else (self.low, self.high)

    @property
    def empty(self) -> Any:
        return np.logical_not(self.low <= self.high)

    @property
    def width(self) -> Any:
        return self.high - self.low

    @property
    def squared(self) -> "Span":
        return Span(np.clip(0, self.low, self.high) ** 2, np.maximum(-self.low, self.high) ** 2)

    def widened(self, absolute: Any, relative: float = 0.0) -> "Span":
        low, high = self.low - absolute, self.high + absolute
        if not relative:
            return Span(low, high)
        return Span(low - relative * np.abs(low), high + relative * np.abs(high))

    def where(self, chosen: Any, other: "Span") -> "Span":
        return Span(np.where(chosen, self.low, other.low), np.where(chosen, self.high, other.high))

    def shown(self, size: float) -> object:
        """For a report: one value, unless the ends are too far apart for that."""
        if np.all(self.width <= 1e-3 * size):
            return self.low / 2 + self.high / 2
        return {"at least": self.low, "at most": self.high}


ANYTHING, NOTHING = Span(-np.inf, np.inf), Span(np.inf, -np.inf)


def exactly(value: Any) -> Span:
    return Span(value, value)


def hull(spans: Iterable[Span]) -> Span:
    """The least span that holds them all."""
    result = NOTHING
    for span in spans:
        span = NOTHING.where(span.empty, span)
        result = Span(np.minimum(result.low, span.low), np.maximum(result.high, span.high))
    return result


def drift(precision: Precision, terms: int) -> float:
    """How far a running sum of like terms may be off, where that is beyond the usual reach.

    Each addition then rounds the same way, as it does with the Hessians of a first round.
    """
    share = terms * float(np.finfo(precision.dtype).eps) / 4
    return share if share > precision.reach else 0.0


def summed(add: Callable[[Any], Any], terms: Span, precision: Precision) -> Span:
    """`add` gives sums of the terms, whose own spans cover the rounding of short ones."""
    if not (bias := drift(precision, count := len(terms.low))):
        totals = list(map(add, terms.ends))
        return Span(totals[0], totals[-1])
    terms = terms.widened(0, sum_reach(precision, count))
    return Span(add(terms.low), add(terms.high)).widened(0, bias)
