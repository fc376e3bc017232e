"""PCA against hand derivations, matrices with known singular values and published results."""

import pickle
import re

import numpy as np
import pytest
from scipy.linalg import hadamard, lapack

from mlcanon.reference import pca
from mlcanon.reference._core import memory
from mlcanon.reference._shared.pca import decompose as _decompose
from mlcanon.reference.pca import _fit

# The deviations from (1, 2) are ±2·(3, 4) and ±(4, −3), of the lengths 10 and 5.
X = np.array([[7.0, 10], [-5, -6], [5, -1], [-3, 5]])
METHODS = ["auto", "eigen", "svd"]


def near(values, scale=0):
    return pytest.approx(np.array(values, dtype=float), rel=4e-15, abs=4e-15 * scale)


def orthogonal(n, values, d):
    """Centred rows whose singular values are √n times these, with the axes as components."""
    return np.pad(hadamard(n)[:, 1 : len(values) + 1] * values, ((0, 0), (0, d - len(values))))


def test_formulas():
    assert pca.covariance(X) == near(np.array([[104, 72], [72, 146]]) / 3)
    assert pca.projected_variance(X, [3, 4]) == near(5000 / 3)
    assert pca.project(X[:2], [1, 2], [[1, 1], [0, 2], [4, -3]]).tolist() == [
        [14, 16, 0],
        [-14, -16, 0],
    ]


def test_formulas_under_an_offset():
    rows = 2**40 + np.array([[0.0], [0], [1]])
    assert pca.covariance(rows) == near([[1 / 3]])
    assert pca.projected_variance(rows, [3]) == near(3)
    assert pca.fit(rows, 1).projections(rows) == near([[-1 / 3], [-1 / 3], [2 / 3]])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (2**40, 1), (0, 2.0**-700), (0, 2.0**700)])
def test_fit_by_hand_at_any_offset_and_scale(method, offset, scale):
    rows = offset + scale * X
    model = pca.fit(rows, 2, method=method)
    assert model.mean.tolist() == [offset + scale, offset + 2 * scale]
    assert model.components == near([[0.6, 0.8], [0.8, -0.6]])
    assert model.singular_values == near(np.sqrt([200, 50]) * scale)
    assert model.variances == near([200 / 3 * scale * scale, 50 / 3 * scale * scale])
    assert model.projections(rows) / scale == near([[10, 0], [-10, 0], [0, 5], [0, -5]], 10)


@pytest.mark.parametrize("method", METHODS)
def test_variances_that_libraries_get_wrong(method):
    assert pca.fit(1e8 + np.array([[0], [1]] * 5), 1, method=method).variances == near([2.5 / 9])
    assert pca.fit([[0], [1], [2]], 1, method=method).variances == near([1])


@pytest.mark.parametrize("method", METHODS)
def test_us_arrests(published_data, method):
    path = published_data / "USArrests.csv"
    rows = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(1, 2, 3, 4))
    model = pca.fit((rows - rows.mean(axis=0)) / rows.std(axis=0, ddof=1), 4, method=method)
    first = [0.5358995, 0.5831836, 0.2781909, 0.5434321]
    assert model.components[0] == pytest.approx(first, abs=5e-8)
    assert model.variances == pytest.approx([2.480, 0.990, 0.357, 0.173], abs=5e-4)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize(("n", "d", "k"), [(50, 6, 6), (8, 6, 3), (5, 9, 4), (3, 9, 9), (2, 2, 2)])
def test_every_branch_gives_the_leading_eigenvectors(method, large, n, d, k, monkeypatch):
    if large:
        monkeypatch.setattr(_fit, "LEAST_EIGEN_WORK", 0)
        monkeypatch.setattr(_decompose, "MAX_SMALL_SIDE", 0)
        monkeypatch.setattr(_decompose, "CHUNK_ROWS", 7)
        monkeypatch.setattr(_decompose, "LEAST_SURPLUS", 1)
    rows = np.random.default_rng(n).normal(size=(n, d))
    model, sigma = pca.fit(rows, k, method=method), np.cov(rows.T)
    axes = model.components
    assert model.variances == near(np.linalg.eigvalsh(sigma)[::-1][:k], 10)
    assert axes @ axes.T == near(np.eye(k), 1)
    assert axes @ sigma == near(model.variances[:, None] * axes, 10)
    assert model.projections(rows) == near((rows - rows.mean(axis=0)) @ axes.T, 10)
    assert model.total_variance == near(sigma.trace(), 10)
    assert not model.variances[n - 1 :].any()
    assert model.method == {"auto": "eigen" if large else "svd"}.get(method, method)


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize(("n", "d"), [(64, 3), (4, 3), (4, 9)])
def test_the_default_finds_small_values_among_mixed_units(large, n, d, monkeypatch):
    if large:
        monkeypatch.setattr(_fit, "LEAST_EIGEN_WORK", 0)
        monkeypatch.setattr(_decompose, "MAX_SMALL_SIDE", 0)
    # Each column is its predecessor's pattern plus one of its own, in far smaller units. So each
    # singular value is that of the new pattern alone, to a relative 2⁻⁸⁰.
    units = np.array([2.0**40, 1, 2.0**-40])
    rows = orthogonal(n, np.ones(3), d)
    rows[:, :3] = (np.cumsum(rows[:, :3], axis=1) * units)[:, [2, 0, 1]]
    model = pca.fit(rows, 3)
    assert model.singular_values == near(n**0.5 * units)
    assert model.method == "svd"


