"""The judge of pca.fit, on answers by hand and on single outputs."""

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.conformance.cases.generate import generate
from mlcanon.spec import entries
from support.judging import checks, examine
from support.pca import by_eigh, equal_neighbours, turned

FIT = entries["pca.fit"]
# The covariance is diag(12, 12, 3).
CROSS = [[0, 0, 0], *(sign * row for row in np.diag([6, 6, 3]) for sign in (1, -1))]


def judged(dimensions, **answer):
    return judge("pca.fit", {"X": CROSS, "dimensions": dimensions, "query": [[1, 2, 3]]}, answer)


@pytest.mark.parametrize("output", [one.name for one in FIT.outputs])
def test_any_output_alone(output):
    result = examine("pca.fit", turned, cases=19, keep=[output])
    assert (result.findings, result.verdict, result.unjudged_outputs) == ((), "pass", ())


def test_cases_have_equal_eigenvalues_above_zero_among_those_wanted():
    def has_them(values):
        variances = by_eigh(values["X"], values["d"], values["query"])["variances"]
        places = equal_neighbours(variances)
        return any(at < values["dimensions"] and variances[at] > 0.01 for at in places)

    assert sum(has_them(case.values) for case in generate(FIT, 0, None, "float64", ())) >= 3


@pytest.mark.parametrize(
    ("components", "broken"),
    [
        ([[0.6, -0.8, 0]], set()),
        ([[0.6, 0.8, 0], [0.8, -0.6, 0], [0, 0, -1]], set()),
        ([[0.6, 0, 0.8]], {"components"}),
        ([[0, 0, 1], [1, 0, 0]], {"components"}),
        ([[1, 0, 0], [0.6, 0.8, 0]], {"orthonormal"}),
        ([[1, 1, 0]], {"orthonormal"}),
        ([[0, 0, 0]], {"orthonormal"}),
        ([[1e200, 0, 0]], {"orthonormal"}),
    ],
)
def test_components_by_hand(components, broken):
    result = judged(len(components), components=components)
    assert (result.verdict, checks(result)) == ("wrong" if broken else "pass", broken)


def test_projections_follow_the_returned_components():
    assert judged(1, components=[[0.6, -0.8, 0]], projections=[[-1]]).verdict == "pass"
    assert checks(judged(1, components=[[0.6, -0.8, 0]], projections=[[1]])) == {"projections"}


def test_projections_alone_are_open_where_eigenvalues_are_equal():
    assert judged(3, projections=[[1, 2, -3]]).unjudged_outputs == ("projections",)
    assert checks(judged(3, projections=[[1, 2, 2]])) == {"projections"}


def test_a_singular_value_is_not_negative():
    assert judged(1, singular_values=[72**0.5]).verdict == "pass"
    assert checks(judged(1, singular_values=[-(72**0.5)])) == {"singular_values"}
