"""Linear models on scipy's sparse matrices: the dense answer, in the sparse form's memory."""

import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from mlcanon.reference import ConvergenceWarning, linear, logistic
from mlcanon.reference._shared.penalised import hessian, inverses
from support.planes import FITS, plane, table, targets, violation

pytestmark = pytest.mark.filterwarnings("error")
every_fit = pytest.mark.parametrize("name", FITS)


def answer(model, query):
    method = next(
        one for one in ("probabilities", "decision", "predictions") if hasattr(model, one)
    )
    return getattr(model, method)(query)


def assert_same(got, expected, X):
    """Coefficients are compared by what they add to a score."""
    reach = np.abs(X).max(axis=0)
    assert_allclose(plane(got)[0] * reach, plane(expected)[0] * reach, rtol=1e-7, atol=1e-8)
    assert_allclose(answer(got, sparse.csr_array(X)), answer(expected, X), rtol=1e-7, atol=1e-8)


def untidy(X):
    """Each entry is stored as two halves, and the column indices fall."""
    rows = sparse.csr_array(X[:, ::-1])
    stored = np.repeat(rows.data / 2, 2), np.repeat(X.shape[1] - 1 - rows.indices, 2)
    return sparse.csr_matrix((*stored, 2 * rows.indptr), X.shape)


FORMS = [sparse.csr_array, sparse.csc_matrix, untidy, lambda X: untidy(X).tocoo(), sparse.lil_array]


@every_fit
def test_every_form_gives_the_dense_answer_and_stays_as_it_was(name):
    X = table(60, 6, scales=1e5, density=0.4)
    X[1:, 0] += 1000  # a column that is centred, although it has a zero
    X[0, 0], X[:, 4] = 0, 0
    y, weights = targets(name, X), np.arange(1, 61) % 4
    for at, form in enumerate(FORMS):
        given, options = form(X), {"sample_weight": weights, "fit_intercept": at % 2}
        before = [pickle.dumps(vars(given).get(part)) for part in ("data", "indices", "indptr")]
        model, dense = FITS[name](given, y, **options), FITS[name](X, y, **options)
        assert_same(model, dense, X)
        assert_allclose(answer(dense, given), answer(dense, X), rtol=1e-13)
        assert before == [
            pickle.dumps(vars(given).get(one)) for one in ("data", "indices", "indptr")
        ]


@every_fit
@pytest.mark.parametrize(("n", "d", "side"), [(200, 20, 0), (15, 150, 1024)])
def test_scales_from_1_to_100_000_under_each_kind_of_solve(name, n, d, side, monkeypatch):
    X = table(n, d, scales=1e5, density=0.2)
    y, expected = targets(name, X), FITS[name](X, targets(name, X))
    monkeypatch.setattr(inverses, "SIDES", (side, side))
    assert_same(FITS[name](sparse.csr_array(X), y), expected, X)


@pytest.mark.parametrize("side", [0, 1024])
@pytest.mark.parametrize("ones", [0, 1])
def test_dependent_columns_share_as_they_do_in_a_dense_fit(side, ones, monkeypatch):
    random = np.random.default_rng(0)
    X = np.c_[np.eye(5)[random.integers(5, size=80)], 1e3 * np.eye(7)[random.integers(7, size=80)]]
    y, weights = random.normal(size=80), random.uniform(0.1, 2, 80)
    monkeypatch.setattr(inverses, "SIDES", (side, side))
    model, dense = (
        linear.fit(sparse.csr_array(X), y, weights, ones),
        linear.fit(X, y, weights, ones),
    )
    assert_same(model, dense, X)
    assert (model.rank, dense.rank) == (11 - ones if side else -1, 11 - ones)


@pytest.mark.parametrize("side", [0, 1024])
def test_the_rounding_of_float32_shares_is_no_signal(side, monkeypatch):
    random = np.random.default_rng(0)
    X = random.dirichlet(np.ones(4), 400).astype(np.float32)
    y = 5 * X[:, 0] + random.normal(size=400)
    monkeypatch.setattr(inverses, "SIDES", (side, side))
    assert_allclose(linear.fit(sparse.csr_array(X), y).coef, linear.fit(X, y).coef, atol=1e-4)


@pytest.mark.parametrize("ones", [0, 1])
@pytest.mark.parametrize("shape", [(40, 6), (8, 30)])
def test_leave_one_out_is_the_dense_one(shape, ones):
    X = table(*shape, scales=1e3, density=0.4)
    X[:, -1] = 1e3 * (np.arange(len(X)) == 2)  # a leverage near 1
    y, weights, given = targets("linear", X), np.arange(len(X)) % 3, sparse.csr_array(X)
    model = linear.fit_ridge(given, y, 0.01, weights, ones, leave_one_out=True)
    expected = linear.fit_ridge(X, y, 0.01, weights, ones, leave_one_out=True).leave_one_out
    assert_allclose(model.leave_one_out, expected, rtol=1e-9, atol=1e-11)


@every_fit
def test_a_matrix_whose_dense_form_would_take_gigabytes(name):
    random, n, d = np.random.default_rng(0), 12_000, 30_000
    places = np.arange(n).repeat(3), random.integers(1500, size=3 * n) * 20
    X = sparse.csr_array((random.normal(size=3 * n), places), (n, d))
    y = targets(name, X[:, ::20])
    FITS[name](X[:50, :400], y[:50] if "linear" in name else targets(name, table(50, 3)))
    tracemalloc.start()
    model = FITS[name](X, y)
    answer(model, X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * n * d / 25
    assert violation(name, X, y, model) < 1e-9


def test_conjugate_gradients_that_fail_give_way_to_a_factor_or_warn(monkeypatch):
    X = table(60, 8) + 1e4 * table(60, 1)
    y = targets("linear", X)
    monkeypatch.setattr(hessian, "_MOST_STEPS", 1)
    monkeypatch.setattr(inverses, "SIDES", (0, 8 + 1))
    assert_same(linear.fit(sparse.csr_array(X), y), linear.fit(X, y), X)
    monkeypatch.setattr(inverses, "SIDES", (0, 0))
    with pytest.warns(ConvergenceWarning, match="too ill-conditioned for conjugate gradients"):
        linear.fit(sparse.csr_array(X), y)


def test_sparse_data_are_refused_for_the_same_reasons():
    with pytest.raises(ValueError, match="has 1 of the 3 rows"):
        logistic.fit(sparse.csr_array([[0], [0], [1]]), [0, 1, 1], 0)
    with pytest.raises(ValueError, match=r"X must be finite, but X\[1, 0\] is nan"):
        linear.fit(sparse.csr_array([[1], [np.nan]]), [0, 1])
    with pytest.raises(ValueError, match=r"query must have shape \(1, 1\)"):
        linear.fit([[0], [1]], [0, 1]).predictions(sparse.csr_array([[1, 2]]))
    X = table(50, 3)
    X[7] = 1e20
    with pytest.raises(ValueError, match="a row of X lies so far from the others"):
        linear.fit(sparse.csr_array(X), np.arange(50))
