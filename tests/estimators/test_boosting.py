"""The boosted estimators: by hand, beside their namesakes, and from the last release's pickles."""

import math
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble, tree
from sklearn.datasets import load_breast_cancer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score

from mlcanon.reference import estimators as e
from support.estimators import quick

RANDOM = np.random.default_rng(3)
# The namesakes take float32. Among so many rows with uneven weights, no two stumps tie.
X, QUERY = np.split(RANDOM.normal(size=(170, 4)).astype(np.float32), [150])
VALUES = X[:, 0] * X[:, 1] + X[:, 2] + RANDOM.normal(size=150) / 2
LABELS = {2: np.where(VALUES > 0, "yes", "no"), 4: np.digitize(VALUES, [-1, 0, 1])}
WEIGHTS = RANDOM.uniform(0.5, 2, 150)
OLD = Path(__file__).parents[1] / "fixtures" / "pickles" / "format-0"
CLASSIFIERS = pytest.mark.parametrize(
    "name", ["AdaBoostClassifier", "GradientBoostingClassifier"], ids=["adaboost", "gboost"]
)


def assert_as_the_namesake(name, y, attributes, **parameters):
    ours, theirs = (
        getattr(home, name)(random_state=0, **parameters).fit(X, y, WEIGHTS)
        for home in (e, ensemble)
    )
    for attribute in ["feature_importances_", *attributes]:
        assert_allclose(getattr(ours, attribute), getattr(theirs, attribute), 1e-9, 1e-12)
    for method in ("predict", "predict_proba", "decision_function"):
        for call in (method, f"staged_{method}") if hasattr(theirs, method) else ():
            got, expected = (np.array([*getattr(one, call)(QUERY)]) for one in (ours, theirs))
            assert got.shape == expected.shape
            assert got.ravel().tolist() == pytest.approx(expected.ravel().tolist(), abs=1e-9)


def test_adaboost_by_hand():
    # The stump at 1.5 misses one row in five, so α = ln 4. Its vote is the whole mean.
    fitted = e.AdaBoostClassifier(n_estimators=1).fit(np.c_[0:5], list("aabba"))
    assert_allclose([fitted.estimator_errors_, fitted.estimator_weights_], [[0.2], [math.log(4)]])
    assert_allclose(fitted.decision_function([[0], [3]]), [-2, 2])
    assert_allclose(fitted.predict_proba([[0]])[:, 1], 1 / (1 + math.exp(2)))
    assert [*fitted.staged_score(np.c_[0:5], list("aabba"), [1, 1, 1, 1, 4])] == [0.5]


@pytest.mark.parametrize("classes", LABELS)
@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"learning_rate": 0.3},
        {"estimator": tree.DecisionTreeClassifier(max_depth=2, min_samples_leaf=0.1)},
        {"estimator": tree.DecisionTreeClassifier(max_leaf_nodes=3, criterion="log_loss")},
    ],
)
def test_adaboost_is_its_namesakes_model(classes, parameters):
    fitted = ["estimator_weights_", "estimator_errors_", "n_classes_"]
    y = LABELS[classes]
    assert_as_the_namesake("AdaBoostClassifier", y, fitted, n_estimators=8, **parameters)


def test_adaboost_gives_a_late_tree_without_error_the_weight_1():
    fitted = e.AdaBoostClassifier(max_depth=4, random_state=0).fit(X[:30], np.arange(30) % 2)
    last = len(fitted.model_.errors) - 1
    assert 0 < last < 49
    assert fitted.estimator_weights_[last:].tolist() == [1] + [0] * (49 - last)
    assert fitted.estimator_errors_[last:].tolist() == [0] + [1] * (49 - last)
    assert len(np.unique(abs(fitted.decision_function(QUERY)))) > 1


def test_adaboost_takes_our_tree_or_the_same_settings_and_searches_over_it():
    settings = {"max_depth": 2, "criterion": "misclassification"}
    given = quick("AdaBoostClassifier", estimator=e.DecisionTreeClassifier(**settings))
    one, other = (m.fit(X, LABELS[4]) for m in (given, quick("AdaBoostClassifier", **settings)))
    assert_array_equal(one.decision_function(QUERY), other.decision_function(QUERY))
    given.estimator.set_params(criterion="gini")
    search = GridSearchCV(given, {"estimator__max_depth": [1, 4]}, cv=2)
    assert search.fit(X, X[:, 0] * X[:, 1] > 0).best_params_ == {"estimator__max_depth": 4}


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"estimator": e.GaussianNB()}, "estimator must be .* but is a GaussianNB"),
        ({"estimator": tree.ExtraTreeClassifier()}, "is a ExtraTreeClassifier"),
        ({"estimator": tree.DecisionTreeClassifier(splitter="random")}, "leave splitter"),
        ({"estimator": tree.DecisionTreeClassifier(class_weight="balanced")}, "class_weight"),
        ({"estimator": tree.DecisionTreeClassifier(monotonic_cst=[1] * 4)}, "monotonic_cst"),
        ({"estimator": tree.DecisionTreeClassifier(), "max_depth": 2}, "set on estimator"),
    ],
)
def test_adaboost_names_what_it_cannot_honour(parameters, message):
    with pytest.raises(ValueError, match=message):
        e.AdaBoostClassifier(**parameters).fit(X, LABELS[2])


