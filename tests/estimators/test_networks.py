"""The networks train as the spec's formulas say, and stop by their rules."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import neural_network
from sklearn.datasets import make_circles
from sklearn.exceptions import ConvergenceWarning

from mlcanon.reference import estimators as e
from mlcanon.reference import mlp
from mlcanon.spec import entries
from support.estimators import clusters

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
X, y = clusters()
VALUES = X[:, 0] * X[:, 1]


def spec(name, **inputs):
    return np.asarray(entries[f"mlp.{name}"].evaluate(**inputs), dtype=float)


def batch_by_the_spec(W, b, V, c, rows, targets, weights, loss, l2):
    """The cost of a network with one layer of tanh, and its derivatives."""
    before = rows @ W.T + b
    hidden = np.tanh(before)
    scored = [
        {"z": z, "y": t, "loss": loss} for z, t in zip(hidden @ V.T + c, targets, strict=True)
    ]
    last = np.array([spec("loss_delta", **one) for one in scored])
    first = last @ V * (1 - hidden**2)
    gradient = []
    for deltas, inputs, matrix in (first, rows, W), (last, hidden, V):
        given = {"deltas": deltas, "inputs": inputs, "W": matrix, "sample_weight": weights}
        gradient += [spec("batch_gradient", l2=l2, **given), weights @ deltas / weights.sum()]
    losses = np.array([spec("sample_loss", **one) for one in scored])
    cost = (weights @ losses + l2 * ((W**2).sum() + (V**2).sum()) / 2) / weights.sum()
    return cost, np.concatenate(gradient, axis=None)


ADAM = {"beta_1": 0.75, "beta_2": 0.875, "epsilon": 0.01}


@pytest.mark.parametrize(
    ("loss", "settings", "formula", "constants"),
    [
        ("softmax", ADAM, "adam_step", ADAM),
        ("squared_error", ADAM, "adam_step", ADAM),
        ("log_loss", {"solver": "sgd"}, "momentum_step", {"momentum": 0.9, "nesterov": 1}),
        (
            "poisson",
            {"solver": "sgd", "momentum": 0.5, "nesterovs_momentum": False, "loss": "poisson"},
            "momentum_step",
            {"momentum": 0.5, "nesterov": 0},
        ),
    ],
)
def test_mlp_training_follows_the_spec(loss, settings, formula, constants):
    rows, labels, weights = X[:5], np.array([0, 2, 1, 1, 0]), np.array([1, 2, 0.5, 3, 1])
    given, targets = {
        "softmax": (labels, np.eye(3)[labels]),
        "log_loss": (labels == 1, 1.0 * (labels == 1)[:, None]),
        "squared_error": (X[5:10, :2], X[5:10, :2]),
        "poisson": (labels, 1.0 * labels[:, None]),
    }[loss]
    kind = e.MLPClassifier if loss in ("softmax", "log_loss") else e.MLPRegressor
    course = {"batch_size": 3, "shuffle": False, "max_iter": 2, "random_state": 1}
    fitted = kind(2, "tanh", alpha=0.25, learning_rate_init=0.125, **course, **settings)
    fitted.fit(rows, given, weights)

    (W, V), (b, c) = mlp.glorot_start([4, 2, targets.shape[1]], "tanh", 1)
    gradients, costs = [], []
    for batch in [slice(0, 3), slice(3, 5)] * 2:
        data = rows[batch], targets[batch], weights[batch]
        cost, gradient = batch_by_the_spec(W, b, V, c, *data, loss, 0.25)
        costs.append(cost)
        gradients.append(gradient)
        step = spec(formula, gradients=gradients, rate=0.125, **constants)
        for array in (W, b, V, c):
            array += step[: array.size].reshape(array.shape)
            step = step[array.size :]
    for got, expected in zip(fitted.coefs_ + fitted.intercepts_, (W.T, V.T, b, c), strict=True):
        assert_allclose(got, expected, rtol=1e-12)
    assert_allclose(fitted.loss_curve_, np.reshape(costs, (2, 2)) @ [0.6, 0.4], rtol=1e-12)
    z = np.tanh(rows[0] @ W.T + b) @ V.T + c
    output = spec("loss_delta", z=z, y=targets[0], loss=loss) + targets[0]
    got = getattr(fitted, "predict_proba", fitted.predict)(rows[:1]).ravel()
    assert_allclose(got[-len(z) :], output, rtol=1e-12)
    assert_allclose(fitted.model_.predictions(rows[:1])[0], output, rtol=1e-12)


@pytest.mark.parametrize(
    ("name", "target", "settings"),
    [
        ("MLPClassifier", y, {"tol": 0.01}),
        ("MLPClassifier", y == 0, {"activation": "logistic", "early_stopping": True}),
        ("MLPClassifier", y, {"solver": "sgd", "learning_rate": "adaptive", "tol": 0.1}),
        ("MLPRegressor", VALUES, {"solver": "sgd", "learning_rate": "invscaling"}),
        ("MLPRegressor", VALUES, {"early_stopping": True, "tol": 0.02}),
        ("MLPRegressor", VALUES, {"solver": "lbfgs", "activation": "tanh", "max_iter": 8}),
    ],
)
def test_mlp_takes_its_namesakes_course_from_the_same_seed(name, target, settings):
    common = {"hidden_layer_sizes": (5, 3), "batch_size": 16, "learning_rate_init": 0.01}
    common |= {"random_state": 3, "n_iter_no_change": 2, "max_iter": 40} | settings
    ours, theirs = (getattr(home, name)(**common).fit(X, target) for home in (e, neural_network))
    assert (ours.n_iter_, ours.out_activation_) == (theirs.n_iter_, theirs.out_activation_)
    assert_allclose(ours.loss_, theirs.loss_, rtol=1e-9)
    for got, expected in zip(ours.coefs_, theirs.coefs_, strict=True):
        assert_allclose(got, expected, atol=1e-9)


def test_mlp_learns_two_circles_and_says_that_it_stopped_short():
    rows, labels = make_circles(100, noise=0.2, factor=0.5, random_state=1)
    with pytest.warns(ConvergenceWarning, match="max_iterations=200 was reached"):
        fitted = e.MLPClassifier(random_state=0).fit(rows, labels)
    assert fitted.score(rows, labels) >= 0.85


@pytest.mark.filterwarnings("error")
def test_mlp_stops_after_so_many_epochs_without_a_gain():
    # The first epoch always counts as a gain, and no other gains as much as this.
    fitted = e.MLPRegressor(3, tol=1e9, n_iter_no_change=4, random_state=0).fit(X, VALUES)
    assert (fitted.n_iter_, fitted.model_.converged) == (6, True)
    with pytest.warns(ConvergenceWarning):
        assert fitted.set_params(n_iter_no_change=math.inf).fit(X, VALUES).n_iter_ == 200


def test_mlp_keeps_the_network_with_the_best_score():
    seen = []

    def score(model):
        seen.append(model.weights[0])
        return [1, 3, 2, 3, 9][len(seen) - 1]

    start = mlp.glorot_start([4, 2, 1])
    model = mlp.fit_stochastic(X, VALUES[:, None], *start, score=score, patience=1)
    assert model.scores.tolist() == [1, 3, 2, 3]
    assert_array_equal(model.weights[0], seen[1])


@pytest.mark.filterwarnings("error")
def test_mlp_without_a_hidden_layer_is_ridge_under_lbfgs():
    # The weighted sums about the means are Sxx = 11 and Sxy = 22, so the slope is 22/(11 + 11).
    fitted = e.MLPRegressor((), solver="lbfgs", alpha=11, tol=1e-9, random_state=0)
    fitted.fit([[0], [2], [4], [1e300]], [0, 4, 8, 0], [1, 1, 2, 0])
    assert_allclose([fitted.coefs_[0][0, 0], fitted.intercepts_[0][0]], [1, 2.5], rtol=1e-5)
    with pytest.warns(ConvergenceWarning, match="max_evaluations=1"):
        fitted.set_params(max_fun=1).fit(X, VALUES)


def test_mlp_goes_on_from_a_warm_start():
    plain = {"solver": "sgd", "momentum": 0, "shuffle": False, "random_state": 0}
    warm = e.MLPClassifier(3, warm_start=True, max_iter=2, **plain).fit(X, y).fit(X, y)
    whole = e.MLPClassifier(3, max_iter=4, **plain).fit(X, y)
    assert_array_equal(warm.coefs_[0], whole.coefs_[0])
    assert (warm.loss_curve_, warm.t_, warm.n_iter_) == (whole.loss_curve_, 4 * len(X), 2)
    with pytest.raises(ValueError, match=r"warm_start needs the last fit's classes \[0, 1, 2\]"):
        warm.fit(X, y + 1)
    with pytest.raises(ValueError, match=r"warm_start needs the last fit's layers \[4, 3, 3\]"):
        warm.fit(X, y).fit(X[:, :2], y)


@pytest.mark.parametrize(
    ("settings", "target", "message"),
    [
        ({"loss": "poisson"}, -VALUES, "not be negative under the Poisson loss"),
        ({"early_stopping": True, "validation_fraction": 0.01}, VALUES, "fewer than two rows"),
        ({"solver": "sgd", "learning_rate_init": 1e60}, VALUES, "overflowed in epoch"),
        ({"beta_2": 1}, VALUES, "beta_2 must be below 1"),
    ],
)
def test_mlp_refusals_name_their_cause(settings, target, message):
    with pytest.raises(ValueError, match=message):
        e.MLPRegressor(3, "identity", random_state=0, **settings).fit(X, target)
