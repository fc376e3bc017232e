"""Statements about k-means that circulate in print and are wrong, each with a witness."""

from mlcanon.conformance import judge
from mlcanon.spec import entries
from support.judging import diagnoses


def test_the_objective_counts_each_row_once_and_not_once_for_each_cluster():
    inputs = {"X": [[0], [2], [10], [14]], "centers": [[1], [12]], "assignment": [0, 0, 1, 1]}
    assert entries["kmeans.objective"].evaluate(**inputs) == 10
    result = judge("kmeans.objective", inputs, 20)
    assert result.verdict == "wrong"
    assert '"counted once for each cluster"' in diagnoses(result)


def test_a_prediction_reads_every_feature_of_every_centre():
    assert str(entries["kmeans.fit"].cost.prediction) == "clusters*d"
