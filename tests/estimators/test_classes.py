"""Labels, weights and several classes, which the classifiers treat alike."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import is_classifier
from sklearn.utils.validation import has_fit_parameter

from support.estimators import clusters, every, every_classifier, outputs, quick, unsampled

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
weighted = every(lambda one: is_classifier(one) and has_fit_parameter(one, "sample_weight"))


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (["pear", "apple", "fig", "apple"], ["apple", "fig", "pear"]),
        (np.array(["b", "a", "10", "9"], dtype=object), ["10", "9", "a", "b"]),
        (pd.Series(["b", "a", "c", "a"], dtype="category"), ["a", "b", "c"]),
        ([True, False, False, True], [False, True]),
        (np.array([True, False, False, True], dtype=object), [False, True]),
        ([2, -1, 2, 0], [-1, 0, 2]),
        ([2**62, -(2**63), 2**62 + 1, 0], [-(2**63), 0, 2**62, 2**62 + 1]),
        (np.array([127, -128, 127, 0], dtype=np.int8), [-128, 0, 127]),
        (np.array([2**64 - 1, 2**64 - 2] * 2, dtype=np.uint64), [2**64 - 2, 2**64 - 1]),
        ([3.0, 1.0, 3.0, -2.0], [-2.0, 1.0, 3.0]),
    ],
)
def test_a_tree_gives_back_any_labels(y, classes):
    X = [[0], [1], [2], [3]]
    fitted = quick("DecisionTreeClassifier").fit(X, y)
    assert [(c, type(c)) for c in fitted.classes_.tolist()] == [(c, type(c)) for c in classes]
    assert fitted.predict(X).tolist() == list(y)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([0.5, 1.0], "continuous"),
        (np.array([0.5, 1], dtype=object), "continuous"),
        (np.array(["a", None], dtype=object), "cannot be sorted, as they are NoneType, str"),
        ([0.0, np.nan], "NaN"),
        (pd.Series(["a", None], dtype="string"), r"y has missing values \(pandas.NA\)"),
        (np.array(["2020-01-01", "NaT"], dtype="datetime64[D]"), r"y has missing values \(NaT\)"),
    ],
)
def test_what_is_no_label_is_refused(y, message):
    with pytest.raises(ValueError, match=message):
        quick("DecisionTreeClassifier").fit([[0], [1]], y)


@every_classifier
@pytest.mark.parametrize("names", [["yes", "no"], ["pear", "apple", "fig"]])
def test_distant_classes_are_learnt_under_their_names(name, names):
    X, codes = clusters(len(names), spread=0.1)
    X, y = np.round(X), np.array(names)[codes]
    X[:, 3] = np.arange(len(X)) % 2
    X += 0.01 * (X > 0) * (np.arange(len(X)) % 5)[:, None]
    fitted = quick(name).fit(X, y)
    assert fitted.classes_.tolist() == sorted(names)
    assert_array_equal(fitted.predict(X), y)
    if hasattr(fitted, "predict_proba"):
        assert_array_equal(fitted.classes_[fitted.predict_proba(X).argmax(axis=1)], y)


@every_classifier
def test_a_single_class_is_predicted_or_refused_by_name(name):
    estimator = quick(name)
    if hasattr(estimator, "decision_function"):
        with pytest.raises(ValueError, match=r"at least two classes, but y has one class: 'a'"):
            estimator.fit([[1, 2]], ["a"])
    else:
        assert estimator.fit([[1, 2]], ["a"]).predict([[3, 0]]).tolist() == ["a"]
        assert estimator.predict_proba([[3, 0]]).tolist() == [[1.0]]


@weighted
@pytest.mark.parametrize(("classes", "absent"), [(3, 0), (4, 2)])
def test_a_class_without_weight_keeps_its_column_and_is_never_predicted(name, classes, absent):
    X, y = clusters(classes)
    fitted = unsampled(name).fit(X, y, sample_weight=y != absent)
    without = unsampled(name).fit(X[y != absent], y[y != absent])
    assert fitted.classes_.tolist() == list(range(classes))
    assert_array_equal(fitted.predict(X), without.predict(X))
    if hasattr(fitted, "decision_function"):
        assert_array_equal(fitted.decision_function(X).argmax(axis=1), fitted.predict(X))
    if hasattr(fitted, "predict_proba"):
        expected = np.insert(without.predict_proba(X), absent, 0, axis=1)
        assert_allclose(fitted.predict_proba(X), expected, atol=1e-9)
        assert_allclose(np.exp(fitted.predict_log_proba(X)), expected, atol=1e-9)
    for attribute in ("theta_", "feature_log_prob_", "class_prior_", "n_support_"):
        assert len(getattr(fitted, attribute, range(classes))) == classes


@every(lambda estimator: "class_weight" in estimator.get_params())
@pytest.mark.parametrize(
    ("class_weight", "factors"),
    # The classes weigh 24, 12 and 0, so a balanced one weighs 18.
    [
        ("balanced", [0.75, 1.5, 0]),
        ({"1": 3}, [1, 3, 1]),
        ({"0": 2, "1": 1, "2": 1, "9": 5}, [2, 1, 1]),
    ],
)
def test_a_class_weight_multiplies_the_rows_weights(name, class_weight, factors):
    X, codes = clusters()
    y, weights = codes.astype(str), 2.0 - codes
    settings = {"gamma": 0.5} if name == "SVC" else {}
    fitted = quick(name, class_weight=class_weight, **settings).fit(X, y, weights)
    expected = quick(name, **settings).fit(X, y, weights * np.array(factors)[codes])
    scores = "decision_function" if hasattr(fitted, "decision_function") else "predict_proba"
    assert_allclose(getattr(fitted, scores)(X), getattr(expected, scores)(X), rtol=1e-12)


@pytest.mark.parametrize(
    ("class_weight", "message"),
    [
        ({"0": 2}, r"names \['0'\], but the classes are \[0, 1\]"),
        ({0: -1}, "not be negative"),
        ({0: 0, 1: 0}, "every row a weight of zero"),
        ({0: 0}, "one class with weight: 1"),
    ],
)
def test_a_bad_class_weight_is_refused(class_weight, message):
    with pytest.raises(ValueError, match=message):
        quick("SVC", class_weight=class_weight).fit(*clusters(2))


@every(lambda estimator: has_fit_parameter(estimator, "sample_weight"))
def test_one_number_weighs_every_row(name):
    X, y = clusters(first=1)
    one, all = (quick(name).fit(X, y, sample_weight=w) for w in (2, np.full(len(X), 2)))
    for got, expected in zip(outputs(one, X), outputs(all, X), strict=True):
        assert_array_equal(got, expected)


def test_logistic_probabilities_survive_an_underflow():
    fitted = quick("LogisticRegression").fit(*clusters())
    leads = [-np.log(3), np.log(3) - 2000] - np.diff(fitted.intercept_)
    far = np.linalg.lstsq(np.diff(fitted.coef_, axis=0), leads)[0]
    assert_allclose(fitted.predict_proba([far]), [[0.75, 0.25, 0]], atol=1e-9)
    assert_allclose(fitted.predict_log_proba([far]), [np.log([0.75, 0.25, 0.75]) - [0, 0, 2000]])


@every()
def test_constant_and_collinear_columns_and_duplicate_rows_are_fitted(name):
    X, y = clusters(first=1)
    X, y = np.c_[X, np.full(len(X), 0.1), X[:, 0] + X[:, 1]][[*range(36), 0, 1]], [*y, y[0], y[1]]
    assert all(np.isfinite(output).all() for output in outputs(quick(name).fit(X, y), X))
