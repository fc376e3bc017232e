"""A grown tree, and the leaves that queries reach."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlcanon.reference._core import threads
from mlcanon.reference._core.frozen import Frozen
from mlcanon.reference._core.jit import kernel
from mlcanon.reference._core.types import Bools, Floats, Ints
from mlcanon.reference._shared.tree.columns import Rows

# The queries that go down a tree together.
TILE = 128


@dataclass(frozen=True, eq=False)
class Tree(Frozen):
    """Arrays by node. x ≤ threshold goes to `left`, which is −1 at a leaf, and the rest left + 1.

    `value` is the node's mean, or its mode as a float. NaN goes left where `missing_left`, which
    is None in a tree that takes no NaN. `risk` is the node's share of the weight times its
    impurity, with the targets multiplied by `scale` so that it is in range. Format 0 has no risks.
    """

    feature: Ints
    threshold: Floats
    left: Ints
    impurity: Floats
    value: Floats
    missing_left: Bools | None
    risk: Floats | None = None
    scale: float = 1.0

    def risks(self) -> Floats:
        if self.risk is None:
            raise AttributeError(
                "this model was pickled by a release that kept no importances: fit it again"
            )
        return self.risk

    def gains(self) -> Floats:
        """The fall in risk from each node to its children, which is 0 at a leaf."""
        risk, inner = self.risks(), self.left >= 0
        gains, left = np.zeros(len(risk)), self.left[inner]
        gains[inner] = np.maximum(risk[inner] - risk[left] - risk[left + 1], 0)
        return gains

    def leaves(self, query: Floats) -> Ints:
        """The leaf of each row of a validated matrix that is as wide as X."""
        found = np.zeros(len(query), dtype=np.int64)
        splits = self.feature, self.threshold, self.missing_left, self.left

        def descend(start: int, stop: int) -> None:
            part, moving = slice(start, stop), np.empty(TILE, dtype=np.uint32)
            _descend(*splits, query[part], moving, found[part])

        if len(self.left) > 1:
            threads.over_blocks(descend, len(query), 8 * len(self.left).bit_length())
        return found


def importances(trees: Sequence[Tree], width: int, votes: Floats | None = None) -> Floats:
    """Each feature's share of the gains of all splits, or zeros if nothing is gained.

    With `votes`, each tree's gains count as that much in all, however large they are.
    """
    sums, least = np.zeros(width), min((tree.scale for tree in trees), default=1.0)
    for t, tree in enumerate(trees):
        gains = np.bincount(tree.feature + 1, tree.gains(), width + 1)[1:].astype(np.float64)
        if gains.any():
            sums += (
                gains * (least / tree.scale) ** 2 if votes is None else votes[t] * _shares(gains)
            )
    return _shares(sums) if sums.any() else sums


def _shares(amounts: Floats) -> Floats:
    return np.asarray(amounts / amounts.sum())


@kernel
def _descend(
    feature: Ints,
    threshold: Floats,
    missing_left: Bools | None,
    left: Ints,
    query: Floats,
    moving: Rows,
    found: Ints,
) -> None:
    """Take a tile of rows down from the root a level at a time, so that their reads overlap."""
    done = 0
    while done < len(query):
        count = 0
        while count < len(moving) and done < len(query):
            moving[count], count, done = done, count + 1, done + 1
        while count > 0:
            kept = np.uint64(0)
            for t in range(count):
                i = moving[t]
                node = np.uint64(found[i])
                x = query[i, np.uint64(feature[node])]
                child = left[node] + (x > threshold[node])
                if missing_left is not None:  # numba compiles this away for None
                    child += (x != x) & (not missing_left[node])
                found[i], moving[kept] = child, i
                kept += np.uint64(left[np.uint64(child)] >= 0)
            count = int(np.int64(kept))
