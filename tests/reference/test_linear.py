"""Least squares in the reference: hand-derived values, published ones, and every branch."""

import pickle
import re
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq, fmpq_mat

from mlcanon.reference import ConvergenceWarning, linear
from mlcanon.reference._core import threads
from mlcanon.reference._numerics import lanes as _lanes
from mlcanon.reference._numerics import products
from mlcanon.reference._shared.linear import cholesky as _cholesky
from mlcanon.reference._shared.linear import qr as _qr
from mlcanon.reference._shared.linear.solve import System

EPS = np.finfo(float).eps
# The line 1 + 1.5x leaves the residuals 0.5, −1, 0.5, which are orthogonal to 1 and to x.
X3, Y3 = [[0], [1], [2]], [1.5, 1.5, 4.5]


def parameters(model):
    return np.append(model.intercept, model.coef)


def in_rationals(X, y, weights=None):
    def exact(rows):
        return fmpq_mat([[fmpq(*float(x).as_integer_ratio()) for x in row] for row in rows])

    A = exact(np.column_stack([np.ones(len(X)), X]))
    weighted = A.transpose() * exact(np.diag(np.ones(len(X)) if weights is None else weights))
    theta = (weighted * A).solve(weighted * exact(y[:, None]))
    return np.array([int(x.p) / int(x.q) for x in theta.entries()])


def test_the_formulas_by_hand():
    X, y, beta = [[1, 2], [3, -1]], [1, 4], [2, 1]  # the residuals are 3 and 1
    assert linear.predict(X, beta, 0.5).tolist() == [4.5, 5.5]
    assert linear.cost(X, y, beta) == 2.5
    assert linear.gradient(X, y, beta).tolist() == [3, 2.5]
    assert linear.descent_step(X, y, beta, 0.5).tolist() == [0.5, -0.25]
    assert linear.normal_equation(X, y).tolist() == [9 / 7, -1 / 7]


def test_terms_that_cancel_leave_the_exact_rest():
    assert linear.predict([[1e17, 1, -1e17]], [1, 1, 1], 0).tolist() == [1]
    assert linear.cost([[1 + 2**-30]], [1], [1 - 2**-30]) == 2.0**-121


@pytest.mark.parametrize("c", [-1.0, 1e-30, 0.0])
def test_the_uncompiled_fused_product_rounds_once(c):
    a, b = 1 + 2.0**-30, 1 - 2.0**-30
    assert _lanes.fused(a, b, c) == float(1 - Fraction(1, 2**60) + Fraction(c))


@pytest.mark.parametrize(
    ("X", "y", "right"),
    [
        (X3, Y3, [1, 1.5]),
        ([[1e7, 1], [1e7, -1], [-1e7, 1], [-1e7, -1]], [3, -1, 1, -3], [0, 1e-7, 2]),
        (1e4 + np.array(X3), [0, 1, 2], [-1e4, 1]),
        (1e15 + np.array(X3), Y3, [1 - 1.5e15, 1.5]),
        (X3, 1e15 + np.array(Y3), [1e15 + 1, 1.5]),
        (2.0**-700 * np.array(X3), Y3, [1, 1.5 * 2.0**700]),
        (2.0**700 * np.array(X3), 2.0**900 * np.array(Y3), [2.0**900, 1.5 * 2.0**200]),
        ([[7, 8]], [3], [3, 0, 0]),
        ([[0, 0, 5], [1, 1, 5], [2, 2, 5]], Y3, [1, 0.75, 0.75, 0]),
        ([[0, 0], [1, 2**40], [2, 2**41]], Y3, [1, 0.75, 0.75 / 2**40]),
    ],
)
def test_a_fit_by_hand(X, y, right):
    assert parameters(linear.fit(X, y)) == pytest.approx(right, rel=2 * EPS, abs=0)


