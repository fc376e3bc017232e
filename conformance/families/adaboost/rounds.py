"""Replays the recurrences on the learners that `votes` shows, and tests each round.

Each round's weights are rounded, and the next round builds on them. So round t, counted from 1,
is allowed t times the reach of rounding.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions import recurrence
from mlcanon.conformance.conditions.choice import SIGNS, mislabelled
from mlcanon.conformance.conditions.evidence import HELD, OPEN, Evidence, Outcome, broken
from mlcanon.conformance.families.tree.cuts import Columns, Nodes, Numbers, sum_reach
from mlcanon.conformance.families.tree.points import points
from mlcanon.spec.adaboost.formulas import weights
from mlcanon.spec.evaluation.oracle import evaluate
from mlcanon.spec.language.values import Array

# No weight reaches 0, so that only a learner without a miss has no error.
_LEAST_WEIGHT = 2.0**-1000
# Below this, the weight of the rows that are hit or missed shows where code has put that floor.
_LEAST_MASS = 2.0**-900


@dataclass(frozen=True)
class Rule:
    """The parts of the statement, and the factors that a convention puts on its outputs."""

    round: recurrence.Steps
    """The steps after the first weights."""
    alpha: Expr
    chance: Expr
    """The error that each learner must beat."""
    factor: int | None
    scaled: bool


def classes(evidence: Evidence) -> Sequence[int]:
    return range(evidence.inputs["K"]) if "K" in evidence.inputs else SIGNS


def not_classes(evidence: Evidence, output: str) -> Outcome:
    count = evidence.inputs.get("K")
    wanted = f"a class from 0 to {count - 1}" if count else "−1 or +1"
    return mislabelled(evidence.answer[output], f"{wanted} everywhere")


def chance(evidence: Evidence, rule: Rule) -> float:
    return float(evidence.expect(rule.chance).value)


def _valid_votes(evidence: Evidence) -> Array | None:
    votes = evidence.answer.get("votes")
    if votes is None or "K" not in evidence.inputs:
        return votes if votes is not None and (np.abs(votes) == 1).all() else None
    return votes if (votes == np.clip(votes.round(), 0, evidence.inputs["K"] - 1)).all() else None


def shown_votes(evidence: Evidence) -> Array | None:
    return evidence.once(_valid_votes)


def as_queries(evidence: Evidence) -> tuple[Numbers, Any, Array]:
    """The rows with weight that are among the queries: their place there, label and weight."""
    asked, given = evidence.once(points).asked, evidence.inputs["sample_weight"]
    kept = (asked >= 0) & (given > 0)
    return asked[kept], evidence.inputs["y"][kept], given[kept] / given.sum()


def _factors(evidence: Evidence, rule: Rule, masses: Array) -> Array:
    """What a round multiplies the weights by, of the rows that are hit and of those missed.

    The steps tell no other rows apart, so they run on these two as if they were rows.
    """
    two_rows = {"n": 2, "y": [1, 1], "votes": [[1, -1]], "row": [0, 1], "weights": masses}
    after = recurrence.after(rule.round, evidence)
    return np.asarray(
        after.expect(weights.whole, **two_rows, learners=1, epsilon=[]).value / masses
    )


def _replayed(evidence: Evidence, rule: Rule) -> tuple[Array, Array] | None:
    """The errors, and the weights that they leave."""
    if (votes := shown_votes(evidence)) is None:
        return None
    (row, y, shares), errors = evidence.once(as_queries), []
    if len(row) < np.count_nonzero(evidence.inputs["sample_weight"]):
        return None
    for vote in votes[: evidence.inputs["rounds"]]:
        missed = vote[row] != y
        masses = np.array([(shares * ~missed).sum(), (shares * missed).sum()])
        errors.append(masses[1] / masses.sum())
        if not masses.all():
            break
        if masses.min() < _LEAST_MASS:
            return None
        factors = _factors(evidence, rule, masses)
        shares = np.maximum(shares * factors[missed.astype(np.intp)], _LEAST_WEIGHT)
    return np.array(errors), shares


def replay(evidence: Evidence, rule: Rule) -> Array | None:
    """The errors, to a few roundings a round, up to a learner that is never wrong or never right.

    None without valid votes, where some training row is not among the queries, or where an error
    all but underflows.
    """
    replayed = evidence.once(_replayed, rule)
    return None if replayed is None else replayed[0]


def drift(evidence: Evidence, count: int) -> Array:
    """How far, relatively, the weights of each of the first rounds may be off. Most are equal."""
    n = evidence.inputs["n"]
    return np.asarray(sum_reach(evidence.precision, n, repeats=n) * np.arange(1.0, count + 1))


def known_errors(evidence: Evidence, rule: Rule) -> Array | None:
    """The error of every learner: the exact ones, or failing that, those that are returned."""
    exact = replay(evidence, rule)
    if exact is not None and len(exact) == len(evidence.answer["votes"]):
        return exact
    return evidence.answer.get("errors")


def alphas_of(evidence: Evidence, rule: Rule, errors: Array) -> Array:
    """NaN stands for the α that is free."""
    alpha, sizes = partial(evaluate, rule.alpha), {"t": 0, "K": len(classes(evidence))}
    sizes["rate"] = evidence.inputs["rate"]
    return np.array([alpha({"epsilon": [e], **sizes}) if 0 < e < 1 else np.nan for e in errors])


def matches(got: Array, expected: Array, slack: Array | float, factor: float | None) -> bool:
    """Whether `got` is `factor` times what is expected. None stands for any positive factor."""
    low, high = expected - slack, expected + slack
    if factor is not None:
        return bool(((low <= got / factor) & (got / factor <= high)).all())
    if not np.isfinite(got).all() or ((got == 0) & ((low > 0) | (high < 0))).any():
        return False
    least, most = np.sort([low / got, high / got], axis=0)[:, got != 0]
    return bool(0 < most.min(initial=np.inf) >= least.max(initial=0))


def votes_are_classes(evidence: Evidence) -> Outcome:
    return not_classes(evidence, "votes") if shown_votes(evidence) is None else OPEN


def _starts_at_chance(evidence: Evidence, exact: Array, limit: float) -> bool:
    """Whether the first error is the limit where rounding cannot have hidden that.

    Weights of 1/n add up exactly if n is a power of two. Elsewhere sound code may find an error of
    ½ to be just below it, and print even that as 0.5.
    """
    is_even = evidence.inputs["n"].bit_count() == 1 and not np.ptp(evidence.inputs["sample_weight"])
    if not is_even or evidence.precision.tolerance:
        return False
    returned = evidence.answer.get("errors", exact)
    return bool((exact[:1] == limit).any() and (returned[:1] >= limit).all())


def weak_learners(rule: Rule, evidence: Evidence) -> Outcome:
    if (exact := replay(evidence, rule)) is None:
        return OPEN
    limit = chance(evidence, rule)
    too_large = exact >= limit + drift(evidence, len(exact)) + evidence.precision.tolerance
    too_large[:1] |= _starts_at_chance(evidence, exact, limit)
    for at in np.flatnonzero(too_large):
        return broken(exact[at], f"below {limit:.10g}", f"The value is the error of learner {at}.")
    return HELD


def best_stump(evidence: Evidence, weights: Array) -> tuple[float, str]:
    """The least error of a split with a different label on each side, and where it is.

    `weights` are those of the rows that have any.
    """
    kept = evidence.inputs["sample_weight"] > 0
    columns, y = Columns(evidence.inputs["X"][kept]), evidence.inputs["y"][kept]
    batch, least, where = next(Nodes.of(np.arange(len(y))).batches()), 1.0, ""
    for cuts in columns.cuts(batch):
        hit = best_left = best_right = np.full(cuts.allowed.shape, -np.inf)
        for label in classes(evidence):
            left, right = cuts.sums(batch.take(weights * (y == label)))
            hit = np.maximum(hit, np.maximum(left + best_right, best_left + right))
            best_left, best_right = np.maximum(best_left, left), np.maximum(best_right, right)
        missed = np.where(cuts.allowed, weights.sum() - hit, np.inf)
        at = np.unravel_index(missed.argmin(), missed.shape)
        if missed[at] < least:
            low, _ = columns.gaps(cuts, at)
            least, where = max(missed[at], 0.0), f"x[{cuts.columns[at[0]]}] ≤ {float(low)!r}"
    return least, where


def stopping(rule: Rule, evidence: Evidence) -> Outcome:
    answer, most = evidence.answer, evidence.inputs["rounds"]
    counts = [len(answer[name]) for name in ("votes", "errors", "alphas") if name in answer]
    if not counts:
        return OPEN
    if (count := counts[0]) > most:
        return broken(count, f"at most {most}", "The values count learners.")
    errors, last = evidence.once(_replayed, rule) or (answer.get("errors", np.ones(0)), None)
    for at in np.flatnonzero(errors[: count - 1] == 0):
        return broken(count, at + 1, f"The values count learners. Learner {at} makes no error.")
    if last is not None and count == len(errors) < most and errors.all():
        least, where = best_stump(evidence, last)
        slack = drift(evidence, count + 1)[-1] + evidence.precision.tolerance
        if least < chance(evidence, rule) - slack:
            note = f"The values count learners. A stump at {where} has the error {least:.10g}."
            return broken(count, f"more than {count}", note)
    return OPEN


def errors(rule: Rule, evidence: Evidence) -> Outcome:
    got, tolerance = evidence.answer["errors"], evidence.precision.tolerance
    if (exact := replay(evidence, rule)) is None:
        limit = chance(evidence, rule)
        possible = (got >= 0) & (got < limit + drift(evidence, len(got)) + tolerance)
        return OPEN if possible.all() else broken(got, f"each from 0 to below {limit:.10g}")
    slack = 2 * drift(evidence, len(exact)) * exact + tolerance
    if not matches(got[: len(exact)], exact, slack, 1):
        return broken(got, exact)
    return HELD if len(got) else OPEN


def alpha_slack(evidence: Evidence, alphas: Array) -> Array:
    """A small relative change of ε moves α by at most as much, and SAMME's by K times as much."""
    precision, gain = evidence.precision, evidence.inputs.get("K", 1) * evidence.inputs["rate"]
    slack: Array = 2 * gain * drift(evidence, len(alphas)) + precision.reach * np.abs(alphas)
    return slack + precision.tolerance * np.maximum(np.abs(alphas), 1)


def alphas(rule: Rule, evidence: Evidence) -> Outcome:
    got, rates, factor = evidence.answer["alphas"], known_errors(evidence, rule), rule.factor
    if rates is None:
        # Only the last learner may be free of error, and the others beat chance.
        rest = got[:-1]
        possible = np.isfinite(rest) & (rest >= -alpha_slack(evidence, rest))
        return OPEN if possible.all() else broken(got, "each of them positive")
    expected = alphas_of(evidence, rule, rates)
    fixed = np.isfinite(expected)
    if not matches(got[fixed], expected[fixed], alpha_slack(evidence, expected)[fixed], factor):
        note = "" if factor else "Any positive multiple of the expected value is right."
        return broken(got, np.where(fixed, (factor or 1) * expected, got), note)
    return HELD if fixed.sum() > (factor is None) else OPEN
