"""Follows a fit round by round, with a span of scores for each row of X and each query.

A tie widens the spans, so less is judged after it. A returned stage narrows them again.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sympy import Expr
from sympy.core.symbol import Str

from mlcanon.conformance.conditions import choice
from mlcanon.conformance.conditions.evidence import HELD, OPEN, Evidence, Outcome, broken
from mlcanon.conformance.families.gboost.objective import Objective, sigmoid
from mlcanon.conformance.families.gboost.spans import ANYTHING, Span, exactly, hull
from mlcanon.conformance.families.gboost.trees import Trees
from mlcanon.conformance.families.tree.splits import Rows
from mlcanon.spec.evaluation.tolerance import Precision
from mlcanon.spec.gboost.formulas import classifies, gap, word
from mlcanon.spec.gboost.problems import Search, median
from mlcanon.spec.language.rewrite import substitute
from mlcanon.spec.language.values import Array, Mask

# A span earns credit only if it is at most this part of the scores' size.
_NARROW = 1 / 8
# Under log_loss, scores that are off by more than this are not put down to a loose step.
_LOOSE_STEP = 1e-3
# From −1 to 1 in pieces, with those that hold 0, −1 and 1 first.
_SUBGRADIENTS = [Span(k / 7 - 1 / 7, k / 7 + 1 / 7) for k in (0, -6, 6, -2, 2, -4, 4)]


@dataclass(frozen=True)
class Rule:
    """How a fit goes: the statement's start and a row's residual, and where it seeks a step."""

    start: Expr
    residual: Expr
    search: Search


def right_starts(start: Expr, evidence: Evidence, objective: Objective) -> Span:
    start = substitute(start, {word.symbol: Str(objective.loss)})
    if start == median:
        return objective.medians(exactly(objective.y))
    expected = evidence.expect(start)
    return exactly(expected.value).widened(expected.allowance)


class Round:
    """One round, from scores within F. A residual at a kink lies within `kink`."""

    def __init__(
        self, rule: Rule, evidence: Evidence, objective: Objective, F: Span, kink: Span = ANYTHING
    ) -> None:
        self._rule, self._objective, self._F = rule, objective, F
        self._rows = np.flatnonzero(evidence.inputs["sample_weight"] > 0)
        self._rate, self._training = evidence.inputs["rate"], objective[self._rows]
        residuals = objective.residuals(F[: len(objective.y)], rule.residual)
        has_kink = objective.loss == "absolute_error" and rule.residual != gap
        kinked = has_kink & (residuals.width > 1)
        self._residuals = (residuals & kink).where(kinked, residuals)
        self._kinks = int(kinked[self._rows].sum())
        self._with_kink = partial(Round, rule, evidence, objective, F)
        self._trees = Trees(evidence, self._residuals, self._leaf_value)
        self._h = self._trees.outputs
        # With squared_error the leaves' means are best as they are.
        self._searches = rule.search == "tree" and objective.loss != "squared_error"
        # The residuals are a direction of descent, so no best step is negative.
        self._steps = Span(0.0, np.inf) if self._searches else exactly(1.0)

    def _leaf_value(self, rows: Rows) -> Span:
        own, search = list(rows), self._rule.search
        leaf = self._objective[own]
        if search in ("tree", "none"):
            return leaf.mean(self._residuals[own])
        if search == "newton" and leaf.loss == "log_loss":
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
        search = self._rule.search
        return search != "none" and (search, self._objective.loss) != ("newton", "log_loss")


def reachable(evidence: Evidence, rule: Rule) -> Span:
    """The queries' scores in any right fit, with a row for each round."""
    objective, inputs = Objective.of(evidence), evidence.inputs
    F = objective.tolerated(right_starts(rule.start, evidence, objective))
    F += exactly(np.zeros(inputs["n"] + inputs["m"]))
    low, high = (np.full((inputs["rounds"], inputs["m"]), end) for end in (-np.inf, np.inf))
    for number in range(inputs["rounds"]):
        # A returned stage may be off by the tolerance, and the judge grants that again from there.
        round = Round(rule, evidence, objective, objective.tolerated(F))
        if round.may_be_infinite:
            break
        F = objective.tolerated(round.after())
        queries = ANYTHING.where(F.empty, F)[inputs["n"] :]
        low[number], high[number] = queries.low, queries.high
    return Span(low, high)


def _scores(output: str, got: Array, objective: Objective) -> Span:
    """The scores that an output's values stand for. They are empty where none does."""
    precision = objective.precision
    if output == "labels":
        sides = Span(np.where(got == 1, 0, -np.inf), np.where(got == 0, 0, np.inf))
        scores = sides.where(np.isin(got, (0, 1)), exactly(np.nan))
    elif output == "probabilities":
        given = exactly(got).widened(precision.reach + precision.tolerance)
        ones = given[:, 1] & exactly(1) - given[:, 0] & Span(0, 1)
        scores = Span(*(np.log(end) - np.log1p(-end) for end in (ones.low, ones.high)))
        scores = exactly(np.nan).where(ones.empty, scores)
    else:
        scores = exactly(np.where(np.isfinite(got), got, np.nan))
    return objective.tolerated(scores)


def shares(F: Span) -> Span:
    """The probabilities of 0 and 1 at these scores."""
    return Span(*(sigmoid(np.column_stack(pair)) for pair in ((-F.high, F.low), (-F.low, F.high))))


def right_labels(F: Span) -> Mask:
    return choice.possible(*(np.column_stack([np.zeros(len(end)), end]) for end in (F.low, F.high)))


def _report(output: str, got: Array, F: Span, objective: Objective, note: str) -> Outcome:
    """`F` holds the right scores."""
    if output == "labels":
        right = right_labels(F)
        expected = np.where(right.all(axis=1), got == 1, right.argmax(axis=1))
        return choice.mislabelled(got, expected, note)
    return broken(got, (shares(F) if output == "probabilities" else F).shown(objective.size), note)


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
    starts = right_starts(rule.start, evidence, objective) if start is None else exactly(start)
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
