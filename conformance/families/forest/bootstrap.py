"""Tests of the rows that the trees drew. Each reads only how often each tree drew each row."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from mlcanon.conformance.conditions.choice import mislabelled
from mlcanon.conformance.conditions.evidence import HELD, OPEN, Evidence, Outcome, broken
from mlcanon.conformance.families.forest.chance import in_bag, unlikely
from mlcanon.spec.forest.problems import LEVEL
from mlcanon.spec.language.values import Array, Values

_BY_CHANCE = f"Fair draws fail this test with a chance below {LEVEL:g}."


def copies(evidence: Evidence) -> Array | None:
    """How often each tree drew each row; None without valid samples."""
    samples, n = evidence.answer.get("samples"), evidence.inputs["n"]
    if samples is None or not (samples == np.clip(samples.round(), 0, n - 1)).all():
        return None
    return np.array([np.bincount(rows, minlength=n) for rows in samples.astype(int)], dtype=float)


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


def _multinomial(counts: list[float], shares: list[float]) -> float:
    terms = (c * math.log(p) - math.lgamma(c + 1) for c, p in zip(counts, shares, strict=True))
    return math.exp(math.lgamma(sum(counts) + 1) + sum(terms))


def _unstratified(table: Array, y: Array) -> Outcome:
    """The number of samples that have the data's own class sizes is binomial."""
    members = y[:, None] == np.unique(y)
    sizes = members.sum(axis=0)
    chance = _multinomial(sizes.tolist(), (sizes / len(y)).tolist())
    exact = int((table @ members == sizes).all(axis=1).sum())
    if unlikely(exact, chance, len(table)) is None:
        return HELD
    note = "The values count the samples with the class sizes of y: look for stratified draws."
    return broken(exact, f"about {len(table) * chance:.3g}", f"{note} {_BY_CHANCE}")


def _uniform(table: Array, inputs: Values) -> Outcome:
    """Each row's total is binomial, and so is that of the rows up to it."""
    trees, n = table.shape
    totals = table.sum(axis=0)
    shares = np.concatenate([np.ones(n), np.ones(n).cumsum()]) / n
    found = unlikely(np.concatenate([totals, totals.cumsum()]), shares, trees * n)
    if found is None:
        return _unstratified(table, inputs["y"]) if "K" in inputs else HELD
    rows = f"row {found} is" if found < n else f"rows 0 to {found - n} are"
    note = f"The values count each row's draws, and {rows} far off. {_BY_CHANCE}"
    return mislabelled(totals, f"about {trees} each", note)


def _with_replacement(table: Array, inputs: Values) -> Outcome:
    trees, n = table.shape
    distinct, chance = int(np.count_nonzero(table)), in_bag(np.ones(1), n)
    if unlikely(distinct, chance, trees * n) is None:
        return HELD
    hint = " No tree draws a row twice: look for a permutation." if table.all() else ""
    note = f"The values are the mean number of different rows in a sample.{hint} {_BY_CHANCE}"
    return broken(distinct / trees, f"about {n * chance[0]:.3g}", note)


def _independent(table: Array, inputs: Values) -> Outcome:
    """Two counts, each with its chances given the earlier trees."""
    trees, n = table.shape
    seen: set[tuple[float, ...]] = set()
    of_a_repeat = [0.0]
    for sample in table.tolist():
        added = 0.0 if tuple(sample) in seen else _multinomial(sample, [1 / n] * n)
        of_a_repeat.append(of_a_repeat[-1] + added)
        seen.add(tuple(sample))
    repeats = trees - len(seen)
    if unlikely(repeats, of_a_repeat[:-1], 1) is not None:
        note = "The values count different samples: look for one seed or generator state in many "
        return broken(len(seen), f"nearly {trees}", f"{note}trees. {_BY_CHANCE}")
    before = table[:-1] > 0
    shared, chances = (table[1:] * before).sum(), before.sum(axis=1) / n
    if unlikely(shared, chances, n) is not None:
        note = f"The values count the draws of rows that the tree before drew too. {_BY_CHANCE}"
        return broken(int(shared), f"about {before.sum()}", note)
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
