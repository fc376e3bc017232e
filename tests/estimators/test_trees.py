"""Trees and forests beside their namesakes, and beside the spec's formulas."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble
from sklearn import tree as their_tree
from sklearn.metrics import f1_score
from sklearn.utils.estimator_checks import check_estimator

from mlcanon.reference import estimators as e
from mlcanon.reference import forest, tree

RANDOM = np.random.default_rng(0)
# The namesakes round X to float32.
X = RANDOM.normal(size=(400, 4)).astype(np.float32).astype(float)
VALUES = X[:, 0] * X[:, 1] + X[:, 2] + RANDOM.normal(size=400)
CLASSES, WEIGHTS = np.digitize(VALUES, [-1, 0.3]), RANDOM.uniform(0.1, 2, 400)
GAPS = np.where(RANDOM.random(X.shape) < [0.2, 0.1, 0, 0], np.nan, X)
LIMITS = [
    {},
    {"min_samples_leaf": 0.051},
    {"min_samples_split": 60},
    {"min_samples_split": 0.2},
    {"min_weight_fraction_leaf": 0.06},
    {"max_leaf_nodes": 9},
    {"min_impurity_decrease": 0.008},
    {"ccp_alpha": 0.012},
    {"max_leaf_nodes": 12, "max_depth": 4, "ccp_alpha": 0.005},
]


@pytest.mark.parametrize("limits", LIMITS, ids=str)
@pytest.mark.parametrize("rows", [X, GAPS], ids=["complete", "gaps"])
@pytest.mark.parametrize("criterion", ["gini", "log_loss", "squared_error"])
def test_a_tree_is_its_namesakes_where_no_splits_tie(criterion, rows, limits):
    settings = {"criterion": criterion, "min_samples_leaf": 15, "random_state": 0, **limits}
    name, y, output = "DecisionTreeRegressor", VALUES, "predict"
    if criterion != "squared_error":
        name, y, output = "DecisionTreeClassifier", CLASSES, "predict_proba"
        settings["class_weight"] = None if rows is X else {0: 2, 1: 1, 2: 0.5}
    ours, theirs = (getattr(m, name)(**settings).fit(rows, y, WEIGHTS) for m in (e, their_tree))
    assert (ours.get_n_leaves(), ours.get_depth()) == (theirs.get_n_leaves(), theirs.get_depth())
    assert_allclose(getattr(ours, output)(rows), getattr(theirs, output)(rows), atol=1e-13)
    assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-12)
    assert len(set(zip(ours.apply(rows), theirs.apply(rows), strict=True))) == ours.get_n_leaves()


@pytest.mark.parametrize("class_weight", [None, "balanced_subsample"])
def test_a_forest_without_chance_is_its_namesakes(class_weight):
    settings = {"bootstrap": False, "max_features": None, "min_samples_leaf": 15}
    ours, theirs = (
        m.RandomForestClassifier(2, criterion="entropy", class_weight=class_weight, **settings).fit(
            GAPS, CLASSES, WEIGHTS
        )
        for m in (e, ensemble)
    )
    assert_allclose(ours.predict_proba(GAPS), theirs.predict_proba(GAPS), atol=1e-13)
    assert_array_equal(ours.estimators_samples_, theirs.estimators_samples_)
    assert ours.apply(GAPS).shape == (400, 2)


@pytest.mark.parametrize("kind", [e.RandomForestClassifier, e.RandomForestRegressor])
def test_a_bootstrap_fails_only_the_check_that_no_sample_of_n_rows_can_pass(kind):
    """Repeated rows make n larger. scikit-learn's forests fail that check too."""
    results = check_estimator(kind(5, random_state=0), on_skip=None, on_fail=None)
    failed = {result["check_name"] for result in results if result["status"] == "failed"}
    assert failed == {"check_sample_weight_equivalence_on_dense_data"}


