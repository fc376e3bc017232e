"""LDA and naive Bayes against the spec, values by hand, and their namesakes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import discriminant_analysis, naive_bayes

from mlcanon.conformance import judge
from mlcanon.reference import estimators as e
from mlcanon.reference import lda
from mlcanon.spec import entries
from support.estimators import clusters

X, y = (part[:31] for part in clusters())
PRIORS = [0.5, 0.125, 0.375]


@pytest.mark.parametrize(
    ("solver", "weighted"), [("svd", "the reported covariance"), ("lsqr", "the covariance")]
)
def test_lda_is_the_specs_under_its_namesakes_conventions(solver, weighted):
    fitted = e.LinearDiscriminantAnalysis(solver, priors=PRIORS, store_covariance=True).fit(X, y)
    answer = {"covariance": fitted.covariance_, "probabilities": fitted.predict_proba(X)}
    conventions = ["divisor n", f"priors weight {weighted}"]
    result = judge("lda.fit", {"X": X, "y": y, "priors": PRIORS}, answer, conventions=conventions)
    assert result.verdict == "pass"


@pytest.mark.parametrize("shrinkage", [0.25, "auto"])
def test_lda_shrinks_each_class_as_the_spec_says(shrinkage):
    covariance = 0
    for k, prior in enumerate(PRIORS):
        units = X[y == k].std(axis=0) if shrinkage == "auto" else np.ones(4)
        rows = X[y == k] / units
        share = entries["lda.ledoit_wolf"].evaluate(X=rows) if shrinkage == "auto" else shrinkage
        own = entries["lda.shrunk_covariance"].evaluate(X=rows, shrinkage=share)
        covariance += prior * own * np.outer(units, units)
    fitted = e.LinearDiscriminantAnalysis("lsqr", shrinkage, PRIORS).fit(X, y)
    assert_allclose(fitted.covariance_, covariance)
    model = {"means": fitted.means_, "covariance": covariance, "priors": PRIORS}
    assert_allclose(fitted.predict_proba(X), entries["lda.posterior"].evaluate(X=X, **model))


def test_lda_needs_no_shrinkage_where_the_covariance_is_surely_a_sphere():
    assert lda.ledoit_wolf([[0], [2]]) == lda.ledoit_wolf([[1, 2]]) == 0


WIDE = np.c_[X, np.random.default_rng(0).normal(size=(len(X), 40)), np.ones(len(X))]


@pytest.mark.parametrize(
    ("settings", "rows"),
    [
        ({}, WIDE),
        ({"priors": PRIORS, "n_components": 1}, X),
        ({"solver": "eigen", "priors": PRIORS}, X),
        ({"solver": "lsqr", "priors": PRIORS}, np.c_[X, X[:, 0] + X[:, 1]]),
        ({"solver": "lsqr", "shrinkage": "auto"}, WIDE),
        ({"solver": "eigen", "shrinkage": 0.5}, WIDE),
    ],
)
def test_lda_gives_what_its_namesake_gives(settings, rows):
    ours, theirs = (
        module.LinearDiscriminantAnalysis(**settings).fit(rows, y)
        for module in (e, discriminant_analysis)
    )
    assert_allclose(ours.predict_proba(rows), theirs.predict_proba(rows), atol=1e-9)
    if ours.solver == "svd":
        assert_allclose(ours.decision_function(rows), theirs.decision_function(rows), atol=1e-9)
        assert_allclose(np.abs(ours.transform(rows)), np.abs(theirs.transform(rows)), atol=1e-9)
        assert ours.scalings_.shape == theirs.scalings_.shape
        assert not hasattr(ours, "covariance_")
    else:
        assert_allclose(ours.covariance_, theirs.covariance_, atol=1e-12)


def test_lda_scales_its_priors_and_survives_a_shrinkage_that_leaves_it_singular():
    # Each class has two rows, which give Ledoit and Wolf no noise. The log-odds are 4(x − 3).
    rows = np.outer([0, 2, 4, 6], [1, 1])
    fitted = e.LinearDiscriminantAnalysis("lsqr", "auto", [3, 3]).fit(rows, list("aabb"))
    assert_allclose([*fitted.priors_, *fitted.decision_function([[4, 4]])], [0.5, 0.5, 4])


@pytest.mark.filterwarnings("ignore:alpha too small", "ignore:divide by zero")
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("GaussianNB", {"priors": [0.5, 0, 0.5], "var_smoothing": 0}),
        ("MultinomialNB", {"class_prior": [3, 0, 1]}),
        ("BernoulliNB", {"alpha": 0, "force_alpha": False, "binarize": 1.5}),
    ],
)
def test_bayes_has_its_namesakes_counts_and_takes_its_priors(name, settings):
    weights = 1.0 + np.arange(len(y)) % 3
    ours, theirs = (getattr(home, name)(**settings).fit(X, y, weights) for home in (e, naive_bayes))
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-9)
    assert_allclose(ours.class_count_, theirs.class_count_)
    if name != "GaussianNB":
        assert_allclose(ours.feature_count_, theirs.feature_count_)
        assert_allclose(ours.feature_log_prob_, theirs.feature_log_prob_, atol=1e-9)


def test_a_bayes_prior_of_zero_outweighs_any_likelihood():
    fitted = e.GaussianNB(priors=[0, 1]).fit([[-1], [1], [999], [1001]], list("aabb"))
    assert fitted.predict_proba([[0]]).tolist() == [[0, 1]]
