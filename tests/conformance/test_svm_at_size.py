"""The judge of support vector machines on tables that are too large for the ball arithmetic."""

import numpy as np
import pytest

from mlcanon.conformance import UsageError, judge
from mlcanon.conformance.families.svm import sums
from mlcanon.conformance.families.svm.separation import is_separable
from mlcanon.spec import entries
from mlcanon.spec.evaluation.tolerance import Expected, Precision
from mlcanon.spec.svm.expansion import kernelised
from support.judging import checks, diagnoses


@pytest.mark.parametrize(
    ("kernel", "degree", "offset", "stretch"),
    [
        ("linear", 1, 0, 1),
        *(("polynomial", degree, 0, 1) for degree in (1, 2, 3, 6)),
        ("rbf", 1, 0, 1),
        ("rbf", 1, 1e6, 1),
        ("rbf", 1, 0, 1e7),
    ],
)
def test_tiles_give_the_exact_sums_and_about_the_rules_allowance(
    kernel, degree, offset, stretch, monkeypatch
):
    monkeypatch.setattr(sums, "_TILE", 7)
    rng = np.random.default_rng(0)
    X = rng.standard_normal((23, 3)) + offset + stretch * (np.arange(23) % 3)[:, None]
    y, alpha = np.resize([1, -1], 23), np.maximum(0, rng.uniform(-1, 3, 23))
    given = {"X": X, "y": y, "query": X[:9] + 0.25, "C": 1, "gamma": 0.3, "coef0": 0.7}
    values = entries["svm.fit"].bind(given | {"kernel": kernel, "degree": degree})
    precision = Precision.of("float64", iterative=True)
    exact = Expected(kernelised.decisions, {**values, "alpha": alpha, "b": 0}, precision, {})
    got, sizes = sums.kernel_sums(values, alpha * y, values["query"])
    assert (np.abs(got - exact.value) <= precision.reach * sizes / 100).all()
    assert 1 / 2 < np.median(precision.reach * sizes / exact.allowance) < 20


def copies(count, data, alpha):
    """The same optimum, with each row's C and α shared among its copies."""
    X, y = np.repeat(data["X"], count, axis=0), np.repeat(data["y"], count)
    return data | {"X": X, "y": y, "C": data["C"] / count}, np.repeat(alpha, count) / count


# The optimum has α = 5/9, 1, 1, 5/9, so that w = 2/3 and b = −1.
ALTERNATING = {"X": [[0], [1], [2], [3]], "y": [-1, 1, -1, 1], "C": 1, "kernel": "linear"}
AS_POLYNOMIAL = {"kernel": "polynomial", "gamma": 1, "coef0": 0, "degree": 1}


@pytest.mark.parametrize(("count", "kernel"), [(20_000, {}), (500, AS_POLYNOMIAL)])
def test_an_optimum_passes_and_one_wrong_score_does_not(count, kernel):
    data, alpha = copies(count, ALTERNATING | kernel, [5 / 9, 1, 1, 5 / 9])
    decision = 2 / 3 * data["X"][:, 0] - 1
    result = judge("svm.fit", data, {"alpha": alpha, "decision": decision})
    assert (result.verdict, result.unjudged_outputs) == ("pass", ())
    decision[-1] += 1e-4
    assert judge("svm.fit", data, {"alpha": alpha, "decision": decision}).verdict == "imprecise"


def test_a_finding_gives_the_worst_violation_and_the_gap():
    # w = −1/4, so the free rows have margins of −0.05 and −0.7, and each has 3/4 of C to spare.
    data, alpha = copies(500, ALTERNATING, [0.25, 1, 1, 0.25])
    result = judge("svm.fit", data, {"alpha": alpha, "b": 0.05})
    assert checks(result) == {"complementary_slackness", "duality_gap"}
    assert "The worst KKT violation is 1.7, and the duality gap is 2.1." in diagnoses(result)


@pytest.mark.parametrize(("b", "verdict"), [(0.5, "pass"), (1.25, "pass"), (1.5, "wrong")])
def test_a_regression_keeps_its_interval_of_b(b, verdict):
    # Both rows lie outside the tube, so w = C, and b may be anywhere from 0.5 to 1.25.
    capped = {"X": [[0], [1]], "y": [0, 2], "C": 0.25, "epsilon": 0.5, "kernel": "linear"}
    data, alpha = copies(3_000, capped, [-0.25, 0.25])
    assert judge("svm.fit_regression", data, {"alpha": alpha, "b": b}).verdict == verdict


def test_without_alpha_a_large_answer_is_unchecked_and_not_passed():
    data, _ = copies(500, ALTERNATING, [0] * 4)
    answer = {"w": [5], "b": 5, "decision": np.ones(2000), "labels": np.ones(2000)}
    result = judge("svm.fit", data, answer)
    assert (result.verdict, set(result.unjudged_outputs)) == ("unchecked", set(answer))


def test_a_kernel_is_refused_at_rows_that_a_plane_is_judged_on():
    data, alpha = copies(20_000, ALTERNATING | AS_POLYNOMIAL, [0] * 4)
    with pytest.raises(UsageError, match="at most 50,000 rows"):
        judge("svm.fit", data, {"alpha": alpha})


@pytest.mark.parametrize("gap", [1, 1e-3, 1e-9, 0, -1e-9, -1])
def test_a_large_table_is_separable_down_to_a_thin_gap(gap):
    rng = np.random.default_rng(0)
    X, y = rng.integers(-50, 50, (3000, 4)).astype(float), np.resize([1, -1], 3000)
    X[:, 0] = np.abs(X[:, 0]) * y
    X[:40, 0], X[1:40:2] = 0, X[:40:2] * [0, 1, 1, 1]  # twenty pairs face each other
    X[:, 0] += gap * y + X[:, 1]
    X = np.c_[X * [1, 1, 1e6, 1e-6], np.full(3000, 7), X[:, 1] + 1e9]
    if gap < 0:  # the other rows stay on their sides, or the mirrored plane would do
        X[40:, 0] += 2 * y[40:]
    assert is_separable({"X": X, "y": y, "n": 3000, "d": 6}) == (gap > 0)
