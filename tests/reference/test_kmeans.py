"""k-means against hand derivations and a plain Lloyd's iteration."""

import pickle
import re
from fractions import Fraction

import numpy as np
import pytest

from mlcanon.reference import ConvergenceWarning, kmeans
from mlcanon.reference._core import threads
from mlcanon.reference._shared.kmeans import lloyd as _lloyd
from mlcanon.reference._shared.kmeans import nearest as _nearest

# From the centres 0 and 1: {0}, {1, 4, 7} has the means 0 and 4; then {0, 1}, {4, 7} is fixed.
X = np.array([[0.0], [1], [4], [7]])


def nearest(rows, centers):
    return np.square(rows[:, None] - centers).sum(axis=2).argmin(axis=1)


def plain_lloyd(rows, centers, weights):
    centers, labels = centers.copy(), None
    while not np.array_equal(labels, labels := nearest(rows, centers)):
        for c in np.unique(labels[weights > 0]):
            centers[c] = np.average(rows[labels == c], axis=0, weights=weights[labels == c])
    return centers, labels


def blobs(seed=0, k=6):
    random = np.random.default_rng(seed)
    labels = np.arange(40 * k) % k
    return 30 * np.eye(k)[labels] + random.normal(size=(len(labels), k)), labels


def test_formulas():
    rows, centers = [[0, 0], [2, 0], [5, 4]], [[1, 0], [3, 0]]
    assert kmeans.assign(rows, centers).tolist() == [0, 0, 1]
    assert kmeans.objective(rows, centers, [0, 1, 0]) == 1 + 1 + 32
    assert kmeans.update(rows, [1.0, 0.0, 1.0]).tolist() == [[2, 0], [2.5, 2]]


@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (2**40, 1), (0, 2.0**-700), (0, 2.0**700)])
def test_fit_by_hand_at_any_offset_and_scale(offset, scale):
    rows = offset + scale * X
    model = kmeans.fit(rows, rows[:2])
    assert model.centers.tolist() == [[offset + 0.5 * scale], [offset + 5.5 * scale]]
    assert model.assignment.tolist() == [0, 0, 1, 1]
    assert model.objective == 5.0 * scale * scale
    assert (model.converged, model.iterations, model.unsettled_rows) == (True, 2, 0)
    assert model.labels(offset + scale * np.array([[3], [3.5]])).tolist() == [0, 1]
    assert sorted(kmeans.train(rows, 2).centers.tolist()) == model.centers.tolist()


def test_rows_of_very_different_sizes_each_find_their_centre():
    centers = [[0], [3e-200], [3e200]]
    assert kmeans.assign([[1e-200], [2e-200], [1e200], [2e200]], centers).tolist() == [0, 1, 0, 2]


def test_means_are_correctly_rounded_under_an_offset():
    rows = 2**40 + np.random.default_rng(0).random((500, 1))
    exact = sum(map(Fraction, rows[:, 0])) / 500
    assert kmeans.update(rows, np.zeros(500))[0, 0] == float(exact)
    assert kmeans.fit([[0.1]] * 3, [[5]], [0.3, 0.7, 1.9]).objective == 0


@pytest.mark.parametrize("unit", [1, 2.0**-1000, 2.0**1000])
def test_weights_count_like_copies(unit):
    model = kmeans.fit([*X, [1e300]], X[:2], np.array([3, 1, 1, 2, 0]) * unit)
    assert model.centers.tolist() == [[0.25], [6]]
    assert model.objective == 6.75 * unit


@pytest.mark.parametrize("d", [1, 2, 5, 9])
def test_bounds_never_change_an_answer_even_on_ties(d):
    random = np.random.default_rng(d)
    rows, centers = random.integers(8, size=(400, d)) / 1.0, random.integers(8, size=(7, d)) / 1.0
    tracker = _nearest.Tracker("X", rows, centers)
    for _ in range(60):
        centers[random.integers(7), random.integers(d)] += random.choice([-0.5, 0.5])
        before = tracker.labels.copy()
        moved, old = tracker.move(centers)
        assert np.array_equal(tracker.labels, nearest(rows, centers))
        assert np.array_equal(moved, np.flatnonzero(tracker.labels != before))
        assert np.array_equal(old, before[moved])


