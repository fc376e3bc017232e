"""DBSCAN against the components of the whole graph, by the tree and by products."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse.csgraph import connected_components

from benchmarks.speed.measuring import allocated_peak
from mlcanon.reference import dbscan
from support.neighbours import distances


@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (2.0**45, 1), (0, 2.0**-900), (0, 2.0**900)])
@pytest.mark.parametrize(("d", "width", "radius"), [(1, 900, 3), (2, 60, 2), (3, 22, 2), (7, 6, 2)])
def test_it_agrees_with_the_whole_graph(d, width, radius, offset, unit):
    random = np.random.default_rng(d)
    X, weights = random.integers(0, width, (700, d)).astype(float), random.integers(0, 4, 700)
    D = distances(X, X)
    core = (radius >= D) @ weights >= 5
    count, names = connected_components(D[core][:, core] <= radius)
    expected = np.where(D[:, core] <= radius, names, count).min(axis=1)
    expected[expected == count] = -1
    assert count > 5
    assert {-1} < set(expected[~core])

    model = dbscan.fit(offset + unit * X, unit * radius, 5, weights)
    assert_array_equal(model.core, core)
    assert_array_equal(model.assignment, expected)
    assert model.clusters == count


def test_without_cores_all_is_noise():
    model = dbscan.fit([[0], [1]], 1, 3)
    assert (model.assignment.tolist(), model.clusters) == ([-1, -1], 0)


@pytest.mark.parametrize(("n", "d"), [(40_000, 2), (8_000, 16)])
def test_memory_is_linear_where_every_row_is_near_every_other(n, d):
    X = np.random.default_rng(0).random((n, d))
    assert dbscan.fit(X, 10).clusters == 1
    assert allocated_peak(lambda: dbscan.fit(X, 10)) < 16 * X.nbytes


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[np.inf]], 1), "X must be finite"),
        (([[0]], 0), "radius must be above 0"),
        (([[0]], 1, 0), "min_points must be at least 1"),
        (([[0]], 1, 1.5), "min_points must be a whole number"),
        (([[0]], 1, 1, [-1]), "sample_weight must not be negative"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        dbscan.fit(*arguments)
