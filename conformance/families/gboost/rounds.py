"""Follows a fit round by round, with a span of scores for each row of X and each query.

A tie widens the spans, so less is judged after it. A returned stage narrows them again.
"""

from dataclasses import replace
from functools import partial
from itertools import repeat
from typing import Any, Protocol

import numpy as np

from mlcanon.conformance.conditions.evidence import HELD, OPEN, Evidence, Outcome
from mlcanon.conformance.families.gboost.objective import Objective
from mlcanon.conformance.families.gboost.scores import report, scores_of
from mlcanon.conformance.families.gboost.spans import ANYTHING, Span, exactly, hull
from mlcanon.spec.evaluation.tolerance import Precision
from mlcanon.spec.language.values import Array

# A span earns credit only if it is at most this part of the scores' size.
_NARROW = 1 / 8
# Under log_loss, scores that are off by more than this are not put down to a loose step.
_LOOSE_STEP = 1e-3


class Round(Protocol):
    @property
    def may_be_infinite(self) -> bool: ...

    @property
    def is_exact(self) -> bool:
        """Whether a known change of the rows' scores is put to a test that no tie weakens."""

    def after(self, steps: Span | None = None) -> Span:
        """The scores that the round can lead to."""

    def steps_to(self, scores: Span) -> Span | str:
        """The multiples of a tree that lead to these scores, or why none does."""


class Rule(Protocol):
    """How a fit goes."""

    def first(self, evidence: Evidence, objective: Objective) -> Span:
        """The score, or the scores, that every point starts from."""

    def round(self, evidence: Evidence, objective: Objective, F: Span, seen: Span | None) -> Round:
        """With `seen`, the scores after it, it may leave out trees that cannot lead there."""


def _start(evidence: Evidence, rule: Rule, objective: Objective) -> Span:
    first, points = rule.first(evidence, objective), evidence.inputs["n"] + evidence.inputs["m"]
    return first + exactly(np.zeros((points, *np.shape(first.low))))


def reachable(evidence: Evidence, rule: Rule) -> Span:
    """The queries' scores in any right fit, with a row for each round."""
    objective, inputs = Objective.of(evidence), evidence.inputs
    F = objective.tolerated(_start(evidence, rule, objective))
    shape = inputs["rounds"], inputs["m"], *F.low.shape[1:]
    low, high = np.full(shape, -np.inf), np.full(shape, np.inf)
    for number in range(inputs["rounds"]):
        # A returned stage may be off by the tolerance, and the judge grants that again from there.
        round = rule.round(evidence, objective, objective.tolerated(F), None)
        if round.may_be_infinite:
            break
        F = objective.tolerated(round.after())
        queries = ANYTHING.where(F.empty, F)[inputs["n"] :]
        low[number], high[number] = queries.low, queries.high
    return Span(low, high)


def keys_of(table: Array) -> list[bytes]:
    """Equal for rows that are equal, or that lack the same values."""
    plain = np.ascontiguousarray(np.where(np.isnan(table), np.inf, table + 0.0))
    return list(plain.view(f"V{plain.itemsize * plain.shape[1]}").ravel().tolist())


def _positions(evidence: Evidence) -> Any:
    """For each row of X and each query, a query that equals it, or −1."""
    X, query = (keys_of(evidence.inputs[name]) for name in ("X", "query"))
    found = dict(zip(query, range(len(query)), strict=True))
    return np.array([*map(found.get, X, repeat(-1)), *range(len(query))])


def _follow(evidence: Evidence, rule: Rule, output: str, held_to: Precision) -> Outcome:
    """The rounds go at the evidence's precision, and what is returned is held to `held_to`."""
    got, objective = evidence.answer[output], Objective.of(evidence)
    rounds, count = evidence.inputs["rounds"], len(objective.y)
    positions, lenient = evidence.once(_positions), replace(objective, precision=held_to)
    returned = dict(enumerate(got, 1)) if output == "stages" else {rounds: got}
    F = _start(evidence, rule, objective)
    is_asked = (positions >= 0).reshape(-1, *[1] * (F.low.ndim - 1))
    weighed, narrow, result = np.flatnonzero(objective.weights), _NARROW * objective.size, OPEN
    for number in range(1, rounds + 1):
        hint = None
        if number in returned and output in ("stages", "predictions"):
            hint = scores_of(output, returned[number], lenient)[positions].where(is_asked, ANYTHING)
        round = rule.round(evidence, objective, F, hint)
        if round.may_be_infinite:
            break
        if number not in returned:
            F = objective.tolerated(round.after())
            continue
        read = partial(scores_of, output, returned[number])
        if not hint:
            read = partial(read, near=round.after()[count:])
        scores = read(lenient)
        seen = scores[positions].where(is_asked, ANYTHING)
        steps = "No finite scores give this." if scores.empty.any() else round.steps_to(seen)
        if isinstance(steps, str):
            right = rule.round(evidence, objective, F, None).after()[count:]
            return report(output, returned[number], right, objective, f"Round {number}: {steps}")
        after = round.after(steps)
        pinned = round.is_exact and (seen - F)[weighed].width.max() <= narrow
        if pinned or after[count:].width.min() <= narrow:
            result = HELD
        if held_to != objective.precision:
            # The next tree must be right for the scores as returned, or for the exact ones.
            seen = hull([read(objective)[positions], seen & round.after()])
        F = seen.where(is_asked, objective.tolerated(after))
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