@pytest.mark.parametrize("d", [1, 3, 70])
@pytest.mark.parametrize("remoteness", [0, 1e4, 1e7])
@pytest.mark.parametrize("unit", [1, 2.0**-600, 2.0**600])
def test_float32_decides_no_near_tie(d, remoteness, unit, monkeypatch):
    monkeypatch.setattr(threads, "BLOCK_WORK", 1)
    random = np.random.default_rng(d)
    centers = random.normal(size=(3, d)) + np.array([[remoteness], [remoteness], [-9]])
    # These rows lie almost midway between two centres. The others, being more, set the origin.
    shares = 0.5 + random.choice([-1, 1], (200, 1)) * 10 ** random.uniform(-7, -1, (200, 1))
    close = centers[0] + shares * (centers[1] - centers[0])
    rows = np.concatenate([close, random.normal(size=(300, d))])
    assert np.array_equal(kmeans.assign(rows * unit, centers * unit), nearest(rows, centers))


@pytest.mark.parametrize("size", [1e-30, 1e-22, 1e19, 3e38, 1e60])
def test_rows_beyond_the_range_of_float32_find_their_centre(size):
    random = np.random.default_rng(0)
    odd = size * random.normal(size=(60, 2))
    rows = np.concatenate([np.zeros((100, 2)), odd])
    assert np.array_equal(kmeans.assign(rows, odd[:5]), nearest(rows, odd[:5]))


@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (1e9, 1), (0, 1e-200), (0, 1e200)])
def test_clear_rows_are_never_measured_whatever_their_unit(offset, unit):
    rows, labels = blobs(k=5)
    rows = offset + unit * rows
    tracker = _nearest.Tracker("X", rows, rows[:5])
    assert np.array_equal(tracker.labels, labels)
    assert (tracker._margins > 0).all()


@pytest.mark.parametrize("k", [31, 32, 33, 70])
def test_centres_in_several_panels_are_told_apart_even_on_ties(k):
    rows, centers = (np.random.default_rng(n).integers(9, size=(n, 3)) / 1.0 for n in (500, k))
    assert np.array_equal(kmeans.assign(rows, centers), nearest(rows, centers))


@pytest.mark.parametrize("incremental", [False, True])
@pytest.mark.parametrize("weighting", ["even", "uneven", "wild"])
def test_fit_is_lloyds_on_every_branch(incremental, weighting, monkeypatch):
    if incremental:
        monkeypatch.setattr(_lloyd, "LEAST_INCREMENTAL_SIZE", 0)
        monkeypatch.setattr(threads, "BLOCK_WORK", 1000)
    random = np.random.default_rng(1)
    rows = random.normal(size=(1500, 3))
    weights = {
        "even": np.ones(1500),
        "uneven": random.integers(4, size=1500) / 3,
        "wild": np.exp(20 * random.normal(size=1500)),
    }[weighting]
    start = rows[:5] / 10 + 1
    centers, labels = plain_lloyd(rows, start, weights)
    model = kmeans.fit(rows, start, weights)
    assert np.array_equal(model.assignment, labels)
    assert model.centers == pytest.approx(centers, abs=1e-14)


def test_fit_keeps_and_reports_an_empty_cluster():
    model = kmeans.fit(X, [[0], [100], [1]])
    assert model.centers.tolist() == [[0.5], [100], [5.5]]
    assert (model.empty_clusters.tolist(), model.relocations) == ([1], 0)


def test_train_moves_empty_clusters_to_the_farthest_rows(monkeypatch):
    # The farthest rows from 50 are 0 and 1, which leaves 4 and 7 to the first cluster.
    monkeypatch.setattr("mlcanon.reference.kmeans._fit.draw", lambda *_: np.full((3, 1), 50.0))
    model = kmeans.train(X, 3, restarts=1)
    assert model.centers.tolist() == [[5.5], [0], [1]]
    assert (model.empty_clusters.tolist(), model.relocations) == ([], 2)


