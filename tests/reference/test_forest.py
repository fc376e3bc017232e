"""The reference's forest: values worked by hand, what its randomness promises, and bad input."""

import math
import pickle
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest

from mlcanon.reference import forest, tree
from mlcanon.reference._core import threads

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(60, 9))
CLASSES, TARGETS = RANDOM.integers(3, size=60), RANDOM.normal(size=60)
QUERY = RANDOM.normal(size=(25, 9))
TASKS = [("classification", CLASSES), ("regression", TARGETS)]


def test_a_tree_of_depth_0_gives_the_mean_of_its_sample_and_one_of_depth_2_four_values():
    roots = forest.fit(X, TARGETS, "regression", 3, max_depth=0)
    assert roots.votes(QUERY[:1]).ravel() == pytest.approx(TARGETS[roots.samples].mean(axis=1))
    votes = forest.fit(X, TARGETS, "regression", 5, max_depth=2).votes(X)
    assert max(len(set(one)) for one in votes) == 4
    with pytest.raises(ValueError, match="max_depth"):
        forest.fit(X, CLASSES, max_depth=-1)


def test_the_average_neither_overflows_nor_moves_equal_votes():
    votes = [[1, 1.5e308, 0.1, 1e-300], [2, 1.5e308, 0.1, 1e-300], [6, -1.5e308, 0.1, 4e-300]]
    assert forest.average(votes) == pytest.approx([3, 0.5e308, 0.1, 2e-300], rel=3e-16, abs=0)
    assert forest.average(np.full((100_001, 1), 0.1)) == 0.1


def test_a_tied_vote_goes_to_the_smallest_label_however_large():
    votes = np.array([[2, 1, 2**50], [0, 1, 2**50], [2, 0, 7], [1, 0, 5]])
    before = votes.copy()
    assert forest.vote(votes).tolist() == [2, 0, 2**50]
    assert np.array_equal(votes, before)


