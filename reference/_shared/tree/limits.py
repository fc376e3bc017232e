"""Further limits on a tree, and the pruning that applies those which depend on gains."""

import heapq
from dataclasses import dataclass

import numpy as np

from mlcanon.reference._core import validate
from mlcanon.reference._core.stored import Stored
from mlcanon.reference._core.types import Ints, Real, Whole
from mlcanon.reference._shared.tree.nodes import Tree

# A gain that is short of a limit by this share of its node's risk is so by rounding alone.
_ROUNDING = 2.0**-48


@dataclass(frozen=True, kw_only=True)
class Limits(Stored):
    """What else may keep a node from being split. The defaults limit nothing.

    A node's risk is its impurity times its share of the tree's weight, and a split's gain is the
    fall in risk. A split needs `min_split_rows` rows with weight, `min_leaf_share` of the tree's
    weight on each side, and a gain of `min_gain`. Under `max_leaves` the splits that gain most are
    made first. Last, the tree is pruned to the least sum of its leaves' risks and a `leaf_cost` for
    each, which is CART's cost-complexity pruning.

    Raises ValueError for an invalid limit.
    """

    min_split_rows: Whole = 2
    min_leaf_share: Real = 0.0
    min_gain: Real = 0.0
    max_leaves: Whole | None = None
    leaf_cost: Real = 0.0

    def __post_init__(self) -> None:
        validate.whole("min_split_rows", self.min_split_rows, at_least=2)
        validate.real("min_leaf_share", self.min_leaf_share, at_least=0, at_most=0.5)
        validate.real("min_gain", self.min_gain, at_least=0)
        validate.real("leaf_cost", self.leaf_cost, at_least=0)
        if self.max_leaves is not None:
            validate.whole("max_leaves", self.max_leaves, at_least=1)


NO_LIMITS = Limits()


def checked_limits(limits: object) -> Limits:
    if not isinstance(limits, Limits):
        raise ValueError(f"limits must be a tree.Limits, but is {limits!r}")
    return limits


def _splits(tree: Tree, limits: Limits) -> list[int]:
    """The nodes that stay split, each after its parent."""
    left, gains = tree.left.tolist(), tree.gains()
    least, cost = (float(x) * tree.scale * tree.scale for x in (limits.min_gain, limits.leaf_cost))
    allowed = (tree.left >= 0) & (gains + _ROUNDING * tree.risks() >= least)
    most = len(left) if limits.max_leaves is None else int(limits.max_leaves) - 1
    splits: list[int] = []
    waiting = [(0.0, 0)]
    while waiting and len(splits) < most:
        if allowed[node := heapq.heappop(waiting)[1]]:
            splits.append(node)
            for child in left[node], left[node] + 1:
                heapq.heappush(waiting, (-gains[child], child))
    if cost == 0:
        return splits
    profit = np.zeros(len(left))  # of the best branch from each node
    for node in reversed(splits):
        profit[node] = max(gains[node] - cost + profit[left[node]] + profit[left[node] + 1], 0)
    reached = {0}
    for node in splits:
        if node in reached and profit[node] > 0:
            reached |= {left[node], left[node] + 1}
    return [node for node in splits if left[node] in reached]


def pruned(tree: Tree, leaf: Ints, limits: Limits) -> tuple[Tree, Ints]:
    """The top of the tree that the limits on gains allow, and each row's leaf in it."""
    splits = np.array(_splits(tree, limits), dtype=np.int64)
    kept = np.concatenate([[0], (tree.left[splits, None] + [0, 1]).ravel()])
    # By old node, the new one that takes its rows. The last place is for the rows in no leaf.
    place = np.full(len(tree.left) + 1, -1)
    place[kept] = np.arange(len(kept))
    level = np.setdiff1d(kept, splits)
    while len(level := level[tree.left[level] >= 0]):
        place[tree.left[level]] = place[tree.left[level] + 1] = place[level]
        level = np.concatenate([tree.left[level], tree.left[level] + 1])
    inner = np.isin(kept, splits)
    top = Tree(
        np.where(inner, tree.feature[kept], -1),
        np.where(inner, tree.threshold[kept], 0.0),
        np.where(inner, place[tree.left[kept]], -1),
        tree.impurity[kept],
        tree.value[kept],
        None if tree.missing_left is None else inner & tree.missing_left[kept],
        tree.risks()[kept],
        tree.scale,
    )
    return top, place[leaf]
