"""LDA against hand derivations, exact fractions and published results."""

import math
import pickle
import re
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest

from mlcanon.reference import lda
from mlcanon.reference._core import memory, threads
from mlcanon.reference._numerics import products
from mlcanon.reference._shared.lda import means as class_means

# The deviations are ±(1, 1) about (1, 1) and ±(1, 0), 0 about (5, 3). So S_W = [[4, 2], [2, 2]],
# Σ = S_W/3 and Σ⁻¹ = [[3/2, −3/2], [−3/2, 3]].
X = np.array([[0.0, 0], [4, 3], [2, 2], [5, 3], [6, 3]])
Y = np.array([0, 1, 0, 1, 1])
MEANS, SIGMA, PRIORS = [[1, 1], [5, 3]], np.array([[4, 2], [2, 2]]) / 3, [0.4, 0.6]


def near(values, scale=0):
    return pytest.approx(np.array(values, dtype=float), rel=1e-14, abs=1e-14 * scale)


def test_formulas_of_labelled_rows():
    assert lda.class_means(X, Y).tolist() == MEANS
    assert lda.priors(Y).tolist() == PRIORS
    assert lda.within_scatter(X, Y).tolist() == [[4, 2], [2, 2]]
    assert lda.pooled_covariance(X, Y) == near(SIGMA)
    assert lda.between_scatter(X, Y).tolist() == [[16, 8], [8, 4]]
    assert lda.projected_means(X, Y, [1, 2]).tolist() == [3, 11]
    assert lda.projected_scatters(X, Y, [1, 2]).tolist() == [18, 2]
    assert lda.fisher_direction(X, Y) == near([1, 0], 1)


@pytest.mark.parametrize("length", [1, 1e200, 1e-200])
@pytest.mark.parametrize("unit", [1, 2.0**700, 2.0**-700])
def test_fisher_criterion(length, unit):
    assert lda.fisher_criterion(X * unit, Y, [length, 2 * length]) == near(64 / 20)


def test_formulas_of_given_parameters():
    # Σ⁻¹μ is (0, 3/2) and (3, 3/2), so δ₁ − δ₀ = 3x₀ − 9 + ln(3/2).
    arguments = [[3, 0], [0, 2]], MEANS, SIGMA, PRIORS
    deltas = np.array([[-0.75, -0.75], [2.25, -6.75]]) + np.log(PRIORS)
    odds = 1.5 * math.exp(-9)
    assert lda.discriminant(*arguments) == near(deltas)
    assert lda.posterior(*arguments) == near([[0.4, 0.6], [1 / (1 + odds), odds / (1 + odds)]])
    assert lda.classify(*arguments).tolist() == [1, 0]
    assert lda.boundary_normal(MEANS, SIGMA) == near([3, 0], 1)
    assert lda.boundary_offset(MEANS, SIGMA, PRIORS) == near(math.log(1.5) - 9)


def test_ties_tails_and_impossible_classes():
    means, third = [[0], [2], [4]], [1 / 3] * 3
    assert lda.classify([[1], [3]], means, [[1]], third).tolist() == [0, 1]
    assert lda.posterior([[-1e300], [1e300]], means, [[1]], third).tolist() == [
        [1, 0, 0],
        [0, 0, 1],
    ]
    assert lda.posterior([[0], [4]], means, [[1]], [0, 1, 0]).tolist() == [[0, 1, 0]] * 2
    assert lda.discriminant([[0]], means, [[1]], [0, 1, 0]).tolist() == [[-np.inf, -2, -np.inf]]


@pytest.mark.parametrize("far", [0.0, 2.0**41])
def test_a_distant_class_does_not_blur_its_neighbours(far):
    means = [[far], [2.0**40], [2.0**40 + 2]]
    got = lda.posterior([[2.0**40 + 1.5]], means, [[1]], [0.5, 0.25, 0.25])
    assert got == near([[0, 1 / (1 + math.e), math.e / (1 + math.e)]])


def test_fit_with_and_without_priors():
    for given, priors in ((None, PRIORS), ([0.9, 0.1], [0.9, 0.1])):
        model = lda.fit(X, Y, given)
        assert (model.means.tolist(), model.priors.tolist()) == (MEANS, priors)
        assert model.covariance == near(SIGMA)
        assert model.direction == near([3, 0], 1)
        assert model.probabilities([[3, 0]]) == near([priors])
        assert model.labels([[3, 0]]) == np.argmax(priors)


