"""The mixture's steps are the spec's, in each form of covariance."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from mlcanon.reference import gmm
from mlcanon.reference.estimators import GaussianMixture
from mlcanon.spec import entries
from support.estimators import clusters

X, _ = clusters()
KINDS = ["full", "tied", "diag", "spherical"]


def spec(name, **inputs):
    return np.asarray(entries[f"gmm.{name}"].evaluate(**inputs), dtype=float)


def matrices(shown, kind, k=2, d=2):
    if kind in ("full", "tied"):
        return np.broadcast_to(shown, (k, d, d))
    return np.reshape(shown, (k, -1, 1)) * np.eye(d)


@pytest.mark.parametrize(
    ("kind", "precisions"),
    [
        ("full", [[[2, 1], [1, 2]], [[1, 0], [0, 0.5]]]),
        ("tied", [[2, 1], [1, 2]]),
        ("diag", [[2, 1], [1, 0.5]]),
        ("spherical", [2, 0.5]),
    ],
)
def test_gmm_steps_follow_the_spec(kind, precisions):
    rows, weights, means = X[:9, :2], [0.25, 0.75], X[:2, :2]
    start = {"weights_init": weights, "means_init": means, "precisions_init": precisions}
    fitted = GaussianMixture(2, covariance_type=kind, reg_covar=0.25, max_iter=2, **start)
    with pytest.warns(ConvergenceWarning, match="max_iterations=2"):
        fitted.fit(rows)
    spreads = np.linalg.inv(matrices(precisions, kind))
    form = {"covariance_type": kind.replace("diag", "diagonal"), "added_variance": 0.25}
    for _ in range(2):
        spreads = (spreads + spreads.mT) / 2
        shares = spec("responsibilities", X=rows, weights=weights, means=means, covariances=spreads)
        weights = spec("update_weights", responsibilities=shares)
        means = spec("update_means", X=rows, responsibilities=shares)
        spreads = spec("update_covariances", X=rows, responsibilities=shares)
        spreads = spec("restrict_covariances", weights=weights, covariances=spreads, **form)
    assert_allclose(fitted.weights_, weights, rtol=1e-12)
    assert_allclose(fitted.means_, means, rtol=1e-12)
    assert fitted.covariances_.shape == fitted.precisions_.shape == np.shape(precisions)
    assert_allclose(matrices(fitted.covariances_, kind), spreads, rtol=1e-12)
    assert_allclose(matrices(fitted.precisions_, kind) @ spreads, [np.eye(2)] * 2, atol=1e-13)
    upper = matrices(fitted.precisions_cholesky_, kind)
    assert_array_equal(upper, np.triu(upper))
    assert_allclose(upper @ upper.mT, matrices(fitted.precisions_, kind), rtol=1e-13)


@pytest.mark.parametrize(
    ("kind", "variances", "free"),
    [("full", [2, 5], 5), ("tied", [2, 5], 5), ("diag", [2, 5], 4), ("spherical", [3.5, 3.5], 3)],
)
def test_gmm_by_hand(kind, variances, free):
    # One component has the mean 0 and the variances 1 and 4, before 1 is added.
    rows = [[-1, -2], [-1, 2], [1, -2], [1, 2]]
    fitted = GaussianMixture(covariance_type=kind, reg_covar=1).fit(rows)
    assert_allclose(matrices(fitted.covariances_, kind, 1), [np.diag(variances)], atol=1e-15)
    peak = -math.log(math.tau * math.prod(variances) ** 0.5)
    assert_allclose(fitted.score_samples([[0, 0], [100, 0]]), [peak, peak - 5000 / variances[0]])
    mean = peak - (1 / variances[0] + 4 / variances[1]) / 2
    assert_allclose([fitted.score(rows), fitted.lower_bound_], mean)
    criteria = np.array([fitted.aic(rows), fitted.bic(rows)]) + 8 * mean
    assert_allclose(criteria, [2 * free, math.log(4) * free])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", KINDS)
def test_gmm_keeps_three_clusters_beside_a_far_row(kind):
    near = np.random.default_rng(0).normal(size=600) + np.repeat([0, 6], 300)
    fitted = GaussianMixture(3, covariance_type=kind, random_state=0)
    fitted.fit(np.append(near, 999999)[:, None])
    assert np.sort(fitted.means_.ravel()) == pytest.approx([0, 6, 999999], abs=0.2)


@pytest.mark.parametrize("start", ["kmeans", "k-means++", "random", "random_from_data"])
def test_gmm_finds_two_groups_from_each_start(start):
    rows = np.r_[X[:, :2], X[:12, :2] + 20]
    fitted = GaussianMixture(2, init_params=start, n_init=5, random_state=0).fit(rows)
    assert_allclose(np.sort(fitted.weights_), [0.25, 0.75])


def test_gmm_has_a_floor_only_on_request():
    rows = np.r_[X, np.full((4, 4), 100.0)]
    spike = GaussianMixture(2, random_state=0).fit(rows).covariances_.sum(axis=2).min(axis=0)
    assert_allclose(spike, 1e-6)
    with pytest.raises(ValueError, match=r"(?s)collapses.*added_variance is reg_covar"):
        GaussianMixture(2, reg_covar=0, random_state=0).fit(rows)
    with pytest.warns(ConvergenceWarning, match="collapsed"):
        floored = GaussianMixture(2, reg_covar=0, floor=1e-4, random_state=0).fit(rows)
    assert floored.model_.collapsed_components.tolist() == [floored.weights_.argmin()]


def test_gmm_survives_where_rounding_hides_reg_covar():
    rows = 1e9 * np.r_[X[:, [0, 0, 1]], X[:12, [0, 0, 1]] + 20]
    with pytest.warns(ConvergenceWarning, match="collapsed"):
        fitted = GaussianMixture(2, random_state=0, max_iter=20).fit(rows)
    assert_allclose(np.sort(fitted.weights_), [0.25, 0.75])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("kind", KINDS)
def test_gmm_goes_on_from_a_warm_start_or_from_given_means(kind):
    settings = {"covariance_type": kind, "tol": 0, "random_state": 0}
    warm = GaussianMixture(3, warm_start=True, max_iter=2, **settings).fit(X).fit(X)
    assert_allclose(warm.means_, GaussianMixture(3, max_iter=4, **settings).fit(X).means_)
    still = GaussianMixture(3, means_init=X[:3], max_iter=0, **settings).fit(X)
    assert_array_equal(still.means_, X[:3])


def test_gmm_gives_what_the_reference_gives():
    fitted = GaussianMixture(2, tol=1e-3, floor=1e-4, n_init=2, random_state=4)
    settings = {"added_variance": 1e-6, "lloyd_steps": 300, "floor": 1e-4, "restarts": 2}
    model = gmm.train(X, 2, 4, tolerance=1e-3, **settings)
    assert_array_equal(fitted.fit_predict(X), model.labels(X))
    assert_array_equal(fitted.predict_proba(X), model.probabilities(X))


def test_gmm_samples_follow_the_mixture():
    fitted = GaussianMixture(2, random_state=0).fit([[-2], [2], [99], [101], [99], [101]])
    rows, components = fitted.sample(6000)
    near = components == fitted.means_.argmin()
    # Each is within five standard errors.
    assert abs(near.mean() - 1 / 3) < 0.03
    assert_allclose([rows[near].mean(), rows[~near].mean()], [0, 100], atol=0.23)
    assert_allclose([rows[near].std(), rows[~near].std()], [2, 1], rtol=0.08)


@pytest.mark.parametrize(
    ("kind", "precisions", "message"),
    [
        ("tied", [[1, 2], [2, 1]], "be positive definite"),
        ("tied", [[2, 1], [0, 2]], "be symmetric"),
        ("spherical", [1, 0], "be positive"),
        ("diag", [1, 1], "be 2-dimensional"),
    ],
)
def test_gmm_names_bad_precisions(kind, precisions, message):
    with pytest.raises(ValueError, match=f"precisions_init must {message}"):
        GaussianMixture(2, covariance_type=kind, precisions_init=precisions).fit(X[:, :2])
