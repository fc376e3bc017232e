"""What the grower's kernels work on. Each takes only the arrays that it needs, which is faster.

A kernel that Python calls returns a plain tuple, for the reason that `jit.kernel` gives.
"""

from typing import NamedTuple

from mlcanon.reference._core.types import Bools, Floats, Ints
from mlcanon.reference._shared.tree.columns import Rows

# The columns of `members`, where INDEX is the row's in X, and those of `terms`. A row's numbers
# lie side by side, so that one cache line brings them all.
TARGET, WEIGHT, INDEX = range(3)
MASS, TERM = range(2)


class Settings(NamedTuple):
    criterion: int
    max_depth: int
    split_pure: bool
    must_gain: bool
    min_leaf_rows: int
    min_split_rows: int
    min_child_weight: float
    min_leaf_share: float
    l2: float
    features: int  # to draw for each split
    shuffles: bool  # or else they are taken in their order
    sorts: bool  # whether each node sorts what it draws, so that no order is handed down
    # The root's unit of the targets and of the weights, and its weight in that unit.
    scale: float
    unit: float
    total: float


class Node(NamedTuple):
    """An entry of the stack. Its rows are ``start:stop``, and its descendants count from `free`."""

    number: int
    start: int
    stop: int
    depth: int
    free: int
    key: int  # of its draws, which depend on the seed and on its path from the root


class Summary(NamedTuple):
    """What describing a node has found, in the node's own units."""

    total: float  # its weight
    moment: float  # its sum of terms
    ridge: float  # l2, the weight of the row that stands for the penalty
    pull: float  # that row's term
    least: float  # the weight that each side needs
    bar: float  # the score that a cut must exceed
    present: int  # its number of classes, which is 0 for regression
    drawn: int  # the number of features to search


class Choice(NamedTuple):
    """What a search has found."""

    score: float
    draw: int  # the feature's place among those drawn
    cut: int  # the position of the first row on the right, or 0 for a leaf
    moved: int  # the missing rows that go left, and so count as standing first


class Scan(NamedTuple):
    """The arrays that a search reads."""

    first: Ints  # the root's order, which other trees may share
    order: Ints  # that of the other nodes
    terms: Floats
    codes: Rows  # of each row's class, and after `settle` the rows' new numbers
    totals: Floats  # the weight of each code
    lines: Ints  # for each feature that is drawn, its row of the order


class Notes(NamedTuple):
    """The other arrays of `describe`."""

    members: Floats
    code_of: Ints  # each label, and all −1 between nodes
    label_of: Ints  # each code
    tallies: Floats  # four partial sums for each code, and all 0 between nodes
    impurity: Floats
    value: Floats
    risk: Floats


class Deck(NamedTuple):
    """The other arrays of `draw`."""

    cards: Ints  # every feature, in order between nodes
    drawn: Ints
    places: Ints
    # What a node's sort works in. The two bitmaps are all 0 between sorts.
    keys: Ints
    bits: Ints
    marks: Ints
    earlier: Ints


class Links(NamedTuple):
    """The other arrays of `settle`."""

    X: Floats
    members: Floats
    drawn: Ints
    stack: Ints
    feature: Ints
    threshold: Floats
    missing_left: Bools
    left: Ints  # and 0 for a number that no node has
    leaf: Ints  # of each row of X
