"""The weight update that circulates in print beside the halved α, and is wrong with it."""

import math

import pytest

from mlcanon.conformance import judge
from mlcanon.spec import entries
from support.judging import diagnoses

ROWS = {"y": [1] * 5, "h": [-1, 1, 1, 1, 1]}  # ε = 0.2, so α = ln 2
ROUND = ROWS | {"weights": [0.2] * 5, "alpha": math.log(2)}


def error(weights):
    return entries["adaboost.error"].evaluate(weights=weights, **ROWS)


def test_the_printed_update_leaves_an_error_of_a_third():
    printed = [2 / 6, 1 / 6, 1 / 6, 1 / 6, 1 / 6]
    assert error(printed) == 1 / 3
    result = judge("adaboost.reweight", ROUND, printed)
    assert result.verdict == "wrong"
    assert '"half the update"' in diagnoses(result)


def test_the_right_update_leaves_a_half():
    assert entries["adaboost.alpha"].evaluate(error=0.2) == pytest.approx(math.log(2), rel=1e-15)
    weights = entries["adaboost.reweight"].evaluate(**ROUND)
    assert weights == pytest.approx([4 / 8, 1 / 8, 1 / 8, 1 / 8, 1 / 8], rel=1e-15)
    assert error(weights) == pytest.approx(0.5, rel=1e-15)
