"""The linear estimators against the spec, values by hand, and their namesakes."""

import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import softmax
from sklearn import datasets, linear_model, svm
from sklearn.base import is_classifier

from mlcanon.conformance import judge
from mlcanon.reference import estimators as e
from support.estimators import FAMILIES, clusters, every, quick

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")

X, y = clusters()
VALUES = 2 + np.sin(X[:, 0]) + X[:, 1]
WEIGHTS = 1.0 + np.arange(len(y)) % 3
TOTAL = WEIGHTS.sum()
NAMES = [*FAMILIES["linear"], *FAMILIES["glm"], "LogisticRegression", "LinearSVC"]
every_plane = every(lambda estimator: type(estimator).__name__ in NAMES)


def assert_solves(id, fitted, targets, conventions=(), names=("coef", "intercept"), **inputs):
    fitted.fit(X, targets, WEIGHTS)
    answer = dict(zip(names, map(np.squeeze, (fitted.coef_, fitted.intercept_)), strict=True))
    inputs = {"X": X, "y": targets, "sample_weight": WEIGHTS} | inputs
    assert judge(id, inputs, answer, conventions=conventions).verdict == "pass"


@pytest.mark.parametrize(
    ("id", "estimator", "inputs"),
    [
        ("linear.fit_ridge", e.Ridge(3), {"l2": 3}),
        ("linear.fit", e.Ridge(0), {}),
        ("linear.fit_ridge", e.TweedieRegressor(alpha=0.5), {"l2": TOTAL / 2}),
        ("linear.fit_elastic_net", e.Lasso(0.125), {"l1": TOTAL / 8, "l2": 0}),
        ("linear.fit_elastic_net", e.ElasticNet(0.25, l1_ratio=0.25), {"l1": 4.5, "l2": 13.5}),
        ("linear.fit_elastic_net", e.Ridge(positive=True), {"l1": 0, "l2": 1, "positive": 1}),
        ("glm.fit", e.PoissonRegressor(), {"power": 1, "l2": TOTAL}),
        ("glm.fit", e.GammaRegressor(alpha=0), {"power": 2, "l2": 0}),
        ("glm.fit", e.TweedieRegressor(power=1.5, link="log"), {"power": 1.5, "l2": TOTAL}),
    ],
)
def test_a_regressor_solves_the_specs_problem(id, estimator, inputs):
    assert_solves(id, estimator, VALUES, **inputs)


@pytest.mark.parametrize(
    ("settings", "l1", "l2"),
    [
        ({}, 0, 2),
        ({"l1_ratio": 0.25, "solver": "saga"}, 0.5, 1.5),
        ({"penalty": "elasticnet", "l1_ratio": 0.25}, 0.5, 1.5),
        ({"penalty": "l2", "l1_ratio": None}, 0, 2),
    ],
)
def test_logistic_regression_solves_the_specs_problems(settings, l1, l2):
    estimator = e.LogisticRegression(C=0.5, **settings)
    assert_solves("logistic.fit_multinomial", estimator, y, l1=l1, l2=l2)
    scores = X @ estimator.coef_.T + estimator.intercept_
    assert_allclose(estimator.decision_function(X), scores, atol=1e-13)
    assert_allclose(estimator.predict_proba(X), softmax(scores, axis=1))
    assert_solves("logistic.fit", estimator, y % 2, l1=l1, l2=l2)


def test_liblinears_logistic_and_svm_models_penalise_the_intercept():
    convention = ["intercept penalised"]
    assert_solves("logistic.fit", e.LogisticRegression(solver="liblinear"), y % 2, convention, l2=1)
    signs = 2 * (y % 2) - 1
    assert_solves("svm.fit_squared_hinge", e.LinearSVC(C=2), signs, convention, "wb", C=2)
    with pytest.raises(ValueError, match="solver='liblinear' has no multiclass model"):
        e.LogisticRegression(solver="liblinear").fit(X, y)


@pytest.mark.parametrize(("penalty", "pulled"), [(None, 0), ("l1", 1)])
def test_a_logistic_softmax_without_l2_by_hand(penalty, pulled):
    # At x = 0 the classes weigh 4 each. At x = 1, l1 = 1 moves a unit from the largest class to
    # the smallest, and the coefficient of the one between them stays 0.
    rows, labels, weights = np.c_[[0, 0, 0, 1, 1, 1]], [0, 1, 2] * 2, [4, 4, 4, 1, 4, 16]
    fitted = e.LogisticRegression(penalty, fit_intercept=False).fit(rows, labels, weights)
    assert_allclose(fitted.predict_proba([[1]])[0, 2], (16 - pulled) / 21, rtol=1e-9)
    if pulled:
        assert_allclose(fitted.predict_proba([[1]])[0, 0], 2 / 21, rtol=1e-9)
        assert fitted.coef_[1, 0] == 0


def test_logistic_regression_tells_ordered_classes_apart():
    x = np.random.default_rng(0).normal(size=(1200, 1))
    ranks = np.digitize(x[:, 0], np.quantile(x, np.arange(1, 6) / 6))
    assert e.LogisticRegression().fit(x, ranks).score(x, ranks) > 0.95


