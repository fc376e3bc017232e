"""`judge` and `evaluate` on large data: a verdict, or a refusal that names the limit."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from mlcanon.conformance import UsageError, judge
from mlcanon.spec import entries
from support.candidates.metric import adjusted_rand
from support.judging import examine

ROWS = 40_000
# Each of 20,000 scores has one row of each class, but the positives' are one step higher.
RANKED = {"y": np.arange(ROWS) % 2, "score": (np.arange(ROWS) + 1) // 2}
HALF = ROWS // 2
AUC = (HALF * (HALF + 1) / 2 + (HALF - 1) / 2) / HALF**2


@pytest.mark.parametrize(
    ("answer", "verdict", "variants"),
    [
        (AUC, "pass", None),
        (1 - AUC, "convention", ("class 0 is positive",)),
        ((HALF + 1) / (2 * HALF), "wrong", ("ties count as losses",)),
    ],
)
def test_a_ranking_is_judged_and_its_variant_is_named(answer, verdict, variants):
    result = judge("metric.roc_auc", RANKED, answer)
    assert result.verdict == verdict
    assert [one.variants for one in result.findings] == ([variants] if variants else [])


def test_a_large_input_is_evaluated():
    assert entries["metric.roc_auc"].evaluate(**RANKED) == pytest.approx(AUC, rel=1e-13)


@pytest.mark.parametrize(("shift", "verdict"), [(0.1, "pass"), (0.0, "wrong")])
def test_a_table_of_mixed_types_with_a_constant_column_is_judged(shift, verdict):
    """Flags that alternate have a mean and a deviation of 1/2. A constant is only shifted."""
    flags = np.arange(2000) % 2
    table = pd.DataFrame({"flag": flags > 0, "count": pd.array(flags, "Int64"), "constant": 0.1})
    scaled = pd.DataFrame({"flag": 2.0 * flags - 1, "count": 2.0 * flags - 1, "rest": 0.1 - shift})
    assert judge("scale.standard", {"X": table, "query": table}, scaled).verdict == verdict


def test_a_plain_float32_mean_of_a_constant_column_passes():
    X = np.full((20_001, 2), 0.1, np.float32)
    X[:, 1] = np.arange(len(X)) % 3
    answer = (X - X.cumsum(axis=0)[-1] / np.float32(len(X))) / np.float32([1, (2 / 3) ** 0.5])
    assert answer[0, 0] != 0
    assert judge("scale.standard", {"X": X, "query": X}, answer, dtype="float32").verdict == "pass"


def test_sparse_rows_are_read():
    inputs = {"X": sparse.eye(300, format="csr"), "coef": np.arange(300), "intercept": 0}
    assert judge("linear.predict", inputs, np.arange(300)).verdict == "pass"


def test_dependent_columns_are_refused_in_a_large_table():
    X = np.random.default_rng(0).integers(-9, 9, (ROWS, 3)) @ [[1, 0, 1], [0, 1, 1], [0, 0, 0]]
    with pytest.raises(UsageError, match="full column rank"):
        judge("linear.normal_equation", {"X": X, "y": X[:, 0]}, [1, 0, 0])


@pytest.mark.parametrize(
    ("id", "inputs", "limit"),
    [
        ("metric.silhouette", {"X": np.ones((ROWS, 1)), "assignment": RANKED["y"]}, "5,000 rows"),
        ("lda.fit", {"X": np.ones((4, 5001)), "y": [0, 0, 1, 1]}, "5,000 features"),
        ("linear.predict", {"X": sparse.eye(20_000), "coef": 0}, "200,000,000 numbers"),
        ("metric.f1", {"y": [0, 10**10], "predicted": [0, 1], "average": "micro"}, "steps"),
    ],
)
def test_too_much_data_is_refused_with_the_limit(id, inputs, limit):
    with pytest.raises(UsageError, match=f"at most .*{limit}"):
        judge(id, inputs, {})


def test_evaluate_refuses_what_would_take_hours():
    with pytest.raises(ValueError, match="the most is"):
        entries["metric.silhouette"].evaluate(X=np.ones((ROWS, 9)), assignment=RANKED["y"])


def test_more_rows_find_products_of_pair_counts_that_overflow_int64():
    def verdict(rows):
        return examine(
            "metric.adjusted_rand",
            lambda y, predicted: adjusted_rand(y, predicted, np.int64),
            cases=0,
            classes={"many_rows"},
            rows=rows,
        ).verdict

    assert (verdict(70_001), verdict(250_000)) == ("pass", "wrong")
