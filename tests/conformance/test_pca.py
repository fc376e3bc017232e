"""The judge of pca.fit, on sound and on faulty decompositions."""

from functools import partial

import numpy as np
import pytest

from mlcanon.conformance import judge
from mlcanon.conformance.cases.generate import generate
from mlcanon.spec import entries
from support.judging import checks, diagnoses, examine
from support.pca import by_eigh, by_svd, equal_neighbours, turned

FIT = entries["pca.fit"]
# The covariance is diag(12, 12, 3).
CROSS = [[0, 0, 0], *(sign * row for row in np.diag([6, 6, 3]) for sign in (1, -1))]


def examined(solver, cases=38, **options):
    return examine("pca.fit", solver, cases=cases, **options)


def edited(output, edit):
    def solver(**inputs):
        answer = by_svd(**inputs)
        return answer | {output: edit(answer[output], answer | inputs)}

    return solver


def judged(dimensions, **answer):
    return judge("pca.fit", {"X": CROSS, "dimensions": dimensions, "query": [[1, 2, 3]]}, answer)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("solver", [by_eigh, by_svd, turned])
def test_any_solver_signs_and_rotations(solver, dtype):
    result = examined(solver, None, dtype=dtype)
    assert (result.findings, result.verdict, result.unjudged_outputs) == ((), "pass", ())


@pytest.mark.parametrize("output", [one.name for one in FIT.outputs])
def test_any_output_alone(output):
    result = examined(turned, keep=[output])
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


@pytest.mark.parametrize("alone", [False, True])
@pytest.mark.parametrize("output", [one.name for one in FIT.outputs])
def test_an_output_that_is_slightly_wrong(output, alone):
    solver = edited(output, lambda value, _: value * (1 + 1e-4))
    check = "orthonormal" if output == "components" else output
    assert check in checks(examined(solver, 4, keep=[output] if alone else None))


def test_a_slight_rotation_among_unequal_eigenvalues():
    assert checks(examined(partial(turned, angle=1e-4, anyway=True), 4)) == {"components"}


def test_squares_before_centring_are_found():
    def solver(X, dimensions, query):
        scatter = X.T @ X - len(X) * np.outer(X.mean(axis=0), X.mean(axis=0))
        return {"variances": np.linalg.eigvalsh(scatter)[::-1][:dimensions] / (len(X) - 1)}

    result = examined(solver)
    assert (result.verdict, result.findings[0].input_class) == ("unstable", "offset")


VARIANTS = {
    "divisor n": edited("variances", lambda _, a: a["singular_values"] ** 2 / len(a["X"])),
    "no divisor": edited("variances", lambda _, a: a["singular_values"] ** 2),
    "standard deviations": edited("variances", lambda value, _: np.sqrt(value)),
    "smallest first": partial(by_eigh, order=1),
    "projections not centred": edited("projections", lambda _, a: a["query"] @ a["components"].T),
}


@pytest.mark.parametrize("name", [*FIT.mistakes, *FIT.conventions])
def test_a_variant_is_named(name):
    result = examined(VARIANTS[name], 12)
    assert result.verdict == ("wrong" if name in FIT.mistakes else "convention")
    assert f'"{name}"' in diagnoses(result)


def test_the_convention_passes_once_declared():
    assert examined(VARIANTS["divisor n"], conventions=("divisor n",)).verdict == "pass"
