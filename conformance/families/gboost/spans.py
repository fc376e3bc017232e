"""Arrays of intervals: all that a right implementation might hold in some place.

Their ends are plain floats. What goes into them is widened by many roundings, which covers theirs.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np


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
        ends = [a * b for a in (self.low, self.high) for b in (other.low, other.high)]
        return Span(reduce(np.fmin, ends), reduce(np.fmax, ends))

    def __and__(self, other: "Span") -> "Span":
        return Span(np.maximum(self.low, other.low), np.minimum(self.high, other.high))

    @property
    def empty(self) -> Any:
        return np.logical_not(self.low <= self.high)

    @property
    def width(self) -> Any:
        return self.high - self.low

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
