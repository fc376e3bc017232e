"""The judge of kmeans.fit, on sound and on faulty answers."""

from functools import partial

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.conformance.cases.generate import generate
from mlcanon.spec import entries
from support.judging import checks, diagnoses, examine
from support.kmeans import lloyd, nearest

ON_CENTERS, ON_ASSIGNMENT = (
    ["centers", "objective", "labels"],
    ["assignment", "objective", "labels"],
)


def examined(solver, cases=44, **options):
    return examine("kmeans.fit", solver, cases=cases, **options)


def edited(output, edit):
    def solver(X, centers, query, sample_weight=None):
        answer = lloyd(X, centers, query, sample_weight)
        weights = np.ones(len(X)) if sample_weight is None else sample_weight
        return answer | {output: edit(answer[output], answer | {"X": X, "weights": weights})}

    return solver


def verdict(X, start, **answer):
    inputs = {"X": np.c_[X], "centers": np.c_[start], "query": np.c_[X]}
    if "centers" in answer:
        answer["centers"] = np.c_[answer["centers"]]
    result = judge("kmeans.fit", inputs, answer)
    return result.verdict, checks(result)


@pytest.mark.parametrize("keep", [None, ON_CENTERS, ON_ASSIGNMENT])
@pytest.mark.parametrize(
    ("ties", "empty", "dtype"),
    [
        ("first", "stay", "float64"),
        ("last", "far", "float32"),
        ("mixed", "farthest row", "float64"),
    ],
)
def test_any_ties_and_any_empty_centres(ties, empty, dtype, keep):
    result = examined(partial(lloyd, ties=ties, empty=empty), dtype=dtype, keep=keep)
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


def test_the_other_outputs_need_centres_or_an_assignment():
    result = examined(lloyd, keep=["objective", "labels"], cases=4)
    assert (result.verdict, result.unjudged_outputs) == ("unchecked", ("labels", "objective"))


def first_changed(labels, answer):
    return np.r_[(labels[0] + 1) % len(answer["centers"]), labels[1:]]


@pytest.mark.parametrize(
    ("output", "keep"),
    [
        ("centers", ["centers"]),
        ("centers", ["centers", "assignment"]),
        ("assignment", ["assignment"]),
        ("assignment", ["centers", "assignment"]),
        ("objective", ON_CENTERS),
        ("objective", ON_ASSIGNMENT),
        ("labels", ON_CENTERS),
        ("labels", ON_ASSIGNMENT),
    ],
)
def test_an_output_that_is_slightly_wrong(output, keep):
    real = output in ("centers", "objective")
    edit = (lambda value, _: value * (1 + 1e-4)) if real else first_changed
    assert output in checks(examined(edited(output, edit), keep=keep, cases=6))


@pytest.mark.parametrize("keep", [["centers"], ["assignment"]])
def test_a_run_that_stops_after_one_step(keep):
    assert examined(partial(lloyd, limit=1), keep=keep).verdict == "wrong"


VARIANTS = {
    "weights ignored": lambda X, centers, query, sample_weight=None: lloyd(X, centers, query),
    "objective not weighted": edited(
        "objective", lambda _, a: ((a["X"] - a["centers"][a["assignment"]]) ** 2).sum()
    ),
    "mean objective": edited("objective", lambda value, a: value / a["weights"].sum()),
}


@pytest.mark.parametrize(
    "name", [*entries["kmeans.fit"].mistakes, *entries["kmeans.fit"].conventions]
)
def test_a_variant_is_named(name):
    assert f'"{name}"' in diagnoses(examined(VARIANTS[name]))


def test_the_convention_passes_once_declared():
    assert examined(VARIANTS["mean objective"], conventions=("mean objective",)).verdict == "pass"
