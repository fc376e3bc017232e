"""Replays the recurrences on the learners that `votes` shows, and tests each round.

Each round's weights are rounded, and the next round builds on them. So round t, counted from 1,
is allowed t times the reach of rounding.
"""

from dataclasses import dataclass

import numpy as np
from sympy import Expr

from mlcanon.spec.adaboost.formulas import alpha, error
from mlcanon.spec.catalogue.conditions import HELD, OPEN, Evidence, Outcome, broken, whole_numbers
from mlcanon.spec.evaluation.oracle import evaluate
from mlcanon.spec.language.values import Array


@dataclass(frozen=True)
class Run:
    """The exact rounds. They stop after a learner that is never wrong or never right."""

    errors: Array
    weights: Array
    """Those that a further round would start from."""


def shown_votes(evidence: Evidence) -> Array | None:
    votes = evidence.answer.get("votes")
    return votes if votes is not None and (np.abs(votes) == 1).all() else None


def _alpha(rate: float) -> float:
    return float(evaluate(alpha.value, {"error": rate}))


def replay(evidence: Evidence, update: Expr) -> Run | None:
    """None without valid votes, or where some training row is not among the queries."""
    X, y, query, n = (evidence.inputs[name] for name in ("X", "y", "query", "n"))
    votes, same = shown_votes(evidence), (X[:, None] == query).all(axis=2)
    if votes is None or not same.any(axis=1).all():
        return None
    weights, errors = np.full(n, 1 / n), []
    for h in votes[: evidence.inputs["rounds"], same.argmax(axis=1)].astype(int):
        values = {"weights": weights, "y": y, "h": h, "n": n}
        errors.append(float(evaluate(error.value, values)))
        if not 0 < errors[-1] < 1 or (h != y).all():
            break
        weights = evaluate(update, {**values, "alpha": _alpha(errors[-1])})
    return Run(np.array(errors), weights)


def drift(evidence: Evidence, count: int) -> Array:
    """How far, relatively, the weights of each of the first rounds may be off."""
    return evidence.precision.reach * np.arange(1.0, count + 1)


def known_errors(evidence: Evidence, update: Expr) -> Array | None:
    """The error of every learner: the exact ones, or failing that, those that are returned."""
    run = evidence.once(replay, update)
    if run is not None and len(run.errors) == len(evidence.answer["votes"]):
        return run.errors
    return evidence.answer.get("errors")


def alphas_of(errors: Array) -> Array:
    """NaN stands for the α that is free."""
    return np.array([_alpha(rate) if 0 < rate < 1 else np.nan for rate in errors])


def matches(got: Array, expected: Array, slack: Array | float, factor: float | None) -> bool:
    """Whether `got` is `factor` times what is expected. None stands for any positive factor."""
    low, high = expected - slack, expected + slack
    if factor is not None:
        return bool(((low <= got / factor) & (got / factor <= high)).all())
    if not np.isfinite(got).all() or ((got == 0) & ((low > 0) | (high < 0))).any():
        return False
    least, most = np.sort([low / got, high / got], axis=0)[:, got != 0]
    return bool(0 < most.min(initial=np.inf) >= least.max(initial=0))


def votes_are_signs(evidence: Evidence) -> Outcome:
    if shown_votes(evidence) is None:
        return broken(whole_numbers(evidence.answer["votes"]), "−1 or +1 everywhere")
    return OPEN


def _starts_at_chance(evidence: Evidence, run: Run) -> bool:
    """Whether the first error is ½ where rounding cannot have hidden that.

    Weights of 1/n add up exactly if n is a power of two. Elsewhere sound code may find an error of
    ½ to be just below it, and print even that as 0.5.
    """
    if evidence.inputs["n"].bit_count() > 1 or evidence.precision.tolerance:
        return False
    returned = evidence.answer.get("errors", run.errors)
    return bool((run.errors[:1] == 0.5).any() and (returned[:1] >= 0.5).all())


