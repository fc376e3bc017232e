"""What each right set of neighbours gives, and how far rounding may move it."""

from typing import NamedTuple

import numpy as np

from mlcanon.conformance.conditions.evidence import Evidence
from mlcanon.conformance.families.knn.distances import nearest, slack
from mlcanon.spec.evaluation.array_oracle import growth
from mlcanon.spec.language.draw import Numbers
from mlcanon.spec.language.values import Array, Mask, Values

# The sets that are tried for one query, and the numbers that those of all queries may take.
_MOST_SETS, _MOST_CELLS = 1024, 2**22


class Means(NamedTuple):
    """A row is for one set of neighbours. A column is for a class, or for the one target."""

    queries: Numbers
    """The query of each row, in rising order."""
    starts: Numbers
    """The first row of each query."""
    value: Array
    allowance: Array


def _groups(y: Numbers, D: Array, doubtful: Mask) -> tuple[Numbers, Numbers]:
    """Doubtful rows of one target and distance count as one: each group's size and first place."""
    order = np.lexsort((D, y, ~doubtful))
    at = np.arange(len(y))[:, None], order
    y, D, doubtful = y[at], D[at], doubtful[at]
    is_first = doubtful.copy()
    is_first[:, 1:] &= (y[:, 1:] != y[:, :-1]) | (D[:, 1:] != D[:, :-1])
    group = is_first.cumsum(axis=1) - 1
    sizes, firsts = np.zeros((2, len(y), group.max(initial=-1) + 1), np.intp)
    np.add.at(sizes, (doubtful.nonzero()[0], group[doubtful]), 1)
    firsts[is_first.nonzero()[0], group[is_first]] = order[is_first]
    return sizes, firsts


def _sets(
    sure: Mask, sizes: Numbers, firsts: Numbers, least: int, most: int
) -> tuple[Numbers, Array]:
    """Each way to take from `least` to `most` rows: its query, and a count for each row.

    All queries go through their groups together. One that has too many ways gets none.
    """
    queries, total, steps = np.arange(len(sure)), sure.sum(axis=1), []
    rests, room = sizes.sum(axis=1, keepdims=True) - sizes.cumsum(axis=1), _MOST_SETS
    for size, rest in zip(sizes.T, rests.T, strict=True):
        fewest = np.maximum(0, least - total - rest[queries])
        ways = np.minimum(size[queries], most - total) - fewest + 1
        counts = np.bincount(queries, ways)
        while counts[counts <= room].sum() > len(sure) + _MOST_CELLS // sure.shape[1]:
            room //= 2
        ways[counts[queries] > room] = 0
        before = np.repeat(np.arange(len(ways)), ways)
        taken = (fewest - ways.cumsum() + ways)[before] + np.arange(len(before))
        queries, total = queries[before], total[before] + taken
        steps.append((before, taken))
    sets, at = sure[queries].astype(np.float64), np.arange(len(queries))
    for (before, taken), first in zip(steps[::-1], firsts.T[::-1], strict=True):
        sets[np.arange(len(at)), first[queries]] += taken[at]
        at = before[at]
    return queries, sets


def _totals(inputs: Values, weights: Array, y: Numbers) -> Array:
    """The weight of each class, or the weighted sum of the targets."""
    if inputs["task"] == "regression":
        return np.asarray((weights * y).sum(axis=1, keepdims=True))
    cells, count = y + inputs["K"] * np.arange(len(y))[:, None], len(y) * inputs["K"]
    return np.bincount(cells.ravel(), weights.ravel(), count).reshape(len(y), -1).astype(float)


def _weighted(
    inputs: Values, sets: Array, y: Numbers, D: Array, margin: Array, power: int
) -> tuple[Array, Array]:
    """The means under weights of D^−power, and how far the margins of D can move them."""
    least, weights, most = (
        np.where(sets > 0, sets * np.where(D == 0, 1, D[:, :1] / one) ** power, 0)
        if power
        else sets
        for one in (D + margin, D, D - margin)
    )
    value, gains = _totals(inputs, weights, y) / weights.sum(axis=1, keepdims=True), most - weights
    if inputs["task"] == "regression":
        moves = _totals(inputs, gains, np.abs(y - value))
    else:
        own = _totals(inputs, gains, y)
        moves = own * (1 - value) + (gains.sum(axis=1, keepdims=True) - own) * value
    return value, moves / least.sum(axis=1, keepdims=True)


