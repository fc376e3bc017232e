"""With far more features than rows, no linear fit holds a d×d matrix."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit

from mlcanon.reference import linear, logistic

X = np.random.default_rng(0).normal(size=(20, 8000))
Y = np.arange(20) % 2.0
# Each fit, its l2, and the mean of y as a function of the score.
FITS = {
    "least squares": (lambda rows, ones: linear.fit(rows, Y, None, ones), 0, np.positive),
    "ridge": (lambda rows, ones: linear.fit_ridge(rows, Y, 3, None, ones), 3, np.positive),
    "logistic": (lambda rows, ones: logistic.fit(rows, Y, 3, fit_intercept=ones), 3, expit),
}


def with_peak(call):
    call()  # which may compile
    tracemalloc.start()
    try:
        return call(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("form", "ones"), [(np.array, 1), (np.array, 0), (sparse.csr_array, 1)])
@pytest.mark.parametrize("name", FITS)
def test_a_wide_fit_takes_a_few_copies_of_the_data(name, form, ones):
    (fit, l2, mean), rows = FITS[name], form(X)
    model, peak = with_peak(lambda: fit(rows, ones))
    assert peak < 16 * X.nbytes  # a d×d matrix would be 400 times X
    residuals = Y - mean(X @ model.coef + model.intercept)
    assert X.T @ residuals == pytest.approx(l2 * model.coef, abs=1e-9)
    assert ones * residuals.sum() == pytest.approx(0, abs=1e-9)


def test_wide_classes_without_a_penalty_are_refused_as_cheaply():
    def refusal():
        with pytest.raises(ValueError, match="a plane separates"):
            logistic.fit(X, Y, 0)

    assert with_peak(refusal)[1] < 16 * X.nbytes
