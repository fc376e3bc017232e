"""Descent against hand derivations and complex-step derivatives, and training from a seed."""

import math
import pickle
from itertools import pairwise

import numpy as np
import pytest

from mlcanon.reference import ConvergenceWarning, mlp
from mlcanon.reference._core import threads
from mlcanon.reference.mlp._network import BLOCK_ROWS

pytestmark = pytest.mark.filterwarnings("error")

PLAIN = {
    "relu": lambda z: z * (z.real > 0),
    "sigmoid": lambda z: 1 / (1 + np.exp(-z)),
    "tanh": np.tanh,
    "identity": lambda z: z,
}
XOR = [[-1, -1], [-1, 1], [1, -1], [1, 1]], [[0], [1], [1], [0]]


def close(expected, rel=1e-14):
    return pytest.approx(np.array(expected), rel=rel, abs=0)


def flat(model):
    return np.concatenate([*model.weights, *model.biases], axis=None)


def data(n=200):
    X = np.random.default_rng(0).normal(size=(n, 3))
    return X, X[:, :1] * X[:, 1:2] + X[:, 2:]


def test_a_step_by_hand():
    # The hidden layer gives (3, 0) and the output 7, so δ is 2 at the output and (4, 0) before.
    weights, biases = [[[1], [-1]], [[2, 5]]], [[1, 0], [1]]
    model = mlp.fit([[2]], [[5]], weights, biases, "relu", "squared_error", 0.125, 1)
    assert [W.tolist() for W in model.weights] == [[[0], [-1]], [[1.25, 5]]]
    assert [b.tolist() for b in model.biases] == [[0.5, 0], [0.75]]
    assert model.predictions([[2], [-1]]).tolist() == [[1.375], [6.375]]
    assert model.history.tolist() == [2, model.cost] == [2, 3.625**2 / 2]


@pytest.mark.parametrize("loss", ["squared_error", "log_loss"])
@pytest.mark.parametrize("activation", PLAIN)
@pytest.mark.parametrize(
    ("n", "sizes", "work"),
    [
        (1, [1, 1], 1),
        (2 * BLOCK_ROWS + 3, [3, 4, 2, 3, 2], 2**20),
        (2 * BLOCK_ROWS + 3, [2, 9, 1], 1),
    ],
)
def test_steps_follow_the_derivative_of_a_plain_cost(n, sizes, work, activation, loss, monkeypatch):
    monkeypatch.setattr(threads, "BLOCK_WORK", work)
    random = np.random.default_rng(1)
    X, Y = random.normal(size=(n, sizes[0])), random.integers(3, size=(n, sizes[-1])) / 2
    weights = [random.normal(size=(after, before)) / 2 for before, after in pairwise(sizes)]
    biases = [random.random(size) for size in sizes[1:]]
    model = mlp.fit(X, Y, weights, biases, activation, loss, 0.1, 3)

    def outputs(theta):
        a, used, bias = X, 0, len(theta) - sum(sizes[1:])
        for W in weights:
            z = a @ theta[used : used + W.size].reshape(W.shape).T + theta[bias : bias + len(W)]
            a, used, bias = PLAIN[activation](z), used + W.size, bias + len(W)
        return PLAIN["sigmoid"](z) if loss == "log_loss" else z

    def cost(theta):
        p = outputs(theta)
        if loss == "log_loss":
            return -np.sum(Y * np.log(p) + (1 - Y) * np.log(1 - p)) / n
        return np.sum((p - Y) ** 2) / (2 * n)

    def gradient(theta):
        return np.array([cost(theta + 1e-30j * unit).imag * 1e30 for unit in np.eye(len(theta))])

    theta = np.concatenate([*weights, *biases], axis=None)
    for _ in range(3):
        theta = theta - 0.1 * gradient(theta)
    assert flat(model) == close(theta, 1e-11)
    assert model.predictions(X) == close(outputs(theta), 1e-11)
    assert model.cost == close(cost(theta), 1e-11)
    assert model.gradient_norm == close(np.linalg.norm(gradient(theta)), 1e-11)


