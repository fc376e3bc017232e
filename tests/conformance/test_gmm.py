"""The judge of mixtures, on answers by hand and on whole ones."""

from functools import partial

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.spec import entries
from support.candidate import changed, slightly_wrong
from support.gmm import em, posterior
from support.judging import checks, examine, until_it_fails

FIT = entries["gmm.fit"]
DERIVED = ["log_likelihood", "probabilities", "labels"]
START = {"weights": [1], "means": [[0, 0]], "covariances": [np.eye(2)], "steps": 1}


def test_what_follows_from_the_parameters_is_judged_without_them():
    result = examine("gmm.fit", em, share=0.15, dtype="float32", keep=DERIVED)
    assert (result.findings, result.verdict, result.unjudged_outputs) == ((), "pass", ())


def test_a_log_likelihood_in_float32():
    result = examine("gmm.log_likelihood", lambda **v: posterior(**v)[1], cases=20, dtype="float32")
    assert (result.findings, result.verdict) == ((), "pass")


def test_code_without_a_covariance_type_gets_full_runs_alone():
    def full(X, weights, means, covariances, steps, query):
        return em(X, weights, means, covariances, steps, query)

    assert examine("gmm.fit", full, cases=4).verdict == "pass"


@pytest.mark.parametrize("output", DERIVED)
def test_a_whole_answer_with_one_output_slightly_wrong(output):
    assert output in checks(until_it_fails("gmm.fit", changed(em, **{output: slightly_wrong})))


@pytest.mark.parametrize(
    ("labels", "right"),
    [([0, 0, 1], True), ([0, 1, 1], True), ([0, 1, 0], False), ([0, 0.5, 1], False)],
)
def test_a_query_midway_may_have_either_label(labels, right):
    start = {"weights": [0.5, 0.5], "means": [[-1], [1]], "covariances": [[[1]], [[1]]]}
    inputs = {"X": [[-2], [-1], [1], [2]], **start, "steps": 1, "query": [[-1], [0], [1]]}
    assert judge("gmm.fit", inputs, {"labels": labels}).verdict == ("pass" if right else "wrong")


def test_the_log_likelihood_is_that_of_the_returned_parameters():
    inputs = {"X": [[0], [2]], "weights": [1], "means": [[0]], "covariances": [[[1]]], "steps": 1}
    wrong = {"weights": [1], "means": [[0]], "covariances": [[[1]]]}

    def broken(value):
        return checks(
            judge("gmm.fit", inputs | {"query": [[0]]}, wrong | {"log_likelihood": value})
        )

    assert broken(-np.log(2 * np.pi) - 2) == {"means"}
    assert broken(-np.log(2 * np.pi) - 1) == {"means", "log_likelihood"}


def test_squares_before_centring_are_found_in_float32():
    solver = partial(em, slip="squares first")
    result = until_it_fails("gmm.fit", solver, dtype="float32", keep=["covariances"])
    assert result.verdict == "unstable"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"X": [[0, 0], [1, 1], [2, 2]]}, "stay positive definite"),
        ({"X": [[0, 1], [1, 1]], "covariance_type": "diagonal"}, "stay positive definite"),
        ({"covariances": [[[2, 1], [1, 2]]], "covariance_type": "diagonal"}, "diagonal start"),
        ({"covariances": [[[1, 2], [2, 1]]]}, "positive definite"),
    ],
)
def test_inputs_that_have_no_answer(changes, message):
    with pytest.raises(ValueError, match=message):
        FIT.bind({"X": [[0, 0], [1, 0], [0, 1]], "query": [[0, 0]], **START, **changes})
