"""Clusters and embeddings against values by hand, the reference, and their namesakes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import decomposition
from sklearn.exceptions import ConvergenceWarning

from mlcanon.reference import estimators as e
from mlcanon.reference import kmeans, pca, tsne
from support.estimators import clusters

X, _ = clusters()
WEIGHTS = np.arange(len(X)) % 3


def test_kmeans_by_hand():
    rows, weights = [[0], [4], [20], [0], [99], [22]], [1, 1, 1, 2, 0, 1]
    fitted = e.KMeans(2, random_state=0).fit(rows, sample_weight=weights)
    order = fitted.cluster_centers_[:, 0].argsort()
    assert fitted.cluster_centers_[order].tolist() == [[1], [21]]
    assert_array_equal(fitted.labels_, order[[0, 0, 1, 0, 1, 1]])
    assert_array_equal(fitted.model_.assignment, fitted.labels_)
    assert fitted.inertia_ == 3 + 9 + 2 == -fitted.score(rows, sample_weight=weights)
    assert fitted.score([[3], [20]]) == -5
    assert fitted.transform([[3]])[0, order].tolist() == [2, 18]


def test_kmeans_gives_what_the_reference_gives():
    fitted, model = e.KMeans(3, init=X[:3]).fit(X, None, WEIGHTS), kmeans.fit(X, X[:3], WEIGHTS)
    assert_array_equal(fitted.cluster_centers_, model.centers)
    assert (fitted.inertia_, fitted.n_iter_) == (model.objective, model.iterations)
    # One column in rising order is the order in which the estimator draws.
    column = np.sort(X[:, :1], axis=0)
    for settings, options in [
        ({}, {"restarts": 1}),
        ({"n_init": 3}, {"restarts": 3}),
        ({"init": "random"}, {"start": "random", "restarts": 10}),
    ]:
        fitted = e.KMeans(7, random_state=5, **settings).fit(column[::-1])
        model = kmeans.train(column, 7, 5, **options)
        assert_array_equal(fitted.cluster_centers_, model.centers)
        assert_array_equal(fitted.labels_[::-1], model.assignment)


def test_kmeans_keeps_apart_rows_whose_projections_round_alike():
    rows = np.c_[np.full(4, 1e20), [0, 9, 0, 9]]
    assert sorted(e.KMeans(2, random_state=0).fit(rows).cluster_centers_[:, 1]) == [0, 9]


def test_kmeans_warns_of_too_few_distinct_rows_and_refuses_too_few_rows():
    with pytest.warns(ConvergenceWarning, match="filled 2 of k=3"):
        fitted = e.KMeans(3).fit([[0], [1], [0], [1]])
    assert (fitted.inertia_, len(fitted.cluster_centers_)) == (0, 3)
    with pytest.raises(ValueError, match="n_clusters must be at most n_samples=1"):
        e.KMeans(2).fit([[0]])


@pytest.mark.parametrize(("asked", "kept"), [(None, 3), (2, 2), (0.79, 1), (0.81, 2)])
def test_pca_by_hand(asked, kept):
    rows = 1e8 + np.array([[-1, -2, 0], [-1, 2, 0], [1, -2, 0], [1, 2, 0]])
    fitted = e.PCA(asked, whiten=True).fit(rows)
    assert fitted.n_components_ == kept
    assert_allclose(fitted.explained_variance_, [16 / 3, 4 / 3, 0][:kept])
    assert_allclose(fitted.explained_variance_ratio_, [0.8, 0.2, 0][:kept])
    whitened = fitted.transform(rows[3:])
    assert_allclose(whitened, [[0.75**0.5, 0.75**0.5, 0][:kept]], atol=1e-15)
    assert_allclose(fitted.inverse_transform(whitened) - 1e8, [[kept > 1, 2, 0]], atol=1e-7)


@pytest.mark.parametrize(("solver", "method"), [("full", "svd"), ("covariance_eigh", "eigen")])
def test_pca_gives_what_the_reference_and_its_namesake_give(solver, method):
    fitted, theirs = e.PCA(2, svd_solver=solver).fit(X), decomposition.PCA(2).fit(X)
    assert fitted.model_.method == method
    assert_array_equal(fitted.transform(X), pca.fit(X, 2, method=method).projections(X))
    for name in ("components_", "explained_variance_ratio_", "singular_values_", "mean_"):
        assert_allclose(getattr(fitted, name), getattr(theirs, name))


def test_pca_of_equal_rows_explains_nothing():
    assert e.PCA(0.9).fit([[1, 2]] * 3).explained_variance_ratio_.tolist() == [0]


def test_tsne_gives_what_the_reference_gives():
    settings = {"perplexity": 5, "early_exaggeration": 4, "learning_rate": 10, "tol": 0.01}
    fitted = e.TSNE(3, random_state=1, init="random", **settings)
    model = tsne.fit(X, 5, 3, 1, rate=10, exaggeration=4, tolerance=0.01)
    assert_array_equal(fitted.fit_transform(X), model.embedding)
    assert (fitted.kl_divergence_, fitted.n_iter_) == (model.cost, model.iterations)
    assert [e.TSNE().fit(X[:n]).model_.perplexity for n in (31, 32)] == [10, 30]


def test_tsne_takes_the_least_max_iter_of_its_namesake_and_many_duplicates():
    rows = np.vstack([np.full((40, X.shape[1]), 99), X])
    fitted = e.TSNE(max_iter=250, tol=1e-9, random_state=0)
    with pytest.warns(ConvergenceWarning, match="250"):
        fitted.fit(rows)
    assert fitted.n_iter_ == 250
    assert fitted.kl_divergence_ < tsne.cost(fitted.model_.P, np.zeros((len(rows), 2))) / 4
    assert_allclose(fitted.model_.P[0, 1:40], 1 / 39 / len(rows), rtol=1e-15)


def test_tsne_starts_from_the_leading_components():
    leading = decomposition.PCA(2).fit_transform(X)
    start = 1e-4 * leading / leading[:, 0].std()
    assert_allclose(e.TSNE()._start(X, 2), start, atol=1e-16)
    fitted = e.TSNE(init=start, perplexity=5, random_state=0).fit(X)
    assert_array_equal(fitted.embedding_, tsne.fit(X, 5, start=start).embedding)
    assert not np.allclose(fitted.embedding_, tsne.fit(X, 5).embedding)


def test_pca_gives_the_mean_variance_that_it_leaves_out():
    rows = np.vstack([np.diag([4.0, 2, 1]), -np.diag([4.0, 2, 1])])
    assert_allclose([e.PCA(k).fit(rows).noise_variance_ for k in (1, 2, 3)], [1, 0.4, 0])
