"""Follows a fit round by round, with a span of scores for each row of X and each query.

A tie widens the spans, so less is judged after it. A returned stage narrows them again.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
from sympy import log

from mlcanon.spec.catalogue.conditions import HELD, OPEN, Evidence, Outcome, broken, whole_numbers
from mlcanon.spec.evaluation.tolerance import Precision
from mlcanon.spec.gboost.formulas import classifies
from mlcanon.spec.gboost.objective import Objective, sigmoid
from mlcanon.spec.gboost.spans import ANYTHING, Span, exactly, hull
from mlcanon.spec.gboost.trees import Trees
from mlcanon.spec.language.values import Array
from mlcanon.spec.tree.splits import Rows, mean

_LOG_ODDS = log(mean / (1 - mean))
# A span earns credit only if it is at most this part of the scores' size.
_NARROW = 1 / 8
# Under log_loss, scores that are off by more than this are not put down to a loose step.
_LOOSE_STEP = 1e-3
# From −1 to 1 in pieces, with those that hold 0, −1 and 1 first.
_SUBGRADIENTS = [Span(k / 7 - 1 / 7, k / 7 + 1 / 7) for k in (0, -6, 6, -2, 2, -4, 4)]


@dataclass(frozen=True)
class Rule:
    """How a fit goes. The defaults are the catalogue's."""

    start: Literal["best", "mean", "zero"] = "best"
    residual: Literal["gradient", "gap"] = "gradient"
    step: Literal["tree", "leaf", "newton", "none"] = "tree"


def right_starts(rule: Rule, evidence: Evidence, objective: Objective) -> Span:
    if rule.start == "zero":
        return exactly(0.0)
    if rule.start == "best" and objective.loss == "absolute_error":
        return objective.medians(exactly(objective.y))
    odds = rule.start == "best" and objective.loss == "log_loss"
    expected = evidence.expect(_LOG_ODDS if odds else mean)
    return exactly(expected.value).widened(expected.allowance)


def initial_is_best(rule: Rule, evidence: Evidence) -> Outcome:
    got, objective = evidence.answer["initial"], Objective.of(evidence)
    starts = right_starts(rule, evidence, objective)
    if (objective.tolerated(starts) & exactly(got)).empty:
        return broken(got, starts.shown(objective.size))
    is_tie = objective.loss == "absolute_error"
    return HELD if is_tie or objective.rounded(starts).width <= objective.size else OPEN


class Round:
    """One round, from scores within F. A residual at a kink lies within `kink`."""

    def __init__(
        self, rule: Rule, evidence: Evidence, objective: Objective, F: Span, kink: Span = ANYTHING
    ) -> None:
        self._rule, self._objective, self._F = rule, objective, F
        self._rows = np.flatnonzero(evidence.inputs["sample_weight"] > 0)
        self._rate, self._training = evidence.inputs["rate"], objective[self._rows]
        follows = replace(objective, loss="squared_error") if rule.residual == "gap" else objective
        residuals = follows.residuals(F[: len(objective.y)])
        kinked = (follows.loss == "absolute_error") & (residuals.width > 1)
        self._residuals = (residuals & kink).where(kinked, residuals)
        self._kinks = int(kinked[self._rows].sum())
        self._with_kink = partial(Round, rule, evidence, objective, F)
        self._trees = Trees(evidence, self._residuals, self._leaf_value)
        self._h = self._trees.outputs
        # With squared_error the leaves' means are best as they are.
        self._searches = rule.step == "tree" and objective.loss != "squared_error"
        # The residuals are a direction of descent, so no best step is negative.
        self._steps = Span(0.0, np.inf) if self._searches else exactly(1.0)

    def _leaf_value(self, rows: Rows) -> Span:
        own, step = list(rows), self._rule.step
        leaf = self._objective[own]
        if step in ("tree", "none"):
            return leaf.mean(self._residuals[own])
        if step == "newton" and leaf.loss == "log_loss":
            return leaf.newton_steps(self._F[own])
        return leaf.best_constants(self._F[own])

    @property
    def may_be_infinite(self) -> bool:
        h, y = self._h[self._rows], self._training.y
        if self._objective.loss != "log_loss":
            return False
        if self._searches:
            return bool(np.where(y == 1, h.high >= 0, h.low <= 0).all())
        return not np.isfinite(h.width).all()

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
        # A median puts one row at a kink. Its whole range would admit nearly every tree at once.
        if self._kinks == 1 and isinstance(steps, Span):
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
        step = self._rule.step
        return step != "none" and (step, self._objective.loss) != ("newton", "log_loss")


