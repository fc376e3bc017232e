"""The penalised solver's paths for large data and for tiny penalties."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, sparse

from mlcanon.reference import glm, linear, logistic
from mlcanon.reference._core import threads
from mlcanon.reference._shared.linear.compensated import paired
from mlcanon.reference._shared.penalised import guess, inverses
from mlcanon.reference.logistic import _fit
from support.planes import FITS, plane, table, targets, violation

pytestmark = pytest.mark.filterwarnings("error")
SMOOTH = ["glm.fit", "logistic.fit_multinomial", "svm.fit_squared_hinge"]
LASSO = "linear.fit_elastic_net lasso"


@pytest.mark.parametrize("scales", [1, 1e4])
def test_a_wide_lasso_with_a_tiny_penalty_is_the_linear_programme(scales):
    """As l1 falls to 0, the lasso tends to the exact fit of least ‖coef‖₁."""
    X = table(40, 600, scales)
    y, ones = targets(LASSO, X), np.ones((40, 1))
    least = optimize.linprog(np.r_[0, 0, np.ones(1200)], A_eq=np.c_[ones, -ones, X, -X], b_eq=y)
    model = linear.fit_elastic_net(X, y, 1e-7, max_iterations=20)
    assert np.abs(model.coef).sum() == pytest.approx(least.fun, rel=1e-6)
    assert np.count_nonzero(model.coef) == 39
    assert_allclose(model.predictions(X), y, atol=1e-6)


def test_a_wide_softmax_with_tiny_penalties_meets_its_conditions():
    X = table(30, 400, 1e4)
    y = targets("multinomial", X).astype(int)
    model = logistic.fit_multinomial(X, y, 1e-3, 1e-2, max_iterations=60)
    pulls = (np.eye(3)[y] - model.probabilities(X)).T @ X - 1e-3 * model.coef
    assert np.abs(pulls).max() < 1e-2 + 1e-8
    assert_allclose(pulls[model.coef != 0], 1e-2 * np.sign(model.coef[model.coef != 0]), atol=1e-8)


@pytest.mark.parametrize("name", SMOOTH)
@pytest.mark.parametrize("trouble", ["none", "correlated", "unsampled", "twins"])
def test_a_guess_is_confirmed_or_else_mended(name, trouble):
    X = table(70_001, 5, scales=1e3)
    if trouble == "correlated":
        X += 30 * X[:, :1]
    elif trouble == "unsampled":  # a category that no sample holds
        X[:, -1] = np.isin(np.arange(len(X)), [1, 2, 4, 8, 16])
    elif trouble == "twins":
        X[:, -2] = X[:, -1] = 1e6 * X[:, -1]
    y = targets(name, X)
    assert violation(name, X, y, FITS[name](X, y)) < 1e-11


@pytest.mark.parametrize("name", [*SMOOTH, "logistic.fit"])
@pytest.mark.parametrize("size", [0.1, 3, -100, 1e4, 1e100, np.nan])
def test_any_guess_at_all_leads_to_the_optimum(name, size, monkeypatch):
    def astray(theta):
        drawn = size * np.random.default_rng(0).normal(size=theta.shape)
        return drawn - drawn.mean(axis=0) * (theta.size > 21)  # no step shifts all the classes

    monkeypatch.setattr(
        guess._Guess, "improve", lambda _, theta, goal: guess._paired(astray(theta))
    )
    monkeypatch.setattr(_fit, "guess", lambda _, theta, *rest: (paired(astray(theta[0])), 1, None))
    X = table(2001, 20)
    y = targets(name, X)
    assert violation(name, X, y, FITS[name](X, y)) < 1e-11


def test_many_classes_hold_no_square_each(monkeypatch):
    monkeypatch.setattr(inverses, "_HELD", 0)
    X, y = table(240, 200, scales=10) + table(240, 1), np.arange(240) % 30
    logistic.fit_multinomial(X[:60], y[:60] % 3)
    tracemalloc.start()
    model = logistic.fit_multinomial(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30 * 200**2 * 8 / 2
    assert_allclose((np.eye(30)[y] - model.probabilities(X)).T @ X, model.coef, atol=1e-9)


@pytest.mark.parametrize("name", [*SMOOTH[1:], "logistic.fit", "logistic.fit lasso"])
@pytest.mark.parametrize("fill", [1e9, 1e12, 1e15, 1e20, 9.97e36])
@pytest.mark.parametrize("n", [60, 500])
def test_a_fill_value_far_on_its_own_side_changes_nothing_or_is_refused(name, fill, n):
    X = table(n, 4)
    y = targets(name, X)
    far = np.vstack([X, np.c_[[fill, fill], X[:2, 1:]]])
    try:
        model = FITS[name](far, np.r_[y, y.max(), y.max()])
    except ValueError as error:
        if fill < 1e12 or "fill value" not in str(error):
            raise
    else:
        assert_allclose(plane(model)[0], plane(FITS[name](X, y))[0], atol=1e-7)


@pytest.mark.parametrize("value", [0, 1])
def test_a_wide_sparse_table_in_which_nothing_varies_gives_the_mean(value):
    model = linear.fit(sparse.csr_array(np.full((300, 400), value)), range(300), shortest="raw")
    assert (model.intercept, model.coef.any()) == (149.5, False)


def test_many_rows_with_exposures_give_each_group_its_rate():
    random, groups = np.random.default_rng(0), np.arange(70_001) % 4
    exposure = random.uniform(0.1, 9, len(groups))
    y = random.poisson(exposure * 3.0**groups)
    model = glm.fit(np.eye(4)[groups, 1:], y, exposure=exposure)
    rates = np.bincount(groups, y) / np.bincount(groups, exposure)
    assert_allclose(model.predictions(np.eye(4)[:, 1:]), rates, rtol=1e-9)


@pytest.mark.parametrize("name", ["glm.fit", "logistic.fit_multinomial", LASSO])
def test_a_tall_fit_makes_no_copy_of_X_and_is_the_same_on_any_threads(name):
    X = table(100_001, 50)
    y = targets(name, X)
    with threads.limited(1):
        alone = FITS[name](X, y)
    tracemalloc.start()
    model = FITS[name](X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.8 * X.nbytes
    assert plane(model)[0].tolist() == plane(alone)[0].tolist()


@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("unit", [1, 2.0**900])
def test_a_column_that_plain_sums_would_misjudge_is_let_in(form, unit):
    """The columns are orthogonal, so each is shrunk by itself. One pulls 1 + 2⁻³⁰ times l1."""
    n, d = 4096, 40
    X = np.where(np.arange(n)[:, None] // 100 == np.arange(d), (-1.0) ** np.arange(n)[:, None], 0)
    X = np.kron(X, np.ones((5, 1)))
    y = X[:, :3] @ [2, 1 + 2.0**-30, 1 - 2.0**-30] + 2.0**20 * np.tile([1, -1, 0, 0, 0], n)
    model = linear.fit_elastic_net(form(X * unit), y, 500 * unit)
    assert_allclose(model.coef * unit, np.r_[1, 2.0**-30, np.zeros(d - 2)], rtol=1e-6)


def test_compressed_columns_are_refused_in_the_terms_of_X():
    X = sparse.csc_array([[1, 0], [0, 2], [np.inf, 0]])
    with pytest.raises(ValueError, match=r"X must be finite, but X\[2, 0\] is inf"):
        linear.fit_elastic_net(X, [0, 1, 2], 1)
