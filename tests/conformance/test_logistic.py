"""The judge of logistic regression, on sound solvers and on faulty ones."""

import math
from functools import partial

import numpy as np
import pytest

from mlcanon.conformance import families, judge
from mlcanon.spec import entries
from support import logistic
from support.judging import checks, examine, until_it_fails
from support.logistic import newton, sigmoid

ID, OUTPUTS = "logistic.fit", ["coef", "intercept", "probabilities", "labels"]
DTYPES = ["float64", "float32"]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    "id", ["logistic.sigmoid", "logistic.probability", "logistic.descent_step"]
)
def test_a_textbook_formula_passes(id, dtype):
    assert examine(id, logistic.FORMULAS[id], cases=40, dtype=dtype).verdict == "pass"


def as_printed(p, y):
    return -np.mean(y * np.log(p) + (1 - y) * np.log(1 - p))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    "cost",
    [
        lambda z, y: np.mean(np.log(1 + np.exp(z)) - y * z),
        lambda z, y: np.mean(np.log1p(np.exp(z - 2 * y * z))),
        lambda z, y: as_printed(sigmoid(z), y),
        lambda z, y: as_printed(np.clip(sigmoid(z), 1e-7, 1 - 1e-7), y),
    ],
    ids=["naive", "naive in the margin", "as printed", "clipped"],
)
def test_a_naive_cost_fails_in_the_tails_alone(cost, dtype):
    result = examine("logistic.cost", lambda X, y, beta: cost(X @ beta, y), dtype=dtype)
    assert result.verdict == "unstable"


@pytest.mark.parametrize(
    "faulty",
    [
        lambda z: (1 + np.tanh(z / 2)) / 2,
        lambda z: sigmoid(np.clip(z, -30, 30)),
    ],
    ids=["by tanh", "clipped"],
)
def test_a_sigmoid_that_loses_a_tail_does_not_pass(faulty):
    assert until_it_fails("logistic.sigmoid", faulty, strict=True).verdict in (
        "unstable",
        "imprecise",
    )


@pytest.mark.parametrize("keep", [None, ["coef", "probabilities"]], ids=str)
def test_an_early_stop_is_imprecise_unless_it_is_declared(keep):
    early = partial(newton, stop=2e-5)
    assert examine(ID, early, keep=keep, cases=14).verdict == "imprecise"
    assert examine(ID, early, keep=keep, cases=14, tolerance=1e-3).verdict == "pass"


@pytest.mark.parametrize("alone", [True, False])
@pytest.mark.parametrize("name", OUTPUTS)
def test_a_slightly_wrong_output_is_rejected(name, alone):
    def faulty(X, y, l2, query):
        answer = newton(X, y, l2, query)
        if name == "labels":
            answer[name][-1] ^= 1
        else:
            answer[name] += [1e-4, -1e-4] if name == "probabilities" else 1e-4
        return answer

    result = examine(ID, faulty, keep=[name] if alone else None, cases=4)
    assert result.verdict == ("wrong" if name == "labels" else "imprecise")


# Class 1 has a quarter of the weight at 0 and three quarters at 1, in two equal columns.
LN3 = math.log(3)
DEFICIENT = {"X": [[0, 0], [0, 0], [1, 1], [1, 1]], "y": [0, 1, 0, 1], "l2": 0}
DEFICIENT |= {"sample_weight": [3, 1, 1, 3], "query": [[0, 0], [1, 0]]}
LOPSIDED = {"coef": [2 * LN3, 0], "intercept": -LN3}


@pytest.mark.parametrize(
    ("answer", "broken"),
    [
        ({"coef": [2 * LN3 + 50, -50]}, set()),
        ({"coef": [LN3, 2 * LN3]}, {"coef"}),
        ({"intercept": 1}, {"intercept"}),
        ({"probabilities": [[0.75, 0.25], [0.01, 0.99]], "labels": [0, 1]}, set()),
        ({"probabilities": [[0.75, 0.25], [0.5, 0.6]]}, {"probabilities"}),
        ({"probabilities": [[0.25, 0.75], [0.5, 0.5]]}, {"probabilities"}),
        ({"labels": [0, -1]}, {"labels"}),
        (LOPSIDED | {"probabilities": [[0.75, 0.25], [0.25, 0.75]], "labels": [0, 1]}, set()),
        (LOPSIDED | {"probabilities": [[0.75, 0.25], [0.5, 0.5]]}, {"agreement"}),
        (LOPSIDED | {"labels": [0, 0]}, {"agreement"}),
        (LOPSIDED | {"intercept": 0}, {"stationarity"}),
    ],
)
def test_with_deficient_rank_an_answer_must_extend_to_a_minimiser(answer, broken):
    result = judge(ID, DEFICIENT, answer)
    assert (checks(result), result.verdict) == (broken, "wrong" if broken else "pass")


@pytest.mark.parametrize("size", [1e3, 1e150, -1e150])
def test_a_solver_that_has_diverged_is_wrong(size):
    answer = {"coef": [size, size], "intercept": size}
    assert checks(judge(ID, DEFICIENT | {"l2": 1}, answer)) == {"stationarity"}


@pytest.mark.parametrize(
    ("x", "y", "weights"),
    [([0, 1], [0, 1], None), ([0, 1, 1, 2], [0, 0, 1, 1], None), ([0, 1, 2], [0, 1, 0], [1, 1, 0])],
    ids=["separable", "quasi-separable", "separable by weight"],
)
def test_data_without_a_minimum_are_refused(x, y, weights):
    data = {"X": np.c_[x], "y": y, "query": [[0]], "sample_weight": weights}
    assert families.bind(entries[ID], data | {"l2": 1e-9})["n"] == len(y)
    with pytest.raises(ValueError, match="a minimum exists"):
        families.bind(entries[ID], data | {"l2": 0})


def test_the_sound_solver_brings_back_light_rows_that_it_has_left_in_a_tail():
    # A row far on the wrong side adds its weight times [1, x] to the gradient, which must vanish.
    columns = [
        [-16, -16, -24, 10, -34, 27, 24, -18],
        [37, 32, -20, 7, -24, -34, 7, 15],
        [11, 20, 6, -12, 31, -21, -33, -32],
    ]
    X, y, light = np.float32(columns).T, np.array([1, 1, 0, 0, 1, 0, 1, 1]), 2.0**-19
    weights = np.array([light, light, light, 1, light, light, 1, light])
    answer = newton(X, y, 0, X, weights)
    pulls = weights * (sigmoid(X.astype(float) @ answer["coef"] + answer["intercept"]) - y)
    assert np.abs(pulls @ np.c_[np.ones(8), X]).max() < light
