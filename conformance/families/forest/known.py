"""What the data and the samples alone tell of a fully grown tree: it gives y to its own rows."""

from dataclasses import dataclass

import numpy as np

from mlcanon.conformance.conditions.evidence import Evidence
from mlcanon.conformance.families.forest.bootstrap import masses
from mlcanon.conformance.families.forest.chance import in_bag
from mlcanon.conformance.families.tree.cuts import Numbers
from mlcanon.conformance.families.tree.points import points
from mlcanon.spec.language.values import Array, Mask


@dataclass(frozen=True)
class Known:
    """The queries that are training rows, without those whose copies in X differ in y."""

    queries: Numbers
    y: Array
    rows: Numbers
    """The first copy of each in X."""
    _points: Numbers

    def summed(self, by_row: Array) -> Array:
        """Over each one's copies in X."""
        return np.asarray(np.bincount(self._points, by_row)[self.rows])


def conflicting(evidence: Evidence) -> Mask:
    """The rows that have a copy with another y."""
    point, y = evidence.once(points).of_rows, evidence.inputs["y"]
    return np.isin(point, point[y != y[point]])


def known_queries(evidence: Evidence, once_each: bool) -> Known:
    same = evidence.once(points)
    queries = np.flatnonzero((same.of_queries >= 0) & ~evidence.once(conflicting)[same.of_queries])
    rows = same.of_queries[queries]
    if once_each:
        rows, positions = np.unique(rows, return_index=True)
        queries = queries[positions]
    return Known(queries, evidence.inputs["y"][rows], rows, same.of_rows)


def grown(evidence: Evidence) -> Array | None:
    """The rows' masses in each tree, and 0 in those that max_depth may have stopped."""
    if (table := evidence.once(masses)) is None:
        return None
    rows = np.count_nonzero(table, axis=1, keepdims=True)
    return np.where(rows <= evidence.inputs["max_depth"] + 1, table, 0)


def drawn_queries(evidence: Evidence) -> Mask | None:
    """Trees × known queries: where a fully grown tree drew that row."""
    if (table := evidence.once(grown)) is None:
        return None
    return np.array([evidence.once(known_queries, False).summed(mass) > 0 for mass in table])


def chances_to_count(evidence: Evidence) -> Array:
    """Each row's chance at a draw, or 0 if the draw would count for nothing."""
    return np.asarray(evidence.inputs["chance"] * (evidence.inputs["mass"] > 0))


def miss_inside_a_class(evidence: Evidence) -> Array | float:
    """The chance that a tree draws no classmate on some side of a known query, at most.

    It bounds the chance of a wrong vote only where the classes are widely separated: along each
    feature that varies, every gap between two classes is wider than any class. A tree is taken
    not to cut through the rows that it drew of such a class, as no best split does.
    """
    X, y, classes = (evidence.inputs[name] for name in ("X", "y", "K"))
    X = X[:, np.ptp(X, axis=0) > 0]
    starts, ends = (
        np.array([end(X[y == k], 0) for k in range(classes)]) for end in (np.min, np.max)
    )
    gaps = np.sort(starts, axis=0)[1:] - np.sort(ends, axis=0)[:-1]
    if not X.size or not (gaps > (ends - starts).max(axis=0)).all():
        return 1.0
    known, chances = evidence.once(known_queries, True), chances_to_count(evidence)
    miss = np.zeros(len(known.rows))
    # The classes lie apart, so a query's classmates on one side are a run of the sorted column.
    for column, firsts in zip(np.hstack([X, -X]).T, np.hstack([starts, -ends]).T, strict=True):
        order = column.argsort()
        sums, values = np.append(0, chances[order].cumsum()), column[order]
        below = sums[values.searchsorted(column[known.rows], "right")]
        miss += 1 - in_bag(below - sums[values.searchsorted(firsts[y[known.rows]])], len(y))
    return miss
