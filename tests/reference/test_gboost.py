"""Gradient boosting: values derived by hand, extreme inputs, and a plain second computation."""

import math
import pickle
import warnings
from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit

from mlcanon.reference import ConvergenceWarning, gboost, tree
from mlcanon.reference._core import threads

LOSSES = ["squared_error", "absolute_error", "log_loss"]
LN3 = math.log(3)


def close(expected):
    return pytest.approx(np.array(expected), rel=1e-14, abs=0)


def data(loss, n=60):
    random = np.random.default_rng(0)
    X = random.normal(size=(n, 3))
    y = X[:, 0] * X[:, 1] + X[:, 2] + random.normal(size=n)
    return X, (y > 0).astype(float) if loss == "log_loss" else y


def test_the_formulas_by_hand():
    assert gboost.loss([1, 5], [2, 2]) == 5
    assert gboost.loss([1, 5], [2, 2], "absolute_error") == 4
    assert gboost.loss([0, 1], [LN3, LN3], "log_loss") == close(math.log(16 / 3))
    assert gboost.residuals([1, 5], [2, 2]).tolist() == [-1, 3]
    assert gboost.residuals([1, 2, 5], [2, 2, 2], "absolute_error").tolist() == [-1, 0, 1]
    assert gboost.residuals([0, 1], [LN3, LN3], "log_loss") == close([-0.75, 0.25])
    assert gboost.learner_objective([1, 5], [2, 2]) == 10
    assert gboost.update([1, 5], [2, -2], 0.5).tolist() == [2, 4]


def test_the_log_loss_keeps_its_tails():
    assert gboost.loss([1, 0], [50, -50], "log_loss") == close(2 * math.exp(-50))
    assert gboost.loss([0, 1], [1e200, -1e200], "log_loss") == 2e200
    tails = gboost.residuals([1, 0, 0], [50, -50, 1e200], "log_loss")
    assert tails == close([math.exp(-50), -math.exp(-50), -1])


def test_a_long_sum_loses_no_small_terms_and_may_overflow():
    y = np.append(1, np.full(1024, 2.0**-60))
    assert gboost.loss(y, 0 * y, "absolute_error") == 1 + 2.0**-50
    assert gboost.loss([1e200, 0], [0, 0]) == math.inf


@pytest.mark.parametrize(
    ("y", "loss", "weights", "expected"),
    [
        ([1, 2, 9], "squared_error", None, 4),
        ([1, 2, 9], "squared_error", [2, 0, 2], 5),
        ([1e-30, 3e-30, 1e308], "squared_error", [1, 1, 0], 2e-30),
        ([1.5e308, 1.7e308], "squared_error", [1e308, 1e308], 1.6e308),
        ([9, 1, 2], "absolute_error", None, 2),
        ([9, 1, 2, 4], "absolute_error", None, 2),
        ([0, 1, 2, 9], "absolute_error", [0, 1, 1, 3], 9),
        ([0, 1, 1, 1], "log_loss", None, LN3),
        ([0, 1], "log_loss", [2.0**-600, 1], 600 * math.log(2)),
        ([0, 1], "log_loss", [2.0**-1040, 1], 1040 * math.log(2)),
    ],
)
def test_the_best_constant(y, loss, weights, expected):
    assert gboost.initial(y, loss, weights).initial == close(expected)


@pytest.mark.parametrize("scale", [1, -4, 1e200, 1e-200])
@pytest.mark.parametrize(
    ("y", "F", "h", "loss", "expected"),
    [
        ([3, 4], [1, 0], [1, 2], "squared_error", 2),
        ([1, 2, 9, 7], [0, 0, 0, 0], [1, 1, 3, 0], "absolute_error", 3),
        ([1, 1, 1, 0], [1, 1, 1, 1], [1, 1, 1, 1], "log_loss", LN3 - 1),
        # Both margins are far in the tail, and meet half way.
        ([1, 0], [3000, -5000], [1, 1], "log_loss", 1000),
        # 2σ(−2t + 1000) = σ(t + 1000), which is 1 to all digits.
        ([1, 0], [-1000, 1000], [2, 1], "log_loss", 500),
    ],
)
def test_the_best_step_at_any_length_of_h(y, F, h, loss, expected, scale):
    step = gboost.step_size(y, F, np.multiply(h, scale), loss).step
    assert step * scale == pytest.approx(expected, rel=1e-13)


def test_a_step_whose_gaps_overflow():
    assert gboost.step_size([1.5e308], [-1.5e308], [4]).step == close(0.75e308)


@pytest.mark.parametrize("score", [6e307, 1e308, -1.7e308])
@pytest.mark.parametrize("h", [[1, 1], [1, 0.9375], [3e300, 1e300]])
def test_a_log_loss_step_undoes_scores_near_overflow(score, h):
    # The margins are −(F + t·h₀) and F + t·h₁. From a positive F both can be made positive, and
    # they end equal. From a negative F the second gains no more than the first loses beyond 0.
    step = gboost.step_size([0, 1], [score, score], h, "log_loss").step
    assert step == close(-score / (h[0] / 2 + h[1] / 2 if score > 0 else h[0]))


def test_predictions_in_many_blocks_are_the_last_stage(monkeypatch):
    X = np.random.default_rng(0).normal(size=(60, 2))
    model = gboost.fit(X, X[:, 0] * X[:, 1], rounds=3)
    monkeypatch.setattr(threads, "BLOCK_WORK", 512)
    assert np.array_equal(model.predictions(X), model.stages(X)[-1])


