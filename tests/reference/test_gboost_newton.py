"""Newton boosting: values by hand, an exhaustive search in fractions, and bad input."""

import math
import pickle
from fractions import Fraction

import numpy as np
import pytest

from mlcanon.reference import gboost
from mlcanon.reference._core import threads
from mlcanon.reference._shared.tree import schedule
from support.splits import allowed_splits

LOSSES = ["squared_error", "log_loss", "softmax"]
PAIR = [[0], [1]]
SQUARE = [[0, 0], [0, 1], [1, 0], [1, 1]]


def close(expected):
    return pytest.approx(np.array(expected), rel=1e-14, abs=0)


def one_round(X, y, loss="squared_error", **options):
    plain = {"rounds": 1, "rate": 1, "l2": 0, "min_child_weight": 0, "initial": 0}
    return gboost.fit_newton(X, y, loss, **plain | options).predictions(X)


def data(loss, n=60):
    random = np.random.default_rng(0)
    X = random.normal(size=(n, 3))
    y = X[:, 0] * X[:, 1] + X[:, 2] + random.normal(size=n)
    X[random.random(X.shape) < 0.2] = np.nan
    return X, {"log_loss": y > 0, "softmax": np.digitize(y, [-0.5, 0.5])}.get(loss, y)


def test_the_penalty_shrinks_leaves_and_forbids_a_split_that_does_not_pay():
    # With l2 = 1 the merits are (1 + y²)/2 apart and (1 + y)²/3 together, and meet at 2 + √3.
    assert one_round(PAIR, [1, 3.75], l2=1) == close([0.5, 1.875])
    assert one_round(PAIR, [1, 3.5], l2=1) == close([1.5, 1.5])


def test_a_split_must_gain_and_a_feature_without_gain_is_tried_again_below():
    assert one_round(SQUARE, [0, 2, 2, 0]).tolist() == [1] * 4
    assert one_round(SQUARE, [1, -1, 9, 11]).tolist() == [1, -1, 9, 11]


@pytest.mark.parametrize(("least", "expected"), [(1, 4 / 11), (1 + 2**-52, 0)])
def test_a_side_may_weigh_exactly_min_child_weight(least, expected):
    # Each side has G = ±2 and H = 1, which l2 must not blur.
    X, y = np.repeat(PAIR, 4, axis=0), np.repeat([0, 1], 4)
    F = one_round(X, y, "log_loss", l2=0.1, min_child_weight=least, rate=0.2)
    assert F[[0, -1]] == close([-expected, expected])


def test_a_round_of_softmax_by_hand():
    # At p = ⅓, a row has −g = ⅔ for its own class and −⅓ for another, and h = 2/9.
    X = [[0], [1], [2]]
    model = gboost.fit_newton(X, [0, 1, 2], "softmax", 1, 2, 1, 0, 0, [7, 7, 7])
    assert model.stages(X) == close([5.5 + 4.5 * np.eye(3)])
    odds = np.exp(4.5 * np.eye(3))
    assert model.probabilities(X) == close(odds / odds[0].sum())
    assert model.labels(X).tolist() == [0, 1, 2]


@pytest.mark.parametrize("lead", [50, 800, 1e6])
@pytest.mark.parametrize("loss", LOSSES[1:])
def test_confident_scores_keep_their_gradients(lead, loss):
    def step(l2):
        initial = lead if loss == "log_loss" else [0, lead]
        F = one_round([[0], [0], [1]], [0, 0, 1], loss, l2=l2, initial=initial)
        return (F if loss == "log_loss" else F[:, 1]) - lead

    # The wrong rows have G = 2 and next to no H. The right row's own step is 1/p.
    assert step(l2=0.5)[0] == pytest.approx(-4, rel=1e-14)
    assert step(l2=0)[2] == 1
    assert step(l2=0)[0] == pytest.approx(-math.exp(50) if lead == 50 else -(2.0**300), rel=1e-13)


def exact_round(X, g, h, depth, l2, least_weight, least_rows):
    """Each row's step, by the definition. The data must have no ties in gain."""

    def merit(rows):
        return g[rows].sum() ** 2 / (h[rows].sum() + l2)

    steps = np.full(len(X), float(-g.sum() / (h.sum() + l2)))
    sides = allowed_splits(X, least_rows).values() if depth else []
    sides = [left for left in sides if min(h[left].sum(), h[~left].sum()) >= least_weight]
    left = max(sides, key=lambda left: merit(left) + merit(~left), default=None)
    if left is not None and merit(left) + merit(~left) > merit(slice(None)):
        for rows in (left, ~left):
            steps[rows] = exact_round(
                X[rows], g[rows], h[rows], depth - 1, l2, least_weight, least_rows
            )
    return steps


