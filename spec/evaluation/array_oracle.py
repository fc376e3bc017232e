"""An expression at a large input: its enclosure, and the trials of the tolerance rule."""

import math
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from sympy import Expr

from mlcanon.spec.evaluation import estimates
from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.evaluation.arrays import Arrays
from mlcanon.spec.evaluation.effort import MOST_STEPS, chosen, steps
from mlcanon.spec.evaluation.enclosures import Enclosure, Floats
from mlcanon.spec.evaluation.exponentials import rescaled
from mlcanon.spec.evaluation.folds import Place
from mlcanon.spec.evaluation.ordering import by_order
from mlcanon.spec.evaluation.pieces import Known, Ranges, Tables
from mlcanon.spec.evaluation.tables import Table
from mlcanon.spec.language import nodes
from mlcanon.spec.language.values import Values

# Rounding errors of both signs grow as the root of a sum's length, once it has so many terms.
_SHORT_SUM = 1024
# A trial reads so many random moves before it starts on them again.
_MOVES = 262_147
# A radius of this share of the value may come from exponentials that have nearly underflowed.
_WIDE = 1e-9


@dataclass(frozen=True)
class Shared:
    """The parts that evaluations at the same values have worked out, by trial."""

    tables: defaultdict[object, Tables] = field(default_factory=lambda: defaultdict(dict))
    apart_from: Collection[str] = ()
    """The names whose values are one evaluation's own."""


@cache
def _all_moves() -> Floats:
    return np.tile(np.random.default_rng(0).uniform(-1, 1, _MOVES), 2)


@cache
def _fingerprint(expression: Expr) -> int:
    """Unlike its hash, the same in every process."""
    inner = list(map(_fingerprint, expression.args)) or expression
    return zlib.crc32(f"{type(expression).__name__}{inner}".encode())


def growth(terms: Floats | int) -> Floats:
    """How many times the reach a sum of so many terms may move by."""
    return np.asarray(np.sqrt(np.maximum(1, terms / _SHORT_SUM)))


def _share(terms: int, reach: float) -> float:
    """Of the sum of the terms' sizes, by which a sum may move.

    Past some 100,000 terms, a running sum in float32 drops those below half its last place. Where
    they are squares, which crowd at 0, it loses about (n·u)^1.5/40, and u is 1/128 of the reach.
    A running mean of sorted values takes steps of a few last places, which round alike for long
    stretches. It loses about (n·u)²/4 times its ratio to their spread: (n·u)^1.5/4 on raw rows.
    """
    return max(float(growth(terms)) * reach, math.pow(terms * reach / 128, 1.5) / 2)


class Estimates(Arrays):
    """Plain floating point."""

    floats = estimates


class Jostled(Estimates):
    """A trial of the tolerance rule, as `arithmetic.Jostled` makes it.

    A move depends only on its place, so it does not matter which parts are already known.
    """

    def __init__(self, exact: Arrays, reach: float, seed: int, known: Known | None = None) -> None:
        super().__init__(exact.values, known)
        self._exact, self._reach, self._seed = exact, reach, seed

    def _moved(self, mid: Floats, size: Floats, place: Place, terms: int = 1) -> Enclosure:
        key = self._seed, _fingerprint(place[0]), sorted(span.start for span in place[1].values())
        start = zlib.crc32(str(key).encode()) ** 2 % _MOVES
        moved = np.empty_like(mid, dtype=np.float64)
        for at in range(0, mid.size, _MOVES):
            stretch = moved.ravel("K")[at : at + _MOVES]
            stretch[:] = _all_moves()[start : start + len(stretch)]
        moved *= size
        moved *= np.copysign(_share(terms, abs(self._reach)), self._reach)
        moved += mid
        return Enclosure(moved)

    def rounded(self, value: Enclosure, place: Place) -> Enclosure:
        return self._moved(value.mid, value.mid, place)

    def summed(self, total: Table, size: Callable[[], Table], terms: int, place: Place) -> Table:
        sizes = size().along(total.axes).mid
        return Table(total.axes, self._moved(total.value.mid, sizes, place, terms))

    def factorised(self, matrices: Enclosure, place: Place) -> Enclosure:
        roots = np.sqrt(np.abs(np.diagonal(matrices.mid, axis1=-2, axis2=-1)))
        return self._moved(matrices.mid, roots[..., None] * roots[..., None, :], place)

    def sorted_by(self, cuts: Expr) -> Floats:
        return self._exact.sorted_by(cuts)

    def holds(self, relation: Expr, ranges: Ranges) -> Table:
        with self._exact.known.piece(self.known.cut):
            found = self._exact(nodes.Indicator(relation), ranges)
        return Table(found.axes, Enclosure(found.value.mid))


def _prepared(expression: Expr, values: Values, most: int) -> Expr:
    if steps(expression, values) > most:
        raise Undecided("it takes too long at this size")
    return by_order(chosen(expression, values))


def _run(arrays: Arrays, expression: Expr) -> Enclosure:
    with np.errstate(all="ignore"):
        return arrays(expression, {}).value


def estimate(expression: Expr, values: Values, most: int = MOST_STEPS) -> Floats:
    """With no bound on its error. Raises `Undecided` where it is not finite."""
    prepared = _prepared(expression, values, most)
    for form in (lambda one: one), rescaled:
        if np.isfinite(found := _run(Estimates(values), form(prepared)).mid).all():
            return found
    raise Undecided("the value is undefined at this input, or beyond float64")


class ArrayEvaluation:
    """As `oracle.Evaluation`, but the true value is only known to lie within `radius`."""

    def __init__(self, expression: Expr, values: Values, shared: Shared | None = None) -> None:
        self._shared = shared = shared or Shared()
        self._exact = Arrays(values, Known(shared.tables[None], shared.apart_from))
        self._expression = _prepared(expression, values, MOST_STEPS)
        found = _run(self._exact, self._expression)
        widest, size = np.max(found.width, initial=0), np.abs(found.mid).max(initial=0)
        if not widest <= _WIDE * size < np.inf:
            other = _run(self._exact, form := rescaled(self._expression))
            if not np.isfinite(widest + size) or np.max(other.width, initial=0) < widest:
                self._expression, found = form, other
        self.value, self.radius = np.asarray(found.mid), found.width
        if not np.isfinite(self.value + self.radius).all():
            raise Undecided("the value is undefined at this input, or float64 cannot enclose it")

    def jostled(self, reach: float, seed: int) -> Floats:
        known = Known(self._shared.tables[reach, seed], self._shared.apart_from, shares_all=False)
        return _run(Jostled(self._exact, reach, seed, known), self._expression).mid
