"""Tests of the weighted vote: the decision, the labels and the probabilities."""

from dataclasses import dataclass, replace

import numpy as np
from sympy import Expr

from mlcanon.conformance.conditions import choice
from mlcanon.conformance.conditions.comparisons import TELLING
from mlcanon.conformance.conditions.evidence import HELD, OPEN, Evidence, Outcome, broken
from mlcanon.conformance.families.adaboost import rounds
from mlcanon.conformance.families.adaboost.rounds import Rule
from mlcanon.spec.evaluation.oracle import evaluate
from mlcanon.spec.language.values import Array, Mask


@dataclass(frozen=True)
class Tally:
    """The decisions that the learners allow."""

    alphas: Array
    total: Array | None
    """The vote, unless the last α is free and not returned, or not finite."""
    slack: float
    factor: float | None
    """What a returned decision is to `total`; None for any positive multiple."""
    alone: Array | None
    """The last learner's votes, if it may be free of error."""
    surely_alone: bool


def _total(evidence: Evidence, alphas: Array) -> Array:
    """Σαh, or each class's Σα, over as many of the first learners as there are alphas."""
    votes, m = evidence.answer["votes"][: len(alphas)], evidence.inputs["m"]
    if not (count := evidence.inputs.get("K")):
        return alphas @ votes
    cells = np.arange(m) * count + votes.astype(np.intp)
    return np.bincount(cells.ravel(), alphas.repeat(m), m * count).astype(float).reshape(m, count)


def _tally(evidence: Evidence, rule: Rule) -> Tally | None:
    """From the returned alphas, which are judged apart, or else from the errors."""
    votes, errors = rounds.shown_votes(evidence), rounds.known_errors(evidence, rule)
    if votes is None:
        return None
    precision, factor = evidence.precision, rule.factor
    if (alphas := evidence.answer.get("alphas")) is not None:
        slacks, factor = (2 * precision.reach + precision.tolerance) * np.abs(alphas), 1
    elif errors is not None:
        alphas = rounds.alphas_of(evidence, rule, errors)
        slacks = rounds.alpha_slack(evidence, alphas)
    else:
        return None
    finite = np.isfinite(alphas)
    surely = errors is not None and len(errors) > 0 and errors[-1] == 0
    row, y, _ = evidence.once(rounds.as_queries)
    maybe = surely or (errors is None and len(votes) > 0 and (votes[-1, row] == y).all())
    if not finite[: -1 if maybe else None].all():
        return None
    return Tally(
        alphas=alphas,
        total=_total(evidence, alphas) if finite.all() else None,
        slack=float(slacks[finite].sum()),
        factor=None if rule.scaled else factor,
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
    before = _total(evidence, tally.alphas[:-1])
    return bool(np.ptp((got / tally.factor - before) * last) <= 2 * (slack + tally.slack))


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


def _chooses(evidence: Evidence, tally: Tally | None, output: str) -> Outcome:
    if tally is None:
        return OPEN
    got, classes = evidence.answer[output], rounds.classes(evidence)
    favoured = _favoured(evidence, output)
    right = np.zeros_like(favoured)
    if (total := tally.total) is not None and not tally.surely_alone:
        scores = total if total.ndim == 2 else np.outer(total / 2, classes)
        right |= choice.possible(scores, scores + tally.slack)
    if tally.alone is not None:
        right |= tally.alone[:, None] == classes
    return choice.chooses(got, [right], classes, "The expected values are labels.", favoured)


def _favoured(evidence: Evidence, output: str) -> Mask:
    """Queries × classes: the labels that an output can stand for."""
    got, reach = evidence.answer[output], evidence.precision.reach
    if output == "labels":
        return np.asarray(got[:, None] == rounds.classes(evidence))
    if output == "probabilities":
        return choice.possible(got, got + reach)
    got = np.nan_to_num(got)
    return np.asarray(np.outer(got, choice.SIGNS) >= -reach * max(np.abs(got).max(), 1))


def labels(rule: Rule, evidence: Evidence) -> Outcome:
    if not _favoured(evidence, "labels").any(axis=1).all():
        return rounds.not_classes(evidence, "labels")
    if (tally := _tally(evidence, rule)) is not None:
        return _chooses(evidence, tally, "labels")
    # Whatever the learners are, one round gives the labels of a weak learner, if there is one.
    (row, y, shares), limit = evidence.once(rounds.as_queries), rounds.chance(evidence, rule)
    missed = shares[evidence.answer["labels"][row] != y].sum()
    slack = rounds.drift(evidence, 1)[0] + evidence.precision.tolerance
    if evidence.inputs["rounds"] == 1 and missed > limit + slack:
        given = evidence.inputs["sample_weight"]
        if rounds.best_stump(evidence, given[given > 0] / given.sum())[0] < limit - slack:
            return broken(missed, f"below {limit:.10g}", "The value is the one learner's error.")
    return OPEN


def probabilities(rule: Rule, evidence: Evidence) -> Outcome:
    got = evidence.answer["probabilities"]
    slack = 2 * evidence.precision.reach + evidence.precision.tolerance
    if (got < -slack).any() or (np.abs(got.sum(axis=1) - 1) > slack).any():
        return broken(got, "rows that are not negative and sum to 1")
    return _chooses(evidence, _tally(evidence, rule), "probabilities")


def softmax(rule: Rule, sharpness: Expr, evidence: Evidence) -> Outcome:
    """The probabilities are those of the scores, unless a learner may decide alone."""
    if rule.factor != 1:  # the returned alphas are on another scale than the scores
        kept = {name: got for name, got in evidence.answer.items() if name != "alphas"}
        evidence = replace(evidence, answer=kept)
    tally = _tally(evidence, rule)
    if tally is None or tally.total is None or tally.alone is not None:
        return probabilities(rule, evidence)
    got, precision = evidence.answer["probabilities"], evidence.precision
    known = {"alpha": tally.alphas, "learners": len(tally.alphas), "K": evidence.inputs["K"]}
    steepness = float(evaluate(sharpness, known))
    scores = steepness * tally.total
    raised = np.exp(scores - scores.max(axis=1, keepdims=True))
    expected = raised / raised.sum(axis=1, keepdims=True)
    # The slack moves the difference of two scores, and Σα too where the sharpness holds it.
    growth = np.expm1(min(4 * abs(steepness) * tally.slack, 700))
    if not rounds.matches(got, expected, growth * expected + 2 * precision.reach, 1):
        return broken(got, expected)
    return HELD if growth < TELLING else OPEN


def agreement(rule: Rule, evidence: Evidence) -> Outcome:
    """Outputs that agree may all be wrong, so this earns no credit."""
    returned = (name for name in ("labels", "probabilities") if name in evidence.answer)
    chosen = {name: _favoured(evidence, name) for name in returned}
    errors, (row, y, _) = rounds.known_errors(evidence, rule), evidence.once(rounds.as_queries)
    own = np.searchsorted(rounds.classes(evidence), y)
    fit_every_row = all(one[row, own].all() for one in chosen.values())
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
