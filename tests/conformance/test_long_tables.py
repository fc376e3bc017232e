"""The fits that sum their rows by group, on long tables whose answers are known by hand."""

from fractions import Fraction

import numpy as np
import pytest
from sympy import Matrix

from mlcanon.conformance import UsageError, judge
from mlcanon.spec.language.rank import varies_freely
from support.judging import checks, diagnoses

COPIES = 1_000
# Each class has the mean 1 or 5, and the variance 1. The odds of class 1 are exp(4·(x − 3)).
X, Y = np.tile([0.0, 2, 4, 6], COPIES)[:, None], np.tile([0, 0, 1, 1], COPIES)
SHARES = 1 / (1 + np.exp(np.array([4, -4]) * (X - 3)))
STARTED = {"X": X, "centers": [[0], [6]]}


@pytest.mark.parametrize(
    ("id", "conventions"), [("bayes.fit_gaussian", []), ("lda.fit", ["divisor n"])]
)
def test_one_wrong_row_among_thousands_is_found(id, conventions):
    def judged(**answer):
        return judge(id, {"X": X, "y": Y}, answer, conventions=conventions)

    right = judged(means=[[1], [5]], probabilities=SHARES, labels=Y)
    assert (right.verdict, right.unjudged_outputs) == ("pass", ())
    wrong = judged(labels=np.where(np.arange(len(Y)) == 3_996, 1, Y))
    assert checks(wrong) == {"labels"}
    assert wrong.findings[0].expected == Y.tolist()
    shares = SHARES.copy()
    shares[2_001] += [1e-9, -1e-9]
    assert judged(probabilities=shares).verdict == "imprecise"


def test_a_convention_is_named_on_a_long_table():
    variances = np.full((2, 1), 2 * COPIES / (2 * COPIES - 1))
    result = judge("bayes.fit_gaussian", {"X": X, "y": Y}, {"variances": variances})
    assert (result.verdict, result.findings[0].variants) == ("convention", ("divisor n-1",))


def test_a_row_that_no_class_allows_may_have_any_answer():
    inputs = {"X": np.eye(2)[Y], "y": Y, "alpha": 0, "query": np.vstack([np.eye(2)[Y], [1, 1]])}
    shares = np.vstack([np.eye(2)[Y], [np.nan, np.nan]])
    for id in "bayes.fit_multinomial", "bayes.fit_bernoulli":
        assert judge(id, inputs, {"probabilities": shares}).verdict == "pass"
        assert judge(id, inputs, {"probabilities": shares[:, ::-1]}).verdict == "wrong"


def test_centres_off_their_means_are_told_by_the_objective():
    # 2,000 rows are each 0.5² farther than from their mean, where all 4,000 have a square of 1.
    result = judge("kmeans.fit", STARTED, {"centers": [[1.5], [5]]})
    assert "lowers the objective, which is 4500, by 500." in diagnoses(result)


def test_a_row_in_the_wrong_cluster_is_told_by_the_objective():
    # The row at 0 pays 25 for 1.
    result = judge("kmeans.fit", STARTED, {"centers": [[1], [5]], "assignment": [1, *Y[1:]]})
    assert "lowers the objective, which is 4024, by 24." in diagnoses(result)


@pytest.mark.parametrize(("centre", "verdict"), [(1, "pass"), (2, "wrong")])
def test_more_ties_than_can_be_tried_do_not_hide_wrong_centres(centre, verdict):
    # Of 200 rows on the boundary, 100 go each way, and bring the means in from ±1.1 to ±1.
    rows = np.c_[np.repeat([-1.1, 0, 1.1], [COPIES, 200, COPIES])]
    answer = {
        "centers": [[-centre], [centre]],
        "objective": 2_000 * (centre - 1.1) ** 2 + 200 * centre**2,
    }
    assert judge("kmeans.fit", {"X": rows, "centers": [[-3], [3]]}, answer).verdict == verdict


def test_components_of_a_wide_table_are_told_by_the_variance_that_they_lose():
    # Opposite points on the first two of 20,000 axes have the variances 6 and 2/3.
    axes = np.eye(2, 20_000)
    inputs = {"X": np.vstack([3 * axes[0], -3 * axes[0], axes[1], -axes[1]]), "dimensions": 1}
    right = {"components": -axes[:1], "variances": [6], "projections": [[-3], [3], [0], [0]]}
    assert judge("pca.fit", inputs, right).verdict == "pass"
    assert "5.33 short of 6." in diagnoses(judge("pca.fit", inputs, {"components": axes[1:]}))


def test_a_long_table_with_a_dependent_column_is_refused():
    rows = np.column_stack([X, X / 2 + Y[:, None]])
    with pytest.raises(UsageError, match="scatter is invertible"):
        judge("lda.fit", {"X": rows, "y": Y}, {"priors": [0.5, 0.5]})


def test_the_last_bit_of_the_last_row_can_make_columns_independent():
    rows, labels = np.tile(X, (3, 2)), np.tile(Y, 3)
    assert not varies_freely(rows, labels)
    rows[-1, 1] = np.nextafter(6, 7)
    assert varies_freely(rows, labels)


def test_independence_is_that_of_the_rationals():
    random, found = np.random.default_rng(0), set()
    for _ in range(60):
        rows = random.integers(-1, 2, (5, 3)) * random.choice([5e-324, 0.1, 2.0**1000], 3)
        labels = np.array([0, 1, *random.integers(0, 2, 3)])
        table = np.column_stack([rows, np.eye(2)[labels]]).tolist()
        is_full = Matrix([list(map(Fraction, row)) for row in table]).det() != 0
        assert varies_freely(rows, labels) == is_full
        found.add(is_full)
    assert found == {True, False}
