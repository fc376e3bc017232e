"""Every tree that might be right for derivatives that are known only within spans.

In a large node, rounding ties many neighbouring splits. Where the rows' changes are known, nearly
all of them are ruled out by a count: a side with r levels to go makes at most 2ʳ different changes.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from mlcanon.conformance.conditions.evidence import Evidence
from mlcanon.conformance.families.gboost.spans import NOTHING, Span, hull
from mlcanon.conformance.families.gboost.splits import FEW_ROWS, Split, Splits, splits_of
from mlcanon.conformance.families.tree.cuts import Numbers
from mlcanon.spec.language.values import Array

# A node with more ways to part its rows is not followed further. Nor is one on a level with more
# nodes, once they hold the rows so many times over.
_MOST_PARTINGS, _MOST_NODES, _MOST_COPIES = 5, 64, 4
_MOST_COUNTED = 2**24


@dataclass(eq=False)
class Place:
    """A node of some right tree."""

    rows: Numbers
    reached: Numbers
    """The points that may come here, of the rows of X and then the queries."""
    parents: list["Place"] = field(default_factory=list)
    value: Span | None = None
    """What it gives them, if it may be a leaf or is not followed further."""
    followed: bool = True
    partings: list[list["Place"]] = field(default_factory=list)


class Growth(Protocol):
    """What decides a tree."""

    def merits(self, place: Place, splits: Splits) -> Span:
        """A leaf's is 0. The low end is −∞ where a split may be barred, and both where it is."""

    def value(self, place: Place) -> Span:
        """As a leaf."""

    def extremes(self, rows: Numbers) -> Span:
        """A leaf's value lies between those of any parts of its rows."""

    def alone(self, rows: Numbers) -> Span:
        """The extremes of each row by itself."""


def _inseparable(X: Array, rows: Numbers) -> Iterator[Numbers]:
    groups: dict[tuple[float, ...], list[int]] = {}
    for row in rows:
        groups.setdefault(tuple(X[row].tolist()), []).append(row)
    return map(np.array, groups.values())


def _apart(changes: Span) -> Numbers:
    """A label for each. No one value lies in two spans that have different labels."""
    order, labels = np.argsort(changes.low), np.zeros(len(changes.low), np.intp)
    is_new = changes.low[order[1:]] > np.maximum.accumulate(changes.high[order[:-1]])
    labels[order[1:]] = is_new.cumsum()
    return labels


def _multiples(value: Span, change: Span) -> Span:
    """The γ ≥ 0 for which γ·value can lie at or below `change.high` and at or above its low end."""
    low, high = 0.0, np.inf
    for factor, limit in ((value.low, change.high), (-value.high, -change.low)):
        if factor > 0:
            high = min(high, limit / factor)
        elif factor < 0:
            low = max(low, limit / factor)
        elif limit < 0:
            return NOTHING
    return Span(low, high)


def _points(evidence: Evidence) -> Array:
    return np.ascontiguousarray(np.vstack([evidence.inputs["X"], evidence.inputs["query"]]).T)


