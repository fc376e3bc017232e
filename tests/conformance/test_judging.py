"""How the judge sets a verdict, whatever the family."""

import numpy as np
import pytest

from mlcanon.conformance import UsageError, judge
from mlcanon.conformance.adapter import Unsupported
from support.judging import diagnoses, examine
from support.tree import entropy


def test_a_convention_that_is_declared_and_not_followed():
    result = examine("tree.entropy", entropy, conventions=("nats",))
    assert result.verdict == "wrong"
    assert "right without the conventions" in diagnoses(result)


def test_a_fault_under_a_convention_is_still_wrong():
    def nats_of_the_first_four(p):
        return entropy(p[:4]) * np.log(2)

    result = examine("tree.entropy", nats_of_the_first_four)
    assert result.verdict == "wrong"
    assert {"wrong", "convention"} <= {finding.verdict for finding in result.findings}


@pytest.mark.parametrize(
    ("factor", "verdict"), [(1 + 1e-14, "pass"), (1 + 1e-9, "imprecise"), (1 + 1e-4, "wrong")]
)
def test_the_size_of_an_error_sets_the_verdict(factor, verdict):
    assert examine("svm.margin", lambda w: factor * 2 / np.linalg.norm(w)).verdict == verdict


def test_an_error_where_terms_cancel_is_measured_by_the_largest_term():
    assert judge("tree.gini", {"p": [1, 0]}, 1e-9).verdict == "imprecise"
    assert judge("tree.entropy", {"p": [1, 0]}, -1e-11).verdict == "imprecise"
    assert judge("tree.gini", {"p": [1, 0]}, 1e-16).verdict == "pass"


def test_an_answer_inside_an_allowance_that_swallows_it_earns_no_credit():
    data = {"X": [[2.0**50]], "Z": [[2.0**50 + 1]]}
    assert judge("kernel.squared_distance", data, [[0]]).verdict == "unchecked"
    assert judge("kernel.squared_distance", data, [[1e30]]).verdict == "wrong"


def test_an_exception_on_a_hard_input_is_a_refusal():
    def careful(w):
        if np.abs(w).max() > 1000:
            raise OverflowError("too large")
        return 2 / np.linalg.norm(w)

    result = examine("svm.margin", careful)
    assert (result.verdict, result.refused > 0) == ("pass", True)
    assert "tiny_scale" in result.unjudged_classes


def test_a_slip_on_a_hard_input_is_no_refusal():
    def tabulated(w):
        return 2 / np.linalg.norm(w) * np.ones(1000)[int(np.abs(w).max())]

    result = examine("svm.margin", tabulated)
    assert (result.verdict, result.refused) == ("unstable", 0)
    assert {one.check for one in result.findings} == {"exception"}


def test_declining_everything_is_no_pass():
    def never(p):
        raise Unsupported

    result = examine("tree.gini", never)
    assert (result.verdict, result.declined, result.fails()) == ("unchecked", result.cases, True)


@pytest.mark.parametrize(
    ("dtype", "power", "verdict"),
    [
        ("float32", 63, "wrong"),
        ("float32", 64, "unchecked"),
        ("float64", 511, "wrong"),
        ("float64", 512, "unchecked"),
    ],
)
def test_infinity_is_no_fault_where_the_right_value_overflows(dtype, power, verdict):
    inputs = {"X": [[2.0**power]], "Z": [[2.0**power]]}
    assert judge("kernel.linear", inputs, [[np.inf]], dtype=dtype).verdict == verdict


def test_an_answer_that_is_not_finite_is_shown_beside_the_right_one():
    [finding] = judge("tree.gini", {"p": [0.5, 0.5]}, np.nan).findings
    assert (finding.got, finding.expected) == ("NaN", 0.5)


def test_judge_takes_a_convention_as_implements_does():
    assert judge("tree.entropy", {"p": [0.5, 0.5]}, np.log(2), conventions="nats").verdict == "pass"


TWO_ROWS = {"X": [[0], [2]], "y": [-1, 1], "C": 9}


def test_judge_needs_no_input_that_bears_on_nothing():
    linear = judge("svm.fit", TWO_ROWS | {"kernel": "linear"}, {"w": [1], "b": -2})
    assert {*linear.findings[0].input} == {*TWO_ROWS, "kernel", "query"}
    assert judge("svm.fit", TWO_ROWS | {"kernel": "linear"}, {"w": [1], "b": -1}).verdict == "pass"
    rbf = TWO_ROWS | {"kernel": "rbf", "gamma": 1, "degree": None}
    assert judge("svm.fit", rbf, {"alpha": [1 / (1 - np.exp(-4))] * 2}).verdict == "pass"


@pytest.mark.parametrize(
    ("id", "inputs", "options", "message"),
    [
        ("svm.fit", TWO_ROWS | {"kernel": "rbf"}, {}, "gamma is missing"),
        ("svm.fit", TWO_ROWS | {"kernel": "polynomial", "gamma": 1}, {}, "coef0 is missing"),
        ("svm.fit", TWO_ROWS | {"kernel": "cubic", "gamma": 1}, {}, "kernel must be"),
        (
            "tree.fit",
            {"X": [[0], [1]], "y": [0, 1], "criterion": "gini", "max_depth": None},
            {},
            "max_depth must be .*, not None.* a large number",
        ),
        ("tree.gini", {"p": [2]}, {}, "p must be"),
        ("tree.gini", {"p": [1]}, {"dtype": "half"}, "dtype"),
    ],
)
def test_judge_refuses_with_a_usage_error(id, inputs, options, message):
    with pytest.raises(UsageError, match=message):
        judge(id, inputs, {}, **options)
