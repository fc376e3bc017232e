"""How the outputs stand to the scores F, of which a point has one, or for softmax a row."""

import numpy as np

from mlcanon.conformance.conditions import choice
from mlcanon.conformance.conditions.evidence import HELD, OPEN, Evidence, Outcome, broken
from mlcanon.conformance.families.gboost.objective import Objective, sigmoid
from mlcanon.conformance.families.gboost.spans import Span, exactly
from mlcanon.spec.language.values import Array, Mask

_NONE = exactly(np.nan)


def _by_class(F: Span) -> Span:
    """Log-odds are the score of class 1, where that of class 0 is 0."""
    if F.low.ndim == 2:
        return F
    return Span(*(np.column_stack([np.zeros(len(end)), end]) for end in (F.low, F.high)))


def shares(F: Span) -> Span:
    """The classes' probabilities at these scores."""
    if F.low.ndim == 1:
        lows, highs = np.column_stack([-F.high, F.low]), np.column_stack([-F.low, F.high])
        return Span(sigmoid(lows), sigmoid(highs))

    def share(own: Array, others: Array) -> Array:
        """No class's own term is taken off a total, which would cancel."""
        before, after = np.full((2, *own.T.shape), -np.inf)
        before[1:] = np.logaddexp.accumulate(others.T[:-1])
        after[:-1] = np.logaddexp.accumulate(others.T[:0:-1])[::-1]
        leads = (np.where(np.isneginf(rest.T), -np.inf, rest.T - own) for rest in (before, after))
        return np.asarray(1 / (1 + sum(map(np.exp, leads))))

    return Span(share(F.low, F.high), share(F.high, F.low))


def right_labels(F: Span) -> Mask:
    F = _by_class(F)
    return choice.possible(F.low, F.high)


def _of_labels(got: Array, near: Span) -> Span:
    if near.low.ndim == 1:
        sides = Span(np.where(got == 1, 0, -np.inf), np.where(got == 0, 0, np.inf))
        return sides.where(np.isin(got, (0, 1)), _NONE)
    is_chosen = got[:, None] == np.arange(near.low.shape[1])
    most = np.where(is_chosen, near.high, -np.inf).max(axis=1, keepdims=True)
    below = Span(np.full(is_chosen.shape, -np.inf), np.broadcast_to(most, is_chosen.shape))
    return below.where(is_chosen.any(axis=1, keepdims=True), _NONE)


def _of_probabilities(given: Span, near: Span | None, loss: str) -> Span:
    if loss == "log_loss":
        ones = given[:, 1] & exactly(1) - given[:, 0] & Span(0, 1)
        scores = Span(*(np.log(end) - np.log1p(-end) for end in (ones.low, ones.high)))
        return _NONE.where(ones.empty, scores)
    given &= Span(0, 1)
    logs = Span(np.log(given.low), np.log(given.high))
    if near is not None:
        shifts = near - logs
        # Where no shift suits every class, this takes the scores out of `near`.
        ends = shifts.low.max(axis=1, keepdims=True), shifts.high.min(axis=1, keepdims=True)
        logs += Span(np.minimum(*ends), ends[1])
    is_whole = (given.low.sum(axis=1) <= 1) & (given.high.sum(axis=1) >= 1)
    return logs.where(is_whole[:, None] & ~given.empty, _NONE)


def scores_of(output: str, got: Array, objective: Objective, near: Span | None = None) -> Span:
    """The scores that an output's values stand for. They are empty where none does.

    Softmax leaves a common shift of a point's scores open, which `near` then settles.
    """
    precision = objective.precision
    if output == "labels" and near is not None:
        scores = _of_labels(got, near)
    elif output == "probabilities":
        given = exactly(got).widened(precision.reach + precision.tolerance)
        scores = _of_probabilities(given, near, objective.loss)
    else:
        scores = exactly(np.where(np.isfinite(got), got, np.nan))
    return objective.tolerated(scores)


def report(output: str, got: Array, F: Span, objective: Objective, note: str) -> Outcome:
    """`F` holds the right scores."""
    if output == "labels":
        right = right_labels(F)
        kept = right & (got[:, None] == np.arange(right.shape[1]))
        return choice.mislabelled(got, (right.astype(int) + kept).argmax(axis=1), note)
    return broken(got, (shares(F) if output == "probabilities" else F).shown(objective.size), note)


def agrees_with(finer: str, output: str, evidence: Evidence) -> Outcome:
    """An output says what another, which is judged by itself, says of the last scores."""
    got, objective = evidence.answer[output], Objective.of(evidence)
    source = evidence.answer[finer]
    F = scores_of(finer, source[-1] if finer == "stages" else source, objective)
    if F.empty.any():
        return OPEN
    if (F & scores_of(output, got, objective, F)).empty.any():
        return report(output, got, F, objective, f"The expected values follow from {finer}.")
    return HELD