def test_gboost_by_hand():
    # From the mean of 4, each round closes half of the gap.
    fitted = e.GradientBoostingRegressor(learning_rate=0.5, n_estimators=2).fit([[0], [1]], [0, 8])
    assert [F.tolist() for F in fitted.staged_predict([[0], [1]])] == [[2, 6], [1, 7]]
    assert fitted.train_score_.tolist() == [4, 1]
    assert fitted.apply([[0], [1], [9]]).tolist() == [[1, 1], [2, 2], [2, 2]]
    assert quick("GradientBoostingClassifier").fit(X, LABELS[4]).apply(QUERY).shape == (20, 5, 4)


@pytest.mark.parametrize(
    ("name", "y", "parameters"),
    [
        ("Classifier", LABELS[2], {}),
        ("Classifier", LABELS[2], {"loss": "exponential", "min_samples_split": 100}),
        ("Classifier", LABELS[4], {}),
        ("Classifier", LABELS[4], {"n_iter_no_change": 2, "tol": 0.06}),
        ("Regressor", VALUES, {"min_weight_fraction_leaf": 0.2}),
        ("Regressor", VALUES, {"n_iter_no_change": 2, "tol": 0.15}),
        ("Regressor", VALUES, {"loss": "huber", "alpha": 0.7}),
    ],
)
def test_gboost_is_its_namesakes_model(name, y, parameters):
    fitted = ["train_score_", "n_estimators_", "n_trees_per_iteration_", "max_features_"]
    settings = {"n_estimators": 8, "max_depth": 2, "min_samples_leaf": 10, **parameters}
    assert_as_the_namesake(f"GradientBoosting{name}", y, fitted, **settings)


def test_gboost_on_breast_cancer_has_a_low_log_loss():
    model, table = e.GradientBoostingClassifier(random_state=0), load_breast_cancer(return_X_y=True)
    losses = -cross_val_score(model, *table, cv=4, scoring="neg_log_loss")
    assert losses.mean() <= 0.130


def test_gboost_scores_out_of_bag_only_with_a_subsample():
    fitted = quick("GradientBoostingRegressor", subsample=0.5).fit(X, VALUES)
    assert fitted.oob_score_ == fitted.oob_scores_[4] < fitted.oob_scores_[0]
    assert_allclose(fitted.oob_improvement_[1:], -np.diff(fitted.oob_scores_))
    assert not hasattr(fitted.set_params(subsample=1.0).fit(X, VALUES), "oob_score_")


def test_gboost_has_no_exponential_loss_for_several_classes():
    with pytest.raises(ValueError, match="'exponential' needs two classes, but y has 4"):
        e.GradientBoostingClassifier(loss="exponential").fit(X, LABELS[4])


@CLASSIFIERS
@pytest.mark.parametrize("absent", [[1], [0, 2]])
def test_the_stages_give_a_class_without_weight_no_chance(name, absent):
    y, kept = LABELS[4], ~np.isin(LABELS[4], absent)
    fitted, alone = quick(name).fit(X, y, kept), quick(name).fit(X[kept], y[kept])
    stages = np.array([*fitted.staged_predict_proba(QUERY)])
    assert_allclose(np.delete(stages, absent, 2), [*alone.staged_predict_proba(QUERY)])
    assert not stages[:, :, absent].any()
    assert_array_equal([*fitted.staged_predict(QUERY)], [*alone.staged_predict(QUERY)])


@CLASSIFIERS
def test_without_a_seed_ties_are_broken_alike_in_every_fit(name):
    def shares(seed):
        return quick(name, random_state=seed).fit(np.tile(X, 9), LABELS[2]).feature_importances_

    assert_array_equal(shares(None), shares(None))
    assert (shares(1) != shares(2)).any()


@CLASSIFIERS
def test_the_stages_refuse_at_once(name):
    with pytest.raises(NotFittedError):
        quick(name).staged_predict(X)
    with pytest.raises(ValueError, match="Input X contains NaN"):
        quick(name).fit(X, LABELS[2]).staged_predict_proba(X * np.nan)
    old = pickle.loads((OLD / f"{name}-three.pickle").read_bytes())
    with pytest.raises(ValueError, match="fit it again"):
        old.staged_decision_function(X[:, :3])
    *_, last = old.fit(X, LABELS[4]).staged_predict_proba(X)
    assert_array_equal(last, old.predict_proba(X))


def test_an_old_gboost_regressor_has_stages():
    old = pickle.loads((OLD / "GradientBoostingRegressor-squared.pickle").read_bytes())
    _, last = old.staged_predict(X[:, :3])
    assert_array_equal(last, old.predict(X[:, :3]))


def test_gboost_of_the_last_release_says_why_it_has_no_leaves():
    old = pickle.loads((OLD / "GradientBoostingRegressor-squared.pickle").read_bytes())
    with pytest.raises(ValueError, match="without apply: fit it again"):
        old.apply(np.ones((1, old.n_features_in_)))
