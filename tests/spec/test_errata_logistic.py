"""Forms of logistic regression that circulate in print and are wrong, each with a witness."""

import math

import pytest

from mlcanon.conformance import judge
from mlcanon.spec import entries
from mlcanon.spec.language.symbols import d, n
from mlcanon.spec.logistic.problems import steps
from support.judging import diagnoses


def test_the_cost_is_minus_the_log_likelihood():
    inputs = {"X": [[1], [2]], "y": [0, 1], "beta": [0]}
    assert entries["logistic.cost"].evaluate(**inputs) == pytest.approx(math.log(2), rel=1e-15)
    result = judge("logistic.cost", inputs, -math.log(2))
    assert result.verdict == "wrong"
    assert '"the log-likelihood itself"' in diagnoses(result)


def test_a_step_is_linear_in_the_rows():
    assert entries["logistic.fit"].cost.time / steps == n * d
