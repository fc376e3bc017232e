"""What only a large fit does, forced on small data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mlcanon.conformance import judge
from mlcanon.reference import ConvergenceWarning, kernel, svm
from mlcanon.reference._core import memory
from mlcanon.reference._shared.kernel import pairwise as _rows
from mlcanon.reference.svm import _cache, _interior, _smo, _solver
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
    """SMO gives way to the interior-point method after three steps. Lists what that guessed."""
    made, guess = [], _interior.Interior.guess
    monkeypatch.setattr(
        _interior.Interior, "guess", lambda one: made.append(guess(one)) or made[-1]
    )
    monkeypatch.setattr(_solver, "ALWAYS_EXACT", 0)
    monkeypatch.setattr(_solver.Solver, "_patience", lambda _: 0)
    monkeypatch.setattr(_smo, "ROUND_WORK", 200)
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
    assert guesses[0] is not None


def test_smo_goes_on_where_there_is_no_guess(guesses, monkeypatch):
    monkeypatch.setattr(_interior, "MAX_STEPS", 2)
    assert_conforms(*noisy(30))
    assert guesses == [None]


@pytest.mark.parametrize("C", [1e-320, 1e300])
def test_the_interior_method_gives_up_quietly_at_the_ends_of_float64(C):
    X, y = noisy(30)
    with np.errstate(all="ignore"):
        interior = _interior.Interior(Dual.of(_rows.LINEAR_FORM, 1e10 * X, y, np.full(30, C)))
        list(interior.steps())
        assert interior.guess() is None


def test_interior_steps_count_against_the_limit(guesses):
    with pytest.warns(ConvergenceWarning, match="max_iterations=6"):
        assert svm.fit(*noisy(30), max_iterations=6).iterations == 6
    assert guesses == [None]


def test_a_tall_linear_fit_takes_fewer_steps_than_it_has_support_vectors():
    X, y = noisy(3000, 5)
    model = svm.fit(X, y, 100, tolerance=1e-3)
    assert model.iterations < 400 < np.count_nonzero(model.alpha) / 2
    assert model.kkt_violation < 1e-13


def test_a_slot_opens_when_an_evicted_row_is_missed(monkeypatch):
    monkeypatch.setattr(_cache, "SLOTS_PER_FEATURE", 1)
    X, _ = noisy(8, 2)
    cache, opened = _cache.empty(_rows.LINEAR_FORM, X, _cache.allocate(8, 8 * 8 * 4)), []
    for i in 0, 1, 2, 3, 0, 0, 1, 2:
        assert_array_equal(_cache.fetch(cache, i), X @ X[i])
        opened.append(cache.opened[0])
    assert opened == [2, 2, 2, 2, 3, 3, 4, 4]
    assert sorted(cache.owner) == [0, 1, 2, 3]


@pytest.mark.parametrize("n", [5, 128, 150])
def test_a_completed_cache_has_the_bits_of_single_rows(n):
    X, _ = noisy(n, 11)
    cache = _cache.empty(_rows.rbf_form(0.1), X, _cache.allocate(n, 1 << 20))
    _cache.fetch(cache, 3)
    _cache.complete(cache)
    assert_array_equal([_cache.fetch(cache, i) for i in range(n)], kernel.rbf(X, X, 0.1))


@pytest.mark.parametrize("kind", ["linear", "polynomial", "rbf"])
@pytest.mark.parametrize("whole", [False, True])
def test_smo_alone_conforms_with_a_growing_or_a_completed_cache(kind, whole, monkeypatch):
    completed, complete = [], _cache.complete
    monkeypatch.setattr(_cache, "complete", lambda cache: completed.append(complete(cache)))
    monkeypatch.setattr(_cache, "WIDE", 3 if whole else 4)
    monkeypatch.setattr(_cache, "SLOTS_PER_FEATURE", 1)
    monkeypatch.setattr(_smo, "ROUND_WORK", 200)
    monkeypatch.setattr(_smo, "SHRINK_FROM", 4)
    monkeypatch.setattr(_solver.Solver, "_crawls", lambda *_: False)
    monkeypatch.setattr(_solver.Solver, "_finish", lambda _, solution: solution)
    assert_conforms(*noisy(24), 0.5, kind)
    assert bool(completed) == whole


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
    monkeypatch.setattr(memory, "available", lambda: 8e6)
    assert _cache.allocate(100_000, 2**60).nbytes == 4e6


@pytest.mark.parametrize("start", ["from SMO's rows", "row by row"])
def test_a_factor_that_outgrows_memory_is_refused(start, monkeypatch):
    monkeypatch.setattr(memory, "SMALL", 0)
    monkeypatch.setattr(memory, "available", lambda: 8 * 20 * 20)
    if start == "row by row":
        monkeypatch.setattr(_smo, "rounds", lambda *_: iter(()))
    with pytest.raises(MemoryError, match=r"svm.fit needs .* factor of \d\d rows on the margin"):
        svm.fit(*noisy(40), 100, "rbf", 5)