def test_the_default_finds_a_small_value_of_nearly_collinear_columns(monkeypatch):
    monkeypatch.setattr(_fit, "LEAST_EIGEN_WORK", 0)
    rows = orthogonal(64, [1, 2.0**-30], 2) @ np.array([[3, 4], [4, -3]])
    assert pca.fit(rows, 2).singular_values == near([40, 40 * 2.0**-30], 40)
    assert pca.fit(rows, 1).method == "eigen"


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("n", "d"), [(16, 5), (4, 6)])
@pytest.mark.parametrize("values", [[], [3], [2, 2]])
def test_constant_columns_and_equal_variances(method, n, d, values):
    model = pca.fit(orthogonal(n, values, d) + 0.125, d, method=method)
    assert model.singular_values == near(np.pad(values, (0, d - len(values))) * n**0.5)
    assert model.components @ model.components.T == near(np.eye(d), 1)


def test_the_model_is_frozen_and_leaves_its_input_alone():
    rows = X.copy()
    model = pickle.loads(pickle.dumps(pca.fit(rows, 1)))
    assert np.array_equal(rows, X)
    assert not model.components.flags.writeable
    assert model.projections(X[:1]) == near([[10]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pca.covariance([[1, 2]]), "X must have at least 2 rows"),
        (lambda: pca.covariance([[1], [np.inf]]), "X must be finite"),
        (lambda: pca.projected_variance(X, [1]), "w must have shape (2,)"),
        (lambda: pca.project(X, [0, 0], [[1]]), "components must have shape (1, 2)"),
        (lambda: pca.project([[1e308]], [0], [[4]]), "X is too large"),
        (lambda: pca.fit(X, 3), "dimensions must be at most 2"),
        (lambda: pca.fit(X, 0), "dimensions must be at least 1"),
        (lambda: pca.fit(X, 1, method="qr"), "method must be one of"),
        (lambda: pca.fit(X, 1).projections([[1]]), "query must have shape"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        call()


@pytest.mark.parametrize("fails", [False, True])
@pytest.mark.parametrize("gap", [0, 1e-15, 1e-9, 2e-3])
def test_a_few_close_eigenvalues_keep_orthonormal_vectors(gap, fails, monkeypatch):
    if fails:
        monkeypatch.setattr(lapack, "dsyevx", lambda *_, **__: (None, None, 4, None, 1))
    lengths = 1 - gap * np.arange(40)
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(40, 40)))[0]
    rows = orthogonal(64, lengths, 40) @ turn
    model = pca.fit(rows, 4, method="eigen")
    axes, bound = model.components, 40 * np.finfo(float).eps  # LAPACK's, for 40 columns
    assert model.singular_values == pytest.approx(8 * lengths[:4], rel=bound, abs=0)
    assert np.abs(axes @ axes.T - np.eye(4)).max() < bound
    assert np.abs(axes @ np.cov(rows.T) - model.variances[:, None] * axes).max() < bound


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_bad_entry_is_named_even_where_no_component_uses_it(bad):
    with pytest.raises(ValueError, match=r"X must be finite, but X\[1, 1\]"):
        pca.project([[0, 0], [0, bad]], [0, 0], [[1, 0]])


def test_a_result_that_cannot_fit_is_refused(monkeypatch):
    monkeypatch.setattr(memory, "available", lambda: 1e6)
    wide = np.eye(2, 3000)
    with pytest.raises(MemoryError, match="for 3,000 columns"):
        pca.covariance(wide)
    with pytest.raises(MemoryError, match="for 3,000 components"):
        pca.fit(wide, 3000)
    assert pca.fit(wide, 1).variances == near([1])
