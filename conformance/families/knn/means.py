"""What each right set of neighbours gives, and how far rounding may move it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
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


def _selections(sizes: Sequence[int], least: int, most: int) -> Iterator[tuple[int, ...]]:
    """How many rows to take from each group, so that their number is within these bounds."""
    waiting: list[tuple[int, ...]] = [()]
    while waiting:
        taken = waiting.pop()
        total, rest = sum(taken), sizes[len(taken) :]
        if total == most or not rest:
            yield taken + (0,) * len(rest)
        else:
            fewest = max(0, least - total - sum(rest[1:]))
            waiting += [(*taken, one) for one in range(fewest, min(rest[0], most - total) + 1)]


def _sets(
    keys: Array, sure: Mask, possible: Mask, least: int, most: int, room: int
) -> Array | None:
    """Each as a count for each row, or None if they are too many. Rows of one key count as one."""
    firsts: dict[bytes, int] = {}
    doubtful = np.flatnonzero(possible & ~sure).tolist()
    groups = Counter(firsts.setdefault(keys[row].tobytes(), row) for row in doubtful)
    found = _selections([*groups.values()], least - sure.sum(), most - sure.sum())
    if len(taken := [*islice(found, room + 1)]) > room:
        return None
    sets = np.tile(sure.astype(np.float64), (len(taken), 1))
    sets[:, [*groups]] = taken
    return sets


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
    counts = _totals(inputs, 1.0 * possible, y)
    return 1.0 * (counts == possible.sum(axis=1, keepdims=True)), 1.0 * (counts > 0)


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
        high = np.where(least.value == 0, 0, high)  # equal rows are at 0 by any sound distance
        possible = low <= np.sort(high)[:, k - 1, None]
        spare *= 8
        is_last = rows.shape[1] == inputs["n"] or len(rows) * (k + spare) > _MOST_CELLS
        if is_last or not possible[:, -1].any():
            return rows, least.value, low, high, possible


def means(evidence: Evidence, step: int, power: int, all_tied: bool) -> Means:
    """At one step of the distances' allowance.

    Where the sets are too many, or a weight is unbounded, any mean of the possible rows is right.
    """
    inputs, (rows, D, low, high, possible) = evidence.inputs, _contenders(evidence, step)
    k, y, (m, width) = inputs["k"], inputs["y"][rows], rows.shape
    power *= inputs["weighting"] == "distance"
    is_cut = possible[:, -1] & (width < inputs["n"])
    is_vague = is_cut | (possible & (low <= 0) & (D > 0)).any(axis=1) & (power > 0)
    tied, several = np.flatnonzero((possible.sum(axis=1) > k) & ~is_vague), {}
    room = min(_MOST_SETS, max(2, 4 * _MOST_CELLS // (1 + width * len(tied))))
    counts = np.ones(m, np.intp)
    for q in tied:
        keys, sure = np.column_stack([y[q], power * D[q]]), high[q] < np.sort(low[q])[k]
        if (found := _sets(keys, sure, possible[q], k, width if all_tied else k, room)) is None:
            is_vague[q] = True
        else:
            several[q], counts[q] = found, len(found)
    queries, starts = np.repeat(np.arange(m), counts), counts.cumsum() - counts
    sets = 1.0 * possible[queries]
    for q, found in several.items():
        sets[starts[q] : starts[q] + len(found)] = found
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
