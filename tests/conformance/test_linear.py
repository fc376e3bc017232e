"""The judge of least squares, on sound solvers and on faulty ones."""

from functools import partial

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.spec import entries
from support import linear
from support.judging import checks, diagnoses, examine

ID, OUTPUTS = "linear.fit", ["coef", "intercept", "predictions"]
DTYPES = ["float64", "float32"]


def classes(result):
    return {finding.input_class for finding in result.findings}


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("id", linear.FORMULAS)
def test_a_textbook_formula_passes(id, dtype):
    assert examine(id, linear.FORMULAS[id], cases=40, dtype=dtype).verdict == "pass"


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("solver", [linear.by_qr, partial(linear.by_svd, wander=3)])
@pytest.mark.parametrize(
    "keep", [None, *([name] for name in OUTPUTS), OUTPUTS[::2], OUTPUTS[1:]], ids=str
)
def test_any_minimiser_passes_with_any_outputs(keep, solver, dtype):
    result = examine(ID, solver, keep=keep, cases=30, dtype=dtype)
    assert (result.verdict, result.unjudged_outputs) == ("pass", ())


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_plain_pseudo_inverse_fails_on_hard_inputs_alone(dtype):
    result = examine(ID, linear.by_pinv, dtype=dtype)
    assert result.verdict == "unstable"
    assert "offset" in classes(result)


@pytest.mark.parametrize("keep", [None, *([name] for name in OUTPUTS)], ids=str)
@pytest.mark.parametrize("name", OUTPUTS)
@pytest.mark.parametrize(("error", "verdict"), [(1e-3, "wrong"), (1e-9, "imprecise")])
def test_a_slightly_wrong_output_is_rejected(error, verdict, name, keep):
    def faulty(X, y, query):
        answer = linear.by_qr(X, y, query)
        return answer | {name: answer[name] + error}

    shown = keep is None or name in keep
    assert examine(ID, faulty, keep=keep, cases=3).verdict == (verdict if shown else "pass")


def test_a_declared_tolerance_admits_an_iterative_solver():
    def rough(X, y, query):
        return linear.by_qr(X, y + 1e-6 * np.ptp(y) * np.cos(np.arange(len(y))), query)

    assert examine(ID, rough, cases=11).verdict != "pass"
    assert examine(ID, rough, cases=11, tolerance=1e-4).verdict == "pass"


def through_origin(X, y, query):
    coef = np.linalg.lstsq(X, y, rcond=1e-14)[0]
    return {"coef": coef, "intercept": 0, "predictions": query @ coef}


def with_weights_to_the(power):
    def solver(X, y, query, sample_weight=None):
        return linear.by_qr(X, y, query, None if sample_weight is None else sample_weight**power)

    return solver


MISTAKES = {
    "no intercept": through_origin,
    "weights ignored": with_weights_to_the(0),
    "weights squared": with_weights_to_the(2),
    "roots of the weights": with_weights_to_the(0.5),
}


@pytest.mark.parametrize("name", entries[ID].mistakes)
def test_a_mistake_is_named(name):
    result = examine(ID, MISTAKES[name], cases=40)
    assert result.verdict == "wrong"
    assert f'"{name}"' in diagnoses(result)


def centred(solve):
    def solver(X, y, query):
        coef = solve(X - X.mean(axis=0), y - y.mean())
        return {"coef": coef, "intercept": y.mean() - X.mean(axis=0) @ coef}

    return solver


@pytest.mark.parametrize(
    ("solve", "input_class"),
    [
        (lambda A, b: np.linalg.lstsq(A, b, rcond=1e-6)[0], "mixed_scales"),
        (lambda A, b: np.linalg.pinv(A.T @ A, 1e-14) @ (A.T @ b), "near_singular"),
        (lambda A, b: np.linalg.solve(A.T @ A + 1e-12 * np.eye(len(A.T)), A.T @ b), "tiny_scale"),
    ],
    ids=["rank cut-off", "normal equations", "ridge"],
)
def test_a_numerical_fault_is_found_on_its_class(solve, input_class):
    assert input_class in classes(examine(ID, centred(solve)))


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