@pytest.mark.parametrize(("y", "sign"), [(0, -1), (1, 1)])
def test_the_log_loss_keeps_its_digits_in_both_tails(y, sign):
    right = mlp.fit([[1]], [[y]], [[[sign * 500]]], [[0]], loss="log_loss", rate=1, steps=1)
    assert right.cost == close(math.exp(-500))
    assert right.biases[0] == close([sign * math.exp(-500)])
    assert right.gradient_norm == close(math.sqrt(2) * math.exp(-500))
    wrong = mlp.fit([[1]], [[y]], [[[-sign * 1000]]], [[0]], loss="log_loss", rate=1, steps=1)
    assert wrong.history.tolist() == [1000, 998]


def test_the_model_is_frozen_and_the_start_is_left_alone():
    W, b = np.ones((1, 2)), np.ones(1)
    for steps in (0, 2):
        model = mlp.fit(*XOR, [W], [b], steps=steps)
        for one in (model, pickle.loads(pickle.dumps(model))):
            assert np.array_equal(one.predictions(XOR[0]), model.predictions(XOR[0]))
            for array in (*one.weights, *one.biases, one.history):
                assert not array.flags.writeable
                assert not np.shares_memory(array, W)
        assert (W.tolist(), b.tolist()) == ([[1, 1]], [1])


@pytest.mark.parametrize("hidden", [[], [4], (5, 4, 3)])
def test_training_in_one_batch_is_fit_from_the_seeded_start(hidden):
    X, Y = data()
    start = mlp.train(X, Y, hidden, 7, epochs=0)
    assert [len(b) for b in start.biases] == [*hidden, 1]
    trained = mlp.train(X, Y, hidden, 7, epochs=5, batch_size=1000)
    fitted = mlp.fit(X, Y, start.weights, start.biases, steps=5)
    assert type(trained) is type(fitted)
    assert flat(trained) == close(flat(fitted), 1e-11)
    assert trained.history == close(fitted.history, 1e-12)


def test_an_epoch_visits_each_row_once_in_a_fresh_order():
    # Row i alone moves weight i, by rate·error/(its batch's size). Five rows make 2 + 2 + 1.
    X, Y, rate = np.eye(5), np.full((5, 1), 1e6), 1e-6
    weights = [mlp.train(X, Y, [], rate=rate, epochs=k, batch_size=2).weights[0] for k in range(7)]
    moves = np.diff(np.vstack(weights), axis=0)
    assert np.sort(moves) == close([[0.5, 0.5, 0.5, 0.5, 1]] * 6, 1e-3)
    assert len(set(moves.argmax(axis=1))) > 1


@pytest.mark.parametrize(("activation", "gain"), [("relu", 2), ("tanh", 1)])
def test_the_start_has_the_stated_variance(activation, gain):
    start = mlp.train(np.ones((1, 50)), np.ones((1, 100)), [200], activation=activation, epochs=0)
    assert [W.var() for W in start.weights] == pytest.approx([gain / 50, 1 / 200], rel=0.05)


def test_the_seed_decides_the_result():
    first, again, other = (flat(mlp.train(*data(), [4], seed, epochs=2)) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)


def test_it_learns_what_no_plane_can():
    model = mlp.train(*XOR, [8], activation="tanh", loss="log_loss", rate=0.5)
    assert model.predictions(XOR[0]) == pytest.approx(np.array(XOR[1]), abs=0.1)
    X, Y = data(600)
    errors = mlp.train(X[:400], Y[:400], [16, 16], rate=0.03).predictions(X[400:]) - Y[400:]
    assert np.mean(errors**2) < 0.1  # the best plane leaves Var(x₀x₁) = 1