def test_predictions_keep_the_digits_that_the_intercept_cancels():
    X = 2.0**48 + np.array([[0], [3], [6]])
    assert linear.fit(X, [0, 1, 2]).predictions(X + 1) == pytest.approx(
        [1 / 3, 4 / 3, 7 / 3], 1e-15
    )


@pytest.mark.parametrize("seed", range(20))
def test_an_ill_conditioned_fit_is_right_to_the_last_bits(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(30, 5))
    X[:, 4] = X[:, 0] - X[:, 1] + 10.0 ** -rng.integers(0, 11) * X[:, 4]
    X[:, 2] += 1e9
    X *= 10.0 ** rng.integers(-30, 30, 5)
    y, weights = rng.normal(size=30) + 1e6, 10.0 ** rng.uniform(-6, 6, 30) * (np.arange(30) > 3)
    found = parameters(linear.fit(X, y, weights))
    assert found == pytest.approx(in_rationals(X, y, weights), rel=2 * EPS, abs=0)


@pytest.mark.parametrize("n", [9, 10, 16, 41, 300])
@pytest.mark.parametrize("band", [None, 1, 2, 5], ids="band {}".format)
def test_blocks_and_threads_change_nothing(n, band, monkeypatch):
    if band is None:
        monkeypatch.setattr(_cholesky, "_CONTRACTION", 0)
    else:
        monkeypatch.setattr(products, "BAND", band)
        monkeypatch.setattr(products, "CHUNK_SIZE", 1)
    for name, value in {"_ROWS": 4, "_PANEL": 2, "_SHARE": 1}.items():
        monkeypatch.setattr(_qr, name, value)
    monkeypatch.setattr(threads, "BLOCK_WORK", 200)
    rng = np.random.default_rng(n)
    X, y, weights = rng.normal(size=(n, 3)) + 100, rng.normal(size=n), rng.uniform(0, 2, n)
    found = parameters(linear.fit(X, y, weights))
    assert found == pytest.approx(in_rationals(X, y, weights), rel=2 * EPS, abs=0)
    assert (System.of(X, y, weights).factor.rounding == 0) == (band is None)


@pytest.mark.parametrize("n", [5, 60])
def test_the_answer_is_as_exact_on_both_sides_of_choleskys_limit(n):
    rng, routes = np.random.default_rng(n), []
    for gap in np.logspace(-4, -8, 17):
        X, y = rng.normal(size=(n, 3)), rng.normal(size=n)
        X[:, 2] = X[:, 0] + gap * X[:, 2]
        routes.append(System.of(X, y, np.ones(n)).factor.rounding > 0)
        assert parameters(linear.fit(X, y)) == pytest.approx(in_rationals(X, y), rel=2 * EPS, abs=0)
    assert (routes[0], routes[-1]) == (True, False)


def test_a_column_whose_squares_underflow_is_left_to_qr():
    X, y, weights = np.array([[0], [0], [0.3]]), np.array([1, 1, 4.0]), np.array([1, 1, 1e-320])
    assert System.of(X, y, weights).factor.rounding == 0


def test_light_outliers_at_every_sampled_place_do_not_become_the_centre():
    """A light row spans the middle of each 255th of the running weight."""
    rng, light = np.random.default_rng(0), np.arange(3 * 255) % 3 == 1
    X, y = rng.normal(size=(len(light), 1)), rng.normal(size=len(light))
    X[light] = 2.0**40
    assert abs(System.of(X, y, np.where(light, 2.0**-30, 1)).design.centre[0]) < 1


@pytest.mark.parametrize("n", [60, 256, 1000])
def test_a_multiple_of_a_column_of_repeated_values_adds_no_rank(n):
    x, y = np.append(0, np.ones(n - 1)), np.arange(n) % 3
    for multiple in range(3, 40):
        model = linear.fit(np.column_stack([x, multiple * x]), y)
        assert model.rank == 1
        assert model.coef @ [1, multiple] == pytest.approx(y[1:].mean() - y[0], rel=1e-14)


