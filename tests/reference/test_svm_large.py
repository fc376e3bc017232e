"""What only a large fit does, forced on small data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mlcanon.conformance import judge
from mlcanon.reference import ConvergenceWarning, kernel, svm
from mlcanon.reference._core import memory
from mlcanon.reference._shared.kernel import pairwise as _rows
from mlcanon.reference.svm import _interior, _parts, _smo, _solver
from mlcanon.reference.svm._dual import Dual, measure

pytestmark = pytest.mark.filterwarnings("error")


def noisy(n, d=3):
    rng = np.random.default_rng(0)
    X = np.round(256 * rng.standard_normal((n, d))) / 256
    return X, np.where(X[:, 0] + rng.standard_normal(n) > 0.3, 1.0, -1.0)


def assert_conforms(X, y, C=1.0, kind="linear", weights=None, **settings):
    inputs = {"X": X, "y": y, "C": C, "kernel": kind, "gamma": 0.5, "coef0": 1.0, "degree": 3}
    inputs["sample_weight"] = np.ones(len(X)) if weights is None else weights
    model = svm.fit(**inputs, **settings)
    answer = {"alpha": model.alpha, "b": model.b, "decision": model.decision(X)}
    assert judge("svm.fit", inputs, answer).verdict == "pass"


@pytest.fixture
def guesses(monkeypatch):
    """The interior-point method comes first. Lists what it guessed."""
    made, guess = [], _interior.Interior.guess
    monkeypatch.setattr(
        _interior.Interior, "guess", lambda one: made.append(guess(one)) or made[-1]
    )
    monkeypatch.setattr(_solver, "ALWAYS_EXACT", 0)
    monkeypatch.setattr(_solver.Solver, "_patience", lambda _: 0)
    return made


def problems():
    X, y = noisy(30)
    return {
        "plain": (X, y, 1.0, None),
        "weights": (X, y, 1.0, 10.0 ** np.linspace(-9, 2, 30)),
        "large C": (X, y, 1e4, None),
        "every row on a bound": (X[:26], np.resize([1.0, -1.0], 26), 1e-3, None),
        "separable": (X, np.sign(X[:, 0] + X[:, 1]), 1e4, None),
        "mixed scales": (X * [1e-3, 1, 1e3], y, 1.0, None),
        "equal columns": (X[:, [0, 0, 1]].copy(), y, 10.0, None),
        "w = 0": (np.r_[X[:20], X[:10]], np.repeat([1.0, -1.0], [20, 10]), 1.0, None),
    }


@pytest.mark.parametrize("name", problems())
def test_the_interior_guess_is_feasible_and_nearly_optimal(name):
    X, y, C, weights = problems()[name]
    dual = Dual.of(_rows.LINEAR_FORM, X, y, C * (np.ones(len(X)) if weights is None else weights))
    interior = _interior.Interior(dual)
    assert len(list(interior.steps())) < 30
    beta = interior.guess()
    assert ((dual.lower <= beta) & (beta <= dual.upper)).all()
    assert abs(beta.sum()) < 1e-15 * np.abs(beta).sum()
    gram, best = kernel.linear(X, X), svm.fit(X, y, C, sample_weight=weights).alpha
    optimum = svm.dual_objective(gram, y, best)
    assert svm.dual_objective(gram, y, np.abs(beta)) == pytest.approx(optimum, rel=1e-6)
    if name == "plain":
        assert_array_equal(dual.free(beta), dual.free(y * best))
        assert measure(dual, beta, dual.rule(beta)).error < 1e-6


@pytest.mark.parametrize("name", problems())
def test_a_fit_from_the_interior_guess_conforms(name, guesses):
    X, y, C, weights = problems()[name]
    assert_conforms(X, y, C, weights=weights)
    assert len(guesses) == 1


@pytest.mark.parametrize("name", problems())
@pytest.mark.parametrize("spoilt", [0.1, 10])
def test_any_course_of_the_interior_method_leads_to_the_same_optimum(name, spoilt, monkeypatch):
    random = np.random.default_rng(0)

    def wander(interior):
        for state in interior._gaps, interior._prices:
            state *= 1 + spoilt * random.standard_normal(state.shape)
        interior._prices *= 1e-4
        return True

    monkeypatch.setattr(_interior.Interior, "_step", wander)
    monkeypatch.setattr(_solver.Solver, "_patience", lambda _: 0)
    X, y, C, weights = problems()[name]
    assert_conforms(X, y, C, weights=weights)


def test_smo_goes_on_from_a_vague_guess(guesses, monkeypatch):
    monkeypatch.setattr(_interior, "MAX_STEPS", 2)
    assert_conforms(*noisy(30))
    assert len(guesses) == 1


@pytest.mark.parametrize("C", [1e-320, 1e300])
def test_a_tall_fit_at_the_ends_of_float64(C):
    # Either every row is at its bound, or the margin is the hard one between ±1e10.
    y = np.resize([1.0, -1.0], 400)
    x = 1e10 * y * (1 + np.arange(400) // 2)
    model = svm.fit(x[:, None], y, C)
    assert_allclose(model.w, C * np.abs(x).sum() if C < 1 else 1e-10, rtol=1e-12)


def test_interior_steps_count_against_the_limit(guesses):
    with pytest.warns(ConvergenceWarning, match="max_iterations=6"):
        assert svm.fit(*noisy(30), max_iterations=6).iterations == 6
    assert len(guesses) == 1


def test_a_tall_linear_fit_takes_fewer_steps_than_it_has_support_vectors():
    X, y = noisy(3000, 5)
    model = svm.fit(X, y, 100, tolerance=1e-3)
    assert model.iterations < 400 < np.count_nonzero(model.alpha) / 2
    assert model.kkt_violation < 1e-13


def test_a_repeated_column_in_raw_units_costs_a_tall_fit_no_more_steps():
    # Two copies of a column have the kernel of that column times √2.
    X, y = noisy(1500)
    X = 1e6 * X
    twice, once = svm.fit(np.c_[X, X[:, 0]], y), svm.fit(X * [2**0.5, 1, 1], y)
    assert_allclose(twice.decision(np.c_[X, X[:, 0]]), once.decision(X * [2**0.5, 1, 1]), atol=1e-9)
    assert twice.iterations < 100


@pytest.mark.parametrize("fill", [1e9, -1e20])
def test_a_fill_value_costs_a_tall_fit_no_more_steps(fill):
    # Its row holds the column's slope near 0, and so is fitted at no cost to the other rows.
    X, y = noisy(1500)
    X[0, 0], y = fill, y + X[:, 1] ** 3
    filled, without = svm.fit_regression(X, y), svm.fit_regression(X[1:, 1:], y[1:])
    assert_allclose(filled.w, [0, *without.w], atol=1e-7)
    assert filled.iterations < 100


@pytest.mark.parametrize("n", [5, 128, 300])
def test_a_symmetric_matrix_has_the_bits_of_the_general_one(n):
    X, out = noisy(n, 11)[0], np.empty((n, n))
    _rows.gram(_rows.rbf_form(0.1), X, out)
    assert_array_equal(out, kernel.rbf(X, X, 0.1))


@pytest.mark.parametrize("wide", [3, 4])
def test_all_rows_make_one_part_where_a_value_is_dear(wide, monkeypatch):
    monkeypatch.setattr(_parts, "WIDE", wide)
    X, y = noisy(1000)
    dual, beta = Dual.of(_rows.rbf_form(1), X, y, np.ones(1000)), y * (np.arange(1000) < 100)
    rows = _parts.Room(1000, 0).choose(_parts.Part(dual, beta, y, np.arange(1000)))
    assert (rows.size == 1000) == (wide == 3)


@pytest.mark.parametrize(
    "form", [_rows.LINEAR_FORM, _rows.polynomial_form(0.3, 1, 3), _rows.rbf_form(0.3)]
)
def test_the_diagonal_has_the_bits_of_the_matrix(form):
    X = np.random.default_rng(0).standard_normal((21, 19))
    assert_array_equal(_rows.diagonal(form, X), _rows.matrix(form, X, X).diagonal())


def test_an_expansion_in_several_blocks_of_terms_and_queries():
    X, y = noisy(2 * _rows.DEPTH + 3)
    Z, _ = noisy(2 * _rows.QUERIES + 5)
    assert_allclose(
        _rows.expansion(_rows.rbf_form(0.5), X, y, Z), y @ kernel.rbf(X, Z, 0.5), atol=1e-14
    )


def test_the_cache_takes_half_of_the_available_memory_at_most(monkeypatch):
    monkeypatch.setattr(memory, "available", lambda: 64e6)
    assert _parts.Room(100_000, 2**60).capacity == 2000


@pytest.mark.parametrize("start", ["from SMO's rows", "row by row"])
def test_a_factor_that_outgrows_memory_is_refused(start, monkeypatch):
    monkeypatch.setattr(memory, "SMALL", 0)
    monkeypatch.setattr(memory, "available", lambda: 8 * 20 * 20)
    if start == "row by row":
        monkeypatch.setattr(_smo, "descend", lambda *_: iter(()))
    with pytest.raises(MemoryError, match=r"svm.fit needs .* factor of \d\d rows on the margin"):
        svm.fit(*noisy(40), 100, "rbf", 5)