def test_divergence_is_reported():
    # With x = 1 and no hidden layer, a step multiplies the error by 1 − 2·rate.
    with pytest.warns(ConvergenceWarning, match="diverged.*lower the rate"):
        model = mlp.train([[1]], [[5]], [], rate=1.1, epochs=2)
    assert model.cost == close(model.history[0] * 1.2**4)
    with pytest.raises(ValueError, match=r"diverged, and overflowed in epoch \d+: lower the rate"):
        mlp.train([[1]], [[5]], [], rate=100)
    with pytest.raises(ValueError, match="diverged, and overflowed in step 2"):
        mlp.fit([[1]], [[1]], [[[0]]], [[0]], rate=1e100)


def test_a_burst_is_reported_although_the_cost_comes_down_again():
    X, Y = np.ones((1, 1)), np.full((1, 1), 100)
    with pytest.warns(ConvergenceWarning, match="diverged"):
        model = mlp.train(X, Y, [4], rate=0.5)
    assert model.cost < model.history[0]
    assert not mlp.layer(model.weights[0], X[0], model.biases[0], "relu").any()


def test_progress_is_shown_on_request(capsys):
    start = mlp.train(*XOR, [2], epochs=3)
    assert capsys.readouterr().err == ""
    mlp.train(*XOR, [2], epochs=3, progress=True)
    mlp.fit(*XOR, start.weights, start.biases, steps=4, progress=True)
    shown = capsys.readouterr().err
    assert "mlp.train: 3/3  cost" in shown
    assert "mlp.fit: 4/4  cost" in shown


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"Y": [0, 1, 1, 0]}, "Y must be 2-dimensional"),
        ({"Y": [[0]]}, "Y must have shape"),
        ({"Y": [[0], [1], [2], [0]], "loss": "log_loss"}, r"Y must lie in \[0, 1\]"),
        ({"Y": [[1e200]] * 4}, "the cost overflows"),
        ({"weights": None}, "weights must be a list"),
        ({"weights": [], "biases": []}, "at least one"),
        ({"biases": [[0]]}, "list 2 and 1"),
        ({"weights": [[[1]], [[1]]]}, r"weights\[0\] must have shape \(1, 2\)"),
        ({"weights": [[[1, 1]], [[1], [1]]]}, r"weights\[1\] must have shape \(1, 1\)"),
        ({"biases": [[0], [math.inf]]}, r"biases\[1\] must be finite"),
        ({"activation": "elu"}, "activation must be one of"),
        ({"loss": "hinge"}, "loss must be one of"),
        ({"rate": 0}, "rate must be above 0"),
        ({"steps": -1}, "steps must be at least 0"),
    ],
)
def test_fit_names_bad_input(change, message):
    good = {"X": XOR[0], "Y": XOR[1], "weights": [[[1, 1]], [[1]]], "biases": [[0], [0]]}
    with pytest.raises(ValueError, match=message):
        mlp.fit(**good | change)


@pytest.mark.parametrize(
    "change",
    [
        {"hidden": 3},
        {"hidden": [3, 0]},
        {"seed": -1},
        {"batch_size": 0},
        {"epochs": 1.5},
        {"rate": math.nan},
    ],
)
def test_train_names_bad_input(change):
    with pytest.raises(ValueError, match=f"{next(iter(change))} must"):
        mlp.train(*XOR, **{"hidden": [2]} | change)


def test_a_bad_query_is_refused():
    model = mlp.fit(*XOR, [[[1e10, 1e10]]], [[0]], steps=0)
    with pytest.raises(ValueError, match="query must have shape"):
        model.predictions([[1]])
    with pytest.raises(ValueError, match="overflows"):
        model.predictions([[1e300, 0]])


def test_a_fit_repeats_on_any_number_of_threads(monkeypatch):
    monkeypatch.setattr(threads, "BLOCK_WORK", 1)
    X, answers = np.random.default_rng(0).normal(size=(900, 3)), []
    for count in (1, 3):
        monkeypatch.setattr(threads, "count", lambda count=count: count)
        answers.append(mlp.train(X, X[:, :2] ** 2, [5], epochs=2, batch_size=700).predictions(X))
    assert np.array_equal(*answers)