def test_the_least_of_tied_steps():
    random = np.random.default_rng(0)
    for _ in range(100):
        y, h = random.integers(-3, 4, 6).tolist(), random.choice([-2, -1, 1, 2], 6).tolist()
        kinks = sorted(map(Fraction, y, h))
        best = min(kinks, key=lambda t: sum(abs(a - t * b) for a, b in zip(y, h, strict=True)))
        assert gboost.step_size(y, [0] * 6, h, "absolute_error").step == best


@pytest.mark.parametrize("loss", LOSSES)
def test_no_direction_takes_no_step(loss):
    assert gboost.step_size([0, 1], [2, 3], [0, 0], loss).step == 0


def test_two_rounds_by_hand():
    # The mean is 4. The first stump cuts off the 9, and the second the 1.
    model = gboost.fit([[0], [1], [2]], [1, 2, 9], rounds=2, max_depth=1, rate=1)
    assert model.initial == 4
    assert model.stages([[0], [1], [2]]).tolist() == [[1.5, 1.5, 9], [1, 1.75, 9.25]]
    assert model.predictions([[-5], [1.4]]).tolist() == [1, 1.75]


def test_one_round_of_log_loss_by_hand():
    # The leaves hold ±¼, and the step takes them to the groups' log-odds ±ln 3.
    X, y = [[0]] * 4 + [[1]] * 4, [0, 0, 0, 1, 0, 1, 1, 1]
    model = gboost.fit(X, y, "log_loss", rounds=1, rate=1)
    assert model.steps == close([4 * LN3])
    assert model.probabilities([[0], [1]]) == close([[0.75, 0.25], [0.25, 0.75]])
    assert model.labels([[0], [1]]).tolist() == [0, 1]
    assert model.converged


@pytest.mark.parametrize("loss", LOSSES)
def test_a_fit_is_its_rounds_done_plainly(loss):
    X, y = data(loss)
    model = gboost.fit(X, y, loss, rounds=4, max_depth=2, rate=0.5)

    def wanted(F):
        return {"squared_error": y - F, "absolute_error": np.sign(y - F)}.get(loss, y - expit(F))

    F = np.full(len(y), model.initial)
    for stage in model.stages(X):
        h = tree.fit(X, wanted(F), "squared_error", 2).predictions(X)
        step = brentq(lambda t, F=F, h=h: h @ wanted(F + t * h), 0, 100, xtol=1e-13)
        assert stage == pytest.approx(F + 0.5 * step * h, abs=1e-11)
        F = stage


@pytest.mark.parametrize("loss", LOSSES)
def test_a_weight_counts_as_copies(loss):
    X, y = data(loss)
    weights = np.arange(len(y)) % 4
    weighted = gboost.fit(X, y, loss, 3, 1, 0.5, weights)
    copied = gboost.fit(X.repeat(weights, axis=0), y.repeat(weights), loss, 3, 1, 0.5)
    assert weighted.stages(X) == pytest.approx(copied.stages(X), abs=1e-12)


def test_separated_classes_warn_once_and_stay_finite():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = gboost.fit([[0], [1], [2]], [0, 1, 1], "log_loss", rounds=40, rate=1)
    assert [one.category for one in caught] == [ConvergenceWarning]
    assert not model.converged
    assert model.probabilities([[0], [2]]) == pytest.approx(np.eye(2), abs=1e-100)


@pytest.mark.parametrize("loss", LOSSES[:2])
def test_one_row_and_constant_targets(loss):
    assert gboost.fit([[1]], [0.1], loss, 2).predictions([[0]]).tolist() == [0.1]
    assert gboost.fit([[0], [1], [2]], [0.1] * 3, loss, 2).predictions([[0]]).tolist() == [0.1]


def test_a_model_is_frozen_and_picklable_and_leaves_its_inputs_alone(capsys):
    X, y = data("log_loss")
    model = gboost.fit(X, y, "log_loss", rounds=2, progress=True)
    assert "gboost.fit: 2/2" in capsys.readouterr().err
    assert all(map(np.array_equal, (X, y), data("log_loss")))
    copy = pickle.loads(pickle.dumps(model))
    assert np.array_equal(copy.stages(X), model.stages(X))
    assert not copy.steps.flags.writeable
    assert repr(model) == "<gboost.Model: 2 rounds, 3 features, log_loss>"


PAIR = [[0], [1]], [0, 1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gboost.loss([1], [1], "mse"), "loss must be one of"),
        (lambda: gboost.loss([1], [1, 2]), "F must have shape"),
        (lambda: gboost.residuals([-1, 1], [0, 0], "log_loss"), r"0 or 1 .* y\[0\] is -1"),
        (lambda: gboost.learner_objective([1], [math.nan]), "h must be finite"),
        (lambda: gboost.update([1], [1], "1"), "step must hold real numbers"),
        (lambda: gboost.initial([0, 1], "log_loss", [1, 0]), "lacks 1"),
        (lambda: gboost.step_size([0, 1, 1], [0] * 3, [1, -1, 0], "log_loss"), "no finite step"),
        (lambda: gboost.fit(*PAIR, rounds=0), "rounds must be at least 1"),
        (lambda: gboost.fit(*PAIR, max_depth=-1), "max_depth must be at least 0"),
        (lambda: gboost.fit(*PAIR, rate=0), "rate must be above 0"),
        (lambda: gboost.fit(*PAIR, rate=1e200), "round 2 overflows"),
        (lambda: gboost.fit(*PAIR, rounds=1).labels([[0]]), "has no labels"),
        (lambda: gboost.fit(*PAIR, rounds=1).probabilities([[0]]), "has no probabilities"),
        (lambda: gboost.fit(*PAIR, rounds=1).stages([[0, 1]]), "query must have shape"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