def test_a_tree_that_saw_no_nan_sends_it_to_the_heavier_side():
    fitted = e.DecisionTreeRegressor().fit([[0], [1]], [5, 7], [3, 1])
    assert fitted.predict([[np.nan]]) == 5
    assert fitted.fit([[0], [1]], [5, 7], [1, 3]).predict([[np.nan]]) == 7


def test_a_forests_importances_are_the_formulas_of_its_stumps_gains():
    settings = {"max_depth": 1, "max_features": None, "max_samples": 16, "random_state": 1}
    fitted = e.RandomForestRegressor(9, min_samples_leaf=4, **settings).fit(X, VALUES)
    gains = np.zeros((9, 4))
    for t, drawn in enumerate(fitted.estimators_samples_):
        split = tree.best_split(X, VALUES, "squared_error", np.bincount(drawn, minlength=400), 4)
        gains[t, split.feature] = split.gain
    assert np.count_nonzero(gains.any(axis=0)) > 1
    assert_allclose(fitted.feature_importances_, forest.importances(gains))


def test_importances_and_the_least_gain_follow_the_specs_gini_reduction():
    fitted = e.DecisionTreeClassifier(max_depth=2).fit(X, CLASSES, WEIGHTS)
    leaves, weighted = fitted.apply(X), WEIGHTS[:, None] * np.eye(3)[CLASSES]
    counts = np.array([weighted[leaves == leaf].sum(axis=0) for leaf in range(3, 7)])
    tables = [counts.reshape(2, 2, 3).sum(axis=1), counts[:2], counts[2:]]
    gains = [tree.gini_reduction(table) * table.sum() / WEIGHTS.sum() for table in tables]
    sums = np.bincount(fitted.model_.feature[:3], gains, 4)
    assert_allclose(fitted.feature_importances_, forest.importances([sums]))
    for least, count in (min(gains), 4), (min(gains) * 1.000001, 3):
        fitted.set_params(min_impurity_decrease=least).fit(X, CLASSES, WEIGHTS)
        assert fitted.get_n_leaves() == count


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_importances_do_not_depend_on_units(scale):
    fit = e.DecisionTreeRegressor(max_depth=3).fit
    plain = fit(X, VALUES, WEIGHTS).feature_importances_
    assert_allclose(fit(X, VALUES * scale, WEIGHTS / scale).feature_importances_, plain)


@pytest.mark.parametrize("kind", [e.RandomForestRegressor, e.RandomForestClassifier])
def test_a_forest_shares_importance_evenly_among_equal_columns(kind):
    fitted = kind(200, max_features=None, random_state=0).fit(X[:40, [2, 2, 2]], CLASSES[:40])
    # A tree's share has a deviation below 1/2, and the mean of 200 below 0.036.
    assert_allclose(fitted.feature_importances_, 1 / 3, atol=0.1)


def test_a_trees_seed_breaks_ties_and_no_seed_repeats_itself():
    def root(seed):
        fitted = e.DecisionTreeClassifier(random_state=seed).fit([[0, 0, 0], [1, 1, 1]], [0, 1])
        return fitted.model_.feature[0]

    assert {root(seed) for seed in range(30)} == {0, 1, 2}
    assert len({root(None) for _ in range(30)}) == 1


def test_out_of_bag_predictions_are_the_formulas():
    fitted = e.RandomForestRegressor(40, oob_score=True, random_state=0).fit(X, VALUES)
    copies = [np.bincount(drawn, minlength=400) for drawn in fitted.estimators_samples_]
    expected = forest.out_of_bag_average(fitted.model_.votes(X), copies)
    assert_array_equal(fitted.oob_prediction_, expected)
    assert fitted.oob_score_ == pytest.approx(1 - np.mean((expected - VALUES) ** 2) / VALUES.var())
    assert not hasattr(fitted.set_params(oob_score=False).fit(X, VALUES), "oob_score_")


