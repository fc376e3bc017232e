"""The oracle: the correctly rounded float64 value of an expression, by ball arithmetic.

At a large input it is an enclosure, by the arithmetic on arrays.
"""

import marshal
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np
from flint import arb
from sympy import Expr

from mlcanon.spec.evaluation.arithmetic import ZERO, Exact, Jostled, Undecided, working_at
from mlcanon.spec.evaluation.array_oracle import ArrayEvaluation, Shared
from mlcanon.spec.evaluation.codegen import Compiled, compiled
from mlcanon.spec.evaluation.effort import steps
from mlcanon.spec.language.rewrite import free
from mlcanon.spec.language.values import Array, Values

# flint holds 128 bits without allocating. The third step is the first that can show a cancelled
# value to be below the least subnormal.
_PRECISIONS = (128, 192, 1408, 4096, 16384)
_QUICK, _TRIAL = _PRECISIONS[:2]
# No small case passes any of these: an array's numbers, a vector's length, an axis of a table, and
# the steps, of which fewer are allowed where some size is longer than such an axis.
_LARGEST, _LONGEST_VECTOR, _LONGEST, _STEPS, _STEPS_IF_LONG = 6_000, 1_500, 96, 120_000, 40_000
# Nor does what one step of a procedure reads: one axis, and all its numbers.
_LONGEST_READ, _LARGEST_READ = 144, 2_000
_MOST_IN_BALLS, _NEAR = 1_000_000, 1e-6


class _Cancelled(Undecided):
    """A ball holds 0, so a few more bits are unlikely to settle it."""


def _nearest(point: arb) -> float:
    """Round a ball's midpoint once. `float` rounds a subnormal twice."""
    rough = float(point)
    if not 0 < abs(rough) < 1e-300 and not (rough == 0 and abs(point.mid()) * 2**1076 > 1):
        return rough + 0.0
    mantissa, exponent = point.mid().man_exp()
    return float(int(mantissa) / 2 ** int(-exponent)) + 0.0


def _settled(value: Any, last_try: bool) -> Any:
    if isinstance(value, list):
        return [_settled(item, last_try) for item in value]
    if not isinstance(value, arb):
        return float(value)
    if value.is_finite():
        if value.is_zero():
            return 0.0
        lower, upper = value.lower(), value.upper()
        if (rough := float(lower)) == float(upper) and abs(rough) >= 1e-300:
            return rough
        low, high = _nearest(lower), _nearest(upper)
        if low == high:
            return low
        if last_try and value.rel_accuracy_bits() > _PRECISIONS[-2]:
            return _nearest((arb(low) + arb(high)) / 2)  # half way between two floats: to even
    kind = _Cancelled if value.is_finite() and value.contains(ZERO) else Undecided
    raise kind("the value is undefined at this input, or cannot be settled")


def _midpoints(value: Any) -> Any:
    if isinstance(value, list):
        return [_midpoints(item) for item in value]
    return float(value) if isinstance(value, int | float) or value.is_finite() else math.nan


@dataclass(frozen=True)
class Procedure:
    """A function of the named inputs that stands wherever the judge takes an expression.

    It runs the steps of a recurrence, as a compiled expression is run.
    """

    inputs: tuple[str, ...]
    run: Compiled
    reads: frozenset[tuple[str, int]] = frozenset()
    """Inputs, each with the depth of the rows that it reads. If one is large, `in_arrays` runs."""
    in_arrays: Callable[[Values, float, int], Any] | None = field(default=None, compare=False)
    """Takes the values, and a trial's reach and seed. A reach of 0 moves nothing."""

    def is_long(self, values: Values) -> bool:
        """Whether an input is large, although each step may read little of it."""
        return any(_is_large_read(values[name], 0) for name in self.inputs)


class ArrayProcedure:
    """As `Evaluation`, of a procedure at a large input."""

    radius = 0.0
    """Its own rounding is within that of a trial."""

    def __init__(self, run: Callable[[float, int], Any]) -> None:
        self.jostled = run
        self.value: Array = np.array(run(0.0, 0), dtype=np.float64)
        if not np.isfinite(self.value).all():
            raise Undecided("the value is undefined at this input, or overflows")


def _listed(value: Any) -> Any:
    if type(value) in (int, float, str):
        return value
    if isinstance(value, list):  # arrays of different shapes, such as a network's layers
        return [_listed(part) for part in value]
    return np.asarray(value).tolist()