def _scores(output: str, got: Array, objective: Objective) -> Span:
    """The scores that an output's values stand for. They are empty where none does."""
    precision = objective.precision
    if output == "labels":
        sides = Span(np.where(got == 1, 0, -np.inf), np.where(got == 0, 0, np.inf))
        scores = sides.where(np.isin(got, (0, 1)), exactly(np.nan))
    elif output == "probabilities":
        shares = exactly(got).widened(precision.reach + precision.tolerance)
        ones = shares[:, 1] & exactly(1) - shares[:, 0] & Span(0, 1)
        scores = Span(*(np.log(end) - np.log1p(-end) for end in (ones.low, ones.high)))
        scores = exactly(np.nan).where(ones.empty, scores)
    else:
        scores = exactly(np.where(np.isfinite(got), got, np.nan))
    return objective.tolerated(scores)


def _report(output: str, got: Array, F: Span, objective: Objective, note: str) -> Outcome:
    """`F` holds the right scores."""
    if output == "labels":
        right = np.where(F.low > 0, 1, np.where(F.high < 0, 0, got == 1))
        return broken(whole_numbers(got), right, note)
    if output == "probabilities":
        ends = ((-F.high, F.low), (-F.low, F.high))
        F = Span(*(sigmoid(np.column_stack(pair)) for pair in ends))
    return broken(got, F.shown(objective.size), note)


def _positions(evidence: Evidence) -> Any:
    """For each row of X and each query, a query that equals it, or −1."""
    query = evidence.inputs["query"].tolist()
    found = {tuple(point): position for position, point in enumerate(query)}
    twins = [found.get(tuple(point), -1) for point in evidence.inputs["X"].tolist()]
    return np.array([*twins, *range(len(query))])


def _follow(evidence: Evidence, rule: Rule, output: str, held_to: Precision) -> Outcome:
    """The rounds go at the evidence's precision, and what is returned is held to `held_to`."""
    got, objective = evidence.answer[output], Objective.of(evidence)
    rounds, count, positions = evidence.inputs["rounds"], len(objective.y), _positions(evidence)
    returned = dict(enumerate(got, 1)) if output == "stages" else {rounds: got}
    start = evidence.answer.get("initial")
    starts = right_starts(rule, evidence, objective) if start is None else exactly(start)
    # The tolerance of log_loss is for its steps: its start has a closed form.
    widen = (
        objective.rounded if start is None and classifies(evidence.inputs) else objective.tolerated
    )
    F = widen(starts) + exactly(np.zeros(len(positions)))
    weighed, narrow, result = np.flatnonzero(objective.weights), _NARROW * objective.size, OPEN
    for number in range(1, rounds + 1):
        round = Round(rule, evidence, objective, F)
        if round.may_be_infinite:
            break
        if number not in returned:
            F = objective.tolerated(round.after())
            continue
        scores = _scores(output, returned[number], replace(objective, precision=held_to))
        seen = scores[positions].where(positions >= 0, ANYTHING)
        steps = "No finite scores give this." if scores.empty.any() else round.steps_to(seen)
        if isinstance(steps, str):
            note = f"Round {number}: {steps}"
            return _report(output, returned[number], round.after()[count:], objective, note)
        after = round.after(steps)
        pinned = round.is_exact and (seen - F)[weighed].width.max() <= narrow
        if pinned or after[count:].width.min() <= narrow:
            result = HELD
        if held_to != objective.precision:
            # The next tree must be right for the scores as returned, or for the exact ones.
            own = _scores(output, returned[number], objective)[positions]
            seen = hull([own, seen & round.after()])
        F = seen.where(positions >= 0, objective.tolerated(after))
    return result


def follows_the_rounds(rule: Rule, output: str, evidence: Evidence) -> Outcome:
    return evidence.once(_follow, rule, output, evidence.precision)


def is_not_far_off(rule: Rule, output: str, evidence: Evidence) -> Outcome:
    """Tells wrong from imprecise: the trees are chosen strictly, and only the numbers may be off.

    At the outer tolerance the rounds would admit other splits, and after some rounds anything.
    """
    if follows_the_rounds(rule, output, evidence).state != "broken":
        return OPEN
    precision = evidence.precision
    outer = max(precision.tolerance, min(precision.outer_tolerance, _LOOSE_STEP))
    return _follow(evidence, rule, output, replace(precision, tolerance=outer))


def agrees_with(finer: str, output: str, evidence: Evidence) -> Outcome:
    """An output says what another, which is judged by itself, says of the last scores."""
    got, objective = evidence.answer[output], Objective.of(evidence)
    source = evidence.answer[finer]
    F = _scores(finer, source[-1] if finer == "stages" else source, objective)
    if F.empty.any():
        return OPEN
    if (F & _scores(output, got, objective)).empty.any():
        return _report(output, got, F, objective, f"The expected values follow from {finer}.")
    return HELD
