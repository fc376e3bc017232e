"""The source of choices from which cases are built."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import copysign, prod
from typing import Any, TypeVar, cast

import numpy as np

Item = TypeVar("Item")
Shape = tuple[int, ...]
Numbers = np.ndarray[Shape, np.dtype[Any]]


def seeded(*key: object) -> Callable[[int, int], int]:
    """Whole numbers from a key. `random()` is the one stream that Python promises to keep."""
    uniform = random.Random("/".join(map(str, key))).random
    return lambda low, high: low + int(uniform() * (high - low + 1))


class Bulk:
    """As `seeded`, for large cases: within `at_once`, a call gives a whole array of numbers.

    numpy promises to keep a bit generator's own stream. An array's first rows do not depend on how
    many it has.
    """

    def __init__(self, *key: object) -> None:
        self._single = seeded(*key)
        self._shape: Shape = ()

    def __call__(self, low: int, high: int) -> Any:
        if not self._shape:
            return self._single(low, high)
        bits = np.random.PCG64(self._single(0, 2**52)).random_raw(self._shape)
        bits >>= 11
        # Signed integers become floats faster.
        return low + (bits.view(np.int64) * (2.0**-53 * (high - low + 1))).astype(np.int64)

    def at_once(self, shape: Shape, element: Callable[[], float]) -> Numbers:
        self._shape = shape
        try:
            return np.array(np.broadcast_to(element(), shape))
        finally:
            self._shape = ()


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
        place: Any = self.integer(0, len(items) - 1)
        picked: Any = np.asarray(items)[place] if isinstance(place, np.ndarray) else items[place]
        return cast(Item, picked)

    def shuffled(self, items: Sequence[Item]) -> list[Item]:
        if isinstance(self.integer, Bulk):
            keys = self.fill((len(items),), lambda: self.integer(0, 2**52))
            return [items[place] for place in np.argsort(keys, kind="stable").tolist()]
        left = list(items)
        return [left.pop(self.integer(0, len(left) - 1)) for _ in items]

    def number(self, low: float, high: float, step: float = 0.125) -> float:
        """A multiple of `step`, or for "full_mantissa" anything up to a step above one."""
        value = step * self.integer(round(low / step), round(high / step))
        if "full_mantissa" in self.traits:
            value = value + step * self.integer(0, 2**52 - 1) / 2**52
        return value

    def exponent(self) -> float:
        """For "large_exponents": a little over 2^|depth| in size, with the sign of `depth`."""
        return copysign(self.number(1, 1.1875, 1 / 16) * 2.0 ** abs(self.depth), self.depth)

    def fill(self, shape: Shape, element: Callable[[], float]) -> Numbers:
        """In a large case `element` is called once, and its draws are arrays."""
        if isinstance(self.integer, Bulk):
            return self.integer.at_once(shape, element)
        return np.array([element() for _ in range(prod(shape))]).reshape(shape)
