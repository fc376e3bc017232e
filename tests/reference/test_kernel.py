import math
from decimal import Decimal, localcontext

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mlcanon.reference import kernel
from mlcanon.reference._core import threads
from mlcanon.reference._numerics.exp import exp_in_place

X = [[1, 2], [0, -1]]
Z = [[3, 0], [1, 2], [-1, 1]]


def test_values_by_hand():
    assert_array_equal(kernel.squared_distance(X, Z), [[8, 0, 5], [10, 10, 5]])
    assert_array_equal(kernel.linear(X, Z), [[3, 5, 1], [0, -2, -1]])
    assert_array_equal(kernel.polynomial(X, Z, 2, 1, 3), [[343, 1331, 27], [1, -27, -1]])
    assert_allclose(
        kernel.rbf(X, Z, math.log(2)), 0.5 ** np.array([[8, 0, 5], [10, 10, 5]]), rtol=2e-15
    )
    assert kernel.rbf_gamma(0.5) == 2


def test_an_offset_costs_no_accuracy():
    assert kernel.rbf([[1.7e9]], [[1.7e9 + 2]], 0.25)[0, 0] == pytest.approx(1 / math.e, rel=3e-16)


def test_extreme_scales():
    assert_array_equal(kernel.rbf([[1e200]], [[-1e200], [1e200]], 1), [[0, 1]])
    assert kernel.rbf_gamma(2.0**520) == 2.0**-1041


@pytest.mark.parametrize("degree", range(1, 10))
def test_every_small_degree(degree):
    assert kernel.polynomial([[-2]], [[1]], 2, 1, degree) == (-3) ** degree


@pytest.mark.parametrize("d", [1, 7, 8, 19])
@pytest.mark.parametrize("m", [1, 16, 47])
def test_tiles_and_blocks_agree_with_numpy(d, m, monkeypatch):
    monkeypatch.setattr(threads, "BLOCK_WORK", 100)
    rng = np.random.default_rng(0)
    A, B = rng.integers(-9, 10, (37, d)), rng.integers(-9, 10, (m, d))
    distances = ((A[:, None] - B) ** 2).sum(axis=2)
    assert_array_equal(kernel.squared_distance(A, B), distances)
    assert_array_equal(kernel.linear(A, B), A @ B.T)
    assert_array_equal(kernel.polynomial(A, B, 0.5, 2, 3), (0.5 * (A @ B.T) + 2) ** 3)
    assert_allclose(kernel.rbf(A, B, 0.125), np.exp(-0.125 * distances), rtol=5e-16)


def test_gram_matrices_are_exactly_symmetric():
    A = np.random.default_rng(1).standard_normal((203, 7))
    before = A.copy()
    for gram in kernel.linear(A, A), kernel.polynomial(A, A, 0.3, 1, 3), kernel.rbf(A, A, 0.3):
        assert_array_equal(gram, gram.T)
    assert_array_equal(kernel.rbf(A, A, 0.3).diagonal(), 1)
    assert_array_equal(A, before)


def test_exp_is_within_one_ulp_from_underflow_to_overflow():
    rng = np.random.default_rng(2)
    x = np.concatenate(
        [rng.uniform(*ends, 2000) for ends in [(-746, 709.7), (-746, -707), (-1, 1), (-1e-9, 1e-9)]]
    )
    got = x.copy()
    exp_in_place(got, 1.0)
    with localcontext(prec=40):
        for argument, value in zip(x, got, strict=True):
            assert abs(Decimal(value) - Decimal(argument).exp()) < Decimal(math.ulp(value))


def test_the_rbf_kernel_is_within_one_ulp_down_to_underflow():
    rng = np.random.default_rng(2)
    # Their squares are exact.
    x = np.concatenate([rng.integers(0, top, 2000) for top in (28 << 20, 1 << 20, 99)]) / 2**20
    x = np.append(x, np.arange(26.5, 27.5, 2**-10))
    with localcontext(prec=40):
        for root, value in zip(x, kernel.rbf([[0]], x[:, None], 1)[0], strict=True):
            assert abs(Decimal(value) - Decimal(-root * root).exp()) < Decimal(math.ulp(value))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_exp_at_the_ends():
    values = np.array([-np.inf, -1e300, -745.2, -745.1, 0, 709.8, 1e300, np.inf, np.nan])
    exp_in_place(values, 1.0)
    assert_array_equal(values, [0, 0, 0, 5e-324, 1, np.inf, np.inf, np.inf, np.nan])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kernel.linear(X, [[1, 2, 3]]), "Z must have shape"),
        (lambda: kernel.linear([1, 2], Z), "X must be 2-dimensional"),
        (lambda: kernel.squared_distance(X, [[1, np.nan]]), "Z must be finite"),
        (lambda: kernel.rbf(X, Z, 0), "gamma must be above 0"),
        (lambda: kernel.polynomial(X, Z, 1, -1, 2), "coef0 must be at least 0"),
        (lambda: kernel.polynomial(X, Z, 1, 1, 0), "degree must be at least 1"),
        (lambda: kernel.polynomial(X, Z, 1, 1, 2.5), "degree must be a whole number"),
        (lambda: kernel.rbf_gamma(0), "sigma must be above 0"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
