"""Tests of the weighted vote: the decision, the labels and the probabilities."""

from dataclasses import dataclass

import numpy as np
from sympy import Expr

from mlcanon.spec.adaboost import formulas, rounds
from mlcanon.spec.catalogue.conditions import HELD, OPEN, Evidence, Outcome, broken, whole_numbers
from mlcanon.spec.evaluation.oracle import evaluate
from mlcanon.spec.language.values import Array


@dataclass(frozen=True)
class Tally:
    """The decisions that the learners allow."""

    total: Array | None
    """Σαh, unless the last α is free and not returned, or not finite."""
    slack: float
    factor: float | None
    """What a returned decision is to `total`; None for any positive multiple."""
    before: Array
    """Σαh without the last learner."""
    alone: Array | None
    """The last learner's votes, if it may be free of error."""
    surely_alone: bool


def _sum(alphas: Array, votes: Array) -> Array:
    values = {"alphas": alphas, "votes": votes.astype(int), "rounds": len(votes)}
    return evaluate(formulas.decision, {**values, "m": votes.shape[1]})


def _tally(evidence: Evidence, update: Expr, factor: float | None) -> Tally | None:
    """From the returned alphas, which are judged apart, or else from the errors."""
    votes, errors = rounds.shown_votes(evidence), rounds.known_errors(evidence, update)
    if votes is None:
        return None
    precision = evidence.precision
    if (alphas := evidence.answer.get("alphas")) is not None:
        slacks, factor = (2 * precision.reach + precision.tolerance) * np.abs(alphas), 1
    elif errors is not None:
        alphas = rounds.alphas_of(errors)
        slacks = rounds.alpha_slack(evidence, alphas)
    else:
        return None
    finite = np.isfinite(alphas)
    surely = errors is not None and len(errors) > 0 and errors[-1] == 0
    maybe = surely or (errors is None and len(votes) > 0 and _fits(evidence, votes[-1]))
    if not finite[: -1 if maybe else None].all():
        return None
    return Tally(
        total=_sum(alphas, votes) if finite.all() else None,
        slack=float(slacks[finite].sum()),
        factor=factor,
        before=_sum(alphas[:-1], votes[:-1]),
        alone=votes[-1] if maybe else None,
        surely_alone=bool(surely),
    )


def _on_training_rows(evidence: Evidence, values: Array) -> tuple[Array, Array]:
    """What the training rows that are among the queries get, and their labels."""
    same = (evidence.inputs["X"][:, None] == evidence.inputs["query"]).all(axis=2)
    found = same.any(axis=1)
    return values[same.argmax(axis=1)[found]], evidence.inputs["y"][found]


def _fits(evidence: Evidence, votes: Array) -> bool:
    return np.array_equal(*_on_training_rows(evidence, votes))


def _is_led_by_the_last(evidence: Evidence, got: Array, tally: Tally, factor: float | None) -> bool:
    """Whether the last learner's votes, times any α, are the decision or complete it."""
    last = evidence.answer["votes"][-1]
    sizes = got * last
    if (sizes == np.inf).all():
        return True
    slack = (2 * evidence.precision.reach + evidence.precision.tolerance) * np.abs(got).max()
    if sizes.min() > 0 and np.ptp(sizes) <= slack:
        return True
    if tally.total is not None:
        return False
    if factor is None:  # two free numbers, so only the signs are asked for
        return bool((sizes > 0).all()) or len(evidence.answer["votes"]) > 1
    return bool(np.ptp((got / factor - tally.before) * last) <= 2 * (slack + tally.slack))


def decision(update: Expr, factor: float | None, scaled: bool, evidence: Evidence) -> Outcome:
    got, tally = evidence.answer["decision"], _tally(evidence, update, factor)
    if np.isnan(got).any() or (np.isinf(got).any() and np.isfinite(got).any()):
        return broken(got, "finite numbers", "Only a learner without error has an infinite α.")
    if tally is None:
        return OPEN
    multiple = None if scaled else tally.factor
    if tally.total is not None and rounds.matches(got, tally.total, tally.slack, multiple):
        return HELD if (np.abs(tally.total) > tally.slack).any() else OPEN
    if tally.alone is not None and _is_led_by_the_last(evidence, got, tally, multiple):
        return OPEN
    if tally.total is None:
        return broken(got, tally.alone, "The last learner decides alone, with any α.")
    note = "" if multiple else "Any positive multiple of the expected value is right."
    return broken(got, (multiple or 1) * tally.total, note)


