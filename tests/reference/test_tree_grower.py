"""The grower against an exhaustive search by the textbook's formulas, in 80-digit decimals."""

import math
from decimal import Decimal, localcontext
from functools import cache

import numpy as np
import pytest

from mlcanon.reference import tree
from mlcanon.reference._core import threads, validate
from mlcanon.reference._shared.tree import grow as _grow
from mlcanon.reference._shared.tree import nodes as _nodes
from mlcanon.reference._shared.tree import schedule as _schedule
from mlcanon.reference._shared.tree.columns import ROW, sort_columns
from support.splits import allowed_splits

CRITERIA = list(_grow.CRITERIA)
ROUNDING = Decimal(16 * 2.0**-52)
# What the decimals themselves leave of an exact zero.
RESIDUE = Decimal("1e-70")


@pytest.fixture(autouse=True)
def _precise():
    with localcontext(prec=80):
        yield


@cache
def bits(p):
    return -p * p.ln() / Decimal(2).ln() if p else p


def weight(rows):
    return sum(w for _, w in rows)


def mean(rows):
    first = rows[0][0]
    return first + sum((y - first) * w for y, w in rows) / weight(rows)


def shares(rows, classes=4):
    return [weight([row for row in rows if row[0] == k]) / weight(rows) for k in range(classes)]


def impurity(rows, criterion):
    """Rows are pairs of a target and a weight."""
    if criterion == "squared_error":
        centre = mean(rows)
        return sum(w * (y - centre) ** 2 for y, w in rows) / weight(rows)
    p = shares(rows)
    if criterion == "gini":
        return 1 - sum(share**2 for share in p)
    return 1 - max(p) if criterion == "misclassification" else sum(map(bits, p))


def gain(rows, goes_left, criterion):
    sides = [[r for r, left in zip(rows, goes_left, strict=True) if left == s] for s in (1, 0)]
    sizes = [weight(side) / weight(rows) for side in sides]
    fall = impurity(rows, criterion)
    fall -= sum(size * impurity(side, criterion) for size, side in zip(sizes, sides, strict=True))
    return fall / sum(map(bits, sizes)) if criterion == "gain_ratio" else fall


def all_gains(X, rows, criterion, least):
    """By feature, side of the missing rows and largest value on the left, in ascending order."""
    return {cut: gain(rows, left, criterion) for cut, left in allowed_splits(X, least).items()}


def sample(seed, criterion, kind):
    random = np.random.default_rng(seed)
    n = 14
    X = np.column_stack([random.integers(0, 3, n), np.full(n, 5), random.integers(0, 9, (n, 2))])
    y = random.permutation(np.arange(n) % (2 + seed % 3)).astype(float)
    weights = random.integers(0, 4, n).astype(float)
    if kind != "whole":
        X = X * 2.0**-12 + 2.0**40
        weights *= random.random(n) * (
            2.0 ** random.integers(-70, 70, n) if kind == "uneven" else 1
        )
        if criterion == "squared_error":
            y += random.random(n)
            y = y + 2.0**40 if seed % 2 else y * 2.0**-40
    return X, y, weights