@pytest.mark.parametrize(("n", "d", "rank"), [(6, 20, 5), (40, 8, 3), (5000, 12, 7)])
def test_deficient_rank_gives_the_shortest_minimiser_in_standard_units(n, d, rank):
    rng = np.random.default_rng(0)
    X = (rng.integers(-9, 9, (n, rank)) @ rng.integers(-9, 9, (rank, d))) * 2.0 ** np.arange(d)
    y = rng.normal(size=n)
    shortest = np.linalg.lstsq((X - X.mean(0)) / X.std(0), y - y.mean(), rcond=1e-10)[0]
    model = linear.fit(X, y)
    assert model.rank == rank
    assert model.coef * X.std(0) == pytest.approx(shortest, abs=1e-12)


def test_a_column_that_differs_only_by_its_rounding_is_dependent():
    celsius = np.random.default_rng(0).uniform(19, 21, 50)
    model = linear.fit(np.column_stack([celsius, celsius + 273.15]), 2 * celsius)
    assert (model.rank, model.coef.tolist()) == (1, pytest.approx([1, 1]))


def test_a_weight_counts_like_copies():
    copied = linear.fit([[0], [0], [0], [1], [2]], [1, 1, 1, 5, 2])
    for unit in (1, 2.0**-1060, 2.0**1020):
        weights = unit * np.array([3, 1, 1, 0])
        weighted = linear.fit([[0], [1], [2], [1e300]], [1, 5, 2, -1e300], weights)
        assert parameters(weighted) == pytest.approx(parameters(copied), rel=2 * EPS)


def test_a_light_row_settles_what_the_others_leave_open():
    X, y = [[0, 0], [1, 1], [2, 2], [0, 1]], [*Y3, 5]
    for light in (1e-24, 1e-40, 1e-300):
        assert linear.fit(X, y, [1, 1, 1, light]).coef == pytest.approx([-2.5, 4], rel=1e-14)


NIST_LIMITS = {"Norris": 14.1, "Pontius": 13.5, "NoInt1": 14.7, "NoInt2": 15, "Filip": 7.6}
NIST_LIMITS |= {"Longley": 14.6, "Wampler1": 15, "Wampler2": 13.2}
NIST_LIMITS |= {"Wampler3": 15, "Wampler4": 15, "Wampler5": 15}


@pytest.mark.parametrize(("name", "limit"), NIST_LIMITS.items())
def test_nist_certified_values(name, limit, published_data):
    """The limit is the digits that exact arithmetic gets from the data in float64."""
    lines = (published_data / "nist" / f"{name}.dat").read_text().splitlines()
    certified = [float(line.split()[1]) for line in lines[:60] if re.match(r"\s*B\d+\s", line)]
    table = np.loadtxt(lines[60:])
    y, X = table[:, 0], table[:, 1:]
    if name.startswith("NoInt"):
        found = linear.normal_equation(X, y)
    else:
        powers = np.hstack([X**k for k in range(1, len(certified))])
        found = parameters(linear.fit(X if X.shape[1] > 1 else powers, y))
    assert found == pytest.approx(certified, rel=10 ** (0.5 - limit), abs=0)


def test_the_prostate_data(published_data):
    """Hastie, Tibshirani and Friedman, 2nd edition, Tables 3.2 and 3.3."""
    table = np.loadtxt(published_data / "prostate.csv", str, delimiter=",", skiprows=1)
    X, y, train = table[:, 1:9].astype(float), table[:, 9].astype(float), table[:, 10] == "T"
    X = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
    model = linear.fit(X[train], y[train])
    printed = [2.46, 0.68, 0.26, -0.14, 0.21, 0.31, -0.29, -0.02, 0.27]
    assert parameters(model) == pytest.approx(printed, abs=5e-3)
    error = np.mean((model.predictions(X[~train]) - y[~train]) ** 2)
    assert error == pytest.approx(0.521, abs=5e-4)