def test_out_of_bag_shares_are_the_formulas_of_the_leaves_shares():
    def score(truth, predicted):
        return f1_score(truth, predicted, average="macro")

    fitted = e.RandomForestClassifier(40, max_depth=2, oob_score=score, random_state=0)
    leaves = fitted.fit(X, np.array(list("abc"))[CLASSES]).apply(X).T
    copies = np.array([np.bincount(drawn, minlength=400) for drawn in fitted.estimators_samples_])
    mates = (leaves[:, :, None] == leaves[:, None, :]) * copies[:, None, :]
    shares = mates @ np.eye(3)[CLASSES] / mates.sum(axis=2, keepdims=True)
    expected = np.transpose([forest.out_of_bag_average(shares[..., k], copies) for k in range(3)])
    assert_allclose(fitted.oob_decision_function_, expected)
    assert fitted.oob_score_ == pytest.approx(score(CLASSES, expected.argmax(axis=1)))


def test_rows_that_every_tree_drew_are_left_out_of_the_score():
    with pytest.warns(UserWarning, match="do not have OOB scores"):
        fitted = e.RandomForestClassifier(1, oob_score=True, random_state=0).fit(X, CLASSES)
    out = ~np.isin(np.arange(400), fitted.estimators_samples_[0])
    assert_array_equal(np.isnan(fitted.oob_decision_function_).all(axis=1), ~out)
    assert fitted.oob_score_ == fitted.score(X[out], CLASSES[out])


def test_class_weights_set_the_chances_or_balance_each_sample():
    rare = VALUES > 2
    drawn = e.RandomForestClassifier(20, class_weight="balanced", random_state=0).fit(X, rare)
    assert rare[drawn.model_.samples].mean() == pytest.approx(0.5, abs=4 * 0.5 / 8000**0.5)
    roots = e.RandomForestClassifier(3, class_weight="balanced_subsample", max_depth=0)
    assert_allclose(roots.fit(X, rare).predict_proba(X[:1]), 0.5)


@pytest.mark.parametrize(
    ("max_samples", "weight", "rows"),
    [(None, 2, 400), (30, 2, 30), (0.25, None, 100), (0.75, 2, 600)],
)
def test_max_samples_is_a_count_or_a_share_of_the_weight(max_samples, weight, rows):
    fitted = e.RandomForestRegressor(1, max_samples=max_samples).fit(X, VALUES, weight)
    assert fitted.model_.samples.shape == (1, rows)


def test_a_share_of_little_weight_warns():
    with pytest.warns(UserWarning, match="gives each tree 1 rows"):
        e.RandomForestRegressor(1, max_samples=0.5).fit(X, VALUES, 1 / 400)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (e.DecisionTreeRegressor(criterion="poisson"), "criterion .*poisson"),
        (e.DecisionTreeRegressor(splitter="random"), "splitter .*random"),
        (e.DecisionTreeClassifier(min_samples_split=1), "min_samples_split must be at least 2"),
        (e.DecisionTreeClassifier(min_samples_leaf=1.5), "min_samples_leaf must be at most 1"),
        (e.DecisionTreeClassifier(max_leaf_nodes=1), "max_leaf_nodes must be at least 2"),
        (e.RandomForestRegressor(criterion="absolute_error"), "criterion .*absolute_error"),
        (e.RandomForestRegressor(bootstrap=False, oob_score=True), "oob_score needs bootstrap"),
        (e.RandomForestRegressor(bootstrap=False, max_samples=3), "max_samples needs bootstrap"),
        (e.RandomForestClassifier(max_samples=0.0), "max_samples must be"),
        (e.RandomForestClassifier(class_weight="even"), "class_weight must be"),
    ],
)
def test_what_cannot_be_honoured_is_named_also_beside_nan(estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(GAPS, CLASSES)


@pytest.mark.parametrize("name", ["tree-classes", "forest-regression"])
def test_a_model_of_format_0_says_why_it_has_no_importances(name):
    stored = Path(__file__).parents[1] / "fixtures/pickles/format-0" / f"{name}.pickle"
    with pytest.raises(AttributeError, match="kept no importances"):
        _ = pickle.loads(stored.read_bytes()).importances
