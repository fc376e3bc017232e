"""A random forest, grown in parallel."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Literal, TypeAlias, TypeVar, get_args

import numpy as np

from mlcanon.reference._core import threads, validate
from mlcanon.reference._core.frozen import Frozen
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.progress import Progress
from mlcanon.reference._core.types import Floats, Ints, Matrix, Vector, Whole
from mlcanon.reference._shared.tree.columns import sort_columns
from mlcanon.reference._shared.tree.grow import grow
from mlcanon.reference._shared.tree.impurity import Criterion
from mlcanon.reference._shared.tree.nodes import Tree
from mlcanon.reference.forest._formulas import average, features_classification, features_regression
from mlcanon.reference.forest._shares import NONE, Mixed, add_shares, mixed_leaves

Task: TypeAlias = Literal["classification", "regression"]
R = TypeVar("R")

# The work of one tree sizes the blocks of a query, since each block calls each tree from Python.
ROW_WORK = 512


@kernel
def _tally(votes: Floats, counts: Floats) -> None:
    for t in range(len(votes)):
        for q in range(len(counts)):
            counts[q, int(votes[t, q])] += 1


@dataclass(frozen=True, eq=False, repr=False)
class Model(Frozen):
    """A fitted forest. ``samples[t]`` lists the n rows that tree t drew, with repeats."""

    samples: Ints
    _trees: tuple[Tree, ...]
    _width: int
    _classes: int
    """0 for regression."""
    _mixed: tuple[Mixed, ...]

    def __repr__(self) -> str:
        task = f"{self._classes} classes" if self._classes else "regression"
        return f"<forest.Model: {len(self._trees)} trees, {self._width} features, {task}>"

    def votes(self, query: Matrix) -> Floats:
        """What each tree gives each row, trees × rows. A label comes as a whole float."""
        return np.concatenate(self._by_block(query, lambda votes: votes), axis=1)

    def labels(self, query: Matrix) -> Ints:
        """The mode of the votes; of several, the smallest. Raises ValueError for regression."""
        self._require_classes("labels")
        modes = self._by_block(query, lambda votes: self._counts(votes).argmax(axis=1))
        return np.concatenate(modes, dtype=np.int64)

    def probabilities(self, query: Matrix) -> Floats:
        """Each class's share of the votes, rows × classes. Raises ValueError for regression.

        A tree votes only for its leaf's most frequent class, so for a risk call `leaf_shares`.
        """
        self._require_classes("probabilities")
        return np.concatenate(self._by_block(query, lambda v: self._counts(v) / len(v)))

    def leaf_shares(self, query: Matrix) -> Floats:
        """The mean over trees of the classes' shares in each row's leaf, rows × classes.

        This is soft voting, which estimates the chance of each class. It differs from
        `probabilities` where a leaf holds several classes: under `max_depth`, or where equal rows
        have different labels. Raises ValueError for regression.
        """
        self._require_classes("leaf_shares")
        rows = validate.matrix("query", query, columns=self._width)
        sums = np.zeros((len(rows), self._classes))

        def block(start: int, stop: int) -> None:
            for tree, mixed in zip(self._trees, self._mixed, strict=True):
                add_shares(tree.leaves(rows[start:stop]), tree.value, *mixed, sums[start:stop])

        threads.over_blocks(block, len(rows), ROW_WORK)
        sums /= len(self._trees)
        return sums

    def predictions(self, query: Matrix) -> Floats:
        """The mean of the votes. Raises ValueError for classification."""
        if self._classes:
            raise ValueError(
                "a classification forest has no predictions: call labels or probabilities, "
                "or fit with task='regression'"
            )
        return np.concatenate(self._by_block(query, average))

    def _require_classes(self, output: str) -> None:
        if not self._classes:
            raise ValueError(f"a regression forest has no {output}: call predictions")

    def _counts(self, votes: Floats) -> Floats:
        counts = np.zeros((votes.shape[1], self._classes))
        _tally(votes, counts)
        return counts

    def _by_block(self, query: Matrix, combine: Callable[[Floats], R]) -> list[R]:
        """Combine the votes on a block of rows at a time, so that all are never held at once."""
        rows = validate.matrix("query", query, columns=self._width)

        def block(start: int, stop: int) -> R:
            part = rows[start:stop]
            return combine(np.array([tree.value[tree.leaves(part)] for tree in self._trees]))

        return threads.over_blocks(block, len(rows), ROW_WORK)


def fit(
    X: Matrix,
    y: Vector,
    task: Task = "classification",
    trees: Whole = 100,
    seed: Whole = 0,
    *,
    features: Whole | None = None,
    max_depth: Whole | None = None,
    progress: bool = False,
) -> Model:
    """Grow each tree, in full or to `max_depth`, on n rows drawn uniformly with replacement.

    y holds labels 0 … K−1, split by Gini impurity, or for regression any numbers, split by squared
    error. Each split is the best among `features` features, drawn afresh from those that vary in
    its node. The default is `features_classification` or `features_regression` of d, and d gives
    plain bagging. Tree t depends on the seed and on t alone, so the model is the same on any number
    of threads, and a larger forest begins with a smaller one.

    Raises ValueError for invalid input.
    """
    classifies = validate.word("task", task, get_args(Task)) == "classification"
    rows = validate.matrix("X", X)
    n, d = rows.shape
    targets, classes = validate.targets(y, n, classifies, "task='regression'")
    size = validate.whole("trees", trees, at_least=1)
    entropy = validate.whole("seed", seed)
    if features is None:
        features = features_classification(d) if classifies else features_regression(d)
    width = validate.whole("features", features, at_least=1, at_most=d)
    depth = None if max_depth is None else validate.whole("max_depth", max_depth)
    criterion: Criterion = "gini" if classifies else "squared_error"
    try:
        samples = np.empty((size, n), dtype=np.int64)
    except (MemoryError, ValueError):
        raise ValueError(f"trees is {size}, and that many samples do not fit in memory") from None
    columns, finished = sort_columns(rows), count(1)

    with Progress("forest.fit", enabled=progress, total=size) as shown:

        def one(t: int) -> tuple[Tree, Mixed]:
            for_rows, for_features = np.random.SeedSequence(entropy, spawn_key=(t,)).spawn(2)
            samples[t] = np.random.default_rng(for_rows).integers(n, size=n)
            copies = np.bincount(samples[t], minlength=n)
            tree, leaf = grow(
                columns,
                targets,
                copies,
                criterion,
                max_depth=depth,
                features=width,
                seed=for_features,
            )
            shown.update(next(finished), "trees")
            return tree, mixed_leaves(tree, leaf, targets, copies, classes) if classes else NONE

        grown, mixed = zip(*threads.run(one, range(size)), strict=True)
    return Model(samples, grown, d, classes, mixed)
