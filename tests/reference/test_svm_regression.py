"""Support vector regression: optima derived by hand, each solver's route, and hard targets."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mlcanon.conformance import judge
from mlcanon.reference import ConvergenceWarning, svm
from mlcanon.reference.svm import _interior, _parts, _smo, _solver

pytestmark = pytest.mark.filterwarnings("error")
KERNELS = ["linear", "polynomial", "rbf"]


def noisy(n, d=2):
    rng = np.random.default_rng(0)
    X = np.round(256 * rng.standard_normal((n, d))) / 256
    return X, np.round(256 * (np.sin(2 * X[:, 0]) + X[:, 1] + rng.standard_normal(n) / 4)) / 256


def assert_conforms(X, y, C, epsilon, kernel):
    inputs = {"X": X, "y": y, "C": C, "epsilon": epsilon, "kernel": kernel}
    inputs |= {"gamma": 0.5, "coef0": 1.0, "degree": 3, "sample_weight": np.arange(len(y)) % 4}
    model = svm.fit_regression(**inputs)
    answer = {"alpha": model.alpha, "b": model.b, "predictions": model.predictions(X)}
    assert judge("svm.fit_regression", inputs, answer).verdict == "pass"


@pytest.mark.parametrize(
    ("C", "epsilon", "w", "b"),
    [
        (10, 0, 2, 0),  # through both points
        (10, 0.5, 1, 0.5),  # the flattest line in the tube
        (0.25, 0.5, 0.25, 0.875),  # w = C, and b is anywhere from 0.5 to 1.25
        (10, 1.5, 0, 1),  # the tube holds both points
    ],
)
def test_two_points(C, epsilon, w, b):
    model = svm.fit_regression([[0], [1]], [0, 2], C, epsilon)
    assert (model.w.tolist(), model.b, model.alpha.tolist()) == ([w], b, [-w, w])


def test_the_default_gamma_counts_weights_as_copies():
    X, y, counts = np.c_[:4], np.array([0, 1, 1, 3]), [1, 1, 1, 9]
    weighed = svm.fit_regression(X, y, kernel="rbf", sample_weight=counts)
    copied = svm.fit_regression(X.repeat(counts, axis=0), y.repeat(counts), kernel="rbf")
    assert weighed.predictions([[2]]) == pytest.approx(1.10, abs=0.005)
    assert_allclose(weighed.predictions(X), copied.predictions(X), rtol=1e-12)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("epsilon", [0, 0.25])
@pytest.mark.parametrize("route", ["SMO", "pivots"])
def test_each_method_conforms_alone(route, epsilon, kernel, monkeypatch):
    monkeypatch.setattr(_parts, "BREADTH", 0)
    monkeypatch.setattr(_parts, "NEWCOMERS", 4)
    monkeypatch.setattr(_smo, "SHRINK_FROM", 4)
    if route == "SMO":
        monkeypatch.setattr(_solver.Solver, "_crawls", lambda *_: False)
        monkeypatch.setattr(_solver.Solver, "_finish", lambda _, solution: solution)
    else:
        monkeypatch.setattr(_smo, "descend", lambda *_: iter(()))
    assert_conforms(*noisy(20), 0.5 if route == "SMO" else 50, epsilon, kernel)


@pytest.mark.parametrize("epsilon", [0, 0.25])
def test_a_fit_from_the_interior_guess_conforms(epsilon, monkeypatch):
    made, guess = [], _interior.Interior.guess
    monkeypatch.setattr(
        _interior.Interior, "guess", lambda one: made.append(guess(one)) or made[-1]
    )
    monkeypatch.setattr(_solver, "ALWAYS_EXACT", 0)
    monkeypatch.setattr(_solver.Solver, "_patience", lambda _: 0)
    assert_conforms(*noisy(24), 10, epsilon, "linear")
    assert len(made) == 1


def test_a_tall_linear_fit_takes_fewer_steps_than_it_has_support_vectors():
    model = svm.fit_regression(*noisy(3000, 5), 100)
    assert model.iterations < 500 < np.count_nonzero(model.alpha) / 2


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(("unit", "offset"), [(2.0**-600, 0), (2.0**600, 0), (1, 2.0**40)])
def test_the_units_and_the_origin_of_y_change_no_bit(unit, offset, kernel):
    X, y = noisy(40)
    plain = svm.fit_regression(X, y, 2, 0.125, kernel)
    moved = svm.fit_regression(X, unit * y + offset, 2 * unit, 0.125 * unit, kernel)
    assert_array_equal(moved.alpha, unit * plain.alpha)
    assert_allclose(moved.predictions(X), unit * plain.predictions(X) + offset, rtol=1e-14)


@pytest.mark.parametrize(("kernel", "n"), [("linear", 40), ("linear", 1000), ("rbf", 40)])
def test_it_does_not_matter_how_far_outside_the_tube_a_row_is(kernel, n):
    X, y = noisy(n)
    near, far = (np.append([size, -size], y[2:]) for size in (100, 1e20))
    assert_allclose(
        svm.fit_regression(X, far, kernel=kernel).predictions(X),
        svm.fit_regression(X, near, kernel=kernel).predictions(X),
        atol=1e-12,
    )


def test_targets_that_are_mostly_rounding_raise_no_warning():
    X, y = noisy(60)
    assert svm.fit_regression(X, y * (y > 1) + 1e-17 * X[:, 0], 1, 0, "rbf").converged


@pytest.mark.parametrize("rows", [1, 5])
def test_a_constant_target(rows):
    model = svm.fit_regression(noisy(rows)[0], [3] * rows, epsilon=0)
    assert (model.b, model.alpha.any(), model.kkt_violation) == (3, False, 0)


def test_a_fit_that_is_cut_short_says_so():
    with pytest.warns(ConvergenceWarning, match=r"fit_regression stopped .* max_iterations=3"):
        model = svm.fit_regression(*noisy(30), kernel="rbf", max_iterations=3)
    assert not model.converged
    assert model.kkt_violation > 1e-3
    with pytest.raises(AttributeError, match="linear kernel"):
        _ = model.w


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("X", [[0], [np.nan]]),
        ("y", [0, np.inf]),
        ("y", [0, 1, 2]),
        ("y", [-1.7e308, 1.7e308]),
        ("C", 0),
        ("epsilon", -0.1),
        ("epsilon", np.inf),
        ("kernel", "poly"),
        ("gamma", 0),
        ("sample_weight", [0, 0]),
        ("tolerance", 0),
    ],
)
def test_a_bad_argument_is_named(name, value):
    with pytest.raises(ValueError, match=rf"^{name}\b"):
        svm.fit_regression(**{"X": [[0], [1]], "y": [0, 1], name: value})