class Trees:
    """The right trees of one round. With `changes`, some that cannot make them are left out."""

    def __init__(self, evidence: Evidence, growth: Growth, changes: Span | None = None) -> None:
        self._evidence, self._growth, self._changes = evidence, growth, changes
        self._columns: Array = evidence.once(_points)
        rows = np.flatnonzero(evidence.inputs["sample_weight"] > 0)
        self._levels = [[Place(rows, np.arange(self._columns.shape[1]))]]
        for depth, level in enumerate(self._levels):
            below: dict[bytes, Place] = {}
            for place in level:
                is_full = len(below) > _MOST_NODES and (
                    sum(map(len, below)) > _MOST_COPIES * rows.nbytes
                )
                self._grow(place, evidence.inputs["max_depth"] - depth, below, is_full)
            if below:
                self._levels.append(list(below.values()))
        ends = [place for level in self._levels for place in level if place.value]
        self.are_followed = all(place.followed for place in ends)
        self._reached = np.concatenate([rows[:0], *(place.reached for place in ends)])
        bounds = [(one.value.low, one.value.high) for one in ends if one.value]
        lengths = np.array([len(one.reached) for one in ends], np.intp)
        self._values = Span(*np.reshape(bounds, (-1, 2)).T.repeat(lengths, axis=1))

    def _best(self, place: Place, levels: int) -> tuple[list[Splits], bool]:
        """The splits that may be best, and whether it may be a leaf."""
        rated, bar = [], 0.0
        for splits in splits_of(self._evidence, place.rows) if levels > 0 else ():
            merits = self._growth.merits(place, splits)
            bar = max(bar, merits.low.max())
            if (near := merits.high >= bar).any():
                rated.append((splits[near], merits.high[near]))
        best = [splits[most >= bar] for splits, most in rated if most.max() >= bar]
        count = sum(len(splits.at) for splits in best)
        if self._changes and count > 1 and len(place.rows) > FEW_ROWS:
            labels, most = _apart(self._changes[place.rows]), 2 ** min(levels - 1, 32)
            if labels.max() >= 2 * most:
                best = []
            elif labels.max() * count <= _MOST_COUNTED:
                best = [splits[(splits.kinds(labels) <= most).all(axis=0)] for splits in best]
        return best, bar <= 0

    def _partings(self, rows: Numbers, best: list[Splits]) -> list[list[Split]] | None:
        """The splits, by how they part the rows. None if that is in too many ways."""
        lacks = np.asarray(np.isnan(self._columns.take(rows, axis=1)).any(axis=1))
        found: dict[bytes, list[Split]] = {}
        for split in (one for splits in best for one in splits.listed(lacks)):
            left = split.goes_left(self._columns[split.feature].take(rows))
            found.setdefault((left == left[0]).tobytes(), []).append(split)
            if len(found) > _MOST_PARTINGS:
                return None
        return list(found.values())

    def _grow(self, place: Place, levels: int, below: dict[bytes, Place], is_full: bool) -> None:
        (best, may_end), rows, growth = self._best(place, levels), place.rows, self._growth
        place.value = growth.value(place) if may_end else None
        partings = self._partings(rows, best) if best else []
        if partings is None or (partings and is_full):
            if len(rows) > FEW_ROWS:
                each = growth.alone(rows)
                parts = [Span(each.low.min(), each.high.max())]
            else:
                parts = [*map(growth.extremes, _inseparable(self._evidence.inputs["X"], rows))]
            place.value, place.followed = hull([*parts, place.value or NOTHING]), False
            return
        for alike in partings:
            reached: dict[bytes, Any] = {}
            for split in alike:
                column = self._columns[split.feature]
                left, goes = split.goes_left(column.take(rows)), column.take(place.reached)
                for side, may in zip((left, ~left), split.may_go(goes), strict=True):
                    key = rows[side].tobytes()
                    reached[key] = reached.get(key, False) | may
            for key, may in reached.items():
                child = below.setdefault(
                    key, Place(np.frombuffer(key, np.intp), place.reached[may])
                )
                if child.parents:
                    child.reached = np.union1d(child.reached, place.reached[may])
                child.parents.append(place)
            place.partings.append([below[key] for key in reached])

    @property
    def outputs(self) -> Span:
        """What some right tree gives each point."""
        low, high = (np.full(self._columns.shape[1], end) for end in (np.inf, -np.inf))
        np.minimum.at(low, self._reached, self._values.low)
        np.maximum.at(high, self._reached, self._values.high)
        return Span(low, high)

    def can_change(self, changes: Span, steps: Span) -> Any:
        """For each point, whether a step times one of its leaves gives its change."""
        can = ~(self._values * steps & changes[self._reached]).empty
        return np.bincount(self._reached[can], minlength=self._columns.shape[1]) > 0

    def steps_for(self, changes: Span) -> Span:
        """Bounds on the steps at which one whole tree gives all the training rows their changes."""
        found: dict[Place, Span] = {}
        for level in reversed(self._levels):
            for place in level:
                options = [found[left] & found[right] for left, right in place.partings]
                if place.value:
                    own = changes[place.rows]
                    common = Span(own.low.max(), own.high.min())
                    if not (place.followed and common.empty):
                        options.append(_multiples(place.value, common))
                found[place] = hull(options)
        return found[self._levels[0][0]]
