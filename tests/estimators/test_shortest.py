"""Of equally good coefficients, least squares gives those of the pseudo-inverse."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from mlcanon.reference import estimators, linear

forms = pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])


@forms
@pytest.mark.parametrize("model", [estimators.LinearRegression(), estimators.Ridge(alpha=0)])
def test_linear_copies_share_in_proportion_to_their_units(model, form):
    # a + 2b = 5 is shortest at (1, 2), and in standardised features at (5/2, 5/4).
    x = np.array([0.0, 1, 3])
    X, y = form(np.c_[x, 2 * x, np.full(3, 7)]), 5 * x + 1
    assert_allclose(model.fit(X, y).coef_, [1, 2, 0], atol=1e-14)
    assert_allclose(linear.fit(X, y).coef, [2.5, 1.25, 0], atol=1e-14)


@forms
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("d", [40, 600])
def test_linear_wide_weighted_data_in_mixed_units(d, intercept, form):
    random = np.random.default_rng(d)
    X = random.normal(1, size=(20, d)) * (random.random((20, d)) < 0.5) * np.geomspace(1, 1e3, d)
    y, weights = random.normal(size=20), random.uniform(1, 3, 20)
    A, b = (one - intercept * one.mean(axis=0) for one in (X, y))
    model = estimators.LinearRegression(fit_intercept=intercept).fit(form(X), y, weights)
    expected = np.linalg.pinv(A, rtol=1e-12) @ b
    assert_allclose(model.coef_, expected, atol=1e-9 * np.abs(expected).max())


@forms
def test_linear_dummies_sum_to_zero_beside_unix_times(form):
    random = np.random.default_rng(0)
    dummies, times = np.eye(3)[random.choice(3, 50, p=[0.7, 0.2, 0.1])], random.uniform(1, 2, 50)
    X, y = np.c_[dummies, 1e18 * times], dummies @ [1, 2, 6] + 4 * times
    assert_allclose(estimators.LinearRegression().fit(form(X), y).coef_, [-2, -1, 3, 4e-18])
