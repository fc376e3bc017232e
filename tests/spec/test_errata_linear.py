"""Forms of linear regression that circulate in print and are wrong, each with a witness."""

from mlcanon.conformance import judge
from mlcanon.spec import entries
from mlcanon.spec.language.symbols import d, n
from support.judging import diagnoses


def test_the_prediction_is_not_by_the_transpose():
    inputs = {"X": [[1, 2], [3, 4]], "coef": [1, 0], "intercept": 0}
    assert entries["linear.predict"].evaluate(**inputs).tolist() == [1, 3]
    result = judge("linear.predict", inputs, [1, 2])
    assert result.verdict == "wrong"
    assert '"X transposed"' in diagnoses(result)


def test_the_cost_is_half_the_mean_squared_error():
    inputs = {"X": [[1], [1]], "y": [1, 3], "beta": [0]}
    assert entries["linear.cost"].evaluate(**inputs) == 2.5
    assert '"no half"' in diagnoses(judge("linear.cost", inputs, 5))


def test_least_squares_is_linear_in_the_rows():
    assert entries["linear.fit"].cost.time == n * d**2