class Evaluation:
    """An expression at one input, which `evaluation` shares among all who ask."""

    radius = 0.0
    """Its value is correctly rounded."""

    def __init__(self, run: Compiled, values: Values) -> None:
        self._run, self._values = run, values
        self._trials: dict[tuple[float, int], Array] = {}
        cancelled = False
        for bits in _PRECISIONS:
            if cancelled and bits == _TRIAL:
                continue
            last_try = bits == _PRECISIONS[-1]
            arithmetic = Exact()
            try:
                with working_at(bits):
                    result = _settled(self._run(arithmetic, self._values), last_try)
            except Undecided as reason:
                if last_try:
                    raise
                cancelled = isinstance(reason, _Cancelled)
            else:
                self.value: Array = np.array(result, dtype=np.float64)
                self.value.flags.writeable = False
                self._branches, self._quick = arithmetic.branches, bits == _QUICK
                return

    def jostled(self, reach: float, seed: int) -> Array:
        """The value when all that is rounded moves by up to `reach`, relatively."""
        if (reach, seed) not in self._trials:
            self._trials[reach, seed] = np.array(self._trial(reach, seed), dtype=np.float64)
        return self._trials[reach, seed]

    def _trial(self, reach: float, seed: int) -> Any:
        """Few bits serve only where they settle every element, so they change no result."""
        if self._quick:
            try:
                with working_at(_QUICK):
                    result = self._run(Jostled(reach, seed, self._branches), self._values)
                    return _settled(result, last_try=False)
            except Undecided:
                self._quick = False
        with working_at(_TRIAL):
            return _midpoints(self._run(Jostled(reach, seed, self._branches), self._values))


@lru_cache(maxsize=4096)
def _remembered(run: Compiled, values: bytes) -> Evaluation | str:
    try:
        return Evaluation(run, marshal.loads(values))
    except Undecided as reason:  # it took every precision to learn this
        return str(reason)


@cache
def _names(expression: Expr) -> tuple[str, ...]:
    return tuple(one.name for one in free(expression))


def _is_large_read(value: object, depth: int) -> bool:
    """Of what `depth` leading indices pick."""
    if isinstance(value, list):
        return any(_is_large_read(part, max(0, depth - 1)) for part in value)
    shape = value.shape[depth:] if isinstance(value, np.ndarray) else ()
    return math.prod(shape) > _LARGEST_READ or max((0, *shape)) > _LONGEST_READ


def is_large(expression: Expr, values: Values) -> bool:
    """Whether it takes the arithmetic on arrays."""
    if isinstance(expression, Procedure):
        return any(_is_large_read(values[name], depth) for name, depth in expression.reads)
    for value in (values[name] for name in _names(expression)):
        shape = getattr(value, "shape", ())
        longest = _LONGEST if len(shape) > 1 else _LONGEST_VECTOR
        if math.prod(shape) > _LARGEST or max((0, *shape)) > longest:
            return True
    sizes = [1, *(values[one.name] for one in free(expression) if one.is_positive)]
    if max(sizes) ** 2 * math.prod(sizes) <= _STEPS:  # too few to be worth counting
        return False
    most = _STEPS_IF_LONG if max(sizes) > _LONGEST else _STEPS
    return steps(expression, values, on_arrays=False) > most


def exactly(expression: Expr, values: Values) -> Evaluation:
    """In ball arithmetic, whatever that costs.

    Conditions, variants and labels ask for the same values many times, so recent ones are kept.
    """
    run: Compiled
    if isinstance(expression, Procedure):
        run, names = expression.run, expression.inputs
    else:
        run, names = compiled(expression), _names(expression)
    # From version 3 on, the bytes depend on reference counts too.
    found = _remembered(run, marshal.dumps({name: _listed(values[name]) for name in names}, 2))
    if isinstance(found, str):
        raise Undecided(found)
    return found


def evaluation(
    expression: Expr, values: Values, shared: Shared | None = None
) -> Evaluation | ArrayEvaluation | ArrayProcedure:
    """Raises `Undecided` where the expression has no value."""
    if is_large(expression, values):
        if not isinstance(expression, Procedure):
            return ArrayEvaluation(expression, values, shared)
        if expression.in_arrays:
            return ArrayProcedure(partial(expression.in_arrays, values))
    return exactly(expression, values)


def evaluate(expression: Expr, values: Values) -> Array:
    return evaluation(expression, values).value.copy()


def at_its_best(expression: Expr, values: Values) -> Array:
    """For a user: correctly rounded where that takes seconds, and never far off."""
    if steps(expression, values, on_arrays=False) <= _MOST_IN_BALLS:
        return exactly(expression, values).value.copy()
    found = ArrayEvaluation(expression, values)
    if np.max(found.radius) > _NEAR * np.abs(found.value).max():
        raise Undecided("the input is too large for exact arithmetic, and float64 cannot settle it")
    return found.value.copy()
