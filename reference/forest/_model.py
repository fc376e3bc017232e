"""A fitted forest, and what it answers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.frozen import Frozen, readonly
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Bools, Floats, Ints, Matrix
from mlcanon.reference._shared.tree.inputs import checked_rows
from mlcanon.reference._shared.tree.nodes import Tree, importances
from mlcanon.reference.forest._formulas import average, means_where

R = TypeVar("R")

# The work of one tree sizes the blocks of a query, since each block calls each tree from Python.
ROW_WORK = 512

# The cells of a table of nodes × classes that are above 0, by their sorted flat indices, and their
# values. A pure leaf is left out, so a tree grown in full on distinct rows has none.
Mixed: TypeAlias = tuple[Ints, Floats]
_PURE: Mixed = readonly(np.empty(0, dtype=np.int64)), readonly(np.empty(0))


def mixed_leaves(tree: Tree, leaf: Ints, y: Floats, weights: Floats, classes: int) -> Mixed:
    """`leaf` is −1 for a row without weight. The weights' sum is in range."""
    mixed = (tree.left < 0) & (tree.impurity > 0)
    if not classes or not mixed.any():
        return _PURE
    rows = np.flatnonzero(mixed[leaf] & (leaf >= 0))
    cells, places = np.unique(leaf[rows] * classes + y[rows].astype(np.int64), return_inverse=True)
    totals = np.bincount(leaf[rows], weights[rows])
    return cells, np.bincount(places, weights[rows]) / totals[cells // classes]


@kernel
def _add_votes(leaves: Ints, value: Floats, sums: Floats) -> None:
    for q in range(len(leaves)):
        sums[q, int(value[leaves[q]])] += 1


@kernel
def _add_shares(leaves: Ints, value: Floats, cells: Ints, shares: Floats, sums: Floats) -> None:
    """Add to each row of `sums` the shares in its leaf, unless that is −1."""
    classes = sums.shape[1]
    for q in range(len(leaves)):
        first = leaves[q] * classes
        at, end = 0, len(cells)
        while at < end:
            middle = (at + end) // 2
            at, end = (middle + 1, end) if cells[middle] < first else (at, middle)
        while end < len(cells) and cells[end] < first + classes:
            sums[q, cells[end] - first] += shares[end]
            end += 1
        if end == at and first >= 0:
            sums[q, int(value[leaves[q]])] += 1


@dataclass(frozen=True, eq=False, repr=False)
class Model(Frozen):
    """A fitted forest. ``samples[t]`` lists the rows that tree t drew, with repeats.

    A query may hold NaN if the forest was fitted with `missing`.
    """

    samples: Ints
    _trees: tuple[Tree, ...]
    _width: int
    _classes: int
    """0 for regression."""
    _mixed: tuple[Mixed, ...]

    def __repr__(self) -> str:
        task = f"{self._classes} classes" if self._classes else "regression"
        return f"<forest.Model: {len(self._trees)} trees, {self._width} features, {task}>"

    @property
    def importances(self) -> Floats:
        """`forest.importances` of the trees' gains, or zeros if nothing is gained."""
        return importances(self._trees, self._width, np.ones(len(self._trees)))

    def leaves(self, query: Matrix) -> Ints:
        """The node at which each row ends in each tree, trees × rows."""
        found = self._by_block(query, lambda rows: [tree.leaves(rows) for tree in self._trees])
        return np.concatenate(found, axis=1)

    def votes(self, query: Matrix) -> Floats:
        """What each tree gives each row, trees × rows. A label comes as a whole float."""
        return np.concatenate(self._by_block(query, self._votes), axis=1)

    def labels(self, query: Matrix) -> Ints:
        """The mode of the votes; of several, the smallest. Raises ValueError for regression."""
        self._require_classes("labels")
        modes = self._by_block(query, lambda rows: self._vote_shares(rows).argmax(axis=1))
        return np.concatenate(modes, dtype=np.int64)

    def probabilities(self, query: Matrix) -> Floats:
        """Each class's share of the votes, rows × classes. Raises ValueError for regression.

        A tree votes only for its leaf's most frequent class, so for a risk call `leaf_shares`.
        """
        self._require_classes("probabilities")
        return np.concatenate(self._by_block(query, self._vote_shares))

    def leaf_shares(self, query: Matrix) -> Floats:
        """The mean over trees of the classes' shares in each row's leaf, rows × classes.

        This is soft voting, which estimates the chance of each class. It differs from
        `probabilities` where a leaf holds several classes: under `max_depth`, or where equal rows
        have different labels. Raises ValueError for regression.
        """
        self._require_classes("leaf_shares")
        return np.concatenate(self._by_block(query, self._leaf_shares))

    def predictions(self, query: Matrix) -> Floats:
        """The mean of the votes. Raises ValueError for classification."""
        if self._classes:
            raise ValueError(
                "a classification forest has no predictions: call labels or probabilities, "
                "or fit with task='regression'"
            )
        return np.concatenate(self._by_block(query, lambda rows: average(self._votes(rows))))

    def out_of_bag(self, X: Matrix) -> Floats:
        """For the X of the fit, `leaf_shares` or `predictions` by the trees that lack each row.

        This is `out_of_bag_average`, but a row that every tree drew gets NaN. Raises ValueError if
        X is too short to be that of the fit.
        """
        rows = self._rows("X", X)
        if len(rows) <= (last := self.samples.max()):
            raise ValueError(f"X must be that of the fit, which has a row {last}")
        unseen = np.ones((len(self._trees), len(rows)), dtype=np.bool_)
        np.put_along_axis(unseen, self.samples, False, axis=1)

        def answer(start: int, stop: int) -> Floats:
            block, asked = rows[start:stop], unseen[:, start:stop]
            if not self._classes:
                return means_where(self._votes(block), asked)
            return self._leaf_shares(block, asked)

        return np.concatenate(threads.over_blocks(answer, len(rows), ROW_WORK))

    def _rows(self, name: str, value: Matrix) -> Floats:
        return checked_rows(name, value, self._trees[0].missing_left is not None, self._width)

    def _require_classes(self, output: str) -> None:
        if not self._classes:
            raise ValueError(f"a regression forest has no {output}: call predictions")

    def _votes(self, rows: Floats) -> Floats:
        return np.array([tree.value[tree.leaves(rows)] for tree in self._trees])

    def _vote_shares(self, rows: Floats) -> Floats:
        sums = np.zeros((len(rows), self._classes))
        for tree in self._trees:
            _add_votes(tree.leaves(rows), tree.value, sums)
        sums /= len(self._trees)
        return sums

    def _leaf_shares(self, rows: Floats, asked: Bools | None = None) -> Floats:
        """With `asked`, trees × rows, only those trees count."""
        sums = np.zeros((len(rows), self._classes))
        for t, (tree, mixed) in enumerate(zip(self._trees, self._mixed, strict=True)):
            leaves = tree.leaves(rows)
            if asked is not None:
                leaves[~asked[t]] = -1
            _add_shares(leaves, tree.value, *mixed, sums)
        with np.errstate(invalid="ignore"):
            sums /= len(self._trees) if asked is None else asked.sum(axis=0)[:, None]
        return sums

    def _by_block(self, query: Matrix, answer: Callable[[Floats], R]) -> list[R]:
        """Answer a block of rows at a time, so that all the votes are never held at once."""
        rows = self._rows("query", query)
        return threads.over_blocks(lambda a, b: answer(rows[a:b]), len(rows), ROW_WORK)
