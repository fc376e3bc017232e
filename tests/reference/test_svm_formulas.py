import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mlcanon.reference import svm
from mlcanon.reference._core import threads

# ‖w‖ = 5, and w·x + b is 5, −2 and −0.5.
X, y, w, b = [[1, 1], [0, 0], [0.5, 0]], [1, -1, 1], [3, 4], -2
alpha = [1, 3, 2]
GRAM = [[2, 0, 0.5], [0, 0, 0], [0.5, 0, 0.25]]
CROSS = [[1, 0, 2], [1, 1, 1], [2, 1, 0]]


@pytest.mark.parametrize(
    ("function", "inputs", "expected"),
    [
        (svm.distance, (X, w, b), [1, 0.4, 0.1]),
        (svm.origin_distance, (w, b), 0.4),
        (svm.signed_margins, (X, y, w, b), [5, 2, -0.5]),
        (svm.functional_margin, (X, y, w, b), -0.5),
        (svm.geometric_margin, (X, y, w, b), -0.1),
        (svm.canonical_scaling, (X, [1, -1, -1], w, b), [6, 8, -4]),
        (svm.margin, (w,), 0.4),
        (svm.hard_objective, (w,), 12.5),
        (svm.lagrangian, (X, y, w, b, alpha), 12.5 - (4 + 3 - 3)),
        (svm.weights, (X, y, alpha), [2, 1]),
        (svm.dual_objective, (GRAM, y, alpha), 6 - 2.5),
        (svm.complementary_slackness, (X, y, w, b, alpha), [4, 3, -3]),
        (svm.hinge_loss, ([2, 0.25, 1], [1, -1, 1]), [0, 1.25, 0]),
        (svm.slack, (X, y, w, b), [0, 0, 1.5]),
        (svm.soft_objective, (w, [1, 0.5], 4), 18.5),
        (svm.hinge_objective, (X, y, w, b, 2), 15.5),
        (svm.decision, (CROSS, y, alpha, 1), [3, 0, 0]),
    ],
)
def test_values_by_hand(function, inputs, expected):
    got = function(*inputs)
    assert type(got) is (np.ndarray if isinstance(expected, list) else float)
    assert_array_equal(got, expected)


def test_a_zero_decision_is_negative():
    labels = svm.classify(CROSS, y, alpha, 1)
    assert labels.dtype == np.int64
    assert_array_equal(labels, [1, -1, -1])


@pytest.mark.parametrize("scale", [1e200, 1e-200])
def test_norms_survive_extreme_scales(scale):
    far, normal = np.multiply(X, scale), np.multiply(w, scale)
    assert_allclose(svm.margin(normal), 0.4 / scale, rtol=1e-15)
    assert_allclose(svm.origin_distance(normal, b * scale), 0.4, rtol=1e-15)
    assert_allclose(svm.distance(far, normal, 0), np.multiply([1.4, 0, 0.3], scale), rtol=1e-15)
    assert_allclose(svm.geometric_margin(X, y, normal, b * scale), -0.1, rtol=2e-15)


def test_sums_keep_small_terms():
    assert svm.signed_margins([[1e20, 1, -1e20]], [1], [1, 1, 1], 0) == 1
    assert svm.weights([[1e20], [1], [1e20]], [1, 1, -1], [1, 1, 1]) == 1


def test_blocks_agree_with_numpy(monkeypatch):
    monkeypatch.setattr(threads, "BLOCK_WORK", 10)
    rows = np.random.default_rng(0).integers(-9, 10, (101, 2)).astype(float)
    before = rows.copy()
    assert_array_equal(svm.signed_margins(rows, np.ones(101), w, b), rows @ w + b)
    assert_array_equal(rows, before)


@pytest.mark.parametrize(
    ("function", "inputs", "message"),
    [
        (svm.distance, (X, [0, 0], b), "w must not be zero"),
        (svm.margin, ([0],), "w must not be zero"),
        (svm.distance, (X, [1], b), "w must have shape"),
        (svm.slack, (X, [1, 0, 1], w, b), "y must hold only"),
        (svm.slack, (X, [1, 1], w, b), "y must have shape"),
        (svm.slack, (X, y, w, np.nan), "b must be finite"),
        (svm.canonical_scaling, (X, y, w, b), "must separate the classes.*-0.5"),
        (svm.weights, (X, y, [1, -1, 0]), "alpha must not be negative"),
        (svm.lagrangian, (X, y, w, b, [1]), "alpha must have shape"),
        (svm.dual_objective, (CROSS, y, alpha), "gram must be symmetric"),
        (svm.soft_objective, (w, [-1], 1), "xi must not be negative"),
        (svm.hinge_objective, (X, y, w, b, 0), "C must be above 0"),
        (svm.decision, (CROSS, [1, 1], alpha, 0), "y must have shape"),
    ],
)
def test_bad_input(function, inputs, message):
    with pytest.raises(ValueError, match=message):
        function(*inputs)
