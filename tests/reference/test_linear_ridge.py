"""Ridge regression against exact rational arithmetic, in which each row is really left out."""

import pickle
import tracemalloc

import numpy as np
import pytest
from flint import fmpq, fmpq_mat
from numpy.testing import assert_allclose

from mlcanon.reference import linear

EPS = np.finfo(float).eps


def exact(rows):
    return fmpq_mat([[fmpq(*float(x).as_integer_ratio()) for x in row] for row in rows])


def rounded(matrix):
    return np.array([int(x.p) / int(x.q) for x in matrix.entries()])


def in_rationals(X, y, l2, weights, ones):
    """The intercept and the coefficients, and the fitted values."""
    A = exact(np.column_stack([np.full(len(X), ones), X]))
    weighted = A.transpose() * exact(np.diag(weights))
    penalty = exact(np.diag([1 - ones] + [l2] * X.shape[1]))
    theta = (weighted * A + penalty).solve(weighted * exact(y[:, None]))
    return rounded(theta), rounded(A * theta)


def edited(array, index, value):
    array = array.copy()
    array[index] = value
    return array


CHANGES = {
    "plain": lambda X, y, w: {},
    "offsets": lambda X, y, w: {"X": X + 1e9, "y": y + 1e6},
    "units": lambda X, y, w: {"X": X * np.logspace(-9, 9, X.shape[1])},
    "huge": lambda X, y, w: {"X": X * 1e140, "y": y * 1e200, "l2": 1e280},
    "tiny": lambda X, y, w: {"X": X * 1e-140, "y": y * 1e-200, "l2": 1e-280},
    "strong penalty": lambda X, y, w: {"l2": 1e40},
    "overwhelming penalty": lambda X, y, w: {"l2": 1e100},
    "weak penalty": lambda X, y, w: {"l2": 1e-40},
    "equal columns": lambda X, y, w: {"X": edited(X, np.s_[:, 0], X[:, 1]), "l2": 1e-14},
    "equal rows": lambda X, y, w: {"X": edited(X, 0, X[1]), "l2": 1e-12},
    "constant column": lambda X, y, w: {"X": edited(X, np.s_[:, 0], 0.1), "l2": 1e-12},
    "a row's own column": lambda X, y, w: {
        "X": edited(X, np.s_[:, 0], np.arange(len(X)) == 2),
        "l2": 1e-14,
    },
    "far row": lambda X, y, w: {"X": edited(X, 2, X[2] * 1e8)},
    "far value": lambda X, y, w: {"X": edited(X, (2, 1), 1e12)},
    "far row without weight": lambda X, y, w: {"X": edited(X, 2, 1e30), "w": edited(w, [2, 4], 0)},
    "heavy row": lambda X, y, w: {"w": edited(w, 3, 1e100)},
    "heavy rows": lambda X, y, w: {"w": edited(w, [1, 3], [1e20, 1e24])},
    "graded weights": lambda X, y, w: {"w": np.logspace(-30, 30, len(w))},
    "light weights": lambda X, y, w: {"w": w * 1e-300, "l2": 1e-300},
}


@pytest.mark.parametrize("ones", [1, 0])
@pytest.mark.parametrize(("n", "d"), [(12, 3), (6, 5), (6, 6), (5, 11)])
@pytest.mark.parametrize("change", CHANGES)
def test_ridge_agrees_with_exact_arithmetic(change, n, d, ones):
    random = np.random.default_rng(n * d)
    X, y, w = random.normal(size=(n, d)), random.normal(size=n), random.uniform(0.5, 2, n)
    X, y, w, l2 = ({"X": X, "y": y, "w": w, "l2": 0.3} | CHANGES[change](X, y, w)).values()
    model = linear.fit_ridge(X, y, l2, w, ones, leave_one_out=True)
    theta, fitted = in_rationals(X, y, l2, w, ones)
    left_out = [in_rationals(X, y, l2, edited(w, i, 0), ones)[1][i] for i in range(n)]
    # The root of l2 is rounded, which moves the answer by a few eps.
    assert_allclose(np.append(model.intercept, model.coef), theta, rtol=256 * EPS)
    assert_allclose(model.predictions(X), fitted, rtol=256 * EPS)
    # Leverages are not refined. Without an intercept, offsets leave the columns nearly parallel.
    condition = 1e9 if (change, ones) == ("offsets", 0) else 1
    slack = 256 * EPS * condition * np.ptp(y)
    assert_allclose(model.leave_one_out, left_out, rtol=256 * EPS, atol=slack)


