"""The one tolerance rule: an answer may be off by a multiple of what rounding alone explains.

With reach = units·eps, an element's allowance is reach·|f|, plus the largest change in f over a
few fixed trials in which everything rounded moves by up to reach, plus units times the smallest
normal number. All of it moves at once, so the cost does not grow with the number of inputs, and
by the whole reach, so a saturating function is not taken for a linear one.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from sympy import Expr

from mlcanon.spec.evaluation.arithmetic import Undecided
from mlcanon.spec.evaluation.array_oracle import ArrayEvaluation, Shared, estimate
from mlcanon.spec.evaluation.effort import steps
from mlcanon.spec.evaluation.oracle import Procedure, evaluate, evaluation
from mlcanon.spec.language.rewrite import largest_term
from mlcanon.spec.language.values import Array, Values

# In float32 a fault is only a few hundred units from the truth, so it gets fewer.
UNITS = {"float64": 1024, "float32": 64}
IMPRECISE = {"float64": 1e-6, "float32": 1e-3}
ITERATIVE, ITERATIVE_IMPRECISE = 1e-6, 1e-2
TRIALS = 6
# At a large input, an error so many times the allowance after so many steps needs no more of them.
# Sound code errs by under a tenth of a usual trial, so it ends there once in a million times.
_FAR = {2: 100_000, 4: 100}
# The search for the largest term may take so many steps, or so many times those of the value.
_FEW_STEPS, _MORE_STEPS = 2**24, 64


class OutOfRange(Undecided):
    """The right value is too large for the target's type."""


@dataclass(frozen=True)
class Precision:
    """What an answer is held to: `units` of rounding, plus `tolerance` times its size."""

    dtype: str
    units: int
    tolerance: float
    outer_tolerance: float
    tie_tolerance: float
    """How near to the best a choice must be. Loosening keeps it: another split is not imprecise."""
    trials: int = TRIALS

    @classmethod
    def of(cls, dtype: str, *, iterative: bool, tolerance: float | None = None) -> "Precision":
        if tolerance is None:
            tolerance = ITERATIVE if iterative else 0.0
        outer = ITERATIVE_IMPRECISE if iterative else IMPRECISE[dtype]
        return cls(dtype, UNITS[dtype], tolerance, max(tolerance, outer), tolerance)

    @cached_property
    def reach(self) -> float:
        return self.units * float(np.finfo(self.dtype).eps)

    def drift(self, terms: Array) -> float:
        """How far a plain running sum of these may be off because they repeat, by their sizes' sum.

        Equal terms round alike, by up to a quarter of eps each on average. Others round at random.
        """
        counts = np.unique(terms, return_counts=True)[1]
        return float(np.linalg.norm(counts) * np.finfo(self.dtype).eps / 4)

    def loosened(self) -> "Precision":
        """The bound between an imprecise answer and a wrong one."""
        return replace(self, tolerance=self.outer_tolerance)


class Expected:
    """An exact value with its allowance, which is worked out only as far as it is needed."""

    def __init__(
        self,
        expression: Expr,
        values: Values,
        precision: Precision,
        offsets: Mapping[str, float],
        shared: Shared | None = None,
    ) -> None:
        self._expression, self._values, self._offsets = expression, values, offsets
        self._evaluation = evaluation(expression, values, shared)
        self._is_large = isinstance(self._evaluation, ArrayEvaluation)
        self._is_long = isinstance(expression, Procedure) and expression.is_long(values)
        self._reach, self._trials = precision.reach, precision.trials
        self.value = self._evaluation.value
        self.magnitude = float(np.abs(self.value).max(initial=0))
        limits = np.finfo(precision.dtype)
        if self.magnitude > float(limits.max):
            raise OutOfRange(f"the value overflows {precision.dtype}")
        self._floor = self._reach * np.abs(self.value) + precision.units * float(limits.tiny)
        self._floor += self._evaluation.radius
        self._steps = [self._floor]

    def allowances(self, error: Array | float = 0.0) -> Iterator[Array]:
        """Growing lower bounds of the allowance, of which the last is the allowance itself.

        Where trials are costly, they end once it is plain that no more of them would cover `error`.
        """
        for step in range(2 * self._trials + 1):
            if step == len(self._steps):
                self._steps.append(np.maximum(self._steps[-1], self._floor + self._spread(step)))
            yield self._steps[step]
            if self.is_far(error, self._steps[step], step):
                return

    def is_far(self, error: Array | float, allowance: Array, step: int) -> bool:
        """Whether the steps after this one are costly, and could not cover the error."""
        far = _FAR.get(step) if self._is_large or self._is_long else None
        return bool(far and np.max(error, initial=0) > far * allowance.max(initial=0))

    @property
    def allowance(self) -> Array:
        *_, last = self.allowances()
        return last

    def swallowed(self, allowance: Array) -> bool:
        """Whether an answer of 0 would pass although the value is not 0."""
        return bool(self.magnitude > 0 and (np.abs(self.value) <= allowance).all())

    def _spread(self, step: int) -> Array:
        """Every second trial is the one before it, mirrored."""
        moved = self._evaluation.jostled(self._reach if step % 2 else -self._reach, (step + 1) // 2)
        with np.errstate(over="ignore"):
            spread: Array = np.abs(moved - self.value)
            spread = np.where(np.isnan(spread), np.inf, spread)
            widest = spread.max(initial=0)
            # Where rounding decides the answer, a few trials cannot tell which elements it hits.
            return np.full_like(spread, 2 * widest) if 2 * widest >= self.magnitude > 0 else spread

    @cached_property
    def size(self) -> float:
        """The value's scale without the case's offsets; where terms cancel, the largest term's.

        A squared residual is one term, unless the residuals are no more than rounding.
        """
        centred = {name: self._values[name] - shift for name, shift in self._offsets.items()}
        values = {**self._values, **centred}

        def largest(expression: Expr) -> float:
            if self._is_large:
                most = max(_FEW_STEPS, _MORE_STEPS * steps(self._expression, values))
                return float(np.abs(estimate(expression, values, most)).max(initial=0))
            found = evaluate(expression, values)
            return float(np.abs(found).max(initial=0))

        try:
            own = largest(self._expression) if centred else self.magnitude
            if isinstance(self._expression, Procedure):
                return own
            expanded = largest(largest_term(self._expression))
            whole = largest(largest_term(self._expression, whole_squares=True))
        except Undecided:
            return self.magnitude
        return max(own, whole if whole > self._reach**2 * expanded else expanded)


def joint_allowances(
    first: Expected, second: Expected, join: np.ufunc, error: Array
) -> Iterator[Array]:
    """As `Expected.allowances`, for an error that both values bear on."""
    for step, allowance in enumerate(map(join, first.allowances(), second.allowances())):
        yield allowance
        if first.is_far(error, allowance, step) or second.is_far(error, allowance, step):
            return
