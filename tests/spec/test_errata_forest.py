"""Forms of the forest's formulas that circulate in print and are wrong, each with a witness."""

import math

import pytest

from mlcanon.conformance import judge
from mlcanon.spec import entries
from support.judging import diagnoses


@pytest.mark.parametrize(
    ("id", "mistake", "d", "printed", "right"),
    [
        ("forest.features_classification", "not rounded", 10, math.sqrt(10), 3),
        ("forest.features_regression", "not rounded", 10, 10 / 3, 3),
        ("forest.features_regression", "may be zero", 2, 0, 1),
    ],
)
def test_a_number_of_features_is_whole_and_at_least_1(id, mistake, d, printed, right):
    assert entries[id].evaluate(d=d) == right
    result = judge(id, {"d": d}, printed)
    assert result.verdict == "wrong"
    assert f'"{mistake}"' in diagnoses(result)


def test_a_prediction_costs_the_depth_which_need_not_be_log_n():
    assert str(entries["forest.fit"].cost.prediction) == "h*trees"
