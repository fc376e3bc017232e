"""The dual problem, and how near optimal a point of it is.

With βᵢ = αᵢyᵢ the dual is: minimise ½βᵀKβ − y·β where lower ≤ β ≤ upper and Σβ = 0. The residual
r = y − Kβ is its descent direction, and β is optimal when some b lies above the residual of every
row that can rise and below that of every row that can fall.

A regression has the same dual with its targets for y, bounds on either side of 0, and ε·Σ|β| added.
So a row pays a toll of ε to move away from 0, and gets it back on the way there.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Floats, Ints
from mlcanon.reference._numerics.rounding import EPS
from mlcanon.reference._shared.kernel import pairwise
from mlcanon.reference._shared.linear.design import medians
from mlcanon.reference.svm._formulas import combination
from mlcanon.reference.svm._rules import Expansion, Plane, Rule

# The residuals contain y, which is near ±1, so such differences are rounding at any scale of X.
RESOLUTION = 2.0**-47
# A median of about this many rows lies within the bulk of a column.
CENTRING_ROWS = 31
OVERFLOW = "the fit overflows float64: rescale X, or lower C, gamma or degree"


@dataclass(frozen=True)
class Dual:
    """The rows that have weight. The hard margin has infinite bounds."""

    form: pairwise.Form
    X: Floats
    y: Floats
    lower: Floats
    upper: Floats
    origin: Floats
    points: Floats  # X − origin, on which the kernel is evaluated
    diagonal: Floats
    epsilon: float
    regresses: bool
    hard: bool = False

    @classmethod
    def of(
        cls, form: pairwise.Form, X: Floats, y: Floats, limits: Floats, epsilon: float | None = None
    ) -> Self:
        """With an `epsilon` it is a regression, whose targets are near 1 in size."""
        origin: Floats = np.zeros(X.shape[1])
        points = X
        with np.errstate(all="ignore"):
            if form[0] == pairwise.DOT:
                # As Σβ = 0, moving the data changes only b. Products of centred rows cancel less.
                origin = medians(X, np.arange(0, len(X), 1 + len(X) // CENTRING_ROWS))
                points = X - origin
            diagonal = pairwise.diagonal(form, points)
        if not math.isfinite(4 * float(diagonal.max())):
            raise ValueError(OVERFLOW)
        if epsilon is not None:
            return cls(form, X, y, -limits, limits.copy(), origin, points, diagonal, epsilon, True)
        hard = bool(np.isinf(limits).any())
        lower, upper = np.where(y > 0, 0.0, -limits), np.where(y > 0, limits, 0.0)
        return cls(form, X, y, lower, upper, origin, points, diagonal, 0.0, False, hard)

    @property
    def linear(self) -> bool:
        return self.form[0] == pairwise.DOT

    @property
    def name(self) -> str:
        if self.regresses:
            return "svm.fit_regression"
        return "svm.fit_hard" if self.hard else "svm.fit"

    def box(self, side: Floats) -> tuple[Floats, Floats]:
        """The bounds within which the dual is smooth, for multipliers with these signs."""
        if not self.epsilon:
            return self.lower, self.upper
        return np.where(side < 0, self.lower, 0.0), np.where(side > 0, self.upper, 0.0)

    def free(self, beta: Floats) -> Ints:
        """The rows that are strictly within their box."""
        lower, upper = self.box(beta)
        return np.flatnonzero((beta > lower) & (beta < upper)).astype(np.int64)

    def rule(self, beta: Floats) -> Rule:
        """The decision function of these multipliers, without b."""
        support = beta != 0
        if self.linear:
            return Plane(self.origin, combination(self.points[support], beta[support]))
        return Expansion(self.form, self.X[support], beta[support])

    def noise(self, beta: Floats) -> Floats:
        """About how far rounding β and K moves each residual."""
        roots = np.sqrt(self.diagonal)
        terms = np.abs(beta) * roots
        largest = terms.max()
        noise: Floats = EPS * roots * largest * math.sqrt(np.sum((terms / (largest or 1)) ** 2))
        return noise

    def rounding(self, beta: Floats) -> float:
        """The violation that may be nothing else."""
        return RESOLUTION + float(self.noise(beta).max())


@kernel
def signed_key(value: float) -> int:
    """An integer of the same sign, in the order of the positive floats.

    LLVM vectorises only an integer maximum.
    """
    return int(np.float64(value).view(np.int64))


@kernel
def size_key(value: float) -> int:
    return signed_key(abs(value))


@kernel
def moved(value: float, change: float, lower: float, upper: float) -> float:
    """value + change, placed exactly on the bound that it reaches or misses only by rounding."""
    result = value + change
    slop = 4 * EPS * abs(change)
    if change > 0 and result >= upper - slop:
        return upper
    if change < 0 and result <= lower + slop:
        return lower
    return result


@kernel
def tolls(value: float, lower: float, upper: float, epsilon: float) -> tuple[float, float]:
    """What a multiplier pays for each unit that it rises, and that it falls. At a bound it is ∞."""
    rise = math.inf if value >= upper else -epsilon if value < 0 else epsilon
    fall = math.inf if value <= lower else -epsilon if value > 0 else epsilon
    return rise, fall


@kernel
def demands(beta: Floats, residual: Floats, lower: Floats, upper: Floats, epsilon: float) -> Floats:
    """The least and the greatest b at which each row is content, as two rows."""
    ends = np.empty((2, beta.size))
    for t in range(beta.size):
        rise, fall = tolls(beta[t], lower[t], upper[t], epsilon)
        ends[0, t], ends[1, t] = residual[t] - rise, residual[t] + fall
    return ends


@dataclass(frozen=True)
class Solution:
    """Multipliers and a decision function, with their errors measured on every row."""

    beta: Floats
    rule: Rule
    decision: Floats
    violation: float
    gap: float
    scale: float = 1.0
    """What the violation is measured against."""

    @property
    def error(self) -> float:
        return max(self.violation / self.scale, self.gap)


def _grade(dual: Dual, beta: Floats, rule: Rule, decision: Floats) -> Solution:
    if not (np.isfinite(decision).all() and np.isfinite(beta).all()):
        raise ValueError(OVERFLOW)
    if dual.regresses:
        # The fit is the optimum for targets that differ by the violation. A gap would add nothing
        # to that, and where the tube holds every row its rounding is no share of the objective.
        # b is halfway between the two worst rows, so either tells.
        least, _ = demands(beta, dual.y - decision, dual.lower, dual.upper, dual.epsilon)
        violation, scale = max(0.0, least.max()), max(1.0, np.abs(decision).mean())
        return Solution(beta, rule, decision, float(violation), 0.0, float(scale))
    margins = dual.y * decision
    alpha = np.abs(beta)
    # Primal minus dual is the sum of weight × wrong, whose terms are not negative, so the gap
    # comes without the cancellation of the two objectives.
    weight = np.where(margins < 1, dual.upper - dual.lower - alpha, alpha)
    wrong = np.abs(margins - 1)
    violation = float(wrong[weight > 0].max(initial=0))
    gap = float(np.sum(weight * wrong))
    objective = max(0.0, float(np.sum(alpha * (1 - 0.5 * margins))))
    relative = 0.0 if gap == 0 else gap / (gap + objective) if math.isfinite(gap) else 1.0
    return Solution(beta, rule, decision, violation, relative)


def measure(dual: Dual, beta: Floats, rule: Rule, values: Floats | None = None) -> Solution:
    """Give the rule its b, the middle of the interval that optimality allows, and grade it.

    `values` are the rule's on the rows, where they are known already.
    """
    values = rule(dual.X) if values is None else values
    least, most = demands(beta, dual.y - values, dual.lower, dual.upper, dual.epsilon)
    b = float(least.max() + most.min()) / 2
    return _grade(dual, beta.copy(), replace(rule, offset=rule.offset + b), values + b)


def _on_bounds(dual: Dual, solution: Solution) -> Solution:
    """Clear free multipliers that are mere residue, since one of them pins b to an end."""
    beta, free = solution.beta.copy(), dual.free(solution.beta)
    lower, upper = (bound[free] for bound in dual.box(beta))
    nearest = np.where(beta[free] - lower < upper - beta[free], lower, upper)
    if not free.size or np.abs(nearest - beta[free]).max() > 256 * EPS * np.abs(beta).max():
        return solution
    beta[free] = nearest
    return measure(dual, beta, solution.rule)


def _lifted(dual: Dual, solution: Solution) -> Solution:
    """Scale up until no margin is below 1: a huge C makes a large gap of a tiny shortfall."""
    factor = 1.0
    lifted = solution
    for attempt in range(6):
        least = (dual.y * lifted.decision).min()
        if not 0.5 < least < 1:
            break
        factor *= (1 + 2**attempt * EPS) / least + attempt * solution.violation
        beta, rule = factor * solution.beta, solution.rule.scaled(factor)
        if (beta < dual.lower).any() or (beta > dual.upper).any():
            break
        lifted = _grade(dual, beta, rule, rule(dual.X))
    return lifted


def tidy(dual: Dual, solution: Solution, tolerance: float) -> Solution:
    """The solution without the two traces of rounding that are out of proportion to their size."""
    cleared = _on_bounds(dual, solution)
    if cleared.error <= max(solution.error, tolerance):
        solution = cleared
    if solution.gap > tolerance:
        return min(solution, _lifted(dual, solution), key=lambda candidate: candidate.error)
    return solution