@pytest.mark.parametrize(
    ("offset", "scale", "unit", "l2"),
    [
        (0, 1, 1, 0.3),
        (0, 1, 1, 1e9),
        (1, 1, 1, 2),
        (2.0**40, 1, 1, 0),
        (2.0**40, 1, 1, 2.0**-84),
        (0, 1e-300, 1e300, 0.3),
        (0, 1e300, 1e-300, 0.3),
    ],
)
@pytest.mark.parametrize("seed", range(4))
def test_a_round_is_exact_beside_offsets_and_scales(seed, offset, scale, unit, l2, monkeypatch):
    if seed % 2:  # threads share the features of a node of 5 rows or more
        monkeypatch.setattr(threads, "BLOCK_WORK", 8 * schedule.CELL_WORK)
    random = np.random.default_rng(seed)
    X = np.where(random.random((24, 3)) < 0.2, np.nan, random.integers(0, 6, (24, 3)))
    y, weights = offset + scale * random.normal(size=24), unit * random.uniform(0.1, 2, 24)
    limits = {"l2": l2 * unit, "min_child_weight": seed * unit, "min_leaf_rows": 1 + seed % 3}
    got = one_round(X, y, sample_weight=weights, missing=True, **limits)
    truth, h = (np.array(list(map(Fraction, values))) for values in (y, weights))
    expected = exact_round(X, -truth * h, h, 3, *map(Fraction, limits.values()))
    assert len(set(expected)) > 1
    assert got == pytest.approx(expected, rel=0, abs=2e-15 * np.abs(expected).max())


@pytest.mark.parametrize("loss", LOSSES)
def test_a_weight_counts_as_copies_and_the_default_start_has_no_gradient(loss):
    X, y = data(loss)
    weights = np.arange(len(y)) % 4
    weighted = gboost.fit_newton(X, y, loss, 3, 2, 0.5, sample_weight=weights, missing=True)
    copies = X.repeat(weights, axis=0), y.repeat(weights)
    copied = gboost.fit_newton(*copies, loss, 3, 2, 0.5, missing=True)
    assert weighted.stages(copies[0]) == pytest.approx(copied.stages(copies[0]), abs=1e-12)
    root = gboost.fit_newton(X, y, loss, 1, 0, 1, sample_weight=weights, missing=True)
    assert root.predictions(X[:1])[0] == pytest.approx(root.initial, abs=1e-14)


def test_a_model_is_frozen_and_the_same_on_any_number_of_threads(monkeypatch, capsys):
    X, y = data("softmax")
    start, found = np.zeros(3), []
    for count in (1, 3):
        monkeypatch.setattr(threads, "count", lambda count=count: count)
        model = gboost.fit_newton(X, y, "softmax", 2, initial=start, missing=True, progress=True)
        found.append(pickle.dumps(model))
    assert found[0] == found[1]
    assert "gboost.fit_newton: 2/2" in capsys.readouterr().err
    start += 1
    assert (model.initial.tolist(), model.initial.flags.writeable) == ([0, 0, 0], False)
    assert repr(model) == "<gboost.NewtonModel: 2 rounds, 3 features, softmax>"
    monkeypatch.setattr(threads, "BLOCK_WORK", 512)
    assert np.array_equal(pickle.loads(found[0]).predictions(X), model.stages(X)[-1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"loss": "absolute_error"}, "loss must be one of"),
        ({"X": [[0], [np.nan]]}, "X must be finite, .* missing=True"),
        ({"X": [[0], [np.inf]], "missing": True}, "X must be finite or NaN"),
        ({"missing": 0.5}, "missing must be a whole number"),
        ({"y": [0, 2], "loss": "log_loss"}, "y must be 0 or 1"),
        ({"y": [0, 2], "loss": "softmax"}, "y must hold every class"),
        ({"y": [0, 0], "loss": "softmax"}, "y must hold two classes or more"),
        ({"sample_weight": [1, 0], "loss": "softmax"}, "y must hold .* lacks 1"),
        ({"sample_weight": [1, 0], "loss": "log_loss"}, "y must hold .* lacks 1"),
        ({"sample_weight": [0, 0]}, "sample_weight must not be all zero"),
        ({"rounds": 0}, "rounds must be at least 1"),
        ({"max_depth": -1}, "max_depth must be at least 0"),
        ({"rate": 0}, "rate must be above 0"),
        ({"rate": 1e200}, "round 2 overflows"),
        ({"l2": -1}, "l2 must be at least 0"),
        ({"min_child_weight": np.nan}, "min_child_weight must be finite"),
        ({"min_leaf_rows": 0}, "min_leaf_rows must be at least 1"),
        ({"initial": [0, 0]}, "initial must be a single number"),
        ({"initial": [0, 0, 0], "loss": "softmax"}, r"initial must have shape \(2,\)"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        gboost.fit_newton(**{"X": PAIR, "y": [0, 1]} | options)


def test_a_bad_query_is_named():
    model = gboost.fit_newton(PAIR, [0, 1], rounds=1)
    with pytest.raises(ValueError, match="query must be finite"):
        model.predictions([[np.nan]])
    with pytest.raises(ValueError, match="has no labels"):
        model.labels(PAIR)
