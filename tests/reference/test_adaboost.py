"""The reference's AdaBoost: a published example, values worked by hand, and bad input."""

import math
import pickle

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.reference import adaboost
from mlcanon.reference._core import threads

RANDOM = np.random.default_rng(0)
X, Y = RANDOM.normal(size=(40, 3)), RANDOM.choice([-1, 1], 40)
XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [-1, 1, 1, -1]


@pytest.mark.parametrize("y", [np.ones(10), Y[:10]])
def test_the_worked_example_of_schapire_and_freund(y):
    """Boosting, chapter 1: ten rows, and three learners that each miss another three."""
    weights, errors, alphas = adaboost.initial_weights(10), [], []
    votes = [np.where(np.arange(10) // 3 == t, -y, y) for t in range(3)]
    for h in votes:
        errors.append(adaboost.error(weights, y, h))
        alphas.append(adaboost.alpha(errors[-1]))
        weights = adaboost.reweight(weights, y, h, alphas[-1])
    assert errors == pytest.approx([0.30, 0.21, 0.14], abs=0.005)
    assert errors == pytest.approx([3 / 10, 3 / 14, 3 / 22], rel=1e-15)
    assert alphas == pytest.approx([0.42, 0.65, 0.92], abs=0.005)
    assert np.array_equal(adaboost.classify(votes, alphas), y)


@pytest.mark.parametrize(
    ("error", "expected"),
    [(0.5, 0), (0.5 - 2**-54, 2**-53), (2**-1074, 537 * math.log(2)), (0.8, -math.log(2))],
)
def test_alpha_keeps_its_digits_at_both_ends(error, expected):
    assert adaboost.alpha(error) == pytest.approx(expected, rel=1e-15, abs=0)


@pytest.mark.parametrize(
    ("h", "alpha", "expected"),
    [
        ([-1, 1, 1], 1e308, [1, 0, 0]),
        ([-1, 1, 1], -1e308, [0, 1 / 3, 2 / 3]),
        ([1, 1, 1], 1e308, [0.25, 0.25, 0.5]),
        ([-1, 1, 1], 0, [0.25, 0.25, 0.5]),
    ],
)
def test_no_alpha_overflows_the_update(h, alpha, expected):
    assert adaboost.reweight([0.25, 0.25, 0.5], [1, 1, 1], h, alpha).tolist() == expected


def test_a_tied_vote_is_minus_1_and_huge_alphas_still_cancel():
    votes = [[1, 1], [1, 1], [-1, -1], [-1, 1]]
    assert adaboost.classify(votes, [1e308] * 4).tolist() == [-1, 1]
    assert adaboost.exponential_loss(votes, [1e308] * 4, [1, 1]) == 1
    assert adaboost.exponential_loss(votes, [1e308] * 4, [1, -1]) == math.inf


def test_each_learner_is_a_stump_of_least_error():
    model, weights = adaboost.fit(X, Y, 12), np.full(40, 1 / 40)
    splits = np.array([column <= cut for column in X.T for cut in column])
    for h, error, alpha in zip(model.votes(X), model.errors, model.alphas, strict=True):
        missed = (splits != (Y > 0)) @ weights
        assert error == pytest.approx(min(missed.min(), 1 - missed.max()), rel=1e-12)
        weights = adaboost.reweight(weights, Y, h, alpha)
    assert len(model.errors) == 12


def test_on_xor_no_stump_is_kept():
    model = adaboost.fit(*XOR)
    assert model.votes(XOR[0]).shape == (0, 4)
    assert model.labels(XOR[0]).tolist() == [-1] * 4
    assert model.probabilities(XOR[0]).tolist() == [[0.5, 0.5]] * 4


def test_a_run_ends_when_the_last_learner_is_the_only_one():
    model = adaboost.fit(np.zeros((7, 1)), [1, 1, 1, 1, -1, -1, 1], 50)
    assert model.errors == pytest.approx([2 / 7])


def test_a_late_learner_without_error_decides_alone():
    model = adaboost.fit(X[:20], Y[:20], 500, max_depth=4, criterion="gini")
    assert len(model.errors) > 1
    assert model.errors[-1] == 0
    assert np.array_equal(model.labels(X), model.votes(X)[-1])


@pytest.mark.parametrize("criterion", ["misclassification", "gini", "entropy"])
def test_a_long_run_meets_the_specification(criterion):
    model = adaboost.fit(X, Y, 150, criterion=criterion)
    answer = {"votes": model.votes(X), "errors": model.errors, "decision": model.decision(X)}
    assert judge("adaboost.fit", {"X": X, "y": Y, "rounds": 150}, answer).verdict == "pass"


def test_a_long_run_goes_on_where_a_weight_would_underflow():
    rows, y = [[1, 2], [2, 0], [0, 0], [1, 0], [0, 2]], np.array([1, 1, -1, 1, 1])
    model = adaboost.fit(rows, y, 2000)
    margins = y * model.decision(rows)
    assert len(model.errors) == 2000
    assert margins.min() > 0
    assert math.exp(margins.min() - margins.max()) == 0
    assert model.probabilities(rows)[:, 1].tolist() == (y > 0).tolist()


def test_a_rate_that_overshoots_leaves_every_row_some_weight():
    # Each round multiplies the error's logarithm by about 4, so it soon would underflow.
    model = adaboost.fit(X, Y, 40, rate=5)
    assert len(model.errors) == 40
    assert 0 < model.errors.min() < 1e-280
    answer = {"votes": model.votes(X), "errors": model.errors, "alphas": model.alphas}
    inputs = {"X": X, "y": Y, "rounds": 40, "rate": 5}
    assert judge("adaboost.fit", inputs, answer).verdict == "pass"


def test_a_rate_and_weights_by_hand():
    # The stump misses a weight of 1 in 10, so α = ½·½·ln 9. That row's weight is then tripled, and
    # the best learner is the same one.
    model = adaboost.fit([[0], [1], [1], [1]], [-1, 1, -1, 1], 2, 0.5, [5, 4, 1, 0])
    assert model.errors == pytest.approx([1 / 10, 3 / 12], rel=1e-15)
    assert model.alphas == pytest.approx(np.log([9, 3]) / 4, rel=1e-15)


def test_queries_in_many_blocks_get_the_weighted_vote(monkeypatch):
    model = adaboost.fit(X, Y, 9)
    monkeypatch.setattr(threads, "BLOCK_WORK", 512)
    decision = model.alphas @ model.votes(X)
    assert model.decision(X) == pytest.approx(decision)
    assert model.probabilities(X)[:, 1] == pytest.approx(1 / (1 + np.exp(-2 * decision)))


def test_two_rounds_of_samme_by_hand():
    # The first stump misses the last row, which then weighs ⅔, and each other 1/15. The second
    # gets that row and the first three right.
    rows = [[0]] * 3 + [[1]] * 2 + [[2]]
    model = adaboost.fit_multiclass(rows, [0, 0, 0, 1, 1, 2], 2)
    assert model.votes([[0], [2]]).tolist() == [[0, 1], [0, 2]]
    assert model.errors == pytest.approx([1 / 6, 2 / 15], rel=1e-15)
    assert np.exp(model.alphas) == pytest.approx([10, 13], rel=1e-15)
    odds = np.array([[130, 1, 1], [1, 10, 13]])
    assert model.probabilities([[0], [2]]) == pytest.approx(odds / [[132], [24]], rel=1e-14)
    assert model.labels([[0], [2]]).tolist() == [0, 2]


@pytest.mark.parametrize("max_depth", [1, 4])
def test_samme_for_two_classes_is_adaboost_with_doubled_alphas(max_depth):
    options = {"rounds": 30, "max_depth": max_depth, "criterion": "gini"}
    two = adaboost.fit(X[:20], Y[:20], **options)
    many = adaboost.fit_multiclass(X[:20], Y[:20] > 0, **options)
    assert np.array_equal(many.alphas, 2 * two.alphas)
    assert np.array_equal(2 * many.votes(X) - 1, two.votes(X))
    assert many.probabilities(X) == pytest.approx(two.probabilities(X), rel=1e-12)


@pytest.mark.parametrize("classes", [3, 7, 10])
def test_samme_keeps_no_learner_that_only_guesses(classes):
    model = adaboost.fit_multiclass(np.zeros((3 * classes, 1)), np.arange(3 * classes) % classes)
    assert model.votes([[0]]).shape == (0, 1)
    assert model.probabilities([[0]]).tolist() == [[1 / classes] * classes]
    one_more = adaboost.fit_multiclass(np.zeros((classes + 1, 1)), [0, *range(classes)])
    assert one_more.errors == pytest.approx([1 - 2 / (classes + 1)])


def test_a_long_run_of_samme_meets_the_specification_and_survives_pickling(monkeypatch, capsys):
    y = np.arange(40) % 5
    model = pickle.loads(pickle.dumps(adaboost.fit_multiclass(X, y, 60, progress=True)))
    assert "adaboost.fit_multiclass: 60/60" in capsys.readouterr().err
    assert repr(model) == "<adaboost.MulticlassModel: 60 learners, 3 features, 5 classes>"
    assert model.errors.max() > 0.5
    monkeypatch.setattr(threads, "BLOCK_WORK", 512)
    answer = {"votes": model.votes(X), "alphas": model.alphas}
    answer["probabilities"] = model.probabilities(X)
    inputs = {"X": X, "y": y, "rounds": 60}
    assert judge("adaboost.fit_multiclass", inputs, answer).verdict == "pass"


def test_the_model_is_frozen_and_survives_pickling(capsys):
    model = adaboost.fit(X, Y, 4, progress=True)
    assert "adaboost.fit: 4/4" in capsys.readouterr().err
    again = pickle.loads(pickle.dumps(model))
    assert np.array_equal(again.decision(X), model.decision(X))
    assert not again.alphas.flags.writeable
    assert repr(again) == "<adaboost.Model: 4 learners, 3 features>"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: adaboost.initial_weights(0), "n must be at least 1"),
        (lambda: adaboost.initial_weights(2**62), "do not fit in memory"),
        (lambda: adaboost.error([1, 1], [1, 1], [1, 1]), "weights must sum to 1"),
        (lambda: adaboost.error([1], [0], [1]), "y must hold only -1 and"),
        (lambda: adaboost.error([1], [1], [1, 1]), "h must have shape"),
        (lambda: adaboost.alpha(0), "error must be above 0"),
        (lambda: adaboost.alpha(1), "error must be below 1"),
        (lambda: adaboost.reweight([1], [1], [1], math.inf), "alpha must be finite"),
        (lambda: adaboost.classify([[1]], [1, 2]), "alphas must have shape"),
        (lambda: adaboost.exponential_loss([[1]], [1], [1, 1]), "y must have shape"),
        (lambda: adaboost.fit(X, Y > 0), "y must hold only -1 and"),
        (lambda: adaboost.fit(X, np.ones(40)), "y must hold both"),
        (lambda: adaboost.fit(X, Y, 0), "rounds must be at least 1"),
        (lambda: adaboost.fit(X, Y, rate=0), "rate must be above 0"),
        (lambda: adaboost.fit(X, Y, rate=1e308), "lower the rate"),
        (lambda: adaboost.fit(X, Y, sample_weight=Y > 0), "every class of y some weight"),
        (lambda: adaboost.fit(X, Y, max_depth=0), "max_depth must be at least 1"),
        (lambda: adaboost.fit(X, Y, criterion="squared_error"), "criterion must be one of"),
        (lambda: adaboost.fit_multiclass(X, Y), "y must hold whole numbers from 0"),
        (lambda: adaboost.fit_multiclass(X, Y + 1), "y must hold every class"),
        (lambda: adaboost.fit_multiclass(X, 0 * Y), "y must hold two classes or more"),
        (lambda: adaboost.fit_multiclass(X, Y > 0, 0), "rounds must be at least 1"),
        (lambda: adaboost.fit_multiclass(X, Y > 0, 1).labels([[0]]), "query must have shape"),
        (lambda: adaboost.fit(X, Y, 1).decision([[0]]), "query must have shape"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
