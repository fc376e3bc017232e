"""Statements about PCA that circulate in print and are wrong, each with a witness."""

from mlcanon.conformance import judge
from mlcanon.spec import entries


def test_the_component_is_the_maximiser_and_the_maximum_is_its_variance():
    inputs = {"X": [[0], [2], [4]], "dimensions": 1, "query": [[0]]}
    assert entries["pca.projected_variance"].evaluate(X=inputs["X"], w=[1]) == 4
    assert judge("pca.fit", inputs, {"components": [[1]], "variances": [4]}).verdict == "pass"
    assert judge("pca.fit", inputs, {"components": [[4]]}).verdict == "wrong"


def test_the_singular_values_are_not_the_variances():
    inputs = {"X": [[0], [2], [4]], "dimensions": 1, "query": [[0]]}
    assert judge("pca.fit", inputs, {"singular_values": [8**0.5]}).verdict == "pass"
    assert judge("pca.fit", inputs, {"singular_values": [4]}).verdict == "wrong"