def test_descent_takes_the_textbooks_steps(capsys):
    beta = np.zeros(2)
    for _ in range(20):
        beta = linear.descent_step(np.c_[np.ones(3), X3], Y3, beta, 0.25)
    with pytest.warns(ConvergenceWarning, match="after 20 steps"):
        model = linear.fit_descent(X3, Y3, rate=0.25, max_iterations=20, progress=True)
    assert (model.converged, model.iterations) == (False, 20)
    assert parameters(model) == pytest.approx(beta, rel=1e-14)
    assert "linear.fit_descent: 20/20" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("X", "y", "weights", "right"),
    [
        (X3, Y3, None, [1, 1.5]),
        (X3, Y3, [2, 0, 5], [1.5, 1.5]),
        (X3, [4, 4, 4], None, [4, 0]),
        (X3, [0, 0, 0], None, [0, 0]),
        (np.hstack([X3, X3]), Y3, None, [1, 0.75, 0.75]),
    ],
)
def test_descent_reaches_a_minimiser(X, y, weights, right):
    model = linear.fit_descent(X, y, weights)
    assert model.converged
    assert parameters(model) == pytest.approx(right, abs=1e-8)


def test_descent_says_when_it_diverges():
    X, y = [[-2], [2]], [0, 4]  # [1, X]ᵀ[1, X]/n has the eigenvalues 1 and 4
    assert linear.fit_descent(X, y, rate=0.499).converged
    with pytest.raises(ValueError, match=r"diverges at rate=0.501.*2/λmax = 0.5\."):
        linear.fit_descent(X, y, rate=0.501)


def test_descent_is_not_taken_in_by_an_offset():
    with pytest.warns(ConvergenceWarning, match="standardise X"):
        linear.fit_descent(1e12 + np.array(X3), Y3, max_iterations=1000)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: linear.fit([[0], [np.nan]], [0, 1]), r"X\[1, 0\] is nan"),
        (lambda: linear.fit([[0], [np.inf]], [0, 1], [1, 0]), r"X\[1, 0\] is inf"),
        (lambda: linear.fit(X3, [0, 1]), "y must have shape"),
        (lambda: linear.fit([0, 1, 2], Y3), "X must be 2-dimensional"),
        (lambda: linear.fit(X3, Y3, [0, 0, 0]), "all zero"),
        (lambda: linear.fit(X3, Y3).predictions([[1, 2]]), "query must have shape"),
        (lambda: linear.fit(X3, [1, 1, 1]).predictions([[0], [np.inf]]), r"query\[1, 0\] is inf"),
        (lambda: linear.fit(X3, Y3).predictions([[1.5e308]]), "a prediction overflows"),
        (lambda: linear.fit([[0], [1e-200]], [0, 1e200]), "a coefficient overflows"),
        (lambda: linear.fit([[-1e308], [1e308]], [0, 1]), "range of X overflows"),
        (lambda: linear.fit_descent(1e200 * np.array(X3), Y3), "no rate"),
        (lambda: linear.normal_equation([[1, 2], [2, 4], [3, 6]], Y3), "have rank 1"),
        (lambda: linear.normal_equation([[1, 2]], [1]), "have rank 1"),
        (lambda: linear.normal_equation([[0], [0]], [1, 2]), "have rank 0"),
        (lambda: linear.predict([[1e200]], [1e200], 0), "overflows"),
        (lambda: linear.cost([[1e200]], [0], [1]), "the cost overflows"),
        (lambda: linear.gradient(X3, Y3, [1, 2]), "beta must have shape"),
        (lambda: linear.descent_step(X3, Y3, [1], 0), "rate must be above 0"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()


def test_a_model_is_frozen_and_leaves_its_inputs_alone():
    given = np.array(X3, float), np.array(Y3), np.array([1.0, 1, 1])
    model = pickle.loads(pickle.dumps(linear.fit(*given)))
    assert [array.tolist() for array in given] == [X3, Y3, [1, 1, 1]]
    assert not model.coef.flags.writeable
    assert model.predictions([[4]]).tolist() == [7]
