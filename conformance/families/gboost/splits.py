"""The splits of one node, with sums of spans over their sides."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from mlcanon.conformance.conditions.evidence import Evidence
from mlcanon.conformance.families.gboost.spans import Span, summed
from mlcanon.conformance.families.tree.cuts import Batch, Columns, Cuts, Numbers
from mlcanon.spec.evaluation.tolerance import Precision
from mlcanon.spec.language.values import Array, Mask

FEW_ROWS = 128
"""Up to here, a node is worth a closer look than a large one can be given."""


class Split(NamedTuple):
    """x[feature] ≤ t, for any t with low ≤ t < high."""

    feature: int
    low: float
    high: float
    missing_left: bool
    is_free: bool
    """No row lacks the feature, so a point that does may go either way."""

    def goes_left(self, x: Array) -> Mask:
        """Of the node's own rows."""
        return (x <= self.low) | (np.isnan(x) & self.missing_left)

    def may_go(self, x: Array) -> tuple[Mask, Mask]:
        """Whether points with these values may go left, and whether they may go right."""
        left, right = (np.isnan(x) & (self.is_free or self.missing_left == s) for s in (1, 0))
        return left | (x < self.high), right | (x > self.low)


@dataclass(frozen=True)
class Splits:
    """Some splits along a block of columns. A sum has a row for each side, left first."""

    columns: Columns
    cuts: Cuts
    precision: Precision
    at: Numbers
    """Into the flattened table of columns × cuts."""

    def __getitem__(self, chosen: Mask) -> "Splits":
        return replace(self, at=self.at[chosen])

    @property
    def _places(self) -> tuple[Numbers, Numbers]:
        return np.divmod(self.at, self.cuts.allowed.shape[-1])

    @property
    def features(self) -> Numbers:
        return np.asarray(self.columns.feature[self.cuts.columns[self._places[0]]])

    @property
    def counts(self) -> Numbers:
        left = self._places[1] + 1
        return np.array([left, self.cuts.order.shape[-1] - left])

    def _sides(self, ordered: Array) -> Array:
        """Neither is found by subtraction."""
        left, right = ordered[..., :-1].cumsum(-1), ordered[..., :0:-1].cumsum(-1)[..., ::-1]
        return np.array([left.take(self.at), right.take(self.at)])

    def added(self, terms: Array) -> Array:
        """Of a term for each of the node's rows."""
        return self._sides(terms.take(self.cuts.order))

    def sums(self, terms: Span) -> Span:
        return summed(self.added, terms, self.precision)

    def by_value(self, terms: Array, change: Any) -> Array:
        """The sums of `change(total)`, for the total of the terms at each value of the feature."""
        is_first = np.insert(self.cuts.allowed, 0, True, axis=-1)
        totals = np.add.reduceat(terms.take(self.cuts.order).ravel(), np.flatnonzero(is_first))
        table = np.zeros(is_first.shape)
        table[is_first] = change(totals)
        return self._sides(table)

    def kinds(self, labels: Numbers) -> Numbers:
        """How many different labels each side has."""
        ordered = labels.take(self.cuts.order[:, 0])
        columns, places = np.arange(len(ordered))[:, None], np.arange(ordered.shape[1])
        ends = np.full((2, len(ordered), labels.max() + 1), ordered.shape[1])
        for own, distances in zip(ends, (places, places[::-1]), strict=True):
            np.minimum.at(own, (columns, ordered), np.broadcast_to(distances, ordered.shape))
        return np.asarray((ends[:, self._places[0]] < self.counts[..., None]).sum(axis=-1))

    def listed(self, lacks: Mask) -> Iterator[Split]:
        """`lacks` tells the features that some row of the node lacks."""
        column, cut = self._places
        low, high = self.columns.gaps(self.cuts, (column, 0 * cut, cut))
        features, is_first = self.features, self.columns.missing_left[self.cuts.columns[column]]
        return map(Split, features, low, high, is_first, ~lacks[features])


def _columns(evidence: Evidence) -> Columns:
    return Columns(evidence.inputs["X"])


def _splits(evidence: Evidence, rows: Numbers) -> Iterator[Splits]:
    columns = evidence.once(_columns)
    for cuts in columns.cuts(
        Batch(np.zeros(1, np.intp), rows[None], np.ones((1, len(rows)), bool))
    ):
        if len(at := np.flatnonzero(cuts.allowed)):
            yield Splits(columns, cuts, evidence.precision, at)


def _kept(evidence: Evidence, rows: bytes) -> list[Splits]:
    return list(_splits(evidence, np.frombuffer(rows, np.intp)))


def splits_of(evidence: Evidence, rows: Numbers) -> Iterable[Splits]:
    """All that leave a row on each side. Small nodes come again in other rounds, so they stay."""
    return (
        evidence.once(_kept, rows.tobytes()) if len(rows) <= FEW_ROWS else _splits(evidence, rows)
    )
