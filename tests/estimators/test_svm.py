"""`SVC` and `SVR`, by hand and beside their namesakes."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm as theirs
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import ConvergenceWarning

from mlcanon.conformance import judge
from mlcanon.reference._core import memory
from mlcanon.reference.estimators import SVC, SVR
from support.estimators import clusters

SETTINGS = [{}, {"kernel": "linear"}, {"kernel": "poly", "gamma": "auto", "degree": 2, "coef0": 1}]
GRID = np.random.default_rng(0).uniform(0, 3, (2000, 4))


def assert_same_attributes(ours, namesake, *more):
    names = "support_ support_vectors_ n_support_ dual_coef_ intercept_ fit_status_ shape_fit_"
    for name in *names.split(), *more, *["coef_"] * (ours.kernel == "linear"):
        got, expected = getattr(ours, name), getattr(namesake, name)
        assert np.shape(got) == np.shape(expected), name
        # LIBSVM keeps its kernel in float32.
        assert_allclose(got, expected, rtol=1e-4, atol=1e-4, err_msg=name)
    assert np.shape(ours.n_iter_) == np.shape(namesake.n_iter_)
    assert hasattr(ours, "coef_") == hasattr(namesake, "coef_")


@pytest.mark.parametrize("settings", SETTINGS)
def test_svr_fits_its_namesakes_model(settings):
    X, y = clusters()
    ours, namesake = SVR(**settings).fit(X, y), theirs.SVR(tol=1e-9, **settings).fit(X, y)
    assert_same_attributes(ours, namesake)
    assert_allclose(ours.predict(GRID), namesake.predict(GRID), atol=1e-4)


def test_svr_by_hand():
    # The flattest line within 1/2 of both rows.
    fitted = SVR(kernel="linear", epsilon=0.5).fit([[0], [2]], [0, 3])
    assert_allclose([*fitted.coef_[0], *fitted.intercept_], [1, 0.5])
    assert_allclose(fitted.dual_coef_, [[-0.5, 0.5]])


def test_an_svr_whose_tube_holds_every_row_has_no_support():
    fitted = SVR(epsilon=5).fit([[0], [2]], [0, 3])
    assert (fitted.n_support_.tolist(), fitted.dual_coef_.shape) == ([0], (1, 0))
    assert fitted.predict([[7]]) == 1.5


def test_svr_obeys_the_spec():
    X, y = clusters()
    weights = 1.0 + np.arange(len(y)) % 3
    fitted = SVR(gamma=0.5, C=2, epsilon=0.25).fit(X, y, weights)
    alpha = np.zeros(len(y))
    alpha[fitted.support_] = fitted.dual_coef_[0]
    inputs = {"X": X, "y": y, "C": 2, "epsilon": 0.25, "kernel": "rbf", "gamma": 0.5}
    inputs |= {"coef0": 0, "degree": 3, "sample_weight": weights, "query": GRID[:3]}
    answer = {"alpha": alpha, "b": fitted.intercept_[0], "predictions": fitted.predict(GRID[:3])}
    assert judge("svm.fit_regression", inputs, answer).verdict == "pass"


def test_weights_count_in_an_svrs_gamma():
    """scikit-learn 1.9.1 gives 1.39, and 1.10 with nine copies of the last row."""
    fitted = SVR().fit([[0], [1], [2], [3]], [0, 1, 1, 3], [1, 1, 1, 9])
    assert fitted.predict([[2]]) == pytest.approx(1.10, abs=0.005)


@pytest.mark.parametrize("class_weight", [None, "balanced", {1: 3}])
def test_svc_has_its_namesakes_attributes(class_weight):
    X, y = (part[5:] for part in clusters())
    namesake = theirs.SVC(tol=1e-9, class_weight=class_weight).fit(X, y)
    assert_same_attributes(SVC(class_weight=class_weight).fit(X, y), namesake, "class_weight_")


def test_svc_settles_tied_votes_as_its_namesake_does():
    X, y = clusters(4, spread=2)
    found = []
    for break_ties in False, True:
        settings = {"kernel": "linear", "break_ties": break_ties}
        found.append(SVC(**settings).fit(X, y).predict(GRID))
        assert_array_equal(found[-1], theirs.SVC(tol=1e-9, **settings).fit(X, y).predict(GRID))
    assert (found[0] < found[1]).any()


@pytest.mark.parametrize("classes", [2, 3])
def test_an_svc_gives_a_decision_of_0_to_the_second_class(classes):
    X, y = np.eye(classes), np.arange(classes)
    far = np.full((1, classes), 1e3)
    assert SVC().fit(X, y).predict(far) == theirs.SVC().fit(X, y).predict(far) == classes - 1
    assert SVC(break_ties=True).fit(X, y).predict(far) == 0


@pytest.mark.parametrize("kind", [SVC, SVR])
def test_an_svm_takes_a_sparse_x_as_far_as_memory_allows(kind, monkeypatch):
    X, y = clusters()
    X[X < 1] = 0
    fitted = kind().fit(sparse.coo_matrix(X), y)
    assert_array_equal(fitted.predict(sparse.csc_array(GRID)), kind().fit(X, y).predict(GRID))
    monkeypatch.setattr(memory, "available", lambda: 10**9)
    with pytest.raises(MemoryError, match="sparse X in dense form"):
        kind().fit(sparse.csr_array((len(y), 10**9)), y)


def test_an_svc_of_format_0_still_breaks_ties():
    file = Path(__file__).parents[1] / "fixtures" / "pickles" / "format-0" / "SVC-three.pickle"
    assert pickle.loads(file.read_bytes()).break_ties


def test_a_calibrated_svc_gives_the_probabilities_of_its_namesake():
    ours, namesake = (
        CalibratedClassifierCV(one, cv=2, ensemble=False).fit(*clusters()).predict_proba(GRID[:9])
        for one in (SVC(), theirs.SVC(tol=1e-9))
    )
    assert_allclose(ours, namesake, atol=1e-4)


@pytest.mark.parametrize("kind", [SVC, SVR])
def test_an_svm_that_stops_short_says_so(kind):
    with pytest.warns(ConvergenceWarning):
        assert kind(max_iter=1).fit(*clusters()).fit_status_ == 1


@pytest.mark.parametrize("kind", [SVC, SVR])
def test_a_row_without_weight_may_hold_anything(kind):
    X, y = np.array([[1e300], [0], [1], [3]]), np.array([0, 0, 1, 1])
    weighed, without = kind().fit(X, y, [0, 1, 1, 1]), kind().fit(X[1:], y[1:])
    assert_allclose(weighed.dual_coef_, without.dual_coef_, rtol=1e-12)
