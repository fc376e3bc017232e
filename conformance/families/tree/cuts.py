"""Every split of many nodes at once: the rows are sorted, and a side's sums are prefix sums."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlcanon.spec.evaluation.array_oracle import growth
from mlcanon.spec.evaluation.enclosures import UNIT
from mlcanon.spec.evaluation.tolerance import Precision
from mlcanon.spec.language.values import Array, Mask

Numbers = np.ndarray[Any, np.dtype[np.intp]]
# A block of so many cuts stays in the cache.
_BLOCK = 2**15
_BITS, _PADDING = 32, 2**31 - 1


def sum_reach(precision: Precision, terms: Any, repeats: Any = 0) -> Any:
    """How far a sound sum of so many terms may be from the suite's, over the sum of their sizes.

    The target's errors grow as the tolerance rule has it, and the suite's are bounded outright.
    But equal terms round alike: each of `repeats` may lose half a unit of the running sum, which
    on average is half of the whole.
    """
    grown = np.maximum(growth(terms), repeats / 4 / precision.units)
    return precision.reach * grown + UNIT * terms


@dataclass(frozen=True)
class Nodes:
    """Node u holds `rows[starts[u]:][: sizes[u]]`, so a parent can share its children's."""

    rows: Numbers
    starts: Numbers
    sizes: Numbers

    @classmethod
    def of(cls, *nodes: Any) -> "Nodes":
        sizes = np.array([len(rows) for rows in nodes])
        return cls(np.concatenate(nodes).astype(np.intp), sizes.cumsum() - sizes, sizes)

    @classmethod
    def grouped(cls, owners: Numbers, rows: Numbers, count: int) -> "Nodes":
        """So many nodes, from each row with its node."""
        sizes = np.bincount(owners, minlength=count)
        return cls(rows[owners.argsort(kind="stable")], sizes.cumsum() - sizes, sizes)

    def __getitem__(self, chosen: Any) -> "Nodes":
        return Nodes(self.rows, self.starts[chosen], self.sizes[chosen])

    def only(self, chosen: Mask) -> "Nodes":
        """The others keep their positions, and lose their rows."""
        return Nodes(self.rows, self.starts, self.sizes * chosen)

    def slots(self) -> tuple[Numbers, Numbers]:
        """For each row of each node in turn, its node and its position in `rows`."""
        owners = np.arange(len(self.sizes)).repeat(self.sizes)
        shifts = self.starts - self.sizes.cumsum() + self.sizes
        return owners, np.arange(len(owners)) + shifts[owners]

    def listed(self) -> tuple[Numbers, Numbers]:
        """What `grouped` takes."""
        owners, slots = self.slots()
        return owners, self.rows[slots]

    def batches(self) -> Iterator["Batch"]:
        """Those that have rows, the largest first, and by size so that little is padding."""
        held = np.flatnonzero(self.sizes)
        kinds = (4 * np.log2(self.sizes[held])).astype(int)
        for kind in np.unique(kinds)[::-1]:
            alike = held[kinds == kind]
            places = np.arange(self.sizes[alike].max())
            step = max(_BLOCK // len(places), 1)
            for nodes in np.split(alike, range(step, len(alike), step)):
                real = places < self.sizes[nodes, None]
                yield Batch(nodes, self.rows[self.starts[nodes, None] + places * real], real)


@dataclass(frozen=True)
class Batch:
    """Nodes of about one size. Its tables are nodes × places."""

    nodes: Numbers
    """Their positions among all the nodes, rising."""
    rows: Numbers
    real: Mask
    """False at padding, which repeats the node's first row."""

    def take(self, by_row: Array) -> Array:
        """A number for each row, and 0 at padding."""
        return np.where(self.real, by_row[self.rows], 0)


@dataclass(frozen=True)
class Cuts:
    """A batch's splits along some columns. Its tables are columns × nodes × cuts.

    Cut c has the node's first c + 1 rows in that column's order on its left.
    """

    batch: Batch
    columns: Numbers
    order: Numbers
    """Into the batch's flattened tables. It has one more element than there are cuts."""
    allowed: Mask
    """The cut parts two different values, and leaves enough rows on each side."""

    def sums(self, terms: Array) -> tuple[Array, Array]:
        """The left and right sums of a table from `take`. Neither is found by subtraction."""
        ordered = terms.take(self.order)
        return ordered[..., :-1].cumsum(axis=-1), ordered[..., :0:-1].cumsum(axis=-1)[..., ::-1]


class Columns:
    """The orders in which to cut X: one for each feature, with the missing last.

    A feature that some row lacks has a second one, with the missing first.
    """

    def __init__(self, X: Array) -> None:
        self._X, lacking = X, np.flatnonzero(np.isnan(X).any(axis=0))
        self.feature = np.append(np.arange(X.shape[1]), lacking)
        self.missing_left = np.arange(len(self.feature)) >= X.shape[1]
        self._ranks = np.empty((len(self.feature), len(X)), np.int32)
        for ranks, feature, first in zip(self._ranks, self.feature, self.missing_left, strict=True):
            absent = np.isnan(X[:, feature])
            ranks[absent] = -1 if first else len(X)
            ranks[~absent] = np.unique(X[~absent, feature], return_inverse=True)[1]

    def cuts(self, batch: Batch, least: int = 1) -> Iterator[Cuts]:
        """In blocks. Each side must have `least` rows."""
        places = np.arange(batch.rows.size).reshape(batch.rows.shape)
        lefts = np.arange(1, batch.rows.shape[1])
        enough = np.minimum(lefts, batch.real.sum(axis=1, keepdims=True) - lefts) >= least
        if not enough.any():
            return
        step, padding = max(_BLOCK // places.size, 1), np.where(batch.real, -1, _PADDING)
        for start in range(0, len(self.feature), step):
            ranks = np.maximum(self._ranks[start : start + step].take(batch.rows, axis=1), padding)
            keys = ranks << _BITS | places  # sorting these is several times as fast as argsort
            keys.sort(axis=-1)
            ranks = keys >> _BITS
            allowed = (ranks[..., 1:] != ranks[..., :-1]) & enough
            yield Cuts(batch, start + np.arange(len(keys)), keys & (2**_BITS - 1), allowed)

    def gaps(self, cuts: Cuts, at: tuple[Any, ...]) -> tuple[Array, Array]:
        """The cuts at these indices are x ≤ t for low ≤ t < high. A missing end is infinite."""
        column, node, cut = at
        rows = (cuts.batch.rows.take(cuts.order[column, node, cut + side]) for side in (0, 1))
        low, high = (self._X[one, self.feature[cuts.columns[column]]] for one in rows)
        return np.where(np.isnan(low), -np.inf, low), np.where(np.isnan(high), np.inf, high)