def exact_fit(X, y):
    """The means, covariance and posterior by the textbook's formulas, in fractions."""
    rows = np.vectorize(Fraction)(X)
    sizes, d = np.bincount(y), X.shape[1]
    means = np.array([rows[y == k].sum(axis=0) / int(size) for k, size in enumerate(sizes)])
    covariance = (rows - means[y]).T @ (rows - means[y]) / (len(y) - len(sizes))
    system = np.hstack([covariance, means.T])
    for j in range(d):
        pivot = system[j] / system[j, j]
        system -= np.outer(system[:, j], pivot)
        system[j] = pivot
    deltas = rows @ system[:, d:] - (means.T * system[:, d:]).sum(axis=0) / 2
    odds = sizes * np.exp((deltas - deltas.max(axis=1, keepdims=True)).astype(float))
    return means, covariance, odds / odds.sum(axis=1, keepdims=True)


def three_classes():
    random = np.random.default_rng(0)
    y = np.repeat([1, 0, 2], [25, 7, 13])
    return random.standard_normal((45, 5)) + random.standard_normal((3, 5))[y] / 2, y


@pytest.mark.parametrize("path", ["whole", "blocks", "bands"])
@pytest.mark.parametrize(
    ("offset", "scale"),
    [(0, 1), (2.0**40, 1), (2.0**50, 1), (0, 2.0 ** np.array([-40, 40, 0, -300, 300]))],
)
def test_fit_matches_exact_arithmetic(monkeypatch, path, offset, scale):
    if path != "whole":
        monkeypatch.setattr(threads, "BLOCK_WORK", 100 if path == "blocks" else 1)
        monkeypatch.setattr(class_means, "BLOCK_ROWS_PER_CLASS", 2)
        monkeypatch.setattr(products, "BAND", 5 if path == "blocks" else 2)
    X, y = three_classes()
    X = X * scale + offset
    means, covariance, posterior = exact_fit(X, y)
    model = lda.fit(X, y)
    units = np.outer(scale, scale)
    assert np.array_equal(model.means, means.astype(float))
    assert model.covariance / units == near(covariance / units, 1)
    assert model.probabilities(X) == near(posterior, 1)
    assert np.array_equal(model.labels(X), posterior.argmax(axis=1))


def test_decisions_survive_a_covariance_beyond_float64():
    X, y = three_classes()
    scaled = X * 2.0 ** np.array([700, -700, 0, 700, -700])
    assert lda.fit(scaled, y).probabilities(scaled) == near(exact_fit(X, y)[2], 1)


def test_a_mean_survives_cancellation():
    assert lda.class_means([[1e30], [3], [-1e30]], [0, 0, 0]).tolist() == [[1]]


@pytest.mark.parametrize("scale", [1, 1e-30, 1e30])
def test_singularity_is_named_at_any_scale(scale):
    X, y = three_classes()
    X[:, 1] *= scale
    for column, cause in (
        (0.1 * y * scale, "column 5 is constant within every class"),
        (X[:, 1], "columns 1, 5 are collinear"),
        (0.3 * X[:, 0] - X[:, 1] / scale + y, "columns 0, 1, 5 are collinear"),
    ):
        with pytest.raises(ValueError, match=f"X is singular: {cause}"):
            lda.fit(np.column_stack([X, column]), y)


def test_nearly_collinear_columns_are_fitted():
    X, y = three_classes()
    X[:, 4] = X[:, 3] + 2.0**-20 * X[:, 4]
    # The condition number is about 2⁴², and a posterior may move by that many eps.
    assert lda.fit(X, y).probabilities(X) == pytest.approx(exact_fit(X, y)[2], abs=2.0**-10)


def test_fit_makes_no_copy_of_the_rows():
    X, y = np.random.default_rng(0).standard_normal((40_000, 50)), np.arange(40_000) % 3
    lda.fit(X[:99], y[:99])
    tracemalloc.start()
    lda.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 4


def test_the_model_is_frozen_and_its_own():
    rows, priors = X.copy(), np.array([0.9, 0.1])
    model = lda.fit(rows, Y, priors)
    assert np.array_equal(rows, X)
    rows[:] = priors[:] = 0
    for each in (model, pickle.loads(pickle.dumps(model))):
        assert each.priors.tolist() == [0.9, 0.1]
        assert each.labels(X).tolist() == Y.tolist()
        arrays = each.means, each.priors, each.covariance, each.direction
        assert not any(array.flags.writeable for array in arrays)


