"""Neighbours, DBSCAN, isotonic regression and k-means' options: by hand, and beside the spec."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import lsq_linear
from sklearn import cluster, neighbors

from mlcanon.conformance import judge
from mlcanon.reference import ConvergenceWarning
from mlcanon.reference import estimators as e
from mlcanon.spec import entries
from support.estimators import clusters

X, y = clusters()
LINE = [[0], [1], [3], [3]]
METRICS = pytest.mark.parametrize(
    ("settings", "distance"),
    [
        ({}, "euclidean"),
        ({"metric": "minkowski", "p": 1}, "manhattan"),
        ({"metric": "cosine"}, "cosine"),
    ],
)


@METRICS
@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_knn_predicts_as_the_spec_says(settings, distance, weights):
    inputs = {"X": X[9:], "k": 4, "weighting": weights, "query": X[:9], "distance": distance}
    voter = e.KNeighborsClassifier(4, weights=weights, **settings).fit(X[9:], y[9:])
    answer = {"labels": voter.predict(X[:9]), "probabilities": voter.predict_proba(X[:9])}
    asked = {**inputs, "y": y[9:], "task": "classification"}
    assert judge("knn.fit", asked, answer).verdict == "pass"
    means = e.KNeighborsRegressor(4, weights=weights, **settings).fit(X[9:], X[9:, :2])
    for column, predictions in enumerate(means.predict(X[:9]).T):
        asked = {**inputs, "y": X[9:, column], "task": "regression"}
        assert judge("knn.fit", asked, {"predictions": predictions}).verdict == "pass"


@METRICS
def test_knn_rows_within_a_radius_are_the_first_of_all(settings, distance):
    fitted = e.NearestNeighbors(**settings).fit(X)
    distances, indices = fitted.kneighbors(X + 1, len(X))
    inputs = {"X": X, "query": X + 1, "k": len(X), "distance": distance}
    answer = {"indices": indices, "distances": distances}
    assert judge("knn.search", inputs, answer).verdict == "pass"
    near = distances <= (radius := np.quantile(distances, 0.05))
    assert 0 < near.any(axis=1).sum() < len(X)
    for found, every in zip(
        fitted.radius_neighbors(X + 1, radius, sort_results=True), (distances, indices), strict=True
    ):
        assert [*map(len, found)] == near.sum(axis=1).tolist()
        assert_array_equal(np.concatenate(found), every[near])


def test_knn_without_a_query_no_row_is_its_own_neighbour():
    fitted = e.NearestNeighbors(n_neighbors=1, radius=2).fit([*LINE, [3]])
    distances, indices = fitted.kneighbors()
    assert (distances.T.tolist(), indices.T.tolist()) == ([[1, 1, 0, 0, 0]], [[1, 0, 3, 2, 2]])
    found = fitted.radius_neighbors(return_distance=False)
    assert [one.tolist() for one in found] == [[1], [0, 2, 3, 4], [1, 3, 4], [1, 2, 4], [1, 2, 3]]
    assert e.KNeighborsRegressor(1).fit(LINE, [5, 6, 7, 8]).predict(None).tolist() == [6, 5, 8, 7]
    assert e.KNeighborsClassifier(1).fit(LINE, [*"abcd"]).predict(None).tolist() == [*"badc"]


def test_knn_graphs_by_hand():
    fitted = e.NearestNeighbors(n_neighbors=2, radius=1).fit(LINE)
    assert fitted.kneighbors_graph([[-1]]).toarray().tolist() == [[1, 1, 0, 0]]
    assert fitted.kneighbors_graph([[-1]], 3, "distance").toarray().tolist() == [[1, 2, 4, 0]]
    graph = fitted.radius_neighbors_graph([[2], [9], [0.25]], mode="distance")
    assert graph.toarray().tolist() == [[0, 1, 1, 1], [0, 0, 0, 0], [0.25, 0.75, 0, 0]]
    assert type(graph) is type(neighbors.NearestNeighbors().fit(X).kneighbors_graph())
    assert fitted.radius_neighbors_graph(radius=np.inf).sum() == 12


def test_knn_reads_its_count_and_weights_at_each_query():
    fitted = e.KNeighborsRegressor().fit(LINE, [7, 14, 21, 1])
    with pytest.raises(ValueError, match="at most the fit's n_samples=4, but is 5"):
        fitted.predict(LINE)
    with pytest.raises(ValueError, match="below the fit's n_samples=4, but is 4"):
        fitted.kneighbors(n_neighbors=4)
    # At −1 the distances are 1 and 2.
    for weights, mean in [(None, 10.5), ("distance", 28 / 3), (np.square, 63 / 5)]:
        assert_allclose(fitted.set_params(n_neighbors=2, weights=weights).predict([[-1]]), mean)
    with pytest.raises(ValueError, match="all neighbours of query 1 a weight of 0"):
        fitted.predict([[0], [3]])


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"p": 3}, "p must be 1 or 2"), ({"metric": "precomputed"}, "metric must be one of")],
)
def test_knn_refuses_other_distances(settings, message):
    with pytest.raises(ValueError, match=message):
        e.NearestNeighbors(**settings).fit(X)


@METRICS
def test_dbscan_numbers_clusters_and_places_borders_as_its_namesake(settings, distance):
    rows = np.random.default_rng(0).normal(size=(300, 3))
    eps = {"euclidean": 0.5, "manhattan": 0.7, "cosine": 0.02}[distance]
    ours, theirs = (kind(eps, **settings).fit(rows) for kind in (e.DBSCAN, cluster.DBSCAN))
    assert ours.labels_.max() > 2
    for name in "labels_", "core_sample_indices_", "components_":
        assert_array_equal(getattr(ours, name), getattr(theirs, name))
    inputs = {"X": rows, "radius": eps, "min_points": 5, "distance": distance}
    assert judge("dbscan.fit", inputs, {"assignment": ours.labels_}).verdict == "pass"


def test_dbscan_a_weightless_row_links_nothing_and_joins_the_first_cluster():
    fitted = e.DBSCAN(1, min_samples=2).fit([[1.5], [0], [0.625], [9]], None, [2, 2, 0, 1])
    assert fitted.labels_.tolist() == [0, 1, 0, -1]
    assert fitted.components_.tolist() == [[1.5], [0]]


def test_isotonic_by_hand():
    # The rows at 2, 3 and 4 pool to 2, and the one at 9 has no weight.
    x, targets, weights = [0, 2, 3, 4, 6, 9], [0, 3, 2, 1, 6, 0], [1, 1, 1, 1, 1, 0]
    fitted = e.IsotonicRegression().fit(x, targets, weights)
    assert (fitted.X_thresholds_.tolist(), fitted.X_max_) == ([0, 2, 4, 6], 6)
    assert fitted.y_thresholds_.tolist() == [0, 2, 2, 6]
    assert_array_equal(fitted.predict([-1, 0.5, 3, 5.5, 7]), [np.nan, 0.5, 2, 5, np.nan])
    assert fitted.set_params(out_of_bounds="clip").transform([[-1], [7]]).tolist() == [0, 6]
    with pytest.raises(ValueError, match=r"X must lie from 0.0 to 6.0, but X\[1\] is 7"):
        fitted.set_params(out_of_bounds="raise").predict([6, 7])


@pytest.mark.parametrize("sign", [1, -1])
def test_isotonic_follows_the_spec_in_either_direction(sign):
    x, targets, weights = X[:, 0], sign * X[:, 0] + X[:, 1] / 2, 1 + np.arange(len(X)) % 3
    fitted = e.IsotonicRegression(increasing="auto", out_of_bounds="clip").fit(x, targets, weights)
    rho = entries["isotonic.rank_correlation"].evaluate(x=x, y=targets, sample_weight=weights)
    assert fitted.increasing_ == (rho > 0) == (sign > 0)
    inputs = {"x": sign * x, "y": targets, "sample_weight": weights}
    assert judge("isotonic.fit", inputs, {"fitted": fitted.predict(x)}).verdict == "pass"
    inputs = {"x": np.sort(x), "y": fitted.model_.fitted[x.argsort()], "query": X[:, 2]}
    assert judge("isotonic.interpolate", inputs, fitted.predict(X[:, 2])).verdict == "pass"


def test_isotonic_gives_the_best_fit_within_its_bounds():
    # In steps from y_min on, the problem is least squares with no negative coefficient.
    x, targets = np.arange(len(X)), np.linspace(-2, 2, len(X)) + X[:, 0]
    steps = lsq_linear(np.tri(len(x)), targets - 1, (0, np.inf), "bvls").x
    fitted = e.IsotonicRegression(y_min=1).fit_transform(x, targets)
    assert_allclose(fitted, 1 + steps.cumsum(), rtol=1e-12)
    mirrored = e.IsotonicRegression(y_max=-1, increasing=False).fit_transform(x, -targets)
    assert_allclose(mirrored, -fitted)


def test_isotonic_warns_of_an_unsure_direction():
    with pytest.warns(UserWarning, match="holds 0: set `increasing`") as caught:
        e.IsotonicRegression(increasing="auto").fit(range(6), [0, 3, 1, 2, 0, 1])
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("settings", "rows", "message"),
    [
        *(({key: "nonsense"}, LINE, f"^{key}") for key in e.IsotonicRegression().get_params()),
        ({"y_min": 1, "y_max": 0}, LINE, "y_min must be at most y_max"),
        ({}, X[:4], "have 1 feature"),
        ({}, [0, 1, 2, np.nan], "X contains NaN"),
    ],
)
def test_isotonic_names_bad_input(settings, rows, message):
    with pytest.raises(ValueError, match=message):
        e.IsotonicRegression(**settings).fit(rows, [0, 1, 2, 3])


@pytest.mark.parametrize("tol", [0, 0.003, 0.3])
def test_kmeans_from_given_centres_refills_and_stops_as_its_namesake(tol):
    rows = np.random.default_rng(0).normal(size=(400, 2))
    settings = {"n_clusters": 5, "init": np.r_[rows[:4], [[50, 50]]], "tol": tol}
    ours, theirs = (kind(**settings).fit(rows) for kind in (e.KMeans, cluster.KMeans))
    assert ours.model_.relocations == 1
    assert (ours.model_.unsettled_rows > 0) == (tol > 0)
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-13)


def test_kmeans_from_given_centres_warns_of_too_few_distinct_rows():
    with pytest.warns(ConvergenceWarning, match="filled 3 of k=4"):
        e.KMeans(4, init=[[7], [8], [9], [10]]).fit(LINE)
