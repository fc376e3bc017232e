"""One round of `gboost.fit`: a least-squares tree of the residuals, and a step along it."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from sympy import Expr
from sympy.core.symbol import Str

from mlcanon.conformance.conditions.evidence import Evidence
from mlcanon.conformance.families.gboost.objective import Objective
from mlcanon.conformance.families.gboost.spans import ANYTHING, Span, drift, exactly
from mlcanon.conformance.families.gboost.splits import FEW_ROWS, Splits
from mlcanon.conformance.families.gboost.trees import Place, Trees
from mlcanon.conformance.families.tree.cuts import Numbers
from mlcanon.spec.gboost.formulas import classifies, gap, word
from mlcanon.spec.gboost.problems import Search, median
from mlcanon.spec.language.rewrite import substitute

# From −1 to 1 in pieces, with those that hold 0, −1 and 1 first.
_SUBGRADIENTS = [Span(k / 7 - 1 / 7, k / 7 + 1 / 7) for k in (0, -6, 6, -2, 2, -4, 4)]


@dataclass(frozen=True)
class Rule:
    """How a fit goes: the statement's start and a row's residual, and where it seeks a step."""

    start: Expr
    residual: Expr
    search: Search

    def first(self, evidence: Evidence, objective: Objective) -> Span:
        if (start := evidence.answer.get("initial")) is not None:
            return objective.tolerated(exactly(start))
        # The tolerance of log_loss is for its steps: its start has a closed form.
        widen = objective.rounded if classifies(evidence.inputs) else objective.tolerated
        return widen(right_starts(self.start, evidence, objective))

    def round(
        self, evidence: Evidence, objective: Objective, F: Span, seen: Span | None
    ) -> "Round":
        return Round(self, evidence, objective, F, seen)


def right_starts(start: Expr, evidence: Evidence, objective: Objective) -> Span:
    start = substitute(start, {word.symbol: Str(objective.loss)})
    if start == median:
        return objective.medians(exactly(objective.y))
    expected = evidence.expect(start)
    return exactly(expected.value).widened(expected.allowance)


@dataclass(frozen=True)
class _Growth:
    search: Search
    objective: Objective
    F: Span
    residuals: Span

    def merits(self, place: Place, splits: Splits) -> Span:
        """The oracle cannot bound the gains, as a residual at a kink is a whole interval."""
        own, weights = self.residuals[place.rows], self.objective.weights[place.rows]
        largest = max(-own.low.min(), own.high.max())
        if not 0 < largest < np.inf:
            return Span(np.zeros(len(splits.at)), np.full(len(splits.at), np.inf))
        shares, precision = weights / weights.sum(), self.objective.precision
        own = Span(own.low / largest, own.high / largest)
        sides, sums = splits.added(shares), splits.sums(own * exactly(shares))
        means = Span(sums.low / sides, sums.high / sides)
        # The variance reduction is the product of the sides' shares and their means' squared gap.
        gains = (means[0] - means[1]).squared * exactly(sides[0] * sides[1])
        doubt = precision.tie_tolerance + drift(precision, len(shares))
        rounding = precision.reach * (shares @ (own.low / 2 + own.high / 2) ** 2)
        return Span(gains.low * (1 - doubt) - rounding, gains.high)

    def value(self, place: Place) -> Span:
        return self.extremes(place.rows)

    def extremes(self, rows: Numbers) -> Span:
        leaf = self.objective[rows]
        if self.search in ("tree", "none"):
            return leaf.mean(self.residuals[rows])
        if self.search == "newton" and leaf.loss == "log_loss":
            return leaf.newton_steps(self.F[rows])
        return leaf.best_constants(self.F[rows])

    def alone(self, rows: Numbers) -> Span:
        if self.search in ("tree", "none"):
            return self.residuals[rows]
        if self.objective.loss == "log_loss":
            return Span(np.array(-np.inf), np.array(np.inf))
        return exactly(self.objective.y[rows]) - self.F[rows]


class Round:
    """One round, from scores within F. A residual at a kink lies within `kink`."""

    def __init__(
        self,
        rule: Rule,
        evidence: Evidence,
        objective: Objective,
        F: Span,
        seen: Span | None,
        kink: Span = ANYTHING,
    ) -> None:
        self._rule, self._objective, self._F = rule, objective, F
        self._rows = np.flatnonzero(evidence.inputs["sample_weight"] > 0)
        self._rate, self._training = evidence.inputs["rate"], objective[self._rows]
        residuals = objective.residuals(F[: len(objective.y)], rule.residual)
        has_kink = objective.loss == "absolute_error" and rule.residual != gap
        kinked = has_kink & (residuals.width > 1)
        growth = _Growth(rule.search, objective, F, (residuals & kink).where(kinked, residuals))
        self._kinks = int(kinked[self._rows].sum())
        self._with_kink = partial(Round, rule, evidence, objective, F, seen)
        self._trees = Trees(evidence, growth, seen and seen - F)
        self._h = self._trees.outputs
        # With squared_error the leaves' means are best as they are.
        self._searches = rule.search == "tree" and objective.loss != "squared_error"
        # The residuals are a direction of descent, so no best step is negative.
        self._steps = Span(0.0, np.inf) if self._searches else exactly(1.0)

    @property
    def may_be_infinite(self) -> bool:
        h, y = self._h[self._rows], self._training.y
        if self._objective.loss != "log_loss":
            return False
        if self._searches:
            return bool(np.where(y == 1, h.high >= 0, h.low <= 0).all())
        return not (h.width < np.inf).all()

    def _best(self, steps: Span) -> Span:
        if not self._searches:
            return steps
        return self._training.best_steps(self._F[self._rows], self._h[self._rows], steps)

    def after(self, steps: Span | None = None) -> Span:
        """The scores that the round can lead to."""
        steps = steps or self._best(self._steps)
        steps = self._steps if steps.empty else steps
        return self._objective.rounded(self._F + exactly(self._rate) * steps * self._h)

    def steps_to(self, scores: Span) -> Span | str:
        """The steps that lead to these scores, or why none does."""
        steps = self._steps_to(scores)
        # A median puts one row at a kink. Among few rows, its range admits nearly every tree.
        if self._kinks == 1 and len(self._rows) <= FEW_ROWS and isinstance(steps, Span):
            reach = self._objective.precision.reach
            pieces = (self._with_kink(piece.widened(reach)) for piece in _SUBGRADIENTS)
            if all(isinstance(piece._steps_to(scores), str) for piece in pieces):
                return "With no subgradient at the kink does a right tree and step give this."
        return steps

    def _steps_to(self, scores: Span) -> Span | str:
        changes, rows = (scores - self._F) * exactly(1 / self._rate), self._rows
        steps = self._trees.steps_for(changes) & self._steps
        if steps.empty:
            return "No right tree of the residuals, with its step, changes the rows of X so."
        steps = self._best(steps)
        # This holds for whichever tree was taken, so no tie and no kink weakens it.
        descent = self._training.descent(self._F[rows], changes[rows], 1.0)
        if steps.empty or (self.is_exact and (descent.low > 0 or descent.high < 0)):
            return "The change, divided by the rate, is not the best step in its direction."
        possible = self._trees.can_change(changes, steps)[len(self._objective.y) :]
        return steps if possible.all() else f"No right leaf gives query {possible.argmin()} this."

    @property
    def is_exact(self) -> bool:
        search = self._rule.search
        return search != "none" and (search, self._objective.loss) != ("newton", "log_loss")
