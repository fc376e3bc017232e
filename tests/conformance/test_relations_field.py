"""Faults of scikit-learn 1.9 that were first found by hand are found from the general cases."""

import pytest
import sklearn

from mlcanon.conformance import check

pytestmark = pytest.mark.skipif(sklearn.__version__ != "1.9.1", reason="a release may mend them")
BALANCED = "class weights ignore sample weights"


@pytest.mark.parametrize(
    ("name", "relation", "settings", "made", "verdict", "variants"),
    [
        ("NearestNeighbors", "sparse", "(metric='manhattan')", "unsorted_indices", "wrong", ()),
        ("LinearRegression", "sparse", "", "csr", "unstable", ()),
        ("Ridge", "weights", "(solver='sag')", "repeated_rows", "wrong", ()),
        (
            "RidgeClassifier",
            "weights",
            "(class_weight='balanced')",
            "repeated_rows",
            "convention",
            (BALANCED,),
        ),
    ],
)
def test_it_is_found(name, relation, settings, made, verdict, variants):
    module = "neighbors" if name == "NearestNeighbors" else "linear_model"
    report = check(f"sklearn.{module}:{name}", only=f"relation.{relation}")
    (result,) = (one for one in report.results if one.label == name + settings)
    assert (made, verdict, variants) in [(x.check, x.verdict, x.variants) for x in result.findings]