@pytest.mark.parametrize(
    ("kind", "least", "missing"),
    [(kind, 1, False) for kind in ("whole", "real", "uneven")]
    + [("whole", 1, True), ("real", 3, False), ("uneven", 2, True)],
)
@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("seed", range(6))
def test_every_node_is_right(seed, criterion, kind, least, missing, monkeypatch):
    if seed % 2:  # threads share the features of a node of 4 rows or more
        monkeypatch.setattr(threads, "BLOCK_WORK", 8 * _schedule.CELL_WORK)
        monkeypatch.setattr(_nodes, "TILE", 3)
    X, y, weights = sample(seed, criterion, kind)
    if missing:
        X = np.where(np.random.default_rng(seed).random(X.shape) < 0.3, np.nan, X)
    max_depth = 2 if seed == 5 else None
    model = tree.fit(X, y, criterion, max_depth, weights, least, missing)
    pending, visited = [(0, 0, np.flatnonzero(weights))], 0
    while pending:
        node, depth, members = pending.pop()
        visited += 1
        here, rows = X[members], [(Decimal(y[i]), Decimal(weights[i])) for i in members]
        own, gains = impurity(rows, criterion), all_gains(here, rows, criterion, least)
        assert abs(Decimal(model.impurity[node]) - own) <= ROUNDING * own + RESIDUE
        is_leaf = depth == max_depth or not gains or len(set(y[members])) == 1
        assert (model.left[node] < 0) == is_leaf
        if is_leaf:
            if criterion == "squared_error":
                got, expected = model.predictions(here[:1]), [mean(rows)]
            else:
                got, expected = model.probabilities(here[:1])[0], shares(rows, int(y.max()) + 1)
                assert model.labels(here[:1]) == expected.index(max(expected))
            assert got == pytest.approx(list(map(float, expected)), rel=float(ROUNDING), abs=0)
            continue
        f, best = model.feature[node], max(gains.values())
        absent, below = np.isnan(here[:, f]), here[:, f] <= model.threshold[node]
        left = below | (absent & model.missing_left[node])
        cut = f, (absent & left).any(), here[below, f].max()
        assert (model.threshold[node] == math.inf) == (below | absent).all()
        allowed = ROUNDING * (1 if criterion == "gain_ratio" else own)
        assert best - gains[cut] <= allowed
        if kind == "whole":
            assert cut == next(c for c in gains if best - gains[c] < RESIDUE)
        if node == 0:
            split = tree.best_split(X, y, criterion, weights, least, missing)
            assert split.missing_left == model.missing_left[0]
            assert (split.feature, split.threshold) == (f, model.threshold[0])
            assert abs(Decimal(split.gain) - best) <= allowed
        pending.append((model.left[node], depth + 1, members[left]))
        pending.append((model.right[node], depth + 1, members[~left]))
    assert visited == len(model.left)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_rows_too_light_to_square_are_split_off(criterion):
    # Only the second feature can part the light rows from the heavy ones.
    X, y = [[0, 0], [3, 1], [1, 2], [2, 2]], [0, 0, 1, 2]
    split = tree.best_split(X, y, criterion, [1, 1, 1e-200, 1e-200])
    assert (split.feature, split.threshold) == (1, 1.5)
    assert split.gain > 0


def noisy(n=300, d=5):
    random = np.random.default_rng(0)
    X = validate.matrix("X", random.standard_normal((n, d)))
    return X, (X[:, 0] + random.standard_normal(n) > 0) + (X[:, 1] > 0).astype(np.int64)


def arrays(grown):
    return [np.asarray(array).tolist() for array in vars(grown).values()]


@pytest.mark.parametrize("criterion", CRITERIA)
def test_whole_weights_are_a_bootstrap(criterion):
    X, y = noisy()
    drawn = np.random.default_rng(1).integers(0, len(X), len(X))
    counts = np.bincount(drawn, minlength=len(X))
    weighted, leaf = _grow.grow(sort_columns(X), y, counts, criterion)
    copied, _ = _grow.grow(sort_columns(X[drawn]), y[drawn], np.ones(len(X)), criterion)
    assert arrays(weighted) == arrays(copied)
    assert np.array_equal(leaf, np.where(counts > 0, weighted.leaves(X), -1))


def test_a_stump_with_missing_values_never_writes_to_the_shared_sort():
    columns = sort_columns(np.array([[0], [np.nan], [1], [2]]), missing=True)
    columns.order.flags.writeable = False
    _, leaf = _grow.grow(columns, np.array([0, 0, 1, 1]), np.ones(4), "gini", max_depth=1)
    assert leaf.tolist() == [1, 1, 2, 2]


@pytest.mark.parametrize("max_depth", [0, 1, 2, None])
def test_growing_leaves_the_sort_alone(max_depth):
    X, y = noisy()
    columns = sort_columns(X)
    _grow.grow(columns, y, np.ones(len(X)), "gini", max_depth=max_depth)
    assert np.array_equal(columns.order & ROW, np.argsort(X.T))


