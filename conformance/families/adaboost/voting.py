"""Tests of the weighted vote: the decision, the labels and the probabilities."""

from dataclasses import dataclass

import numpy as np

from mlcanon.conformance.conditions import choice
from mlcanon.conformance.conditions.evidence import HELD, OPEN, Evidence, Outcome, broken
from mlcanon.conformance.families.adaboost import rounds
from mlcanon.conformance.families.adaboost.rounds import Rule
from mlcanon.spec.evaluation.oracle import evaluate
from mlcanon.spec.language.values import Array, Mask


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


def _sum(rule: Rule, alphas: Array, votes: Array) -> Array:
    values = {"alpha": alphas, "votes": votes.astype(int), "learners": len(votes)}
    return evaluate(rule.vote, {**values, "m": votes.shape[1]})


def _tally(evidence: Evidence, rule: Rule) -> Tally | None:
    """From the returned alphas, which are judged apart, or else from the errors."""
    votes, errors = rounds.shown_votes(evidence), rounds.known_errors(evidence, rule)
    if votes is None:
        return None
    precision, factor = evidence.precision, rule.factor
    if (alphas := evidence.answer.get("alphas")) is not None:
        slacks, factor = (2 * precision.reach + precision.tolerance) * np.abs(alphas), 1
    elif errors is not None:
        alphas = rounds.alphas_of(rule, errors)
        slacks = rounds.alpha_slack(evidence, alphas)
    else:
        return None
    finite = np.isfinite(alphas)
    surely = errors is not None and len(errors) > 0 and errors[-1] == 0
    row, y = evidence.once(rounds.as_queries)
    maybe = surely or (errors is None and len(votes) > 0 and (votes[-1, row] == y).all())
    if not finite[: -1 if maybe else None].all():
        return None
    return Tally(
        total=_sum(rule, alphas, votes) if finite.all() else None,
        slack=float(slacks[finite].sum()),
        factor=None if rule.scaled else factor,
        before=_sum(rule, alphas[:-1], votes[:-1]),
        alone=votes[-1] if maybe else None,
        surely_alone=bool(surely),
    )


def _is_led_by_the_last(evidence: Evidence, got: Array, tally: Tally) -> bool:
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
    if tally.factor is None:  # two free numbers, so only the signs are asked for
        return bool((sizes > 0).all()) or len(evidence.answer["votes"]) > 1
    return bool(np.ptp((got / tally.factor - tally.before) * last) <= 2 * (slack + tally.slack))


def decision(rule: Rule, evidence: Evidence) -> Outcome:
    got, tally = evidence.answer["decision"], _tally(evidence, rule)
    if np.isnan(got).any() or (np.isinf(got).any() and np.isfinite(got).any()):
        return broken(got, "finite numbers", "Only a learner without error has an infinite α.")
    if tally is None:
        return OPEN
    if tally.total is not None and rounds.matches(got, tally.total, tally.slack, tally.factor):
        return HELD if (np.abs(tally.total) > tally.slack).any() else OPEN
    if tally.alone is not None and _is_led_by_the_last(evidence, got, tally):
        return OPEN
    if tally.total is None:
        return broken(got, tally.alone, "The last learner decides alone, with any α.")
    note = "" if tally.factor else "Any positive multiple of the expected value is right."
    return broken(got, (tally.factor or 1) * tally.total, note)


def _chooses(tally: Tally | None, got: Array, favoured: Mask) -> Outcome:
    if tally is None:
        return OPEN
    right = np.zeros_like(favoured)
    if tally.total is not None and not tally.surely_alone:
        right |= np.outer(tally.total, choice.SIGNS) >= -tally.slack
    if tally.alone is not None:
        right |= tally.alone[:, None] == choice.SIGNS
    return choice.chooses(got, [right], choice.SIGNS, "The expected values are labels.", favoured)


def _favoured(evidence: Evidence, output: str) -> Mask:
    """Queries × (−1, +1): the labels that an output can stand for."""
    got, reach = evidence.answer[output], evidence.precision.reach
    if output == "labels":
        return np.asarray(got[:, None] == choice.SIGNS)
    if output == "probabilities":
        return choice.possible(got, got + reach)
    got = np.nan_to_num(got)
    return np.asarray(np.outer(got, choice.SIGNS) >= -reach * max(np.abs(got).max(), 1))


def labels(rule: Rule, evidence: Evidence) -> Outcome:
    got, chosen = evidence.answer["labels"], _favoured(evidence, "labels")
    if not chosen.any(axis=1).all():
        return choice.mislabelled(got, "−1 or +1 everywhere")
    if (tally := _tally(evidence, rule)) is not None:
        return _chooses(tally, got, chosen)
    # Whatever the learners are, one round gives the labels of a learner with ε < ½, if any has.
    inputs, (row, y) = evidence.inputs, evidence.once(rounds.as_queries)
    if inputs["rounds"] == 1 and (missed := int((got[row] != y).sum())) > inputs["n"] / 2:
        least, _ = rounds.best_stump(evidence, rule, np.full(inputs["n"], 1 / inputs["n"]))
        if least < 0.5 - evidence.precision.tolerance:
            note = "The values count the training rows that the one learner gets wrong."
            return broken(missed, f"below {inputs['n'] / 2:g}", note)
    return OPEN


def probabilities(rule: Rule, evidence: Evidence) -> Outcome:
    got = evidence.answer["probabilities"]
    slack = 2 * evidence.precision.reach + evidence.precision.tolerance
    if (got < -slack).any() or (np.abs(got.sum(axis=1) - 1) > slack).any():
        return broken(got, "rows that are not negative and sum to 1")
    return _chooses(_tally(evidence, rule), got, _favoured(evidence, "probabilities"))


def agreement(rule: Rule, evidence: Evidence) -> Outcome:
    """Outputs that agree may all be wrong, so this earns no credit."""
    returned = (name for name in ("labels", "probabilities") if name in evidence.answer)
    chosen = {name: _favoured(evidence, name) for name in returned}
    errors, (row, y) = rounds.known_errors(evidence, rule), evidence.once(rounds.as_queries)
    fit_every_row = all(one[row, (y + 1) // 2].all() for one in chosen.values())
    may_end_without_error = fit_every_row if errors is None else (errors[-1:] == 0).any()
    # A small α leaves Σαh free to differ from a last learner that decides alone.
    if "decision" in evidence.answer and not may_end_without_error:
        chosen["decision"] = _favoured(evidence, "decision")
    if len(chosen) < 2:
        return OPEN
    common = np.all(list(chosen.values()), axis=0)
    for query in np.flatnonzero(~common.any(axis=1)):
        got = {name: evidence.answer[name][query] for name in chosen}
        return broken(got, "one label", f"The values are for query {query}.")
    return OPEN