@pytest.mark.parametrize("start", ["k-means++", "random"])
def test_train_recovers_separated_clusters(start):
    rows, labels = blobs(k=4)
    model = kmeans.train(rows, 4, start=start)
    assert len(set(zip(labels, model.assignment, strict=True))) == 4
    assert np.array_equal(kmeans.update(rows, model.assignment), model.centers)


def test_kmeans_plus_plus_finds_remote_rows_that_random_starts_miss():
    rows = np.concatenate([np.linspace(0, 1, 513), [1e3, 2e3, 3e3]])[:, None]
    assert sorted(kmeans.train(rows, 4, restarts=1).centers[:, 0]) == [0.5, 1e3, 2e3, 3e3]
    assert kmeans.train(rows, 4, restarts=1, start="random").objective > 1e5


def test_seeds_repeat_and_restarts_help(monkeypatch):
    rows = np.random.default_rng(0).random((300, 2))
    costs = [kmeans.train(rows, 12, 3, restarts=count).objective for count in (1, 3, 8)]
    assert costs[0] >= costs[1] >= costs[2] != costs[0]
    assert kmeans.train(rows, 12, 4, restarts=1).objective != costs[0]
    monkeypatch.setattr(threads, "BLOCK_WORK", 1000)
    first = kmeans.train(rows, 12, 3, restarts=1)
    monkeypatch.setattr(threads, "count", lambda: 1)
    assert np.array_equal(kmeans.train(rows, 12, 3, restarts=1).centers, first.centers)


@pytest.mark.parametrize("start", ["k-means++", "random"])
def test_too_few_distinct_rows_warn(start):
    with pytest.warns(ConvergenceWarning, match="filled 2 of k=3"):
        model = kmeans.train([[1], [1], [2], [9]], 3, sample_weight=[1, 1, 1, 0], start=start)
    assert (model.objective, len(model.empty_clusters)) == (0, 1)
    assert 9 not in model.centers


def test_stopping_short_warns_and_reports(capsys):
    with pytest.warns(ConvergenceWarning, match="max_iterations=1"):
        model = kmeans.fit(X, X[:2], max_iterations=1, progress=True)
    assert (model.converged, model.unsettled_rows) == (False, 1)
    assert "kmeans.fit: 1  1 rows moved" in capsys.readouterr().err


def test_the_model_is_frozen_and_leaves_its_inputs_alone():
    rows, start = X.copy(), X[:2].copy()
    model = pickle.loads(pickle.dumps(kmeans.fit(rows, start)))
    assert np.array_equal(rows, X)
    assert np.array_equal(start, X[:2])
    assert not model.centers.flags.writeable
    assert model.labels(X).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kmeans.assign(X, [[0, 1]]), "centers must have shape (1, 1)"),
        (lambda: kmeans.assign([[1e308]], [[-1e308]]), "X[0] is too far from every centre"),
        (lambda: kmeans.objective(X, X[:2], [0, 1, 2, 0]), "assignment must be below 2"),
        (lambda: kmeans.update(X, [0, 0, 2, 2]), "lacks 1"),
        (lambda: kmeans.update([[1e308]] * 2, [0, 0]), "X is too large"),
        (lambda: kmeans.fit([[np.nan]], [[0]]), "X must be finite"),
        (lambda: kmeans.fit(X, X, [1, 1, 1, -1]), "sample_weight must not be negative"),
        (lambda: kmeans.fit(X, X).labels([[0, 1]]), "query must have shape"),
        (lambda: kmeans.fit(X, X).labels([[np.nan]]), "query must be finite"),
        (lambda: kmeans.fit(X, X[:1]).labels([[0], [1], [np.inf]]), "query must be finite"),
        (lambda: kmeans.train(X, 5), "k must be at most 4"),
        (lambda: kmeans.train(X, 2, -1), "seed must be at least 0"),
        (lambda: kmeans.train(X, 2, start="best"), "start must be one of"),
        (lambda: kmeans.train(X, 2, restarts=0), "restarts must be at least 1"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        call()
