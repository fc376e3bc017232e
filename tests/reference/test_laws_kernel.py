"""The kernel laws, as properties of the reference."""

import numpy as np
from hypothesis import given

from mlcanon.reference import kernel
from mlcanon.spec.kernel.formulas import X, Z, coef0, degree, gamma
from support.laws import allowance, assert_at_most, assert_equal, inputs


@given(inputs(X, Z, gamma, coef0))
def test_feature_map(values):
    X, Z, gamma, coef0 = values

    def phi(rows):
        longer = np.c_[np.sqrt(gamma) * rows, np.full(len(rows), np.sqrt(coef0))]
        return np.array([np.outer(row, row).ravel() for row in longer])

    inner = kernel.linear(phi(X), phi(Z))
    assert_equal(kernel.polynomial(X, Z, gamma, coef0, 2), inner, abs(phi(X)) @ abs(phi(Z)).T)


@given(inputs(X, Z, gamma))
def test_rbf_range(values):
    X, Z, gamma = values
    Z = np.vstack([Z, X[:2]])
    value, exponent = kernel.rbf(X, Z, gamma), gamma * kernel.squared_distance(X, Z)
    assert np.all((value >= 0) & (value <= 1))
    assert np.all(value[(X[:, None] == Z).all(axis=2)] == 1)
    # Both bounds are strict wherever a float can show it.
    assert np.all(value[exponent > allowance(1)] < 1)
    assert np.all(value[exponent < -np.log(np.finfo(float).tiny)] > 0)


@given(inputs(X, gamma, coef0, degree))
def test_gram_is_psd(values):
    X, gamma, coef0, degree = values
    polynomial = kernel.polynomial(X, X, gamma, coef0, degree)
    for gram in (kernel.linear(X, X), polynomial, kernel.rbf(X, X, gamma)):
        assert np.array_equal(gram, gram.T)
        assert_at_most(0, np.linalg.eigvalsh(gram))