def _extremes(inputs: Values, y: Numbers, possible: Mask) -> tuple[Array, Array]:
    """The least and the greatest mean of any of the possible rows."""
    if inputs["task"] == "regression":
        among = np.where(possible, y, y[:, :1])
        return among.min(axis=1, keepdims=True), among.max(axis=1, keepdims=True)
    counts = _totals(inputs, possible.astype(np.float64), y)
    return counts // possible.sum(axis=1, keepdims=True), np.sign(counts)


def _contenders(evidence: Evidence, step: int) -> tuple[Numbers, Array, Array, Array, Mask]:
    """The nearest rows, their distances with both bounds, and which may be neighbours.

    There are more of them until each query's last is ruled out, as far as there is room.
    """
    inputs, precision = evidence.inputs, evidence.precision
    k, spare = inputs["k"], 2
    while True:
        rows, least = evidence.once(nearest, k + spare)
        tied = slack(evidence, least.value, precision.tie_tolerance)
        low, high = [*least.bounds(precision.reach, tied)][step]
        if inputs["distance"] != "cosine":  # equal rows are at 0 by any sound code
            high = np.where(least.value == 0, 0, high)
        possible = low <= np.sort(high)[:, k - 1, None]
        spare *= 8
        is_last = rows.shape[1] == inputs["n"] or len(rows) * (k + spare) > _MOST_CELLS
        if is_last or not possible[:, -1].any():
            kept = np.s_[:, : np.flatnonzero(possible.any(axis=0))[-1] + 2]
            return rows[kept], least.value[kept], low[kept], high[kept], possible[kept]


def means(evidence: Evidence, step: int, power: int, all_tied: bool) -> Means:
    """At one step of the distances' allowance.

    Where the sets are too many, or a weight is unbounded, any mean of the possible rows is right.
    """
    inputs, (rows, D, low, high, possible) = evidence.inputs, _contenders(evidence, step)
    k, y, (m, width) = inputs["k"], inputs["y"][rows], rows.shape
    power *= inputs["weighting"] == "distance"
    is_cut = possible[:, -1] & (width < inputs["n"])
    may_round = (D > 0) | (inputs["distance"] == "cosine")
    is_vague = is_cut | (possible & (low <= 0) & may_round).any(axis=1) & (power > 0)
    queries, sets = np.arange(m), possible.astype(np.float64)
    if (tied := np.flatnonzero((possible.sum(axis=1) > k) & ~is_vague)).size:
        sure = high[tied] < np.sort(low[tied])[:, k, None]
        groups = _groups(y[tied], power * D[tied], possible[tied] & ~sure)
        owners, several = _sets(sure, *groups, k, width if all_tied else k)
        counts = np.bincount(tied[owners], minlength=m)
        is_vague[tied] = counts[tied] == 0
        queries = np.repeat(queries, np.maximum(counts, 1))
        sets = sets[queries]
        sets[counts[queries] > 0] = several
    starts = queries.searchsorted(np.arange(m))
    value, moves = _weighted(inputs, sets, y[queries], D[queries], (high - D)[queries], power)
    every = inputs["y"][None]
    for some, among, mask in (
        (is_vague, y[is_vague], possible[is_vague]),
        (is_cut, every, np.ones(every.shape, bool)),
    ):
        if some.any():
            least, most = _extremes(inputs, among, mask)
            value[starts[some]], moves[starts[some]] = (most + least) / 2, (most - least) / 2
    sizes = (possible * (np.abs(y) if inputs["task"] == "regression" else 1)).max(axis=1)
    rounding = evidence.precision.reach * growth(k) * sizes[queries, None]
    return Means(queries, starts, value, moves + rounding)
