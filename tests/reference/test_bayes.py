"""Naive Bayes: worked values, limits, sparse input, blocks and bad input."""

import pickle
import re
from fractions import Fraction

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

from mlcanon.reference import bayes
from mlcanon.reference._core import threads
from mlcanon.reference.bayes import _model
from support import bayes as plain

DISCRETE = [bayes.fit_multinomial, bayes.fit_bernoulli]

# Manning, Raghavan and Schütze, Introduction to Information Retrieval, Examples 13.1 and 13.2.
DOCUMENTS = [[2, 1, 0, 0, 0, 0], [2, 0, 1, 0, 0, 0], [1, 0, 0, 1, 0, 0], [1, 0, 0, 0, 1, 1]]
TOPICS, NEW = [0, 0, 0, 1], [3, 0, 0, 0, 1, 1]


def joint(model, likelihood, x):
    return model.priors * [likelihood(x, p).prod() for p in model.feature_probabilities]


def test_the_published_multinomial_example():
    model = bayes.fit_multinomial(DOCUMENTS, TOPICS, alpha=1)
    products = joint(model, bayes.multinomial_likelihood, NEW)
    assert_allclose(products, [0.0003, 0.0001], rtol=0, atol=5e-5)
    assert_allclose(model.probabilities([NEW])[0], products / products.sum(), rtol=1e-14)
    assert model.labels([NEW]).tolist() == [0]


def test_the_published_bernoulli_example():
    model, new = bayes.fit_bernoulli(np.minimum(DOCUMENTS, 1), TOPICS, alpha=1), np.minimum(NEW, 1)
    products = joint(model, bayes.bernoulli, new)
    assert_allclose(products, [0.005, 0.022], rtol=0, atol=5e-4)
    assert products[0] == pytest.approx(0.005184, abs=5e-7)
    assert_allclose(model.probabilities([new])[0], products / products.sum(), rtol=1e-14)
    assert model.labels([new]).tolist() == [1]


def test_bernoulli_without_smoothing_is_certain():
    model = bayes.fit_bernoulli([[0], [1]], [0, 1], alpha=0)
    assert model.probabilities([[0], [1]]).tolist() == [[1, 0], [0, 1]]


def test_a_third_feature_one_feature_and_any_number_of_queries():
    X, y = np.array([[0, 0, 0], [1, 1, 1], [0, 0, 10], [1, 1, 11]]), [0, 0, 1, 1]
    assert bayes.fit_gaussian(X, y).labels(X).tolist() == y
    assert bayes.fit_gaussian(X[:, 2:], y).labels(X[1:3, 2:]).tolist() == [0, 1]


@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (2.0**52, 1), (0, 2.0**-500), (0, 2.0**500)])
def test_gaussian_by_hand(offset, scale):
    # x = 2 lies three deviations from both means, so the odds are the deviations', 1 to ½.
    model = bayes.fit_gaussian(offset + scale * np.array([[0], [1], [4], [6]]), [0, 0, 1, 1])
    assert model.variances.tolist() == [[scale**2 / 4], [scale**2]]
    assert model.means.tolist() == [[offset + scale / 2], [offset + scale * 5]]
    assert_allclose(model.probabilities([[offset + 2 * scale]]), [[2 / 3, 1 / 3]], rtol=1e-15)


@pytest.mark.parametrize("size", [1e-300, 0.1, 1e300])
def test_thousands_of_likelihoods(size):
    likelihoods = np.full((3, 5000), size)
    likelihoods[1, 0], likelihoods[2, -1] = 2 * size, 0
    assert_allclose(bayes.posterior([0.25, 0.25, 0.5], likelihoods), [1 / 3, 2 / 3, 0], rtol=1e-15)


def test_thousands_of_features():
    # The classes differ in the first feature alone, so the others cancel.
    X = np.tile([[0], [1], [0], [1]], 5000)
    X[:, 0], y, query = [1, 1, 0, 1], [0, 0, 1, 1], np.ones((1, 5000))
    assert_allclose(bayes.fit_bernoulli(X, y).probabilities(query), [[0.6, 0.4]], rtol=1e-11)
    X[:, 1] = [0, 1, 1, 1]
    query[0, 0] = 3  # chances of 3 and 2 in the first word, and the reverse in the second
    assert_allclose(bayes.fit_multinomial(X, y).probabilities(query), [[9 / 13, 4 / 13]], rtol=1e-9)
    X[:, 0], X[:, 1], query[0, 0] = [0, 1, 4, 6], X[:, 2], 2
    assert_allclose(bayes.fit_gaussian(X, y).probabilities(query), [[2 / 3, 1 / 3]], rtol=1e-11)