def test_slices_and_threads_change_nothing(monkeypatch):
    X, y = noisy()

    def forest():
        columns, ones = sort_columns(X), np.ones(len(X))
        grown = threads.run(
            lambda seed: _grow.grow(columns, y, ones, "gini", features=2, seed=seed)[0], range(4)
        )
        assert all(np.array_equal(each.value[each.leaves(X)], y) for each in grown)
        return [arrays(each) for each in grown]

    monkeypatch.setattr(threads, "count", lambda: 1)
    whole = forest()
    monkeypatch.setattr(threads, "count", lambda: 2)
    monkeypatch.setattr(threads, "BLOCK_WORK", 200)
    monkeypatch.setattr(_schedule, "SLICE_WORK", 1)
    assert forest() == whole
    assert whole[0] != whole[1]


@pytest.mark.parametrize("criterion", ["gini", "squared_error"])
def test_sorting_in_each_node_gives_the_tree_of_handing_the_order_down(criterion, monkeypatch):
    """The nodes pass through every size, from a full bitmap to a sparse one and to none."""
    X, y = noisy(12_000, 6)
    X = np.c_[np.where(X[:, 2] > 1, np.nan, X[:, 0]), X[:, 1].round(1), X[:, 3] > 2, X[:, 3:]]
    weights = np.random.default_rng(1).poisson(1, len(X))
    grown = []
    for cost in (1, 99):
        monkeypatch.setattr(_grow, "SORT_COST", cost)
        columns = sort_columns(X, missing=True)
        grown.append(arrays(_grow.grow(columns, y, weights, criterion, features=2, seed=5)[0]))
    assert grown[0] == grown[1]


def test_every_feature_is_drawn_alike_at_the_root_and_whatever_its_parent_drew():
    X = np.repeat(np.arange(4.0)[:, None], 9, axis=1)
    columns, counts = sort_columns(X), np.zeros((3, 9, 9))
    for seed in range(2430):
        grown, _ = _grow.grow(columns, X[:, 0], np.ones(4), "squared_error", features=3, seed=seed)
        drawn = grown.feature[:3]
        counts[range(3), drawn, np.roll(drawn, 1)] += 1
    # Each sum is χ² with 80 degrees of freedom, which exceeds 150 with a chance of 4e-6.
    assert (((counts - 30) ** 2 / 30).sum(axis=(1, 2)) < 150).all()


def test_values_that_differ_in_their_last_bits_are_sorted():
    steps = np.random.default_rng(0).permutation(300) // 2
    X = np.c_[1 + steps * 2.0**-52, -1 - steps * 2.0**-52, np.where(steps, steps * 5e-324, np.nan)]
    order = sort_columns(X, missing=True).order
    assert np.array_equal(np.take_along_axis(X.T, order & ROW, 1), np.sort(X.T), equal_nan=True)
    assert np.array_equal(order[0] >> 32, np.arange(300) // 2)


def test_a_few_close_values_are_ranked_among_distant_ones():
    rng = np.random.default_rng(0)
    X = rng.integers(-400, 400, (300, 4)) * (1 + rng.integers(0, 4, (300, 4)) * 2.0**-50)
    for column, entries in zip(X.T, sort_columns(X).order, strict=True):
        ranks = np.unique(column, return_inverse=True)[1]
        assert np.array_equal(entries, np.sort(ranks << 32 | np.arange(300)))


def test_features_are_drawn_evenly_from_those_that_vary():
    # Column 0 beats 2, which beats 4. Of the three equally likely pairs, 0 wins two and 2 one.
    X = np.zeros((8, 5))
    X[:4, 0] = X[:3, 2] = X[:2, 4] = 1
    columns, y = sort_columns(X), X[:, 0].copy()
    roots = [
        _grow.grow(columns, y, np.ones(8), "gini", features=2, seed=seed)[0].feature[0]
        for seed in range(900)
    ]
    assert set(roots) == {0, 2}
    assert abs(roots.count(0) - 600) < 4 * (900 * 2 / 9) ** 0.5


def test_equal_values_share_a_rank():
    order = sort_columns(np.array([[2.0], [0.0], [-1.0], [-0.0], [2.0], [5e-324]])).order[0]
    assert (order >> 32).tolist() == [0, 1, 1, 2, 3, 3]


@pytest.mark.parametrize("ones", [1, 5000, -1])
def test_a_large_node_is_split_where_the_label_changes(ones):
    n = 2**14 + 1
    X = np.random.default_rng(0).permutation(n)[:, None]
    assert tree.best_split(X, X[:, 0] < ones % n).threshold == ones % n - 0.5
