"""A random forest, grown in parallel."""

from __future__ import annotations

from functools import partial
from itertools import count
from typing import Literal, TypeAlias, get_args

import numpy as np

from mlcanon.reference._core import threads, validate
from mlcanon.reference._core.progress import Progress
from mlcanon.reference._core.types import Floats, Matrix, Vector, Whole
from mlcanon.reference._shared.tree.columns import sort_columns
from mlcanon.reference._shared.tree.grow import grow
from mlcanon.reference._shared.tree.impurity import rescaled
from mlcanon.reference._shared.tree.inputs import checked_rows
from mlcanon.reference._shared.tree.limits import NO_LIMITS, Limits, checked_limits
from mlcanon.reference._shared.tree.nodes import Tree
from mlcanon.reference.forest._formulas import features_classification, features_regression
from mlcanon.reference.forest._model import Mixed, Model, mixed_leaves

Task: TypeAlias = Literal["classification", "regression"]
Criterion: TypeAlias = Literal["gini", "entropy"]


def _balanced(weights: Floats, y: Floats) -> Floats:
    """Each class that has weight gets as much as any other."""
    labels = y.astype(np.int64)
    totals = np.bincount(labels, weights)
    return weights / np.where(totals > 0, totals, 1)[labels]


def fit(
    X: Matrix,
    y: Vector,
    task: Task = "classification",
    trees: Whole = 100,
    seed: Whole = 0,
    sample_weight: Vector | None = None,
    max_depth: Whole | None = None,
    *,
    features: Whole | None = None,
    criterion: Criterion | None = None,
    min_leaf_rows: Whole = 1,
    limits: Limits = NO_LIMITS,
    missing: Whole = False,
    bootstrap: bool = True,
    draws: Whole | None = None,
    balanced: bool = False,
    progress: bool = False,
) -> Model:
    """Grow each tree, in full or to `max_depth`, on n rows, or `draws`, drawn with replacement.

    A row's chance is in proportion to its weight, and a tree counts it as often as it was drawn.
    Equal weights give the forest that no weights give. Without `bootstrap` each tree has every row
    with its weight. Under `balanced` it gives each class in its sample the same weight in all.

    y holds labels 0 … K−1, split by Gini impurity or by `criterion`, or for regression any numbers,
    split by squared error. Each split is the best among `features` features, drawn afresh from
    those that vary in its node, and of equal ones the first drawn. The default is
    `features_classification` or `features_regression` of d, and d gives plain bagging.
    `min_leaf_rows`, `limits` and `missing` are as in `tree.fit`, and count distinct rows.

    Tree t depends on the seed and on t alone, so the model is the same on any number of threads,
    and a larger forest begins with a smaller one.

    Raises ValueError for invalid input.
    """
    classifies = validate.word("task", task, get_args(Task)) == "classification"
    takes_nan = bool(validate.whole("missing", missing, at_most=1))
    rows = checked_rows("X", X, takes_nan)
    n, d = rows.shape
    targets, classes = validate.targets(y, n, classifies, "task='regression'")
    size = validate.whole("trees", trees, at_least=1)
    entropy = validate.whole("seed", seed)
    weights = rescaled(validate.sample_weight(sample_weight, n))
    chances = weights / weights.sum() if np.ptp(weights) else None
    if features is None:
        features = features_classification(d) if classifies else features_regression(d)
    if not classifies and (criterion is not None or balanced):
        raise ValueError("criterion and balanced are for classification, but task is 'regression'")
    if not bootstrap and draws is not None:
        raise ValueError("draws must be None without bootstrap, since each tree has every row")
    impurity = (
        "gini" if criterion is None else validate.word("criterion", criterion, get_args(Criterion))
    )
    limited = partial(
        grow,
        criterion=impurity if classifies else "squared_error",
        features=validate.whole("features", features, at_least=1, at_most=d),
        max_depth=None if max_depth is None else validate.whole("max_depth", max_depth),
        min_leaf_rows=validate.whole("min_leaf_rows", min_leaf_rows, at_least=1),
        limits=checked_limits(limits),
    )
    length = n if draws is None else validate.whole("draws", draws, at_least=1)
    try:
        samples = np.empty((size, length), dtype=np.int64)
    except (MemoryError, ValueError):
        raise ValueError(f"{size} trees' samples of {length} rows do not fit in memory") from None
    columns, finished = sort_columns(rows, takes_nan), count(1)

    with Progress("forest.fit", enabled=progress, total=size) as shown:

        def one(t: int) -> tuple[Tree, Mixed]:
            random = np.random.default_rng(np.random.SeedSequence(entropy, spawn_key=(t, 0)))
            if bootstrap:
                samples[t] = random.choice(n, length, p=chances)
                masses: Floats = np.bincount(samples[t], minlength=n).astype(np.float64)
            else:
                samples[t], masses = np.arange(n), weights
            if balanced:
                masses = _balanced(masses, targets)
            tree, leaf = limited(columns, targets, masses, seed=random.bit_generator.random_raw())
            shown.update(next(finished), "trees")
            return tree, mixed_leaves(tree, leaf, targets, masses, classes)

        grown, mixed = zip(*threads.run(one, range(size)), strict=True)
    return Model(samples, grown, d, classes, mixed)
