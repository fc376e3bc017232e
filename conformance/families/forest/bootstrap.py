"""Tests of the rows that the trees drew. Each reads only how often each tree drew each row."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from mlcanon.conformance.conditions.choice import mislabelled
from mlcanon.conformance.conditions.evidence import HELD, OPEN, Evidence, Outcome, broken
from mlcanon.conformance.families.forest.chance import in_bag, unlikely
from mlcanon.spec.forest.problems import LEVEL
from mlcanon.spec.language.values import Array, Values

_BY_CHANCE = f"Fair draws fail this test with a chance below {LEVEL:g}."
_DRAWS = "The values count each row's draws"


def sampled(uniform: bool, evidence: Evidence) -> Evidence:
    """With each row's `chance` at a draw, and the `mass` that a draw of it has in a tree."""
    weights = evidence.inputs["sample_weight"]
    odds, mass = (np.ones_like(weights), weights) if uniform else (weights, np.ones_like(weights))
    return replace(evidence, inputs={**evidence.inputs, "chance": odds / odds.sum(), "mass": mass})


def copies(evidence: Evidence) -> Array | None:
    """How often each tree drew each row; None without valid samples."""
    samples, n = evidence.answer.get("samples"), evidence.inputs["n"]
    if samples is None or not (samples == np.clip(samples.round(), 0, n - 1)).all():
        return None
    return np.array([np.bincount(rows, minlength=n) for rows in samples.astype(int)], dtype=float)


def masses(evidence: Evidence) -> Array | None:
    """How much each row counts in each tree."""
    table = evidence.once(copies)
    return None if table is None else table * evidence.inputs["mass"]


def _valid(evidence: Evidence) -> Outcome:
    if evidence.once(copies) is not None:
        return OPEN
    wanted = f"whole numbers from 0 to {evidence.inputs['n'] - 1}"
    return mislabelled(evidence.answer["samples"], wanted)


def _every_row_once(trees: int, n: int) -> Array:
    return np.ones((trees, n))


def _never_the_last_row(trees: int, n: int) -> Array:
    table = _every_row_once(trees, n)
    table[:, 0] += 1
    table[:, -1] -= 1
    return table


def _multinomial(counts: Array, shares: Array) -> float:
    values, times = np.unique(counts, return_counts=True)
    orders = math.lgamma(counts.sum() + 1) - times @ [math.lgamma(c + 1) for c in values]
    return math.exp(orders + counts[counts > 0] @ np.log(shares[counts > 0]))


def _unstratified(table: Array, y: Array, chances: Array) -> Outcome:
    """The number of samples that have the data's own class sizes is binomial."""
    sizes = np.bincount(y)
    chance = _multinomial(sizes.astype(float), np.bincount(y, chances).astype(float))
    exact = sum(np.array_equal(np.bincount(y, sample), sizes) for sample in table)
    if unlikely(exact, chance, len(table)) is None:
        return HELD
    note = "The values count the samples with the class sizes of y: look for stratified draws."
    return broken(exact, f"about {len(table) * chance:.3g}", f"{note} {_BY_CHANCE}")


def _uniform(table: Array, inputs: Values) -> Outcome:
    """Each row's total is binomial, and so is that of the rows up to it, by number or by weight."""
    (trees, n), chances = table.shape, inputs["chance"]
    totals, is_even = table.sum(axis=0), not np.ptp(chances)
    wanted = f"about {trees} each" if is_even else np.round(trees * n * chances, 1)
    if len(barred := np.flatnonzero(totals * (chances == 0))):
        return mislabelled(totals, wanted, f"{_DRAWS}, and row {barred[0]} has no weight.")
    both = np.array([totals, chances])
    groups = [both, both.cumsum(axis=1)]
    if not is_even:
        order = chances.argsort()
        groups.append(
            both[:, order].cumsum(axis=1)[:, chances[order].searchsorted(chances, "right") - 1]
        )
    counts, shares = np.hstack(groups)
    found = unlikely(counts, shares, trees * n)
    if found is None:
        return _unstratified(table, inputs["y"], chances) if "K" in inputs else HELD
    kind, row = divmod(found, n)
    rows = f"row {row} is", f"rows 0 to {row} are", f"the rows no heavier than row {row} are"
    return mislabelled(totals, wanted, f"{_DRAWS}, and {rows[kind]} far off. {_BY_CHANCE}")


def _with_replacement(table: Array, inputs: Values) -> Outcome:
    trees, n = table.shape
    distinct, chance = int(np.count_nonzero(table)), in_bag(inputs["chance"], n)
    if unlikely(distinct, chance, trees) is None:
        return HELD
    hint = " No tree draws a row twice: look for a permutation." if table.all() else ""
    note = f"The values are the mean number of different rows in a sample.{hint} {_BY_CHANCE}"
    return broken(distinct / trees, f"about {chance.sum():.3g}", note)


def _independent(table: Array, inputs: Values) -> Outcome:
    """Two counts, each with its chances given the earlier trees."""
    trees, n = table.shape
    seen: set[bytes] = set()
    of_a_repeat = [0.0]
    for sample in table:
        added = 0.0 if sample.tobytes() in seen else _multinomial(sample, inputs["chance"])
        of_a_repeat.append(of_a_repeat[-1] + added)
        seen.add(sample.tobytes())
    repeats = trees - len(seen)
    if unlikely(repeats, of_a_repeat[:-1], 1) is not None:
        note = "The values count different samples: look for one seed or generator state in many "
        return broken(len(seen), f"nearly {trees}", f"{note}trees. {_BY_CHANCE}")
    before = table[:-1] > 0
    shared, chances = (table[1:] * before).sum(), before @ inputs["chance"]
    if unlikely(shared, chances, n) is not None:
        note = f"The values count the draws of rows that the tree before drew too. {_BY_CHANCE}"
        return broken(int(shared), f"about {n * chances.sum():.0f}", note)
    return HELD


def _of_draws(
    test: Callable[[Array, Values], Outcome],
    faulty: Callable[[int, int], Array],
    evidence: Evidence,
) -> Outcome:
    """A test earns credit only on a case with enough trees for it to reject `faulty(trees, n)`."""
    if (table := evidence.once(copies)) is None:
        return OPEN
    if (outcome := test(table, evidence.inputs)).state == "broken":
        return outcome
    return HELD if test(faulty(*table.shape), evidence.inputs).state == "broken" else OPEN


TESTS: dict[str, Callable[[Evidence], Outcome]] = {
    "samples": _valid,
    "uniform": partial(_of_draws, _uniform, _never_the_last_row),
    "replacement": partial(_of_draws, _with_replacement, _every_row_once),
    "independent": partial(_of_draws, _independent, _every_row_once),
}
