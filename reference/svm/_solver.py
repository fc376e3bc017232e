"""The course of a fit: SMO while it is the cheaper way, then the active-set method.

Both work on a part of the rows at a time, unless the pivots have explicit features. Between the
two, a linear fit of many rows leaps ahead to the guess of an interior-point method.
Where only a few rows can lie on the margin, the active-set method needs neither.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from mlcanon.reference._core import memory, validate
from mlcanon.reference._core.progress import Progress
from mlcanon.reference._core.types import Floats, Ints, Real, Whole
from mlcanon.reference._numerics.rounding import EPS
from mlcanon.reference._shared.kernel import pairwise
from mlcanon.reference.svm import _smo
from mlcanon.reference.svm._active_set import Unbounded, pivots
from mlcanon.reference.svm._dual import Dual, Solution, measure, tidy
from mlcanon.reference.svm._feature_space import FeatureSpace
from mlcanon.reference.svm._gram_space import GramSpace
from mlcanon.reference.svm._interior import Interior
from mlcanon.reference.svm._parts import Part, Room
from mlcanon.reference.svm._rules import Monomials

# Costs are counted, not timed, so that a fit is repeatable. The unit is one row in one SMO step.
STEP_OVERHEAD = 50
PIVOT_OVERHEAD = 60_000
PART_OVERHEAD = 500_000
# On fewer features the interior-point method is so cheap that SMO gets no turn before it.
SMO_FIRST = 64
# With so few rows, or a hard margin on so few features, the pivots cost no more than SMO's passes.
FEW = 8
# Up to this many rows the exact optimum costs milliseconds, so a fit always goes on to it.
ALWAYS_EXACT = 300
# Up to this cost of a factorisation a linear fit never uses the kernel matrix for its pivots.
CHEAP_FACTORISATION = 100_000
# Where rounding defeats a polynomial kernel, its explicit features take over within these limits.
MAX_MONOMIALS = 10_000
MAX_FACTORISATION = 100_000_000
MAX_DEGREE = 30
# Summing w from large multipliers leaves rounding in it for good. A small problem starts afresh
# if that moves the usual residual by more than this, and a large one only if it swamps it.
TRUSTED_NOISE = 1e-10
# SMO's own residuals are taken for true where the tolerance is this many times their rounding.
TRUSTED_DRIFT = 10_000
# Rounding can make the pivots cycle, so a run of them ends after this many for each row.
PIVOTS_PER_ROW = 50


class Settings:
    """The keywords that all the fits take, checked."""

    def __init__(self, tolerance: Real, cache_megabytes: Real, max_iterations: Whole) -> None:
        self.tolerance = validate.real("tolerance", tolerance, above=0, below=1)
        megabytes = validate.positive("cache_megabytes", cache_megabytes)
        self.cache_bytes = int(min(megabytes, 2**40) * 2**20)
        self.limit = validate.whole("max_iterations", max_iterations, at_least=1)


class Solver:
    """One fit. `iterations` counts the steps of all three methods."""

    def __init__(self, dual: Dual, settings: Settings, report: Progress) -> None:
        self._dual, self._report = dual, report
        self._tolerance, self._limit = settings.tolerance, settings.limit
        self._n, self._d = dual.X.shape
        self._room = Room(self._n, settings.cache_bytes)
        self._explicit = dual.linear and (
            min(self._n, self._d) ** 2 * self._d <= CHEAP_FACTORISATION
        )
        kind, _, _, degree = dual.form
        self._features = self._n if kind == pairwise.RBF else math.comb(self._d + degree, degree)
        self._spent = 0
        self.iterations = 0

    @property
    def exhausted(self) -> bool:
        return self.iterations >= self._limit

    def solve(self) -> Solution:
        """The best solution found. Raises Unbounded if there is no hard margin."""
        if self._n <= FEW or (self._dual.hard and self._d <= FEW):
            return self._finish(self._measure(np.zeros(self._n)))
        if patience := self._patience():
            solution = self._descend(np.zeros(self._n), patience)
            if self._spent <= patience or self._good(solution):
                return self._conclude(solution)
        return self._leap()

    def _conclude(self, solution: Solution) -> Solution:
        if self.exhausted or (self._good(solution) and self._n > ALWAYS_EXACT):
            return solution
        return self._finish(solution)

    def _finish(self, solution: Solution) -> Solution:
        if not self._explicit:
            solution = self._finish_with_kernel(solution)
            if self.exhausted or self._good(solution):
                return solution
        if self._dual.linear:
            return self._finish_with_features(solution, None)
        if self._affords_monomials(solution):
            features = Monomials.of(self._dual.form, self._d)
            count = len(features.columns)
            subject = f"{count:,} monomials of {self._n:,} rows"
            memory.require(self._dual.name, subject, 2 * count * self._n, "lower cache_megabytes")
            return self._finish_with_features(solution, features)
        return solution

    def _patience(self) -> float:
        """What SMO may cost before the interior-point method is tried: a fifth of its cost."""
        tall = self._n > max(ALWAYS_EXACT, 2 * self._d)
        if tall and self._dual.linear and not self._dual.hard:
            return self._n * self._d**2 / 8 if self._d >= SMO_FIRST else 0
        return math.inf

    def _leap(self) -> Solution:
        """Finish from the interior-point method's guess. If that is vague, SMO goes on."""
        interior = Interior(self._dual)
        self._run(interior.steps(), "interior point")
        guess = interior.guess()
        if self._dual.free(guess).size <= 2 * (self._d + 1):
            return self._finish(self._measure(guess))
        return self._conclude(self._descend(guess, math.inf))

    def _affords_monomials(self, solution: Solution) -> bool:
        kind, _, _, degree = self._dual.form
        if kind != pairwise.POLYNOMIAL or degree > MAX_DEGREE:
            return False
        count = self._features
        basis = min(count, self._dual.free(solution.beta).size)
        return (
            count <= MAX_MONOMIALS
            and count * self._n <= self._room.capacity**2
            and count * basis**2 <= MAX_FACTORISATION
        )

    def _good(self, solution: Solution) -> bool:
        return solution.error <= self._tolerance

    def _better(self, old: Solution, new: Solution) -> Solution:
        new = tidy(self._dual, new, self._tolerance)
        return new if self._good(new) or new.error <= old.error else old

    def _measure(self, beta: Floats) -> Solution:
        return measure(self._dual, beta, self._dual.rule(beta))

    def _whole(self, solution: Solution) -> Part:
        """Its residuals are less b, which is common to all and so changes no step."""
        residual = self._dual.y - solution.decision
        return Part(self._dual, solution.beta.copy(), residual, np.arange(self._n))

    def _count(self, steps: int, note: str) -> None:
        self.iterations += steps
        self._report.update(self.iterations, note)

    def _crawls(self, inner: Part, in_play: int) -> bool:
        """Whether SMO has cost what the pivots would. Switching then at most doubles the cost."""
        basis = min(inner.dual.free(inner.beta).size, self._features) + 1
        if self._dual.hard:
            in_play = min(in_play, 4 * basis)
        work = self._n / 2 if self._explicit else (inner.beta.size + basis) / 10
        return self._room.holds(basis) and self._spent > in_play * (PIVOT_OVERHEAD + work * basis)

    def _pass(self, solution: Solution, patience: float) -> tuple[Solution, bool]:
        """A run of SMO, and whether another is worth while."""
        dual, whole, start = self._dual, self._whole(solution), self.iterations
        # The violation is half of the spread. Where it is small enough and the gap is not, a pass
        # aims at the gap.
        target = solution.violation * min(1, 1.98 * self._tolerance / solution.error)
        beta, last = solution.beta.copy(), None
        for inner, steps, outer in _smo.descend(
            whole, self._room, target, lambda: self._limit - self.iterations
        ):
            beta[inner.places], size = inner.beta, inner.beta.size
            self._count(steps, f"SMO on {size} rows, from a violation of {outer.spread / 2:.0e}")
            self._spent += steps * (size + STEP_OVERHEAD)
            if inner is not last:
                self._spent, last = self._spent + PART_OVERHEAD + outer.dual.X.size, inner
            if self.exhausted or self._spent > patience or self._crawls(inner, outer.in_play.size):
                return self._measure(beta), False
        drift = dual.rounding(beta) + EPS * (np.abs(dual.y).max() + abs(solution.rule.offset))
        trusted = self._n > ALWAYS_EXACT and TRUSTED_DRIFT * drift < self._tolerance
        values = dual.y - whole.residual - solution.rule.offset if trusted else None
        again = self.iterations > start and whole.spread <= target
        return measure(dual, beta, dual.rule(beta), values), again

    def _descend(self, beta: Floats, patience: float) -> Solution:
        solution, again = self._measure(beta), True
        while again and not self._good(solution):
            solution, again = self._pass(solution, patience)
        return tidy(self._dual, solution, self._tolerance)

    def _run(self, steps: Iterator[None], note: str = "active set") -> bool:
        """Take the steps, and say whether they came to their own end."""
        allowed = min(self._limit - self.iterations, PIVOTS_PER_ROW * (self._n + 10))
        start = self.iterations
        for _ in islice(steps, allowed):
            self._count(1, note)
        return self.iterations - start < allowed

    def _cluttered(self, solution: Solution) -> bool:
        """Whether to start afresh: a hard margin needs d + 1 rows, and any other costs a pivot."""
        return self._dual.hard and int(np.count_nonzero(solution.beta)) > 4 * (self._d + 1)

    def _pivots_in_parts(self, whole: Part, beta: Floats) -> Iterator[None]:
        """Solve part after part exactly, until the worst pair lies in the one just solved."""
        rows: Ints = np.zeros(0, np.int64)
        while not np.isin(whole.pair, rows).all():
            inner, outside = whole.of(rows := self._room.choose(whole)), beta.copy()
            outside[rows] = 0
            space = GramSpace(inner, self._room.gram(inner), self._dual.noise(outside)[rows])
            for _ in pivots(inner.dual, space, inner.beta):
                beta[rows] = inner.beta
                yield
            whole.absorb(rows, inner)

    def _finish_with_kernel(self, best: Solution) -> Solution:
        latest = self._measure(np.zeros(self._n)) if self._cluttered(best) else best
        # A second run starts from fresh residuals, and so corrects the drift of the first.
        for _ in range(2):
            beta = latest.beta.copy()
            # The kernel matrix is too coarse to say that there is no margin. The features decide.
            with suppress(Unbounded):
                self._run(self._pivots_in_parts(self._whole(latest), beta))
            latest = self._measure(beta)
            best = self._better(best, latest)
            if self.exhausted or self._good(best):
                break
        return best

    def _finish_with_features(self, best: Solution, features: Monomials | None) -> Solution:
        dual = self._dual
        trusted = TRUSTED_NOISE if self._n <= ALWAYS_EXACT else 1
        warm = np.median(dual.noise(best.beta)) <= trusted and not self._cluttered(best)
        beta = best.beta.copy() if warm else np.zeros(self._n)
        space = FeatureSpace(dual, features, beta)
        if self._run(pivots(dual, space, beta)) and dual.hard and space.blurred():
            raise Unbounded
        return self._better(best, measure(dual, beta, space.rule()))
