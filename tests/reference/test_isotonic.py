"""Isotonic regression by hand, and against the greatest of the least means."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mlcanon.reference import isotonic
from support.neighbours import isotonic as by_means


def test_equal_x_are_pooled_before_they_are_compared():
    # The first row at 1 lies below the row at 0, but the mean of the two does not.
    assert isotonic.fit([0, 1, 1], [2, 0, 6]).fitted.tolist() == [2, 3, 3]


def test_a_row_without_weight_takes_the_value_before_it():
    model = isotonic.fit([0, 1, 2, 3, 4], [9, 1, -9, 5, 0], [0, 1, 0, 1, 0])
    assert model.fitted.tolist() == [1, 1, 1, 5, 5]


@pytest.mark.parametrize("unit", [1, 2.0**-1000, 2.0**1020])
def test_it_is_the_greatest_of_the_least_means_in_any_unit(unit):
    random = np.random.default_rng(0)
    x, weights = random.integers(0, 40, 200), random.integers(0, 4, 200)
    y = x / 4 - 5 + random.normal(size=200)
    fitted, kept = isotonic.fit(x, unit * y, unit * weights).fitted, weights > 0
    assert_allclose(fitted[kept] / unit, by_means(x, y, weights)["fitted"][kept], atol=1e-14)


def test_a_long_pool_beside_an_offset_is_rounded_once():
    y = np.sort(np.random.default_rng(0).integers(0, 2**10, 100_000))[::-1] / 2**10
    fitted = isotonic.fit(np.arange(len(y)), 2.0**40 + y).fitted
    assert set(fitted) == {2.0**40 + math.fsum(y) / len(y)}


def test_interpolation_survives_very_close_knots():
    assert isotonic.interpolate([0, 4e-323], [0, 1], [-1, 1e-323, 1]).tolist() == [0, 0.25, 1]
    with pytest.raises(ValueError, match=r"x must rise strictly, but x\[2\] is 1"):
        isotonic.interpolate([0, 1, 1], [0, 1, 2], [0])


def test_the_rank_correlation_by_hand():
    # The ranks differ by 1, 1 and 0, so ρ = 1 − 6·2/(3·8).
    assert_allclose(isotonic.rank_correlation([0, 1, 90], [5, 4, 6]), 0.5)
    with pytest.raises(ValueError, match="y is constant among the rows with weight"):
        isotonic.rank_correlation([0, 1, 2], [5, 5, 6], [1, 1, 0])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[0]], [0]), "x must be 1-dimensional"),
        (([0], [0, 1]), "y must have shape"),
        (([0], [np.nan]), "y must be finite"),
        (([0], [0], [0]), "sample_weight must not be all zero"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        isotonic.fit(*arguments)
