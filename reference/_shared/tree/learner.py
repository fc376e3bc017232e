"""The learner of a boosted ensemble: one sort of the columns, and one set of limits."""

from collections.abc import Callable
from typing import TypeAlias

from mlcanon.reference._core import validate
from mlcanon.reference._core.types import Floats, Ints, Whole
from mlcanon.reference._shared.tree.columns import sort_columns
from mlcanon.reference._shared.tree.grow import grow
from mlcanon.reference._shared.tree.impurity import Criterion
from mlcanon.reference._shared.tree.limits import Limits
from mlcanon.reference._shared.tree.nodes import Tree

# From targets, weights and a seed to what `grow` returns.
Learner: TypeAlias = Callable[[Floats, Floats, int], tuple[Tree, Ints]]


def learner(
    X: Floats,
    criterion: Criterion,
    max_depth: Whole | None,
    min_leaf_rows: Whole,
    features: Whole | None,
    limits: Limits,
) -> Learner:
    """Raises ValueError for an invalid limit. X is validated already."""
    depth = None if max_depth is None else validate.whole("max_depth", max_depth)
    least = validate.whole("min_leaf_rows", min_leaf_rows, at_least=1)
    d = X.shape[1]
    drawn = (
        None if features is None else validate.whole("features", features, at_least=1, at_most=d)
    )
    columns = sort_columns(X)
    return lambda y, weights, seed: grow(
        columns,
        y,
        weights,
        criterion,
        max_depth=depth,
        features=drawn,
        seed=seed,
        min_leaf_rows=least,
        limits=limits,
    )