def test_ridge_by_hand():
    # About the means (1, 2), Σxy = 3 and Σx² = 2. Two rows a gap apart have Σx² = gap²/2.
    model = linear.fit_ridge([[0], [1], [2]], [1, 1, 4], l2=1, leave_one_out=True)
    assert (model.coef.tolist(), model.intercept) == ([1], 1)
    assert_allclose(model.leave_one_out, [1, 2.5, 1], rtol=8 * EPS)
    assert not model.leave_one_out.flags.writeable
    again = pickle.loads(pickle.dumps(model))
    assert again.predictions([[5]]).tolist() == [6]
    assert again.leave_one_out.tolist() == model.leave_one_out.tolist()
    assert not again.leave_one_out.flags.writeable


def test_a_model_holds_no_data_and_leaves_rows_out_only_if_asked():
    X = np.random.default_rng(0).normal(size=(1000, 3))
    model = linear.fit_ridge(X, X[:, 0], l2=1)
    assert len(pickle.dumps(model)) < 1000
    with pytest.raises(ValueError, match="pass leave_one_out=True"):
        model.leave_one_out  # noqa: B018


def test_one_row_has_a_fit_but_leaves_no_intercept_when_it_is_left_out():
    model = linear.fit_ridge([[1, 2], [3, 4]], [5, 6], 1, [0, 1])
    assert (model.coef.tolist(), model.intercept) == ([0, 0], 6)
    with pytest.raises(ValueError, match="leave_one_out needs two rows with weight"):
        linear.fit_ridge([[1, 2], [3, 4]], [5, 6], 1, [0, 1], leave_one_out=True)
    through_origin = linear.fit_ridge([[2]], [5], 1, fit_intercept=False, leave_one_out=True)
    assert_allclose([*through_origin.coef, *through_origin.leave_one_out], [2, 0], atol=256 * EPS)


@pytest.mark.parametrize("shape", [(20_000, 5), (5, 20_000)])
def test_ridge_holds_no_square_of_the_longer_side(shape):
    X = np.random.default_rng(0).normal(size=shape)
    linear.fit_ridge(X[:4, :4], X[:4, 0], 1)
    tracemalloc.start()
    model = linear.fit_ridge(X, X[:, 0], 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 120 * X.nbytes
    assert_allclose(X.T @ (X[:, 0] - model.predictions(X)), 2 * model.coef, atol=1e-9)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"l2": 0}, "l2 must be above 0"),
        ({"l2": np.inf}, "l2 must be finite"),
        ({"X": [[0], [np.nan], [1]]}, "X must be finite"),
        ({"y": [1, 2]}, "y must have shape"),
        ({"sample_weight": [0, 0, 0]}, "sample_weight must not be all zero"),
        ({"fit_intercept": 2}, "fit_intercept must be at most 1"),
        ({"X": [[0], [1e-200], [2e-200]], "y": [0, 0, 1e300], "l2": 1e-300}, "overflows"),
        ({"X": [[0.1, 0.1], [0.7, 0.7], [2.3, 2.3]], "l2": 1e-60}, "l2 is lost in the rounding"),
    ],
)
def test_ridge_names_what_it_refuses(change, message):
    with pytest.raises(ValueError, match=message):
        linear.fit_ridge(**{"X": [[0], [1], [2]], "y": [1, 1, 4], "l2": 1} | change)
