"""The judge of mixtures, on sound and on faulty runs of EM."""

from functools import partial

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.spec import entries
from support.gmm import em, posterior, scores
from support.judging import checks, diagnoses, examine

FIT = entries["gmm.fit"]
EVERY_CLASS = 40
DERIVED = ["log_likelihood", "probabilities", "labels"]
START = {"weights": [1], "means": [[0, 0]], "covariances": [np.eye(2)], "steps": 1}


def examined(solver, cases=8, **options):
    return examine("gmm.fit", solver, cases=cases, **options)


def edited(output, edit):
    def solver(**inputs):
        answer = em(**inputs)
        return answer | {output: edit(answer[output], inputs)}

    return solver


@pytest.mark.parametrize("keep", [None, DERIVED])
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_em_in_logarithms(dtype, keep):
    result = examined(em, EVERY_CLASS, dtype=dtype, keep=keep)
    assert (result.findings, result.verdict, result.unjudged_outputs) == ((), "pass", ())


@pytest.mark.parametrize(
    ("id", "function"),
    [
        ("gmm.density", lambda **v: np.exp(scores(**v)).sum(axis=1)),
        ("gmm.log_likelihood", lambda **v: posterior(**v)[1]),
        ("gmm.responsibilities", lambda **v: posterior(**v)[0]),
    ],
)
def test_formulas_in_logarithms(id, function):
    result = examine(id, function, cases=EVERY_CLASS, dtype="float32")
    assert (result.findings, result.verdict) == ((), "pass")


def test_densities_that_underflow_are_found():
    result = examined(partial(em, slip="no logarithms"), 2 * EVERY_CLASS, keep=["weights"])
    assert (result.verdict, result.findings[0].input_class) == ("unstable", "saturation")


def test_code_without_a_covariance_type_gets_full_runs_alone():
    def full(X, weights, means, covariances, steps, query):
        return em(X, weights, means, covariances, steps, query)

    assert examined(full).verdict == "pass"


@pytest.mark.parametrize("alone", [False, True])
@pytest.mark.parametrize("output", [one.name for one in FIT.outputs])
def test_an_output_that_is_slightly_wrong(output, alone):
    def edit(value, inputs):
        if output == "labels":
            return np.r_[(value[0] + 1) % len(inputs["weights"]), value[1:]]
        return value * (1 + 1e-4)

    assert output in checks(examined(edited(output, edit), 3, keep=[output] if alone else None))


def test_the_log_likelihood_is_that_of_the_returned_parameters():
    inputs = {"X": [[0], [2]], "weights": [1], "means": [[0]], "covariances": [[[1]]], "steps": 1}
    wrong = {"weights": [1], "means": [[0]], "covariances": [[[1]]]}

    def broken(value):
        return checks(
            judge("gmm.fit", inputs | {"query": [[0]]}, wrong | {"log_likelihood": value})
        )

    assert broken(-np.log(2 * np.pi) - 2) == {"means"}
    assert broken(-np.log(2 * np.pi) - 1) == {"means", "log_likelihood"}


def test_a_ridge_on_the_covariances_is_found():
    result = examined(partial(em, slip="regularised"), EVERY_CLASS, keep=["covariances"])
    assert "tiny_scale" in {one.input_class for one in result.findings if one.verdict == "unstable"}


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_squares_before_centring_are_found(dtype):
    solver = partial(em, slip="squares first")
    result = examined(solver, 3 * EVERY_CLASS, dtype=dtype, keep=["covariances"])
    assert "offset" in {one.input_class for one in result.findings if one.verdict == "unstable"}


VARIANTS = {
    "mean log-likelihood": edited("log_likelihood", lambda value, v: value / len(v["X"])),
    "covariances about the old means": partial(em, slip="old means"),
    "weights not updated": partial(em, slip="weights"),
    "log-likelihood before the last step": partial(em, slip="stale"),
    "one step short": lambda steps, **others: em(steps=steps - 1, **others),
    "covariance type ignored": lambda covariance_type, **others: em(**others),
}


@pytest.mark.parametrize("name", [*FIT.mistakes, *FIT.conventions])
def test_a_variant_is_named(name):
    keep = ["log_likelihood"] if "likelihood" in name else ["weights", "covariances"]
    assert f'"{name}"' in diagnoses(examined(VARIANTS[name], 4, keep=keep))


def test_the_convention_passes_once_declared():
    name = "mean log-likelihood"
    assert examined(VARIANTS[name], conventions=(name,)).verdict == "pass"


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
