"""A case's loss where the scores are known only within spans, and its minimisers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
from sympy import Expr, Function, lambdify
from sympy.core.symbol import Str

from mlcanon.conformance.conditions.evidence import Evidence
from mlcanon.conformance.families.gboost.spans import ANYTHING, Span, drift, exactly, summed
from mlcanon.spec.evaluation.tolerance import Precision
from mlcanon.spec.gboost import formulas
from mlcanon.spec.language.nodes import Indicator
from mlcanon.spec.language.rewrite import at_end, substitute
from mlcanon.spec.language.symbols import i
from mlcanon.spec.language.values import Array

# A search tries so many steps at once, or fewer if they would make more cells than this.
_GRID, _CELLS = 32, 2**12
_OF_LOG_ODDS = ("log_loss", "softmax")


def sigmoid(F: Any) -> Any:
    return 1 / (1 + np.exp(-F))


@cache
def _in_floats(residual: Expr, loss: str) -> list[Callable[[Any, Any], Any]]:
    """Functions of y and F, for a row's least residual and its greatest."""
    form = substitute(residual, {formulas.word.symbol: Str(loss)})
    ends = (at_end(form, end).replace(Indicator, Function("holds")) for end in (0, 1))
    names = [{"exp": np.exp, "holds": np.float64}]
    return [lambdify([formulas.y[i], formulas.F[i]], end, names) for end in ends]


def _rank(value: float) -> int:
    """The place of a float among all floats. Infinity counts as a very large one."""
    return int(np.float64(min(abs(value), 1e300)).view(np.int64)) * (1 if value > 0 else -1)


def _advance(
    ruled_out: Callable[[Array], Any], start: float, stop: float, finest: int, grid: int
) -> float:
    """Move from start toward stop as far as a step that is ruled out: past stop, if that is.

    The search is over the floats' ranks, so that it needs no scale.
    """
    near, far, found = _rank(start), _rank(stop), start
    parts = range(grid + 1)
    while True:
        ranks = np.array([near + (far - near) * part // grid for part in range(grid + 1)])
        steps = np.copysign(np.abs(ranks).view(np.float64), ranks)
        if len(hits := np.flatnonzero(ruled_out(steps[parts, None]))):
            last = parts[hits[-1]]
        elif parts[0]:
            last = 0
        else:
            return found
        if last == grid:
            return np.nan
        near, far, found = int(ranks[last]), int(ranks[last + 1]), float(steps[last])
        if abs(far - near) <= finest:
            return found
        parts = range(1, grid)  # both ends are known by now


@dataclass(frozen=True)
class Objective:
    """The weighted loss of some rows."""

    loss: str
    y: Array
    weights: Array
    precision: Precision
    size: float
    """The scale of a score, without the case's offset."""
    noise: float
    """How far rounding can move a score, beyond the part that is relative to it."""

    @classmethod
    def of(cls, evidence: Evidence) -> "Objective":
        inputs, precision = evidence.inputs, evidence.precision
        y = inputs["y"].astype(np.float64)
        weights = inputs.get("sample_weight", np.ones(len(y)))
        largest = size = 1.0
        if inputs["loss"] not in _OF_LOG_ODDS:
            scores = np.append(y[weights > 0], inputs.get("F", inputs.get("initial", [])))
            largest = float(np.abs(scores).max())
            size = float(np.abs(scores - evidence.offsets.get("y", 0)).max()) or 1.0
        noise = precision.reach * largest + precision.units * float(np.finfo(precision.dtype).tiny)
        return cls(inputs["loss"], y, weights / weights.max(), precision, size, noise)

    def __getitem__(self, rows: Any) -> "Objective":
        return replace(self, y=self.y[rows], weights=self.weights[rows])

    def rounded(self, F: Span) -> Span:
        return F.widened(self.noise, self.precision.reach)

    def tolerated(self, F: Span) -> Span:
        size = self.size
        if self.loss in _OF_LOG_ODDS:
            size = np.clip(np.minimum(np.abs(F.low), np.abs(F.high)), size, 1e300)
        return self.rounded(F).widened(self.precision.tolerance * size)

    def mean(self, values: Span) -> Span:
        shares = self.weights / self.weights.sum()
        by_row = Span(values.low.T, values.high.T)
        mean = summed(shares.dot, by_row, self.precision)
        # The sum of the weights drifts too.
        return mean.widened(0, drift(self.precision, len(shares)))

    def residuals(self, F: Span, residual: Expr = formulas.downhill) -> Span:
        """A residual never rises with F. The rounding of y − F is in F's own span."""
        least, greatest = _in_floats(residual, self.loss)
        exact = Span(least(self.y, F.high), greatest(self.y, F.low))
        is_gap = self.loss == "squared_error" or residual == formulas.gap
        return exact if is_gap else exact.widened(self.precision.reach)

    def descent(self, F: Span, h: Span, step: Any) -> Span:
        """How fast the loss falls at F + step·h, up to a positive factor."""
        terms = h * self.residuals(F + exactly(step) * h)
        return self.mean(terms.widened(0, self.precision.reach + self.precision.tolerance))

    def best_steps(self, F: Span, h: Span, within: Span = ANYTHING) -> Span:
        """Bounds on the steps along h that minimise the loss. They may be empty.

        The loss is convex, so where it surely falls, every best step is larger.
        """
        finest = int(2**49 * (self.precision.reach + self.precision.tolerance))
        advance = partial(_advance, finest=finest, grid=min(max(_CELLS // len(self.y), 2), _GRID))
        return Span(
            advance(lambda steps: self.descent(F, h, steps).low > 0, within.low, within.high),
            advance(lambda steps: self.descent(F, h, steps).high < 0, within.high, within.low),
        )

    def medians(self, values: Span) -> Span:
        """From the lowest weighted median of the low ends to the highest of the high ends."""
        doubt = self.precision.reach + drift(self.precision, len(self.y))

        def lowest(ends: Array) -> Any:
            order = np.argsort(ends)
            below = np.cumsum(self.weights[order])
            return ends[order[np.argmax(below >= below[-1] * (0.5 - doubt))]]

        return Span(lowest(values.low), -lowest(-values.high))

    def best_constants(self, F: Span) -> Span:
        """The constants that minimise the loss when they are added to F."""
        if self.loss == "log_loss":
            return self.best_steps(F, exactly(1.0))
        gaps = exactly(self.y) - F
        return self.mean(gaps) if self.loss == "squared_error" else self.medians(gaps)

    def newton_steps(self, F: Span) -> Span:
        """For log_loss, the mean residual over the mean of σ(F)(1 − σ(F))."""
        farthest, nearest = np.maximum(-F.low, F.high), np.clip(0, F.low, F.high)
        bends = Span(*(sigmoid(end) * sigmoid(-end) for end in (farthest, nearest)))
        bend = self.mean(bends).widened(self.precision.reach)
        if bend.low <= 0:
            return ANYTHING
        return self.mean(self.residuals(F)) * Span(1 / bend.high, 1 / bend.low)
