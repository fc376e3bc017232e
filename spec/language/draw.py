"""The source of choices from which cases are built."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import copysign, prod
from typing import Any, TypeVar

import numpy as np

Item = TypeVar("Item")
Shape = tuple[int, ...]
Numbers = np.ndarray[Shape, np.dtype[Any]]


def seeded(*key: object) -> Callable[[int, int], int]:
    """Whole numbers from a key. `random()` is the one stream that Python promises to keep."""
    uniform = random.Random("/".join(map(str, key))).random
    return lambda low, high: low + int(uniform() * (high - low + 1))


@dataclass(frozen=True)
class Draw:
    """Everything derives from `integer`, so a seed or Hypothesis can drive it.

    `traits` name what the case should show, such as "ties". Each domain answers to those that it
    lists. `depth` is how far, in powers of two, a hard trait goes.
    """

    integer: Callable[[int, int], int]
    traits: frozenset[str] = frozenset()
    depth: int = 0
    sizes: dict[str, int] = field(default_factory=dict)

    def pick(self, items: Sequence[Item]) -> Item:
        return items[self.integer(0, len(items) - 1)]

    def shuffled(self, items: Sequence[Item]) -> list[Item]:
        left = list(items)
        return [left.pop(self.integer(0, len(left) - 1)) for _ in items]

    def number(self, low: float, high: float, step: float = 0.125) -> float:
        """A multiple of `step`, or for "full_mantissa" anything up to a step above one."""
        value = step * self.integer(round(low / step), round(high / step))
        if "full_mantissa" in self.traits:
            value += step * self.integer(0, 2**52 - 1) / 2**52
        return value

    def exponent(self) -> float:
        """For "large_exponents": a little over 2^|depth| in size, with the sign of `depth`."""
        return copysign(self.number(1, 1.1875, 1 / 16) * 2.0 ** abs(self.depth), self.depth)

    def fill(self, shape: Shape, element: Callable[[], float]) -> Numbers:
        return np.array([element() for _ in range(prod(shape))]).reshape(shape)
