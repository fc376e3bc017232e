"""The Gaussian process: worked values, no jitter, blocks and bad input."""

import pickle
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mlcanon.reference import gp, kernel
from mlcanon.reference._core import threads
from mlcanon.reference.gp import _factor
from support import gp as plain


@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (2.0**50, 1), (0, 2.0**500), (0, 2.0**-500)])
def test_two_rows_by_hand(offset, unit):
    # With γ = ln 2 the kernel is 2·2^−distance², so A = [[3, 1], [1, 3]] and A⁻¹y = (0, 1).
    X = offset + np.array([[0], [1]])
    model = gp.fit(X, [unit, 3 * unit], np.log(2), 2 * unit**2, unit**2)
    query = np.vstack([X, offset + 1000])
    assert_allclose(model.mean(query) / unit, [1, 2, 0], rtol=1e-15)
    assert_allclose(model.variance(query) / unit**2, [5 / 8, 5 / 8, 2], rtol=2e-15)
    expected = -1.5 - np.log(8) / 2 - np.log(2 * np.pi) - 2 * np.log(unit)
    assert model.log_marginal_likelihood == pytest.approx(expected, rel=1e-15)
    assert_allclose(model.likelihood_gradient() * 16 * unit**2, [[-3, 1], [1, 5]], rtol=1e-14)
    assert_allclose(model.variance(X) / unit**2, 5 / 8, rtol=2e-15)  # the factor is left whole


def test_the_formulas_by_hand():
    gram, cross = [[2, 1], [1, 2]], [[2, 0], [1, 0]]
    assert gp.noisy_covariance(gram, 1).tolist() == [[3, 1], [1, 3]]
    assert_allclose(gp.mean(gram, cross, [1, 3], 1), [1, 0], rtol=1e-15)
    assert_allclose(gp.variance(gram, cross, [2, 7], 1), [5 / 8, 7], rtol=2e-15)


@pytest.mark.parametrize("variance", [1e-300, 1e300])
def test_a_determinant_beyond_float64(variance):
    got = gp.log_marginal_likelihood(variance * np.eye(50), np.zeros(50), 0)
    assert got == pytest.approx(-25 * np.log(2 * np.pi * variance), rel=1e-14)


def test_nothing_is_added_to_the_noise():
    # Two equal rows: det A = σ²(2 + σ²), which any jitter would swamp.
    noise = 2.0**-40
    model = gp.fit([[0], [0]], [0, 0], 1, 1, noise)
    expected = -np.log(noise * (2 + noise)) / 2 - np.log(2 * np.pi)
    assert model.log_marginal_likelihood == pytest.approx(expected, rel=1e-12)


def test_a_variance_that_rounding_makes_negative_is_zero():
    X = np.random.default_rng(0).normal(size=(60, 3))
    gram = kernel.rbf(X, X, 1)
    for got in gp.fit(X, X[:, 0], 1, 1, 0).variance(X), gp.variance(gram, gram, np.ones(60), 0):
        assert got.min() == 0
        assert got.max() < 1e-14
    assert gp.variance([[1]], [[1]], [1 - 2.0**-24], 0).tolist() == [0]


@pytest.mark.parametrize("signal", [1, 0.3, 7, 1e-9, 1e9 / 3])
@pytest.mark.parametrize("twin", range(0, 30, 7))
def test_a_repeated_row_without_noise_is_refused_however_it_rounds(signal, twin):
    X = np.random.default_rng(twin).normal(size=(30, 3))
    with pytest.raises(ValueError, match="from row 30 of X"):
        gp.fit(np.vstack([X, X[twin]]), np.ones(31), 1, signal, 0)


def test_blocks_against_a_plain_computation(monkeypatch):
    monkeypatch.setattr(threads, "BLOCK_WORK", 64)
    monkeypatch.setattr(_factor, "QUERY_BLOCK", 7)
    rng = np.random.default_rng(0)
    X, y, query = rng.normal(size=(140, 5)), rng.normal(size=140), rng.normal(size=(20, 5))
    expected, model = plain.fit(X, y, 0.3, 2, 0.1, query), gp.fit(X, y, 0.3, 2, 0.1)
    X[:], y[:] = 0, 0
    for each in (model, pickle.loads(pickle.dumps(model))):
        assert_allclose(each.mean(query), expected["mean"], rtol=1e-10)
        assert_allclose(each.variance(query), expected["variance"], rtol=1e-10)
        assert each.log_marginal_likelihood == pytest.approx(expected["log_marginal_likelihood"])


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("n", [1, 2])
def test_inputs_are_left_unchanged(order, n):
    gram, cross, y = np.array(np.eye(n) + 1, order=order), np.ones((n, 1), order=order), np.ones(n)
    gp.mean(gram, cross, y, 1), gp.variance(gram, cross, [2], 1), gp.fit(cross, y, 1, 1, 1)
    assert_array_equal(gram, np.eye(n) + 1)
    assert_array_equal(np.c_[cross, y], 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gp.noisy_covariance([[1, 0], [1, 1]], 1), "gram must be symmetric"),
        (lambda: gp.noisy_covariance([[1]], -1), "noise_variance must be at least 0"),
        (lambda: gp.noisy_covariance([[1e308]], 1e308), "noise_variance is too large"),
        (lambda: gp.log_marginal_likelihood([[1, 2], [2, 1]], [0, 0], 0), "row 1 of gram"),
        (lambda: gp.log_marginal_likelihood([[0]], [0], 0), "row 0 of gram"),
        (lambda: gp.mean([[1]], [[1], [1]], [0], 1), "cross must have shape (1, 1)"),
        (lambda: gp.mean([[1e-300]], [[1]], [1e300], 0), "y is too large"),
        (lambda: gp.variance([[1]], [[1, 2]], [1, 1], 0), "column 1 of cross the variance -3"),
        (lambda: gp.variance([[1]], [[1e200]], [1], 0), "must come from one kernel"),
        (lambda: gp.variance([[1]], [[0]], [-1], 0), "prior_variance must not be negative"),
        (lambda: gp.fit([[0]], [0, 1], 1, 1, 1), "y must have shape (1,)"),
        (lambda: gp.fit([[0]], [0], 0, 1, 1), "gamma must be above 0"),
        (lambda: gp.fit([[0]], [0], 1, 0, 1), "signal_variance must be above 0"),
        (lambda: gp.fit([[0], [1e-9]], [0, 1], 1, 1, 0), "raise noise_variance or gamma"),
        (lambda: gp.fit([[0]], [0], 1, 1, 1).variance([[0, 1]]), "query must have shape (1, 1)"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        call()


@pytest.mark.parametrize("n", [128, 129, 333])
def test_bands_give_one_result_on_any_threads_and_among_any_queries(n):
    rng = np.random.default_rng(0)
    X, y, query = rng.normal(size=(n, 5)), rng.normal(size=n), rng.normal(size=(203, 5))
    expected, model = plain.fit(X, y, 0.3, 2, 0.1, query), gp.fit(X, y, 0.3, 2, 0.1)
    assert_allclose(model.mean(query), expected["mean"], atol=1e-11)
    assert_allclose(model.variance(query), expected["variance"], rtol=1e-10)
    with threads.limited(1):
        alone = gp.fit(X, y, 0.3, 2, 0.1).variance(query[197:])
    assert_array_equal(alone, model.variance(query)[197:])
    with pytest.raises(ValueError, match=f"from row {n} of X"):
        gp.fit(np.vstack([X, X[7]]), np.ones(n + 1), 3, 1, 0)
