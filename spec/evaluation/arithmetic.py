"""The two arithmetics that compiled expressions run in: exact balls, and balls that are jostled."""

import atexit
import operator
import random
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from functools import lru_cache, reduce
from itertools import cycle, islice, tee
from typing import Any, Self

from flint import arb, arb_mat, ctx

ZERO, ONE = arb(0), arb(1)
_RELATIONS = {
    "==": (operator.eq, operator.ne),
    "!=": (operator.ne, operator.eq),
    "<": (operator.lt, operator.ge),
    "<=": (operator.le, operator.gt),
    ">": (operator.gt, operator.le),
    ">=": (operator.ge, operator.lt),
}
# A trial reads so many random moves before it starts on them again.
_MOVES = 16_381
_precision_lock = threading.RLock()


class Undecided(ArithmeticError):
    """The value is undefined, or no precision that we try can settle it."""


@contextmanager
def working_at(bits: int) -> Iterator[None]:
    """Set flint's precision, which is one global for all threads."""
    with _precision_lock:
        before, ctx.prec = ctx.prec, bits
        try:
            yield
        finally:
            ctx.prec = before


class Memo(dict[Any, Any]):
    """A subexpression's values by its free indices, each computed on first use."""

    def __init__(self, compute: Callable[..., Any]) -> None:
        self.compute = compute

    def __missing__(self, key: tuple[int, ...]) -> Any:
        value = self[key] = self.compute(*key)
        return value


class Exact:
    """Every result is a ball that holds the true value."""

    # Most sums have two terms, and these save a Python call for each.
    plus: Callable[[arb, arb], arb] = operator.add
    minus: Callable[[arb, arb], arb] = operator.sub
    reach, seed = 0.0, 0

    def __init__(self) -> None:
        self.branches: list[bool] = []

    def go_on_from(self, other: Self) -> None:
        """As if this had done the work that the other has, in the same trial."""
        self.branches = list(other.branches)

    def load(self, value: Any) -> Any:
        if not isinstance(value, list):
            return self.rounded(arb(value))
        if value and not isinstance(value[0], list):
            return self._row(value)
        return list(map(self.load, value))

    def rounded(self, value: arb) -> arb:
        return value

    def _row(self, numbers: list[Any]) -> list[arb]:
        return [number if type(number) is arb else arb(number) for number in numbers]

    def add(self, terms: list[arb]) -> arb:
        return reduce(operator.add, terms) if terms else ZERO

    def holds(self, left: arb, relation: str, right: arb) -> bool:
        test, opposite = _RELATIONS[relation]
        result = bool(test(left, right))
        if not result and not opposite(left, right):  # overlapping balls are False both ways
            raise Undecided("a comparison is too close to call")
        self.branches.append(result)
        return result

    def matrix(self, rows: list[list[arb]]) -> arb_mat:
        return arb_mat(rows)

    def inverse(self, rows: list[list[arb]]) -> Any:
        identity = arb_mat([[int(a == b) for a in range(len(rows))] for b in range(len(rows))])
        return self.matrix(rows).solve(identity, nonstop=True).tolist()

    def xlogy(self, x: arb, y: arb) -> arb:
        return ZERO if x.is_zero() else x * self.rounded(y).log()

    @staticmethod
    def power(base: arb, exponent: int) -> arb:
        # arb's own power is NaN on a ball around 0.
        result, left = ONE, abs(exponent)
        while left:
            if left & 1:
                result *= base
            base, left = base * base, left >> 1
        return result if exponent >= 0 else 1 / result

    @staticmethod
    def greatest(values: Iterable[arb]) -> arb:
        return reduce(arb.max, values)

    @staticmethod
    def least(values: Iterable[arb]) -> arb:
        return reduce(arb.min, values)

    @staticmethod
    def floor(value: arb) -> int:
        whole = value.floor().unique_fmpz()
        if whole is None:
            raise Undecided("a floor is too close to call")
        return int(whole)

    @staticmethod
    def inside(position: int, length: int) -> int:
        if not 0 <= position < length:  # Python would wrap a negative index around
            raise IndexError(f"an expression reads index {position} of {length}")
        return position


@lru_cache(maxsize=64)
def _moves(reach: float, seed: int) -> Iterator[tuple[arb, arb]]:
    """Each move m with 1 + m, drawn as far as any copy of the iterator reads, and only once."""
    draw = random.Random(seed).random
    moves = (arb(reach * (2 * draw() - 1)) for _ in range(_MOVES))
    return tee(cycle((move, ONE + move) for move in moves))[0]


# Python 3.12.1 crashes if a `tee` is still alive when it unloads its modules.
atexit.register(_moves.cache_clear)


class Jostled(Exact):
    """Moves everything that floating point would round by up to `reach` of its size.

    That is each input, each sum (by the size of its terms), each argument of a function and each
    matrix that is factorised. Branches go as they went in the exact run.
    """

    def __init__(self, reach: float, seed: int, branches: list[bool]) -> None:
        super().__init__()
        self.reach, self.seed, self._frozen = reach, seed, branches
        self._read(_moves(reach, seed))

    def _read(self, moves: Iterator[tuple[arb, arb]]) -> None:
        self._moves = copy(moves)
        self._move: Callable[[], arb] = map(operator.itemgetter(0), self._moves).__next__
        self._factors: Iterator[arb] = map(operator.itemgetter(1), self._moves)

    def go_on_from(self, other: Self) -> None:
        super().go_on_from(other)
        self._read(other._moves)

    def _row(self, numbers: list[Any]) -> list[arb]:
        return list(map(operator.mul, islice(self._factors, len(numbers)), numbers))

    def plus(self, left: arb, right: arb) -> arb:
        return left + right + (abs(left) + abs(right)) * self._move()

    def minus(self, left: arb, right: arb) -> arb:
        return left - right + (abs(left) + abs(right)) * self._move()

    def rounded(self, value: arb) -> arb:
        return value * next(self._factors)

    def add(self, terms: list[arb]) -> arb:
        if len(terms) == 2:
            return self.plus(*terms)
        return sum(terms, sum(map(abs, terms), ZERO) * self._move())

    def holds(self, left: arb, relation: str, right: arb) -> bool:
        self.branches.append(self._frozen[len(self.branches)])
        return self.branches[-1]

    def matrix(self, rows: list[list[arb]]) -> arb_mat:
        # A stable factorisation errs in proportion to the diagonal, in zero entries too.
        roots = [abs(row[a]).mid().sqrt() for a, row in enumerate(rows)]
        return arb_mat(
            [
                [entry + roots[a] * roots[b] * self._move() for b, entry in enumerate(row)]
                for a, row in enumerate(rows)
            ]
        )