def weak_learners(update: Expr, evidence: Evidence) -> Outcome:
    if (run := evidence.once(replay, update)) is None:
        return OPEN
    slack = drift(evidence, len(run.errors)) + evidence.precision.tolerance
    for t in np.flatnonzero(run.errors >= 0.5 + slack):
        return broken(run.errors[t], "below 0.5", f"The value is the error of learner {t}.")
    if _starts_at_chance(evidence, run):
        return broken(0.5, "below 0.5", "The value is the error of learner 0.")
    return HELD


def best_stump(evidence: Evidence, weights: Array) -> tuple[float, str]:
    """The least error of a split with a different label on each side, and where it is."""
    X, y = evidence.inputs["X"], evidence.inputs["y"]
    best = 0.5, ""
    for feature, column in enumerate(X.T):
        for cut in np.unique(column)[:-1].tolist():
            missed = float(weights[(column <= cut) == (y > 0)].sum() / weights.sum())
            best = min(best, (min(missed, 1 - missed), f"x[{feature}] ≤ {cut!r}"))
    return best


def stopping(update: Expr, evidence: Evidence) -> Outcome:
    answer, most = evidence.answer, evidence.inputs["rounds"]
    counts = [len(answer[name]) for name in ("votes", "errors", "alphas") if name in answer]
    if not counts:
        return OPEN
    if (count := counts[0]) > most:
        return broken(count, f"at most {most}", "The values count learners.")
    run = evidence.once(replay, update)
    errors = answer.get("errors", np.ones(0)) if run is None else run.errors
    for t in np.flatnonzero(errors[: count - 1] == 0):
        return broken(count, t + 1, f"The values count learners. Learner {t} makes no error.")
    if run is not None and count == len(errors) < most and errors.all():
        least, where = best_stump(evidence, run.weights)
        if least < 0.5 - drift(evidence, count + 1)[-1] - evidence.precision.tolerance:
            note = f"The values count learners. A stump at {where} has the error {least:.10g}."
            return broken(count, f"more than {count}", note)
    return OPEN


def errors(update: Expr, evidence: Evidence) -> Outcome:
    got, tolerance = evidence.answer["errors"], evidence.precision.tolerance
    if (run := evidence.once(replay, update)) is None:
        possible = (got >= 0) & (got < 0.5 + drift(evidence, len(got)) + tolerance)
        return OPEN if possible.all() else broken(got, "each from 0 to below 0.5")
    slack = 2 * drift(evidence, len(run.errors)) * run.errors + tolerance
    if not matches(got[: len(run.errors)], run.errors, slack, 1):
        return broken(got, run.errors)
    return HELD if len(got) else OPEN


def alpha_slack(evidence: Evidence, alphas: Array) -> Array:
    """A small relative change of ε moves α by at most as much."""
    precision = evidence.precision
    slack: Array = 2 * drift(evidence, len(alphas)) + precision.reach * np.abs(alphas)
    return slack + precision.tolerance * np.maximum(np.abs(alphas), 1)


def alphas(update: Expr, factor: float | None, evidence: Evidence) -> Outcome:
    got, rates = evidence.answer["alphas"], known_errors(evidence, update)
    if rates is None:
        # Only the last learner may be free of error, and the others have ε < ½.
        rest = got[:-1]
        possible = np.isfinite(rest) & (rest >= -alpha_slack(evidence, rest))
        return OPEN if possible.all() else broken(got, "each of them positive")
    expected = alphas_of(rates)
    fixed = np.isfinite(expected)
    if not matches(got[fixed], expected[fixed], alpha_slack(evidence, expected)[fixed], factor):
        note = "" if factor else "Any positive multiple of the expected value is right."
        return broken(got, np.where(fixed, (factor or 1) * expected, got), note)
    return HELD if fixed.sum() > (factor is None) else OPEN