@pytest.mark.parametrize("d", [1, 2, 3, 4, 8, 9, 10, (2**27 + 1) ** 2 - 1, 2**62, 2**63 - 1])
def test_the_numbers_of_features(d):
    assert forest.features_classification(d) == math.isqrt(d)
    assert forest.features_regression(d) == max(1, d // 3)


@pytest.mark.parametrize("n", [1, 2, 3, 10, 3000])
def test_the_in_bag_probability(n):
    exact = float(1 - Fraction(n - 1, n) ** n)
    assert forest.in_bag_probability(n) == pytest.approx(exact, rel=4e-16, abs=0)


@pytest.mark.parametrize(("task", "y"), TASKS)
def test_the_model_is_the_same_on_any_number_of_threads(task, y, monkeypatch):
    found = []
    for count in (1, 2, 5):
        monkeypatch.setattr(threads, "count", lambda count=count: count)
        found.append(pickle.dumps(forest.fit(X, y, task, 12, 3)))
    assert len(set(found)) == 1


def test_a_seed_fixes_each_tree_and_another_changes_it():
    few, many, other = (
        forest.fit(X, CLASSES, trees=t, seed=s) for t, s in [(3, 1), (8, 1), (3, 2)]
    )
    assert np.array_equal(few.votes(QUERY), many.votes(QUERY)[:3])
    assert not {*map(tuple, other.samples)} & {*map(tuple, many.samples)}


def test_equal_weights_and_none_draw_what_a_seed_always_drew():
    stream = np.random.SeedSequence(5, spawn_key=(0,)).spawn(2)[0]
    drawn = np.random.default_rng(stream).integers(60, size=60)
    for weights in (None, np.full(60, 0.3)):
        assert np.array_equal(
            forest.fit(X, CLASSES, "classification", 1, 5, weights).samples, [drawn]
        )


@pytest.mark.parametrize("unit", [1, 5e-324, 5e307])
def test_rows_are_drawn_in_proportion_to_their_weights_and_then_count_alike(unit):
    kinds = np.arange(60) % 4
    model = forest.fit(X, TARGETS, "regression", 100, 0, kinds * unit, 0)
    counts, expected = np.bincount(kinds[model.samples].ravel()), 1000 * np.arange(4)
    assert (np.abs(counts - expected) <= 4 * np.sqrt(expected)).all()
    assert model.votes(QUERY[:1]).ravel() == pytest.approx(TARGETS[model.samples].mean(axis=1))


def test_a_class_without_weight_keeps_its_column():
    model = forest.fit(X, CLASSES, trees=3, sample_weight=CLASSES == 1)
    assert model.leaf_shares(QUERY[:1]).tolist() == [[0, 1, 0]]


def test_with_every_feature_a_tree_is_the_greedy_tree_of_its_sample():
    """With 4 rows or more in a leaf, the two features part no node alike."""
    model = forest.fit(X[:, :2], TARGETS, "regression", 4, features=2, min_leaf_rows=4)
    for rows, votes in zip(model.samples, model.votes(QUERY[:, :2]), strict=True):
        copies = np.bincount(rows, minlength=len(X))
        alone = tree.fit(X[:, :2], TARGETS, "squared_error", None, copies, 4)
        assert np.array_equal(votes, alone.predictions(QUERY[:, :2]))


@pytest.mark.parametrize(("task", "features"), [("classification", 4), ("regression", 6)])
def test_each_split_draws_the_formulas_number_of_features(task, features):
    """Feature 0 alone splits the root cleanly, so the root takes it whenever it is drawn."""
    rows = np.random.default_rng(1).normal(size=(60, 18))
    grown = forest.fit(rows, rows[:, 0] > 0, task, 1500)._trees
    share = np.mean([one.feature[0] == 0 for one in grown])
    assert share == pytest.approx(features / 18, abs=0.5 / 18)
    # Drawn once for the tree, they would be all that its splits use.
    assert max(len(set(one.feature) - {-1}) for one in grown) > features


@pytest.mark.parametrize(("task", "y"), TASKS)
def test_queries_in_many_blocks_get_the_formulas_of_the_votes(task, y, monkeypatch):
    model = forest.fit(X, y, task, 6)
    votes = model.votes(QUERY)
    monkeypatch.setattr(threads, "BLOCK_WORK", 1024)
    assert np.array_equal(model.votes(QUERY), votes)
    if task == "regression":
        assert model.predictions(QUERY) == pytest.approx(votes.mean(axis=0))
    else:
        assert np.array_equal(model.labels(QUERY), forest.vote(votes))
        assert np.array_equal(model.probabilities(QUERY), (votes[..., None] == range(3)).mean(0))


@pytest.mark.parametrize("blocks", [False, True])
def test_leaf_shares_are_the_mean_of_each_samples_shares_among_equal_rows(blocks, monkeypatch):
    """A full tree gives each distinct row a leaf, or shares a pure one."""
    rows = np.random.default_rng(2).integers(2, size=(200, 2))
    y = np.where(rows.all(axis=1), 3, np.random.default_rng(3).integers(3 - rows[:, 0]))
    model = forest.fit(rows, y, trees=7)
    if blocks:
        monkeypatch.setattr(threads, "BLOCK_WORK", 1024)
    expected = [
        np.mean([np.eye(4)[y[s][(rows[s] == row).all(axis=1)]].mean(0) for s in model.samples], 0)
        for row in rows
    ]
    assert model.leaf_shares(rows) == pytest.approx(np.array(expected), rel=1e-14, abs=0)


def test_leaf_shares_are_the_votes_in_pure_leaves_and_the_samples_at_the_root():
    model = forest.fit(X, CLASSES, trees=5)
    assert np.array_equal(model.leaf_shares(QUERY), model.probabilities(QUERY))
    roots = forest.fit(X, CLASSES, trees=5, max_depth=0)
    drawn = np.bincount(CLASSES[roots.samples].ravel()) / roots.samples.size
    assert roots.leaf_shares(QUERY[:1])[0] == pytest.approx(drawn)


def test_one_row_and_one_class():
    assert forest.fit([[1]], [0], trees=2).probabilities([[5]]).tolist() == [[1]]


def test_the_model_is_frozen_and_survives_pickling(capsys):
    model = forest.fit(X, CLASSES, trees=3, progress=True)
    assert "forest.fit: 3/3" in capsys.readouterr().err
    again = pickle.loads(pickle.dumps(model))
    assert np.array_equal(again.votes(QUERY), model.votes(QUERY))
    assert not again.samples.flags.writeable
    assert repr(again) == "<forest.Model: 3 trees, 9 features, 3 classes>"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: forest.average([1, 2]), "votes must be 2-dimensional"),
        (lambda: forest.vote([[0.5]]), "votes must hold whole numbers"),
        (lambda: forest.features_classification(0), "d must be at least 1"),
        (lambda: forest.features_regression(2.5), "d must be a whole number"),
        (lambda: forest.in_bag_probability(0), "n must be at least 1"),
        (lambda: forest.fit(X, TARGETS), "for regression pass task='regression'"),
        (lambda: forest.fit(X, CLASSES[1:]), "y must have shape"),
        (lambda: forest.fit(X, CLASSES, "ranking"), "task must be one of"),
        (lambda: forest.fit(X, CLASSES, trees=0), "trees must be at least 1"),
        (lambda: forest.fit(X, CLASSES, trees=2**62), "do not fit in memory"),
        (lambda: forest.fit(X, CLASSES, sample_weight=-CLASSES), "sample_weight must not be neg"),
        (lambda: forest.fit(X, CLASSES, limits={}), "limits must be a tree.Limits"),
        (lambda: tree.Limits(min_leaf_share=0.6), "min_leaf_share must be at most 0.5"),
        (lambda: forest.fit(X, CLASSES, bootstrap=False, draws=3), "draws must be None"),
        (lambda: forest.fit(X, TARGETS, "regression", balanced=True), "are for classification"),
        (lambda: forest.fit(X, CLASSES, trees=1).out_of_bag(QUERY), "X must be that of the fit"),
        (lambda: forest.fit(X, CLASSES, trees=1).labels(X * np.nan), "fit with missing=True"),
        (lambda: forest.out_of_bag_average([[1, 2]], [[0, 1]]), "column 1 has none"),
        (lambda: forest.importances([[0, 0]]), "gains must not all be 0"),
        (lambda: forest.fit(X, CLASSES, seed=-1), "seed must be at least 0"),
        (lambda: forest.fit(X, CLASSES, features=10), "features must be at most 9"),
        (lambda: forest.fit(X, CLASSES, trees=1).labels([[0]]), "query must have shape"),
        (lambda: forest.fit(X, CLASSES, trees=1).predictions(X), "has no predictions"),
        (lambda: forest.fit(X, TARGETS, "regression", 1).labels(X), "has no labels"),
        (lambda: forest.fit(X, TARGETS, "regression", 1).leaf_shares(X), "has no leaf_shares"),
        (lambda: forest.fit(X, CLASSES, trees=1).leaf_shares([[0]]), "query must have shape"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_finished_tree_leaves_no_scratch_behind_while_the_pool_is_busy(monkeypatch):
    # Each large node asks for a helper that is busy with another tree, and the request is queued.
    monkeypatch.setattr(threads, "count", lambda: 2)
    monkeypatch.setattr(threads, "BLOCK_WORK", 10_000)
    rows = np.random.default_rng(0).normal(size=(200, 200))
    forest.fit(rows, rows[:, 0] > 0, trees=1)
    tracemalloc.start()
    try:
        forest.fit(rows, rows[:, 0] > 0, trees=30)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 8 * rows.nbytes