def test_three_classes_have_no_direction():
    with pytest.raises(AttributeError, match="needs two classes, but y had 3"):
        _ = lda.fit(*three_classes()).direction


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lda.fit(X[:3], Y[:3]), "too few rows; 2 columns and 2 classes need 4"),
        (lambda: lda.pooled_covariance(X[:2], Y[:2]), "every class has only one"),
        (lambda: lda.fit(X, Y + 1), "y must hold every class"),
        (lambda: lda.fit(X, Y, [1]), "priors must have shape (2,)"),
        (lambda: lda.fit(X, Y, [1, 1]), "priors must sum to 1"),
        (lambda: lda.fit([[0], [np.nan], [1]], [0, 0, 1]), "X[1, 0] is nan"),
        (lambda: lda.fit([[0], [1], [np.inf]], [0, 0, 1]), "X[2, 0] is inf"),
        (lambda: lda.class_means([[1e308], [1e308]], [0, 0]), "X is too large"),
        (lambda: lda.fit(X, Y).labels([[1]]), "query must have shape (1, 2)"),
        (lambda: lda.between_scatter(X, [0, 1, 2, 0, 1]), "y must have two classes, but has 3"),
        (lambda: lda.fisher_criterion(X, Y, [0, 0]), "no scatter along w"),
        (lambda: lda.projected_means(X, Y, [1]), "w must have shape (2,)"),
        (lambda: lda.boundary_normal([[0], [1], [2]], [[1]]), "means must have shape (2, 1)"),
        (lambda: lda.boundary_normal(MEANS, [[1, 0], [1, 1]]), "covariance must be symmetric"),
        (lambda: lda.boundary_normal(MEANS, [[1, 2], [2, 1]]), "a negative eigenvalue"),
        (lambda: lda.boundary_normal(MEANS, [[1, 0], [0, -1]]), "a negative variance"),
        (lambda: lda.boundary_normal(MEANS, [[1, 0], [0, 0]]), "column 1 is constant"),
        (lambda: lda.boundary_normal(MEANS, [[1, 2], [2, 4]]), "columns 0, 1 are collinear"),
        (lambda: lda.boundary_normal([[0], [1e300]], [[1e-300]]), "overflows float64"),
        (lambda: lda.classify([[1e300]], [[0], [1e200]], [[1]], PRIORS), "X[0] is too far"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        call()


def test_the_vowel_error_rates_of_hastie_tibshirani_and_friedman(published_data):
    table = np.loadtxt(published_data / "vowel.csv", delimiter=",", skiprows=1)
    X, y, train = table[:, 2:12], table[:, 1] - 1, table[:, 12] == 1
    wrong = lda.fit(X[train], y[train]).labels(X) != y
    assert (wrong[train].sum(), wrong[~train].sum()) == (167, 257)


def test_fishers_irises(published_data):
    X = np.loadtxt(published_data / "iris.csv", delimiter=",", skiprows=1, usecols=(1, 2, 3, 4))
    direction = lda.fisher_direction(X[:100], np.repeat([0, 1], 50))
    assert direction == pytest.approx([-0.0311511, -0.1839075, 0.2221044, 0.3147370], abs=1e-6)


@pytest.mark.parametrize(
    "call", [lda.within_scatter, lda.pooled_covariance, lda.between_scatter, lda.fit]
)
def test_a_matrix_that_cannot_fit_is_refused(call, monkeypatch):
    monkeypatch.setattr(memory, "SMALL", 0)
    monkeypatch.setattr(memory, "available", lambda: 100)
    X, y = three_classes()
    with pytest.raises(MemoryError, match="for 5 columns"):
        call(X, y % 2)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([0, 2, 2], "lacks 1"),
        ([0, -1, 1], "whole numbers from 0"),
        ([0, 1, 2**40], "lacks 2"),
        ([0, 1], "shape"),
    ],
)
def test_labels_that_need_no_conversion_are_checked_too(labels, message):
    with pytest.raises(ValueError, match=message):
        lda.class_means(np.eye(3), np.array(labels, dtype=np.int64))