def _allowed(tally: Tally) -> Array:
    """Queries × (−1, +1): 1 where that label is right."""
    sides = np.array([-1, 1])
    allowed = np.zeros((len(tally.before), 2))
    if tally.total is not None and not tally.surely_alone:
        allowed += np.outer(tally.total, sides) >= -tally.slack
    if tally.alone is not None:
        allowed += tally.alone[:, None] == sides
    return np.sign(allowed)


def _chooses(chosen: Array, tally: Tally | None, got: object) -> Outcome:
    """`chosen` marks, for each query, the labels that the answer can stand for."""
    if tally is None:
        return OPEN
    allowed = _allowed(tally)
    if (chosen * allowed).any(axis=1).all():
        return OPEN if allowed.all() else HELD
    return broken(got, 2 * allowed.argmax(axis=1) - 1, "The expected values are labels.")


def _by_labels(evidence: Evidence) -> Array:
    chosen: Array = (evidence.answer["labels"][:, None] == [-1, 1]).astype(float)
    return chosen


def _by_decision(evidence: Evidence) -> Array:
    got = np.nan_to_num(evidence.answer["decision"])
    slack = evidence.precision.reach * max(np.abs(got).max(), 1)
    return (np.outer(got, [-1, 1]) >= -slack).astype(float)


def _by_probabilities(evidence: Evidence) -> Array:
    got = evidence.answer["probabilities"]
    chosen: Array = (got >= got[:, ::-1] - evidence.precision.reach).astype(float)
    return chosen


def labels(update: Expr, evidence: Evidence) -> Outcome:
    got, chosen = evidence.answer["labels"], _by_labels(evidence)
    if not chosen.any(axis=1).all():
        return broken(whole_numbers(got), "−1 or +1 everywhere")
    if (tally := _tally(evidence, update, 1)) is not None:
        return _chooses(chosen, tally, whole_numbers(got))
    # Whatever the learners are, one round gives the labels of a learner with ε < ½, if any has.
    inputs = evidence.inputs
    given, y = _on_training_rows(evidence, got)
    if inputs["rounds"] == 1 and (missed := int((given != y).sum())) > inputs["n"] / 2:
        least, _ = rounds.best_stump(evidence, np.ones(inputs["n"]))
        if least < 0.5 - evidence.precision.tolerance:
            note = "The values count the training rows that the one learner gets wrong."
            return broken(missed, f"below {inputs['n'] / 2:g}", note)
    return OPEN


def probabilities(update: Expr, evidence: Evidence) -> Outcome:
    got = evidence.answer["probabilities"]
    slack = 2 * evidence.precision.reach + evidence.precision.tolerance
    if (got < -slack).any() or (np.abs(got.sum(axis=1) - 1) > slack).any():
        return broken(got, "rows that are not negative and sum to 1")
    return _chooses(_by_probabilities(evidence), _tally(evidence, update, 1), got)


def _may_end_without_error(update: Expr, evidence: Evidence, chosen: list[Array]) -> bool:
    """`chosen` holds the labels that other outputs stand for, which would be that learner's."""
    if (errors := rounds.known_errors(evidence, update)) is not None:
        return bool((errors[-1:] == 0).any())
    pairs = (_on_training_rows(evidence, one) for one in chosen)
    return all(np.where(y > 0, given[:, 1], given[:, 0]).all() for given, y in pairs)


def agreement(update: Expr, evidence: Evidence) -> Outcome:
    """Outputs that agree may all be wrong, so this earns no credit."""
    readers = {"labels": _by_labels, "probabilities": _by_probabilities}
    chosen = {name: read(evidence) for name, read in readers.items() if name in evidence.answer}
    # A small α leaves Σαh free to differ from a last learner that decides alone.
    if "decision" in evidence.answer and not _may_end_without_error(
        update, evidence, list(chosen.values())
    ):
        chosen["decision"] = _by_decision(evidence)
    if len(chosen) < 2:
        return OPEN
    common = np.prod(list(chosen.values()), axis=0)
    for query in np.flatnonzero(~common.any(axis=1)):
        got = {name: evidence.answer[name][query] for name in chosen}
        return broken(got, "one label", f"The values are for query {query}.")
    return OPEN