@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore:Inconsistent values")
@pytest.mark.parametrize(
    ("name", "settings", "targets"),
    [
        ("LinearRegression", {"positive": True}, np.c_[VALUES, y]),
        ("LinearRegression", {"fit_intercept": False}, np.c_[VALUES]),
        ("Ridge", {"alpha": np.array([0, 30])}, np.c_[VALUES, y]),
        ("Ridge", {}, np.c_[VALUES]),
        ("Lasso", {"alpha": 0.1}, np.c_[VALUES, y]),
        ("ElasticNet", {"alpha": 0.1, "positive": True}, np.c_[VALUES]),
        ("PoissonRegressor", {"solver": "newton-cholesky"}, y),
        ("GammaRegressor", {"solver": "newton-cholesky", "fit_intercept": False}, VALUES),
        ("TweedieRegressor", {"solver": "newton-cholesky"}, VALUES - 3),
        ("LogisticRegression", {"solver": "newton-cholesky", "class_weight": "balanced"}, y),
        ("LogisticRegression", {"solver": "liblinear", "intercept_scaling": 3}, y == 1),
        ("LogisticRegression", {"solver": "liblinear", "penalty": "l1"}, y == 1),
        ("LinearSVC", {"intercept_scaling": 3}, y),
        ("LinearSVC", {"class_weight": {0: 9, 2: 0.5}}, y),
        ("LinearSVC", {"class_weight": "balanced"}, y),
        ("LinearSVC", {"fit_intercept": False, "class_weight": {True: 3}}, y == 1),
    ],
)
def test_a_plane_has_its_namesakes_values_and_shapes(name, settings, targets):
    theirs = getattr(svm if name == "LinearSVC" else linear_model, name)(tol=1e-10, **settings)
    ours = getattr(e, name)(**settings)
    for one in ours, theirs:
        one.fit(X, targets, WEIGHTS)
    for read in (
        lambda one: one.coef_,
        lambda one: one.intercept_,
        lambda one: getattr(one, "decision_function", one.predict)(X),
        lambda one: one.score(X, targets, WEIGHTS),
    ):
        assert np.shape(read(ours)) == np.shape(read(theirs))
        assert_allclose(read(ours), read(theirs), atol=1e-5)


def test_a_linear_svms_class_weight_of_zero_leaves_its_rows_among_the_rest():
    fitted, plain = (e.LinearSVC(class_weight=one).fit(X, y, WEIGHTS) for one in ({1: 0}, None))
    assert_allclose(fitted.coef_[[0, 2]], plain.coef_[[0, 2]])
    assert set(fitted.predict(X)) == {0, 2}


@every_plane
@pytest.mark.parametrize("layout", [sparse.csc_array, sparse.coo_matrix])
def test_sparse_rows_give_the_same(name, layout):
    rows, estimator = X * (X > 1), quick(name)
    targets = y if is_classifier(estimator) else 10 * VALUES
    method = getattr(estimator, "decision_function", estimator.predict)
    estimator.fit(rows, targets, WEIGHTS)
    expected = method(rows)
    estimator.fit(layout(rows), targets, WEIGHTS)
    assert_allclose(method(layout(rows)), expected, atol=1e-9)


@every_plane
def test_dependent_and_constant_columns_and_unix_times_cost_no_score(name):
    estimator, random = quick(name), np.random.default_rng(0)
    rows, targets = (
        datasets.load_wine(return_X_y=True)
        if is_classifier(estimator)
        else datasets.load_diabetes(return_X_y=True, scaled=False)
    )
    n, plain = len(rows), estimator.fit(rows, targets).score(rows, targets)
    rows = np.c_[rows, np.eye(4)[np.arange(n) % 4], np.ones(n), 1.7e9 + random.integers(0, 3e7, n)]
    assert estimator.fit(rows, targets).score(rows, targets) > plain - 0.01


@every_plane
def test_wide_data_take_a_few_times_their_own_memory(name):
    rows, targets = np.random.default_rng(0).normal(size=(20, 8000)), 1 + np.arange(20)
    estimator = quick(name)
    for classes in (2, 20) if name == "LogisticRegression" else (3,):
        estimator.fit(rows[:, :200], 1 + targets % classes)  # loads the kernels
        tracemalloc.start()
        estimator.fit(rows, 1 + targets % classes)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 10 * rows.nbytes


def test_a_wide_logistic_softmax_is_the_specs_whatever_the_scales():
    random = np.random.default_rng(0)
    rows, labels = random.normal(size=(6, 14)) * np.logspace(-6, 7, 14), np.arange(6) % 3
    fitted = e.LogisticRegression().fit(rows, labels)
    answer = {"coef": fitted.coef_, "intercept": fitted.intercept_}
    result = judge("logistic.fit_multinomial", {"X": rows, "y": labels, "l2": 1}, answer)
    assert result.verdict == "pass"


def test_a_linear_ridge_model_keeps_no_data():
    many = np.tile(X, (100, 1)), np.tile(VALUES, 100)
    assert len(pickle.dumps(e.Ridge().fit(*many))) < X.nbytes * 2


def test_a_linear_rank_is_given_only_where_it_is_known():
    assert_array_equal(e.LinearRegression().fit(sparse.csr_array(X), VALUES).rank_, 4)
    assert not hasattr(e.LinearRegression(positive=True).fit(X, VALUES), "rank_")


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (e.TweedieRegressor(power=3), "power must be 0, or from 1 to 2, but is 3"),
        (e.TweedieRegressor(link="log"), "link must be 'identity' at power=0.0, but is 'log'"),
        (e.TweedieRegressor(power=1, link="identity"), "link must be 'log'"),
        (e.GammaRegressor(), "y must be above 0"),
        (e.Ridge([1, 2]), r"alpha must have shape \(1,\)"),
        (e.LinearSVC(loss="hinge"), "loss must be one of 'squared_hinge', but is 'hinge'"),
        (e.LinearSVC("l1"), "penalty must be one of 'l2', but is 'l1'"),
        (e.LogisticRegression("elasticnet", l1_ratio=None), "l1_ratio must hold real numbers"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(X, y)
