"""The judge of kmeans.fit, on answers by hand and on those that have no centres."""

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.conformance.cases.generate import generate
from mlcanon.spec import entries
from support.candidate import changed, slightly_wrong
from support.candidates.kmeans import any_lloyd
from support.judging import checks, examine, until_it_fails
from support.kmeans import lloyd, nearest


def verdict(X, start, **answer):
    inputs = {"X": np.c_[X], "centers": np.c_[start], "query": np.c_[X]}
    if "centers" in answer:
        answer["centers"] = np.c_[answer["centers"]]
    result = judge("kmeans.fit", inputs, answer)
    return result.verdict, checks(result)


@pytest.mark.parametrize(("base", "dtype"), [("centers", "float32"), ("assignment", "float64")])
def test_the_centres_or_the_assignment_let_the_rest_be_judged(base, dtype):
    keep = [base, "objective", "labels"]
    result = examine("kmeans.fit", any_lloyd, cases=44, dtype=dtype, keep=keep)
    assert (result.findings, result.verdict, result.unjudged_outputs) == ((), "pass", ())


def test_cases_have_tied_rows_and_empty_clusters():
    cases = [one.values for one in generate(entries["kmeans.fit"], 0, None, "float64", ())]
    starts = [[nearest(v["X"], v["centers"], ties) for ties in ("first", "last")] for v in cases]
    assert any((first != last).any() for first, last in starts)
    assert any(len({*first}) < v["clusters"] for (first, _), v in zip(starts, cases, strict=True))


@pytest.mark.parametrize(
    "answer",
    [
        {"centers": [-1, 1]},
        {"centers": [-1, 1], "assignment": [0, 0, 1, 1]},
        {"centers": [-1, 1], "assignment": [0, 1, 0, 1], "labels": [0, 1, 1, 1]},
        {"assignment": [0, 1, 0, 1], "objective": 4},
    ],
)
def test_equal_rows_on_a_boundary_may_go_different_ways(answer):
    assert verdict([-2, 0, 0, 2], [-1, 1], **answer) == ("pass", set())


def test_centres_that_no_way_of_breaking_ties_gives():
    assert verdict([-2, 0, 0, 2], [-2, 2], centers=[-1.5, 1.5]) == ("wrong", {"centers"})


@pytest.mark.parametrize("answer", [{"centers": [0, 15.5]}, {"assignment": [0, 1, 1]}])
def test_a_fixed_point_that_is_worse_than_the_start(answer):
    assert verdict([0, 10, 21], [5, 21], **answer) == ("wrong", {"descent"})
    assert verdict([0, 10, 21], [0, 21], **answer) == ("pass", set())


@pytest.mark.parametrize("assignment", [[0, 0, 2], [0, 0, 0.5], [0, 0, -1]])
def test_a_cluster_that_does_not_exist(assignment):
    assert verdict([0, 1, 9], [0, 9], assignment=assignment) == ("wrong", {"assignment"})


def test_a_label_of_a_free_centre_is_not_judged():
    inputs = {"X": [[0], [2]], "centers": [[1], [50]], "query": [[40]]}
    result = judge("kmeans.fit", inputs, {"assignment": [0, 0], "labels": [1]})
    assert (result.verdict, result.unjudged_outputs) == ("pass", ("labels",))


@pytest.mark.parametrize(
    ("output", "other"),
    [
        ("centers", "assignment"),
        ("assignment", "centers"),
        ("objective", "assignment"),
        ("labels", "assignment"),
    ],
)
def test_an_output_that_is_slightly_wrong_beside_another(output, other):
    spoilt = changed(lloyd, **{output: slightly_wrong})
    assert output in checks(until_it_fails("kmeans.fit", spoilt, keep=[output, other]))
