import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mlcanon.reference import ConvergenceWarning, svm

pytestmark = pytest.mark.filterwarnings("error")


def separable(n, d, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, d))
    return X, np.sign(X @ rng.standard_normal(d))


def test_by_hand():
    # (1, 1) faces the segment from (0, 0) to (0, 4), a quarter of the way along.
    model = svm.fit_hard([[0, 0], [0, 4], [1, 1], [3, 3]], [-1, -1, 1, 1])
    assert_allclose(model.alpha, [1.5, 0.5, 2, 0], rtol=1e-14)
    assert_allclose([*model.w, model.b], [2, 0, -1], atol=1e-14)
    assert_array_equal(model.labels([[0.4, 9], [0.6, -9]]), [-1, 1])


@pytest.mark.parametrize(("n", "d"), [(30, 2), (2000, 5), (500, 60), (20, 400)])
def test_optimal_by_an_independent_check(n, d):
    X, y = separable(n, d)
    model = svm.fit_hard(X, y)
    margins = y * (X @ model.w + model.b)
    assert model.alpha.min() >= 0
    assert margins.min() > 1 - 1e-11
    assert_allclose(margins[model.alpha > 0], 1, rtol=1e-10)
    assert_allclose((model.alpha * y) @ X, model.w, atol=1e-13 * model.alpha.sum())
    assert abs(model.alpha @ y) < 1e-13 * model.alpha.sum()


@pytest.mark.parametrize("gap", [1e-3, 1e-9, 1e-20, 1e-100])
def test_a_thin_margin_along_an_axis_is_exact(gap):
    model = svm.fit_hard([[-1], [0], [gap], [1]], [-1, -1, 1, 1])
    assert_allclose([*model.w, model.b], [2 / gap, -1], rtol=1e-14)
    model = svm.fit_hard([[0, 0], [4, 0], [1, gap], [2, 1], [3, -1]], [-1, -1, 1, 1, -1])
    assert_allclose(model.w[1], 2 / gap, rtol=1e-14)
    assert_allclose(model.alpha * gap**2, [1.5, 0.5, 2, 0, 0], rtol=1e-13)


@pytest.mark.parametrize("gap", [2.0**-10, 2.0**-25, 2.0**-35, 2.0**-45])
def test_a_thin_slanting_margin_is_as_exact_as_its_data(gap):
    X, y = [[0, 0], [1, 3], [0.25, 0.75 + gap], [0, 1], [1, 0]], np.array([-1, -1, 1, 1, -1])
    model = svm.fit_hard(X, y, tolerance=2.0**-48 / gap)
    assert_allclose(model.w, [-6 / gap, 2 / gap], rtol=2.0**-48 / gap)
    assert (y * model.decision(X)).min() >= 1


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(("n", "d"), [(60, 6), (100, 50)])
def test_mixed_column_scales_stay_separable(n, d, seed):
    X, y = separable(n, d, seed)
    X *= 2.0 ** np.random.default_rng(seed).integers(-40, 41, d)
    model = svm.fit_hard(X, y)
    assert (y * (X @ model.w + model.b)).min() == pytest.approx(1, rel=1e-9)


def test_residue_of_large_features_does_not_hide_a_small_one():
    t = np.array([0, 1, 3, 7, 2, 5.0])
    y = np.array([-1, -1, -1, -1, 1, 1])
    X = np.c_[t * 2**40, 3 * t * 2**40, y * 2.0**-40]
    model = svm.fit_hard(X, y)
    # How w divides between the two collinear columns depends on their last bits, and is not tested.
    assert_allclose([model.w[2], np.linalg.norm(model.w)], 2.0**40, rtol=1e-14)
    assert_allclose(model.decision(X), y, rtol=1e-14)


def test_an_offset_changes_no_decision():
    X = np.round(64 * separable(40, 3)[0])
    y = np.sign(X @ [1, 2, 3] + 0.5)
    moved = svm.fit_hard(X + 2**40, y)
    assert_allclose(moved.decision(X + 2**40), svm.fit_hard(X, y).decision(X), rtol=1e-11)


def overlapping(n, d):
    X, y = separable(n, d)
    return X, y * np.where(np.arange(n) % 5, 1, -1)


def contradicted(n, d):
    X, y = separable(n, d)
    return np.r_[X, X[:1]], np.r_[y, -y[0]]


def touching(d, seed):
    """Two half-spaces, and on the plane between them a positive row amid negative ones."""
    rng = np.random.default_rng(seed)
    X = 4.0 * rng.integers(-20, 21, (40, d))
    X[:4, 0], X[4:, 0] = 0, X[4:, 0] + 2
    X = np.r_[X, X[:4].mean(axis=0, keepdims=True)]
    shear = np.triu(rng.integers(-2, 3, (d, d)), 1) + np.eye(d)
    return X @ shear.T @ shear, np.r_[np.where(X[:40, 0] > 0, 1, -1), 1]


@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[1], [1]], [1, -1]),
        ([[0], [1], [2]], [1, -1, 1]),
        ([[0, 0], [1, 1], [0, 1], [1, 0]], [1, 1, -1, -1]),
        ([[0, 0], [3, 9], [1, 3], [0, 5]], [1, 1, -1, -1]),
        overlapping(5000, 4),
        overlapping(1000, 60),
        contradicted(200, 3),
        contradicted(20, 400),
        *(touching(d, seed) for d in (2, 4, 7) for seed in range(4)),
    ],
)
@pytest.mark.parametrize("mixed", [False, True])
def test_inseparable_data_is_refused(X, y, mixed):
    if mixed:
        X = X * 2.0 ** np.random.default_rng(0).integers(-40, 41, len(X[0]))
    with pytest.raises(ValueError, match="cannot be separated"):
        svm.fit_hard(X, y)


def test_stopping_short_is_no_claim_about_separability():
    with pytest.warns(ConvergenceWarning, match="max_iterations"):
        assert not svm.fit_hard(*separable(200, 5), max_iterations=2).converged


@pytest.mark.parametrize("distance", [1e-200, 1e200])
def test_multipliers_beyond_float64_are_no_claim_about_separability(distance):
    with pytest.raises(ValueError, match="overflows float64"):
        svm.fit_hard([[0], [distance]], [-1, 1])
