"""The k-means laws, as properties of the reference."""

import numpy as np
from hypothesis import given

from mlcanon.reference import kmeans
from mlcanon.spec.catalogue.fitting import X
from mlcanon.spec.kmeans.formulas import assignment, centers, partition
from support.laws import assert_at_most, inputs


@given(inputs(X, centers, partition))
def test_mean_is_optimal(values):
    X, others, labels = values
    for k, mean in enumerate(kmeans.update(X, labels)):
        rows = X[labels == k]
        one = np.zeros(len(rows), int)
        assert_at_most(
            kmeans.objective(rows, [mean], one), kmeans.objective(rows, [others[k]], one)
        )


@given(inputs(X, centers, assignment))
def test_objective_decreases(values):
    X, centers, labels = values
    nearest = kmeans.assign(X, centers)
    assigned = kmeans.objective(X, centers, nearest)
    assert_at_most(assigned, kmeans.objective(X, centers, labels))
    filled = np.unique(nearest, return_inverse=True)[1]
    assert_at_most(kmeans.objective(X, kmeans.update(X, filled), filled), assigned)