def test_a_narrow_density_far_out_does_not_underflow():
    expected = np.exp(300 * np.log(2) - 800) / np.sqrt(2 * np.pi)
    assert_allclose(bayes.gaussian([40 * 2.0**-300], [0], [2.0**-600]), expected, rtol=1e-12)


@pytest.mark.parametrize("fit", DISCRETE)
@pytest.mark.parametrize("tiny", [1e-20, 5e-324])
def test_no_smoothing_is_the_limit_even_where_no_class_allows_a_row(fit, tiny):
    X = [[1, 0, 0], [1, 0, 0], [1, 0, 0], [0, 1, 0], [0, 1, 0], [0, 0, 0]]
    y, query = [0, 0, 0, 1, 1, 2], [[a // 4, a // 2 % 2, a % 2] for a in range(8)]
    limit, near = fit(X, y, 0), fit(X, y, tiny)
    assert_allclose(limit.feature_probabilities, near.feature_probabilities, atol=1e-19)
    assert_allclose(limit.probabilities(query), near.probabilities(query), atol=1e-12)


def test_the_limit_by_hand():
    # Each class lacks one of the two words: the likelihoods are α/3 and α/1.
    model = bayes.fit_multinomial([[3, 0], [0, 1]], [0, 1], 0)
    assert_allclose(model.probabilities([[1, 1], [2, 1]]), [[0.25, 0.75], [1, 0]], rtol=1e-15)
    assert bayes.multinomial([[0, 0], [1, 3]], 0).tolist() == [[0.5, 0.5], [0.25, 0.75]]


def test_a_light_row_is_not_lost_among_heavy_ones():
    # Both classes lack the feature in a light row only, one of them three times as heavy.
    weights = [0.1, 1e-30, 0.1, 3e-30]
    model = bayes.fit_bernoulli([[1], [0], [1], [0]], [0, 0, 1, 1], 0, weights)
    assert_allclose(model.probabilities([[0]]), [[0.25, 0.75]], rtol=1e-13)


def test_ties_go_to_the_smallest_label():
    X, y = [[0], [1], [0], [1]], [1, 1, 0, 0]
    for fit in (*DISCRETE, bayes.fit_gaussian):
        assert fit(X, y).labels([[1]]).tolist() == [0]


def data(fit, rows=90):
    rng = np.random.default_rng(0)
    X = rng.poisson(0.7, (rows, 7)).astype(float)
    X = X + rng.normal(size=X.shape) if fit is bayes.fit_gaussian else X
    X = np.minimum(X, 1) if fit is bayes.fit_bernoulli else X
    return X, np.sort(np.arange(rows) % 3), rng.random(rows) * (rng.random(rows) > 0.2)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(threads, "BLOCK_WORK", 16)
    monkeypatch.setattr(_model, "READ_FOR_EACH_SUM", 1)


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("fit", [*DISCRETE, bayes.fit_gaussian])
def test_blocks_against_a_plain_computation(fit):
    X, y, weights = data(fit)
    settings = {"sample_weight": weights} | ({"alpha": 0.5} if fit in DISCRETE else {})
    before = X.copy(), weights.copy()
    model = pickle.loads(pickle.dumps(fit(X, y, **settings)))
    for name, expected in getattr(plain, fit.__name__)(X, y, query=X, **settings).items():
        got = getattr(model, name)
        assert callable(got) or not got.flags.writeable
        assert_allclose(got(X) if callable(got) else got, expected, rtol=1e-12)
    assert_array_equal(X, before[0])
    assert_array_equal(weights, before[1])


def test_a_sample_that_misleads_costs_no_accuracy():
    x, weights = np.arange(40) % 7 / 7, np.ones(40)
    x[0], weights[0] = 1e12, 1e-30  # the sample holds this row alone
    model = bayes.fit_gaussian(x[:, None], np.zeros(40), weights)
    pairs = [
        (Fraction(a), Fraction(w) / sum(map(Fraction, weights)))
        for a, w in zip(x, weights, strict=True)
    ]
    mean = sum(a * w for a, w in pairs)
    assert model.means.item() == pytest.approx(float(mean), rel=1e-15, abs=0)
    exact = float(sum((a - mean) ** 2 * w for a, w in pairs))
    assert model.variances.item() == pytest.approx(exact, rel=2e-15, abs=0)


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("fit", DISCRETE)
@pytest.mark.parametrize("alpha", [0, 0.5])
@pytest.mark.parametrize(
    "kind", ["csr_array", "csc_matrix", "coo_array", "lil_matrix", "dok_array"]
)
def test_sparse_is_dense(fit, alpha, kind):
    X, y, weights = data(fit, rows=18)
    sparse = getattr(scipy.sparse, kind)(X.astype(np.int8))
    model, dense = fit(sparse, y, alpha, weights), fit(X, y, alpha, weights)
    assert_allclose(model.feature_probabilities, dense.feature_probabilities, rtol=1e-14)
    assert_allclose(model.probabilities(sparse), dense.probabilities(X), rtol=1e-13)
    assert_array_equal(model.labels(sparse), dense.labels(X))


def test_repeated_sparse_entries_add_up_and_stay_in_place():
    X = scipy.sparse.csr_array(([1.0, 1, 1], [1, 1, 0], [0, 2, 3]), shape=(2, 2))
    assert bayes.fit_multinomial(X, [0, 1]).feature_probabilities[0].tolist() == [0.25, 0.75]
    with pytest.raises(ValueError, match=re.escape("X[0, 1] is 2")):
        bayes.fit_bernoulli(X, [0, 1])
    assert X.data.tolist() == [1, 1, 1]


def test_a_sparse_table_is_never_made_dense():
    n = 200_000  # as a dense array it would take 320 GB
    X, y = scipy.sparse.eye_array(n, format="csr"), np.arange(n) % 2
    for fit in DISCRETE:
        assert_array_equal(fit(X, y).labels(X), y)
    nothing = scipy.sparse.csr_array((1, 2))
    assert bayes.fit_multinomial(np.eye(2), [0, 1]).probabilities(nothing).tolist() == [[0.5, 0.5]]


def test_a_constant_column_can_be_given_a_variance():
    model = bayes.fit_gaussian([[0.1], [0.1], [0], [2]], [0, 0, 1, 1], added_variance=0.5)
    assert model.variances.tolist() == [[0.5], [1.5]]


@pytest.mark.parametrize("value", [0.1, 1e15 / 3, 1e200 / 3, 1e-200 / 3])
def test_a_constant_column_has_no_variance_even_in_a_class_that_the_sample_misses(value):
    y, weights = np.arange(40) % 2, np.random.default_rng(0).random(40)
    model = bayes.fit_gaussian(np.full((40, 1), value), y, weights, added_variance=2.0**-1000)
    assert model.means.tolist() == [[value]] * 2
    assert model.variances.tolist() == [[2.0**-1000]] * 2


def sparse(*rows):
    return scipy.sparse.csr_array(np.array(rows))


def out_of_bounds():
    X = sparse([1, 0], [0, 1])
    X.indices[1] = 9
    return X


PAIRS, Y = np.array([[0.0], [1], [4], [6]]), [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bayes.posterior([1, 0], [[0], [1]]), "no class is possible"),
        (lambda: bayes.posterior([1, 0], [[1], [-1]]), "likelihoods must not be negative"),
        (lambda: bayes.posterior([1, 1], [[1], [1]]), "priors must sum to 1"),
        (lambda: bayes.gaussian([0], [0], [0]), "variance must be positive"),
        (lambda: bayes.multinomial([[1]], -1), "alpha must be at least 0"),
        (lambda: bayes.multinomial([[1e308, 1e308]], 0), "counts or alpha is too large"),
        (lambda: bayes.multinomial_likelihood([1], [2]), "p must lie between 0 and 1"),
        (lambda: bayes.bernoulli([2], [0.5]), "x must hold only 0 and 1"),
        (lambda: bayes.fit_gaussian([[0], [1], [0.1], [0.1]], Y), "constant within class 1"),
        (lambda: bayes.fit_gaussian(PAIRS, Y, [0, 3, 1, 1]), "constant within class 0"),
        (lambda: bayes.fit_gaussian(PAIRS, Y, [1, 1, 0, 0]), "leaves class 1 no weight"),
        (lambda: bayes.fit_gaussian(PAIRS, Y, [1e308] * 4), "sample_weight is too large"),
        (lambda: bayes.fit_gaussian(PAIRS * 1e200, Y), "in class 0 overflows"),
        (lambda: bayes.fit_gaussian(PAIRS * 1e-200, Y), "in class 0 underflows"),
        (lambda: bayes.fit_gaussian([[0], [1], [np.nan]], [0] * 3, [1, 1, 0]), "X[2, 0] is nan"),
        (lambda: bayes.fit_gaussian(sparse([0], [1]), [0, 0]), "X is sparse"),
        (lambda: bayes.fit_gaussian(PAIRS, Y).labels([[1e300]]), "query[0] is too far"),
        (lambda: bayes.fit_gaussian(PAIRS, Y).labels([[1, 2]]), "query must have shape (1, 1)"),
        (lambda: bayes.fit_multinomial([[1], [-1]], [0, 1]), "X[1, 0] is -1"),
        (lambda: bayes.fit_multinomial([[1], [np.inf]], [0, 0], 1, [1, 0]), "X[1, 0] is inf"),
        (lambda: bayes.fit_multinomial([[1e308], [1e308]], [0, 0]), "X or alpha is too large"),
        (lambda: bayes.fit_multinomial(sparse([0, 0], [0, -1]), [0, 1]), "X[1, 1] is -1"),
        (lambda: bayes.fit_multinomial(sparse([1j]), [0]), "X must hold real numbers"),
        (lambda: bayes.fit_multinomial(out_of_bounds(), [0, 1]), "X is not a well-formed"),
        (lambda: bayes.fit_multinomial(PAIRS, Y).labels(sparse([1, 2])), "shape (1, 1)"),
        (lambda: bayes.fit_multinomial(PAIRS, Y).labels([[np.nan]]), "query[0, 0] is nan"),
        (lambda: bayes.fit_multinomial(np.eye(4), Y).labels([[1e308] * 4]), "too far"),
        (lambda: bayes.fit_bernoulli(PAIRS, Y), "X must hold only 0 and 1, but X[2, 0] is 4"),
        (lambda: bayes.fit_bernoulli([[1]], [0]).labels([[0.5]]), "query must hold only 0 and 1"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        call()


@pytest.mark.parametrize("weight", [None, 0.1])
def test_a_variance_keeps_its_digits_over_many_equal_terms(weight):
    n = 3 * 10**4
    X = np.resize([0.0, 0.0, 3.0], (n, 1))
    model = bayes.fit_gaussian(X, np.zeros(n, dtype=int), weight and np.full(n, weight))
    assert model.variances.item() == pytest.approx(2, rel=1e-15, abs=0)


def test_widening_a_model_is_fitting_with_added_variance():
    X, y, weights = data(bayes.fit_gaussian)
    model = bayes.fit_gaussian(X, y, weights).widened(0.5)
    fitted = bayes.fit_gaussian(X, y, weights, added_variance=0.5)
    assert_array_equal(model.variances, fitted.variances)
    assert_array_equal(model.probabilities(X), fitted.probabilities(X))
    with pytest.raises(ValueError, match="added_variance must be at least 0"):
        model.widened(-1)
    with pytest.raises(ValueError, match="overflows"):
        model.widened(1e308).widened(1e308)


@pytest.mark.parametrize("bad", [-1, np.nan, np.inf])
@pytest.mark.parametrize("fit", DISCRETE)
def test_a_bad_count_in_a_query_is_named_even_where_its_slope_is_0(fit, bad):
    model = fit([[0, 1], [1, 1]], [0, 0])
    with pytest.raises(ValueError, match=rf"query\[1, 0\] is {bad}"):
        model.labels([[1, 0], [bad, 0]])
