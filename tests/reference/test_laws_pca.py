"""The PCA laws, as properties of the reference."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mlcanon.reference import pca
from mlcanon.spec.catalogue.fitting import X
from mlcanon.spec.language.domains import nonzero
from mlcanon.spec.pca.formulas import w
from support.laws import assert_at_most, assert_equal, inputs

methods = st.sampled_from(["eigen", "svd"])


@given(inputs(X, w))
def test_variance_is_quadratic_form(values):
    X, w = values
    variance, covariance = np.var(X @ w, ddof=1), pca.covariance(X)
    assert_equal(pca.projected_variance(X, w), variance)
    assert_equal(w @ covariance @ w, variance, covariance * np.outer(w, w))


@given(inputs(X, w.within(nonzero)), methods)
def test_first_component(values, method):
    X, w = values
    model = pca.fit(X, 1, method=method)
    greatest = pca.projected_variance(X, model.components[0])
    assert_equal(greatest, model.variances[0])
    assert_at_most(pca.projected_variance(X, w / np.linalg.norm(w)), greatest)


@given(inputs(X), methods)
def test_svd_equivalence(values, method):
    (X,) = values
    centred, model = X - X.mean(axis=0), pca.fit(X, X.shape[1], method=method)
    _, singular, right = np.linalg.svd(centred)
    assert_equal(model.variances, singular**2 / (len(X) - 1))
    assert_equal(right @ pca.covariance(X), model.variances[:, None] * right)
    scores = centred @ model.components.T
    assert_equal(scores.T @ scores, np.diag(singular**2))
