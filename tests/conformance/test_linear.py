"""The judge of least squares, on sound solvers and on faulty ones."""

import numpy as np
import pytest

from mlcanon.conformance import judge
from support import linear
from support.candidate import changed
from support.candidates.linear import centred
from support.judging import checks, examine

ID, OUTPUTS = "linear.fit", ["coef", "intercept", "predictions"]


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("id", ["linear.predict", "linear.cost", "linear.descent_step"])
def test_a_textbook_formula_passes(id, dtype):
    assert examine(id, linear.FORMULAS[id], cases=40, dtype=dtype).verdict == "pass"


@pytest.mark.parametrize("alone", [True, False])
@pytest.mark.parametrize("name", OUTPUTS)
@pytest.mark.parametrize(("error", "verdict"), [(1e-3, "wrong"), (1e-9, "imprecise")])
def test_the_size_of_an_error_sets_the_verdict(error, verdict, name, alone):
    faulty = changed(linear.by_qr, **{name: lambda value, _: value + error})
    assert examine(ID, faulty, keep=[name] if alone else None, cases=3).verdict == verdict


def test_a_declared_tolerance_admits_an_iterative_solver():
    def rough(X, y, query):
        return linear.by_qr(X, y + 1e-6 * np.ptp(y) * np.cos(np.arange(len(y))), query)

    assert examine(ID, rough, cases=11).verdict != "pass"
    assert examine(ID, rough, cases=11, tolerance=1e-4).verdict == "pass"


@pytest.mark.parametrize(
    ("answer", "named"),
    [
        ({"coef": [20 / 42], "intercept": 0}, {"coef", "intercept", "fitted_values"}),
        ({"coef": [0.5], "intercept": 1}, set()),
        ({"coef": [0.4412], "intercept": 0.1471}, set()),
        ({"intercept": 0.1471}, set()),
    ],
)
def test_no_intercept_means_an_intercept_of_0(answer, named):
    """Σxy/Σx² is 20/42, and the right line is 5/34 + 15x/34."""
    result = judge(ID, {"X": [[0], [1], [4], [5]], "y": [0, 1, 1, 3]}, answer)
    assert result.verdict == "wrong"
    assert {one.check for one in result.findings if "no intercept" in one.diagnosis} == named


@pytest.mark.parametrize(
    ("solver", "dtype", "input_class"),
    [
        (linear.by_pinv, "float64", "offset"),
        (linear.by_pinv, "float32", "offset"),
        (centred(lambda A, b: np.linalg.lstsq(A, b, rcond=1e-6)[0]), "float64", "mixed_scales"),
        (
            centred(lambda A, b: np.linalg.pinv(A.T @ A, 1e-14) @ (A.T @ b)),
            "float64",
            "near_singular",
        ),
        (
            centred(lambda A, b: np.linalg.solve(A.T @ A + 1e-12 * np.eye(len(A.T)), A.T @ b)),
            "float64",
            "tiny_scale",
        ),
    ],
    ids=[
        "pseudo-inverse",
        "pseudo-inverse in float32",
        "rank cut-off",
        "normal equations",
        "ridge",
    ],
)
def test_a_numerical_fault_is_found_on_its_class(solver, dtype, input_class):
    result = examine(ID, solver, keep=["coef"], dtype=dtype)
    assert input_class in {finding.input_class for finding in result.findings}
    assert solver is not linear.by_pinv or result.verdict == "unstable"


# The minimisers have coef[0] + coef[1] = 1.5 and intercept + 2·coef[2] = 1.
DEFICIENT = {"X": [[0, 0, 2], [1, 1, 2], [2, 2, 2]], "y": [1.5, 1.5, 4.5]}
DEFICIENT |= {"query": [[1, 1, 2], [1, 0, 2], [0, 1, 2], [0, 0, 0]]}


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ({"coef": [1001.5, -1000, 7]}, "pass"),
        ({"coef": [1, 0.6, 0]}, "wrong"),
        ({"intercept": 99}, "unchecked"),
        ({"coef": [1, 0.5, 3], "intercept": -5}, "pass"),
        ({"coef": [1, 0.5, 3], "intercept": 1}, "wrong"),
        ({"predictions": [2.5, 11, -7.5, 99]}, "pass"),
        ({"predictions": [2.5, 11, -7, 99]}, "wrong"),
        ({"predictions": [2.5, 2, 1.5, -5], "coef": [1, 0.5, 3]}, "pass"),
        ({"predictions": [2.5, 2, 1.5, -5], "coef": [0.5, 1, 3]}, "wrong"),
        ({"predictions": [2.5, 2, 1.5, -5], "intercept": 1}, "wrong"),
        ({"predictions": [2.5, 2, 1.5, -5], "coef": [1, 0.5, 0], "intercept": 1}, "wrong"),
        ({"coef": [1e16, -1e16, 0]}, "unchecked"),
        ({"coef": [1e16, -1e16, 0], "predictions": [2, 1e16, -1e16, 1]}, "wrong"),
    ],
)
def test_with_deficient_rank_an_answer_must_extend_to_a_minimiser(answer, verdict):
    assert judge(ID, DEFICIENT, answer).verdict == verdict


def test_errors_that_conditioning_allows_must_cancel_on_the_data():
    small = 2.0**-20  # y = x₀ + x₁ + 4·(1, −1, −1, 1), whose last part no column explains
    X = np.array([[-1, -1 - small], [-1, -1 + small], [1, 1 - small], [1, 1 + small]])
    data = {"X": X, "y": X.sum(axis=1) + 4 * np.array([1, -1, -1, 1])}
    assert judge(ID, data, {"coef": [1.001, 0.999], "intercept": 0}).verdict == "pass"
    assert checks(judge(ID, data, {"coef": [1.001, 1], "intercept": 0})) == {"fitted_values"}


# With x̄ = 1 and ȳ = 2, Σ(x − x̄)(y − ȳ) = 5 and Σ(x − x̄)² = 2, so the slope at l2 = 3 is 1. Without
# the first row it is 2/3.5 about (1.5, 3), without the second 1 about (1, 2.5), and without the
# third 0.5/3.5 about (0.5, 0.5).
RIDGE = {"X": [[0], [1], [2]], "y": [0, 1, 5], "l2": 3, "query": [[4]]}
LEFT_OUT = [3 - 1.5 * 4 / 7, 2.5, 0.5 + 1.5 / 7]


@pytest.mark.parametrize(
    ("more", "answer", "broken"),
    [
        ({}, {"coef": [1], "intercept": 1, "predictions": [5], "leave_one_out": LEFT_OUT}, set()),
        ({}, {"leave_one_out": [1, 2, 3]}, {"leave_one_out"}),
        ({}, {"coef": [2.5], "intercept": -0.5}, {"coef", "intercept", "stationarity"}),
        ({"fit_intercept": 0}, {"coef": [11 / 8], "intercept": 0}, set()),
        ({"fit_intercept": 0}, {"intercept": 1}, {"intercept"}),
        ({"fit_intercept": 0}, {"leave_one_out": [0, 10 / 7, 2 / 4]}, set()),
    ],
)
def test_ridge_derived_by_hand(more, answer, broken):
    result = judge("linear.fit_ridge", RIDGE | more, answer)
    assert (checks(result), result.verdict) == (broken, "wrong" if broken else "pass")
