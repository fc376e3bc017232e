"""What the inputs determine of one output, in a form that needs no judge to test.

A region holds every value that the conditions accept of an output that is returned alone. It may
hold more, since it bounds each element by itself.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from mlcanon.spec.language.values import Array


class Option(NamedTuple):
    expected: float
    allowance: float


@dataclass(frozen=True)
class Region:
    """Each element lies within its allowance of its expected value. An infinite one frees it."""

    expected: Array
    allowance: Array
    alternatives: Sequence[tuple[int, Option]] = ()
    """What else the element at a flat position may be."""
    up_to: Literal["scale", "sign"] | None = None
    pivots: Sequence[int] = ()
    """For each element, the flat position of the one that fixes its scale or sign."""
    total: Option | None = None
    """The sum of all elements."""
    has_intervals: bool = False
    """Some allowance is half the width of a right interval, and not just an error bound."""

    def holds(self, got: Array) -> bool:
        """For a region that has only values and their allowances."""
        return bool((np.abs(got - self.expected) <= self.allowance).all())

    def on_rows(self, kept: Any) -> "Region":
        """This region stands for the kept rows of a longer output, whose other rows are free."""
        shape = (len(kept), *self.expected.shape[1:])
        expected, allowance = np.zeros(shape), np.full(shape, np.inf)
        expected[kept], allowance[kept] = self.expected, self.allowance
        places = np.arange(expected.size).reshape(shape)[kept].ravel()
        others = [(int(places[at]), option) for at, option in self.alternatives]
        return replace(self, expected=expected, allowance=allowance, alternatives=others)


def around(expected: Any, allowance: Any) -> Region:
    value = np.asarray(expected, dtype=np.float64)
    return Region(value, np.broadcast_to(allowance, value.shape).astype(np.float64))


def between(low: Any, high: Any, allowance: Any = 0.0) -> Region:
    """Every value of an interval, give or take the allowance."""
    middle = np.where(low == high, low, low / 2 + high / 2)
    region = around(middle, np.maximum(middle - low, high - middle) + allowance)
    return replace(region, has_intervals=bool(np.any(low != high)))


def one_of(options: Iterable[Iterable[Option]], shape: tuple[int, ...]) -> Region:
    """The options of each element in turn. An element without any is free."""
    listed = [list(dict.fromkeys(own)) or [Option(0.0, np.inf)] for own in options]
    expected, allowance = np.array([own[0] for own in listed]).T.reshape(2, *shape)
    others = [(at, option) for at, own in enumerate(listed) for option in own[1:]]
    return replace(around(expected, allowance), alternatives=others)


def among(right: Any, labels: Any = None) -> Region | None:
    """The labels that are right, along a last axis. None if all of them are, everywhere."""
    if right.all():
        return None
    names = np.arange(right.shape[-1]) if labels is None else np.asarray(labels)
    rows = right.reshape(-1, len(names))
    return one_of(([Option(float(k), 0.0) for k in names[row]] for row in rows), right.shape[:-1])
